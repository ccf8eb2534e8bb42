//! The scales on which cytometry data is read.

use std::cell::RefCell;
use std::f64::consts::LN_10;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Transform {
    #[default]
    Linear,
    Arcsinh {
        cofactor: f64,
    },
    /// On Gating-ML's scale, where `t` becomes 1.
    Logicle {
        t: f64,
        w: f64,
        m: f64,
        a: f64,
    },
    /// log10, with values below `floor` raised to it.
    Log {
        floor: f64,
    },
}

impl Transform {
    pub fn logicle(top: f64) -> Self {
        Self::Logicle { t: top, w: 0.5, m: 4.5, a: 0.0 }
    }

    pub(super) fn check(self, channel: &str) -> Result<()> {
        let positive = |value: f64| (1e-12..1e20).contains(&value);
        let fault = match self {
            Self::Arcsinh { cofactor } if !positive(cofactor) => "a cofactor above 0",
            Self::Log { floor } if !positive(floor) => "a floor above 0",
            Self::Logicle { t, w, m, a }
                if !(positive(t) && (1.0..=12.0).contains(&m) && w >= 0.0 && -w <= a && a <= m - 2.0 * w) =>
            {
                "T above 0, M from 1 to 12, W from 0 to M/2, and A from -W to M - 2W"
            }
            _ => return Ok(()),
        };
        Err(Error::input(format!("The transform of {channel} needs {fault}.")))
    }

    pub fn apply(self, value: f64) -> f64 {
        match self {
            Self::Linear => value,
            Self::Arcsinh { cofactor } => (value / cofactor).asinh(),
            Self::Logicle { t, w, m, a } => Logicle::new(t, w, m, a).scale(value),
            Self::Log { floor } => value.max(floor).log10(),
        }
    }

    /// The form for many values. Most channels share one, so the latest are kept.
    pub(super) fn curve(self) -> Rc<Curve> {
        thread_local! {
            static KEPT: RefCell<Vec<Rc<Curve>>> = const { RefCell::new(Vec::new()) };
        }
        KEPT.with_borrow_mut(|kept| {
            kept.iter().find(|curve| curve.transform == self).cloned().unwrap_or_else(|| {
                kept.truncate(127);
                kept.insert(0, Rc::new(Curve::new(self)));
                kept[0].clone()
            })
        })
    }
}

impl std::fmt::Display for Transform {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Self::Linear => write!(out, "no transform"),
            Self::Arcsinh { cofactor } => write!(out, "arcsinh with cofactor {cofactor}"),
            Self::Logicle { t, w, m, a } => {
                write!(out, "logicle (T = {}, W = {w}, M = {m}, A = {a})", t as f32)
            }
            Self::Log { floor } => write!(out, "log10 with a floor of {floor}"),
        }
    }
}

/// Parks, Roederer and Moore's scale. At `zero + y`, for y ≥ 0, the value is
/// `up (e^(b y) − 1) − down (e^(−d y) − 1)`; below `zero` it is mirrored.
pub struct Logicle {
    pub zero: f64,
    pub up: f64,
    pub down: f64,
    pub b: f64,
    pub d: f64,
}

impl Logicle {
    pub fn new(t: f64, w: f64, m: f64, a: f64) -> Self {
        let (width, b) = (w / (m + a), (m + a) * LN_10);
        let (mut low, mut high) = (0.0, b);
        for _ in 0..60 {
            let d = (low + high) / 2.0;
            if 2.0 * (d / b).ln() + width * (b + d) > 0.0 { high = d } else { low = d }
        }
        let (zero, ratio) = (a / (m + a) + width, (width * (b + high)).exp());
        let up = t / ((b * (1.0 - zero)).exp_m1() - ratio * (-high * (1.0 - zero)).exp_m1());
        Self { zero, up, down: up * ratio, b, d: high }
    }

    /// The values' slope at zero.
    pub fn slope(&self) -> f64 {
        self.up * self.b + self.down * self.d
    }

    fn scale(&self, value: f64) -> f64 {
        let Self { zero, up, down, b, d } = *self;
        // Both terms are positive and the sum is convex, so Newton's method descends from this upper bound.
        let mut y = ((value.abs() / up).ln_1p() / b).min(value.abs() / self.slope());
        for _ in 0..40 {
            let (rising, falling) = ((b * y).exp_m1(), (-d * y).exp_m1());
            let step = (up * rising - down * falling - value.abs())
                / (up * b * (rising + 1.0) + down * d * (falling + 1.0));
            y -= step;
            if step.abs() < 1e-12 {
                break;
            }
        }
        zero + y.copysign(value)
    }
}

const OCTAVES: u32 = 24;
/// Bits of the mantissa that choose a table entry. Interpolation is then good to about 1e-6.
const STEP_BITS: u32 = 9;
const REST_BITS: u32 = 23 - STEP_BITS;

/// Arcsinh and logicle are odd about their value at zero, and nearly straight against the logarithm of
/// 1 + |x| / width. A float's bits are such a logarithm, so they index a table.
pub(super) struct Curve {
    transform: Transform,
    zero: f32,
    per_width: f32,
    table: Vec<f32>,
}

impl Curve {
    fn new(transform: Transform) -> Self {
        let (width, exact): (f64, Box<dyn Fn(f64) -> f64>) = match transform {
            Transform::Arcsinh { cofactor } => (cofactor, Box::new(move |value| transform.apply(value))),
            Transform::Logicle { t, w, m, a } => {
                let logicle = Logicle::new(t, w, m, a);
                (logicle.slope() / logicle.b, Box::new(move |value| logicle.scale(value)))
            }
            _ => return Self { transform, zero: 0.0, per_width: 0.0, table: Vec::new() },
        };
        let entry = |at: u32| {
            exact((f64::from(f32::from_bits(1_f32.to_bits() + (at << REST_BITS))) - 1.0) * width) - exact(0.0)
        };
        let table = (0..=OCTAVES << STEP_BITS).map(|at| entry(at) as f32).collect();
        Self { transform, zero: exact(0.0) as f32, per_width: width.recip() as f32, table }
    }

    /// A value that is not finite stays so.
    #[inline(always)]
    pub fn apply(&self, value: f32) -> f32 {
        if self.transform == Transform::Linear {
            return value;
        }
        let bits = (1.0 + value.abs() * self.per_width).to_bits() - 1_f32.to_bits();
        match self.table.get((bits >> REST_BITS) as usize..) {
            Some(&[below, above, ..]) => {
                let share = (bits & ((1 << REST_BITS) - 1)) as f32 / (1 << REST_BITS) as f32;
                self.zero + (below + share * (above - below)).copysign(value)
            }
            _ if value.is_finite() => self.transform.apply(value.into()) as f32,
            _ => value,
        }
    }
}

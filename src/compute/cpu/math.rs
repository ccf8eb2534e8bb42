//! Elementary functions without branches or calls, so that loops over them vectorise.

use std::f32::consts::{LN_2, LOG2_E};

/// The constants of [`exp`], as values.
#[derive(Clone, Copy)]
pub struct Exp {
    round: f32,
    log2_e: f32,
    ln_2: f32,
    series: [f32; 5],
}

impl Exp {
    const PLAIN: Self = Self {
        round: 12_582_912.0,
        log2_e: LOG2_E,
        ln_2: LN_2,
        series: [1.0, 0.499_993, 0.166_665, 0.041_876, 0.008_369],
    };

    /// For a hot loop: see [`opaque`].
    #[inline(always)]
    pub fn hoisted() -> Self {
        opaque(Self::PLAIN)
    }

    /// For x between -80 and 80.
    #[inline(always)]
    pub fn of(self, x: f32) -> f32 {
        // Adding 1.5 * 2^23 rounds to a whole number, and leaves that number in the low bits.
        let shifted = x * self.log2_e + self.round;
        let (rest, [one, second, third, fourth, fifth]) =
            (x - (shifted - self.round) * self.ln_2, self.series);
        let square = rest * rest;
        let series = (one + rest) + square * ((second + rest * third) + square * (fourth + rest * fifth));
        f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
    }
}

/// Hides constants from the compiler in wasm. Chrome builds a constant vector anew at each use, even in a loop.
#[inline(always)]
pub fn opaque<T>(constants: T) -> T {
    if cfg!(target_arch = "wasm32") { std::hint::black_box(constants) } else { constants }
}

/// e^x to a relative error of about 1e-6 (1e-5 near its ends), with x held between -80 and 80.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    Exp::PLAIN.of(x.clamp(-80.0, 80.0))
}

/// The natural logarithm of a positive, normal number, to about 1e-7.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    let exponent = (x.to_bits() as i32).wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa = f32::from_bits(x.to_bits().wrapping_sub((exponent << 23) as u32));
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let square = ratio * ratio;
    exponent as f32 * LN_2 + ratio * (2.0 + square * (2.0 / 3.0 + square * (0.4 + square * (2.0 / 7.0))))
}

#[inline(always)]
pub fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    sum_of_squares([a, b], |[a, b]| a - b)
}

/// The squared distance with each column's difference multiplied by its scale.
#[inline(always)]
pub fn squared_distance_by(a: &[f32], b: &[f32], scales: &[f32]) -> f32 {
    sum_of_squares([a, b, scales], |[a, b, scale]| (a - b) * scale)
}

#[inline(always)]
fn sum_of_squares<const N: usize>(lists: [&[f32]; N], term: impl Fn([f32; N]) -> f32) -> f32 {
    let (len, mut sums) = (lists[0].len(), [0.0; 8]);
    let (groups, lists) =
        (lists.map(|list| &list.as_chunks::<8>().0[..len / 8]), lists.map(|list| &list[..len]));
    for group in 0..len / 8 {
        for (lane, sum) in sums.iter_mut().enumerate() {
            *sum += term(groups.map(|groups| groups[group][lane])).powi(2);
        }
    }
    let rest = (len - len % 8..len).map(|at| term(lists.map(|list| list[at])).powi(2));
    ((sums[0] + sums[4]) + (sums[2] + sums[6]))
        + ((sums[1] + sums[5]) + (sums[3] + sums[7]))
        + rest.sum::<f32>()
}

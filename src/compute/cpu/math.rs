//! Elementary functions without branches or calls, so that loops over them vectorise.

use std::f32::consts::{LN_2, LOG2_E};

use fearless_simd::prelude::*;

/// Adding 1.5 * 2^23 rounds to a whole number, and leaves that number in the low bits.
const ROUND: f32 = 12_582_912.0;
/// e^x near zero, from x² on.
const SERIES: [f32; 4] = [0.499_993, 0.166_665, 0.041_876, 0.008_369];

/// 1 / (1 + e^-x) on vectors, with its constants made once: see [`opaque`].
pub struct Sigmoid<S: Simd> {
    pub one: S::f32s,
    constants: [S::f32s; 9],
}

impl<S: Simd> Sigmoid<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        // The series is in powers of two. The limit keeps later products clear of the slow subnormal numbers.
        let (square, [second, third, fourth, fifth]) = (LN_2 * LN_2, SERIES);
        let series = [
            second * square,
            third * square * LN_2,
            fourth * square * square,
            fifth * square * square * LN_2,
        ];
        let [one, rest @ ..] =
            opaque([1.0, -LOG2_E, -43.0, 43.0, ROUND, LN_2, series[0], series[1], series[2], series[3]]);
        let mut constants = [S::f32s::splat(simd, 0.0); 9];
        for (vector, constant) in constants.iter_mut().zip(rest) {
            *vector = S::f32s::splat(simd, constant);
        }
        Self { one: S::f32s::splat(simd, one), constants }
    }

    #[inline(always)]
    pub fn of(&self, x: S::f32s) -> S::f32s {
        let [to_octaves, least, most, round, first, second, third, fourth, fifth] = self.constants;
        let octaves = (x * to_octaves).max(least).min(most);
        let shifted = octaves + round;
        let rest = octaves - (shifted - round);
        let series = rest
            .mul_add(fifth, fourth)
            .mul_add(rest, third)
            .mul_add(rest, second)
            .mul_add(rest, first)
            .mul_add(rest, self.one);
        let power: S::f32s = (series.bitcast::<S::u32s>() + (shifted.bitcast::<S::u32s>() << 23)).bitcast();
        self.one / (self.one + power)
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
    let (x, [second, third, fourth, fifth]) = (x.clamp(-80.0, 80.0), SERIES);
    let shifted = x * LOG2_E + ROUND;
    let rest = x - (shifted - ROUND) * LN_2;
    let square = rest * rest;
    let series = (1.0 + rest) + square * ((second + rest * third) + square * (fourth + rest * fifth));
    f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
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
    sum_of_squares([a, b, b], |a, b, _| a - b)
}

/// The squared distance with each column's difference multiplied by its scale.
#[inline(always)]
pub fn squared_distance_by(a: &[f32], b: &[f32], scales: &[f32]) -> f32 {
    sum_of_squares([a, b, scales], |a, b, scale| (a - b) * scale)
}

#[inline(always)]
fn sum_of_squares([a, b, c]: [&[f32]; 3], term: impl Fn(f32, f32, f32) -> f32) -> f32 {
    let ((a, last_a), (b, last_b), (c, last_c)) =
        (a.as_chunks::<8>(), b.as_chunks::<8>(), c.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for ((a, b), c) in a.iter().zip(b).zip(c) {
        for lane in 0..8 {
            sums[lane] += term(a[lane], b[lane], c[lane]).powi(2);
        }
    }
    let rest = last_a.iter().zip(last_b).zip(last_c).map(|((&a, &b), &c)| term(a, b, c).powi(2));
    ((sums[0] + sums[4]) + (sums[2] + sums[6]))
        + ((sums[1] + sums[5]) + (sums[3] + sums[7]))
        + rest.sum::<f32>()
}

//! Summaries of a list of numbers.

/// The value with this share of the others below it, or NaN if there is none. It reorders `values`.
pub fn quantile(values: &mut [f32], share: f32) -> f32 {
    let Some(last) = values.len().checked_sub(1) else { return f32::NAN };
    *values.select_nth_unstable_by((last as f64 * f64::from(share)).round() as usize, f32::total_cmp).1
}

/// The quantiles of the finite values, taken from at most some 100,000 that are evenly spaced.
pub fn quantiles<const N: usize>(values: &[f32], shares: [f32; N]) -> [f32; N] {
    let spaced = values.iter().step_by(values.len() / 100_000 + 1);
    let mut finite: Vec<_> = spaced.copied().filter(|value| value.is_finite()).collect();
    shares.map(|share| quantile(&mut finite, share))
}

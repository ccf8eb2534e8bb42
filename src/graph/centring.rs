//! The first steps of a [`super::Basis`]: unit length for the cosine metric, centring and one common scale.
//!
//! One wild row would otherwise set the mean, the scale and the first component, and squash all others into a
//! dot. So rows beyond a reach of ten times the usual distance from the middle are left out of the fit, and
//! are drawn in, smoothly and along their own direction, to less than twice that reach.

use rayon::prelude::*;

use crate::job::Job;
use crate::methods::Metric;
use crate::random::Random;
use crate::{Error, Matrix, Result};

const MEDIAN_ROWS: usize = 255;
/// The reach, as a multiple of the distance within which 99% of the rows lie.
const REACH: f64 = 10.0;
/// Values handled between checkpoints.
pub(super) const PART_VALUES: usize = 1 << 20;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Centring {
    pub metric: Metric,
    pub mean: Vec<f64>,
    pub scale: f64,
    /// After scaling.
    pub reach: f64,
}

impl Centring {
    /// Also returns the rows within reach.
    pub async fn fit(data: &Matrix, metric: Metric, job: Job<'_>) -> Result<(Self, Vec<usize>)> {
        let mut centring = Self { metric, mean: vec![0.0; data.columns], scale: 1.0, reach: f64::MAX };
        centring.mean = centring.medians(data);
        let mut squares = Vec::with_capacity(data.rows);
        for part in data.values.chunks((PART_VALUES / data.columns).max(1) * data.columns) {
            let rows = part.par_chunks(data.columns).with_min_len(64);
            squares.par_extend(rows.map(|row| centring.squared_offset(row, centring.unit_factor(row))));
            job.checkpoint(squares.len(), 2 * data.rows).await?;
        }
        if let Some(row) = squares.iter().position(|square| !square.is_finite()) {
            return Err(Error::input(format!("Row {} has a missing or infinite value.", row + 1)));
        }
        let reach = REACH * usual(&squares).sqrt();
        let tame: Vec<_> = (0..data.rows).filter(|&row| squares[row] <= reach * reach).collect();

        let mut shift = vec![0.0; data.columns];
        for part in tame.chunks((PART_VALUES / data.columns).max(1)) {
            for row in part.iter().map(|&row| data.row(row)) {
                let factor = centring.unit_factor(row);
                for ((shift, &value), median) in shift.iter_mut().zip(row).zip(&centring.mean) {
                    *shift += f64::from(value) * factor - median;
                }
            }
            job.checkpoint(data.rows + part[0], 2 * data.rows).await?;
        }
        let count = tame.len() as f64;
        let mut variance = tame.iter().map(|&row| squares[row]).sum::<f64>() / count;
        for (mean, shift) in centring.mean.iter_mut().zip(shift) {
            *mean = Self::join(Self::split(*mean + shift / count));
            variance -= (shift / count).powi(2);
        }
        if variance > 0.0 {
            centring.scale = (variance.sqrt().recip() as f32).min(f32::MAX).into();
        }
        centring.reach = ((reach * centring.scale).max(REACH) as f32).into();
        Ok((centring, tame))
    }

    /// A saved model holds only `f32`, so a mean is kept to what two of them can say.
    pub fn split(value: f64) -> [f32; 2] {
        [value as f32, (value - f64::from(value as f32)) as f32]
    }

    pub fn join([high, low]: [f32; 2]) -> f64 {
        f64::from(high) + f64::from(low)
    }

    fn medians(&self, data: &Matrix) -> Vec<f64> {
        let sample = Random::new(0, "medians").sample(data.rows, MEDIAN_ROWS);
        let factors: Vec<_> = sample.iter().map(|&row| self.unit_factor(data.row(row))).collect();
        let median = |column: usize| {
            let values = sample.iter().zip(&factors);
            let mut values: Vec<_> = values.map(|(&row, by)| f64::from(data.row(row)[column]) * by).collect();
            let median = *values.select_nth_unstable_by((sample.len() - 1) / 2, f64::total_cmp).1;
            if median.is_finite() { median } else { 0.0 }
        };
        (0..data.columns).map(median).collect()
    }

    fn unit_factor(&self, row: &[f32]) -> f64 {
        if self.metric == Metric::Euclidean {
            return 1.0;
        }
        let square = sum_squares(row, &self.mean, |value, _| value);
        if square > 0.0 { square.sqrt().recip() } else { 1.0 }
    }

    fn squared_offset(&self, row: &[f32], factor: f64) -> f64 {
        sum_squares(row, &self.mean, |value, mean| value * factor - mean)
    }

    /// The factor on a scaled row of this length, and the slope of its new length.
    fn drawing_in(&self, length: f64) -> (f64, f64) {
        let ratio = (self.reach / length).min(1.0);
        (ratio * (2.0 - ratio), ratio * ratio)
    }

    pub fn apply(&self, row: &[f32], output: &mut [f32]) {
        let factor = self.unit_factor(row);
        let scale = self.scale * self.drawing_in(self.scale * self.squared_offset(row, factor).sqrt()).0;
        for ((output, &value), mean) in output.iter_mut().zip(row).zip(&self.mean) {
            *output = ((f64::from(value) * factor - mean) * scale) as f32;
        }
    }

    pub fn apply_to_rows(&self, data: &Matrix, rows: &[usize]) -> Vec<f32> {
        let mut values = vec![0.0; rows.len() * data.columns];
        let outputs = values.par_chunks_mut(data.columns).zip(rows).with_min_len(64);
        outputs.for_each(|(output, &row)| self.apply(data.row(row), output));
        values
    }

    /// The inverse of [`Self::apply`] within reach. A cosine row comes back at unit length.
    pub fn restore(&self, centred: impl Iterator<Item = f64>) -> Vec<f32> {
        centred.zip(&self.mean).map(|(value, mean)| (value / self.scale + mean) as f32).collect()
    }

    pub fn pull_back(&self, row: &[f32], mut gradient: Vec<f64>) -> Vec<f32> {
        let factor = self.unit_factor(row);
        let unit: Vec<_> = row.iter().map(|&value| f64::from(value) * factor).collect();
        let offset: Vec<_> = unit.iter().zip(&self.mean).map(|(value, mean)| value - mean).collect();
        let (across, along) = self.drawing_in(self.scale * self.squared_offset(row, factor).sqrt());
        stretch(&mut gradient, &offset, self.scale * across, self.scale * along);
        if self.metric == Metric::Cosine {
            stretch(&mut gradient, &unit, factor, 0.0);
        }
        gradient.iter().map(|&value| value as f32).collect()
    }
}

/// Multiplies the part of `vector` along `direction` by `along`, and the rest by `across`.
fn stretch(vector: &mut [f64], direction: &[f64], across: f64, along: f64) {
    let dot = |other: &[f64]| other.iter().zip(direction).map(|(a, b)| a * b).sum::<f64>();
    let share = dot(vector) / dot(direction).max(f64::MIN_POSITIVE);
    for (value, direction) in vector.iter_mut().zip(direction) {
        *value = across * *value + (along - across) * share * direction;
    }
}

/// The 99% quantile of the values above zero, and never the largest of several.
fn usual(squares: &[f64]) -> f64 {
    let mut positive: Vec<_> = squares.iter().copied().filter(|&square| square > 0.0).collect();
    let Some(last) = positive.len().checked_sub(1) else { return 0.0 };
    *positive.select_nth_unstable_by((last as f64 * 0.99) as usize, f64::total_cmp).1
}

/// Sums `term(value, mean)²` in eight lanes, so that it vectorises.
#[inline(always)]
fn sum_squares(row: &[f32], means: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((values, last_values), (means, last_means)) = (row.as_chunks::<8>(), means.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (values, means) in values.iter().zip(means) {
        for lane in 0..8 {
            sums[lane] += term(values[lane].into(), means[lane]).powi(2);
        }
    }
    let rest = last_values.iter().zip(last_means).map(|(&value, &mean)| term(value.into(), mean).powi(2));
    sums.iter().sum::<f64>() + rest.sum::<f64>()
}

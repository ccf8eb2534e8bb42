//! Tells rows unlike anything in training, from aggregates alone.
//!
//! The training rows are divided into cells, and each keeps a mean and a spread for every column and for the
//! distance from the principal components. A row is familiar if some cell finds it no stranger than the
//! training rows themselves were.

use rayon::prelude::*;

use crate::compute::cpu::{squared_distance_by, with_simd};
use crate::graph::{Reduced, kmeans};
use crate::job::Job;
use crate::random::Random;
use crate::{Error, Matrix, Result, Tensors, statistics};

const MOST_CELLS: usize = 96;
/// The mean of fewer rows would say too much about them.
const FEWEST_ROWS: usize = 8;
const SAMPLE_ROWS: usize = 20_000;
/// The limit, as a multiple of the strangeness within which 99% of the training rows lie.
const MARGIN: f32 = 1.6;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Familiar {
    /// A row for each cell, largest first.
    means: Matrix,
    /// Reciprocal spreads, scaled so that the limit is 1.
    sharpness: Matrix,
}

impl Familiar {
    pub async fn fit(space: &Reduced, job: Job<'_>) -> Result<Self> {
        let (mut random, columns) = (Random::new(0, "familiar"), space.rows.columns + 1);
        let sample = random.sample(space.rows.rows, SAMPLE_ROWS.min(1_000_000 / columns).max(1000));
        let value =
            |row: usize, column| space.rows.row(row).get(column).copied().unwrap_or(space.residuals[row]);
        let rows = Matrix::from_fn(sample.len(), columns, |at, column| value(sample[at], column));
        let wanted = (rows.rows / 50).clamp(1, MOST_CELLS);
        let cell_of = kmeans::assign(&kmeans::kmeans(&rows, wanted, 1, &mut random), &rows);
        job.checkpoint(1, 2).await?;
        let (means, sizes) = rows.group_means(&cell_of, wanted);
        let squares = Matrix::from_fn(rows.rows, columns, |row, column| {
            (rows.row(row)[column] - means.row(cell_of[row] as usize)[column]).powi(2)
        });
        let (variances, pooled) = (squares.group_means(&cell_of, wanted).0, squares.column_means());
        let floor = 0.05 * pooled.iter().sum::<f64>() as f32 / columns as f32 + 1e-6;

        let mut cells: Vec<_> =
            (0..wanted).filter(|&cell| sizes[cell] >= FEWEST_ROWS.min(rows.rows)).collect();
        cells.sort_by_key(|&cell| std::cmp::Reverse(sizes[cell]));
        let sharpness = Matrix::from_fn(cells.len(), columns, |at, column| {
            // Components fit their own rows best, so new rows always lie somewhat further from them.
            let slack =
                if column + 1 == columns { (0.15 * means.row(cells[at])[column]).powi(2) } else { 0.0 };
            (variances.row(cells[at])[column] + 0.3 * pooled[column] as f32 + floor + slack).sqrt().recip()
        });
        let unscaled = Self { means: means.select_rows(cells), sharpness };
        let mut strangeness: Vec<_> =
            rows.values.par_chunks(columns).map(|row| unscaled.strangeness(row, 0.0)).collect();
        let limit = MARGIN * statistics::quantile(&mut strangeness, 0.99) + 12.0;
        Ok(Self { sharpness: unscaled.sharpness.times(limit.sqrt().recip()), ..unscaled })
    }

    /// The least scaled squared distance to a cell, or the first that is below `enough`.
    fn strangeness(&self, row: &[f32], enough: f32) -> f32 {
        with_simd!(_ => {
            let mut least = f32::MAX;
            for cell in 0..self.means.rows {
                least = least.min(squared_distance_by(row, self.means.row(cell), self.sharpness.row(cell)));
                if least < enough {
                    break;
                }
            }
            least
        })
    }

    pub fn flag(&self, rows: &Matrix, residuals: &[f32]) -> Vec<bool> {
        let rows = rows.values.par_chunks(rows.columns).zip(residuals).with_min_len(256);
        let flags = rows.map_init(Vec::new, |whole, (row, &residual)| {
            whole.clear();
            whole.extend(row.iter().chain([&residual]));
            self.strangeness(whole, 1.0) > 1.0
        });
        flags.collect()
    }

    pub fn store(&self, tensors: &mut Tensors) {
        tensors.insert("familiar.means".to_owned(), self.means.clone());
        tensors.insert("familiar.sharpness".to_owned(), self.sharpness.clone());
    }

    pub fn take(inputs: usize, tensors: &mut Tensors) -> Result<Self> {
        let [means, sharpness] = ["familiar.means", "familiar.sharpness"]
            .map(|name| tensors.remove(name).filter(|tensor| tensor.columns == inputs + 1));
        let both = means.zip(sharpness).filter(|(means, sharpness)| means.rows == sharpness.rows);
        both.map(|(means, sharpness)| Self { means, sharpness })
            .ok_or(Error::damaged_model("summary of the data"))
    }
}

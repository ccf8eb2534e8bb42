//! The frozen map from prepared rows to the space in which a method works.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::centring::{Centring, PART_VALUES};
use super::components::Sample;
use crate::compute::kernels::{Factor, Product};
use crate::compute::{Device, MAX_BUFFER_VALUES};
use crate::job::Job;
use crate::methods::Metric;
use crate::random::Random;
use crate::{Error, Matrix, Result};

/// Rows from which components are found when they only feed another method: enough for two dozen rows of a
/// population of 0.2%.
const SAMPLE_ROWS: usize = 12_000;
/// Narrow data is cheap, so its sample may grow to this many values.
const SAMPLE_VALUES: usize = 1 << 23;
const PART_ROWS: usize = 1024;

/// Unit length for the cosine metric, then centring, principal components if the data is wide, and one common
/// scale that gives the training rows a total variance of 1. Wild rows are drawn in: see `centring.rs`.
#[derive(Debug, Clone, PartialEq)]
pub struct Basis {
    centring: Centring,
    /// One column for each component, each of length `gain`.
    axes: Option<Matrix>,
    gain: f32,
}

impl Basis {
    pub async fn fit(
        device: &Device,
        data: &Matrix,
        metric: Metric,
        components: usize,
        job: Job<'_>,
    ) -> Result<Self> {
        let components = (data.columns > components).then_some(components);
        Self::fit_with(device, data, metric, components, false, job).await
    }

    /// Components that will be shown as they are: found from all rows, and even if they reduce nothing.
    pub async fn fit_precisely(
        device: &Device,
        data: &Matrix,
        metric: Metric,
        components: usize,
        job: Job<'_>,
    ) -> Result<Self> {
        Self::fit_with(device, data, metric, Some(components.min(data.columns)), true, job).await
    }

    async fn fit_with(
        device: &Device,
        data: &Matrix,
        metric: Metric,
        components: Option<usize>,
        precisely: bool,
        job: Job<'_>,
    ) -> Result<Self> {
        if data.values.is_empty() {
            return Err(Error::input("There are no values to map."));
        }
        let share = if components.is_some() { 0.3 } else { 1.0 };
        let (centring, mut rows) = Centring::fit(data, metric, job.part(0.0, share)).await?;
        let Some(components) = components else { return Ok(Self { centring, axes: None, gain: 1.0 }) };

        let (most_values, rounds) = if precisely { (2 * MAX_BUFFER_VALUES, 10) } else { (SAMPLE_VALUES, 4) };
        let most_rows = SAMPLE_ROWS.max(most_values / data.columns);
        rows = Random::new(0, "basis").sample(rows.len(), most_rows).iter().map(|&at| rows[at]).collect();
        let parts = rows.chunks(part_rows(data).min(PART_ROWS));
        let parts = parts.map(|rows| device.upload(&centring.apply_to_rows(data, rows))).collect();
        let sample = Sample { columns: data.columns, parts };
        let (mut axes, squares) =
            sample.principal_axes(device, components, rounds, job.part(share, 1.0)).await?;
        let gain = if squares > 0.0 { (rows.len() as f64 / squares).sqrt() as f32 } else { 1.0 };
        axes.values.iter_mut().for_each(|value| *value *= gain);
        Ok(Self { centring, axes: Some(axes), gain })
    }

    pub fn inputs(&self) -> usize {
        self.centring.mean.len()
    }

    pub fn outputs(&self) -> usize {
        self.axes.as_ref().map_or(self.inputs(), |axes| axes.columns)
    }

    /// A row gets the same bits whatever its companions.
    pub async fn apply(&self, device: &Device, data: &Matrix) -> Result<Matrix> {
        Ok(self.apply_with_residuals(device, data, Job::unwatched()).await?.0)
    }

    /// Also returns each row's distance from the span of the components, on the scale of the result.
    pub async fn apply_with_residuals(
        &self,
        device: &Device,
        data: &Matrix,
        job: Job<'_>,
    ) -> Result<(Matrix, Vec<f32>)> {
        let (depth, columns) = (self.inputs(), self.outputs());
        if data.columns != depth {
            return Err(Error::input(format!("The model needs {depth} columns, not {}.", data.columns)));
        }
        let axes = self.axes.as_ref().map(|axes| device.upload(&axes.values));
        let (mut values, mut residuals) = (Vec::with_capacity(data.rows * columns), Vec::new());
        // Reading from a GPU is slow to start, so a few parts are sent before the first is awaited.
        let all_rows: Vec<_> = (0..data.rows).collect();
        for batch in all_rows.chunks(part_rows(data) * if device.is_gpu() { 8 } else { 1 }) {
            let mut pending = Vec::new();
            for part in batch.chunks(part_rows(data)) {
                let centred = self.centring.apply_to_rows(data, part);
                let squares: Vec<_> =
                    centred.par_chunks(depth).with_min_len(64).map(squared_length).collect();
                if let Some(at) = squares.iter().position(|square| !square.is_finite()) {
                    return Err(Error::input(format!(
                        "Row {} has a missing or infinite value.",
                        part[at] + 1
                    )));
                }
                let Some(axes) = &axes else {
                    values.extend(centred);
                    continue;
                };
                let (centred, output) = (&device.upload(&centred), &device.zeros(part.len() * columns));
                let (left, right) = (Factor::Plain(centred), Factor::Plain(axes));
                device.run(Product {
                    left,
                    right,
                    rows: part.len(),
                    depth,
                    columns,
                    accumulate: false,
                    output,
                });
                pending.push((squares, device.read(output)));
            }
            for (squares, reduced) in pending {
                let reduced = reduced.await?;
                residuals.extend(squares.iter().zip(reduced.chunks(columns)).map(|(square, row)| {
                    (square * self.gain * self.gain - squared_length(row)).max(0.0).sqrt()
                }));
                values.extend(reduced);
            }
            job.checkpoint(values.len(), data.rows * columns).await?;
        }
        residuals.resize(data.rows, 0.0);
        Ok((Matrix::new(data.rows, columns, values), residuals))
    }

    /// Turns a gradient by the outputs at `row` into one by the inputs.
    pub fn pull_back(&self, row: &[f32], gradient: &[f32]) -> Vec<f32> {
        self.centring.pull_back(row, self.widen(gradient))
    }

    /// The input row that gives `reduced` and has no residual.
    pub fn restore(&self, reduced: &[f32]) -> Vec<f32> {
        self.centring.restore(self.widen(reduced).iter().map(|value| value / f64::from(self.gain).powi(2)))
    }

    fn widen(&self, reduced: &[f32]) -> Vec<f64> {
        let dot = |loadings: &[f32]| loadings.iter().zip(reduced).map(|(&a, &b)| f64::from(a * b)).sum();
        match &self.axes {
            Some(axes) => axes.iter_rows().map(dot).collect(),
            None => reduced.iter().map(|&value| value.into()).collect(),
        }
    }

    /// Tensors whose names begin with `basis.`. The mean is a rounded row and its remainder.
    pub fn to_tensors(&self) -> BTreeMap<String, Matrix> {
        let Centring { metric, mean, scale, reach } = &self.centring;
        let cosine = f32::from(*metric == Metric::Cosine);
        let constants = Matrix::new(1, 4, vec![cosine, *scale as f32, *reach as f32, self.gain]);
        let mean = Matrix::from_fn(2, mean.len(), |part, column| Centring::split(mean[column])[part]);
        let tensors = [("constants", Some(constants)), ("mean", Some(mean)), ("axes", self.axes.clone())];
        tensors.into_iter().filter_map(|(name, tensor)| Some((format!("basis.{name}"), tensor?))).collect()
    }

    /// Takes its own tensors out of `tensors`.
    pub fn from_tensors(tensors: &mut BTreeMap<String, Matrix>) -> Result<Self> {
        let damaged = || Error::damaged_model("basis");
        let [constants, mean, axes] =
            ["constants", "mean", "axes"].map(|name| tensors.remove(&format!("basis.{name}")));
        let mean = mean.filter(|mean| mean.rows == 2 && mean.columns > 0).ok_or_else(damaged)?;
        let [cosine, scale, reach, gain] = constants.ok_or_else(damaged)?.values[..] else {
            return Err(damaged());
        };
        let fits = axes.as_ref().is_none_or(|axes| axes.rows == mean.columns && axes.columns > 0);
        if !fits || ![scale, reach, gain].iter().all(|&value| value > 0.0 && value.is_finite()) {
            return Err(damaged());
        }
        let metric = if cosine == 0.0 { Metric::Euclidean } else { Metric::Cosine };
        let mean =
            mean.row(0).iter().zip(mean.row(1)).map(|(&high, &low)| Centring::join([high, low])).collect();
        Ok(Self { centring: Centring { metric, mean, scale: scale.into(), reach: reach.into() }, axes, gain })
    }
}

fn part_rows(data: &Matrix) -> usize {
    (PART_VALUES / data.columns).max(1)
}

fn squared_length(row: &[f32]) -> f32 {
    let (chunks, rest) = row.as_chunks::<16>();
    let sums = chunks
        .iter()
        .fold([0.0; 16], |sums, chunk| std::array::from_fn(|at| sums[at] + chunk[at] * chunk[at]));
    sums.iter().sum::<f32>() + rest.iter().map(|value| value * value).sum::<f32>()
}

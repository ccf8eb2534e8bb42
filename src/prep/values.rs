//! A [`Sample`]'s values: compensated or normalised, and transformed.

use std::ops::Range;

use rayon::prelude::*;

use super::counts::tally;
use super::transform::Curve;
use super::{Sample, Transform};
use crate::compute::cpu::{Store, View, multiply};
use crate::io::Kind;
use crate::{Matrix, Result};

/// Events that are compensated together, and stay in the cache until they are transformed.
const BLOCK_ROWS: usize = 128;

/// A column to read, and what to do to it.
pub(super) struct Wanted {
    pub column: Option<usize>,
    pub transform: Transform,
    pub origin: f64,
}

/// A [`Wanted`] column, ready for many values. One that the file lacks is shifted by NaN.
struct Step<'a> {
    column: usize,
    shift: f32,
    curve: &'a Curve,
}

impl Sample {
    /// The values of some `rows` within `span`.
    pub(super) fn read(&self, span: Range<usize>, rows: &[u32], wanted: &[Wanted]) -> Result<Matrix> {
        let (dataset, first) = (&self.dataset, span.start);
        let curves: Vec<_> = wanted.iter().map(|wanted| wanted.transform.curve()).collect();
        let steps = wanted.iter().zip(&curves).map(|(wanted, curve)| Step {
            column: wanted.column.unwrap_or(0),
            shift: wanted.column.map_or(f64::NAN, |column| dataset.columns[column].origin - wanted.origin)
                as f32,
            curve,
        });
        let steps: Vec<_> = steps.collect();
        let is_selective =
            matches!(dataset.kind, Kind::Expression) && 2 * steps.len() < dataset.columns.len();
        if self.counts.is_some() || is_selective {
            return self.read_sparse(span, rows, &steps);
        }
        let raw = dataset.read(span)?;
        let as_it_is = |(at, step): (usize, &Step)| {
            step.column == at && step.shift == 0.0 && wanted[at].transform == Transform::Linear
        };
        if self.unmixing.is_none()
            && (raw.rows, raw.columns) == (rows.len(), steps.len())
            && steps.iter().enumerate().all(as_it_is)
        {
            return Ok(raw);
        }
        Ok(transform(&raw, first, rows, &steps, self.unmixing.as_ref()))
    }

    fn read_sparse(&self, span: Range<usize>, rows: &[u32], steps: &[Step]) -> Result<Matrix> {
        let (first, cells, counts) = (span.start, self.dataset.read_sparse(span)?, self.counts.as_ref());
        let mut output = Matrix::zeros(rows.len(), steps.len());
        let lines = output.values.par_chunks_mut(steps.len()).zip(rows).with_min_len(16);
        lines.for_each_init(
            || vec![0.0; cells.columns],
            |whole, (output, &row)| {
                let entries = cells.row(row as usize - first);
                entries.clone().for_each(|(column, value)| whole[column] += value);
                let factor =
                    counts.map(|(counts, genes)| counts.total / tally(entries.clone(), genes).1.max(1.0));
                for (output, step) in output.iter_mut().zip(steps) {
                    let value = whole[step.column] + step.shift;
                    let normalised = factor.filter(|_| value != 0.0).map(|factor| (value * factor).ln_1p());
                    *output = step.curve.apply(normalised.unwrap_or(value));
                }
                entries.for_each(|(column, _)| whole[column] = 0.0);
            },
        );
        Ok(output)
    }
}

/// `raw` begins with row `first` of its file. Only the wanted columns are compensated.
fn transform(
    raw: &Matrix,
    first: usize,
    rows: &[u32],
    steps: &[Step],
    unmixing: Option<&(Vec<usize>, Vec<f32>)>,
) -> Matrix {
    let (mixed, inverse) = unmixing.map_or((&[][..], &[][..]), |(columns, inverse)| (columns, inverse));
    let places: Vec<_> =
        steps.iter().map(|step| mixed.iter().position(|&column| column == step.column)).collect();
    let (width, compensates) = (steps.len(), places.iter().any(Option::is_some));
    let weights = Matrix::from_fn(mixed.len(), width, |from, to| {
        places[to].map_or(0.0, |to| inverse[from * mixed.len() + to])
    });
    let mut output = Matrix::zeros(rows.len(), width);
    let blocks = output.values.par_chunks_mut(BLOCK_ROWS * width).zip(rows.par_chunks(BLOCK_ROWS));
    blocks.with_min_len(4).for_each_init(Vec::new, |detected, (output, rows)| {
        let events = rows.iter().map(|&row| raw.row(row as usize - first));
        if compensates {
            detected.clear();
            events.clone().for_each(|event| detected.extend(mixed.iter().map(|&column| event[column])));
            let (left, right) = (
                View::new(detected, rows.len(), mixed.len()),
                View::new(&weights.values, mixed.len(), width),
            );
            multiply(left, right, &Store { accumulate: false }, [output]);
        }
        for (output, event) in output.chunks_exact_mut(width).zip(events) {
            for ((output, step), place) in output.iter_mut().zip(steps).zip(&places) {
                *output =
                    step.curve.apply(if place.is_some() { *output } else { event[step.column] } + step.shift);
            }
        }
    });
    output
}

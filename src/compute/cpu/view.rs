//! A factor of a matrix product, and its layouts for the inner loops.

use std::ops::Range;

use fearless_simd::prelude::*;

/// A matrix in a slice: the value at (row, column) is `values[row * row_step + column * column_step]`.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(super) values: &'a [f32],
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) row_step: usize,
    pub(super) column_step: usize,
    /// Whether one more row, of ones, follows the stored rows.
    pub(super) ones: bool,
}

impl<'a> View<'a> {
    pub fn new(values: &'a [f32], rows: usize, columns: usize) -> Self {
        Self {
            values: &values[..rows * columns],
            rows,
            columns,
            row_step: columns,
            column_step: 1,
            ones: false,
        }
    }

    pub fn transposed(self) -> Self {
        Self {
            rows: self.columns,
            columns: self.rows,
            row_step: self.column_step,
            column_step: self.row_step,
            ..self
        }
    }

    /// For a left factor: its product then ends with the column sums of the right factor.
    pub fn above_ones(self) -> Self {
        Self { ones: true, ..self }
    }

    pub(super) fn has_plain_rows(self) -> bool {
        self.column_step == 1 && !self.ones
    }

    /// The share of its values that are not zero, from a sample.
    pub(super) fn density(self) -> f32 {
        const SAMPLE: u32 = 128;
        let place = |at: u32| ((u64::from(crate::random::mix(at)) * self.values.len() as u64) >> 32) as usize;
        (0..SAMPLE).filter(|&at| self.values.get(place(at)) != Some(&0.0)).count() as f32 / SAMPLE as f32
    }

    /// Lays out some columns as panels, each with `width` values of every row.
    #[inline(always)]
    pub(super) fn pack_columns<S: Simd>(
        self,
        simd: S,
        columns: Range<usize>,
        panels: &mut [f32],
        width: usize,
    ) {
        let View { values, rows: depth, row_step, column_step, .. } = self;
        for (at, panel) in panels.chunks_exact_mut(depth * width).enumerate() {
            let first = columns.start + at * width;
            let filled = width.min(columns.end - first);
            if filled < width {
                panel.fill(0.0);
            }
            if column_step == 1 {
                for (row, line) in panel.chunks_exact_mut(width).enumerate() {
                    let source = &values[row * row_step + first..];
                    if filled == width {
                        copy_vectors(simd, &source[..width], line);
                    } else {
                        line[..filled].copy_from_slice(&source[..filled]);
                    }
                }
            } else {
                transpose(&values[first * column_step..], column_step, filled, panel, width);
            }
        }
    }

    /// Lays out `BLOCK` rows from `top` on, column by column.
    #[inline(always)]
    pub(super) fn pack_rows<S: Simd, const BLOCK: usize>(self, simd: S, block: &mut [f32], top: usize) {
        let View { values, rows, columns: depth, row_step, column_step, .. } = self;
        let filled = BLOCK.min(rows - top);
        for (column, line) in block.chunks_exact_mut(BLOCK).take(depth).enumerate() {
            let source = values.get(column * column_step + top * row_step..).unwrap_or_default();
            // Rows past the end take whatever follows in memory, and their sums are dropped.
            if row_step == 1 && source.len() >= BLOCK {
                copy_vectors(simd, &source[..BLOCK], line);
            } else {
                line[..filled]
                    .iter_mut()
                    .zip(source.iter().step_by(row_step))
                    .for_each(|(to, from)| *to = *from);
            }
            if let Some(below_the_last) = line.get_mut(filled) {
                *below_the_last = 1.0;
            }
        }
    }
}

/// A browser makes a slow call of any plain copy, however short.
#[inline(always)]
fn copy_vectors<S: Simd>(simd: S, from: &[f32], to: &mut [f32]) {
    for (from, to) in from.chunks_exact(S::f32s::LEN).zip(to.chunks_exact_mut(S::f32s::LEN)) {
        S::f32s::from_slice(simd, from).store_slice(to);
    }
}

/// Makes the first `count` columns of `panel`, which is `width` wide, from as many lines of `source`.
#[inline(always)]
fn transpose(source: &[f32], line_step: usize, count: usize, panel: &mut [f32], width: usize) {
    let depth = panel.len() / width;
    let line = |column: usize| &source[column * line_step..][..depth];
    let whole = count - count % 4;
    for column in (0..whole).step_by(4) {
        let [a, b, c, d] = [line(column), line(column + 1), line(column + 2), line(column + 3)];
        for (row, target) in (0..depth).zip(panel.chunks_exact_mut(width)) {
            target[column..column + 4].copy_from_slice(&[a[row], b[row], c[row], d[row]]);
        }
    }
    for column in whole..count {
        for (&value, target) in line(column).iter().zip(panel.chunks_exact_mut(width)) {
            target[column] = value;
        }
    }
}

//! Rows that are mostly zero, in compressed sparse row form.

use std::ops::Range;

use super::dataset::Rows;
use crate::job::Job;
use crate::{Matrix, Result};

#[derive(Debug, Clone, PartialEq)]
pub struct Sparse {
    pub columns: usize,
    /// Where each row's entries start, and where the last row's end.
    pub starts: Vec<usize>,
    pub indices: Vec<u32>,
    pub values: Vec<f32>,
}

impl Sparse {
    /// `None` if the parts do not fit together.
    pub fn checked(columns: usize, starts: Vec<usize>, indices: Vec<u32>, values: Vec<f32>) -> Option<Self> {
        let fits = starts.first() == Some(&0)
            && starts.is_sorted()
            && starts.last() == Some(&values.len())
            && indices.len() == values.len()
            && indices.iter().all(|&index| (index as usize) < columns);
        fits.then_some(Self { columns, starts, indices, values })
    }

    pub(super) fn from_dense(matrix: &Matrix) -> Self {
        let mut sparse =
            Self { columns: matrix.columns, starts: vec![0], indices: Vec::new(), values: Vec::new() };
        for row in matrix.iter_rows() {
            for (&value, column) in row.iter().zip(0..).filter(|&(&value, _)| value != 0.0) {
                sparse.indices.push(column);
                sparse.values.push(value);
            }
            sparse.starts.push(sparse.values.len());
        }
        sparse
    }

    /// From (row, column, value) in any order. `entries` is called twice for each of its `parts`, and must hand over
    /// the same each time.
    pub(super) async fn from_entries(
        [rows, columns]: [usize; 2],
        parts: impl ExactSizeIterator<Item = Range<usize>> + Clone,
        entries: impl Fn(Range<usize>, &mut dyn FnMut(usize, u32, f32)) -> Result<()>,
        job: Job<'_>,
    ) -> Result<Self> {
        let (mut starts, count) = (vec![0; rows + 1], parts.len());
        for (done, part) in parts.clone().enumerate() {
            job.checkpoint(done, 2 * count).await?;
            entries(part, &mut |row, _, _| starts[row + 1] += 1)?;
        }
        (0..rows).for_each(|row| starts[row + 1] += starts[row]);
        let (mut next, mut indices, mut values) =
            (starts.clone(), vec![0; starts[rows]], vec![0.0; starts[rows]]);
        for (done, part) in parts.enumerate() {
            job.checkpoint(count + done, 2 * count).await?;
            entries(part, &mut |row, column, value| {
                (indices[next[row]], values[next[row]]) = (column, value);
                next[row] += 1;
            })?;
        }
        Ok(Self { columns, starts, indices, values })
    }

    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, f32)> + Clone {
        let entries = self.starts[row]..self.starts[row + 1];
        self.indices[entries.clone()]
            .iter()
            .zip(&self.values[entries])
            .map(|(&index, &value)| (index as usize, value))
    }
}

impl Rows for Sparse {
    fn dense(&self, rows: Range<usize>) -> Result<Matrix> {
        let mut matrix = Matrix::zeros(rows.len(), self.columns);
        for (at, row) in rows.enumerate() {
            self.row(row).for_each(|(column, value)| matrix.row_mut(at)[column] += value);
        }
        Ok(matrix)
    }

    fn sparse(&self, rows: Range<usize>) -> Result<Self> {
        let entries = self.starts[rows.start]..self.starts[rows.end];
        Ok(Self {
            columns: self.columns,
            starts: self.starts[rows.start..=rows.end].iter().map(|start| start - entries.start).collect(),
            indices: self.indices[entries.clone()].to_vec(),
            values: self.values[entries].to_vec(),
        })
    }
}

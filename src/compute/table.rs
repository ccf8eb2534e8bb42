//! A matrix of any size on a device, split by rows into buffers that fit a binding.

use super::kernels::Gather;
use super::{Buffer, Device, MAX_BUFFER_VALUES};
use crate::Matrix;

pub struct Table {
    pub rows: usize,
    pub columns: usize,
    shard_rows: usize,
    shards: Vec<Buffer>,
}

impl Table {
    pub fn upload(device: &Device, matrix: &Matrix) -> Self {
        Self::in_shards_of(device, matrix, (MAX_BUFFER_VALUES / matrix.columns.max(1)).max(1))
    }

    pub fn in_shards_of(device: &Device, matrix: &Matrix, shard_rows: usize) -> Self {
        let shards = matrix.values.chunks(shard_rows * matrix.columns.max(1));
        Self {
            rows: matrix.rows,
            columns: matrix.columns,
            shard_rows,
            shards: shards.map(|values| device.upload(values)).collect(),
        }
    }

    /// Each buffer with the number of its first row.
    pub fn shards(&self) -> impl Iterator<Item = (usize, &Buffer)> {
        (0..self.rows).step_by(self.shard_rows).zip(&self.shards)
    }

    /// Copies the rows numbered in `indices[start..start + count]` to `output`, without leaving the device.
    pub fn gather(
        &self,
        device: &Device,
        indices: &Buffer<u32>,
        start: usize,
        count: usize,
        output: &Buffer,
    ) {
        for (first_row, shard) in self.shards() {
            device.run(Gather { shard, first_row, columns: self.columns, indices, start, count, output });
        }
    }
}

//! A matrix of any size on a device, split by rows into buffers that fit a binding.

use super::kernels::Gather;
use super::{Buffer, Device, MAX_BUFFER_VALUES};
use crate::job::Job;
use crate::{Matrix, Result};

/// Few enough to copy between two checkpoints. On a GPU each shard costs a dispatch.
const CPU_SHARD_VALUES: usize = 1 << 23;

pub struct Table {
    pub rows: usize,
    pub columns: usize,
    shard_rows: usize,
    shards: Vec<Buffer>,
}

impl Table {
    /// Multiplies the values by `gain`.
    pub async fn upload(device: &Device, matrix: &Matrix, gain: f32, job: Job<'_>) -> Result<Self> {
        let values = if device.is_gpu() { MAX_BUFFER_VALUES } else { CPU_SHARD_VALUES };
        Self::in_shards_of(device, matrix, gain, (values / matrix.columns.max(1)).max(1), job).await
    }

    pub async fn in_shards_of(
        device: &Device,
        matrix: &Matrix,
        gain: f32,
        shard_rows: usize,
        job: Job<'_>,
    ) -> Result<Self> {
        let (&Matrix { rows, columns, .. }, mut shards) = (matrix, Vec::new());
        for values in matrix.values.chunks(shard_rows * columns.max(1)) {
            job.checkpoint(0, 1).await?;
            shards.push(device.upload(&values.iter().map(|value| value * gain).collect::<Vec<_>>()));
        }
        Ok(Self { rows, columns, shard_rows, shards })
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

use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader, uniform};

pub const SHADER: Shader = shader!("gather");

/// Copies those of the rows `indices[start..start + count]` that lie in one shard of a table to `output`.
pub struct Gather<'a> {
    pub shard: &'a Buffer,
    pub first_row: usize,
    pub columns: usize,
    pub indices: &'a Buffer<u32>,
    pub start: usize,
    pub count: usize,
    pub output: &'a Buffer,
}

impl Kernel for Gather<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        let shard_rows = self.shard.len() / self.columns;
        Dispatch {
            shader: &SHADER,
            parameters: uniform(
                [self.first_row, shard_rows, self.columns, self.start, self.count].map(|n| n as u32),
            ),
            reads: vec![self.shard.storage(), self.indices.storage()],
            writes: vec![self.output.storage()],
            workgroups: (self.count * self.columns).div_ceil(256),
        }
    }

    fn run_on_cpu(&self) {
        let (shard, indices, mut output) = (self.shard.host(), self.indices.host(), self.output.host_mut());
        let rows = shard.len() / self.columns;
        for (&row, target) in
            indices[self.start..][..self.count].iter().zip(output.chunks_exact_mut(self.columns))
        {
            let own = (row as usize).wrapping_sub(self.first_row);
            if own < rows {
                target.copy_from_slice(&shard[own * self.columns..][..self.columns]);
            }
        }
    }
}

use fearless_simd::prelude::*;
use rayon::prelude::*;

use crate::compute::cpu::with_simd;
use crate::compute::panels::{TILE_QUERIES, tile};
use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader, uniform};

pub const SHADER: Shader = shader!("distances");

/// The squared distances from `count` queries to all points of some panels. `output` has a line of `stride`
/// values for each query, and these points begin at `first_point`. Both are whole panels.
pub struct Distances<'a> {
    pub queries: &'a Buffer,
    pub count: usize,
    pub columns: usize,
    pub panels: &'a Buffer,
    pub first_point: usize,
    pub stride: usize,
    pub output: &'a Buffer,
}

impl Kernel for Distances<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        let points = self.panels.len() / self.columns;
        let numbers = [self.count, self.columns, points / 4, self.first_point / 4, self.stride / 4];
        Dispatch {
            shader: &SHADER,
            parameters: uniform(numbers.map(|n| n as u32)),
            reads: vec![self.queries.storage(), self.panels.storage()],
            writes: vec![self.output.storage()],
            workgroups: self.count.div_ceil(32) * points.div_ceil(64),
        }
    }

    fn run_on_cpu(&self) {
        let Self { count, columns, first_point, stride, .. } = *self;
        let (queries, panels, mut output) = (self.queries.host(), self.panels.host(), self.output.host_mut());
        let task = count.div_ceil(rayon::current_num_threads()).next_multiple_of(TILE_QUERIES).min(32);
        let (lines, panels) = (output[..count * stride].par_chunks_mut(task * stride), &*panels);
        lines.zip(queries[..count * columns].par_chunks(task * columns)).for_each(|(lines, queries)| {
            with_simd!(simd => fill(simd, queries, columns, panels, &mut lines[first_point..], stride));
        });
    }
}

#[inline(always)]
fn fill<S: Simd>(simd: S, queries: &[f32], columns: usize, panels: &[f32], lines: &mut [f32], stride: usize) {
    let (lanes, count, points) = (S::f32s::LEN, queries.len() / columns, panels.len() / columns);
    // As many points at a time as stay in the first-level cache while the queries pass.
    let run = (4096 / columns + 1).next_multiple_of(2 * lanes);
    for start in (0..points).step_by(run) {
        for first in (0..count).step_by(TILE_QUERIES) {
            let group =
                std::array::from_fn(|at| &queries[(first + at).min(count - 1) * columns..][..columns]);
            for slot in (start..points.min(start + run)).step_by(2 * lanes) {
                for (query, [low, high]) in (first..count).zip(tile(simd, group, panels, slot)) {
                    low.store_slice(&mut lines[query * stride + slot..][..lanes]);
                    high.store_slice(&mut lines[query * stride + slot + lanes..][..lanes]);
                }
            }
        }
    }
}

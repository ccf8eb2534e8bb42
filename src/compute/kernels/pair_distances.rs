use fearless_simd::Simd;

use super::product::tiles;
use crate::compute::cpu::{Segment, Sink, View, multiply};
use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader, uniform};

pub const SHADER: Shader = shader!("pair_distances", "tiled_product");

/// The squared distance in the data from each anchor of a batch to each partner. A batch is `pairs` anchors and
/// then as many partners, numbered in `indices` from `start` on.
pub struct PairDistances<'a> {
    pub pairs: usize,
    pub columns: usize,
    pub batch: &'a Buffer,
    pub indices: &'a Buffer<u32>,
    pub start: usize,
    /// Each row's squared length, with whatever its components leave out.
    pub squares: &'a Buffer,
    pub distances: &'a Buffer,
}

impl Kernel for PairDistances<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        Dispatch {
            shader: &SHADER,
            parameters: uniform([self.pairs, self.columns, self.start].map(|n| n as u32)),
            reads: vec![self.batch.storage(), self.indices.storage(), self.squares.storage()],
            writes: vec![self.distances.storage()],
            workgroups: tiles(self.pairs, self.pairs),
        }
    }

    fn run_on_cpu(&self) {
        let (batch, indices, squares) = (self.batch.host(), self.indices.host(), self.squares.host());
        let own: Vec<_> =
            indices[self.start..][..2 * self.pairs].iter().map(|&row| squares[row as usize]).collect();
        let (anchors, partners) = own.split_at(self.pairs);
        multiply(
            View::new(&batch, self.pairs, self.columns),
            View::new(&batch[self.pairs * self.columns..], self.pairs, self.columns).transposed(),
            &Expand { anchors, partners },
            [&mut self.distances.host_mut()],
        );
    }
}

struct Expand<'a> {
    anchors: &'a [f32],
    partners: &'a [f32],
}

impl Sink<1> for Expand<'_> {
    #[inline(always)]
    fn take<S: Simd>(&self, _: S, segment: Segment, [distances]: [&mut [f32]; 1]) {
        let anchor = self.anchors[segment.row];
        for ((distance, sum), partner) in
            distances.iter_mut().zip(segment.sums).zip(&self.partners[segment.column..])
        {
            let square = anchor + partner - 2.0 * sum;
            *distance = if square > 0.0 { square } else { 0.0 };
        }
    }
}

//! The inner loop of a product whose left factor is dense.

use fearless_simd::prelude::*;

/// Rows of a register tile. Browsers keep two of x86's sixteen registers, and need one more without FMA.
pub const STRIP: usize = if cfg!(target_arch = "wasm32") { 4 } else { 6 };

/// [`STRIP`] rows of the left factor.
pub struct Strip<'a, const STEP: usize> {
    pub values: &'a [f32],
    pub starts: [usize; STRIP],
}

impl<const STEP: usize> Strip<'_, STEP> {
    /// Times panels that are `VECTORS` wide, and a last one that is narrower or empty.
    #[inline(always)]
    pub fn times_all<S: Simd, const VECTORS: usize>(
        &self,
        simd: S,
        [wide, narrow]: [&[f32]; 2],
        depth: usize,
        sums: &mut [f32],
    ) {
        let (lanes, width) = (S::f32s::LEN, sums.len() / STRIP);
        for (at, panel) in wide.chunks_exact(depth * VECTORS * lanes).enumerate() {
            self.times::<S, VECTORS>(simd, panel, &mut sums[at * VECTORS * lanes..], width);
        }
        let sums = &mut sums[wide.len() / depth..];
        match narrow.len() / (depth * lanes) {
            0 => {}
            2 if VECTORS > 2 => self.times::<S, 2>(simd, narrow, sums, width),
            3 if VECTORS > 3 => self.times::<S, 3>(simd, narrow, sums, width),
            _ => self.times::<S, 1>(simd, narrow, sums, width),
        }
    }

    /// The register tile: this strip times one panel, written to rows of `sums` that lie `width` apart.
    ///
    /// A browser keeps the tile in registers only if this is a function of its own, and its loop is not unrolled.
    #[cfg_attr(target_arch = "wasm32", inline(never))]
    #[cfg_attr(not(target_arch = "wasm32"), inline(always))]
    fn times<S: Simd, const VECTORS: usize>(&self, simd: S, panel: &[f32], sums: &mut [f32], width: usize) {
        let (lanes, lines) = (S::f32s::LEN, panel.chunks_exact(VECTORS * S::f32s::LEN));
        assert!(self.starts[STRIP - 1] + (lines.len() - 1) * STEP < self.values.len());
        let mut tile = [[S::f32s::splat(simd, 0.0); VECTORS]; STRIP];
        for (level, line) in lines.enumerate() {
            let mut right = [S::f32s::splat(simd, 0.0); VECTORS];
            for (at, vector) in right.iter_mut().enumerate() {
                *vector = S::f32s::from_slice(simd, &line[at * lanes..][..lanes]);
            }
            for (sums, start) in tile.iter_mut().zip(self.starts) {
                // SAFETY: the starts rise, and the last read from the last of them was asserted to be in bounds.
                let left = S::f32s::splat(simd, unsafe { *self.values.get_unchecked(start + level * STEP) });
                for (sum, right) in sums.iter_mut().zip(right) {
                    *sum = left.mul_add(right, *sum);
                }
            }
        }
        for (at, row) in tile.iter().enumerate() {
            for (sum, target) in row.iter().zip(sums[at * width..][..VECTORS * lanes].chunks_exact_mut(lanes))
            {
                sum.store_slice(target);
            }
        }
    }
}

//! The inner loop of a product whose left factor is mostly zero, as ReLU leaves values and gradients.
//!
//! A zero adds nothing to a running sum, so skipping it gives the same bits as the dense loop.

use fearless_simd::prelude::*;

/// Vectors in the register tile, which has one row.
pub const VECTORS: usize = 8;

/// Levels of depth at a time, so that their lines stay in the first-level cache while the rows pass.
pub const LEVELS: usize = 256;

/// The values of some rows that are not zero, each with the place of its line in a panel.
pub struct Entries {
    entries: Vec<(u32, f32)>,
    /// Where each row's entries start, and where the last row's end.
    starts: Vec<usize>,
    /// The length of the longest row.
    levels: usize,
    tile: usize,
}

impl Entries {
    /// For panels whose lines are `tile` wide.
    pub fn new(rows: usize, tile: usize) -> Self {
        Self { entries: vec![(0, 0.0); rows * LEVELS], starts: Vec::new(), levels: 0, tile }
    }

    /// A row has at most [`LEVELS`] values.
    #[inline(always)]
    pub fn collect<'a, Values: ExactSizeIterator<Item = &'a f32>>(
        &mut self,
        rows: usize,
        row: impl Fn(usize) -> Values,
    ) {
        (self.starts, self.levels) = (vec![0], 0);
        for at in 0..rows {
            let (room, values, mut count) = (&mut self.entries[self.starts[at]..][..LEVELS], row(at), 0);
            self.levels = self.levels.max(values.len());
            // Without a branch, which could not be predicted.
            for (level, &value) in (0..values.len()).zip(values) {
                room[count % LEVELS] = ((level * self.tile) as u32, value);
                count += usize::from(value.to_bits() << 1 != 0);
            }
            self.starts.push(self.starts[at] + count);
        }
    }

    /// Adds each row times one panel to rows of `sums` that lie `width` apart.
    #[cfg_attr(target_arch = "wasm32", inline(never))]
    #[cfg_attr(not(target_arch = "wasm32"), inline(always))]
    pub fn add_times<S: Simd>(&self, simd: S, panel: &[f32], sums: &mut [f32], width: usize) {
        let lanes = S::f32s::LEN;
        assert!(self.tile == VECTORS * lanes && panel.len() >= self.levels * self.tile);
        for (row, ends) in self.starts.windows(2).enumerate() {
            let (sums, mut tile) =
                (&mut sums[row * width..][..VECTORS * lanes], [S::f32s::splat(simd, 0.0); VECTORS]);
            for (sum, so_far) in tile.iter_mut().zip(sums.chunks_exact(lanes)) {
                *sum = S::f32s::from_slice(simd, so_far);
            }
            for &(place, value) in &self.entries[ends[0]..ends[1]] {
                // SAFETY: `collect` makes only places of whole lines, in a panel of the size that was asserted.
                let line = unsafe { panel.get_unchecked(place as usize..place as usize + VECTORS * lanes) };
                let left = S::f32s::splat(simd, value);
                for (at, sum) in tile.iter_mut().enumerate() {
                    *sum = left.mul_add(S::f32s::from_slice(simd, &line[at * lanes..][..lanes]), *sum);
                }
            }
            for (sum, target) in tile.iter().zip(sums.chunks_exact_mut(lanes)) {
                sum.store_slice(target);
            }
        }
    }
}

//! Points laid out for dense distance work: in panels of 32, column after column.
//!
//! Distances are sums of squared differences, in order of column. The cheaper expansion |a|² + |b|² − 2ab
//! would lose close neighbours far from the origin, and would not give equal rows a distance of exactly zero.

use fearless_simd::prelude::*;

/// Points in a panel.
pub const PANEL: usize = 32;
/// Queries in a register tile.
pub(super) const TILE_QUERIES: usize = 4;

/// Appends `points` to `panels`, and fills the last panel with zeros.
pub fn pack<'a>(points: impl ExactSizeIterator<Item = &'a [f32]>, columns: usize, panels: &mut Vec<f32>) {
    let start = panels.len();
    panels.resize(start + points.len().next_multiple_of(PANEL) * columns, 0.0);
    for (slot, point) in points.enumerate() {
        let panel = &mut panels[start + slot / PANEL * PANEL * columns..];
        for (column, &value) in panel.as_chunks_mut::<PANEL>().0.iter_mut().zip(point) {
            column[slot % PANEL] = value;
        }
    }
}

/// The squared distances from each query to the two vectors of points that begin at `slot`.
#[inline(always)]
pub(super) fn tile<S: Simd>(
    simd: S,
    queries: [&[f32]; TILE_QUERIES],
    panels: &[f32],
    slot: usize,
) -> [[S::f32s; 2]; TILE_QUERIES] {
    let (lanes, columns) = (S::f32s::LEN, queries[0].len());
    let queries =
        [&queries[0][..columns], &queries[1][..columns], &queries[2][..columns], &queries[3][..columns]];
    let panel = &panels.as_chunks::<PANEL>().0[slot / PANEL * columns..][..columns];
    let offset = slot % PANEL / (2 * lanes) * (2 * lanes);
    let mut sums = [[S::f32s::splat(simd, 0.0); 2]; TILE_QUERIES];
    for column in 0..columns {
        let low = S::f32s::from_slice(simd, &panel[column][offset..offset + lanes]);
        let high = S::f32s::from_slice(simd, &panel[column][offset + lanes..offset + 2 * lanes]);
        for query in 0..TILE_QUERIES {
            let (low, high) = (low - queries[query][column], high - queries[query][column]);
            sums[query] = [low.mul_add(low, sums[query][0]), high.mul_add(high, sums[query][1])];
        }
    }
    sums
}

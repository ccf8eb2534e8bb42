//! The matrix product behind every dense layer.
//!
//! A library's product writes its result to memory and picks its order of summation by shape. Here each piece
//! of a row goes to a [`Sink`] while it is still in the first-level cache, so bias, activation and Adam cost no
//! further pass. Every value is one running sum in order of depth, so a row's result does not depend on the
//! other rows or on the number of threads.

use std::cell::RefCell;
use std::ops::Range;

use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::sparse::{self, Entries};
use super::strip::{STRIP, Strip};
use super::{View, with_simd};

/// Values of the right factor that one task packs: half of a second-level cache.
const PACKED_VALUES: usize = 1 << 17;
/// Column ranges are multiples of the widest dense register tile.
const WIDEST_TILE: usize = 64;
/// Rows of the left factor that are packed together, so that each of its cache lines is read once.
const BLOCK: usize = 8 * STRIP;
/// The density of a left factor below which its zeros are skipped. That loop loads a vector for each product, which
/// the cache keeps up with only if vectors are narrow.
const SPARSE: f32 = if cfg!(target_arch = "wasm32") { 0.65 } else { 0.1 };
/// Multiply-adds below which another thread costs more than it saves.
const TASK_WORK: usize = 1 << 18;

/// Part of a row of a product.
pub struct Segment<'a> {
    pub row: usize,
    pub column: usize,
    pub sums: &'a [f32],
}

/// Turns the sums of a product into `N` outputs of the product's shape.
pub trait Sink<const N: usize>: Sync {
    /// `outputs` are the segment's places in each output. Implementations must be `#[inline(always)]`.
    fn take<S: Simd>(&self, simd: S, segment: Segment, outputs: [&mut [f32]; N]);
}

/// Keeps the sums as they are, or adds them to the output.
pub struct Store {
    pub accumulate: bool,
}

impl Sink<1> for Store {
    #[inline(always)]
    fn take<S: Simd>(&self, _: S, segment: Segment, [output]: [&mut [f32]; 1]) {
        for (output, &sum) in output.iter_mut().zip(segment.sums) {
            *output = if self.accumulate { *output + sum } else { sum };
        }
    }
}

/// An output whose disjoint segments are written from several threads.
struct Shared(*mut f32);
// SAFETY: tasks cover disjoint ranges of rows and columns.
unsafe impl Sync for Shared {}

thread_local! {
    static SCRATCH: RefCell<Vec<f32>> = const { RefCell::new(Vec::new()) };
}

/// Takes the number of a row, the sums of some rows from there on, and the distance between them. It is not generic,
/// so that the inner loops are compiled once for all sinks.
type Deliver<'a> = &'a dyn Fn(usize, &[f32], usize);

/// Hands every value of `left * right` to `sink`, once.
pub fn multiply<const N: usize>(left: View, right: View, sink: &impl Sink<N>, outputs: [&mut [f32]; N]) {
    assert!(left.columns == right.rows && !right.ones);
    let (rows, depth, columns) = (left.rows + usize::from(left.ones), left.columns, right.columns);
    assert!(depth > 0 && outputs.iter().all(|output| output.len() >= rows * columns));
    if rows * columns == 0 {
        return;
    }
    let threads = rayon::current_num_threads().min(rows * columns / (TASK_WORK / depth + 1)).max(1);
    let is_sparse = columns >= 2 * WIDEST_TILE && depth >= 32 && left.density() < SPARSE;
    // Each sparse task finds the left factor's zeros anew, so such tasks are wide.
    let (packed, tile) =
        if is_sparse { (8 * PACKED_VALUES, 2 * WIDEST_TILE) } else { (PACKED_VALUES, WIDEST_TILE) };
    let mut across = columns.div_ceil((packed / depth).max(tile));
    // With few rows, threads that split the rows would each spend their time packing the same columns.
    if rows < 32 * threads || across > 1 {
        across = across.next_multiple_of(threads);
    }
    let width = columns.div_ceil(across).next_multiple_of(tile);
    let across = columns.div_ceil(width);
    let down = if across.is_multiple_of(threads) || across > 4 * threads { 1 } else { threads };
    let height = rows.div_ceil(down).next_multiple_of(STRIP);
    let outputs = outputs.map(|output| Shared(output.as_mut_ptr()));
    let run = |task: usize| {
        let (top, start) = (task / across * height, task % across * width);
        let task = Task {
            left,
            right,
            rows: top..rows.min(top + height),
            columns: start..columns.min(start + width),
        };
        task.run(is_sparse, &|first, sums, width| {
            with_simd!(simd => for (row, sums) in (first..task.rows.end).zip(sums.chunks_exact(width)) {
                let len = task.columns.len();
                // SAFETY: the outputs' lengths were checked, and this task alone covers the segment.
                let places = outputs.each_ref().map(|output| unsafe {
                    std::slice::from_raw_parts_mut(output.0.add(row * columns + start), len)
                });
                sink.take(simd, Segment { row, column: start, sums: &sums[..len] }, places);
            })
        });
    };
    let tasks = rows.div_ceil(height) * across;
    if threads == 1 { (0..tasks).for_each(run) } else { (0..tasks).into_par_iter().for_each(run) }
}

struct Task<'a> {
    left: View<'a>,
    right: View<'a>,
    rows: Range<usize>,
    columns: Range<usize>,
}

impl Task<'_> {
    fn run(&self, is_sparse: bool, deliver: Deliver) {
        let mut scratch = SCRATCH.take();
        if is_sparse {
            with_simd!(simd => self.run_sparse(simd, &mut scratch, deliver));
        } else {
            with_simd!(simd => self.run_dense(simd, &mut scratch, deliver));
        }
        SCRATCH.set(scratch);
    }

    #[inline(always)]
    fn run_dense<S: Simd>(&self, simd: S, scratch: &mut Vec<f32>, deliver: Deliver) {
        // Four vectors across need 32 registers.
        if S::f32s::LEN == 16 || cfg!(target_arch = "aarch64") {
            self.run_in_strips::<S, 4>(simd, scratch, deliver);
        } else {
            self.run_in_strips::<S, 2>(simd, scratch, deliver);
        }
    }

    /// Room for the right factor, for the sums of some rows, and for a block of the left factor.
    fn divide<'s>(&self, scratch: &'s mut Vec<f32>, width: usize, rows: usize) -> [&'s mut [f32]; 3] {
        let depth = self.left.columns;
        scratch.resize(scratch.len().max((depth + rows) * width + BLOCK * depth + 16), 0.0);
        let aligned = scratch.as_ptr().align_offset(64).min(16);
        let (packed, rest) = scratch[aligned..].split_at_mut(depth * width);
        let (sums, block) = rest.split_at_mut(rows * width);
        [packed, sums, block]
    }

    #[inline(always)]
    fn run_in_strips<S: Simd, const VECTORS: usize>(
        &self,
        simd: S,
        scratch: &mut Vec<f32>,
        deliver: Deliver,
    ) {
        let (lanes, depth, left) = (S::f32s::LEN, self.left.columns, self.left);
        let width = self.columns.len().next_multiple_of(lanes);
        let wide = width - width % (VECTORS * lanes);
        let [packed, sums, block] = self.divide(scratch, width, STRIP);
        let (wide_panels, narrow_panel) = packed.split_at_mut(depth * wide);
        self.right.pack_columns(simd, self.columns.clone(), wide_panels, VECTORS * lanes);
        self.right.pack_columns(
            simd,
            self.columns.start + wide..self.columns.end,
            narrow_panel,
            (width - wide).max(lanes),
        );

        let panels = [&*wide_panels, &*narrow_panel];
        for top in self.rows.clone().step_by(STRIP) {
            let in_block = (top - self.rows.start) % BLOCK;
            if left.has_plain_rows() {
                // Rows past the end repeat the last one, and their sums are dropped.
                let starts = std::array::from_fn(|row| (top + row).min(left.rows - 1) * left.row_step);
                Strip::<1> { values: left.values, starts }.times_all::<S, VECTORS>(simd, panels, depth, sums);
            } else {
                if in_block == 0 {
                    left.pack_rows::<S, BLOCK>(simd, block, top);
                }
                let starts = std::array::from_fn(|row| in_block + row);
                Strip::<BLOCK> { values: block, starts }.times_all::<S, VECTORS>(simd, panels, depth, sums);
            }
            deliver(top, sums, width);
        }
    }

    #[inline(always)]
    fn run_sparse<S: Simd>(&self, simd: S, scratch: &mut Vec<f32>, deliver: Deliver) {
        let (tile, depth, left) = (sparse::VECTORS * S::f32s::LEN, self.left.columns, self.left);
        let width = self.columns.len().next_multiple_of(tile);
        let [packed, sums, block] = self.divide(scratch, width, BLOCK);
        self.right.pack_columns(simd, self.columns.clone(), packed, tile);
        let mut entries = Entries::new(BLOCK, tile);
        for top in self.rows.clone().step_by(BLOCK) {
            let count = BLOCK.min(self.rows.end - top);
            if !left.has_plain_rows() {
                left.pack_rows::<S, BLOCK>(simd, block, top);
            }
            sums.fill(0.0);
            for first in (0..depth).step_by(sparse::LEVELS) {
                let levels = first..depth.min(first + sparse::LEVELS);
                if left.has_plain_rows() {
                    entries.collect(count, |row| {
                        left.values[(top + row) * left.row_step..][levels.clone()].iter()
                    });
                } else {
                    let lines = &block.as_chunks::<BLOCK>().0[levels.clone()];
                    entries.collect(count, |row| lines.iter().map(move |line| &line[row % BLOCK]));
                }
                for (at, panel) in packed.chunks_exact(depth * tile).enumerate() {
                    entries.add_times(simd, &panel[first * tile..], &mut sums[at * tile..], width);
                }
            }
            deliver(top, sums, width);
        }
    }
}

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

use super::with_simd;

/// Rows of a register tile. Browsers keep two of x86's sixteen registers, and need one more without FMA.
const STRIP: usize = if cfg!(target_arch = "wasm32") { 4 } else { 6 };
/// Values of the right factor that one task packs: half of a second-level cache.
const PACKED_VALUES: usize = 1 << 17;
/// Column ranges are multiples of the widest register tile.
const WIDEST_TILE: usize = 64;
/// Multiply-adds below which another thread costs more than it saves.
const TASK_WORK: usize = 1 << 18;

/// A matrix in a slice: the value at (row, column) is `values[row * row_step + column * column_step]`.
#[derive(Clone, Copy)]
pub struct View<'a> {
    values: &'a [f32],
    rows: usize,
    columns: usize,
    row_step: usize,
    column_step: usize,
    /// Whether one more row, of ones, follows the stored rows.
    ones: bool,
}

impl<'a> View<'a> {
    pub fn new(values: &'a [f32], rows: usize, columns: usize) -> Self {
        Self {
            values: &values[..rows * columns],
            rows,
            columns,
            row_step: columns,
            column_step: 1,
            ones: false,
        }
    }

    pub fn transposed(self) -> Self {
        Self {
            rows: self.columns,
            columns: self.rows,
            row_step: self.column_step,
            column_step: self.row_step,
            ..self
        }
    }

    /// For a left factor: its product then ends with the column sums of the right factor.
    pub fn above_ones(self) -> Self {
        Self { ones: true, ..self }
    }
}

/// Part of a row of a product.
pub struct Segment<'a> {
    pub row: usize,
    pub column: usize,
    pub sums: &'a [f32],
}

/// Turns the sums of a product into `N` outputs of the product's shape.
pub trait Sink<const N: usize>: Sync {
    /// `outputs` are the segment's places in each output. Implementations must be `#[inline(always)]`.
    fn take(&self, segment: Segment, outputs: [&mut [f32]; N]);
}

/// An output whose disjoint segments are written from several threads.
struct Shared(*mut f32);
// SAFETY: tasks cover disjoint ranges of rows and columns.
unsafe impl Sync for Shared {}

thread_local! {
    static SCRATCH: RefCell<Vec<f32>> = const { RefCell::new(Vec::new()) };
}

/// Hands every value of `left * right` to `sink`, once.
pub fn multiply<const N: usize>(left: View, right: View, sink: &impl Sink<N>, outputs: [&mut [f32]; N]) {
    assert!(left.columns == right.rows && !right.ones);
    let (rows, depth, columns) = (left.rows + usize::from(left.ones), left.columns, right.columns);
    assert!(depth > 0 && outputs.iter().all(|output| output.len() >= rows * columns));
    if rows * columns == 0 {
        return;
    }
    let threads = rayon::current_num_threads().min(rows * columns / (TASK_WORK / depth + 1)).max(1);
    let mut across = columns.div_ceil((PACKED_VALUES / depth).max(WIDEST_TILE));
    // With few rows, threads that split the rows would each spend their time packing the same columns.
    if rows < 32 * threads || across > 1 {
        across = across.next_multiple_of(threads);
    }
    let width = columns.div_ceil(across).next_multiple_of(WIDEST_TILE);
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
        let mut scratch = SCRATCH.take();
        with_simd!(simd => task.run(simd, &mut scratch, sink, &outputs));
        SCRATCH.set(scratch);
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

/// Strips of a transposed left factor that are packed together, so that each of its cache lines is read once.
const PACKED_STRIPS: usize = 8;

impl Task<'_> {
    #[inline(always)]
    fn run<S: Simd, const N: usize>(
        &self,
        simd: S,
        scratch: &mut Vec<f32>,
        sink: &impl Sink<N>,
        outputs: &[Shared; N],
    ) {
        // Four vectors across need 32 registers.
        if S::f32s::LEN == 16 || cfg!(target_arch = "aarch64") {
            self.run_in_tiles::<S, 4, N>(simd, scratch, sink, outputs);
        } else {
            self.run_in_tiles::<S, 2, N>(simd, scratch, sink, outputs);
        }
    }

    #[inline(always)]
    fn run_in_tiles<S: Simd, const VECTORS: usize, const N: usize>(
        &self,
        simd: S,
        scratch: &mut Vec<f32>,
        sink: &impl Sink<N>,
        outputs: &[Shared; N],
    ) {
        const BLOCK: usize = STRIP * PACKED_STRIPS;
        let (lanes, depth, left) = (S::f32s::LEN, self.left.columns, self.left);
        let width = self.columns.len().next_multiple_of(lanes);
        let wide = width - width % (VECTORS * lanes);
        scratch.resize(scratch.len().max((depth + STRIP) * width + BLOCK * depth + 16), 0.0);
        let aligned = scratch.as_ptr().align_offset(64).min(16);
        let (packed, rest) = scratch[aligned..].split_at_mut(depth * width);
        let (sums, block) = rest.split_at_mut(STRIP * width);
        let (wide_panels, narrow_panels) = packed.split_at_mut(depth * wide);
        self.pack_right(wide_panels, 0, VECTORS * lanes);
        self.pack_right(narrow_panels, wide, lanes);

        let panels = [&*wide_panels, &*narrow_panels];
        let in_place = left.column_step == 1 && !left.ones;
        for top in self.rows.clone().step_by(STRIP) {
            let in_block = (top - self.rows.start) % BLOCK;
            if !in_place && in_block == 0 {
                self.pack_left::<BLOCK>(block, top);
            }
            if in_place {
                // Rows past the end repeat the last one, and their sums are dropped.
                let starts = std::array::from_fn(|row| (top + row).min(left.rows - 1) * left.row_step);
                Strip::<1> { values: left.values, starts }.times_all::<S, VECTORS>(simd, panels, depth, sums);
            } else {
                let starts = std::array::from_fn(|row| in_block + row);
                Strip::<BLOCK> { values: block, starts }.times_all::<S, VECTORS>(simd, panels, depth, sums);
            }
            for (row, sums) in (top..self.rows.end).zip(sums.chunks_exact(width)) {
                let (column, len) = (self.columns.start, self.columns.len());
                // SAFETY: `multiply` checked the outputs' lengths, and this task alone covers the segment.
                let places = outputs.each_ref().map(|output| unsafe {
                    std::slice::from_raw_parts_mut(output.0.add(row * self.right.columns + column), len)
                });
                sink.take(Segment { row, column, sums: &sums[..len] }, places);
            }
        }
    }

    /// Lays out the task's columns from `skip` on as panels, each `depth` rows of `width` values.
    #[inline(always)]
    fn pack_right(&self, panels: &mut [f32], skip: usize, width: usize) {
        let View { values, rows: depth, row_step, column_step, .. } = self.right;
        for (at, panel) in panels.chunks_exact_mut(depth * width).enumerate() {
            let first = self.columns.start + skip + at * width;
            let filled = width.min(self.columns.end - first);
            if filled < width {
                panel.fill(0.0);
            }
            if column_step == 1 {
                for (row, line) in panel.chunks_exact_mut(width).enumerate() {
                    let source = &values[row * row_step + first..];
                    if filled == width {
                        line.copy_from_slice(&source[..width]);
                    } else {
                        line[..filled].copy_from_slice(&source[..filled]);
                    }
                }
            } else {
                transpose(&values[first * column_step..], column_step, filled, panel, width);
            }
        }
    }

    /// Lays out `BLOCK` rows from `top` on, column by column.
    #[inline(always)]
    fn pack_left<const BLOCK: usize>(&self, block: &mut [f32], top: usize) {
        let View { values, rows, columns: depth, row_step, column_step, .. } = self.left;
        let filled = BLOCK.min(rows - top);
        for (column, line) in block.chunks_exact_mut(BLOCK).take(depth).enumerate() {
            if filled == BLOCK && row_step == 1 {
                line.copy_from_slice(&values[column * column_step + top..][..BLOCK]);
            } else {
                line.fill(1.0);
                for (row, value) in line[..filled].iter_mut().enumerate() {
                    *value = values[(top + row) * row_step + column * column_step];
                }
            }
        }
    }
}

/// Makes the first `count` columns of `panel`, which is `width` wide, from as many lines of `source`.
#[inline(always)]
fn transpose(source: &[f32], line_step: usize, count: usize, panel: &mut [f32], width: usize) {
    let depth = panel.len() / width;
    let line = |column: usize| &source[column * line_step..][..depth];
    let whole = count - count % 4;
    for column in (0..whole).step_by(4) {
        let [a, b, c, d] = [line(column), line(column + 1), line(column + 2), line(column + 3)];
        for (row, target) in (0..depth).zip(panel.chunks_exact_mut(width)) {
            target[column..column + 4].copy_from_slice(&[a[row], b[row], c[row], d[row]]);
        }
    }
    for column in whole..count {
        for (&value, target) in line(column).iter().zip(panel.chunks_exact_mut(width)) {
            target[column] = value;
        }
    }
}

/// [`STRIP`] rows of the left factor.
struct Strip<'a, const STEP: usize> {
    values: &'a [f32],
    starts: [usize; STRIP],
}

/// Levels of depth in one turn of the inner loop. A browser spends several instructions on each turn and address.
const UNROLL: usize = if cfg!(target_arch = "wasm32") { 8 } else { 1 };

impl<const STEP: usize> Strip<'_, STEP> {
    #[inline(always)]
    fn times_all<S: Simd, const VECTORS: usize>(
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
        for (at, panel) in narrow.chunks_exact(depth * lanes).enumerate() {
            self.times::<S, 1>(simd, panel, &mut sums[wide.len() / depth + at * lanes..], width);
        }
    }

    /// Adds `LEVELS` levels of depth from `first` on. `lines` holds as many lines of a panel.
    #[inline(always)]
    fn add<S: Simd, const VECTORS: usize, const LEVELS: usize>(
        &self,
        simd: S,
        tile: &mut [[S::f32s; VECTORS]; STRIP],
        first: usize,
        lines: &[f32],
    ) {
        let lanes = S::f32s::LEN;
        // SAFETY: the starts rise, and `times` asserts that the last read from the last of them is in bounds.
        let rows = self.starts.map(|start| unsafe { self.values.get_unchecked(start + first * STEP..) });
        for level in 0..LEVELS {
            let mut right = [S::f32s::splat(simd, 0.0); VECTORS];
            for (at, vector) in right.iter_mut().enumerate() {
                *vector = S::f32s::from_slice(simd, &lines[(level * VECTORS + at) * lanes..][..lanes]);
            }
            for (sums, row) in tile.iter_mut().zip(rows) {
                // SAFETY: as above.
                let left = S::f32s::splat(simd, unsafe { *row.get_unchecked(level * STEP) });
                for (sum, right) in sums.iter_mut().zip(right) {
                    *sum = left.mul_add(right, *sum);
                }
            }
        }
    }

    /// The register tile: this strip times one panel, written to rows of `sums` that lie `width` apart.
    #[inline(always)]
    fn times<S: Simd, const VECTORS: usize>(&self, simd: S, panel: &[f32], sums: &mut [f32], width: usize) {
        let (lanes, line) = (S::f32s::LEN, VECTORS * S::f32s::LEN);
        let (depth, turns) = (panel.len() / line, panel.chunks_exact(UNROLL * line));
        assert!(self.starts[STRIP - 1] + (depth - 1) * STEP < self.values.len());
        let (mut tile, rest) = ([[S::f32s::splat(simd, 0.0); VECTORS]; STRIP], turns.remainder());
        for (turn, lines) in turns.enumerate() {
            self.add::<S, VECTORS, UNROLL>(simd, &mut tile, turn * UNROLL, lines);
        }
        for (at, lines) in rest.chunks_exact(line).enumerate() {
            self.add::<S, VECTORS, 1>(simd, &mut tile, depth - rest.len() / line + at, lines);
        }
        for (at, row) in tile.iter().enumerate() {
            for (sum, target) in row.iter().zip(sums[at * width..][..VECTORS * lanes].chunks_exact_mut(lanes))
            {
                sum.store_slice(target);
            }
        }
    }
}

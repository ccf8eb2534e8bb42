use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use rayon::prelude::*;

use crate::compute::cpu::{Shortlists, with_simd};
use crate::compute::panels::{PANEL, TILE_QUERIES, tile};
use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader, uniform};

pub const SHADER: Shader = shader!("nearest");

/// Queries of one CPU task. Those among them that probe the same cell share its loads.
const TASK_QUERIES: usize = 512;
/// The places of the lists of cells are visited in these turns, so that few later points enter a query's list.
const TURNS: [Range<usize>; 3] = [0..1, 1..6, 6..usize::MAX];
/// Points that stay in the first-level cache while their visitors pass.
const BLOCK: usize = 4 * PANEL;

/// A point found for a query.
#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Found {
    pub index: u32,
    pub squared_distance: f32,
}

impl Found {
    /// An unfilled place in a list.
    pub const NOTHING: Self = Self { index: u32::MAX, squared_distance: f32::MAX };
}

/// Consecutive cells of points, each starting on a new panel.
pub struct Cells {
    pub first: usize,
    /// The first slot of each cell, and the slot after its last point.
    pub slots: Buffer<[u32; 2]>,
    pub panels: Buffer,
    /// The index of the point in each slot.
    pub indices: Buffer<u32>,
}

/// Merges the points of some cells into each query's list of its `k` nearest, which is kept in order.
pub struct Nearest<'a> {
    pub queries: &'a Buffer,
    pub columns: usize,
    pub cells: &'a Cells,
    /// A list of cells for each query. Without it, every query's list is 0, 1, 2 and so on.
    pub probes: Option<&'a Buffer<Found>>,
    /// Which places of those lists to visit.
    pub visits: Range<usize>,
    pub k: usize,
    pub best: &'a Buffer<Found>,
}

impl Nearest<'_> {
    fn count(&self) -> usize {
        self.best.len() / self.k
    }

    fn probes_each(&self) -> usize {
        self.probes.map_or(0, |probes| probes.len() / self.count())
    }
}

impl Kernel for Nearest<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        let Cells { first, slots, panels, indices } = self.cells;
        let shape = [self.count(), self.columns, self.k, self.probes_each()];
        let visits = [self.visits.start, self.visits.end, *first, slots.len()];
        let probes = self.probes.map_or(slots.storage(), Buffer::storage);
        Dispatch {
            shader: &SHADER,
            parameters: uniform([shape, visits].map(|numbers| numbers.map(|n| n as u32))),
            reads: vec![self.queries.storage(), probes, slots.storage(), panels.storage(), indices.storage()],
            writes: vec![self.best.storage()],
            workgroups: self.count().div_ceil(64),
        }
    }

    fn run_on_cpu(&self) {
        let probes = self.probes.map(Buffer::host);
        let search = Search {
            queries: &self.queries.host(),
            columns: self.columns,
            probes: probes.as_deref(),
            probes_each: self.probes_each(),
            visits: self.visits.clone(),
            first_cell: self.cells.first,
            slots: &self.cells.slots.host(),
            panels: &self.cells.panels.host(),
            indices: &self.cells.indices.host(),
            k: self.k,
        };
        let tasks = self.count().div_ceil(TASK_QUERIES).next_multiple_of(rayon::current_num_threads());
        let task = self.count().div_ceil(tasks).max(64);
        self.best.host_mut().par_chunks_mut(task * self.k).enumerate().for_each(|(at, best)| {
            let (first_query, queries) = (at * task, best.len() / search.k);
            let mut lists = Shortlists::new(best, search.k);
            for turn in TURNS {
                let places = search.visits.start.max(turn.start)..search.visits.end.min(turn.end);
                let visits = search.visits(first_query..first_query + queries, places);
                for visitors in visits.chunk_by(|a, b| a.cell == b.cell) {
                    let [start, end] = search.slots[visitors[0].cell as usize].map(|slot| slot as usize);
                    for start in (start..end).step_by(BLOCK) {
                        let slots = start..end.min(start + BLOCK);
                        with_simd!(simd => search.visit(simd, slots, visitors, first_query, &mut lists));
                    }
                }
            }
            lists.write(best);
        });
    }
}

struct Search<'a> {
    queries: &'a [f32],
    columns: usize,
    probes: Option<&'a [Found]>,
    probes_each: usize,
    visits: Range<usize>,
    first_cell: usize,
    slots: &'a [[u32; 2]],
    panels: &'a [f32],
    indices: &'a [u32],
    k: usize,
}

#[derive(Clone, Copy, Default)]
struct Visit {
    cell: u32,
    /// Counted from the task's first.
    query: u32,
}

impl Search<'_> {
    /// What some places of some queries' lists ask of these cells, in order of cell.
    fn visits(&self, queries: Range<usize>, places: Range<usize>) -> Vec<Visit> {
        let mut asked = Vec::with_capacity(queries.len() * places.len());
        let mut starts = vec![0; self.slots.len() + 1];
        for query in queries.clone() {
            for place in places.clone() {
                let cell = self
                    .probes
                    .map_or(place, |probes| probes[query * self.probes_each + place].index as usize);
                let cell = cell.wrapping_sub(self.first_cell);
                if cell < self.slots.len() {
                    asked.push(Visit { cell: cell as u32, query: (query - queries.start) as u32 });
                    starts[cell + 1] += 1;
                }
            }
        }
        for cell in 0..self.slots.len() {
            starts[cell + 1] += starts[cell];
        }
        let mut sorted = vec![Visit::default(); asked.len()];
        for visit in asked {
            sorted[starts[visit.cell as usize]] = visit;
            starts[visit.cell as usize] += 1;
        }
        sorted
    }

    #[inline(always)]
    fn visit<S: Simd>(
        &self,
        simd: S,
        slots: Range<usize>,
        visitors: &[Visit],
        first_query: usize,
        lists: &mut Shortlists,
    ) {
        let (lanes, Range { start, end }) = (S::f32s::LEN, slots);
        for group in visitors.chunks(TILE_QUERIES) {
            let (mut queries, mut bounds) = ([self.queries; TILE_QUERIES], [0.0; TILE_QUERIES]);
            for at in 0..TILE_QUERIES {
                let query = group[at.min(group.len() - 1)].query as usize;
                queries[at] = &self.queries[(first_query + query) * self.columns..][..self.columns];
                bounds[at] = lists.bound(query);
            }
            for slot in (start..end).step_by(2 * lanes) {
                let distances = tile(simd, queries, self.panels, slot);
                let mut near = S::mask32s::splat(simd, false);
                for ([low, high], &bound) in distances.iter().zip(&bounds) {
                    near |= low.min(*high).simd_le(bound);
                }
                if !near.any_true() {
                    continue;
                }
                let present = (1 << (end - slot).min(2 * lanes)) - 1;
                for ((visit, halves), bound) in group.iter().zip(&distances).zip(&mut bounds) {
                    let query = visit.query as usize;
                    // A single nearest point is the commonest search, and is found without a list.
                    if self.k == 1 && slot + 2 * lanes <= end {
                        *bound = bound.min(halves[0].min(halves[1]).reduce_min());
                    }
                    let mut nearer = present
                        & (halves[0].simd_le(*bound).to_bitmask()
                            | halves[1].simd_le(*bound).to_bitmask() << lanes);
                    while nearer != 0 {
                        let lane = nearer.trailing_zeros() as usize;
                        nearer &= nearer - 1;
                        let squared_distance = halves[lane / lanes][lane % lanes];
                        lists.offer(
                            simd,
                            query,
                            Found { index: self.indices[slot + lane], squared_distance },
                        );
                    }
                    *bound = lists.bound(query);
                }
            }
        }
    }
}

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use rayon::prelude::*;

use crate::compute::cpu::with_simd;
use crate::compute::panels::{TILE_QUERIES, tile};
use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader, uniform};

pub const SHADER: Shader = shader!("nearest");

/// Queries of one CPU task. Those among them that probe the same cell share its loads.
const TASK_QUERIES: usize = 192;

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

    /// Orders by distance, then by index. So a result does not depend on the order of the search.
    #[inline(always)]
    fn key(self) -> u64 {
        u64::from(self.squared_distance.to_bits()) << 32 | u64::from(self.index)
    }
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
        self.best.host_mut().par_chunks_mut(TASK_QUERIES * self.k).enumerate().for_each(|(task, best)| {
            let first_query = task * TASK_QUERIES;
            let visits = search.visits(first_query, best.len() / search.k);
            for visitors in visits.chunk_by(|a, b| a >> 8 == b >> 8) {
                with_simd!(simd => search.visit(simd, visitors, first_query, best));
            }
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

/// Marks the visits after a query's first. Its nearest cell goes first, so that few later points enter its list.
const LATER: u32 = 1 << 31;

impl Search<'_> {
    /// One task's visits in order of cell, each as `cell << 8 | query`.
    fn visits(&self, first_query: usize, queries: usize) -> Vec<u32> {
        let mut visits = Vec::with_capacity(queries * self.visits.len());
        for place in self.visits.clone() {
            for query in 0..queries {
                let cell = self.probes.map_or(place, |probes| {
                    probes[(first_query + query) * self.probes_each + place].index as usize
                });
                let cell = cell.wrapping_sub(self.first_cell);
                if cell < self.slots.len() {
                    visits.push((cell << 8 | query) as u32 | if place > 0 { LATER } else { 0 });
                }
            }
        }
        visits.sort_unstable();
        visits
    }

    #[inline(always)]
    fn visit<S: Simd>(&self, simd: S, visitors: &[u32], first_query: usize, best: &mut [Found]) {
        let lanes = S::f32s::LEN;
        let [start, end] = self.slots[((visitors[0] & !LATER) >> 8) as usize].map(|slot| slot as usize);
        for group in visitors.chunks(TILE_QUERIES) {
            let members: [usize; TILE_QUERIES] =
                std::array::from_fn(|at| (group[at.min(group.len() - 1)] & 255) as usize);
            let queries =
                members.map(|query| &self.queries[(first_query + query) * self.columns..][..self.columns]);
            for slot in (start..end).step_by(2 * lanes) {
                let present = (1 << (end - slot).min(2 * lanes)) - 1;
                let distances = tile(simd, queries, self.panels, slot);
                for (&query, halves) in members[..group.len()].iter().zip(&distances) {
                    let list = &mut best[query * self.k..][..self.k];
                    // A single nearest point is the commonest search, and is found without a list.
                    let mut bound = list[self.k - 1].squared_distance;
                    if self.k == 1 && slot + 2 * lanes <= end {
                        bound = bound.min(halves[0].min(halves[1]).reduce_min());
                    }
                    let mut nearer = present
                        & (halves[0].simd_le(bound).to_bitmask()
                            | halves[1].simd_le(bound).to_bitmask() << lanes);
                    while nearer != 0 {
                        let lane = nearer.trailing_zeros() as usize;
                        nearer &= nearer - 1;
                        let squared_distance = halves[lane / lanes][lane % lanes];
                        insert(list, Found { index: self.indices[slot + lane], squared_distance });
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn insert(list: &mut [Found], found: Found) {
    let mut place = list.len() - 1;
    if found.key() < list[place].key() {
        while place > 0 && found.key() < list[place - 1].key() {
            list[place] = list[place - 1];
            place -= 1;
        }
        list[place] = found;
    }
}

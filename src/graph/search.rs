//! Nearest-neighbour search on a device: through every row, or through the nearest cells of a [`Partition`].

use std::collections::HashMap;
use std::ops::Range;

use super::Partition;
use crate::compute::kernels::{Cells, Found, Nearest};
use crate::compute::panels::{PANEL, pack};
use crate::compute::{Buffer, Device, MAX_BUFFER_VALUES};
use crate::job::{self, Job};
use crate::pool::{self, Errand, Line, Pool, Raw};
use crate::{Matrix, Result};

/// The longest list that a search returns.
pub const MOST_NEIGHBOURS: usize = 320;
/// Without a partition, a cell is a run of this many rows.
const RUN: usize = 1024;
/// Points that one GPU thread compares in one dispatch.
const DISPATCH_POINTS: usize = 4096;

/// Rows on a device, ready to be searched.
pub struct Searcher<'a> {
    device: &'a Device,
    points: &'a Matrix,
    cells: usize,
    largest_cell: usize,
    shards: Vec<Cells>,
    /// The partition, and a searcher of its centres.
    guide: Option<(&'a Partition, Box<Searcher<'a>>)>,
}

impl<'a> Searcher<'a> {
    pub fn new(device: &'a Device, rows: &'a Matrix, partition: Option<&'a Partition>) -> Self {
        Self::in_shards_of(device, rows, partition, MAX_BUFFER_VALUES / rows.columns)
    }

    pub fn in_shards_of(
        device: &'a Device,
        rows: &'a Matrix,
        partition: Option<&'a Partition>,
        shard_slots: usize,
    ) -> Self {
        let members = members(rows, partition);
        let mut shards = Vec::new();
        let mut first = 0;
        while first < members.len() {
            let (mut slots, mut panels, mut indices) = (Vec::new(), Vec::new(), Vec::new());
            for cell in &members[first..] {
                if !slots.is_empty() && indices.len() + cell.len().next_multiple_of(PANEL) > shard_slots {
                    break;
                }
                slots.push([indices.len() as u32, (indices.len() + cell.len()) as u32]);
                pack(cell.iter().map(|&row| rows.row(row as usize)), rows.columns, &mut panels);
                indices.extend_from_slice(cell);
                indices.resize(indices.len().next_multiple_of(PANEL), 0);
            }
            let (panels, indices) = (device.upload(&panels), device.upload(&indices));
            shards.push(Cells { first, slots: device.upload(&slots), panels, indices });
            first += slots.len();
        }
        Self {
            device,
            points: rows,
            cells: members.len(),
            largest_cell: members.iter().map(Vec::len).max().unwrap_or(0).max(1),
            shards,
            guide: partition.map(|partition| {
                (partition, Box::new(Self::new(device, &partition.centres, partition.coarser.as_deref())))
            }),
        }
    }

    /// The `k` nearest rows of each query, nearest first. A query's list does not depend on the other queries.
    pub async fn search(&self, queries: &Matrix, k: usize, job: Job<'_>) -> Result<Vec<Found>> {
        let Some((_, centres)) = &self.guide else {
            let order: Vec<_> = (0..queries.rows).collect();
            return self.search_in_order(queries, &order, k, job).await;
        };
        let homes = Box::pin(centres.search(queries, 1, job.part(0.0, 0.15))).await?;
        let homes: Vec<_> = homes.iter().map(|home| home.index).collect();
        self.search_from(queries, &homes, k, job.part(0.15, 1.0)).await
    }

    /// [`Self::search`] for queries whose nearest cells are known. Those of nearby cells are searched together.
    pub(super) async fn search_from(
        &self,
        queries: &Matrix,
        homes: &[u32],
        k: usize,
        job: Job<'_>,
    ) -> Result<Vec<Found>> {
        let mut order: Vec<_> = (0..queries.rows).collect();
        let coarser = self.guide.as_ref().and_then(|(partition, _)| partition.coarser.as_ref());
        order.sort_by_cached_key(|&query| {
            (coarser.map_or(0, |coarser| coarser.cell_of[homes[query] as usize]), homes[query])
        });
        self.search_in_order(queries, &order, k, job).await
    }

    async fn search_in_order(
        &self,
        queries: &Matrix,
        order: &[usize],
        k: usize,
        job: Job<'_>,
    ) -> Result<Vec<Found>> {
        assert!(
            queries.columns == self.points.columns
                && (1..=self.points.rows.min(MOST_NEIGHBOURS)).contains(&k)
        );
        let mut lists = vec![Found::NOTHING; queries.rows * k];
        let mut store = |part: &[usize], found: Vec<Found>, short: &mut Vec<usize>| {
            for (&query, list) in part.iter().zip(found.chunks_exact(k)) {
                lists[query * k..][..k].copy_from_slice(list);
                short.extend((list[k - 1] == Found::NOTHING).then_some(query));
            }
        };
        let mut short = Vec::new();
        let size = self.batch_size(self.probes(k) * self.points.rows / self.cells, k);
        let (mut pool, mut parts) = (Pool::new(job, order.len().div_ceil(size)), order.chunks(size));
        // A few centres are searched so quickly that sending the queries would take as long.
        if !self.device.is_gpu() && self.points.rows > RUN {
            pool.hire(Errand::Search, &[], || {
                (self.points, self.guide.as_ref().map(|(partition, _)| partition), k)
            });
        }
        let batches = parts.clone().map(|part| queries.select_rows(part.iter().copied()));
        pool.run(
            batches,
            async |batch| self.lists(batch, k).await,
            async |_, Raw(found)| {
                store(parts.next().expect("each batch has its part"), found, &mut short);
                Ok(())
            },
        )
        .await?;
        // The cells around a query may hold fewer than k rows.
        let found =
            self.search_exactly(&queries.select_rows(short.iter().copied()), k, job.part(1.0, 1.0)).await?;
        store(&short, found, &mut Vec::new());
        Ok(lists)
    }

    /// Through every row, whatever the partition.
    pub(super) async fn search_exactly(
        &self,
        queries: &Matrix,
        k: usize,
        job: Job<'_>,
    ) -> Result<Vec<Found>> {
        let mut lists = Vec::new();
        for part in job::parts(queries.rows, self.batch_size(self.points.rows, k)) {
            job.checkpoint(part.start, queries.rows).await?;
            let queries = self.device.upload(&queries.select_rows(part).values);
            lists.extend(self.device.read(&self.record_exact(&queries, k)).await?);
        }
        Ok(lists)
    }

    async fn lists(&self, queries: &Matrix, k: usize) -> Result<Raw<Found>> {
        self.device.read(&self.record(&self.device.upload(&queries.values), k)).await.map(Raw)
    }

    /// As many queries as take a few dozen milliseconds, but enough to occupy the device.
    fn batch_size(&self, candidates: usize, k: usize) -> usize {
        let work = (candidates + 20 * k) as f64 * (self.points.columns + 8) as f64;
        let (budget, least) = if self.device.is_gpu() { (1e10, 4096) } else { (6e8, 32) };
        let threads = rayon::current_num_threads();
        let size = (((budget / work) as usize).next_multiple_of(least).max(least) * threads).min(1 << 15);
        size.min(MAX_BUFFER_VALUES / self.points.columns)
    }

    fn probes(&self, k: usize) -> usize {
        self.guide.as_ref().map_or(self.cells, |(partition, _)| partition.probes_for(k))
    }

    fn record(&self, queries: &Buffer, k: usize) -> Buffer<Found> {
        let Some(cells) = self.nearest_cells(queries, self.probes(k)) else {
            return self.record_exact(queries, k);
        };
        let best = self.empty_lists(queries, k);
        self.visit(queries, Some(&cells), 0..self.probes(k), &best);
        best
    }

    fn record_exact(&self, queries: &Buffer, k: usize) -> Buffer<Found> {
        let best = self.empty_lists(queries, k);
        self.visit(queries, None, 0..self.cells, &best);
        best
    }

    pub(super) fn nearest_cells(&self, queries: &Buffer, count: usize) -> Option<Buffer<Found>> {
        self.guide.as_ref().map(|(_, centres)| centres.record(queries, count))
    }

    pub(super) fn empty_lists(&self, queries: &Buffer, k: usize) -> Buffer<Found> {
        self.device.upload(&vec![Found::NOTHING; queries.len() / self.points.columns * k])
    }

    /// Runs [`Nearest`] over every shard.
    pub(super) fn visit(
        &self,
        queries: &Buffer,
        probes: Option<&Buffer<Found>>,
        places: Range<usize>,
        best: &Buffer<Found>,
    ) {
        let (columns, k) = (self.points.columns, best.len() / (queries.len() / self.points.columns));
        let step =
            if self.device.is_gpu() { DISPATCH_POINTS / self.largest_cell } else { places.len() }.max(1);
        for start in places.clone().step_by(step) {
            for cells in &self.shards {
                let visits = start..places.end.min(start + step);
                self.device.run(Nearest { queries, columns, cells, probes, visits, k, best });
            }
            self.device.submit();
        }
    }
}

/// A helper's side of a search.
pub async fn assist(line: &dyn Line) -> Option<()> {
    let ((points, partition, k), device): ((Matrix, Option<Partition>, usize), _) =
        (pool::receive(line).await?, Device::cpu());
    let searcher = Searcher::new(&device, &points, partition.as_ref());
    pool::serve(line, async |queries| searcher.lists(queries, k).await).await
}

/// The rows of each cell, in rising order.
fn members(rows: &Matrix, partition: Option<&Partition>) -> Vec<Vec<u32>> {
    let mut cells = vec![Vec::new(); partition.map_or(rows.rows.div_ceil(RUN), |cells| cells.centres.rows)];
    for row in 0..rows.rows {
        cells[partition.map_or(row / RUN, |partition| partition.cell_of[row] as usize)].push(row as u32);
    }
    // No clustering can divide copies of one row, and ties go to the first, so later copies are never found.
    for cell in cells.iter_mut().filter(|cell| cell.len() > RUN) {
        let mut copies = HashMap::<&[u32], usize>::new();
        cell.retain(|&row| {
            let count = copies.entry(bytemuck::cast_slice(rows.row(row as usize))).or_default();
            *count += 1;
            *count <= MOST_NEIGHBOURS
        });
    }
    cells
}

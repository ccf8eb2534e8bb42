//! How faithful a map is, by co-ranking: every pair's rank by distance in the data against its rank in the map.
//!
//! Ranks start at 1, leave out the point itself and break ties by row order. They are made for a block of rows
//! at a time and summed at once, so no N x N matrix exists and any K costs the same.

use std::ops::Range;

use rand_mt::Mt;

use crate::compute::kernels::{Corank, Distances, RANK_BINS, Rank};
use crate::compute::panels::{PANEL, pack};
use crate::compute::{Buffer, Device, MAX_BUFFER_VALUES};
use crate::job::{self, Job};
use crate::pool::{self, Errand, Line, Pool, Raw};
use crate::{Error, Matrix, Result};

/// Time is quadratic in the rows: this many take hours on a CPU.
pub const MOST_ROWS: usize = 1_000_000;

#[derive(Debug, Clone, PartialEq)]
pub struct Quality {
    /// T, C, En, Ev and their mirrored forms, which judge the furthest points. Higher is better.
    pub measures: [f64; 8],
    /// Each row's own values, whose means are T and C.
    pub trustworthiness: Vec<f32>,
    pub continuity: Vec<f32>,
    /// Bin `i` of the co-ranking matrix holds the ranks from `edges[i]` up to, but without, `edges[i + 1]`.
    pub edges: Vec<u32>,
    /// The mean count in each cell of each pair of bins: a line for each bin of ranks in the data.
    pub coranking: Vec<f32>,
    /// K and R_NX(K).
    pub rnx: Vec<(u32, f32)>,
}

/// At most `count` of `total` rows, in rising order. They are those of NumPy's
/// `RandomState(0).permutation(total)[:count]`, so that a script can score the same rows.
pub fn sample_rows(total: usize, count: usize) -> Vec<u32> {
    let mut rows: Vec<_> = (0..total as u32).collect();
    if count < total {
        let mut twister = Mt::new(0);
        for last in (1..total as u32).rev() {
            let mask = u32::MAX >> last.leading_zeros();
            let other = std::iter::repeat_with(|| twister.next_u32() & mask).find(|&other| other <= last);
            rows.swap(last as usize, other.expect("the draws do not end") as usize);
        }
        rows.truncate(count);
        rows.shrink_to_fit();
        rows.sort_unstable();
    }
    rows
}

/// Refuses a number of rows that cannot be scored with this `k`.
pub fn check_size(rows: usize, k: usize) -> Result<()> {
    Err(Error::input(if rows < 3 {
        format!("Scoring needs at least 3 rows, not {rows}.")
    } else if rows > MOST_ROWS {
        format!("At most {MOST_ROWS} rows can be scored, not {rows}. Score a sample of them.")
    } else if k == 0 || k > (rows - 1) / 2 {
        format!("K must be below half the {rows} rows: from 1 to {}, not {k}.", (rows - 1) / 2)
    } else {
        return Ok(());
    }))
}

pub async fn score(device: &Device, data: &Matrix, map: &Matrix, k: usize, job: Job<'_>) -> Result<Quality> {
    let points = data.rows;
    if map.rows != points {
        return Err(Error::input(format!("The data has {points} rows, but the map has {}.", map.rows)));
    }
    check_size(points, k)?;
    let scorer = Scorer::new(device, data, map, k)?;
    // Reading from a GPU is slow to start, so two blocks are sent before the first is awaited.
    let size = scorer.block * if device.is_gpu() { 2 } else { 1 };
    let mut pool = Pool::new(job, points.div_ceil(size));
    if !device.is_gpu() {
        pool.hire(Errand::Score, &[], || (data, map, k));
    }
    let (mut all_errors, mut all_counts) = (Vec::with_capacity(points), vec![0_u64; RANK_BINS * RANK_BINS]);
    let add = async |_, tallies: Vec<Tally>| {
        for (Raw(errors), Raw(counts)) in tallies {
            all_errors.extend(errors);
            all_counts.iter_mut().zip(counts).for_each(|(sum, count)| *sum += u64::from(count));
        }
        Ok(())
    };
    pool.run(job::parts(points, size), async |rows| scorer.tally(rows).await, add).await?;
    Ok(summarise(&all_errors, &all_counts, bin_edges(points, k), k))
}

/// A helper's side of [`score`].
pub async fn assist(line: &dyn Line) -> Option<()> {
    let ((data, map, k), device) = (pool::receive(line).await?, Device::cpu());
    let scorer = Scorer::new(&device, &data, &map, k).ok()?;
    pool::serve(line, async |rows| scorer.tally(rows).await).await
}

/// What [`Corank`] gives for one block.
type Tally = (Raw<[f32; 8]>, Raw<u32>);

struct Scorer<'a> {
    device: &'a Device,
    spaces: [Space<'a>; 2],
    k: usize,
    block: usize,
    bin_of: Buffer<u32>,
    distances: Buffer,
    scratch: Buffer<[u32; 2]>,
}

impl<'a> Scorer<'a> {
    fn new(device: &'a Device, data: &'a Matrix, map: &'a Matrix, k: usize) -> Result<Self> {
        let (stride, block, edges) =
            (data.rows.next_multiple_of(PANEL), block_rows(device, data), bin_edges(data.rows, k));
        let bin_of =
            (0..data.rows as u32).map(|rank| edges[1..].partition_point(|&edge| edge <= rank) as u32);
        Ok(Self {
            device,
            spaces: [Space::new(device, data, "data", block)?, Space::new(device, map, "map", block)?],
            k,
            block,
            bin_of: device.upload(&bin_of.collect::<Vec<_>>()),
            distances: device.zeros(block * stride),
            scratch: device.zeros(if device.is_gpu() { block * stride } else { 0 }),
        })
    }

    async fn tally(&self, rows: &Range<usize>) -> Result<Vec<Tally>> {
        let &Self { device, ref spaces, k, block, ref bin_of, ref distances, ref scratch } = self;
        let (points, stride, mut pending) = (bin_of.len(), bin_of.len().next_multiple_of(PANEL), Vec::new());
        for first_query in rows.clone().step_by(block) {
            let count = block.min(rows.end - first_query);
            for space in spaces {
                space.measure(device, first_query, count, distances);
                device.run(Rank {
                    distances,
                    first_query,
                    count,
                    points,
                    stride,
                    scratch,
                    ranks: &space.ranks,
                });
            }
            let (errors, counts) = (&device.zeros(count), &device.zeros(RANK_BINS * RANK_BINS));
            let (data_ranks, map_ranks) = (&spaces[0].ranks, &spaces[1].ranks);
            device.run(Corank { data_ranks, map_ranks, points, stride, k, bin_of, errors, counts });
            pending.push((device.read(errors), device.read(counts)));
        }
        let mut tallies = Vec::new();
        for (errors, counts) in pending {
            tallies.push((Raw(errors.await?), Raw(counts.await?)));
        }
        Ok(tallies)
    }
}

/// As many rows as take a few dozen milliseconds, but enough to occupy the device.
fn block_rows(device: &Device, data: &Matrix) -> usize {
    let work = data.rows as f64 * (data.columns + 200) as f64;
    let (budget, least) =
        if device.is_gpu() { (1e10, 128) } else { (2e8, 16 * rayon::current_num_threads()) };
    let widest = data.rows.next_multiple_of(PANEL).max(data.columns);
    ((budget / work) as usize)
        .next_multiple_of(least)
        .max(least)
        .min(MAX_BUFFER_VALUES / 2 / widest)
        .clamp(1, data.rows)
}

/// The data or the map, on a device.
struct Space<'a> {
    points: &'a Matrix,
    /// A power of two, so it changes no rank, that keeps squares from overflowing or vanishing.
    scale: f32,
    /// Panels, each with the number of its first point.
    shards: Vec<(usize, Buffer)>,
    queries: Buffer,
    ranks: Buffer<u32>,
}

impl<'a> Space<'a> {
    fn new(device: &Device, points: &'a Matrix, name: &str, block: usize) -> Result<Self> {
        if points.columns == 0 {
            return Err(Error::input(format!("The {name} has no columns.")));
        }
        if let Some(at) = points.values.iter().position(|value| !value.is_finite()) {
            let row = at / points.columns + 1;
            return Err(Error::input(format!("Row {row} of the {name} has a missing or infinite value.")));
        }
        let largest = points.values.iter().fold(0.0_f32, |largest, value| largest.max(value.abs()));
        let scale = 2_f32.powi((48.0 - largest.log2()).min(120.0) as i32);
        let shard_rows = (MAX_BUFFER_VALUES / 4 / points.columns).next_multiple_of(PANEL).max(PANEL);
        let shards = (0..points.rows).step_by(shard_rows).map(|first| {
            let mut panels = Vec::new();
            let rows = (first..points.rows.min(first + shard_rows)).map(|row| points.row(row));
            pack(rows, points.columns, &mut panels);
            panels.iter_mut().for_each(|value| *value *= scale);
            (first, device.upload(&panels))
        });
        let ranks = device.zeros(block * points.rows.next_multiple_of(PANEL));
        Ok(Self {
            points,
            scale,
            shards: shards.collect(),
            queries: device.zeros(block * points.columns),
            ranks,
        })
    }

    fn measure(&self, device: &Device, first_query: usize, count: usize, output: &Buffer) {
        let (columns, stride) = (self.points.columns, self.points.rows.next_multiple_of(PANEL));
        let values = &self.points.values[first_query * columns..][..count * columns];
        device.write(&self.queries, 0, &values.iter().map(|value| value * self.scale).collect::<Vec<_>>());
        for &(first_point, ref panels) in &self.shards {
            device.run(Distances {
                queries: &self.queries,
                count,
                columns,
                panels,
                first_point,
                stride,
                output,
            });
        }
    }
}

/// Edges from 1 to `points`, evenly spaced in the logarithm where ranks allow. One lies just after `k`.
fn bin_edges(points: usize, k: usize) -> Vec<u32> {
    let mut edges = vec![k as u32 + 1, 1];
    let mut edge = 1.0_f64;
    for left in (1..RANK_BINS).rev() {
        edge = (edge * (points as f64 / edge).powf(1.0 / left as f64)).round().max(edge + 1.0);
        edges.push((edge as u32).min(points as u32));
    }
    edges.sort_unstable();
    edges.dedup();
    edges
}

fn summarise(errors: &[[f32; 8]], counts: &[u64], edges: Vec<u32>, k: usize) -> Quality {
    let (n, bins) = (errors.len() as f64, edges.len() - 1);
    let worst_intrusions = k as f64 * (2.0 * n - 3.0 * k as f64 - 1.0) / 2.0;
    let worst_rank_errors: f64 = (1..=k).map(|rank| (n - 2.0 * rank as f64 + 1.0).abs() / rank as f64).sum();
    let of_each_row = |measure: usize| {
        let worst = if measure % 4 < 2 { worst_intrusions } else { worst_rank_errors };
        errors.iter().map(move |errors| 1.0 - f64::from(errors[measure]) / worst)
    };
    let count = |in_data: usize, in_map: usize| counts[in_data * RANK_BINS + in_map] as f64;
    let width = |bin: usize| f64::from(edges[bin + 1] - edges[bin]);
    let mean = |in_data, in_map| (count(in_data, in_map) / width(in_data) / width(in_map)) as f32;
    // R_NX is not defined at the last rank, where every neighbourhood is complete.
    let rnx = (0..bins - 1).scan(0.0, |kept, bin| {
        *kept += (0..bin).map(|other| count(bin, other) + count(other, bin)).sum::<f64>() + count(bin, bin);
        let size = f64::from(edges[bin + 1] - 1);
        Some((size as u32, (((n - 1.0) * *kept / (size * n) - size) / (n - 1.0 - size)) as f32))
    });
    Quality {
        measures: std::array::from_fn(|measure| of_each_row(measure).sum::<f64>() / n),
        trustworthiness: of_each_row(0).map(|value| value as f32).collect(),
        continuity: of_each_row(1).map(|value| value as f32).collect(),
        coranking: Matrix::from_fn(bins, bins, mean).values,
        rnx: rnx.collect(),
        edges,
    }
}

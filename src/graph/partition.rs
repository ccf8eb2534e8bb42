//! Divides rows into k-means cells, so that a search visits only the few cells nearest its query.
//!
//! How many it must visit depends on the data, so that is measured: on a sample, against an exact search. Cells
//! have a fixed size, and many centres are partitioned in turn. So the search is near linear where rows vary in
//! few directions. Where they vary in dozens, more rows also need more probes.

use super::search::Searcher;
use crate::compute::Device;
use crate::compute::kernels::Found;
use crate::job::Job;
use crate::random::Random;
use crate::{Matrix, Result};

/// Up to this many rows an exact search is quickest.
const EXACT_ROWS: usize = 3000;
/// Rows in a cell and the most probes worth making. Data with little structure needs the larger cells.
const ATTEMPTS: [(usize, usize); 3] = [(128, 160), (512, 128), (2048, 256)];
const TRAINING_ROWS_PER_CELL: usize = 32;
const ROUNDS: usize = 4;
const TEST_QUERIES: usize = 384;
const TEST_NEIGHBOURS: usize = 15;
/// Several standard errors of the sample above the 0.95 that is promised.
const TEST_RECALL: f32 = 0.972;

#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Partition {
    pub centres: Matrix,
    #[serde(with = "crate::pool::raw")]
    pub cell_of: Vec<u32>,
    /// Cells to visit for 15 neighbours.
    pub probes: usize,
    /// The partition of the centres.
    pub coarser: Option<Box<Partition>>,
}

impl Partition {
    /// `None` where an exact search is quicker.
    pub async fn build(device: &Device, rows: &Matrix, job: Job<'_>) -> Result<Option<Self>> {
        let mut start = 0.0;
        for (cell_rows, most_probes) in ATTEMPTS {
            let most_probes = most_probes.min(rows.rows / cell_rows / 2);
            if rows.rows <= EXACT_ROWS || most_probes < 8 {
                break;
            }
            let end = start + 0.7 * (1.0 - start);
            let mut partition =
                Self::cluster(device, rows, rows.rows / cell_rows, job.part(start, end)).await?;
            if let Some(probes) =
                partition.probes_needed(device, rows, most_probes, job.part(end, end)).await?
            {
                partition.probes = probes;
                return Ok(Some(partition));
            }
            start = end;
        }
        Ok(None)
    }

    pub(super) fn probes_for(&self, k: usize) -> usize {
        let growth = (k as f32 / (TEST_NEIGHBOURS + 1) as f32).sqrt().sqrt().max(1.0);
        let probes = ((self.probes as f32 * growth) as usize).max(k / 16);
        probes.min(self.centres.rows).min(super::MOST_NEIGHBOURS)
    }

    async fn cluster(device: &Device, rows: &Matrix, cells: usize, job: Job<'_>) -> Result<Self> {
        let mut random = Random::new(0, "partition");
        let sample = rows.select_rows(random.sample(rows.rows, cells * TRAINING_ROWS_PER_CELL));
        let mut centres = sample.select_rows(random.sample(sample.rows, cells));
        for round in 0..ROUNDS {
            let [from, to] = [round, round + 1].map(|round| 0.6 * round as f32 / ROUNDS as f32);
            centres = Self::around(device, &sample, centres, job.part(from, to)).await?.means(&sample);
        }
        Self::around(device, rows, centres, job.part(0.6, 1.0)).await
    }

    async fn around(device: &Device, rows: &Matrix, centres: Matrix, job: Job<'_>) -> Result<Self> {
        let coarser = Box::pin(Self::build(device, &centres, job.part(0.0, 0.1))).await?.map(Box::new);
        let homes =
            Searcher::new(device, &centres, coarser.as_deref()).search(rows, 1, job.part(0.1, 1.0)).await?;
        Ok(Self { centres, cell_of: homes.iter().map(|home| home.index).collect(), probes: 1, coarser })
    }

    /// The mean of each cell that has rows.
    fn means(&self, rows: &Matrix) -> Matrix {
        let (means, sizes) = rows.group_means(&self.cell_of, self.centres.rows);
        means.select_rows((0..means.rows).filter(|&cell| sizes[cell] > 0))
    }

    async fn probes_needed(
        &self,
        device: &Device,
        rows: &Matrix,
        most: usize,
        job: Job<'_>,
    ) -> Result<Option<usize>> {
        let searcher = Searcher::new(device, rows, Some(self));
        let sample = rows.select_rows(Random::new(0, "recall").sample(rows.rows, TEST_QUERIES));
        let (queries, k) = (device.upload(&sample.values), TEST_NEIGHBOURS + 1);
        let truth = searcher.search_exactly(&sample, k, job).await?;
        let most = most.min(self.centres.rows);
        let cells = searcher.nearest_cells(&queries, most);
        let best = searcher.empty_lists(&queries, k);
        let mut probes = 0;
        while probes < most {
            job.checkpoint(0, 1).await?;
            let more = (probes + (1 + probes / 6).min(4)).max(3).min(most);
            searcher.visit(&queries, cells.as_ref(), probes..more, &best);
            probes = more;
            if recall(&device.read(&best).await?, &truth, k) >= TEST_RECALL {
                return Ok(Some(probes));
            }
        }
        Ok(None)
    }
}

/// By distance, since a tie is as good as the row that won it. Each query finds itself, which does not count.
fn recall(found: &[Found], truth: &[Found], k: usize) -> f32 {
    let lists = found.chunks_exact(k).zip(truth.chunks_exact(k));
    let misses = lists.map(|(found, truth)| {
        found.iter().filter(|found| found.squared_distance > truth[k - 1].squared_distance).count()
    });
    1.0 - misses.sum::<usize>() as f32 / (found.len() / k * (k - 1)) as f32
}

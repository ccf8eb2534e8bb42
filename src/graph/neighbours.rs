//! Each row's nearest other rows.

use super::search::Searcher;
use super::{MOST_NEIGHBOURS, Partition};
use crate::compute::Device;
use crate::job::Job;
use crate::{Matrix, Result};

/// `k` entries for each row, nearest first, without the row itself.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Neighbours {
    pub k: usize,
    #[serde(with = "crate::pool::raw")]
    pub indices: Vec<u32>,
    /// Euclidean, not squared.
    #[serde(with = "crate::pool::raw")]
    pub distances: Vec<f32>,
}

impl Neighbours {
    /// Exact without a partition. `k` is capped at the number of other rows.
    pub async fn find(
        device: &Device,
        rows: &Matrix,
        partition: Option<&Partition>,
        k: usize,
        job: Job<'_>,
    ) -> Result<Self> {
        let k = k.min(rows.rows.saturating_sub(1)).min(MOST_NEIGHBOURS - 1);
        if k == 0 {
            return Ok(Self { k, indices: Vec::new(), distances: Vec::new() });
        }
        let searcher = Searcher::new(device, rows, partition);
        let lists = match partition {
            Some(partition) => searcher.search_from(rows, &partition.cell_of, k + 1, job).await?,
            None => searcher.search(rows, k + 1, job).await?,
        };
        let (mut indices, mut distances) =
            (Vec::with_capacity(rows.rows * k), Vec::with_capacity(rows.rows * k));
        for (row, list) in lists.chunks_exact(k + 1).enumerate() {
            for found in list.iter().filter(|found| found.index as usize != row).take(k) {
                indices.push(found.index);
                distances.push(found.squared_distance.sqrt());
            }
        }
        Ok(Self { k, indices, distances })
    }

    pub fn rows(&self) -> usize {
        self.indices.len() / self.k.max(1)
    }

    pub fn of(&self, row: usize) -> &[u32] {
        &self.indices[row * self.k..][..self.k]
    }
}

//! The space in which rows are compared, their nearest neighbours in it, and the affinities between them.

mod affinities;
mod basis;
mod centring;
mod components;
pub mod kmeans;
mod neighbours;
mod partition;
mod search;
mod spectral;
mod symmetric;

use std::collections::HashMap;
use std::rc::Rc;

pub use affinities::affinities;
pub use basis::Basis;
pub use neighbours::Neighbours;
pub use partition::Partition;
pub use search::{MOST_NEIGHBOURS, Searcher, assist};
pub use spectral::spectral_layout;
pub use symmetric::Graph;

use crate::compute::Device;
use crate::job::Job;
use crate::methods::Metric;
use crate::{Matrix, Result};

/// Wider data is reduced to this many principal components before neighbours are sought.
pub const COMPONENTS: usize = 50;

/// The training rows in the space where neighbours are sought.
#[derive(Debug)]
pub struct Reduced {
    pub basis: Basis,
    pub rows: Matrix,
    /// Each row's distance from the span of the components.
    pub residuals: Vec<f32>,
}

impl Reduced {
    /// Data wider than `components` is reduced to that many.
    pub async fn fit(
        device: &Device,
        data: &Matrix,
        metric: Metric,
        components: usize,
        job: Job<'_>,
    ) -> Result<Self> {
        let job = job.phase("Finding principal components", 0.0, 1.0);
        let basis = Basis::fit(device, data, metric, components, job.part(0.0, 0.7)).await?;
        Self::through(basis, device, data, job.part(0.7, 1.0)).await
    }

    pub async fn through(basis: Basis, device: &Device, data: &Matrix, job: Job<'_>) -> Result<Self> {
        let (rows, residuals) = basis.apply_with_residuals(device, data, job).await?;
        Ok(Self { basis, rows, residuals })
    }
}

/// Work that every method shares, kept between runs on one matrix. None of it depends on the seed or on which
/// runs came before.
#[derive(Debug, Default)]
pub struct Cache {
    reduced: HashMap<Metric, Rc<Reduced>>,
    partitions: HashMap<Metric, Option<Rc<Partition>>>,
    /// The latest graphs, oldest first.
    graphs: Vec<((Metric, usize), Rc<Neighbours>)>,
}

impl Cache {
    const GRAPHS_KEPT: usize = 3;

    pub async fn reduced(
        &mut self,
        device: &Device,
        data: &Matrix,
        metric: Metric,
        job: Job<'_>,
    ) -> Result<Rc<Reduced>> {
        if let Some(reduced) = self.reduced.get(&metric) {
            return Ok(reduced.clone());
        }
        let reduced = Reduced::fit(device, data, metric, COMPONENTS, job).await?;
        Ok(self.reduced.entry(metric).or_insert(Rc::new(reduced)).clone())
    }

    /// The partition of the reduced rows, unless an exact search is quicker.
    pub async fn partition(
        &mut self,
        device: &Device,
        data: &Matrix,
        metric: Metric,
        job: Job<'_>,
    ) -> Result<Option<Rc<Partition>>> {
        if let Some(partition) = self.partitions.get(&metric) {
            return Ok(partition.clone());
        }
        let start = if self.reduced.contains_key(&metric) { 0.0 } else { 0.6 };
        let reduced = self.reduced(device, data, metric, job.part(0.0, start)).await?;
        let partition = Partition::build(device, &reduced.rows, job.phase(SEARCHING, start, 1.0)).await?;
        Ok(self.partitions.entry(metric).or_insert(partition.map(Rc::new)).clone())
    }

    /// Neighbours among the reduced rows.
    pub async fn neighbours(
        &mut self,
        device: &Device,
        data: &Matrix,
        metric: Metric,
        k: usize,
        job: Job<'_>,
    ) -> Result<Rc<Neighbours>> {
        if let Some((_, graph)) = self.graphs.iter().find(|(key, _)| *key == (metric, k)) {
            return Ok(graph.clone());
        }
        let partition = self.partition(device, data, metric, job.part(0.0, 0.4)).await?;
        let (rows, job) = (&self.reduced[&metric].rows, job.phase(SEARCHING, 0.4, 1.0));
        let graph = Rc::new(Neighbours::find(device, rows, partition.as_deref(), k, job).await?);
        if self.graphs.len() == Self::GRAPHS_KEPT {
            self.graphs.remove(0);
        }
        self.graphs.push(((metric, k), graph.clone()));
        Ok(graph)
    }
}

/// The phase of a neighbour search, as the user sees it.
pub const SEARCHING: &str = "Finding neighbours";

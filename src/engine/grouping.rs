//! The tasks that find, name and describe groups of rows.

use super::run::Run;
use super::{Clustering, Engine, Field, Reply};
use crate::analysis::populations::{self, Population};
use crate::analysis::{dbscan::dbscan, leiden::leiden, number_by_size, profile};
use crate::graph::{Cache, Graph, Partition, Searcher};
use crate::io::{Labels, names};
use crate::job::{self, Job};
use crate::methods::{Metric, UNLABELLED};
use crate::{Error, Result};

const LEIDEN_NEIGHBOURS: usize = 15;
const LEIDEN_RESOLUTION: f32 = 0.5;
/// A near row is nearly always of the same community as the nearest, so few cells are searched.
const ASSIGNING_PROBES: usize = 3;
const ASSIGNED_VALUES: usize = 1 << 24;
/// Smaller clusters than the largest so many count as noise.
const MOST_CLUSTERS: u32 = 200;

impl Engine {
    pub(super) async fn cluster(
        &self,
        run: &Run,
        by: Clustering,
        detail: f32,
        job: Job<'_>,
    ) -> Result<Reply> {
        let (data, finding) = (&run.data()?.prepared, job.phase("Finding clusters", 0.0, 0.9));
        if !(0.01..=100.0).contains(&detail) || data.rows() < 3 {
            return Err(Error::input("Clustering needs at least 3 rows, and a detail from 0.01 to 100."));
        }
        let mut codes = match by {
            Clustering::Dbscan => {
                dbscan(&self.device(), &run.placement.positions, detail.recip(), finding).await?
            }
            Clustering::Leiden => self.communities(run, LEIDEN_RESOLUTION * detail, finding).await?,
        };
        let count = number_by_size(&mut codes).min(MOST_CLUSTERS as usize);
        codes.iter_mut().filter(|code| **code >= MOST_CLUSTERS).for_each(|code| *code = UNLABELLED);
        let mut found = Labels {
            title: by.title().to_owned(),
            names: (1..=count).map(|number| number.to_string()).collect(),
            codes,
        };
        // Pixels and unnamed columns make no useful name.
        if data.recipe.image.is_none() && !data.recipe.channels[0].name.starts_with("column ") {
            let profile = profile::profile(data, &found, job.phase("Naming clusters", 0.9, 1.0)).await?;
            for (name, group) in
                found.names.iter_mut().zip(profile.groups).filter(|(_, group)| !group.markers.is_empty())
            {
                *name = format!("{name}: {}", group.markers.join(", "));
            }
        }
        run.found.borrow_mut().retain(|other| other.title != found.title);
        run.found.borrow_mut().push(found);
        Ok(Reply::Run(Box::new(run.info())))
    }

    /// Leiden on the rows that a fit would learn from. Each other row joins a near one of those.
    async fn communities(&self, run: &Run, resolution: f32, job: Job<'_>) -> Result<Vec<u32>> {
        let (data, device, mut cache) = (&run.data()?.prepared, &*self.device(), Cache::default());
        let metric = run.model.as_ref().map_or(Metric::Euclidean, |model| model.about.settings.metric);
        let matrix = data.gather_embedded(&data.fitted_rows(), job.part(0.0, 0.1)).await?;
        let neighbours =
            cache.neighbours(device, &matrix, metric, LEIDEN_NEIGHBOURS, job.part(0.1, 0.5)).await?;
        let graph = Graph::fuzzy(device, &neighbours, job.part(0.5, 0.55)).await?;
        let communities = leiden(graph, resolution, job.part(0.55, 0.7)).await?;
        if matrix.rows == data.rows() {
            return Ok(communities);
        }
        let (space, partition) = (
            cache.reduced(device, &matrix, metric, job).await?,
            cache.partition(device, &matrix, metric, job).await?,
        );
        let partition = partition
            .map(|cells| Partition { probes: cells.probes.min(ASSIGNING_PROBES), ..(*cells).clone() });
        let (searcher, mut codes) = (Searcher::new(device, &space.rows, partition.as_ref()), Vec::new());
        // Many rows at a time, so that they are worth dividing among helpers.
        for part in job::parts(data.rows(), ASSIGNED_VALUES / matrix.columns) {
            let rows: Vec<_> = (part.start as u32..part.end as u32).collect();
            let [from, to] = [part.start, part.end].map(|row| 0.7 + 0.3 * row as f32 / data.rows() as f32);
            let job = job.part(from, to);
            let values = data.gather_embedded(&rows, job.part(0.0, 0.1)).await?;
            let (reduced, _) = space.basis.apply_with_residuals(device, &values, job.part(0.1, 0.2)).await?;
            let nearest = searcher.search(&reduced, 1, job.part(0.2, 1.0)).await?;
            codes.extend(nearest.iter().map(|found| communities[found.index as usize]));
        }
        Ok(codes)
    }
}

impl Run {
    pub(super) fn set_populations(&self, mut populations: Vec<Population>) -> Result<Reply> {
        if let Some(bad) = populations
            .iter()
            .find(|population| population.name.trim().is_empty() || population.outline.len() < 3)
        {
            return Err(Error::input(format!(
                "The population \"{}\" needs a name and at least three corners.",
                bad.name
            )));
        }
        names::make_unique(populations.iter_mut().map(|population| &mut population.name));
        self.populations.replace(populations);
        Ok(Reply::Run(Box::new(self.info())))
    }

    pub(super) fn outline(&self, field: &Field) -> Result<Reply> {
        let all = [
            self.populations.borrow().clone(),
            populations::around(&self.labels(field)?, &self.placement.positions),
        ]
        .concat();
        self.set_populations(all)
    }

    pub(super) async fn profile(&self, field: &Field, job: Job<'_>) -> Result<Reply> {
        Ok(Reply::Profile(
            profile::profile(
                &self.data()?.prepared,
                &self.labels(field)?,
                job.phase("Comparing groups", 0.0, 1.0),
            )
            .await?,
        ))
    }
}

//! The ways to make a map: one file a method, holding its loss and schedule.

mod autoencoder;
mod course;
mod dc_kmeans;
mod duet;
mod familiar;
mod halves;
mod landmarks;
mod mapper;
mod neural_sne;
mod pairs;
mod pca;
mod pupil;
mod salient_sne;
mod settings;
mod tsne;
mod umap;

use std::rc::Rc;

pub use course::Checkpoint;
pub use halves::assist as assist_with_half;
pub use mapper::{Mapper, Placement};
pub use neural_sne::assist as assist_in_duet;
pub use settings::{Method, Metric, Preset, Settings};
pub use umap::curve as umap_curve;

use crate::compute::Device;
use crate::graph::{Cache, Neighbours, Reduced};
use crate::job::Job;
use crate::{Error, Matrix, Result};
use course::Course;
use familiar::Familiar;
use mapper::Rule;

/// The label of a row that has none.
pub const UNLABELLED: u32 = u32::MAX;
/// Networks train on rows scaled to this root-mean-square length, which suits their initial weights.
const INPUT_GAIN: f32 = 5.0;

/// Everything that a method may use.
pub struct Training<'a> {
    pub device: &'a Device,
    pub data: &'a Matrix,
    /// Only salient-SNE reads them.
    pub labels: Option<&'a [u32]>,
    pub settings: &'a Settings,
    pub cache: &'a mut Cache,
    /// Kept up to date. A training that is given the checkpoint of one that failed goes on from there.
    pub checkpoint: Option<Checkpoint>,
    /// The method fills this in with the settings that it used, as a phrase.
    pub account: String,
    /// Filled in with the rows as the method saw them.
    pub space: Option<Rc<Reduced>>,
}

/// If the user stops once training has begun, the result is the map so far.
pub async fn fit(training: &mut Training<'_>, job: Job<'_>) -> Result<Mapper> {
    let (data, settings) = (training.data, training.settings);
    settings.check()?;
    if data.rows < 3 {
        return Err(Error::input(format!("A map needs at least 3 rows, not {}.", data.rows)));
    }
    if data.iter_rows().all(|row| row == data.row(0)) {
        return Err(Error::input("All rows are the same, so there is nothing to map."));
    }
    let space = match (settings.method, settings.preset) {
        (Method::Pca, _) => Rc::new(pca::space(training, job.part(0.0, 0.9)).await?),
        (Method::Autoencoder | Method::DcKmeans | Method::SalientSne, Preset::Paper) => Rc::new(
            Reduced::fit(training.device, data, settings.metric, usize::MAX, job.part(0.0, 0.01)).await?,
        ),
        _ => training.cache.reduced(training.device, data, settings.metric, job.part(0.0, 0.05)).await?,
    };
    training.space = Some(space.clone());
    let familiar = Familiar::fit(&space, job.phase("Surveying the data", 0.05, 0.06)).await?;
    let job = job.part(0.06, 1.0);
    let rule = match settings.method {
        Method::NeuralSne => neural_sne::fit(training, &space, job).await?,
        Method::Autoencoder => autoencoder::fit(training, &space, job).await?,
        Method::DcKmeans => dc_kmeans::fit(training, &space, job).await?,
        Method::SalientSne => salient_sne::fit(training, &space, job).await?,
        Method::Umap => umap::fit(training, &space, job).await?,
        Method::Tsne => tsne::fit(training, &space, job).await?,
        Method::Pca => pca::rule(&space),
    };
    Ok(Mapper { basis: space.basis.clone(), familiar, rule })
}

impl<'a> Training<'a> {
    pub fn new(device: &'a Device, data: &'a Matrix, settings: &'a Settings, cache: &'a mut Cache) -> Self {
        Self {
            device,
            data,
            settings,
            cache,
            labels: None,
            checkpoint: None,
            space: None,
            account: "two components".to_owned(),
        }
    }

    async fn neighbours(&mut self, k: usize, job: Job<'_>) -> Result<Rc<Neighbours>> {
        self.cache.neighbours(self.device, self.data, self.settings.metric, k, job).await
    }

    fn course(&mut self) -> Course<'_> {
        Course::new(self.device, &mut self.checkpoint)
    }
}

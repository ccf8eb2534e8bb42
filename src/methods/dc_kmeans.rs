//! DC-KMeans: the autoencoder's loss plus the squared distance from each code to its nearest centre.
//!
//! Taken literally, that is met by shrinking the map. So the codes are held to unit covariance, and the centres
//! follow running means, which keeps an epoch linear in the rows.

use super::autoencoder::Autoencoder;
use super::{Rule, Training};
use crate::compute::kernels::ClusterWeights;
use crate::graph::{Reduced, kmeans};
use crate::job::Job;
use crate::random::Random;
use crate::{Matrix, Result};

pub(super) const CLUSTERS: usize = 10;
const WHITENING: f32 = 0.1;
const PULL: f32 = 0.3;
const FOLLOW: f32 = 0.05;
/// The share of the epochs before the centres are placed.
const WARM_UP: f32 = 0.25;

pub(super) async fn fit(training: &mut Training<'_>, space: &Reduced, job: Job<'_>) -> Result<Rule> {
    let (device, settings) = (training.device, training.settings);
    let clusters = settings.clusters.unwrap_or(CLUSTERS).min(space.rows.rows);
    let mut autoencoder =
        Autoencoder::new(device, settings, space, job.phase("Warming up", 0.0, 0.0)).await?;
    training.account = format!(
        "{clusters} clusters pulling with a weight of {PULL}, and {}",
        autoencoder.loss.plan.account()
    );
    let mut course = training.course();
    let epochs = autoencoder.loss.plan.epochs;
    let warm_up = (epochs as f32 * WARM_UP).ceil() as usize;

    let idle = ClusterWeights { whitening: WHITENING, pull: 0.0, follow: 0.0 };
    autoencoder.loss.clustering = Some((idle, device.zeros(3 * clusters)));
    let (mut network, stopped) =
        autoencoder.train(&mut course, 0..warm_up, job.phase("Warming up", 0.0, WARM_UP)).await?;
    let mut random = Random::new(settings.seed.into(), "centres");
    let mut centres = kmeans::kmeans(&autoencoder.codes(&network).await?, clusters, 10, &mut random);
    if !stopped && warm_up < epochs {
        let shares = centres.iter_rows().flat_map(|centre| [centre[0], centre[1], (clusters as f32).recip()]);
        let weights = ClusterWeights { pull: PULL, follow: FOLLOW, ..idle };
        autoencoder.loss.clustering = Some((weights, device.upload(&shares.collect::<Vec<_>>())));
        network =
            autoencoder.train(&mut course, warm_up..epochs, job.phase("Clustering", WARM_UP, 1.0)).await?.0;
        let latest = device.read(&autoencoder.loss.clustering.as_ref().expect("it was just set").1).await?;
        // The best epoch need not be the last, so the centres settle on its codes.
        let latest = Matrix::from_fn(clusters, 2, |cluster, axis| latest[3 * cluster + axis]);
        centres = kmeans::settle(&autoencoder.codes(&network).await?, latest);
    }
    Ok(autoencoder.rule(network, Some(centres)))
}

//! The first two principal components.

use super::{Rule, Training};
use crate::compute::kernels::Activation;
use crate::graph::{Basis, Reduced};
use crate::job::Job;
use crate::nn::{Layer, Network};
use crate::{Matrix, Result};

pub(super) async fn space(training: &Training<'_>, job: Job<'_>) -> Result<Reduced> {
    let (Training { device, data, settings, .. }, job) =
        (training, job.phase("Finding principal components", 0.0, 1.0));
    let basis = Basis::fit_precisely(device, data, settings.metric, 2, job.part(0.0, 0.9)).await?;
    Reduced::through(basis, device, data, job.part(0.9, 1.0)).await
}

/// The basis has done the work. As a network of one layer, PCA gets saliency and ONNX export like the others.
pub(super) fn rule(space: &Reduced) -> Rule {
    let inputs = space.rows.columns;
    let weights = Matrix::from_fn(inputs + 1, 2, |row, column| f32::from(row == column && row < inputs));
    let encoder = Network { layers: vec![Layer { weights, activation: Activation::Linear }] };
    Rule::Network { encoder, decoder: None, centres: None }
}

/// A start for a layout: the first two components of the reduced rows, with a trace of noise to part equal rows.
pub(super) async fn start(training: &Training<'_>, space: &Reduced) -> Result<Vec<[f32; 2]>> {
    let basis =
        Basis::fit_precisely(training.device, &space.rows, super::Metric::Euclidean, 2, Job::unwatched())
            .await?;
    let components = basis.apply(training.device, &space.rows).await?;
    let mut random = crate::random::Random::new(training.settings.seed.into(), "start");
    let noisy = |row: &[f32]| [0, 1].map(|axis| row.get(axis).unwrap_or(&0.0) + 0.01 * random.normal());
    Ok(components.iter_rows().map(noisy).collect())
}

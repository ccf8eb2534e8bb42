//! neural-sne: a network trained on t-SNE's forces within each batch, and on the correlation between distances on
//! the map and in the data.

use super::pairs::{PairTraining, Pairs};
use super::{Preset, Rule, Training};
use crate::Result;
use crate::compute::kernels::{Activation, PairWeights};
use crate::graph::Reduced;
use crate::job::Job;
use crate::nn::Network;
use crate::random::Random;

const PAIRS: usize = 256;
const NEIGHBOURS: usize = 7;
const EARLY_EXAGGERATION: f32 = 3.0;
/// The weight of the global term at first and at last, with the balance in the middle.
const ARRANGEMENT: [f32; 2] = [0.1, 2.3];
/// Without this pull to the middle, clusters drift apart and shrink to dots.
const COMPACTNESS: f32 = 8e-5;
/// Larger first weights let the network draw finer borders from the start.
const FIRST_GAIN: f32 = 2.0;

pub(super) async fn fit(training: &mut Training<'_>, space: &Reduced, job: Job<'_>) -> Result<Rule> {
    let (device, settings, rows) = (training.device, training.settings, space.rows.rows);
    let k = settings.neighbours.unwrap_or(NEIGHBOURS.min(rows / 4).max(1));
    let neighbours = training.neighbours(k, job.part(0.0, 0.2)).await?;
    let batch = settings.batch.unwrap_or(PAIRS.min(rows));
    let effort = match settings.preset {
        Preset::Quick => 0.3,
        Preset::Standard | Preset::Paper => 1.0,
        Preset::Best => 4.0,
    };
    let size = rows as f32;
    let share = (size / 15_000.0).sqrt().clamp(0.3, 1.0).max(size / 25_000.0).min(2.5);
    let usual = effort * 4000.0 * share;
    let steps = settings.epochs.map_or(usual as usize, |epochs| epochs.saturating_mul(rows.div_ceil(batch)));
    let hidden = settings.layers.clone().unwrap_or(if space.rows.columns > 32 {
        vec![128, 64, 64, 64]
    } else {
        vec![64, 48, 48, 32]
    });
    let (rate, balance) = (settings.learning_rate.unwrap_or(0.007), settings.balance.unwrap_or(0.5));
    training.account = format!(
        "a network with SiLU layers of {hidden:?} units, trained with Adam at a rate of {rate} for {steps} steps of {batch} pairs \
         from each row's {} nearest neighbours, with a balance of {balance}",
        neighbours.k
    );

    // The more rows, the finer their neighbourhoods, and the more exaggeration it takes to hold clusters together.
    let exaggeration = (size / 17_000.0).powf(0.4).clamp(1.0, 2.5);
    let schedule = |step: usize| {
        let done = step as f32 / steps as f32;
        let ramp = |[from, to]: [f32; 2], [first, last]: [f32; 2]| {
            first + (last - first) * ((done - from) / (to - from)).clamp(0.0, 1.0)
        };
        let weights = PairWeights {
            repulsion: ramp([0.15, 0.35], [EARLY_EXAGGERATION, exaggeration]).recip(),
            tilt: 1.0,
            // Full strength before the clusters have formed would cut through them.
            arrangement: ramp([0.35, 0.85], ARRANGEMENT) * (2.0 * balance).powi(2),
            compactness: COMPACTNESS,
        };
        (ramp([0.1, 1.0], [rate, 0.0]) * ((step + 1) as f32 / 100.0).min(1.0), weights)
    };
    let mut random = Random::new(settings.seed.into(), "neural-sne");
    let network =
        Network::random(&[&[space.rows.columns], &hidden[..], &[2]].concat(), Activation::Silu, &mut random)
            .scaled(FIRST_GAIN, 1.0);
    let pairs = Pairs { neighbours: &neighbours, chances: None, key: random.bits() };
    let mut exercise = PairTraining::new(device, space, &network, pairs, batch, &schedule);
    training.course().run(&mut exercise, 0..steps, 0..steps, job.phase("Training", 0.2, 1.0)).await?;
    exercise.rule().await
}

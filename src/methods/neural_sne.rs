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

pub fn knob(name: &str, value: f32) -> f32 {
    std::env::var(name).map_or(value, |text| text.parse().unwrap())
}

pub(super) async fn fit(training: &mut Training<'_>, space: &Reduced, job: Job<'_>) -> Result<Rule> {
    let (device, settings, rows) = (training.device, training.settings, space.rows.rows);
    let k = settings.neighbours.unwrap_or(10.min(rows / 4).max(1));
    let neighbours = training.neighbours(k, job.part(0.0, 0.2)).await?;
    let batch = settings.batch.unwrap_or(256.min(rows));
    let effort = match settings.preset {
        Preset::Quick => 0.3,
        Preset::Standard | Preset::Paper => 1.0,
        Preset::Best => 4.0,
    };
    let usual =
        effort * (knob("T", 4000.0) * (rows as f32 / 25_000.0).powf(0.4)).clamp(800.0, knob("TMAX", 7000.0));
    let steps = settings.epochs.map_or(usual as usize, |epochs| epochs.saturating_mul(rows.div_ceil(batch)));
    let hidden = settings.layers.clone().unwrap_or(vec![128, 64, 64, 64]);
    let (rate, balance) = (settings.learning_rate.unwrap_or(0.005), settings.balance.unwrap_or(0.5));
    training.account = format!(
        "a network with SiLU layers of {hidden:?} units, trained with Adam at a rate of {rate} for {steps} steps of {batch} pairs \
         from each row's {} nearest neighbours, with a balance of {balance}",
        neighbours.k
    );

    let (early, late, from, to, tilt, global, compactness, decay) = (
        knob("EX0", 12.0),
        knob("EX", 1.5),
        knob("FROM", 0.15),
        knob("TO", 0.35),
        knob("TILT", 1.0),
        knob("G", 0.3),
        knob("COMP", 1e-5),
        knob("DEC", 0.5),
    );
    let (gfrom, gto) = (knob("GFROM", from), knob("GTO", to));
    let g0 = knob("G0", global);
    let schedule = |step: usize| {
        let done = step as f32 / steps as f32;
        let youth = ((to - done) / (to - from)).clamp(0.0, 1.0);
        let weights = PairWeights {
            repulsion: (late + (early - late) * youth).recip(),
            tilt,
            arrangement: (global + (g0 - global) * ((gto - done) / (gto - gfrom)).clamp(0.0, 1.0)) * 4.0 * balance * balance,
            compactness,
        };
        (rate * ((step + 1) as f32 / 100.0).min((1.0 - done) / decay).min(1.0), weights)
    };
    let mut random = Random::new(settings.seed.into(), "neural-sne");
    let network =
        Network::random(&[&[space.rows.columns], &hidden[..], &[2]].concat(), Activation::Silu, &mut random)
            .scaled(knob("GAIN", 2.0), 1.0);
    let pairs = Pairs { neighbours: &neighbours, chances: None, key: random.bits() };
    let mut exercise = PairTraining::new(device, space, &network, pairs, batch, &schedule);
    exercise.trainer.weight_decay = knob("WD", 0.0);
    training.course().run(&mut exercise, 0..steps, 0..steps, job.phase("Training", 0.2, 1.0)).await?;
    exercise.rule().await
}

//! neural-sne: a network trained on t-SNE's forces within each batch, and on the correlation between distances on
//! the map and in the data.

use serde::{Deserialize, Serialize};

use super::duet::{self, Duet};
use super::pairs::{PairLoss, Pairs};
use super::pupil::Lesson;
use super::{Preset, Rule, Training};
use crate::compute::Device;
use crate::compute::kernels::{Activation, PairWeights};
use crate::graph::{Neighbours, Reduced};
use crate::job::Job;
use crate::nn::Network;
use crate::pool::{self, Errand, Line, Pool, Raw};
use crate::random::Random;
use crate::{Matrix, Result};

const PAIRS: usize = 256;
/// The fewest and the most. Fewer keep classes apart, and more keep a large map smooth.
const NEIGHBOURS: [usize; 2] = [7, 11];
const ROWS_PER_NEIGHBOUR: usize = 5000;
const EARLY_EXAGGERATION: f32 = 3.0;
/// The weight of the global term at first and at last, with the balance in the middle.
const ARRANGEMENT: [f32; 2] = [0.1, 2.3];
/// Without this pull to the middle, clusters drift apart and shrink to dots.
const COMPACTNESS: f32 = 8e-5;
/// Larger first weights let the network draw finer borders from the start.
const FIRST_GAIN: f32 = 2.0;
/// A shorter training needs all its steps one after another.
const FEWEST_DUET_STEPS: usize = 4500;
/// Weights times pairs. With more, a round of a duet would keep Stop waiting.
const MOST_DUET_WORK: usize = 1 << 23;

pub(super) async fn fit(training: &mut Training<'_>, space: &Reduced, job: Job<'_>) -> Result<Rule> {
    let (device, settings, rows) = (training.device, training.settings, space.rows.rows);
    let k = settings
        .neighbours
        .unwrap_or((rows / ROWS_PER_NEIGHBOUR).clamp(NEIGHBOURS[0], NEIGHBOURS[1]).min(rows / 4).max(1));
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

    let plan = Plan {
        widths: [&[space.rows.columns], &hidden[..], &[2]].concat(),
        seed: settings.seed,
        steps,
        batch,
        rate,
        balance,
    };
    let job = job.phase("Training", 0.2, 1.0);
    let make = async || plan.lesson(device, &space.rows, &space.residuals, &neighbours, job).await;
    if device.is_gpu() || !plan.suits_a_duet() {
        let mut lesson = make().await?;
        training.course().run(&mut lesson, 0..steps, 0..steps, job).await?;
        return lesson.rule().await;
    }
    training.account += ", shared between two copies that were merged at intervals";
    let mut pool = Pool::for_two(job);
    pool.hire(Errand::TrainInDuet, &[], || (&plan, &space.rows, Raw(space.residuals.clone()), &*neighbours));
    let mut duet = Duet::new(make, pool).await?;
    training.course().run(&mut duet, 0..steps, 0..steps, job).await?;
    duet.lesson.rule().await
}

/// A helper's side of the training.
pub async fn assist(line: &dyn Line) -> Option<()> {
    let (plan, rows, Raw(residuals), neighbours): (Plan, _, _, _) = pool::receive(line).await?;
    let device = Device::cpu();
    duet::assist(line, plan.lesson(&device, &rows, &residuals, &neighbours, Job::unwatched()).await.ok()?)
        .await
}

#[derive(Serialize, Deserialize)]
struct Plan {
    widths: Vec<usize>,
    seed: u32,
    steps: usize,
    batch: usize,
    rate: f32,
    balance: f32,
}

impl Plan {
    fn suits_a_duet(&self) -> bool {
        let weights: usize = self.widths.windows(2).map(|pair| pair[0] * pair[1]).sum();
        self.steps >= FEWEST_DUET_STEPS && weights.saturating_mul(self.batch) <= MOST_DUET_WORK
    }

    async fn lesson<'a>(
        &'a self,
        device: &'a Device,
        rows: &Matrix,
        residuals: &[f32],
        neighbours: &'a Neighbours,
        job: Job<'_>,
    ) -> Result<Lesson<'a, PairLoss<'a>>> {
        // The more rows, the finer their neighbourhoods, and the more exaggeration it takes to hold clusters together.
        let exaggeration = (rows.rows as f32 / 17_000.0).powf(0.4).clamp(1.0, 2.5);
        let schedule = move |step: usize| {
            let done = step as f32 / self.steps as f32;
            let ramp = |[from, to]: [f32; 2], [first, last]: [f32; 2]| {
                first + (last - first) * ((done - from) / (to - from)).clamp(0.0, 1.0)
            };
            let weights = PairWeights {
                repulsion: ramp([0.15, 0.35], [EARLY_EXAGGERATION, exaggeration]).recip(),
                tilt: 1.0,
                // Full strength before the clusters have formed would cut through them.
                arrangement: ramp([0.35, 0.85], ARRANGEMENT) * (2.0 * self.balance).powi(2),
                compactness: COMPACTNESS,
            };
            (ramp([0.1, 1.0], [self.rate, 0.0]) * ((step + 1) as f32 / 100.0).min(1.0), weights)
        };
        let mut random = Random::new(self.seed.into(), "neural-sne");
        let network = Network::random(&self.widths, Activation::Silu, &mut random).scaled(FIRST_GAIN, 1.0);
        let pairs = Pairs { neighbours, chances: None, key: random.bits() };
        Lesson::on_pairs(device, (rows, residuals), &network, pairs, self.batch, Box::new(schedule), job)
            .await
    }
}

//! An autoencoder whose two-unit code is the map.

use std::ops::Range;

use super::course::{Course, Outcome};
use super::halves::{self, Halves};
use super::pupil::{Lesson, Loss, Pupil};
use super::{INPUT_GAIN, Method, Preset, Rule, Settings, Training};
use crate::compute::cpu::squared_distance;
use crate::compute::kernels::{Activation, ClusterPull, ClusterWeights, SquaredError};
use crate::compute::{Buffer, Device};
use crate::graph::Reduced;
use crate::job::{Job, Within};
use crate::nn::{Batches, EarlyStopping, Network, Pass, Shuffled};
use crate::random::Random;
use crate::{Error, Matrix, Result};

const MOST_VALIDATION_ROWS: usize = 2000;
/// With fewer rows than this, all of them both train and validate.
const FEWEST_ROWS_TO_SPLIT: usize = 200;

pub(super) async fn fit(training: &mut Training<'_>, space: &Reduced, job: Job<'_>) -> Result<Rule> {
    let job = job.phase("Training", 0.0, 1.0);
    let mut autoencoder = Autoencoder::new(training.device, training.settings, space, job).await?;
    training.account = autoencoder.loss.plan.account();
    let epochs = 0..autoencoder.loss.plan.epochs;
    let (network, _) = autoencoder.train(&mut training.course(), epochs, job).await?;
    Ok(autoencoder.rule(network, None))
}

pub(super) struct Plan {
    hidden: Vec<usize>,
    batch: usize,
    rate: f32,
    /// Whether the rate warms up and then falls to zero.
    annealed: bool,
    pub epochs: usize,
    steps_per_epoch: usize,
    patience: usize,
}

impl Plan {
    fn new(settings: &Settings, rows: usize) -> Self {
        let paper = settings.preset == Preset::Paper;
        let batch = settings.batch.unwrap_or(if paper { 100 } else { 128 }).min(rows.max(2));
        let steps: usize = match settings.preset {
            Preset::Quick => 1200,
            Preset::Standard | Preset::Paper => 4500,
            Preset::Best => 15_000,
        };
        let steps = (steps as f32 * (rows as f32 / 15_000.0).powf(0.3).min(1.0)) as usize;
        // An epoch of a tiny table is too short to judge, unless the user counts them.
        let steps_per_epoch = rows.div_ceil(batch).max(if settings.epochs.is_some() { 1 } else { 25 });
        let epochs =
            settings.epochs.unwrap_or(if paper { 100 } else { steps.div_ceil(steps_per_epoch).max(4) });
        Self {
            hidden: settings.layers.clone().unwrap_or(if paper {
                vec![1024, 512, 256]
            } else {
                vec![192, 96, 48]
            }),
            batch,
            rate: settings.learning_rate.unwrap_or(if paper { 0.001 } else { 0.003 }),
            annealed: !paper,
            epochs,
            steps_per_epoch,
            patience: match (settings.epochs, paper) {
                (Some(_), _) => usize::MAX,
                (None, true) => 3,
                (None, false) => (epochs / 3).max(3),
            },
        }
    }

    pub fn account(&self) -> String {
        let Self { hidden, batch, rate, epochs, .. } = self;
        format!(
            "ReLU layers of {hidden:?} units and their mirror, trained with Adam at a rate of {rate} in batches of {batch} for up to \
             {epochs} epochs, of which the best on held-out rows was kept"
        )
    }

    pub fn rate(&self, step: usize) -> f32 {
        let done = step as f32 / (self.epochs * self.steps_per_epoch) as f32;
        let share = ((step + 1) as f32 / 30.0).min(2.0 * (1.0 - done)).min(1.0);
        self.rate * if self.annealed { share } else { 1.0 }
    }
}

pub(super) struct Reconstruction {
    pub plan: Plan,
    /// DC-KMeans's further terms.
    pub clustering: Option<(ClusterWeights, Buffer)>,
    validation: Matrix,
    /// Whether the pupil's batches are [`Halves`] of the plan's.
    is_halved: bool,
}

pub(super) type Autoencoder<'a> = Lesson<'a, Reconstruction>;

impl<'a> Autoencoder<'a> {
    pub async fn new(device: &'a Device, settings: &Settings, space: &Reduced, job: Job<'_>) -> Result<Self> {
        let inputs = &space.rows;
        let mut random = Random::new(settings.seed.into(), "autoencoder");
        let mut rows: Vec<_> = (0..inputs.rows as u32).collect();
        random.shuffle(&mut rows);
        let held_out = match inputs.rows {
            ..FEWEST_ROWS_TO_SPLIT => rows.clone(),
            all => rows.split_off(all - (all / 10).min(MOST_VALIDATION_ROWS)),
        };
        let plan = Plan::new(settings, rows.len());
        let mut widths = [&[inputs.columns], &plan.hidden[..], &[2]].concat();
        let encoder = Network::random(&widths, Activation::Relu, &mut random);
        widths.reverse();
        let network = encoder.then(Network::random(&widths, Activation::Relu, &mut random));
        // DC-KMeans's loss needs the whole batch at once.
        let is_halved = settings.method == Method::Autoencoder
            && !device.is_gpu()
            && halves::is_worth_halving(&network, plan.batch);
        let batches = Batches::new(
            device,
            if is_halved { plan.batch / 2 } else { plan.batch },
            Shuffled::new(rows, settings.seed),
        );
        let validation = inputs.select_rows(held_out.iter().map(|&row| row as usize)).times(INPUT_GAIN);
        let pupil = Pupil::new(device, &network, inputs, batches, job).await?;
        Ok(Self {
            pupil: Pupil { code: plan.hidden.len() + 1, ..pupil },
            loss: Reconstruction { plan, clustering: None, validation, is_halved },
        })
    }

    fn device(&self) -> &'a Device {
        self.pupil.trainer.pass.device
    }

    /// Returns the network of the epoch with the least validation loss, and whether the user stopped. One who
    /// stopped keeps the network that was in view.
    pub async fn train(
        &mut self,
        course: &mut Course<'_>,
        epochs: Range<usize>,
        job: Job<'_>,
    ) -> Result<(Network, bool)> {
        let per_epoch = self.loss.plan.steps_per_epoch;
        let phase = epochs.start * per_epoch..epochs.end * per_epoch;
        let mut stopping = EarlyStopping::new(self.loss.plan.patience);
        let mut pool = None;
        if self.loss.is_halved {
            pool = Some(halves::hire(&self.pupil.network().await?, self.pupil.batches.size, job));
        }
        for start in phase.clone().step_by(per_epoch) {
            let (steps, phase) = (start..start + per_epoch, phase.clone());
            let outcome = match &mut pool {
                Some(pool) => course.run(&mut Halves { autoencoder: self, pool }, steps, phase, job).await?,
                None => course.run(self, steps, phase, job).await?,
            };
            if outcome == Outcome::Skipped {
                continue;
            }
            let network = self.pupil.network().await?;
            if outcome == Outcome::Stopped {
                return Ok((network, true));
            }
            let loss = match self.validate(&network, Job::new(&Within(job))).await {
                Err(Error::Stopped) => return Ok((network, true)),
                loss => loss?,
            };
            if loss.is_finite() {
                job.loss(start + per_epoch, None, Some(loss));
            }
            if !stopping.offer(loss, network) {
                break;
            }
        }
        match stopping.into_best() {
            Some(best) => Ok((best, false)),
            None => Ok((self.pupil.network().await?, false)),
        }
    }

    async fn validate(&self, network: &Network, job: Job<'_>) -> Result<f32> {
        let (encoder, decoder) = self.split(network.clone());
        let codes = encoder.apply(self.device(), &self.loss.validation, job).await?;
        let decoded = decoder.apply(self.device(), &codes, job).await?;
        let mut loss = squared_distance(&decoded.values, &self.loss.validation.values)
            / INPUT_GAIN.powi(2)
            / codes.rows as f32;
        if let Some((weights, centres)) = &self.loss.clustering {
            let (weights, losses) =
                (ClusterWeights { follow: 0.0, ..*weights }, &self.device().zeros(codes.rows));
            let (gradient, codes) =
                (&self.device().zeros(2 * codes.rows), &self.device().upload(&codes.values));
            self.device().run(ClusterPull { weights, codes, gradient, centres, losses });
            loss += self.device().read(losses).await?.iter().sum::<f32>();
        }
        Ok(loss)
    }

    fn split(&self, mut network: Network) -> (Network, Network) {
        let decoder = Network { layers: network.layers.split_off(self.pupil.code) };
        (network, decoder)
    }

    /// The codes that `network` gives the preview's rows.
    pub async fn codes(&self, network: &Network) -> Result<Matrix> {
        self.split(network.clone()).0.apply(self.device(), &self.pupil.preview.1, Job::unwatched()).await
    }

    pub fn rule(&self, network: Network, centres: Option<Matrix>) -> Rule {
        let (encoder, decoder) = self.split(network);
        let decoder = Some(decoder.scaled(1.0, INPUT_GAIN.recip()));
        Rule::Network { encoder: encoder.scaled(INPUT_GAIN, 1.0), decoder, centres }
    }
}

/// Adds each row's squared error to `losses`, and leaves its gradient at the output.
pub(super) fn add_error(pass: &Pass, losses: &Buffer) {
    let (output, gradient) = (&pass.output(), &pass.gradient(pass.all().end));
    let (columns, weight) = (output.len() / pass.rows, INPUT_GAIN.powi(-2));
    pass.device.run(SquaredError { columns, weight, output, wanted: &pass.values(0), gradient, losses });
}

impl Loss for Reconstruction {
    fn teach(&self, pupil: &mut Pupil, step: usize, caution: f32) {
        let (code, end) = (pupil.code, 2 * pupil.code);
        pupil.forward(step, end);
        let (pass, losses) = (&pupil.trainer.pass, &pupil.losses);
        add_error(pass, losses);
        if let Some((weights, centres)) = &self.clustering {
            pass.backward(code..end);
            let (codes, gradient) = (&pass.values(code), &pass.gradient(code));
            pass.device.run(ClusterPull { weights: *weights, codes, gradient, centres, losses });
        }
        let level = if self.clustering.is_some() { code } else { end };
        pupil.trainer.descend(level, 0..end, caution * self.plan.rate(step));
    }

    fn state(&self) -> Option<&Buffer> {
        self.clustering.as_ref().map(|(_, centres)| centres)
    }
}

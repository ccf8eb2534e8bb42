//! What all methods that train a network share.

use std::ops::Range;

use super::INPUT_GAIN;
use super::course::Exercise;
use crate::compute::{Buffer, Device, Table};
use crate::job::Job;
use crate::nn::{Batches, Network, Trainer};
use crate::random::Random;
use crate::{Matrix, Result};

const PREVIEW_ROWS: usize = 8000;

/// A network in training, with its rows.
pub(super) struct Pupil<'a> {
    pub trainer: Trainer<'a>,
    pub table: Table,
    pub batches: Batches<'a>,
    /// A loss kernel adds to these.
    pub losses: Buffer,
    /// The level that is the map.
    pub code: usize,
    /// The rows that stand for the map while it forms.
    pub preview: (Vec<u32>, Matrix),
}

impl<'a> Pupil<'a> {
    /// The network sees `inputs` times [`INPUT_GAIN`].
    pub async fn new(
        device: &'a Device,
        network: &Network,
        inputs: &Matrix,
        batches: Batches<'a>,
        job: Job<'_>,
    ) -> Result<Self> {
        let shown =
            Random::new(0, "preview").sample(inputs.rows, PREVIEW_ROWS.min(2_000_000 / inputs.columns));
        Ok(Self {
            trainer: Trainer::new(device, network, batches.size),
            table: Table::upload(device, inputs, INPUT_GAIN, job).await?,
            losses: device.zeros(batches.size),
            code: network.layers.len(),
            preview: (
                shown.iter().map(|&row| row as u32).collect(),
                inputs.select_rows(shown).times(INPUT_GAIN),
            ),
            batches,
        })
    }

    /// Takes a step's batch up to `level`, and returns where its rows' numbers start among the batches' indices.
    pub fn forward(&mut self, step: usize, level: usize) -> usize {
        let pass = &self.trainer.pass;
        let start = self.batches.gather(pass.device, &self.table, step, &pass.values(0));
        pass.forward(0..level);
        start
    }

    pub async fn network(&self) -> Result<Network> {
        self.trainer.pass.download(self.trainer.pass.all()).await
    }
}

/// A loss on a [`Pupil`].
pub(super) trait Loss {
    /// Runs one step. `caution` multiplies the rate.
    fn teach(&self, pupil: &mut Pupil, step: usize, caution: f32);

    /// What it learns beside the weights.
    fn state(&self) -> Option<&Buffer> {
        None
    }
}

pub(super) struct Lesson<'a, L> {
    pub pupil: Pupil<'a>,
    pub loss: L,
}

impl<L: Loss> Exercise for Lesson<'_, L> {
    const LARGEST: f32 = 100.0;

    fn state(&self) -> Vec<&Buffer> {
        std::iter::once(&self.pupil.trainer.pass.weights).chain(self.loss.state()).collect()
    }

    fn forget_momentum(&mut self) {
        self.pupil.trainer.forget_moments();
    }

    fn losses(&self) -> Option<&Buffer> {
        Some(&self.pupil.losses)
    }

    async fn run(&mut self, steps: Range<usize>, caution: f32) {
        steps.for_each(|step| self.loss.teach(&mut self.pupil, step, caution));
    }

    async fn preview(&self) -> Result<(Vec<u32>, Matrix)> {
        let (pass, (rows, values)) = (&self.pupil.trainer.pass, &self.pupil.preview);
        Ok((
            rows.clone(),
            pass.download(0..self.pupil.code).await?.apply(pass.device, values, Job::unwatched()).await?,
        ))
    }
}

//! Training a network on pairs of neighbours, as neural-sne and salient-SNE do.

use super::course::{Exercise, Preview};
use super::{INPUT_GAIN, Rule};
use crate::compute::kernels::{
    PAIR_MULTIPLE, PairDistances, PairGradient, PairSurvey, PairWeights, Survey, ZOOM,
};
use crate::compute::{Buffer, Device, Table};
use crate::graph::{Neighbours, Reduced};
use crate::nn::{Batches, Draw, Network, Trainer};
use crate::random::draw;
use crate::{Matrix, Result};

/// Random rows, then a neighbour of each.
pub(super) struct Pairs<'a> {
    pub neighbours: &'a Neighbours,
    /// The chance of each neighbour, if they are not all alike.
    pub chances: Option<&'a [f32]>,
    pub key: u32,
}

impl Draw for Pairs<'_> {
    fn draw(&mut self, step: usize, rows: &mut [u32]) {
        let (anchors, partners) = rows.split_at_mut(rows.len() / 2);
        let (key, k) = (draw(self.key, step as u32), self.neighbours.k);
        for ((anchor, partner), at) in anchors.iter_mut().zip(partners).zip(0..) {
            let row = ((u64::from(draw(key, 2 * at)) * self.neighbours.rows() as u64) >> 32) as usize;
            let mut left = (draw(key, 2 * at + 1) >> 8) as f32 / (1 << 24) as f32;
            let rank = match self.chances {
                None => Some((left * k as f32) as usize),
                Some(chances) => chances[row * k..][..k].iter().position(|chance| {
                    left -= chance;
                    left < 0.0
                }),
            };
            (*anchor, *partner) = (row as u32, self.neighbours.of(row)[rank.unwrap_or(0).min(k - 1)]);
        }
    }
}

/// The rate and the loss's weights at each step.
pub(super) type Schedule<'a> = &'a dyn Fn(usize) -> (f32, PairWeights);

pub(super) struct PairTraining<'a> {
    pub trainer: Trainer<'a>,
    schedule: Schedule<'a>,
    table: Table,
    squares: Buffer,
    batches: Batches<Pairs<'a>>,
    distances: Buffer,
    surveys: Buffer<Survey>,
    losses: Buffer,
    preview: Preview,
}

impl<'a> PairTraining<'a> {
    pub fn new(
        device: &'a Device,
        space: &Reduced,
        network: &Network,
        pairs: Pairs<'a>,
        batch: usize,
        schedule: Schedule<'a>,
    ) -> Self {
        let (inputs, count) = (space.rows.times(INPUT_GAIN), batch.next_multiple_of(PAIR_MULTIPLE));
        // What the components leave out of two rows is nearly at right angles, so its squares add to a distance.
        let rows = inputs.iter_rows().zip(&space.residuals);
        let squares = rows.map(|(row, residual)| {
            row.iter().map(|value| value * value).sum::<f32>() + (INPUT_GAIN * residual).powi(2)
        });
        Self {
            trainer: Trainer::new(device, network, 2 * count),
            schedule,
            table: Table::upload(device, &inputs),
            squares: device.upload(&squares.collect::<Vec<_>>()),
            batches: Batches::new(device, 2 * count, pairs),
            distances: device.zeros(count * count),
            surveys: device.zeros(count),
            losses: device.zeros(count),
            preview: Preview::of(&inputs),
        }
    }

    pub async fn rule(&self) -> Result<Rule> {
        let encoder = self.trainer.pass.download(self.trainer.pass.all()).await?;
        Ok(Rule::Network { encoder: encoder.scaled(INPUT_GAIN, ZOOM), decoder: None, centres: None })
    }
}

impl Exercise for PairTraining<'_> {
    const LARGEST: f32 = 100.0;

    fn state(&self) -> Vec<&Buffer> {
        self.trainer.pass.weights.iter().collect()
    }

    fn forget_momentum(&mut self) {
        self.trainer.forget_moments();
    }

    fn losses(&self) -> Option<&Buffer> {
        Some(&self.losses)
    }

    fn step(&mut self, step: usize, caution: f32) {
        let (pass, (rate, weights), pairs) = (&self.trainer.pass, (self.schedule)(step), self.losses.len());
        let (device, batch, layers, distances) = (pass.device, &pass.values[0], pass.all(), &self.distances);
        let start = self.batches.gather(device, &self.table, step, batch);
        if weights.tilt > 0.0 || weights.arrangement > 0.0 {
            let (columns, indices) = (self.table.columns, &self.batches.indices);
            device.run(PairDistances {
                pairs,
                columns,
                batch,
                indices,
                start,
                squares: &self.squares,
                distances,
            });
        }
        pass.forward(2 * pairs, layers.clone());
        let survey = PairSurvey { weights, codes: pass.output(), distances, surveys: &self.surveys };
        device.run(survey);
        device.run(PairGradient { survey, gradient: &pass.gradients[layers.end], losses: &self.losses });
        self.trainer.descend(layers, caution * rate);
    }

    async fn preview(&self) -> Result<(Vec<u32>, Matrix)> {
        self.preview.through(&self.trainer.pass, self.trainer.pass.all()).await
    }
}

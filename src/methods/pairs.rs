//! Training a network on pairs of neighbours, as neural-sne and salient-SNE do.

use super::pupil::{Lesson, Loss, Pupil};
use super::{INPUT_GAIN, Rule};
use crate::compute::kernels::{
    PAIR_MULTIPLE, PairDistances, PairGradient, PairSurvey, PairWeights, Survey, ZOOM,
};
use crate::compute::{Buffer, Device};
use crate::graph::Neighbours;
use crate::job::Job;
use crate::nn::{Batches, Draw, Network};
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
pub(super) type Schedule<'a> = Box<dyn Fn(usize) -> (f32, PairWeights) + Sync + 'a>;

pub(super) struct PairLoss<'a> {
    schedule: Schedule<'a>,
    squares: Buffer,
    distances: Buffer,
    surveys: Buffer<Survey>,
}

impl<'a> Lesson<'a, PairLoss<'a>> {
    pub async fn on_pairs(
        device: &'a Device,
        (inputs, residuals): (&Matrix, &[f32]),
        network: &Network,
        pairs: Pairs<'a>,
        batch: usize,
        schedule: Schedule<'a>,
        job: Job<'_>,
    ) -> Result<Self> {
        let count = batch.next_multiple_of(PAIR_MULTIPLE);
        // What the components leave out of two rows is nearly at right angles, so its squares add to a distance.
        let rows = inputs.iter_rows().zip(residuals);
        let squares = rows.map(|(row, residual)| {
            row.iter().map(|value| (INPUT_GAIN * value).powi(2)).sum::<f32>()
                + (INPUT_GAIN * residual).powi(2)
        });
        let loss = PairLoss {
            schedule,
            squares: device.upload(&squares.collect::<Vec<_>>()),
            distances: device.zeros(count * count),
            surveys: device.zeros(count),
        };
        let batches = Batches::new(device, 2 * count, pairs);
        Ok(Self { pupil: Pupil::new(device, network, inputs, batches, job).await?, loss })
    }

    pub async fn rule(&self) -> Result<Rule> {
        let encoder = self.pupil.network().await?.scaled(INPUT_GAIN, ZOOM);
        Ok(Rule::Network { encoder, decoder: None, centres: None })
    }
}

impl Loss for PairLoss<'_> {
    fn teach(&self, pupil: &mut Pupil, step: usize, caution: f32) {
        let (Self { squares, distances, surveys, .. }, code) = (self, pupil.code);
        let (start, (rate, weights)) = (pupil.forward(step, code), (self.schedule)(step));
        let (pass, indices, columns) = (&pupil.trainer.pass, &pupil.batches.indices, pupil.table.columns);
        if weights.tilt > 0.0 || weights.arrangement > 0.0 {
            let (pairs, batch) = (surveys.len(), &pass.values(0));
            pass.device.run(PairDistances { pairs, columns, batch, indices, start, squares, distances });
        }
        let survey = PairSurvey { weights, codes: &pass.output(), distances, surveys };
        pass.device.run(survey);
        pass.device.run(PairGradient { survey, gradient: &pass.gradient(code), losses: &pupil.losses });
        pupil.trainer.descend(code, 0..code, caution * rate);
    }
}

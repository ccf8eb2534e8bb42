//! Two cores on one large step of an autoencoder, without shared memory.
//!
//! Each finds the gradient of half the batch, and Adam takes their mean. The result is the same whether a helper or
//! the engine itself takes the second half.

use std::ops::Range;

use serde::{Serialize, Serializer};

use super::autoencoder::{Autoencoder, add_error};
use super::course::Exercise;
use crate::compute::{Buffer, Device};
use crate::job::Job;
use crate::nn::{Network, Pass};
use crate::pool::{self, Errand, Line, Pool, Raw};
use crate::{Matrix, Result, Tensors};

/// With fewer rows in a batch, sending the weights and their gradient takes longer than it saves.
const FEWEST_ROWS: usize = 512;
/// Weights times rows. Less takes too few milliseconds to be worth a message.
const LEAST_WORK: usize = 1 << 26;

pub(super) fn is_worth_halving(network: &Network, batch: usize) -> bool {
    let weights: usize = network.layers.iter().map(|layer| layer.weights.values.len()).sum();
    batch >= FEWEST_ROWS && batch.is_multiple_of(2) && weights.saturating_mul(batch) >= LEAST_WORK
}

#[derive(Serialize)]
struct Half<'a> {
    #[serde(serialize_with = "by_value")]
    weights: &'a Buffer,
    rows: Raw<f32>,
}

fn by_value<S: Serializer>(buffer: &&Buffer, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    pool::raw::serialize(&buffer.host(), serializer)
}

/// The gradient of the loss by each weight, and the loss.
fn learn(pass: &Pass, rows: &[f32]) -> (Raw<f32>, f32) {
    let losses = pass.device.zeros(pass.rows);
    pass.device.write(&pass.values(0), 0, rows);
    pass.forward(pass.all());
    add_error(pass, &losses);
    pass.backward(1..pass.all().end);
    let loss = losses.host().iter().sum();
    (Raw(pass.weight_gradient()), loss)
}

/// A helper's side of [`Halves`].
pub async fn assist(line: &dyn Line) -> Option<()> {
    let ((mut tensors, columns, rows), device): ((Tensors, usize, usize), _) =
        (pool::receive(line).await?, Device::cpu());
    let pass = Pass::new(&device, &Network::take("network", columns, columns, &mut tensors).ok()??, rows);
    let work = async |(Raw(weights), Raw(rows)): &(Raw<f32>, Raw<f32>)| {
        device.write(&pass.weights, 0, weights);
        Ok(learn(&pass, rows))
    };
    pool::serve(line, work).await
}

/// Takes on a helper for an autoencoder of this shape, whose batches are already halved.
pub(super) fn hire<'a>(network: &Network, rows: usize, job: Job<'a>) -> Pool<'a> {
    let mut pool = Pool::for_two(job);
    pool.hire(Errand::TrainOnHalf, &[], || {
        let mut tensors = Tensors::default();
        network.store("network", &mut tensors);
        (tensors, network.inputs(), rows)
    });
    pool
}

/// On the CPU only. A step takes two of the autoencoder's batches.
pub(super) struct Halves<'l, 'a, 'j> {
    pub autoencoder: &'l mut Autoencoder<'a>,
    pub pool: &'l mut Pool<'j>,
}

impl Exercise for Halves<'_, '_, '_> {
    const LARGEST: f32 = Autoencoder::LARGEST;

    fn state(&self) -> Vec<&Buffer> {
        self.autoencoder.state()
    }

    fn forget_momentum(&mut self) {
        self.autoencoder.forget_momentum();
    }

    fn losses(&self) -> Option<&Buffer> {
        self.autoencoder.losses()
    }

    async fn run(&mut self, steps: Range<usize>, caution: f32) {
        let Autoencoder { pupil, loss } = self.autoencoder;
        for step in steps {
            let pass = &pupil.trainer.pass;
            let halves = [2 * step, 2 * step + 1].map(|batch| {
                pupil.batches.gather(pass.device, &pupil.table, batch, &pass.values(0));
                Half { weights: &pass.weights, rows: Raw(pass.values(0).host().to_vec()) }
            });
            let [(Raw(mut gradient), first_loss), (Raw(second), second_loss)] =
                self.pool.run_both(halves, |half| learn(pass, &half.rows.0)).await;
            gradient.iter_mut().zip(second).for_each(|(first, second)| *first = 0.5 * (*first + second));
            pupil.trainer.descend_along(&gradient, caution * loss.plan.rate(step));
            pupil.losses.host_mut()[0] += 0.5 * (first_loss + second_loss);
        }
    }

    async fn preview(&self) -> Result<(Vec<u32>, Matrix)> {
        self.autoencoder.preview().await
    }
}

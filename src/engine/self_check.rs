//! Some drivers compute wrongly without any error. So a GPU first does a little of the real work, and is
//! compared with the CPU.

use crate::compute::Device;
use crate::compute::kernels::{Activation, PairGradient, PairSurvey, PairWeights};
use crate::graph::Neighbours;
use crate::job::Job;
use crate::nn::{Network, Trainer};
use crate::random::Random;
use crate::{Error, Matrix, Result};

const PAIRS: usize = 16;

pub(super) async fn check(device: &Device) -> Result<()> {
    if !device.is_gpu() {
        return Ok(());
    }
    let (found, expected) = (exercise(device).await?, exercise(&Device::cpu()).await?);
    let agree = found.iter().zip(&expected).all(|(found, expected)| {
        let scale = expected.iter().fold(0.0, |largest: f32, value| largest.max(value.abs()));
        found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() <= 0.01 * scale)
    });
    if agree { Ok(()) } else { Err(Error::Gpu("it gave wrong numbers in a self-check.".to_owned())) }
}

async fn exercise(device: &Device) -> Result<[Vec<f32>; 4]> {
    let mut random = Random::new(0, "self-check");
    let rows = Matrix::from_fn(2 * PAIRS, 70, |_, _| random.normal());
    let mut trainer =
        Trainer::new(device, &Network::random(&[70, 40, 2], Activation::Silu, &mut random), rows.rows);
    let distances = &device.upload(&Matrix::from_fn(PAIRS, PAIRS, |_, _| random.uniform()).values);
    let (surveys, losses) = (&device.zeros(PAIRS), &device.zeros(PAIRS));
    device.write(&trainer.pass.values(0), 0, &rows.values);
    for _ in 0..2 {
        trainer.pass.forward(0..2);
        let weights = PairWeights { repulsion: 1.0, tilt: 1.0, arrangement: 0.3, compactness: 0.0 };
        let survey = PairSurvey { weights, codes: &trainer.pass.output(), distances, surveys };
        device.run(survey);
        device.run(PairGradient { survey, gradient: &trainer.pass.gradient(2), losses });
        trainer.descend(2, 0..2, 0.002);
    }
    let [codes, gradient, losses] =
        [&trainer.pass.output(), &trainer.pass.gradient(1), losses].map(|buffer| device.read(buffer));
    let neighbours = Neighbours::find(device, &rows, None, 3, Job::unwatched()).await?;
    Ok([codes.await?, gradient.await?, losses.await?, neighbours.distances])
}

//! Adam on a [`Pass`].

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Network, Pass};
use crate::compute::cpu::with_simd;
use crate::compute::kernels::{AdamStep, DenseUpdate};
use crate::compute::{Buffer, Device};

const FIRST_DECAY: f32 = 0.9;
const SECOND_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;

pub struct Trainer<'a> {
    pub pass: Pass<'a>,
    moments: [Buffer; 2],
    steps: i32,
}

/// All that a [`Trainer`] on the CPU has learnt.
#[derive(Clone, Serialize, Deserialize)]
pub struct Standing {
    /// The weights, and then each of their two moments.
    #[serde(with = "crate::pool::raw")]
    values: Vec<f32>,
    steps: i32,
}

impl Standing {
    /// The mean of two later standings, with the weights moved `boldness` times as far.
    pub fn towards(mut self, [first, second]: [&Self; 2], boldness: f32) -> Self {
        let weights = self.values.len() / 3;
        for (at, (value, (first, second))) in
            self.values.iter_mut().zip(first.values.iter().zip(&second.values)).enumerate()
        {
            let mean = 0.5 * (first + second);
            *value = if at < weights { *value + boldness * (mean - *value) } else { mean };
        }
        Self { steps: second.steps, ..self }
    }
}

impl<'a> Trainer<'a> {
    pub fn new(device: &'a Device, network: &Network, rows: usize) -> Self {
        let pass = Pass::new(device, network, rows);
        Self { moments: no_moments(&pass), steps: 0, pass }
    }

    pub fn standing(&self) -> Standing {
        Standing { values: self.learnt().map(|buffer| buffer.host().to_vec()).concat(), steps: self.steps }
    }

    pub fn set_standing(&mut self, standing: &Standing) {
        for (buffer, values) in self.learnt().into_iter().zip(standing.values.chunks(self.pass.weights.len()))
        {
            buffer.host_mut().copy_from_slice(values);
        }
        self.steps = standing.steps;
    }

    fn learnt(&self) -> [&Buffer; 3] {
        [&self.pass.weights, &self.moments[0], &self.moments[1]]
    }

    pub fn forget_moments(&mut self) {
        (self.moments, self.steps) = (no_moments(&self.pass), 0);
    }

    /// Carries the gradient at `level` back, and steps the weights of `layers` against theirs. Any gradient above
    /// that level has been carried back already.
    pub fn descend(&mut self, level: usize, layers: Range<usize>, rate: f32) {
        self.pass.backward(1..level);
        let step = self.next_step(rate);
        let (Pass { device, weights, values, gradients, .. }, moments) = (&self.pass, &self.moments);
        for stack in self.pass.stacks(layers, |_| false) {
            device.run(DenseUpdate { stack, step, values, gradients, weights, moments });
        }
    }

    /// On the CPU: steps all weights against a gradient like [`Pass::weight_gradient`].
    pub fn descend_along(&mut self, gradient: &[f32], rate: f32) {
        let step = self.next_step(rate);
        let mut learnt = self.learnt().map(Buffer::host_mut);
        with_simd!(_ => step.apply(gradient, learnt.each_mut().map(|values| &mut values[..])));
    }

    fn next_step(&mut self, rate: f32) -> AdamStep {
        self.steps = self.steps.saturating_add(1);
        let [first, second] = [FIRST_DECAY, SECOND_DECAY].map(|decay| 1.0 - decay.powi(self.steps));
        AdamStep {
            rate: rate * second.sqrt() / first,
            first_decay: FIRST_DECAY,
            second_decay: SECOND_DECAY,
            epsilon: EPSILON * second.sqrt(),
        }
    }
}

fn no_moments(pass: &Pass) -> [Buffer; 2] {
    [0; 2].map(|_| pass.device.zeros(pass.weights.len()))
}

//! Adam on a [`Pass`].

use std::ops::Range;

use super::{Network, Pass};
use crate::compute::kernels::{AdamStep, DenseUpdate};
use crate::compute::{Buffer, Device};

const FIRST_DECAY: f32 = 0.9;
const SECOND_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;

pub struct Trainer<'a> {
    pub pass: Pass<'a>,

    rows: usize,
    moments: Vec<[Buffer; 2]>,
    steps: Vec<i32>,
}

impl<'a> Trainer<'a> {
    pub fn new(device: &'a Device, network: &Network, rows: usize) -> Self {
        let pass = Pass::new(device, network, rows);
        let mut trainer = Self { pass, rows, moments: Vec::new(), steps: Vec::new() };
        trainer.forget_moments();
        trainer
    }

    pub fn forget_moments(&mut self) {
        let Pass { device, weights, .. } = &self.pass;
        self.moments = weights.iter().map(|weights| [0; 2].map(|_| device.zeros(weights.len()))).collect();
        self.steps = vec![0; weights.len()];
    }

    /// Carries the gradient at the end of `layers` back to their start, and steps their weights against it.
    pub fn descend(&mut self, layers: Range<usize>, rate: f32) {
        for layer in layers.rev() {
            if layer > 0 {
                self.pass.backward(self.rows, layer);
            }
            self.steps[layer] = self.steps[layer].saturating_add(1);
            let [first, second] =
                [FIRST_DECAY, SECOND_DECAY].map(|decay| 1.0 - decay.powi(self.steps[layer]));
            self.pass.device.run(DenseUpdate {
                shape: self.pass.shape(self.rows, layer),
                step: AdamStep {
                    rate: rate * second.sqrt() / first,

                    first_decay: FIRST_DECAY,
                    second_decay: SECOND_DECAY,
                    epsilon: EPSILON * second.sqrt(),
                },
                input: &self.pass.values[layer],
                output_gradient: &self.pass.gradients[layer + 1],
                weights: &self.pass.weights[layer],
                first_moments: &self.moments[layer][0],
                second_moments: &self.moments[layer][1],
            });
        }
    }
}

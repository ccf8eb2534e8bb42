//! A network on a device, with room for one batch going forward and back.

use std::ops::Range;

use super::{Layer, Network};
use crate::compute::cpu::Store;
use crate::compute::kernels::{Activation, DenseBackward, DenseForward, Level, MOST_STACKED, Stack};
use crate::compute::{Buffer, Device, PART_ALIGNMENT};
use crate::{Matrix, Result};

/// A wider layer has enough work to pay for a dispatch of its own, in which more workgroups share it.
const WIDEST_STACKED: usize = 128;

pub struct Pass<'a> {
    pub device: &'a Device,
    pub weights: Buffer,
    pub rows: usize,
    levels: Vec<Level>,
    pub(super) values: Buffer,
    /// The loss's gradient by each of `values`, before its activation.
    pub(super) gradients: Buffer,
    slopes: Buffer,
}

impl<'a> Pass<'a> {
    pub fn new(device: &'a Device, network: &Network, rows: usize) -> Self {
        let pass = Self::forward_only(device, network, rows);
        Self { gradients: device.zeros(pass.values.len()), slopes: device.zeros(pass.values.len()), ..pass }
    }

    pub fn forward_only(device: &'a Device, network: &Network, rows: usize) -> Self {
        let room = |width: usize| (rows * width).next_multiple_of(PART_ALIGNMENT);
        let input = Level { width: network.inputs(), activation: Activation::Linear, values: 0, weights: 0 };
        let (mut levels, mut weights, mut values) = (vec![input], Vec::new(), room(input.width));
        for layer in &network.layers {
            let (width, activation) = (layer.outputs(), layer.activation);
            levels.push(Level { width, activation, values, weights: weights.len() });
            weights.extend_from_slice(&layer.weights.values);
            weights.resize(weights.len().next_multiple_of(PART_ALIGNMENT), 0.0);
            values += room(width);
        }
        let [values, gradients, slopes] = [values, 0, 0].map(|len| device.zeros(len));
        Self { device, weights: device.upload(&weights), rows, levels, values, gradients, slopes }
    }

    pub fn all(&self) -> Range<usize> {
        0..self.levels.len() - 1
    }

    /// Level 0 is the input, and each further one the output of a layer.
    pub fn values(&self, level: usize) -> Buffer {
        self.values.part(self.place(level))
    }

    pub fn gradient(&self, level: usize) -> Buffer {
        self.gradients.part(self.place(level))
    }

    pub fn output(&self) -> Buffer {
        self.values(self.all().end)
    }

    fn place(&self, level: usize) -> Range<usize> {
        let Level { values, width, .. } = self.levels[level];
        values..values + self.rows * width
    }

    /// Divides `layers` among dispatches. One that stands `alone` shares none.
    pub(super) fn stacks(&self, layers: Range<usize>, alone: impl Fn(usize) -> bool) -> Vec<Stack<'_>> {
        let layers: Vec<_> = layers.collect();
        let runs = layers.chunk_by(|&a, &b| !alone(a) && !alone(b)).flat_map(|run| run.chunks(MOST_STACKED));
        runs.map(|run| Stack { rows: self.rows, levels: &self.levels[run[0]..=run[0] + run.len()] }).collect()
    }

    pub fn forward(&self, layers: Range<usize>) {
        let Self { weights, values, slopes, .. } = self;
        for stack in self.stacks(layers, |layer| self.levels[layer + 1].width > WIDEST_STACKED) {
            self.device.run(DenseForward { stack, weights, values, slopes });
        }
    }

    /// Carries the gradient at the end of `layers` back to their start.
    pub fn backward(&self, layers: Range<usize>) {
        let Self { weights, slopes, gradients, .. } = self;
        for stack in self.stacks(layers, |layer| self.levels[layer].width > WIDEST_STACKED).into_iter().rev()
        {
            self.device.run(DenseBackward { stack, weights, slopes, gradients });
        }
    }

    /// On the CPU, after [`Self::backward`]: the loss's gradient by each of the weights.
    pub fn weight_gradient(&self) -> Vec<f32> {
        let (stack, mut gradient) =
            (Stack { rows: self.rows, levels: &self.levels }, vec![0.0; self.weights.len()]);
        let (values, gradients) = (self.values.host(), self.gradients.host());
        stack.weight_gradients(&values, &gradients, &Store { accumulate: false }, [&mut gradient]);
        gradient
    }

    /// The present weights of some layers.
    pub async fn download(&self, layers: Range<usize>) -> Result<Network> {
        let all = self.device.read(&self.weights).await?;
        let layers = layers.map(|layer| {
            let (rows, above) = (self.levels[layer].width + 1, self.levels[layer + 1]);
            let values = all[above.weights..][..rows * above.width].to_vec();
            Layer { weights: Matrix::new(rows, above.width, values), activation: above.activation }
        });
        Ok(Network { layers: layers.collect() })
    }
}

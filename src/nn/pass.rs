//! A network on a device, with room for one batch going forward and back.

use std::ops::Range;

use super::{Layer, Network};
use crate::compute::kernels::{Activation, DenseBackward, DenseForward, DenseShape};
use crate::compute::{Buffer, Device};
use crate::{Matrix, Result};

pub struct Pass<'a> {
    pub device: &'a Device,
    widths: Vec<usize>,
    activations: Vec<Activation>,
    pub weights: Vec<Buffer>,
    /// The input, then each layer's output.
    pub values: Vec<Buffer>,
    /// The loss's gradient by each of `values`, before its activation.
    pub gradients: Vec<Buffer>,
    slopes: Vec<Buffer>,
}

impl<'a> Pass<'a> {
    pub fn new(device: &'a Device, network: &Network, rows: usize) -> Self {
        let outputs = network.layers.iter().map(Layer::outputs);
        let widths: Vec<_> = std::iter::once(network.inputs()).chain(outputs).collect();
        let batch = |widths: &[usize]| widths.iter().map(|width| device.zeros(rows * width)).collect();
        Self {
            device,
            activations: network.layers.iter().map(|layer| layer.activation).collect(),
            weights: network.layers.iter().map(|layer| device.upload(&layer.weights.values)).collect(),
            values: batch(&widths),
            gradients: batch(&widths),
            slopes: batch(&widths[1..]),
            widths,
        }
    }

    pub fn all(&self) -> Range<usize> {
        0..self.weights.len()
    }

    pub fn output(&self) -> &Buffer {
        &self.values[self.weights.len()]
    }

    pub(super) fn shape(&self, rows: usize, layer: usize) -> DenseShape {
        DenseShape { rows, inputs: self.widths[layer], outputs: self.widths[layer + 1] }
    }

    pub fn forward(&self, rows: usize, layers: Range<usize>) {
        for layer in layers {
            self.device.run(DenseForward {
                shape: self.shape(rows, layer),
                activation: self.activations[layer],
                input: &self.values[layer],
                weights: &self.weights[layer],
                output: &self.values[layer + 1],
                slopes: &self.slopes[layer],
            });
        }
    }

    pub fn backward(&self, rows: usize, layer: usize) {
        let bent = layer.checked_sub(1).filter(|&below| self.activations[below] != Activation::Linear);
        self.device.run(DenseBackward {
            shape: self.shape(rows, layer),
            output_gradient: &self.gradients[layer + 1],
            weights: &self.weights[layer],
            input_slopes: bent.map(|below| &self.slopes[below]),
            input_gradient: &self.gradients[layer],
        });
    }

    /// The present weights of some layers.
    pub async fn download(&self, layers: Range<usize>) -> Result<Network> {
        let pending: Vec<_> = layers.map(|layer| (layer, self.device.read(&self.weights[layer]))).collect();
        let mut layers = Vec::new();
        for (layer, values) in pending {
            let weights = Matrix::new(self.widths[layer] + 1, self.widths[layer + 1], values.await?);
            layers.push(Layer { weights, activation: self.activations[layer] });
        }
        Ok(Network { layers })
    }
}

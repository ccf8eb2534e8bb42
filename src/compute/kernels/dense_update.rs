use bytemuck::{Pod, Zeroable};

use super::DenseShape;
use super::product::tiles;
use crate::compute::cpu::{Segment, Sink, View, multiply, opaque};
use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader, uniform};

pub const SHADER: Shader = shader!("dense_update", "tiled_product");

/// The constants of one step of Adam, with its bias corrections folded into `rate` and `epsilon`.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct AdamStep {
    pub rate: f32,

    pub first_decay: f32,
    pub second_decay: f32,
    pub epsilon: f32,
}

/// Computes a layer's weight gradient and applies it at once.
pub struct DenseUpdate<'a> {
    pub shape: DenseShape,
    pub step: AdamStep,
    pub input: &'a Buffer,
    pub output_gradient: &'a Buffer,
    pub weights: &'a Buffer,
    pub first_moments: &'a Buffer,
    pub second_moments: &'a Buffer,
}

impl Kernel for DenseUpdate<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        let [rows, inputs, outputs, _] = self.shape.words(0);
        Dispatch {
            shader: &SHADER,
            parameters: [uniform([rows, inputs, outputs]), uniform(self.step)].concat(),
            reads: vec![self.input.storage(), self.output_gradient.storage()],
            writes: vec![self.weights.storage(), self.first_moments.storage(), self.second_moments.storage()],
            workgroups: tiles(self.shape.inputs + 1, self.shape.outputs),
        }
    }

    fn run_on_cpu(&self) {
        let DenseShape { rows, inputs, outputs } = self.shape;
        multiply(
            View::new(&self.input.host(), rows, inputs).transposed().above_ones(),
            View::new(&self.output_gradient.host(), rows, outputs),
            &self.step,
            [
                &mut self.weights.host_mut(),
                &mut self.first_moments.host_mut(),
                &mut self.second_moments.host_mut(),
            ],
        );
    }
}

impl Sink<3> for AdamStep {
    #[inline(always)]
    fn take(&self, segment: Segment, [weights, firsts, seconds]: [&mut [f32]; 3]) {
        // The moments of a dead unit decay into subnormal numbers, which are very slow on many processors.
        let flush = |value: f32, least: f32| if value.abs() < least { 0.0 } else { value };
        let [least_gradient, least_first, least_second] = opaque([1e-16, 1e-20, 1e-36]);
        let Self { rate, first_decay, second_decay, epsilon } = *self;
        for (((&gradient, weight), first), second) in
            segment.sums.iter().zip(weights).zip(firsts).zip(seconds)
        {
            let gradient = flush(gradient, least_gradient);
            *first = flush(first_decay * *first + (1.0 - first_decay) * gradient, least_first);
            *second =
                flush(second_decay * *second + (1.0 - second_decay) * gradient * gradient, least_second);
            *weight -= rate * *first / (second.sqrt() + epsilon);
        }
    }
}

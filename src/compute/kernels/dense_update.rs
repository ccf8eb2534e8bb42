use bytemuck::{Pod, Zeroable};
use fearless_simd::Simd;

use super::Stack;
use super::product::tiles;
use super::stack::Settings;
use crate::compute::cpu::{Segment, Sink, View, multiply, opaque};
use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader};

pub const SHADER: Shader = shader!("dense_update", "tiled_product", "stack");

/// The constants of one step of Adam, with its bias corrections folded into `rate` and `epsilon`.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct AdamStep {
    pub rate: f32,
    pub first_decay: f32,
    pub second_decay: f32,
    pub epsilon: f32,
}

/// Computes the gradient of each layer's weights and applies it at once.
pub struct DenseUpdate<'a> {
    pub stack: Stack<'a>,
    pub step: AdamStep,
    pub values: &'a Buffer,
    pub gradients: &'a Buffer,
    pub weights: &'a Buffer,
    pub moments: &'a [Buffer; 2],
}

impl Kernel for DenseUpdate<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        Dispatch {
            shader: &SHADER,
            parameters: self.stack.parameters(Settings { step: self.step, ..Settings::zeroed() }),
            reads: vec![self.values.storage(), self.gradients.storage()],
            writes: vec![self.weights.storage(), self.moments[0].storage(), self.moments[1].storage()],
            workgroups: self.stack.layers().map(|(below, above)| tiles(below.width + 1, above.width)).sum(),
        }
    }

    fn run_on_cpu(&self) {
        let (values, gradients) = (self.values.host(), self.gradients.host());
        let mut state = [self.weights, &self.moments[0], &self.moments[1]].map(Buffer::host_mut);
        self.stack.weight_gradients(
            &values,
            &gradients,
            &self.step,
            state.each_mut().map(|all| &mut all[..]),
        );
    }
}

impl Stack<'_> {
    /// Hands the gradient by each layer's weights to `sink`. `outputs` are laid out as the weights are.
    pub fn weight_gradients<const N: usize>(
        self,
        values: &[f32],
        gradients: &[f32],
        sink: &impl Sink<N>,
        mut outputs: [&mut [f32]; N],
    ) {
        for (below, above) in self.layers() {
            multiply(
                View::new(&values[below.values..], self.rows, below.width).transposed().above_ones(),
                View::new(&gradients[above.values..], self.rows, above.width),
                sink,
                outputs.each_mut().map(|all| &mut all[above.weights..]),
            );
        }
    }
}

impl Sink<3> for AdamStep {
    #[inline(always)]
    fn take<S: Simd>(&self, _: S, segment: Segment, learnt: [&mut [f32]; 3]) {
        self.apply(segment.sums, learnt);
    }
}

impl AdamStep {
    #[inline(always)]
    pub fn apply(&self, gradients: &[f32], [weights, firsts, seconds]: [&mut [f32]; 3]) {
        // The moments of a dead unit decay into subnormal numbers, which are very slow on many processors.
        let flush = |value: f32, least: f32| if value.abs() < least { 0.0 } else { value };
        let [least_gradient, least_first, least_second] = opaque([1e-16, 1e-20, 1e-36]);
        let Self { rate, first_decay, second_decay, epsilon } = *self;
        for (((&gradient, weight), first), second) in gradients.iter().zip(weights).zip(firsts).zip(seconds) {
            let gradient = flush(gradient, least_gradient);
            *first = flush(first_decay * *first + (1.0 - first_decay) * gradient, least_first);
            *second =
                flush(second_decay * *second + (1.0 - second_decay) * gradient * gradient, least_second);
            *weight -= rate * *first / (second.sqrt() + epsilon);
        }
    }
}

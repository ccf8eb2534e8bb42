use fearless_simd::Simd;

use super::Stack;
use crate::compute::cpu::{Segment, Sink, View, multiply};
use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader};

pub const SHADER: Shader = shader!("dense_backward", "tiled_product", "stack");

/// Carries the gradient at the top of a stack down to each of its levels, before their activations.
pub struct DenseBackward<'a> {
    pub stack: Stack<'a>,
    pub weights: &'a Buffer,
    pub slopes: &'a Buffer,
    pub gradients: &'a Buffer,
}

impl Kernel for DenseBackward<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        let (settings, workgroups) = self.stack.passage(self.stack.levels[0].width);
        Dispatch {
            shader: &SHADER,
            parameters: self.stack.parameters(settings),
            reads: vec![self.weights.storage(), self.slopes.storage()],
            writes: vec![self.gradients.storage()],
            workgroups,
        }
    }

    fn run_on_cpu(&self) {
        let (weights, slopes, mut gradients) =
            (self.weights.host(), self.slopes.host(), self.gradients.host_mut());
        for (below, above) in self.stack.layers().rev() {
            let (before, after) = gradients.split_at_mut(above.values);
            let slopes = (below.activation != super::Activation::Linear).then(|| &slopes[below.values..]);
            multiply(
                View::new(after, self.stack.rows, above.width),
                View::new(&weights[above.weights..], below.width, above.width).transposed(),
                &ThroughSlopes { slopes, width: below.width },
                [&mut before[below.values..]],
            );
        }
    }
}

struct ThroughSlopes<'a> {
    slopes: Option<&'a [f32]>,
    width: usize,
}

impl Sink<1> for ThroughSlopes<'_> {
    #[inline(always)]
    fn take<S: Simd>(&self, _: S, segment: Segment, [gradients]: [&mut [f32]; 1]) {
        let Some(slopes) = self.slopes else { return gradients.copy_from_slice(segment.sums) };
        let slopes = &slopes[segment.row * self.width + segment.column..];
        for ((gradient, sum), slope) in gradients.iter_mut().zip(segment.sums).zip(slopes) {
            *gradient = sum * slope;
        }
    }
}

use super::DenseShape;
use super::product::tiles;
use crate::compute::cpu::{Segment, Sink, View, multiply};
use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader, uniform};

pub const SHADER: Shader = shader!("dense_backward", "tiled_product");

/// Carries a gradient back through a layer's weights, and through the activation that made its input.
pub struct DenseBackward<'a> {
    pub shape: DenseShape,
    pub output_gradient: &'a Buffer,
    pub weights: &'a Buffer,
    pub input_slopes: Option<&'a Buffer>,
    pub input_gradient: &'a Buffer,
}

impl Kernel for DenseBackward<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        let slopes_or_unread = self.input_slopes.unwrap_or(self.weights);
        Dispatch {
            shader: &SHADER,
            parameters: uniform(self.shape.words(self.input_slopes.is_some().into())),
            reads: vec![self.output_gradient.storage(), self.weights.storage(), slopes_or_unread.storage()],
            writes: vec![self.input_gradient.storage()],
            workgroups: tiles(self.shape.rows, self.shape.inputs),
        }
    }

    fn run_on_cpu(&self) {
        let DenseShape { rows, inputs, outputs } = self.shape;
        multiply(
            View::new(&self.output_gradient.host(), rows, outputs),
            View::new(&self.weights.host(), inputs, outputs).transposed(),
            &ThroughSlopes { slopes: self.input_slopes.map(Buffer::host).as_deref(), inputs },
            [&mut self.input_gradient.host_mut()],
        );
    }
}

struct ThroughSlopes<'a> {
    slopes: Option<&'a [f32]>,
    inputs: usize,
}

impl Sink<1> for ThroughSlopes<'_> {
    #[inline(always)]
    fn take(&self, segment: Segment, [gradients]: [&mut [f32]; 1]) {
        let Some(slopes) = self.slopes else { return gradients.copy_from_slice(segment.sums) };
        let slopes = &slopes[segment.row * self.inputs + segment.column..];
        for ((gradient, sum), slope) in gradients.iter_mut().zip(segment.sums).zip(slopes) {
            *gradient = sum * slope;
        }
    }
}

use crate::compute::cpu::{squared_distance, with_simd};
use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader, uniform};

pub const SHADER: Shader = shader!("squared_error", "group_sum");

/// `weight` times the mean squared distance between the rows of `output` and of `wanted`. Like every loss
/// kernel, it adds each row's share of the loss to `losses`.
pub struct SquaredError<'a> {
    pub columns: usize,
    pub weight: f32,
    pub output: &'a Buffer,
    pub wanted: &'a Buffer,
    pub gradient: &'a Buffer,
    pub losses: &'a Buffer,
}

impl Kernel for SquaredError<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        Dispatch {
            shader: &SHADER,
            parameters: uniform([self.losses.len() as u32, self.columns as u32, self.weight.to_bits()]),
            reads: vec![self.output.storage(), self.wanted.storage()],
            writes: vec![self.gradient.storage(), self.losses.storage()],
            workgroups: self.losses.len(),
        }
    }

    fn run_on_cpu(&self) {
        let (output, wanted) = (self.output.host(), self.wanted.host());
        let (mut gradient, mut losses) = (self.gradient.host_mut(), self.losses.host_mut());
        let share = self.weight / losses.len() as f32;
        with_simd!(_ => {
            for ((gradient, output), wanted) in gradient.iter_mut().zip(&*output).zip(&*wanted) {
                *gradient = 2.0 * share * (output - wanted);
            }
            let rows = output.chunks_exact(self.columns).zip(wanted.chunks_exact(self.columns));
            for (loss, (output, wanted)) in losses.iter_mut().zip(rows) {
                *loss += share * squared_distance(output, wanted);
            }
        });
    }
}

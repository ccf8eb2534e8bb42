use super::product::tiles;
use crate::compute::cpu::{Exp, Segment, Sink, View, multiply, opaque};
use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader, uniform};

pub const SHADER: Shader = shader!("dense_forward", "tiled_product");

/// The numbers are those of `shaders/dense_forward.wgsl`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Activation {
    Linear = 0,
    Relu = 1,
    Silu = 2,
}

/// A batch of `rows` in a layer, whose weights are `inputs + 1` rows of `outputs`: the last row is the bias.
#[derive(Debug, Clone, Copy)]
pub struct DenseShape {
    pub rows: usize,
    pub inputs: usize,
    pub outputs: usize,
}

impl DenseShape {
    /// The three dense shaders' parameters open with the shape and one number of their own.
    pub(super) fn words(self, own: u32) -> [u32; 4] {
        [self.rows as u32, self.inputs as u32, self.outputs as u32, own]
    }
}

/// A layer's output and, unless it is linear, the slope of its activation at each output.
pub struct DenseForward<'a> {
    pub shape: DenseShape,
    pub activation: Activation,
    pub input: &'a Buffer,
    pub weights: &'a Buffer,
    pub output: &'a Buffer,
    pub slopes: &'a Buffer,
}

impl Kernel for DenseForward<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        Dispatch {
            shader: &SHADER,
            parameters: uniform(self.shape.words(self.activation as u32)),
            reads: vec![self.input.storage(), self.weights.storage()],
            writes: vec![self.output.storage(), self.slopes.storage()],
            workgroups: tiles(self.shape.rows, self.shape.outputs),
        }
    }

    fn run_on_cpu(&self) {
        let DenseShape { rows, inputs, outputs } = self.shape;
        let weights = self.weights.host();
        multiply(
            View::new(&self.input.host(), rows, inputs),
            View::new(&weights, inputs, outputs),
            &Activate { activation: self.activation, bias: &weights[inputs * outputs..] },
            [&mut self.output.host_mut(), &mut self.slopes.host_mut()],
        );
    }
}

struct Activate<'a> {
    activation: Activation,
    bias: &'a [f32],
}

impl Sink<2> for Activate<'_> {
    #[inline(always)]
    fn take(&self, segment: Segment, [outputs, slopes]: [&mut [f32]; 2]) {
        let values = segment.sums.iter().zip(&self.bias[segment.column..]).map(|(sum, bias)| sum + bias);
        let places = values.zip(outputs.iter_mut().zip(slopes));
        match self.activation {
            Activation::Linear => {
                for (value, (output, _)) in places {
                    *output = value;
                }
            }
            Activation::Relu => {
                for (value, (output, slope)) in places {
                    (*output, *slope) = if value <= 0.0 { (0.0, 0.0) } else { (value, 1.0) };
                }
            }
            Activation::Silu => {
                // The limits keep later products clear of subnormal numbers, which are very slow.
                let (exp, [one, low, high]) = (Exp::hoisted(), opaque([1.0, -30.0, 30.0]));
                for (value, (output, slope)) in places {
                    let above = if -value < low { low } else { -value };
                    let gate = one / (one + exp.of(if high < above { high } else { above }));
                    *output = value * gate;
                    *slope = gate + value * gate * (one - gate);
                }
            }
        }
    }
}

use fearless_simd::prelude::*;

use super::stack::Settings;
use super::{Activation, Stack};
use crate::compute::cpu::{Segment, Sigmoid, Sink, View, multiply};
use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader};

pub const SHADER: Shader = shader!("dense_forward", "tiled_product", "stack");

/// Each layer's output and, unless it is linear or `slopes` is empty, the slope of its activation there.
pub struct DenseForward<'a> {
    pub stack: Stack<'a>,
    pub weights: &'a Buffer,
    pub values: &'a Buffer,
    pub slopes: &'a Buffer,
}

impl Kernel for DenseForward<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        let (settings, workgroups) = self.stack.passage(self.stack.levels[1].width);
        let keeps_slopes = (!self.slopes.is_empty()).into();
        Dispatch {
            shader: &SHADER,
            parameters: self.stack.parameters(Settings { keeps_slopes, ..settings }),
            reads: vec![self.weights.storage()],
            writes: vec![self.values.storage(), self.slopes.storage()],
            workgroups,
        }
    }

    fn run_on_cpu(&self) {
        let (weights, mut values, mut slopes) =
            (self.weights.host(), self.values.host_mut(), self.slopes.host_mut());
        for (below, above) in self.stack.layers() {
            let (weights, (inputs, outputs)) = (&weights[above.weights..], values.split_at_mut(above.values));
            let left = View::new(&inputs[below.values..], self.stack.rows, below.width);
            let right = View::new(weights, below.width, above.width);
            let sink = Activate { activation: above.activation, bias: &weights[below.width * above.width..] };
            if slopes.is_empty() {
                multiply(left, right, &sink, [outputs]);
            } else {
                multiply(left, right, &sink, [outputs, &mut slopes[above.values..]]);
            }
        }
    }
}

struct Activate<'a> {
    activation: Activation,
    bias: &'a [f32],
}

impl Activate<'_> {
    /// `bend` gives outputs and their slopes, of which the first `N` are kept.
    #[inline(always)]
    fn fill<S: Simd, const N: usize>(
        &self,
        simd: S,
        Segment { sums, column, .. }: Segment,
        outputs: [&mut [f32]; N],
        bend: impl Fn(S::f32s) -> [S::f32s; 2],
    ) {
        let (lanes, len) = (S::f32s::LEN, sums.len());
        let (whole, bias) = (len - len % lanes, &self.bias[column..][..len]);
        let mut outputs = outputs.map(|output| output[..len].chunks_exact_mut(lanes));
        for (sums, bias) in sums.chunks_exact(lanes).zip(bias.chunks_exact(lanes)) {
            let bent = bend(S::f32s::from_slice(simd, sums) + S::f32s::from_slice(simd, bias));
            for at in 0..N {
                bent[at].store_slice(outputs[at].next().expect("the outputs are as long as the sums"));
            }
        }
        if whole < len {
            let mut rest = S::f32s::splat(simd, 0.0);
            (whole..len).for_each(|at| rest[at - whole] = sums[at] + bias[at]);
            for (output, bent) in outputs.into_iter().zip(bend(rest)) {
                output.into_remainder().copy_from_slice(&bent.as_slice()[..len - whole]);
            }
        }
    }
}

impl<const N: usize> Sink<N> for Activate<'_> {
    #[inline(always)]
    fn take<S: Simd>(&self, simd: S, segment: Segment, outputs: [&mut [f32]; N]) {
        let (zero, sigmoid) = (S::f32s::splat(simd, 0.0), Sigmoid::new(simd));
        match self.activation {
            Activation::Linear => self.fill(
                simd,
                segment,
                outputs,
                #[inline(always)]
                |value| [value, sigmoid.one],
            ),
            Activation::Relu => self.fill(
                simd,
                segment,
                outputs,
                #[inline(always)]
                |value| {
                    let is_off = value.simd_le(zero);
                    [is_off.select(zero, value), is_off.select(zero, sigmoid.one)]
                },
            ),
            Activation::Silu => self.fill(
                simd,
                segment,
                outputs,
                #[inline(always)]
                |value| {
                    let gate = sigmoid.of(value);
                    [value * gate, (value * gate).mul_add(sigmoid.one - gate, gate)]
                },
            ),
        }
    }
}

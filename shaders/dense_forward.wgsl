// kernels::DenseForward: output = activation(input * weights + bias), and the activation's slope there.

struct Parameters {
    rows: u32,
    inputs: u32,
    outputs: u32,
    // kernels::Activation
    activation: u32,
}

const RELU = 1u;
const SILU = 2u;

@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read> input: array<f32>;
@group(0) @binding(2) var<storage, read> weights: array<f32>;
@group(0) @binding(3) var<storage, read_write> output: array<f32>;
@group(0) @binding(4) var<storage, read_write> slopes: array<f32>;

fn product_shape() -> ProductShape {
    return ProductShape(p.rows, p.outputs, p.inputs, true, false);
}

fn left_at(row: u32, depth: u32) -> f32 {
    return input[row * p.inputs + depth];
}

fn right_at(depth: u32, column: u32) -> f32 {
    return weights[depth * p.outputs + column];
}

fn finish(row: u32, column: u32, sum: f32) {
    let at = row * p.outputs + column;
    let value = sum + right_at(p.inputs, column);
    if p.activation == RELU {
        output[at] = max(value, 0.0);
        slopes[at] = f32(value > 0.0);
    } else if p.activation == SILU {
        let gate = 1.0 / (1.0 + exp(min(-value, 30.0)));
        output[at] = value * gate;
        slopes[at] = gate + value * gate * (1.0 - gate);
    } else {
        output[at] = value;
    }
}

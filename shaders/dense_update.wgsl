// kernels::DenseUpdate: a layer's weight gradient and its Adam step in one, so the gradient is never stored.
// The bias is the last row of the weights, and its input is 1.

struct Parameters {
    rows: u32,
    inputs: u32,
    outputs: u32,
    // kernels::AdamStep
    rate: f32,
    first_decay: f32,
    second_decay: f32,
    epsilon: f32,
}

@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read> input: array<f32>;
@group(0) @binding(2) var<storage, read> output_gradient: array<f32>;
@group(0) @binding(3) var<storage, read_write> weights: array<f32>;
@group(0) @binding(4) var<storage, read_write> first_moments: array<f32>;
@group(0) @binding(5) var<storage, read_write> second_moments: array<f32>;

fn product_shape() -> ProductShape {
    return ProductShape(p.inputs + 1u, p.outputs, p.rows, false, false);
}

fn left_at(row: u32, depth: u32) -> f32 {
    return select(input[depth * p.inputs + min(row, p.inputs - 1u)], 1.0, row == p.inputs);
}

fn right_at(depth: u32, column: u32) -> f32 {
    return output_gradient[depth * p.outputs + column];
}

fn finish(row: u32, column: u32, gradient: f32) {
    let at = row * p.outputs + column;
    let first = p.first_decay * first_moments[at] + (1.0 - p.first_decay) * gradient;
    let second = p.second_decay * second_moments[at] + (1.0 - p.second_decay) * gradient * gradient;
    first_moments[at] = first;
    second_moments[at] = second;
    weights[at] -= p.rate * first / (sqrt(second) + p.epsilon);
}

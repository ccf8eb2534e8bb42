// kernels::DenseBackward: the gradient before a layer from the gradient after it, through the activation of the
// layer below.

struct Parameters {
    rows: u32,
    inputs: u32,
    outputs: u32,
    has_slopes: u32,
}

@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read> output_gradient: array<f32>;
@group(0) @binding(2) var<storage, read> weights: array<f32>;
@group(0) @binding(3) var<storage, read> input_slopes: array<f32>;
@group(0) @binding(4) var<storage, read_write> input_gradient: array<f32>;

fn product_shape() -> ProductShape {
    return ProductShape(p.rows, p.inputs, p.outputs, true, true);
}

fn left_at(row: u32, depth: u32) -> f32 {
    return output_gradient[row * p.outputs + depth];
}

fn right_at(depth: u32, column: u32) -> f32 {
    return weights[column * p.outputs + depth];
}

fn finish(row: u32, column: u32, sum: f32) {
    let at = row * p.inputs + column;
    var slope = 1.0;
    if p.has_slopes == 1u {
        slope = input_slopes[at];
    }
    input_gradient[at] = sum * slope;
}

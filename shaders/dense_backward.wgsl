// kernels::DenseBackward: the gradient before each layer from the gradient after it, through the activation of the
// layer below.

@group(0) @binding(1) var<storage, read> weights: array<f32>;
@group(0) @binding(2) var<storage, read> slopes: array<f32>;
@group(0) @binding(3) var<storage, read_write> gradients: array<f32>;

fn left_at(row: u32, depth: u32) -> f32 {
    return gradients[above.values + row * above.width + depth];
}

fn right_at(depth: u32, column: u32) -> f32 {
    return weights[above.weights + column * above.width + depth];
}

fn finish(row: u32, column: u32, sum: f32) {
    let at = below.values + row * below.width + column;
    var slope = 1.0;
    if below.activation != LINEAR {
        slope = slopes[at];
    }
    gradients[at] = sum * slope;
}

fn work(group: u32, thread: u32) {
    for (var level = p.layers; level > 0u; level--) {
        enter(level - 1u);
        multiply_rows(ProductShape(p.rows, p.levels[level - 1u].width, p.levels[level].width, true, true), group, thread);
    }
}

// kernels::DenseForward: output = activation(input * weights + bias), and the activation's slope there.

@group(0) @binding(1) var<storage, read> weights: array<f32>;
@group(0) @binding(2) var<storage, read_write> values: array<f32>;
@group(0) @binding(3) var<storage, read_write> slopes: array<f32>;

fn left_at(row: u32, depth: u32) -> f32 {
    return values[below.values + row * below.width + depth];
}

fn right_at(depth: u32, column: u32) -> f32 {
    return weights[above.weights + depth * above.width + column];
}

fn finish(row: u32, column: u32, sum: f32) {
    let at = above.values + row * above.width + column;
    let value = sum + right_at(below.width, column);
    var bent = vec2f(value, 1.0);
    if above.activation == RELU {
        bent = vec2f(max(value, 0.0), f32(value > 0.0));
    } else if above.activation == SILU {
        let gate = 1.0 / (1.0 + exp(min(-value, 30.0)));
        bent = vec2f(value * gate, gate + value * gate * (1.0 - gate));
    }
    values[at] = bent.x;
    if p.keeps_slopes == 1u {
        slopes[at] = bent.y;
    }
}

fn work(group: u32, thread: u32) {
    for (var layer = 0u; layer < p.layers; layer++) {
        enter(layer);
        multiply_rows(ProductShape(p.rows, p.levels[layer + 1u].width, p.levels[layer].width, true, false), group, thread);
    }
}

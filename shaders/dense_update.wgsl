// kernels::DenseUpdate: the weights' gradient and their Adam step in one, so the gradient is never stored. The
// workgroups cover one layer after another. The bias is the last row of the weights, and its input is 1.

@group(0) @binding(1) var<storage, read> values: array<f32>;
@group(0) @binding(2) var<storage, read> gradients: array<f32>;
@group(0) @binding(3) var<storage, read_write> weights: array<f32>;
@group(0) @binding(4) var<storage, read_write> first_moments: array<f32>;
@group(0) @binding(5) var<storage, read_write> second_moments: array<f32>;

fn left_at(row: u32, depth: u32) -> f32 {
    return select(values[below.values + depth * below.width + min(row, below.width - 1u)], 1.0, row == below.width);
}

fn right_at(depth: u32, column: u32) -> f32 {
    return gradients[above.values + depth * above.width + column];
}

fn finish(row: u32, column: u32, gradient: f32) {
    let at = above.weights + row * above.width + column;
    let first = p.first_decay * first_moments[at] + (1.0 - p.first_decay) * gradient;
    let second = p.second_decay * second_moments[at] + (1.0 - p.second_decay) * gradient * gradient;
    first_moments[at] = first;
    second_moments[at] = second;
    weights[at] -= p.rate * first / (sqrt(second) + p.epsilon);
}

fn shape_of(layer: u32) -> ProductShape {
    return ProductShape(p.levels[layer].width + 1u, p.levels[layer + 1u].width, p.rows, false, false);
}

fn work(group: u32, thread: u32) {
    var tile = group;
    var layer = 0u;
    for (; layer + 1u < p.layers; layer++) {
        let shape = shape_of(layer);
        let tiles = tiles_over(shape.rows) * tiles_over(shape.columns);
        if tile < tiles {
            break;
        }
        tile -= tiles;
    }
    enter(layer);
    multiply_numbered_tile(shape_of(layer), tile, thread);
}

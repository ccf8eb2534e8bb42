// kernels::Product: output = left * right, either of which may be stored transposed.

struct Parameters {
    rows: u32,
    columns: u32,
    depth: u32,
    accumulate: u32,
    left_row_step: u32,
    left_depth_step: u32,
    right_depth_step: u32,
    right_column_step: u32,
}

@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read> left: array<f32>;
@group(0) @binding(2) var<storage, read> right: array<f32>;
@group(0) @binding(3) var<storage, read_write> output: array<f32>;

fn work(group: u32, thread: u32) {
    multiply_numbered_tile(ProductShape(p.rows, p.columns, p.depth, p.left_depth_step == 1u, p.right_depth_step == 1u), group, thread);
}

fn left_at(row: u32, depth: u32) -> f32 {
    return left[row * p.left_row_step + depth * p.left_depth_step];
}

fn right_at(depth: u32, column: u32) -> f32 {
    return right[depth * p.right_depth_step + column * p.right_column_step];
}

fn finish(row: u32, column: u32, sum: f32) {
    let at = row * p.columns + column;
    if p.accumulate == 1u {
        output[at] += sum;
    } else {
        output[at] = sum;
    }
}

// kernels::PairDistances: |a|² + |b|² - 2ab for each anchor and each partner.

struct Parameters {
    pairs: u32,
    columns: u32,
    start: u32,
}

@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read> batch: array<f32>;
@group(0) @binding(2) var<storage, read> indices: array<u32>;
@group(0) @binding(3) var<storage, read> squares: array<f32>;
@group(0) @binding(4) var<storage, read_write> distances: array<f32>;

fn work(group: u32, thread: u32) {
    multiply_numbered_tile(ProductShape(p.pairs, p.pairs, p.columns, true, true), group, thread);
}

fn left_at(row: u32, depth: u32) -> f32 {
    return batch[row * p.columns + depth];
}

fn right_at(depth: u32, column: u32) -> f32 {
    return batch[(p.pairs + column) * p.columns + depth];
}

fn finish(row: u32, column: u32, sum: f32) {
    let both = squares[indices[p.start + row]] + squares[indices[p.start + p.pairs + column]];
    distances[row * p.pairs + column] = max(both - 2.0 * sum, 0.0);
}

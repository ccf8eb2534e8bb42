// What the dense kernels share: see kernels/stack.rs.

// kernels::Level
struct Level {
    width: u32,
    activation: u32,
    values: u32,
    weights: u32,
}

struct Parameters {
    rows: u32,
    layers: u32,
    // kernels::stack::Settings
    across: u32,
    keeps_slopes: u32,
    rate: f32,
    first_decay: f32,
    second_decay: f32,
    epsilon: f32,
    levels: array<Level, 14>,
}

// kernels::Activation
const LINEAR = 0u;
const RELU = 1u;
const SILU = 2u;

@group(0) @binding(0) var<uniform> p: Parameters;

// The two sides of the layer at hand.
var<private> below: Level;
var<private> above: Level;

fn enter(layer: u32) {
    below = p.levels[layer];
    above = p.levels[layer + 1u];
}

// A workgroup's share of one layer. Its rows are complete afterwards if `across` is 1.
fn multiply_rows(shape: ProductShape, group: u32, thread: u32) {
    for (var first = group % p.across * SIDE; first < shape.columns; first += p.across * SIDE) {
        multiply_tile(shape, group / p.across * SIDE, first, thread);
        workgroupBarrier();
    }
    storageBarrier();
}


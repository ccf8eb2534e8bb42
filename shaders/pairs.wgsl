// What the two passes over a batch's pairs share: see kernels/pair_survey.rs.

struct Parameters {
    pairs: u32,
    // kernels::PairWeights
    repulsion: f32,
    tilt: f32,
    arrangement: f32,
    compactness: f32,
}

// kernels::Survey
struct Survey {
    crowding: f32,
    tilt: f32,
    by_data: f32,
    by_map: f32,
    offset: f32,
    loss: f32,
}

const ZOOM = 10.0;
const SOFTENING = 0.01;

@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read> codes: array<vec2f>;
@group(0) @binding(2) var<storage, read> distances: array<f32>;


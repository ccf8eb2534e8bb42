// kernels::TsneSplat: counts the points of each cell and sums their offsets in it. Sums of whole numbers do not
// depend on the order, and at 1,024 steps a cell they hold four million points.

struct Parameters {
    rows: u32,
    side: u32,
}

@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read> points: array<vec2f>;
@group(0) @binding(2) var<storage, read> frame: Frame;
@group(0) @binding(3) var<storage, read_write> tallies: array<atomic<u32>>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= p.rows {
        return;
    }
    let place = grid_place(frame, p.side, points[id.x]);
    let at = 3u * (u32(place.y) * p.side + u32(place.x));
    let offset = vec2u(fract(place) * FIXED_POINT);
    atomicAdd(&tallies[at], 1u);
    atomicAdd(&tallies[at + 1u], offset.x);
    atomicAdd(&tallies[at + 2u], offset.y);
}

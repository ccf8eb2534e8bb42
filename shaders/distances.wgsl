// kernels::Distances: a thread sums the squared differences of 4 queries and 8 points in registers, and a
// workgroup covers 32 queries and 64 points.

struct Parameters {
    queries: u32,
    columns: u32,
    // The next three are counted in fours of points.
    points: u32,
    first_point: u32,
    stride: u32,
}

@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read> queries: array<f32>;
@group(0) @binding(2) var<storage, read> panels: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> output: array<vec4f>;

fn squared_gaps(points: vec4f, values: vec4f) -> mat4x4f {
    let gaps = mat4x4f(points - values.x, points - values.y, points - values.z, points - values.w);
    return mat4x4f(gaps[0] * gaps[0], gaps[1] * gaps[1], gaps[2] * gaps[2], gaps[3] * gaps[3]);
}

fn store(query: u32, point: u32, low: vec4f, high: vec4f) {
    if query < p.queries {
        let at = query * p.stride + p.first_point + point;
        output[at] = low;
        output[at + 1u] = high;
    }
}

@compute @workgroup_size(64)
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    // Consecutive workgroups share their points, which then stay in the cache.
    let down = (p.queries + 31u) / 32u;
    let group = workgroup_number(id, grid);
    let query = (group % down) * 32u + (thread / 8u) * 4u;
    let point = (group / down) * 16u + (thread % 8u) * 2u;
    if query >= p.queries || point >= p.points {
        return;
    }
    let rows = min(query + vec4u(0u, 1u, 2u, 3u), vec4u(p.queries - 1u)) * p.columns;
    let start = (point / 8u) * p.columns * 8u + point % 8u;
    var low = mat4x4f();
    var high = mat4x4f();
    for (var column = 0u; column < p.columns; column++) {
        let at = rows + column;
        let values = vec4f(queries[at.x], queries[at.y], queries[at.z], queries[at.w]);
        low += squared_gaps(panels[start + column * 8u], values);
        high += squared_gaps(panels[start + column * 8u + 1u], values);
    }
    store(query, point, low[0], high[0]);
    store(query + 1u, point, low[1], high[1]);
    store(query + 2u, point, low[2], high[2]);
    store(query + 3u, point, low[3], high[3]);
}

// kernels::TsneMove: a thread sums one point's attraction and takes its step.

struct Parameters {
    rows: u32,
    // kernels::TsnePace
    exaggeration: f32,
    rate: f32,
    momentum: f32,
}

// kernels::Edge
struct Edge {
    to: u32,
    weight: f32,
}

@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read> starts: array<u32>;
@group(0) @binding(2) var<storage, read> edges: array<Edge>;
@group(0) @binding(3) var<storage, read> frame: Frame;
@group(0) @binding(4) var<storage, read> repulsion: array<vec4f>;
@group(0) @binding(5) var<storage, read> before: array<vec2f>;
@group(0) @binding(6) var<storage, read_write> motion: array<vec4f>;
@group(0) @binding(7) var<storage, read_write> after: array<vec2f>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let row = id.x;
    if row >= p.rows {
        return;
    }
    var pull = vec2f();
    for (var at = starts[row]; at < starts[row + 1u]; at++) {
        let offset = before[row] - before[edges[at].to];
        pull += edges[at].weight / (1.0 + dot(offset, offset)) * offset;
    }
    let gradient = p.exaggeration * pull - repulsion[row].xy / frame.normaliser;
    let old = motion[row];
    let gains = select((old.zw + 1.0) * 0.8 + 0.01, old.zw + 1.2, gradient * old.xy < vec2f(0.0));
    var velocity = p.momentum * old.xy - p.rate * gains * gradient;
    velocity *= 5.0 / max(length(velocity), 5.0);
    motion[row] = vec4f(velocity, gains - 1.0);
    after[row] = before[row] + velocity;
}

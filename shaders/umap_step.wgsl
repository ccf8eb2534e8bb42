// kernels::UmapStep: a thread moves one point and reads the others where they were, so there are no races.

struct Parameters {
    rows: u32,
    key: u32,
    // kernels::UmapForces
    a: f32,
    b: f32,
    rate: f32,
}

const SLOTS = 32u;
const PULLS = 8u;
const PUSHES = 4u;

@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read> slots: array<u32>;
@group(0) @binding(2) var<storage, read> strengths: array<f32>;
@group(0) @binding(3) var<storage, read> before: array<vec2f>;
@group(0) @binding(4) var<storage, read_write> after: array<vec2f>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let row = id.x;
    if row >= p.rows {
        return;
    }
    let rate = p.rate * strengths[row] / f32(PULLS);
    var place = before[row];
    var bits = draw(p.key, row);
    let first = bits;
    for (var pull = 0u; pull < PULLS; pull++) {
        let offset = place - before[slots[row * SLOTS + (first + pull * (SLOTS / PULLS)) % SLOTS]];
        let square = max(dot(offset, offset), 1e-8);
        let power = p.a * exp(p.b * log(square));
        let force = 2.0 * p.b * power / (square * (1.0 + power));
        place -= 2.0 * rate * clamp(force * offset, vec2f(-4.0), vec2f(4.0));
        for (var push = 0u; push < PUSHES; push++) {
            bits = mix_bits(bits + 1u);
            let other = u32(f32(bits >> 9u) * (f32(p.rows) / 8388608.0));
            let away = place - before[min(other, p.rows - 1u)];
            let far = max(dot(away, away), 1e-8);
            let against = f32(other != row) * 2.0 * p.b / ((0.001 + far) * (1.0 + p.a * exp(p.b * log(far))));
            place += 1.25 * rate * clamp(against * away, vec2f(-4.0), vec2f(4.0));
        }
    }
    after[row] = place;
}

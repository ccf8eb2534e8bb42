// kernels::PairGradient: a workgroup sums one anchor's row, or one partner's column, of the pair matrix.

@group(0) @binding(3) var<storage, read> surveys: array<Survey>;
@group(0) @binding(4) var<storage, read_write> gradient: array<vec2f>;
@group(0) @binding(5) var<storage, read_write> losses: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let count = f32(p.pairs);
    var crowding = 0.0;
    for (var anchor = thread; anchor < p.pairs; anchor += 64u) {
        crowding += surveys[anchor].crowding;
    }
    crowding = group_sum(thread, vec4f(crowding)).x / count + 1e-12;

    let is_anchor = id.x < p.pairs;
    var sum = vec2f();
    for (var other = thread; other < p.pairs; other += 64u) {
        let anchor = select(other, id.x, is_anchor);
        let partner = select(id.x % p.pairs, other, is_anchor);
        let survey = surveys[anchor];
        let offset = ZOOM * (codes[anchor] - codes[p.pairs + partner]);
        let square = dot(offset, offset);
        let in_data = distances[anchor * p.pairs + partner];
        let q = 1.0 / (1.0 + square);
        let push = p.repulsion / crowding * q * q * (1.0 - p.tilt + survey.tilt * in_data);
        let local = select(-push, count * q, anchor == partner);
        let global = (survey.by_data * in_data + survey.offset) * inverseSqrt(square + SOFTENING) + survey.by_map;
        sum += (local + 0.5 * global + p.compactness) * offset;
    }
    let total = group_sum(thread, vec4f(sum, 0.0, 0.0)).xy * (2.0 * ZOOM / (count * count));
    if thread == 0u {
        gradient[id.x] = select(-total, total, is_anchor);
        if is_anchor {
            losses[id.x] += (surveys[id.x].loss + p.repulsion * log(crowding)) / count;
        }
    }
}

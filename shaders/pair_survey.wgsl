// kernels::PairSurvey: a workgroup sums over one anchor's row of the pair matrix.

@group(0) @binding(3) var<storage, read_write> surveys: array<Survey>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let anchor = id.x;
    var firsts = vec4f();
    var seconds = vec4f();
    for (var partner = thread; partner < p.pairs; partner += 64u) {
        let offset = ZOOM * (codes[anchor] - codes[p.pairs + partner]);
        let square = dot(offset, offset);
        let on_map = sqrt(square + SOFTENING);
        let in_data = distances[anchor * p.pairs + partner];
        let q = f32(partner != anchor) / (1.0 + square);
        firsts += vec4f(on_map, in_data, q, q * in_data);
        seconds += vec4f(square + SOFTENING, in_data * in_data, on_map * in_data, 0.0);
    }
    let count = f32(p.pairs);
    let means = group_sum(thread, firsts) / count;
    let moments = group_sum(thread, seconds).xyz / count;
    if thread == 0u {
        let variances = max(moments.xy - means.xy * means.xy, 1e-4 * moments.xy + 1e-12);
        let per_spreads = inverseSqrt(variances.x) * inverseSqrt(variances.y);
        let correlation = (moments.z - means.x * means.y) * per_spreads;
        let tilt = p.tilt / (means.y + 1e-12);
        let by_data = -p.arrangement * per_spreads;
        let by_map = p.arrangement * correlation / variances.x;
        let own = ZOOM * (codes[anchor] - codes[p.pairs + anchor]);
        surveys[anchor] = Survey(
            (1.0 - p.tilt) * means.z + tilt * means.w,
            tilt,
            by_data,
            by_map,
            -by_data * means.y - by_map * means.x,
            log(1.0 + dot(own, own)) + p.arrangement * (1.0 - correlation) + p.compactness * moments.x,
        );
    }
}

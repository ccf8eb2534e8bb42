// kernels::Corank: a workgroup sums one point's rank errors in a fixed order, and bins its pairs of ranks.
//
// A dispatch covers at most 2^25 pairs, so no count overflows.

struct Parameters {
    points: u32,
    stride: u32,
    k: u32,
}

@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read> data_ranks: array<u32>;
@group(0) @binding(2) var<storage, read> map_ranks: array<u32>;
@group(0) @binding(3) var<storage, read> bin_of: array<u32>;
@group(0) @binding(4) var<storage, read_write> errors: array<mat2x4f>;
@group(0) @binding(5) var<storage, read_write> counts: array<atomic<u32>>;

const THREADS = 128u;
// kernels::RANK_BINS
const BINS = 52u;
var<workgroup> own_counts: array<atomic<u32>, BINS * BINS>;
var<workgroup> sums: array<mat2x4f, THREADS>;

fn rank_errors(in_data: u32, in_map: u32) -> vec4f {
    let ranks = vec2f(f32(in_data), f32(in_map));
    let counted = vec2(in_map <= p.k, in_data <= p.k);
    let beyond = max(ranks - f32(p.k), vec2f());
    return select(vec4f(), vec4f(beyond, abs(ranks.x - ranks.y) / ranks.yx), counted.xyxy);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    var sum = mat2x4f();
    for (var point = thread; point < p.points; point += THREADS) {
        let in_data = data_ranks[id.x * p.stride + point];
        let in_map = map_ranks[id.x * p.stride + point];
        if in_data > 0u {
            sum += mat2x4f(rank_errors(in_data, in_map), rank_errors(p.points - in_map, p.points - in_data));
            atomicAdd(&own_counts[bin_of[in_data] * BINS + bin_of[in_map]], 1u);
        }
    }
    sums[thread] = sum;
    for (var gap = THREADS / 2u; gap > 0u; gap /= 2u) {
        workgroupBarrier();
        if thread < gap {
            sums[thread] += sums[thread + gap];
        }
    }
    if thread == 0u {
        errors[id.x] = sums[0];
    }
    for (var cell = thread; cell < BINS * BINS; cell += THREADS) {
        let count = atomicLoad(&own_counts[cell]);
        if count > 0u {
            atomicAdd(&counts[cell], count);
        }
    }
}

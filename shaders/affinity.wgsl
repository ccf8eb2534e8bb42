// kernels::Affinity: a thread bisects, on a logarithmic scale, for the sharpness of one row's kernel.

struct Parameters {
    rows: u32,
    k: u32,
    // 1 for a Gaussian of a given entropy, 0 for UMAP's exponential of a given sum.
    gaussian: u32,
    goal: f32,
}

@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read> distances: array<f32>;
@group(0) @binding(2) var<storage, read_write> weights: array<f32>;

@compute @workgroup_size(64)
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let row = workgroup_number(id, grid) * 64u + thread;
    if row >= p.rows {
        return;
    }
    let start = row * p.k;
    let end = start + p.k;
    let gaussian = p.gaussian == 1u;
    let furthest = max(distances[end - 1u], 1e-30);
    var nearest = distances[start] / furthest;
    for (var at = start; at < end; at++) {
        let relative = distances[at] / furthest;
        if nearest == 0.0 && !gaussian {
            nearest = relative;
        }
        weights[at] = (relative - nearest) * select(1.0, relative + nearest, gaussian);
    }

    var exponent = 8.0;
    var stride = 8.0;
    for (var halving = 0u; halving < 20u; halving++) {
        let sharpness = exp(exponent);
        var sum = 0.0;
        var energy = 0.0;
        for (var at = start; at < end; at++) {
            let scaled = min(sharpness * weights[at], 60.0);
            let weight = exp(-scaled);
            sum += weight;
            energy += weight * scaled;
        }
        exponent += select(-stride, stride, select(sum, log(sum) + energy / sum, gaussian) > p.goal);
        stride *= 0.5;
    }

    var sum = 0.0;
    for (var at = start; at < end; at++) {
        weights[at] = exp(-min(exp(exponent) * weights[at], 60.0));
        sum += weights[at];
    }
    for (var at = start; gaussian && at < end; at++) {
        weights[at] /= sum;
    }
}

// kernels::CrossEntropy: a thread for each row. There are few classes.

struct Parameters {
    rows: u32,
    classes: u32,
    start: u32,
}

@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read> logits: array<f32>;
@group(0) @binding(2) var<storage, read> labels: array<u32>;
@group(0) @binding(3) var<storage, read> indices: array<u32>;
@group(0) @binding(4) var<storage, read_write> gradient: array<f32>;
@group(0) @binding(5) var<storage, read_write> losses: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let row = id.x;
    if row >= p.rows {
        return;
    }
    let first = row * p.classes;
    let label = labels[indices[p.start + row]];
    var largest = logits[first];
    for (var at = 1u; at < p.classes; at++) {
        largest = max(largest, logits[first + at]);
    }
    var sum = 0.0;
    for (var at = 0u; at < p.classes; at++) {
        sum += exp(max(logits[first + at] - largest, -30.0));
    }
    for (var at = 0u; at < p.classes; at++) {
        let chance = exp(max(logits[first + at] - largest, -30.0)) / sum;
        gradient[first + at] = (chance - f32(at == label)) / f32(p.rows);
    }
    losses[row] += (log(sum) + largest - logits[first + label]) / f32(p.rows);
}

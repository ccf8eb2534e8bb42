// kernels::SquaredError: a workgroup for each row.

struct Parameters {
    rows: u32,
    columns: u32,
    weight: f32,
}

@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read> output: array<f32>;
@group(0) @binding(2) var<storage, read> wanted: array<f32>;
@group(0) @binding(3) var<storage, read_write> gradient: array<f32>;
@group(0) @binding(4) var<storage, read_write> losses: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let share = p.weight / f32(p.rows);
    var squares = 0.0;
    for (var column = thread; column < p.columns; column += 64u) {
        let at = id.x * p.columns + column;
        let error = output[at] - wanted[at];
        gradient[at] = 2.0 * share * error;
        squares += error * error;
    }
    let total = group_sum(thread, vec4f(squares)).x;
    if thread == 0u {
        losses[id.x] += share * total;
    }
}

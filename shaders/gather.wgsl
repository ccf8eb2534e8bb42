// kernels::Gather: copies the wanted rows that lie in this shard to their places in a batch.

struct Parameters {
    first_row: u32,
    shard_rows: u32,
    columns: u32,
    start: u32,
    count: u32,
}

@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read> shard: array<f32>;
@group(0) @binding(2) var<storage, read> indices: array<u32>;
@group(0) @binding(3) var<storage, read_write> output: array<f32>;

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let at = workgroup_number(id, grid) * 256u + thread;
    if at >= p.count * p.columns {
        return;
    }
    // A row of an earlier shard wraps around to a huge number.
    let row = indices[p.start + at / p.columns] - p.first_row;
    if row < p.shard_rows {
        output[at] = shard[row * p.columns + at % p.columns];
    }
}

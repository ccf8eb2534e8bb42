// Sums over a workgroup of 64 threads, in a fixed order. Every thread must call it, and all get the result.

var<workgroup> partial_sums: array<vec4f, 64>;

fn group_sum(thread: u32, value: vec4f) -> vec4f {
    workgroupBarrier();
    partial_sums[thread] = value;
    for (var half = 32u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if thread < half {
            partial_sums[thread] += partial_sums[thread + half];
        }
    }
    workgroupBarrier();
    return partial_sums[0];
}


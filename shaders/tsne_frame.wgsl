// kernels::TsneFrame: one workgroup finds the map's bounds and sums the points' shares of the normaliser.

@group(0) @binding(0) var<uniform> rows: u32;
@group(0) @binding(1) var<storage, read> points: array<vec2f>;
@group(0) @binding(2) var<storage, read> repulsion: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> frame: Frame;

// The largest x, y, -x and -y.
var<workgroup> bounds: array<vec4f, 256>;
var<workgroup> sums: array<f32, 256>;

@compute @workgroup_size(256)
fn main(@builtin(local_invocation_index) thread: u32) {
    var bound = vec4f(points[0], -points[0]);
    var sum = 0.0;
    for (var row = thread; row < rows; row += 256u) {
        bound = max(bound, vec4f(points[row], -points[row]));
        sum += repulsion[row].z;
    }
    bounds[thread] = bound;
    sums[thread] = sum;
    for (var half = 128u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if thread < half {
            bounds[thread] = max(bounds[thread], bounds[thread + half]);
            sums[thread] += sums[thread + half];
        }
    }
    if thread == 0u {
        let size = bounds[0].xy + bounds[0].zw;
        let span = max(max(size.x, size.y), 1e-6);
        frame = Frame(-bounds[0].z - 0.02 * span, -bounds[0].w - 0.02 * span, 1.04 * span, max(sums[0], 1e-6));
    }
}

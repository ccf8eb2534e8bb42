// The matrix product shared by the dense kernels. A kernel supplies `work`, `left_at`, `right_at` and `finish`, so
// its bias, activation or update runs on each sum before that leaves the workgroup.
//
// Batches are small, and a large tile would leave most of a GPU idle. So a workgroup makes only 32 x 32 values
// and splits the depth four ways: 4 slices of 8 x 8 threads, each thread with 4 x 4 sums in registers. The two
// staged blocks of 64 x 32 values fill WebGPU's default 16 KiB exactly, and the same memory then adds up the
// slices in a fixed order.

const SIDE = 32u;
const STAGED_DEPTH = 64u;

struct ProductShape {
    rows: u32,
    columns: u32,
    depth: u32,
    // Whether values that follow each other in depth are neighbours in memory.
    left_along_depth: bool,
    right_along_depth: bool,
}

// Four rows (first half) or four columns (second half) at one depth.
var<workgroup> staged: array<vec4f, 1024>;

// The exclusive or spreads both orders of writing over the memory banks.
fn staged_place(level: u32, quad: u32) -> u32 {
    return level * 8u + (quad ^ (level & 7u));
}

// Which level and quad a thread loads, such that neighbouring threads read neighbouring addresses.
fn staged_item(item: u32, along_depth: bool) -> vec2u {
    return select(vec2u(item / 8u, item % 8u), vec2u(item % STAGED_DEPTH, item / STAGED_DEPTH), along_depth);
}

fn tiles_over(length: u32) -> u32 {
    return (length + SIDE - 1u) / SIDE;
}

fn multiply_numbered_tile(shape: ProductShape, tile: u32, thread: u32) {
    multiply_tile(shape, tile / tiles_over(shape.columns) * SIDE, tile % tiles_over(shape.columns) * SIDE, thread);
}

fn multiply_tile(shape: ProductShape, top: u32, first: u32, thread: u32) {
    let slice = thread / 64u;
    let row_quad = thread / 8u % 8u;
    let column_quad = thread % 8u;
    let offsets = vec4u(0u, 1u, 2u, 3u);

    var sums0 = vec4f();
    var sums1 = vec4f();
    var sums2 = vec4f();
    var sums3 = vec4f();
    for (var base = 0u; base < shape.depth; base += STAGED_DEPTH) {
        let levels = min(STAGED_DEPTH, shape.depth - base);
        for (var item = thread; item < 512u; item += 256u) {
            // Rows and columns past the edge repeat the last one, and their sums are dropped.
            let l = staged_item(item, shape.left_along_depth);
            if l.x < levels {
                let rows = min(offsets + top + l.y * 4u, vec4u(shape.rows - 1u));
                let at = base + l.x;
                staged[staged_place(l.x, l.y)] =
                    vec4f(left_at(rows.x, at), left_at(rows.y, at), left_at(rows.z, at), left_at(rows.w, at));
            }
            let r = staged_item(item, shape.right_along_depth);
            if r.x < levels {
                let columns = min(offsets + first + r.y * 4u, vec4u(shape.columns - 1u));
                let at = base + r.x;
                staged[512u + staged_place(r.x, r.y)] = vec4f(
                    right_at(at, columns.x), right_at(at, columns.y), right_at(at, columns.z), right_at(at, columns.w));
            }
        }
        workgroupBarrier();
        for (var level = slice; level < levels; level += 4u) {
            let of_rows = staged[staged_place(level, row_quad)];
            let of_columns = staged[512u + staged_place(level, column_quad)];
            sums0 += of_rows.x * of_columns;
            sums1 += of_rows.y * of_columns;
            sums2 += of_rows.z * of_columns;
            sums3 += of_rows.w * of_columns;
        }
        workgroupBarrier();
    }

    let place = slice * 256u + row_quad * 32u + column_quad;
    staged[place] = sums0;
    staged[place + 8u] = sums1;
    staged[place + 16u] = sums2;
    staged[place + 24u] = sums3;
    workgroupBarrier();
    let sums = staged[thread] + staged[256u + thread] + staged[512u + thread] + staged[768u + thread];
    let row = top + thread / 8u;
    let column = first + column_quad * 4u;
    if row < shape.rows {
        if column < shape.columns { finish(row, column, sums.x); }
        if column + 1u < shape.columns { finish(row, column + 1u, sums.y); }
        if column + 2u < shape.columns { finish(row, column + 2u, sums.z); }
        if column + 3u < shape.columns { finish(row, column + 3u, sums.w); }
    }
}

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    work(workgroup_number(id, grid), thread);
}


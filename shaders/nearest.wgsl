// kernels::Nearest: a thread takes one query through its cells, sixteen points at a time.
//
// Queries arrive sorted by their nearest cell, so neighbouring threads mostly read the same panels. A list is
// stored nearest first. Read backwards that is a heap with the worst point on top, so a new point costs log k
// steps, and one heap sort at the end restores the order.

struct Parameters {
    queries: u32,
    columns: u32,
    k: u32,
    probes_each: u32,
    first_visit: u32,
    end_visit: u32,
    first_cell: u32,
    cells: u32,
}

// kernels::Found
struct Found {
    index: u32,
    squared_distance: f32,
}

@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read> queries: array<f32>;
@group(0) @binding(2) var<storage, read> probes: array<Found>;
@group(0) @binding(3) var<storage, read> slots: array<vec2u>;
@group(0) @binding(4) var<storage, read> panels: array<vec4f>;
@group(0) @binding(5) var<storage, read> indices: array<u32>;
@group(0) @binding(6) var<storage, read_write> best: array<Found>;

// Where this thread's list ends: node n of its heap is best[top - n].
var<private> top: u32;
var<private> worst: Found;
var<private> changed: bool;

fn nearer(a: Found, b: Found) -> bool {
    return a.squared_distance < b.squared_distance || (a.squared_distance == b.squared_distance && a.index < b.index);
}

fn replace_top(found: Found, size: u32) {
    var node = 0u;
    for (var child = 1u; child < size; child = 2u * node + 1u) {
        if child + 1u < size && nearer(best[top - child], best[top - child - 1u]) {
            child += 1u;
        }
        if !nearer(found, best[top - child]) {
            break;
        }
        best[top - node] = best[top - child];
        node = child;
    }
    best[top - node] = found;
}

fn offer(distances: vec4f, slot: u32, end: u32) {
    if any(distances <= vec4f(worst.squared_distance)) {
        for (var lane = 0u; lane < 4u && slot + lane < end; lane++) {
            let found = Found(indices[slot + lane], distances[lane]);
            if nearer(found, worst) {
                replace_top(found, p.k);
                worst = best[top];
                changed = true;
            }
        }
    }
}

fn visit(query: u32, cell: vec2u) {
    for (var slot = cell.x; slot < cell.y; slot += 16u) {
        var a = vec4f();
        var b = vec4f();
        var c = vec4f();
        var d = vec4f();
        let start = (slot / 32u) * p.columns * 8u + (slot % 32u) / 4u;
        for (var column = 0u; column < p.columns; column++) {
            let value = queries[query * p.columns + column];
            let at = start + column * 8u;
            let gaps = mat4x4f(panels[at] - value, panels[at + 1u] - value, panels[at + 2u] - value, panels[at + 3u] - value);
            a += gaps[0] * gaps[0];
            b += gaps[1] * gaps[1];
            c += gaps[2] * gaps[2];
            d += gaps[3] * gaps[3];
        }
        offer(a, slot, cell.y);
        offer(b, slot + 4u, cell.y);
        offer(c, slot + 8u, cell.y);
        offer(d, slot + 12u, cell.y);
    }
}

fn restore_order() {
    for (var size = p.k - 1u; size > 0u; size--) {
        let last = best[top - size];
        best[top - size] = best[top];
        replace_top(last, size);
    }
    let first = top + 1u - p.k;
    for (var place = 0u; place < p.k / 2u; place++) {
        let other = best[first + place];
        best[first + place] = best[top - place];
        best[top - place] = other;
    }
}

@compute @workgroup_size(64)
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let query = workgroup_number(id, grid) * 64u + thread;
    if query >= p.queries {
        return;
    }
    top = (query + 1u) * p.k - 1u;
    worst = best[top];
    changed = false;
    for (var place = p.first_visit; place < p.end_visit; place++) {
        var cell = place;
        if p.probes_each > 0u {
            cell = probes[query * p.probes_each + place].index;
        }
        // A cell of an earlier shard wraps around to a huge number.
        if cell - p.first_cell < p.cells {
            visit(query, slots[cell - p.first_cell]);
        }
    }
    if changed {
        restore_order();
    }
}

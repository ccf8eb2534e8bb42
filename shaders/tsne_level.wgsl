// kernels::TsneLevel: a thread makes one cell of a level, from the tallies or from its four children.

struct Parameters {
    side: u32,
    finest: u32,
}

@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read_write> tallies: array<u32>;
@group(0) @binding(2) var<storage, read_write> pyramid: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= p.side * p.side {
        return;
    }
    let cell = vec2u(id.x % p.side, id.x / p.side);
    var mass = 0.0;
    var centre = vec2f();
    if p.side == p.finest {
        let at = 3u * id.x;
        mass = f32(tallies[at]);
        let offsets = vec2f(f32(tallies[at + 1u]), f32(tallies[at + 2u]));
        centre = vec2f(cell) + (offsets / max(mass, 1.0) + 0.5) / FIXED_POINT;
        tallies[at] = 0u;
        tallies[at + 1u] = 0u;
        tallies[at + 2u] = 0u;
    } else {
        let width = line_width(2u * p.side);
        let first = level_start(2u * p.side) + (2u * cell.y + BORDER) * 3u * width + 2u * cell.x + BORDER;
        for (var child = 0u; child < 4u; child++) {
            let at = first + child / 2u * 3u * width + child % 2u;
            mass += pyramid[at];
            centre += pyramid[at] * vec2f(pyramid[at + width], pyramid[at + 2u * width]);
        }
        centre /= max(mass, 1.0);
    }
    let width = line_width(p.side);
    let at = level_start(p.side) + (cell.y + BORDER) * 3u * width + cell.x + BORDER;
    pyramid[at] = mass;
    pyramid[at + width] = centre.x;
    pyramid[at + 2u * width] = centre.y;
}

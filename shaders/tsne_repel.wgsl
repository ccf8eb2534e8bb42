// kernels::TsneRepel: a thread sums one point's repulsion over 6 x 6 cells of each level.

struct Parameters {
    rows: u32,
    finest: u32,
}

@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read> points: array<vec2f>;
@group(0) @binding(2) var<storage, read> frame: Frame;
@group(0) @binding(3) var<storage, read> pyramid: array<f32>;
@group(0) @binding(4) var<storage, read_write> repulsion: array<vec4f>;

fn push(place: vec2f, mass: f32, centre: vec2f, cell_width: f32) -> vec3f {
    let away = (place - centre) * cell_width;
    let q = 1.0 / (1.0 + dot(away, away));
    return mass * q * vec3f(q * away, 1.0);
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= p.rows {
        return;
    }
    let place = grid_place(frame, p.finest, points[id.x]);
    let cell_width = frame.width / f32(p.finest);
    var sum = vec3f();
    var start = 0u;
    for (var side = 4u; side <= p.finest; side *= 2u) {
        let width = line_width(side);
        let cell = vec2u(place) / (p.finest / side);
        let own = cell % 2u + BORDER;
        let corner = start + (cell.y - cell.y % 2u) * 3u * width + cell.x - cell.x % 2u;
        let near = select(1, 0, side == p.finest);
        for (var line = 0u; line < 6u; line++) {
            for (var column = 0u; column < 6u; column++) {
                let at = corner + line * 3u * width + column;
                if max(abs(i32(line) - i32(own.y)), abs(i32(column) - i32(own.x))) > near {
                    sum += push(place, pyramid[at], vec2f(pyramid[at + width], pyramid[at + 2u * width]), cell_width);
                }
            }
        }
        if side == p.finest {
            let at = corner + own.y * 3u * width + own.x;
            let centre = vec2f(pyramid[at + width], pyramid[at + 2u * width]);
            let others = pyramid[at] - 1.0;
            sum += push(place, others, centre + (centre - place) / max(others, 1.0), cell_width);
        }
        start += 3u * width * (side + 2u * BORDER);
    }
    repulsion[id.x] = vec4f(sum, 0.0);
}

// The pyramid of grids that t-SNE's shaders share: see kernels/tsne_grid.rs.

// kernels::Frame
struct Frame {
    x: f32,
    y: f32,
    width: f32,
    normaliser: f32,
}

const BORDER = 2u;
const FIXED_POINT = 1024.0;

// A point's place on the finest grid, in cells.
fn grid_place(frame: Frame, side: u32, point: vec2f) -> vec2f {
    return clamp((point - vec2f(frame.x, frame.y)) * (f32(side) / frame.width), vec2f(0.0), vec2f(f32(side) - 0.001));
}

// Levels are stored from the coarsest, whose side is 4. Each line of cells holds its masses, its xs, then its ys.
fn line_width(side: u32) -> u32 {
    return side + 2u * BORDER + 2u;
}

fn level_start(side: u32) -> u32 {
    var start = 0u;
    for (var coarser = 4u; coarser < side; coarser *= 2u) {
        start += 3u * line_width(coarser) * (coarser + 2u * BORDER);
    }
    return start;
}


//! t-SNE's repulsion in O(N log N), on a pyramid of grids whose cells hold a mass and its centre.
//!
//! At each level a point meets the 6 x 6 cells that make up its parent's neighbourhood, except the 3 x 3 around
//! itself, which the next level refines. Unlike a quadtree, that is the same work for every point.

use bytemuck::{Pod, Zeroable};

use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader, uniform};

pub const FRAME: Shader = shader!("tsne_frame", "tsne_grid");
pub const SPLAT: Shader = shader!("tsne_splat", "tsne_grid");
pub const LEVEL: Shader = shader!("tsne_level", "tsne_grid");

/// Empty cells around each level, so that no visit needs a bounds check.
pub(super) const BORDER: usize = 2;
const FIXED_POINT: f32 = 1024.0;

/// The square that the grids cover, and the sum of 1 / (1 + d²) over all pairs.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Frame {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub normaliser: f32,
}

impl Frame {
    #[inline(always)]
    pub(super) fn place(&self, side: usize, [x, y]: [f32; 2]) -> [f32; 2] {
        let (cells, last) = (side as f32 / self.width, side as f32 - 0.001);
        [((x - self.x) * cells).clamp(0.0, last), ((y - self.y) * cells).clamp(0.0, last)]
    }
}

/// Two spare cells let the CPU load eight at a time.
pub(super) fn line_width(side: usize) -> usize {
    side + 2 * BORDER + 2
}

/// The values in all levels up to the one of this side.
pub fn pyramid_len(side: usize) -> usize {
    (2..=side.ilog2()).map(|level| 3 * line_width(1 << level) * ((1 << level) + 2 * BORDER)).sum()
}

/// Fits the frame around the points, with a margin for their next step.
pub struct TsneFrame<'a> {
    pub points: &'a Buffer,
    pub repulsion: &'a Buffer<[f32; 4]>,
    pub frame: &'a Buffer<Frame>,
}

impl Kernel for TsneFrame<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        Dispatch {
            shader: &FRAME,
            parameters: uniform(self.repulsion.len() as u32),
            reads: vec![self.points.storage(), self.repulsion.storage()],
            writes: vec![self.frame.storage()],
            workgroups: 1,
        }
    }

    fn run_on_cpu(&self) {
        let [left, bottom, right, top] = crate::plane::bounds(self.points.host().as_chunks().0);
        let span = (right - left).max(top - bottom).max(1e-6);
        let sum: f64 = self.repulsion.host().iter().map(|push| f64::from(push[2])).sum();
        let (x, y) = (left - 0.02 * span, bottom - 0.02 * span);
        self.frame.host_mut()[0] = Frame { x, y, width: 1.04 * span, normaliser: (sum as f32).max(1e-6) };
    }
}

/// Adds each point to its cell of the finest grid.
pub struct TsneSplat<'a> {
    pub side: usize,
    pub points: &'a Buffer,
    pub frame: &'a Buffer<Frame>,
    pub tallies: &'a Buffer<[u32; 3]>,
}

impl Kernel for TsneSplat<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        Dispatch {
            shader: &SPLAT,
            parameters: uniform([self.points.len() as u32 / 2, self.side as u32]),
            reads: vec![self.points.storage(), self.frame.storage()],
            writes: vec![self.tallies.storage()],
            workgroups: (self.points.len() / 2).div_ceil(64),
        }
    }

    fn run_on_cpu(&self) {
        let (frame, mut tallies) = (self.frame.host()[0], self.tallies.host_mut());
        for &point in self.points.host().as_chunks().0 {
            let [x, y] = frame.place(self.side, point).map(|place| (place * FIXED_POINT) as u32);
            let (steps, side) = (FIXED_POINT as u32, self.side as u32);
            let tally = &mut tallies[(y / steps * side + x / steps) as usize];
            *tally = [tally[0] + 1, tally[1] + x % steps, tally[2] + y % steps];
        }
    }
}

/// Makes one level of the pyramid. The finest empties the tallies; the others need the level below.
pub struct TsneLevel<'a> {
    pub side: usize,
    pub finest: usize,
    pub tallies: &'a Buffer<[u32; 3]>,
    pub pyramid: &'a Buffer,
}

impl Kernel for TsneLevel<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        Dispatch {
            shader: &LEVEL,
            parameters: uniform([self.side as u32, self.finest as u32]),
            reads: Vec::new(),
            writes: vec![self.tallies.storage(), self.pyramid.storage()],
            workgroups: (self.side * self.side).div_ceil(64),
        }
    }

    fn run_on_cpu(&self) {
        let (side, mut tallies, mut pyramid) = (self.side, self.tallies.host_mut(), self.pyramid.host_mut());
        let (level, finer) = pyramid.split_at_mut(pyramid_len(side));
        let (width, below) = (line_width(side), line_width(2 * side));
        let lines = level[pyramid_len(side / 2)..].chunks_exact_mut(3 * width).skip(BORDER).take(side);
        for (y, line) in lines.enumerate() {
            for x in 0..side {
                let [mut mass, mut centre_x, mut centre_y] = [0.0; 3];
                if side == self.finest {
                    [mass, centre_x, centre_y] =
                        std::mem::take(&mut tallies[y * side + x]).map(|sum| sum as f32);
                    centre_x = x as f32 + (centre_x / mass.max(1.0) + 0.5) / FIXED_POINT;
                    centre_y = y as f32 + (centre_y / mass.max(1.0) + 0.5) / FIXED_POINT;
                } else {
                    let first = (2 * y + BORDER) * 3 * below + 2 * x + BORDER;
                    for at in [first, first + 1, first + 3 * below, first + 3 * below + 1] {
                        mass += finer[at];
                        centre_x += finer[at] * finer[at + below];
                        centre_y += finer[at] * finer[at + 2 * below];
                    }
                    (centre_x, centre_y) = (centre_x / mass.max(1.0), centre_y / mass.max(1.0));
                }
                let at = x + BORDER;
                (line[at], line[at + width], line[at + 2 * width]) = (mass, centre_x, centre_y);
            }
        }
    }
}

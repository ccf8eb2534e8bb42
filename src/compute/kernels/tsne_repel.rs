use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::tsne_grid::{BORDER, Frame, line_width};
use crate::compute::cpu::with_simd;
use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader, uniform};

pub const SHADER: Shader = shader!("tsne_repel", "tsne_grid");

/// For each point, Σ q² (y − y') and Σ q over the others, with q = 1 / (1 + d²). See `tsne_grid.rs`.
pub struct TsneRepel<'a> {
    pub finest: usize,
    pub points: &'a Buffer,
    pub frame: &'a Buffer<Frame>,
    pub pyramid: &'a Buffer,
    pub repulsion: &'a Buffer<[f32; 4]>,
}

impl Kernel for TsneRepel<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        Dispatch {
            shader: &SHADER,
            parameters: uniform([self.repulsion.len() as u32, self.finest as u32]),
            reads: vec![self.points.storage(), self.frame.storage(), self.pyramid.storage()],
            writes: vec![self.repulsion.storage()],
            workgroups: self.repulsion.len().div_ceil(64),
        }
    }

    fn run_on_cpu(&self) {
        let (points, pyramid) = (self.points.host(), self.pyramid.host());
        let (frame, finest, pyramid) = (self.frame.host()[0], self.finest, &*pyramid);
        let mut repulsion = self.repulsion.host_mut();
        repulsion.par_chunks_mut(256).zip(points.as_chunks().0.par_chunks(256)).for_each(|(pushes, points)| {
            with_simd!(simd => for (push, &point) in pushes.iter_mut().zip(points) {
                *push = repel(simd, pyramid, finest, frame.place(finest, point), frame.width / finest as f32);
            });
        });
    }
}

/// Which of eight cells of a line count: all six, all but three, or all but one, for an even and an odd cell.
const ALL: [f32; 8] = [1., 1., 1., 1., 1., 1., 0., 0.];
const BUT_THREE: [[f32; 8]; 2] = [[1., 0., 0., 0., 1., 1., 0., 0.], [1., 1., 0., 0., 0., 1., 0., 0.]];
const BUT_ONE: [[f32; 8]; 2] = [[1., 1., 0., 1., 1., 1., 0., 0.], [1., 1., 1., 0., 1., 1., 0., 0.]];

#[inline(always)]
fn repel<S: Simd>(simd: S, pyramid: &[f32], finest: usize, [x, y]: [f32; 2], cell_width: f32) -> [f32; 4] {
    let [mut push_x, mut push_y, mut sum] = [f32x8::splat(simd, 0.0); 3];
    let (one, area) = (f32x8::splat(simd, 1.0), cell_width * cell_width);
    let (mut start, mut own) = (0, 0);
    for level in 2..=finest.ilog2() {
        let (side, shift) = (1 << level, finest.ilog2() - level);
        let (width, column, row) = (line_width(side), x as usize >> shift, y as usize >> shift);
        let corner = start + (row & !1) * 3 * width + (column & !1);
        let (near, mask) = if shift == 0 { (0, &BUT_ONE[column % 2]) } else { (1, &BUT_THREE[column % 2]) };
        for line in 0..6 {
            let cells = &pyramid[corner + line * 3 * width..][..2 * width + 8];
            let mask =
                f32x8::from_slice(simd, if line.abs_diff(row % 2 + BORDER) > near { &ALL } else { mask });
            let dx = f32x8::from_slice(simd, &cells[width..][..8]) - x;
            let dy = f32x8::from_slice(simd, &cells[2 * width..]) - y;
            let q = one / (dx.mul_add(dx, dy * dy) * area + 1.0);
            let weighted = f32x8::from_slice(simd, &cells[..8]) * mask * q;
            (push_x, push_y) = ((weighted * q).mul_add(dx, push_x), (weighted * q).mul_add(dy, push_y));
            sum += weighted;
        }
        own = start + (row + BORDER) * 3 * width + column + BORDER;
        start += 3 * width * (side + 2 * BORDER);
    }
    // The point's own cell, without the point.
    let (width, others) = (line_width(finest), pyramid[own] - 1.0);
    let stretch = 1.0 + others.max(1.0).recip();
    let (dx, dy) = ((pyramid[own + width] - x) * stretch, (pyramid[own + 2 * width] - y) * stretch);
    let q = 1.0 / (1.0 + (dx * dx + dy * dy) * area);
    [
        -cell_width * (push_x.reduce_sum() + others * q * q * dx),
        -cell_width * (push_y.reduce_sum() + others * q * q * dy),
        sum.reduce_sum() + others * q,
        0.0,
    ]
}

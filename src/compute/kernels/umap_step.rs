use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use crate::compute::cpu::{exp, ln, with_simd};
use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader, uniform};
use crate::random::{draw, mix};

pub const SHADER: Shader = shader!("umap_step");

/// Each row's edges fill this many slots, in proportion to their weights.
pub const UMAP_SLOTS: usize = 32;
const PULLS: usize = 8;
/// For each pull. Together they weigh as much as UMAP's five negative samples.
const PUSHES: usize = 4;
/// Points that the CPU moves side by side: several vectors, since each move waits for the one before.
const LANES: usize = 64;

/// The curve 1 / (1 + a d^2b), and the step size.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct UmapForces {
    pub a: f32,
    pub b: f32,
    pub rate: f32,
}

/// One epoch of UMAP. Every point makes the same number of moves, scaled by the weight of its edges.
pub struct UmapStep<'a> {
    pub forces: UmapForces,
    pub key: u32,
    pub slots: &'a Buffer<u32>,
    pub strengths: &'a Buffer,
    pub before: &'a Buffer,
    pub after: &'a Buffer,
}

impl Kernel for UmapStep<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        Dispatch {
            shader: &SHADER,
            parameters: [uniform([self.strengths.len() as u32, self.key]), uniform(self.forces)].concat(),
            reads: vec![self.slots.storage(), self.strengths.storage(), self.before.storage()],
            writes: vec![self.after.storage()],
            workgroups: self.strengths.len().div_ceil(64),
        }
    }

    fn run_on_cpu(&self) {
        let (slots, strengths, before) = (self.slots.host(), self.strengths.host(), self.before.host());
        let epoch = Epoch {
            forces: self.forces,
            key: self.key,
            slots: &slots,
            strengths: &strengths,
            before: before.as_chunks().0,
        };
        let mut after = self.after.host_mut();
        let groups = after.as_chunks_mut().0.par_chunks_mut(LANES).enumerate().with_min_len(8);
        groups.for_each(|(group, after)| with_simd!(_ => epoch.advance(group * LANES, after)));
    }
}

struct Epoch<'a> {
    forces: UmapForces,
    key: u32,
    slots: &'a [u32],
    strengths: &'a [f32],
    before: &'a [[f32; 2]],
}

impl Epoch<'_> {
    #[inline(always)]
    fn advance(&self, first_row: usize, after: &mut [[f32; 2]]) {
        let (UmapForces { a, b, rate }, last) = (self.forces, self.before.len() - 1);
        let rows: [usize; LANES] = std::array::from_fn(|lane| (first_row + lane).min(last));
        let rates = rows.map(|row| rate * self.strengths[row] / PULLS as f32);
        let [mut xs, mut ys] = [0, 1].map(|axis| rows.map(|row| self.before[row][axis]));
        let firsts = rows.map(|row| draw(self.key, row as u32));
        let (mut bits, mut others) = (firsts, [0; LANES]);
        let (mut other_xs, mut other_ys) = ([0.0; LANES], [0.0; LANES]);
        for pull in 0..PULLS {
            for lane in 0..LANES {
                let slot = (firsts[lane] as usize % UMAP_SLOTS + pull * (UMAP_SLOTS / PULLS)) % UMAP_SLOTS;
                [other_xs[lane], other_ys[lane]] =
                    self.before[self.slots[rows[lane] * UMAP_SLOTS + slot] as usize];
            }
            for lane in 0..LANES {
                let (dx, dy) = (xs[lane] - other_xs[lane], ys[lane] - other_ys[lane]);
                let square = at_least_tiny(dx * dx + dy * dy);
                let power = a * exp(b * ln(square));
                let force = 2.0 * b * power / (square * (1.0 + power));
                xs[lane] -= 2.0 * rates[lane] * (force * dx).clamp(-4.0, 4.0);
                ys[lane] -= 2.0 * rates[lane] * (force * dy).clamp(-4.0, 4.0);
            }
            for _ in 0..PUSHES {
                for lane in 0..LANES {
                    bits[lane] = mix(bits[lane].wrapping_add(1));
                    let place = (bits[lane] >> 9) as i32 as f32 * (self.before.len() as f32 / 8_388_608.0);
                    // SAFETY: the product lies between 0 and the number of rows.
                    others[lane] = unsafe { place.to_int_unchecked::<i32>() };
                }
                for lane in 0..LANES {
                    [other_xs[lane], other_ys[lane]] = self.before[(others[lane] as usize).min(last)];
                }
                for lane in 0..LANES {
                    let (dx, dy) = (xs[lane] - other_xs[lane], ys[lane] - other_ys[lane]);
                    let square = at_least_tiny(dx * dx + dy * dy);
                    let scale = if others[lane] == (first_row + lane) as i32 { 0.0 } else { 2.0 * b };
                    let force = scale / ((0.001 + square) * (1.0 + a * exp(b * ln(square))));
                    xs[lane] += 1.25 * rates[lane] * (force * dx).clamp(-4.0, 4.0);
                    ys[lane] += 1.25 * rates[lane] * (force * dy).clamp(-4.0, 4.0);
                }
            }
        }
        after.iter_mut().enumerate().for_each(|(lane, place)| *place = [xs[lane], ys[lane]]);
    }
}

#[inline(always)]
fn at_least_tiny(square: f32) -> f32 {
    if square < 1e-8 { 1e-8 } else { square }
}

use rayon::prelude::*;

use crate::compute::cpu::{exp, ln, with_simd};
use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader, uniform};

pub const SHADER: Shader = shader!("affinity");

/// Rows that the CPU calibrates side by side.
const LANES: usize = 16;
/// Keeps weights, and their products, clear of the slow subnormal numbers.
const LARGEST_EXPONENT: f32 = 60.0;

/// How weights fall with distance. The width is found for each row.
#[derive(Debug, Clone, Copy)]
pub enum Falloff {
    /// t-SNE's Gaussian with this perplexity. A row's weights sum to 1.
    Perplexity(f32),
    /// UMAP's exponential: 1 at the nearest distinct row, and summing to log2(k + 1).
    Fuzzy,
}

/// Turns each row's `k` rising distances into weights.
pub struct Affinity<'a> {
    pub distances: &'a Buffer,
    pub k: usize,
    pub falloff: Falloff,
    pub weights: &'a Buffer,
}

impl Affinity<'_> {
    /// Whether the kernel is a Gaussian, and the entropy or sum to reach.
    fn goal(&self) -> (bool, f32) {
        match self.falloff {
            Falloff::Perplexity(perplexity) => (true, perplexity.ln()),
            Falloff::Fuzzy => (false, (self.k as f32 + 1.0).log2()),
        }
    }
}

impl Kernel for Affinity<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        let (rows, (gaussian, goal)) = (self.distances.len() / self.k, self.goal());
        Dispatch {
            shader: &SHADER,
            parameters: uniform([rows as u32, self.k as u32, gaussian.into(), goal.to_bits()]),
            reads: vec![self.distances.storage()],
            writes: vec![self.weights.storage()],
            workgroups: rows.div_ceil(64),
        }
    }

    fn run_on_cpu(&self) {
        let (k, (gaussian, goal)) = (self.k, self.goal());
        let (distances, mut weights) = (self.distances.host(), self.weights.host_mut());
        let groups = weights.par_chunks_mut(LANES * k).zip(distances.par_chunks(LANES * k));
        groups.with_min_len(8).for_each(|(weights, distances)| {
            let mut columns = gaps(distances, k, gaussian);
            let sums = with_simd!(_ => calibrate(&mut columns, gaussian, goal));
            for (lane, weights) in weights.chunks_exact_mut(k).enumerate() {
                for (weight, column) in weights.iter_mut().zip(&columns) {
                    *weight = column[lane] / if gaussian { sums[lane] } else { 1.0 };
                }
            }
        });
    }
}

/// How far beyond the nearest each neighbour lies, from 0 to 1, with a lane for each row.
fn gaps(distances: &[f32], k: usize, gaussian: bool) -> Vec<[f32; LANES]> {
    let mut columns = vec![[0.0; LANES]; k];
    for (lane, distances) in distances.chunks_exact(k).enumerate() {
        let furthest = distances[k - 1].max(1e-30);
        let mut nearest = distances[0] / furthest;
        for (column, distance) in columns.iter_mut().zip(distances) {
            let relative = distance / furthest;
            if nearest == 0.0 && !gaussian {
                nearest = relative;
            }
            column[lane] = (relative - nearest) * if gaussian { relative + nearest } else { 1.0 };
        }
    }
    columns
}

/// Replaces gaps by weights, and returns each lane's sum.
#[inline(always)]
fn calibrate(columns: &mut [[f32; LANES]], gaussian: bool, goal: f32) -> [f32; LANES] {
    let (mut exponents, mut stride) = ([8.0; LANES], 8.0);
    for _ in 0..20 {
        let sharpness = exponents.map(exp);
        let (mut sums, mut energies) = ([0.0; LANES], [0.0; LANES]);
        for column in columns.iter() {
            for lane in 0..LANES {
                let scaled = (sharpness[lane] * column[lane]).min(LARGEST_EXPONENT);
                let weight = exp(-scaled);
                sums[lane] += weight;
                energies[lane] += weight * scaled;
            }
        }
        for lane in 0..LANES {
            let reached = if gaussian { ln(sums[lane]) + energies[lane] / sums[lane] } else { sums[lane] };
            exponents[lane] += if reached > goal { stride } else { -stride };
        }
        stride *= 0.5;
    }
    let (sharpness, mut sums) = (exponents.map(exp), [0.0; LANES]);
    for column in columns {
        for lane in 0..LANES {
            column[lane] = exp(-(sharpness[lane] * column[lane]).min(LARGEST_EXPONENT));
            sums[lane] += column[lane];
        }
    }
    sums
}

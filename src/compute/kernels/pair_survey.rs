//! The loss on a batch of anchors and one neighbour of each, their partners. With d the squared distance on the
//! map between an anchor and a partner, D that in the data, and q = 1 / (1 + d), it sums:
//!
//! - the mean of ln(1 + d) from each anchor to its own partner;
//! - `repulsion` × ln of the mean over the other pairs of q, times 1 − `tilt` + `tilt` × D / the anchor's mean D;
//! - `arrangement` × (1 − the mean over anchors of the correlation between √d and D);
//! - `compactness` × the mean of d.
//!
//! This kernel sums each anchor's row, and [`super::PairGradient`] turns the sums into a gradient.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;

use crate::compute::cpu::with_simd;
use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader, uniform};

pub const SHADER: Shader = shader!("pair_survey", "group_sum", "pairs");

/// The map is the network's output times this, so that it can grow large with small weights.
pub const ZOOM: f32 = 10.0;
/// Added to d under the root, whose slope at zero is infinite.
pub(super) const SOFTENING: f32 = 0.01;
/// The number of pairs is a multiple of the widest vector.
pub const PAIR_MULTIPLE: usize = 16;

#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct PairWeights {
    pub repulsion: f32,
    pub tilt: f32,
    pub arrangement: f32,
    pub compactness: f32,
}

/// An anchor's share of the repulsion and of the other terms, and the coefficients of its row's gradient.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Survey {
    pub(super) crowding: f32,
    pub(super) tilt: f32,
    pub(super) by_data: f32,
    pub(super) by_map: f32,
    pub(super) offset: f32,
    pub(super) loss: f32,
}

#[derive(Clone, Copy)]
pub struct PairSurvey<'a> {
    pub weights: PairWeights,
    pub codes: &'a Buffer,
    pub distances: &'a Buffer,
    pub surveys: &'a Buffer<Survey>,
}

impl PairSurvey<'_> {
    pub(super) fn parameters(&self) -> Vec<u8> {
        [uniform(self.surveys.len() as u32), uniform(self.weights)].concat()
    }

    /// The xs and the ys of the map.
    pub(super) fn coordinates(&self) -> [Vec<f32>; 2] {
        [0, 1].map(|axis| self.codes.host().iter().skip(axis).step_by(2).map(|code| ZOOM * code).collect())
    }
}

impl Kernel for PairSurvey<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        Dispatch {
            shader: &SHADER,
            parameters: self.parameters(),
            reads: vec![self.codes.storage(), self.distances.storage()],
            writes: vec![self.surveys.storage()],
            workgroups: self.surveys.len(),
        }
    }

    fn run_on_cpu(&self) {
        let ([xs, ys], distances, pairs) = (self.coordinates(), self.distances.host(), self.surveys.len());
        let PairWeights { tilt, arrangement, compactness, .. } = self.weights;
        let rows = self.surveys.host_mut();
        with_simd!(simd => for (anchor, (survey, in_data)) in { rows }.iter_mut().zip(distances.chunks_exact(pairs)).enumerate() {
            let (x, y, share) = (xs[anchor], ys[anchor], (pairs as f32).recip());
            let [map, data, all_q, all_tilted, map_map, data_data, map_data] =
                row_sums(simd, [x, y], &xs[pairs..], &ys[pairs..], in_data).map(|sum| sum * share);
            let own = 1.0 + (x - xs[pairs + anchor]).powi(2) + (y - ys[pairs + anchor]).powi(2);
            let (q, tilted) = (all_q - share / own, all_tilted - share * in_data[anchor] / own);
            let variance = |mean: f32, square: f32| (square - mean * mean).max(1e-4 * square + 1e-12);
            let per_spreads = (variance(map, map_map).sqrt() * variance(data, data_data).sqrt()).recip();
            let correlation = (map_data - map * data) * per_spreads;
            let (by_data, by_map) = (-arrangement * per_spreads, arrangement * correlation / variance(map, map_map));
            *survey = Survey {
                crowding: ((1.0 - tilt) * q + tilt / (data + 1e-12) * tilted).max(0.0),
                tilt: tilt / (data + 1e-12),
                by_data,
                by_map,
                offset: -by_data * data - by_map * map,
                loss: own.ln() + arrangement * (1.0 - correlation) + compactness * map_map,
            };
        });
    }
}

/// The sums of √d, D, q, qD, d, D² and √d D.
#[inline(always)]
fn row_sums<S: Simd>(simd: S, [x, y]: [f32; 2], xs: &[f32], ys: &[f32], in_data: &[f32]) -> [f32; 7] {
    let (lanes, one, mut sums) = (S::f32s::LEN, S::f32s::splat(simd, 1.0), [S::f32s::splat(simd, 0.0); 7]);
    for ((xs, ys), data) in
        xs.chunks_exact(lanes).zip(ys.chunks_exact(lanes)).zip(in_data.chunks_exact(lanes))
    {
        let (dx, dy) = (S::f32s::from_slice(simd, xs) - x, S::f32s::from_slice(simd, ys) - y);
        let (square, data) = (dx.mul_add(dx, dy * dy), S::f32s::from_slice(simd, data));
        let (q, map) = (one / (square + 1.0), (square + SOFTENING).sqrt());
        let [a, b, c, d, e, f, g] = sums;
        sums = [
            a + map,
            b + data,
            c + q,
            q.mul_add(data, d),
            map.mul_add(map, e),
            data.mul_add(data, f),
            map.mul_add(data, g),
        ];
    }
    let mut totals = [0.0; 7];
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total = sum.reduce_sum();
    }
    totals
}

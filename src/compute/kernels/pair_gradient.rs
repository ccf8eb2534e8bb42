use fearless_simd::prelude::*;

use super::pair_survey::SOFTENING;
use super::{PairSurvey, Survey, ZOOM};
use crate::compute::cpu::with_simd;
use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader};

pub const SHADER: Shader = shader!("pair_gradient", "group_sum", "pairs");

/// The gradient of the loss in `pair_survey.rs` by each code, after its survey has run.
pub struct PairGradient<'a> {
    pub survey: PairSurvey<'a>,
    pub gradient: &'a Buffer,
    pub losses: &'a Buffer,
}

impl Kernel for PairGradient<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        let PairSurvey { codes, distances, surveys, .. } = self.survey;
        Dispatch {
            shader: &SHADER,
            parameters: self.survey.parameters(),
            reads: vec![codes.storage(), distances.storage(), surveys.storage()],
            writes: vec![self.gradient.storage(), self.losses.storage()],
            workgroups: 2 * surveys.len(),
        }
    }

    fn run_on_cpu(&self) {
        let (surveys, distances, weights) =
            (self.survey.surveys.host(), self.survey.distances.host(), self.survey.weights);
        let ([xs, ys], pairs, count) = (self.survey.coordinates(), surveys.len(), surveys.len() as f32);
        let crowding = surveys.iter().map(|survey| survey.crowding).sum::<f32>() / count + 1e-12;
        let (push, scale) = (weights.repulsion / crowding, 2.0 * ZOOM / (count * count));
        let (mut gradient, mut partners) = (self.gradient.host_mut(), [vec![0.0; pairs], vec![0.0; pairs]]);
        with_simd!(simd => for (anchor, (survey, in_data)) in surveys.iter().zip(distances.chunks_exact(pairs)).enumerate() {
            let (place, pushes) = ([xs[anchor], ys[anchor]], [push * (1.0 - weights.tilt), push * survey.tilt, weights.compactness]);
            let sums = row_forces(simd, place, [&xs[pairs..], &ys[pairs..]], in_data, survey, pushes, &mut partners);
            // The row pushed the anchor's own partner like any other. That is undone, and it is pulled instead.
            let own = [place[0] - xs[pairs + anchor], place[1] - ys[pairs + anchor]];
            let q = (1.0 + own[0] * own[0] + own[1] * own[1]).recip();
            let pull = count * q + q * q * (pushes[0] + pushes[1] * in_data[anchor]);
            for axis in 0..2 {
                gradient[2 * anchor + axis] = scale * (sums[axis] + pull * own[axis]);
                partners[axis][anchor] += pull * own[axis];
            }
        });
        for (at, value) in gradient[2 * pairs..].iter_mut().enumerate() {
            *value = -scale * partners[at % 2][at / 2];
        }
        let shared = weights.repulsion * crowding.ln();
        self.losses
            .host_mut()
            .iter_mut()
            .zip(&*surveys)
            .for_each(|(loss, survey)| *loss += (survey.loss + shared) / count);
    }
}

/// Sums a row's forces for its anchor, and adds each to its partner's sum.
#[inline(always)]
fn row_forces<S: Simd>(
    simd: S,
    [x, y]: [f32; 2],
    [xs, ys]: [&[f32]; 2],
    in_data: &[f32],
    survey: &Survey,
    [flat, tilted, compactness]: [f32; 3],
    [sums_x, sums_y]: &mut [Vec<f32>; 2],
) -> [f32; 2] {
    let (lanes, one, mut sums) = (S::f32s::LEN, S::f32s::splat(simd, 1.0), [S::f32s::splat(simd, 0.0); 2]);
    let reads = xs.chunks_exact(lanes).zip(ys.chunks_exact(lanes)).zip(in_data.chunks_exact(lanes));
    for (((xs, ys), data), (sums_x, sums_y)) in
        reads.zip(sums_x.chunks_exact_mut(lanes).zip(sums_y.chunks_exact_mut(lanes)))
    {
        let (dx, dy) = (one * x - S::f32s::from_slice(simd, xs), one * y - S::f32s::from_slice(simd, ys));
        let (square, data) = (dx.mul_add(dx, dy * dy), S::f32s::from_slice(simd, data));
        let (crowd, map) = (square + 1.0, (square + SOFTENING).sqrt());
        // One division serves for both q and 1 / √d.
        let both = one / (crowd * map);
        let (q, global) =
            (both * map, (data * survey.by_data + survey.offset) * both * crowd + survey.by_map);
        let force = global * 0.5 + compactness - q * q * (data * tilted + flat);
        let (force_x, force_y) = (force * dx, force * dy);
        sums = [sums[0] + force_x, sums[1] + force_y];
        (S::f32s::from_slice(simd, sums_x) + force_x).store_slice(sums_x);
        (S::f32s::from_slice(simd, sums_y) + force_y).store_slice(sums_y);
    }
    [sums[0].reduce_sum(), sums[1].reduce_sum()]
}

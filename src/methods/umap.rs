//! UMAP, with all points moving at once in each epoch, so that it runs on a GPU and repeats exactly.

use std::ops::Range;

use rayon::prelude::*;

use super::course::{Exercise, preview_layout};
use super::landmarks::Landmarks;
use super::{Preset, Rule, Training, pca};
use crate::compute::kernels::{UMAP_SLOTS, UmapForces, UmapStep};
use crate::compute::{Buffer, Device};
use crate::graph::{Graph, Reduced, spectral_layout};
use crate::job::Job;
use crate::random::{Random, draw};
use crate::{Matrix, Result, plane};

const NEIGHBOURS: usize = 30;
/// The slots are dealt afresh this often, so that weak edges get their turn.
const EPOCHS_PER_DEAL: usize = 25;
/// A hub's summed moves would overshoot.
const MOST_STRENGTH: f32 = 16.0;

pub(super) async fn fit(training: &mut Training<'_>, space: &Reduced, job: Job<'_>) -> Result<Rule> {
    let (device, settings, rows) = (training.device, training.settings, space.rows.rows);
    // As in umap-learn, a row counts among its own neighbours.
    let neighbours =
        training.neighbours(settings.neighbours.unwrap_or(NEIGHBOURS) - 1, job.part(0.0, 0.35)).await?;
    let starting = job.phase("Finding a first layout", 0.35, 0.45);
    let graph = Graph::fuzzy(device, &neighbours, starting.part(0.0, 0.2)).await?;
    let start = spectral_layout(&graph, pca::start(training, space).await?, starting.part(0.2, 1.0)).await?;

    let mut random = Random::new(settings.seed.into(), "umap");
    let [left, bottom, right, top] = plane::bounds(&start);
    let scale = 10.0 / (right - left).max(top - bottom).max(1e-6);
    let start: Vec<_> =
        start.as_flattened().iter().map(|value| value * scale + 0.01 * random.normal()).collect();
    let usual = if rows > 10_000 { 200 } else { 500 };
    let epochs = settings.epochs.unwrap_or(match settings.preset {
        Preset::Quick => usual / 3,
        Preset::Standard | Preset::Paper => usual,
        Preset::Best => 3 * usual,
    });
    let (min_dist, spread) = (settings.min_dist.unwrap_or(0.1), settings.spread.unwrap_or(1.0));
    let ((a, b), rate) = (curve(min_dist, spread), settings.learning_rate.unwrap_or(1.0));
    training.account = format!(
        "{} neighbours, a minimum distance of {min_dist}, a spread of {spread}, a spectral start, and {epochs} epochs at a rate of {rate}",
        neighbours.k + 1
    );
    let strengths = graph.strengths();
    let mut layout = Layout {
        device,
        forces: UmapForces { a, b, rate },
        epochs,
        key: random.bits(),
        slots: device.zeros(rows * UMAP_SLOTS),
        dealt: None,
        capped_strengths: device
            .upload(&strengths.iter().map(|sum| sum.min(MOST_STRENGTH)).collect::<Vec<_>>()),
        positions: [device.upload(&start), device.zeros(2 * rows)],
        strengths,
        graph,
    };
    training.course().run(&mut layout, 0..epochs, 0..epochs, job.phase("Laying out", 0.45, 1.0)).await?;
    Landmarks::rule(training, space, &layout.positions[0]).await
}

/// The a and b with which 1 / (1 + a d^2b) best follows a plateau up to `min_dist` and then a decay.
pub fn curve(min_dist: f32, spread: f32) -> (f32, f32) {
    let misfit = |[log_a, b]: [f32; 2]| {
        let errors = (1..300).map(|at| {
            let distance = at as f32 / 299.0 * 3.0 * spread;
            let wanted = (-(distance - min_dist).max(0.0) / spread).exp();
            (1.0 + (log_a + 2.0 * b * distance.ln()).exp()).recip() - wanted
        });
        errors.map(|error| error * error).sum::<f32>()
    };
    let (mut best, mut stride) = ([0.0, 1.0], 0.5);
    while stride > 1e-4 {
        let moves = (0..9)
            .map(|at| [best[0] + stride * (at / 3 - 1) as f32, best[1] + 0.3 * stride * (at % 3 - 1) as f32]);
        match moves.map(|to| (misfit(to), to)).min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((least, to)) if least < misfit(best) => best = to,
            _ => stride /= 2.0,
        }
    }
    (best[0].exp(), best[1])
}

struct Layout<'a> {
    device: &'a Device,
    graph: Graph,
    strengths: Vec<f32>,
    forces: UmapForces,
    epochs: usize,
    key: u32,
    slots: Buffer<u32>,
    dealt: Option<usize>,
    capped_strengths: Buffer,
    /// The present positions, and room for the next.
    positions: [Buffer; 2],
}

impl Layout<'_> {
    /// Fills each row's slots by a stratified draw from its edges.
    fn deal(&self, key: u32) {
        let (mut slots, graph, strengths) = (vec![0; self.slots.len()], &self.graph, &self.strengths);
        slots.par_chunks_mut(UMAP_SLOTS).enumerate().with_min_len(256).for_each(|(row, slots)| {
            let (edges, stride) = (graph.of(row), strengths[row] / UMAP_SLOTS as f32);
            let (mut at, mut left) = (0, stride * (draw(key, row as u32) >> 8) as f32 / (1 << 24) as f32);
            for slot in slots {
                while left >= edges[at].weight && at + 1 < edges.len() {
                    (left, at) = (left - edges[at].weight, at + 1);
                }
                (*slot, left) = (edges[at].to, left + stride);
            }
        });
        self.device.write(&self.slots, 0, &slots);
    }
}

impl Exercise for Layout<'_> {
    const LARGEST: f32 = 1e4;

    fn state(&self) -> Vec<&Buffer> {
        vec![&self.positions[0]]
    }

    async fn run(&mut self, epochs: Range<usize>, caution: f32) {
        for epoch in epochs {
            let deal = epoch / EPOCHS_PER_DEAL;
            if self.dealt.replace(deal) != Some(deal) {
                self.deal(draw(!self.key, deal as u32));
            }
            let rate = caution * self.forces.rate * (1.0 - epoch as f32 / self.epochs as f32);
            self.device.run(UmapStep {
                forces: UmapForces { rate, ..self.forces },
                key: draw(self.key, epoch as u32),
                slots: &self.slots,
                strengths: &self.capped_strengths,
                before: &self.positions[0],
                after: &self.positions[1],
            });
            self.positions.swap(0, 1);
        }
    }

    async fn preview(&self) -> Result<(Vec<u32>, Matrix)> {
        preview_layout(self.device, &self.positions[0]).await
    }
}

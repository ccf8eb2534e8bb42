//! t-SNE from a PCA start, with early exaggeration and a rate that follows the number of rows.

use std::ops::Range;

use super::course::{Exercise, preview_layout};
use super::landmarks::Landmarks;
use super::{Preset, Rule, Settings, Training, pca};
use crate::compute::kernels::{
    Edge, Falloff, Frame, TsneFrame, TsneLevel, TsneMove, TsnePace, TsneRepel, TsneSplat, pyramid_len,
};
use crate::compute::{Buffer, Device};
use crate::graph::{Graph, Reduced, affinities};
use crate::job::Job;
use crate::{Matrix, Result};

const EXAGGERATION: f32 = 12.0;

pub(super) fn perplexity(settings: &Settings, rows: usize) -> f32 {
    settings.perplexity.unwrap_or(30.0).min((rows as f32 - 1.0) / 3.0).max(1.5)
}

pub(super) async fn fit(training: &mut Training<'_>, space: &Reduced, job: Job<'_>) -> Result<Rule> {
    let (device, settings, rows) = (training.device, training.settings, space.rows.rows);
    let perplexity = perplexity(settings, rows);
    let neighbours = training.neighbours((3.0 * perplexity) as usize, job.part(0.0, 0.2)).await?;
    let calibrating = job.phase("Calibrating affinities", 0.2, 0.23);
    let weights =
        affinities(device, &neighbours, Falloff::Perplexity(perplexity), calibrating.part(0.0, 0.5)).await?;
    let join = |a, b| (a + b) / (2 * rows) as f32;
    let graph = Graph::symmetric(&neighbours, &weights, join, calibrating.part(0.5, 1.0)).await?;
    let start: Vec<_> =
        pca::start(training, space).await?.as_flattened().iter().map(|value| 1e-4 * value).collect();
    let iterations = settings.epochs.unwrap_or(match settings.preset {
        Preset::Quick => 250,
        Preset::Standard | Preset::Paper => 600,
        Preset::Best => 1500,
    });
    let finest = ((1.5 * (rows as f32).sqrt()) as usize).next_power_of_two().clamp(128, 1024);
    let mut layout = Layout {
        device,
        early: (iterations / 4).min(250),
        rate: settings.learning_rate,
        finest,
        starts: device.upload(&graph.starts),
        edges: device.upload(&graph.edges),
        frame: device.zeros(1),
        tallies: device.zeros(finest * finest),
        pyramid: device.zeros(pyramid_len(finest)),
        repulsion: device.zeros(rows),
        motion: device.zeros(rows),
        positions: [device.upload(&start), device.zeros(2 * rows)],
    };
    drop(graph);
    training.account = format!(
        "perplexity {perplexity}, a PCA start, {iterations} iterations of which {} had an exaggeration of {EXAGGERATION}, and a learning rate of {}",
        layout.early,
        layout.rate.map_or("the number of rows over the exaggeration".to_owned(), |rate| rate.to_string())
    );
    training
        .course()
        .run(&mut layout, 0..iterations, 0..iterations, job.phase("Laying out", 0.23, 1.0))
        .await?;
    Landmarks::rule(training, space, &layout.positions[0]).await
}

struct Layout<'a> {
    device: &'a Device,
    /// Iterations with exaggeration.
    early: usize,
    rate: Option<f32>,
    finest: usize,
    starts: Buffer<u32>,
    edges: Buffer<Edge>,
    frame: Buffer<Frame>,
    tallies: Buffer<[u32; 3]>,
    pyramid: Buffer,
    repulsion: Buffer<[f32; 4]>,
    motion: Buffer<[f32; 4]>,
    /// The present positions, and room for the next.
    positions: [Buffer; 2],
}

impl Exercise for Layout<'_> {
    const LARGEST: f32 = 1e5;

    fn state(&self) -> Vec<&Buffer> {
        vec![&self.positions[0]]
    }

    fn forget_momentum(&mut self) {
        self.motion = self.device.zeros(self.motion.len());
    }

    async fn run(&mut self, iterations: Range<usize>, caution: f32) {
        for iteration in iterations {
            if iteration == self.early {
                self.forget_momentum();
            }
            let &mut Self {
                device,
                finest,
                ref starts,
                ref edges,
                ref frame,
                ref tallies,
                ref pyramid,
                ref repulsion,
                ..
            } = self;
            let [points, after] = &self.positions;
            device.run(TsneFrame { points, repulsion, frame });
            device.run(TsneSplat { side: finest, points, frame, tallies });
            for level in (2..=finest.ilog2()).rev() {
                device.run(TsneLevel { side: 1 << level, finest, tallies, pyramid });
            }
            device.run(TsneRepel { finest, points, frame, pyramid, repulsion });
            device.run(TsneFrame { points, repulsion, frame });
            let exaggeration = if iteration < self.early { EXAGGERATION } else { 1.0 };
            let rate = caution * self.rate.unwrap_or(repulsion.len() as f32 / exaggeration);
            let pace = TsnePace { exaggeration, rate, momentum: 0.8 };
            device.run(TsneMove {
                pace,
                starts,
                edges,
                frame,
                repulsion,
                before: points,
                motion: &self.motion,
                after,
            });
            self.positions.swap(0, 1);
        }
    }

    async fn preview(&self) -> Result<(Vec<u32>, Matrix)> {
        preview_layout(self.device, &self.positions[0]).await
    }
}

//! salient-SNE: a classifier with a two-unit head, which is then tuned on t-SNE's loss.
//!
//! Affinities from the data alone would erase what the classifier learnt. They are taken in a space that joins
//! the data with the classifier's beliefs.

use super::course::Outcome;
use super::pairs::Pairs;
use super::pupil::{Lesson, Loss, Pupil};
use super::{INPUT_GAIN, Preset, Rule, Training, UNLABELLED, dc_kmeans, tsne};
use crate::compute::kernels::{Activation, CrossEntropy, Falloff, PairWeights};
use crate::compute::{Buffer, Device};
use crate::graph::{Neighbours, Partition, Reduced, SEARCHING, affinities, kmeans};
use crate::job::Job;
use crate::nn::{Batches, Network, Shuffled};
use crate::random::Random;
use crate::{Error, Matrix, Result};

const MOST_CLASSES: usize = 256;
const BATCH: usize = 100;
/// The rate while tuning, as a multiple of that before.
const TUNING_HASTE: f32 = 3.0;
/// The weight of the classifier's beliefs beside the data, whose total variance is 1.
const BELIEF: f32 = 0.6;

pub(super) async fn fit(training: &mut Training<'_>, space: &Reduced, job: Job<'_>) -> Result<Rule> {
    let (device, settings, rows) = (training.device, training.settings, space.rows.rows);
    let mut random = Random::new(settings.seed.into(), "salient-sne");
    let labels = training.labels.map_or_else(
        || {
            let clusters = settings.clusters.unwrap_or(dc_kmeans::CLUSTERS).min(rows);
            kmeans::assign(&kmeans::kmeans(&space.rows, clusters, 3, &mut random), &space.rows)
        },
        <[u32]>::to_vec,
    );
    let labelled: Vec<_> = (0..rows as u32).filter(|&row| labels[row as usize] != UNLABELLED).collect();
    let classes = labelled.iter().map(|&row| labels[row as usize] as usize + 1).max().unwrap_or(0);
    if !(2..=MOST_CLASSES).contains(&classes) {
        return Err(Error::input(format!(
            "salient-SNE needs from 2 to {MOST_CLASSES} classes, not {classes}."
        )));
    }
    let effort = match settings.preset {
        Preset::Quick => 0.3,
        Preset::Standard => 1.0,
        Preset::Best | Preset::Paper => 2.5,
    };
    let size = if settings.preset == Preset::Paper {
        1.0
    } else {
        (rows as f32 / 50_000.0).powf(0.4).clamp(0.15, 1.0)
    };
    let batch = settings.batch.unwrap_or(256.min(rows));
    let [first, second] = match settings.epochs {
        Some(epochs) => [BATCH, batch].map(|batch| epochs.saturating_mul(rows.div_ceil(batch))),
        None => [4000.0, 3000.0].map(|steps| (steps * effort * size) as usize),
    };
    let (hidden, rate) =
        (settings.layers.clone().unwrap_or(vec![200]), settings.learning_rate.unwrap_or(0.002));
    let perplexity = tsne::perplexity(settings, rows);
    training.account = format!(
        "a network with ReLU layers of {hidden:?} units, pre-trained for {first} steps to tell {classes} {} apart, then tuned for \
         {second} steps of {batch} pairs on t-SNE's loss at perplexity {perplexity}, with Adam at a rate of {rate} and then {TUNING_HASTE} times that",
        if training.labels.is_some() { "labelled classes" } else { "k-means clusters" }
    );

    let classifier = Network::random(
        &[&[space.rows.columns], &hidden[..], &[classes]].concat(),
        Activation::Relu,
        &mut random,
    );
    let network =
        classifier.then(Network::random(&[classes, 2], Activation::Linear, &mut random).scaled(1.0, 0.1));
    let batches = Batches::new(device, BATCH, Shuffled::new(labelled, settings.seed));
    let learning = job.phase("Learning the classes", 0.0, 0.25);
    let mut lesson = Lesson {
        pupil: Pupil::new(device, &network, &space.rows, batches, learning).await?,
        loss: Classifying { labels: device.upload(&labels), classes, rate },
    };
    let mut course = training.course();
    let outcome = course.run(&mut lesson, 0..first, 0..first, learning).await?;
    let mut network = lesson.pupil.network().await?;
    let so_far =
        Rule::Network { encoder: network.clone().scaled(INPUT_GAIN, 1.0), decoder: None, centres: None };
    if outcome == Outcome::Stopped {
        return Ok(so_far);
    }
    let (neighbours, chances) =
        match join(device, space, &network, perplexity, job.phase(SEARCHING, 0.25, 0.55)).await {
            Err(Error::Stopped) => return Ok(so_far),
            graph => graph?,
        };
    // With this bend, a class's unit answers to that class alone, and the head can send each its own way.
    network.layers[hidden.len()].activation = Activation::Silu;
    let schedule = |step: usize| {
        let done = (step - first) as f32 / second as f32;
        let weights = PairWeights {
            repulsion: if done < 0.2 { 0.25 } else { 0.45 },
            compactness: 1e-5,
            ..PairWeights::default()
        };
        (TUNING_HASTE * rate * ((step - first + 1) as f32 / 50.0).min(2.0 * (1.0 - done)).min(1.0), weights)
    };
    let pairs = Pairs { neighbours: &neighbours, chances: Some(&chances), key: random.bits() };
    let (rows, tuning) = ((&space.rows, &space.residuals[..]), job.phase("Tuning the map", 0.55, 1.0));
    let mut exercise =
        match Lesson::on_pairs(device, rows, &network, pairs, batch, Box::new(schedule), tuning).await {
            Err(Error::Stopped) => return Ok(so_far),
            exercise => exercise?,
        };
    course.run(&mut exercise, first..first + second, first..first + second, tuning).await?;
    exercise.rule().await
}

/// Each row's neighbours by its values and its class probabilities, and t-SNE's p(j|i) for them.
async fn join(
    device: &Device,
    space: &Reduced,
    network: &Network,
    perplexity: f32,
    job: Job<'_>,
) -> Result<(Neighbours, Vec<f32>)> {
    let classifier = Network { layers: network.layers[..network.layers.len() - 1].to_vec() };
    let mut beliefs =
        classifier.scaled(INPUT_GAIN, 1.0).apply(device, &space.rows, job.part(0.0, 0.0)).await?;
    for row in beliefs.values.chunks_exact_mut(beliefs.columns) {
        let largest = row.iter().copied().fold(f32::MIN, f32::max);
        row.iter_mut().for_each(|logit| *logit = (*logit - largest).max(-20.0).exp());
        let sum: f32 = row.iter().sum();
        row.iter_mut().for_each(|odds| *odds *= BELIEF / sum);
    }
    let compact = Reduced::fit(
        device,
        &space.rows,
        super::Metric::Euclidean,
        crate::graph::COMPONENTS,
        job.part(0.0, 0.1),
    )
    .await?
    .rows;
    let values = compact
        .iter_rows()
        .zip(beliefs.iter_rows())
        .flat_map(|(row, beliefs)| row.iter().chain(beliefs))
        .copied();
    let joined = Matrix::new(compact.rows, compact.columns + beliefs.columns, values.collect());
    let partition = Partition::build(device, &joined, job.part(0.1, 0.3)).await?;
    let neighbours = Neighbours::find(
        device,
        &joined,
        partition.as_ref(),
        (2.0 * perplexity) as usize,
        job.part(0.3, 0.9),
    )
    .await?;
    let chances =
        affinities(device, &neighbours, Falloff::Perplexity(perplexity), job.part(0.9, 1.0)).await?;
    Ok((neighbours, chances))
}

/// The softmax loss on the level below the map.
struct Classifying {
    labels: Buffer<u32>,
    classes: usize,
    rate: f32,
}

impl Loss for Classifying {
    fn teach(&self, pupil: &mut Pupil, step: usize, caution: f32) {
        let level = pupil.code - 1;
        let (start, pass) = (pupil.forward(step, level), &pupil.trainer.pass);
        pass.device.run(CrossEntropy {
            classes: self.classes,
            logits: &pass.values(level),
            labels: &self.labels,
            indices: &pupil.batches.indices,
            start,
            gradient: &pass.gradient(level),
            losses: &pupil.losses,
        });
        pupil.trainer.descend(level, 0..level, caution * self.rate);
    }
}

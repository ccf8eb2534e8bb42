//! Each loss kernel against its definition, by finite differences, on both back ends.

use lowland::Matrix;
use lowland::compute::kernels::{
    Activation, ClusterPull, ClusterWeights, CrossEntropy, PairDistances, PairGradient, PairSurvey,
    PairWeights, SquaredError,
};
use lowland::compute::{Buffer, Device};
use lowland::nn::{EarlyStopping, Network, Trainer};
use lowland::random::Random;
use pollster::block_on;

use crate::support::{assert_close, gpu, noise, read};

fn numeric_gradient(at: &[f32], step: f64, loss: &impl Fn(&[f64]) -> f64) -> Vec<f32> {
    let moved = |which: usize, by: f64| {
        loss(&(0..at.len()).map(|i| f64::from(at[i]) + if i == which { by } else { 0.0 }).collect::<Vec<_>>())
    };
    (0..at.len()).map(|which| ((moved(which, step) - moved(which, -step)) / (2.0 * step)) as f32).collect()
}

/// `run` gets the input, a zeroed gradient and `count` zeroed losses.
fn assert_matches(
    input: &Matrix,
    count: usize,
    loss: impl Fn(&[f64]) -> f64,
    run: impl Fn(&Device, [&Buffer; 3]),
) {
    let expected = numeric_gradient(&input.values, 1e-6, &loss);
    let value = loss(&input.values.iter().map(|&value| value.into()).collect::<Vec<_>>());
    for device in [Device::cpu(), gpu()] {
        let (gradient, losses) = (device.zeros(input.values.len()), device.zeros(count));
        run(&device, [&device.upload(&input.values), &gradient, &losses]);
        assert_close(&read(&device, &gradient), &expected, 3e-4);
        assert_close(&[read(&device, &losses).iter().sum()], &[value as f32], 3e-4);
    }
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let values: Vec<_> = values.collect();
    values.iter().sum::<f64>() / values.len() as f64
}

#[test]
fn squared_error_matches_its_definition() {
    for (rows, columns) in [(1, 1), (5, 67), (33, 8)] {
        let wanted = noise(rows, columns, 2).values;
        let loss = |output: &[f64]| {
            0.3 * output.iter().zip(&wanted).map(|(a, &b)| (a - f64::from(b)).powi(2)).sum::<f64>()
                / rows as f64
        };
        assert_matches(&noise(rows, columns, 1), rows, loss, |device, [output, gradient, losses]| {
            device.run(SquaredError {
                columns,
                weight: 0.3,
                output,
                wanted: &device.upload(&wanted),
                gradient,
                losses,
            });
        });
    }
}

#[test]
fn cross_entropy_matches_its_definition() {
    let (rows, classes, labels) = (70, 5, [3_u32, 0, 4, 1]);
    let indices: Vec<_> = (0..=rows as u32).map(|at| at % 4).collect();
    let loss = |logits: &[f64]| {
        let rows = logits.chunks(classes).zip(&indices[1..]);
        mean(rows.map(|(row, &index)| {
            row.iter().map(|logit| logit.exp()).sum::<f64>().ln() - row[labels[index as usize] as usize]
        }))
    };
    assert_matches(&noise(rows, classes, 1).times(3.0), rows, loss, |device, [logits, gradient, losses]| {
        let (labels, indices) = (&device.upload(&labels), &device.upload(&indices));
        device.run(CrossEntropy { classes, logits, labels, indices, start: 1, gradient, losses });
    });
}

#[test]
fn the_cluster_terms_match_their_definition() {
    let centres = [1.0_f32, 0.0, 0.3, -1.0, 1.0, 0.3, 0.0, -2.0, 0.4];
    let loss = |codes: &[f64]| {
        let centre = [0, 1].map(|axis| mean(codes.chunks(2).map(|code| code[axis])));
        let excess = |a: usize, b: usize| {
            mean(codes.chunks(2).map(|code| (code[a] - centre[a]) * (code[b] - centre[b])))
                - f64::from(a == b)
        };
        let nearest = |code: &[f64]| {
            centres
                .chunks(3)
                .map(|own| (code[0] - f64::from(own[0])).powi(2) + (code[1] - f64::from(own[1])).powi(2))
                .fold(f64::MAX, f64::min)
        };
        0.1 * (excess(0, 0).powi(2) + 2.0 * excess(0, 1).powi(2) + excess(1, 1).powi(2))
            + 0.3 * mean(codes.chunks(2).map(nearest))
    };
    assert_matches(&noise(131, 2, 1).times(1.5), 131, loss, |device, [codes, gradient, losses]| {
        let weights = ClusterWeights { whitening: 0.1, pull: 0.3, follow: 0.05 };
        device.run(ClusterPull { weights, codes, gradient, centres: &device.upload(&centres), losses });
    });
}

#[test]
fn centres_follow_their_codes_and_an_empty_cluster_recovers() {
    let codes = Matrix::from_fn(90, 2, |row, axis| [[3.0, 0.0], [-3.0, 0.0], [-3.0, 5.0]][row % 3][axis]);
    for device in [Device::cpu(), gpu()] {
        let centres = &device.upload(&[2.0, 1.0, 0.3, -2.0, 1.0, 0.3, 500.0, 500.0, 0.3_f32]);
        let (codes, gradient, losses) =
            (&device.upload(&codes.values), &device.zeros(180), &device.zeros(90));
        for _ in 0..100 {
            let weights = ClusterWeights { whitening: 0.0, pull: 0.0, follow: 0.3 };
            device.run(ClusterPull { weights, codes, gradient, centres, losses });
        }
        assert_close(
            &read(&device, centres),
            &[3.0, 0.0, 1.0 / 3.0, -3.0, 0.0, 1.0 / 3.0, -3.0, 5.0, 1.0 / 3.0],
            1e-4,
        );
    }
}

#[test]
fn the_pair_loss_matches_its_definition() {
    for (pairs, columns, tilt) in [(16, 3, 1.0), (80, 70, 0.4)] {
        let (batch, weights) = (
            noise(2 * pairs, columns, 2),
            PairWeights { repulsion: 0.7, tilt, arrangement: 0.9, compactness: 0.01 },
        );
        let squares: Vec<f32> =
            batch.iter_rows().map(|row| row.iter().map(|value| value * value).sum()).collect();
        let in_data = Matrix::from_fn(pairs, pairs, |i, j| {
            batch.row(i).iter().zip(batch.row(pairs + j)).map(|(a, b)| (a - b).powi(2)).sum()
        });
        let loss = |codes: &[f64]| {
            let d = |i: usize, j: usize| {
                (0..2)
                    .map(|axis| (10.0 * (codes[2 * i + axis] - codes[2 * (pairs + j) + axis])).powi(2))
                    .sum::<f64>()
            };
            let (far, over) = (
                |i: usize, j: usize| f64::from(in_data.row(i)[j]),
                |term: &dyn Fn(usize) -> f64| mean((0..pairs).map(term)),
            );
            let crowding = over(&|i| {
                let usual = over(&|j| far(i, j));
                over(&|j| {
                    f64::from(i != j) * (1.0 - f64::from(tilt) * (1.0 - far(i, j) / usual)) / (1.0 + d(i, j))
                })
            });
            let correlation = over(&|i| {
                let (on_map, usual) = (over(&|j| (d(i, j) + 0.01).sqrt()), over(&|j| far(i, j)));
                let (a, b) = (|j| (d(i, j) + 0.01).sqrt() - on_map, |j| far(i, j) - usual);
                over(&|j| a(j) * b(j)) / (over(&|j| a(j) * a(j)) * over(&|j| b(j) * b(j))).sqrt()
            });
            over(&|i| d(i, i).ln_1p())
                + 0.7 * crowding.ln()
                + 0.9 * (1.0 - correlation)
                + 0.01 * over(&|i| over(&|j| d(i, j) + 0.01))
        };
        assert_matches(
            &noise(2 * pairs, 2, 1).times(0.2),
            pairs,
            loss,
            |device, [codes, gradient, losses]| {
                let (distances, indices) = (
                    &device.zeros(pairs * pairs),
                    &device.upload(&(0..2 * pairs as u32).collect::<Vec<_>>()),
                );
                let (batch, squares) = (&device.upload(&batch.values), &device.upload(&squares));
                device.run(PairDistances { pairs, columns, batch, indices, start: 0, squares, distances });
                let survey = PairSurvey { weights, codes, distances, surveys: &device.zeros(pairs) };
                device.run(survey);
                device.run(PairGradient { survey, gradient, losses });
            },
        );
    }
}

/// The sum of the outputs, each times its direction, in double precision.
fn score(network: &Network, rows: &[f64], directions: &[f32]) -> f64 {
    let outputs = rows.chunks(network.inputs()).flat_map(|row| {
        network.layers.iter().fold(row.to_vec(), |input, layer| {
            let sum = |unit: usize| {
                input
                    .iter()
                    .chain([&1.0])
                    .zip(layer.weights.iter_rows())
                    .map(|(x, own)| x * f64::from(own[unit]))
                    .sum()
            };
            let bend = |sum: f64| match layer.activation {
                Activation::Linear => sum,
                Activation::Relu => sum.max(0.0),
                Activation::Silu => sum / (1.0 + (-sum).exp()),
            };
            (0..layer.outputs()).map(sum).map(bend).collect()
        })
    });
    outputs.zip(directions).map(|(output, &direction)| output * f64::from(direction)).sum()
}

#[test]
fn jacobians_and_weight_gradients_match_finite_differences() {
    let (rows, directions) = (noise(6, 7, 1), noise(6, 2, 2));
    let wide: Vec<f64> = rows.values.iter().map(|&value| value.into()).collect();
    for (device, activation) in
        [(Device::cpu(), Activation::Relu), (Device::cpu(), Activation::Silu), (gpu(), Activation::Silu)]
    {
        let network = Network::random(&[7, 9, 5, 2], activation, &mut Random::new(1, "network"));
        let expected =
            numeric_gradient(&rows.values, 1e-6, &|rows| score(&network, rows, &directions.values));
        assert_close(
            &block_on(network.pull_back(&device, &rows, &directions)).unwrap().values,
            &expected,
            1e-4,
        );

        // Adam's first step is g / (|g| + ε), which gives back a gradient that is about as small as ε.
        let mut trainer = Trainer::new(&device, &network, 6);
        device.write(&trainer.pass.values(0), 0, &rows.values);
        device.write(&trainer.pass.gradient(3), 0, &directions.times(1e-9).values);
        trainer.pass.forward(0..3);
        trainer.descend(3, 0..3, 1.0);
        for (at, after) in block_on(trainer.pass.download(0..3)).unwrap().layers.iter().enumerate() {
            let before = &network.layers[at].weights.values;
            let found: Vec<_> = before
                .iter()
                .zip(&after.weights.values)
                .map(|(a, b)| 10.0 * (a - b) / (1.0 - (a - b).abs()))
                .collect();
            let expected = numeric_gradient(before, 2e-4, &|weights| {
                let mut changed = network.clone();
                changed.layers[at].weights.values = weights.iter().map(|&weight| weight as f32).collect();
                score(&changed, &wide, &directions.values)
            });
            assert_close(&found, &expected, 2e-3);
        }
    }
}

#[test]
fn early_stopping_gives_back_the_best_epoch() {
    let mut stopping = EarlyStopping::new(2);
    let goes_on: Vec<_> = [3.0, 4.0, 1.0, 2.0, 1.5]
        .into_iter()
        .zip(0..)
        .map(|(loss, epoch)| stopping.offer(loss, epoch))
        .collect();
    assert_eq!((goes_on, stopping.into_best()), (vec![true, true, true, true, false], Some(2)));
}

use lowland::Matrix;
use lowland::compute::Device;
use lowland::graph::Basis;
use lowland::job::Job;
use lowland::methods::Metric;
use pollster::block_on;

use crate::support::{assert_close, blobs, noise};
use crate::{changed, devices, squared_distance};

fn fit(device: &Device, data: &Matrix, metric: Metric, components: usize) -> Basis {
    block_on(Basis::fit(device, data, metric, components, Job::unwatched())).unwrap()
}

fn reduce(data: &Matrix, components: usize) -> Matrix {
    let device = Device::cpu();
    block_on(fit(&device, data, Metric::Euclidean, components).apply(&device, data)).unwrap()
}

/// Rows of 91 columns that span only five directions.
fn flat(rows: usize) -> Matrix {
    let (scores, loadings) = (noise(rows, 5, 1), noise(91, 5, 2));
    Matrix::from_fn(rows, 91, |row, column| {
        3.0 + scores.row(row).iter().zip(loadings.row(column)).map(|(a, b)| a * b).sum::<f32>()
    })
}

#[test]
fn components_keep_the_distances_of_flat_data_and_restore_its_rows() {
    let data = flat(1203);
    for device in devices() {
        let basis = fit(&device, &data, Metric::Euclidean, 7);
        let (rows, residuals) =
            block_on(basis.apply_with_residuals(&device, &data, Job::unwatched())).unwrap();
        let variance = rows.values.iter().map(|value| value * value).sum::<f32>() / rows.rows as f32;
        assert!((variance - 1.0).abs() < 1e-3, "{variance}");
        assert!(residuals.iter().all(|&residual| residual < 0.01));
        let ratio =
            |row| squared_distance(rows.row(0), rows.row(row)) / squared_distance(data.row(0), data.row(row));
        assert!((2..50).all(|row| (ratio(row) / ratio(1) - 1.0).abs() < 1e-3));
        assert_close(&basis.restore(rows.row(9)), data.row(9), 1e-4);
        let strange = changed(&noise(1, 91, 3), |value| 3.0 + 2.0 * value);
        assert!(
            block_on(basis.apply_with_residuals(&device, &strange, Job::unwatched())).unwrap().1[0] > 0.5
        );
    }
}

#[test]
fn a_row_gets_the_same_bits_alone_and_from_a_reloaded_basis() {
    let data = blobs(301, 67, 4, 1);
    for device in devices() {
        let basis = fit(&device, &data, Metric::Cosine, 10);
        assert_eq!(Basis::from_tensors(&mut basis.to_tensors()).unwrap(), basis);
        let together = block_on(basis.apply(&device, &data)).unwrap();
        for row in [0, 37, 300] {
            assert_eq!(
                block_on(basis.apply(&device, &data.select_rows([row]))).unwrap().values,
                together.row(row)
            );
        }
    }
}

#[test]
fn units_and_origin_do_not_matter() {
    let data = changed(&blobs(200, 9, 3, 1), f32::round);
    for moved in [changed(&data, |value| 1e9 + 64.0 * value), changed(&data, |value| 1e-9 * value)] {
        assert_close(&reduce(&moved, 4).values, &reduce(&data, 4).values, 1e-3);
    }
}

#[test]
fn one_wild_row_leaves_the_others_where_they_were() {
    let data = blobs(200, 30, 3, 1);
    let mut wild = data.clone();
    wild.append(&changed(&noise(1, 30, 2), |value| 1e30 * value));
    let rows = reduce(&wild, 2);
    assert_close(&rows.values[..400], &reduce(&data, 2).values, 1e-3);
    assert!(rows.row(200).iter().all(|value| value.abs() < 50.0));
}

#[test]
fn constant_data_reduces_to_zeros_and_a_missing_value_is_named() {
    assert!(reduce(&Matrix::new(5, 60, vec![7.0; 300]), 50).values.iter().all(|&value| value == 0.0));
    let mut data = noise(5, 3, 1);
    data.row_mut(3)[1] = f32::NAN;
    let error =
        block_on(Basis::fit(&Device::cpu(), &data, Metric::Euclidean, 50, Job::unwatched())).unwrap_err();
    assert_eq!(error.to_string(), "Row 4 has a missing or infinite value.");
}

#[test]
fn pulled_back_gradients_match_finite_differences() {
    let (device, data, gradient) = (Device::cpu(), blobs(100, 8, 3, 1), [0.5, -1.0, 2.0]);
    for (metric, size) in [(Metric::Euclidean, 5.0), (Metric::Euclidean, 200.0), (Metric::Cosine, 5.0)] {
        let basis = fit(&device, &data, metric, 3);
        let (row, step) = (changed(&noise(1, 8, 4), |value| size * value), size / 100.0);
        let value = |column: usize, step: f32| {
            let mut moved = row.clone();
            moved.values[column] += step;
            block_on(basis.apply(&device, &moved))
                .unwrap()
                .values
                .iter()
                .zip(gradient)
                .map(|(a, b)| a * b)
                .sum::<f32>()
        };
        let slopes: Vec<_> = (0..8).map(|at| (value(at, step) - value(at, -step)) / (2.0 * step)).collect();
        assert_close(&basis.pull_back(&row.values, &gradient), &slopes, 2e-3);
    }
}

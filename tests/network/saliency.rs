use lowland::Matrix;
use lowland::analysis::saliency::explain;
use lowland::compute::Device;
use lowland::job::Job;
use lowland::methods::{Method, Metric, Settings};
use pollster::block_on;

use crate::support::{assert_close, blobs, noise};
use crate::{fit, place, quick};

#[test]
fn saliency_is_the_jacobian_through_the_components_and_integrated_gradients_sum_to_the_squared_distance() {
    let (data, cpu) = (blobs(300, 60, 3, 1), Device::cpu());
    let (a, b) = (data.select_rows([0]), data.select_rows([1]));
    let cosine = Settings { metric: Metric::Cosine, ..quick(Method::NeuralSne) };
    let networks =
        [Method::NeuralSne, Method::Autoencoder, Method::DcKmeans, Method::SalientSne, Method::Pca];
    for settings in networks.map(quick).into_iter().chain([cosine]) {
        let mapper = fit(&cpu, &data, &settings).unwrap();
        let found = block_on(explain(&[&mapper], &a, &b, Job::unwatched())).unwrap();
        let [from, to] = [&a, &b].map(|row| place(&cpu, &mapper, row).positions[0]);
        let direction = [to[0] - from[0], to[1] - from[1]];
        assert_close(
            &[found.integrated_gradients.iter().sum()],
            &[direction[0].powi(2) + direction[1].powi(2)],
            0.02,
        );

        let [up, down] = [0.03, -0.03].map(|step| {
            place(
                &cpu,
                &mapper,
                &Matrix::from_fn(60, 60, |moved, column| {
                    a.values[column] + step * f32::from(moved == column)
                }),
            )
            .positions
        });
        let slopes = up
            .iter()
            .zip(&down)
            .map(|(up, down)| ((up[0] - down[0]) * direction[0] + (up[1] - down[1]) * direction[1]) / 0.06);
        assert_close(&found.saliency, &slopes.collect::<Vec<_>>(), 0.08);
    }
}

#[test]
fn an_ensemble_agrees_on_the_one_feature_that_differs() {
    let (noise, cpu) = (noise(400, 6, 1), Device::cpu());
    let data = Matrix::from_fn(400, 6, |row, column| {
        noise.row(row)[column] - 12.0 * f32::from(column == 4 && row % 2 == 1)
    });
    let mappers =
        [0, 1, 2].map(|seed| fit(&cpu, &data, &Settings { seed, ..quick(Method::NeuralSne) }).unwrap());
    let [from, to] = [0, 1].map(|first| data.select_rows((first..80).step_by(2)));
    let found = block_on(explain(&mappers.each_ref(), &from, &to, Job::unwatched())).unwrap();
    assert!(found.integrated_gradients[4] > 0.8 && found.changes[4] < -10.0, "{found:?}");
    assert_close(&[found.integrated_gradients.iter().sum()], &[1.0], 1e-4);
}

#[test]
fn a_map_that_is_no_network_says_so() {
    let data = blobs(60, 4, 2, 1);
    let mapper = fit(&Device::cpu(), &data, &quick(Method::Umap)).unwrap();
    assert!(
        block_on(explain(&[&mapper], &data, &data, Job::unwatched()))
            .unwrap_err()
            .to_string()
            .contains("not networks")
    );
}

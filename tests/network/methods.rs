use std::cell::{Cell, RefCell};
use std::future::{Future, ready};
use std::pin::Pin;

use lowland::Matrix;
use lowland::compute::Device;
use lowland::graph::Cache;
use lowland::job::{Job, Monitor, Progress};
use lowland::methods::{self, Mapper, Method, Settings, Training};
use pollster::block_on;

use crate::support::{assert_close, blobs, gpu, noise, purity};
use crate::{fit, place, quick};

/// Small enough for a software GPU.
fn tiny(method: Method) -> Settings {
    let is_layout = matches!(method, Method::Umap | Method::Tsne);
    Settings {
        layers: Some(vec![16, 8]),
        batch: Some(32),
        epochs: Some(if is_layout { 60 } else { 12 }),
        clusters: Some(3),
        ..quick(method)
    }
}

#[test]
fn every_method_separates_clusters_and_places_new_rows_with_their_kind() {
    let (all, cpu) = (blobs(600, 60, 4, 1), Device::cpu());
    for method in Method::ALL {
        let mapper =
            fit(&cpu, &all.select_rows(0..480), &Settings { clusters: Some(4), ..quick(method) }).unwrap();
        let placed = place(&cpu, &mapper, &all);
        assert!(purity(&placed.positions, |row| row % 4) > 0.98, "{method:?}");
        assert!(placed.unfamiliar.iter().filter(|&&flag| flag).count() < 12, "{method:?}");
        assert!(place(&cpu, &mapper, &blobs(40, 60, 4, 2)).unfamiliar.iter().all(|&flag| flag), "{method:?}");
    }
}

#[test]
fn every_method_runs_on_the_gpu_repeats_exactly_and_moves_to_the_cpu() {
    let (data, gpu) = (blobs(240, 6, 3, 1), gpu());
    for method in Method::ALL {
        let [first, second] = [0; 2].map(|_| fit(&gpu, &data, &tiny(method)).unwrap());
        let positions = place(&gpu, &first, &data).positions;
        assert!(purity(&positions, |row| row % 3) > 0.9, "{method:?}");
        assert_eq!(first.to_tensors(), second.to_tensors(), "{method:?}");
        let moved = Mapper::from_tensors(first.to_tensors()).unwrap();
        assert_close(
            place(&Device::cpu(), &moved, &data).positions.as_flattened(),
            positions.as_flattened(),
            1e-4,
        );
    }
}

#[test]
fn a_batch_that_the_cpu_halves_takes_the_steps_of_the_gpus_whole_one() {
    let (data, cpu) = (blobs(568, 6, 3, 1), Device::cpu());
    let map = |device: &Device, epochs| {
        let (layers, batch) = (Some(vec![256, 256]), Some(512));
        let settings = Settings { layers, batch, epochs: Some(epochs), ..quick(Method::Autoencoder) };
        place(&cpu, &fit(device, &data, &settings).unwrap(), &data).positions.into_flattened()
    };
    let halved = map(&cpu, 3);
    assert_close(&halved, &map(&gpu(), 3), 1e-3);
    assert!(halved.iter().zip(map(&cpu, 2)).any(|(later, earlier)| (later - earlier).abs() > 1e-2));
}

#[test]
fn one_seed_repeats_at_any_thread_count_and_another_differs() {
    let data = blobs(3300, 20, 5, 1);
    for method in Method::ALL {
        let [one, three, other] = [(1, 0), (3, 0), (1, 1)].map(|(threads, seed)| {
            let settings = Settings { seed, epochs: Some(3), ..quick(method) };
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| fit(&Device::cpu(), &data, &settings).unwrap().to_tensors())
        });
        assert!(one == three && (one != other || method == Method::Pca), "{method:?}");
    }
}

#[test]
fn one_by_one_projection_equals_batch_projection() {
    let (data, cpu) = (blobs(300, 55, 3, 1), Device::cpu());
    for method in Method::ALL {
        let mapper = fit(&cpu, &data.select_rows(0..200), &tiny(method)).unwrap();
        let together = place(&cpu, &mapper, &data);
        for row in [0, 77, 199, 200, 299] {
            assert_eq!(
                place(&cpu, &mapper, &data.select_rows([row])),
                together.slice(row..row + 1),
                "{method:?}"
            );
        }
    }
}

#[test]
fn awkward_data_gives_a_sensible_map() {
    let base = blobs(120, 5, 3, 1);
    let changed = |change: &dyn Fn(usize, usize, f32) -> f32| {
        Matrix::from_fn(120, 5, |row, column| change(row, column, base.row(row)[column]))
    };
    let cases = [
        ("two columns", blobs(120, 2, 3, 1)),
        ("constant columns", changed(&|_, column, value| if column < 2 { 7.0 } else { value })),
        ("duplicates", base.select_rows((0..120).map(|row| row % 3))),
        ("an outlier", changed(&|row, _, value| if row == 0 { 1e12 } else { value })),
        ("huge", changed(&|_, _, value| 1e9 + 1e4 * value)),
        ("tiny", changed(&|_, _, value| 1e-9 * value)),
    ];
    let cpu = Device::cpu();
    for method in Method::ALL {
        for (name, data) in &cases {
            let positions = place(&cpu, &fit(&cpu, data, &quick(method)).unwrap(), data).positions;
            assert!(purity(&positions, |row| row % 3) > 0.93, "{method:?} with {name}");
        }
        for data in [noise(5, 3, 1), noise(3, 1, 1)] {
            let positions = place(&cpu, &fit(&cpu, &data, &quick(method)).unwrap(), &data).positions;
            assert!(positions.iter().any(|&position| position != positions[0]), "{method:?}");
        }
        assert!(
            fit(&cpu, &noise(2, 3, 1), &quick(method)).unwrap_err().to_string().contains("at least 3 rows")
        );
        assert!(
            fit(&cpu, &Matrix::zeros(9, 3), &quick(method))
                .unwrap_err()
                .to_string()
                .contains("All rows are the same")
        );
    }
}

#[test]
fn a_population_of_one_in_five_hundred_stays_distinct() {
    let (common, rare, cpu) = (blobs(10_000, 12, 4, 1), blobs(10_000, 12, 1, 2), Device::cpu());
    let data = Matrix::from_fn(10_000, 12, |row, column| {
        if row % 500 == 0 { &rare } else { &common }.row(row)[column]
    });
    let positions = place(&cpu, &fit(&cpu, &data, &Settings::default()).unwrap(), &data).positions;
    let apart =
        |a: usize, b: usize| (positions[a][0] - positions[b][0]).hypot(positions[a][1] - positions[b][1]);
    let width = (0..10_000).step_by(500).map(|row| apart(0, row)).fold(0.0, f32::max);
    assert!((0..10_000).filter(|row| row % 500 != 0).all(|row| apart(0, row) > 2.0 * width));
}

/// Stops a job once it is half done, and keeps its notices.
#[derive(Default)]
struct Watcher {
    stops: bool,
    fraction: Cell<f32>,
    notices: RefCell<Vec<String>>,
}

impl Monitor for Watcher {
    fn progress(&self, progress: Progress) {
        self.fraction.set(progress.fraction);
    }

    fn notice(&self, sentence: &str) {
        self.notices.borrow_mut().push(sentence.to_owned());
    }

    fn proceed(&self) -> Pin<Box<dyn Future<Output = bool> + '_>> {
        Box::pin(ready(!self.stops || self.fraction.get() < 0.65))
    }
}

#[test]
fn a_stopped_training_has_a_map_and_a_checkpoint_to_go_on_from() {
    let (data, cpu) = (blobs(300, 6, 3, 1), Device::cpu());
    for method in Method::ALL.into_iter().filter(|&method| method != Method::Pca) {
        let (settings, mut cache) = (quick(method), Cache::default());
        let mut training = Training::new(&cpu, &data, &settings, &mut cache);
        let [stopped, finished] = [true, false].map(|stops| {
            let mapper =
                block_on(methods::fit(&mut training, Job::new(&Watcher { stops, ..Watcher::default() })))
                    .unwrap();
            assert!(purity(&place(&cpu, &mapper, &data).positions, |row| row % 3) > 0.95, "{method:?}");
            training.checkpoint.as_ref().unwrap().step
        });
        assert!(0 < stopped && stopped < finished, "{method:?}");
    }
}

#[test]
fn training_that_diverges_recovers_and_says_so() {
    let (data, cpu) = (blobs(300, 6, 3, 1), Device::cpu());
    for method in [Method::NeuralSne, Method::Autoencoder, Method::SalientSne, Method::Umap] {
        let (settings, watcher) =
            (Settings { learning_rate: Some(1e6), ..quick(method) }, Watcher::default());
        let mapper = block_on(methods::fit(
            &mut Training::new(&cpu, &data, &settings, &mut Cache::default()),
            Job::new(&watcher),
        ))
        .unwrap();
        assert!(place(&cpu, &mapper, &data).positions.as_flattened().iter().all(|value| value.is_finite()));
        assert!(watcher.notices.borrow()[0].contains("diverged"), "{method:?}");
    }
}

#[test]
fn dc_kmeans_gives_each_blob_a_cluster_and_an_autoencoder_decodes_its_map() {
    let (data, cpu) = (blobs(600, 8, 3, 1), Device::cpu());
    let mapper = fit(&cpu, &data, &Settings { clusters: Some(3), ..quick(Method::DcKmeans) }).unwrap();
    let placed = place(&cpu, &mapper, &data);
    assert!((0..600).all(|row| placed.clusters[row] == placed.clusters[row % 3]
        && placed.clusters[row] != placed.clusters[(row + 1) % 3]));
    assert_close(&block_on(mapper.decode(placed.positions[0])).unwrap(), data.row(0), 0.4);
}

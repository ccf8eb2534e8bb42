//! Principal components, neighbours, the methods built on them, and the quality of a map.

mod affinities;
mod basis;
mod clusters;
mod neighbours;
mod quality;
#[path = "../support/mod.rs"]
mod support;

use lowland::Matrix;
use lowland::compute::Device;

fn devices() -> [Device; 2] {
    [Device::cpu(), support::gpu()]
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

fn squared_distance(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| (f64::from(a) - f64::from(b)).powi(2)).sum()
}

fn changed(matrix: &Matrix, change: impl Fn(f32) -> f32) -> Matrix {
    Matrix::new(matrix.rows, matrix.columns, matrix.values.iter().map(|&value| change(value)).collect())
}

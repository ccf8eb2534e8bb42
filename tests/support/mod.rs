//! Helpers shared by the test binaries.
#![allow(dead_code, reason = "each test binary uses its own share of these")]

use std::path::PathBuf;

use lowland::Matrix;
use lowland::compute::{Backend, Buffer, Device};
use lowland::random::Random;

/// A file under `LOWLAND_DATA`.
pub fn data_path(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("LOWLAND_DATA").expect("LOWLAND_DATA names the data folder")).join(name)
}

pub fn noise(rows: usize, columns: usize, seed: u64) -> Matrix {
    let mut random = Random::new(seed, "noise");
    Matrix::from_fn(rows, columns, |_, _| random.normal())
}

/// Well separated Gaussian clusters. Row `i` belongs to cluster `i % clusters`.
pub fn blobs(rows: usize, columns: usize, clusters: usize, seed: u64) -> Matrix {
    let centres = noise(clusters, columns, seed);
    let mut random = Random::new(seed, "blobs");
    Matrix::from_fn(rows, columns, |row, column| 6.0 * centres.row(row % clusters)[column] + random.normal())
}

/// Every value agrees to `tolerance` times the largest expected magnitude.
#[track_caller]
pub fn assert_close(actual: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(actual.len(), expected.len());
    let scale = expected.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
    for (at, (a, e)) in actual.iter().zip(expected).enumerate() {
        assert!((a - e).abs() <= tolerance * scale, "value {at} is {a}, expected {e} (scale {scale})");
    }
}

/// A real wgpu adapter, in software if need be. Its absence is a failure.
pub fn gpu() -> Device {
    pollster::block_on(Device::open(Backend::Gpu)).expect("tests need a GPU, or Mesa's lavapipe")
}

pub fn read<T: bytemuck::Pod>(device: &Device, buffer: &Buffer<T>) -> Vec<T> {
    pollster::block_on(device.read(buffer)).unwrap()
}

/// The share of the points whose nearest other point is of their own kind.
pub fn purity(points: &[[f32; 2]], kind: impl Fn(usize) -> usize) -> f32 {
    let apart = |a: usize, b: usize| (points[a][0] - points[b][0]).hypot(points[a][1] - points[b][1]);
    let nearest = |own: usize| {
        (0..points.len())
            .filter(|&other| other != own)
            .min_by(|&a, &b| apart(own, a).total_cmp(&apart(own, b)))
    };
    (0..points.len()).filter(|&own| nearest(own).map(&kind) == Some(kind(own))).count() as f32
        / points.len() as f32
}

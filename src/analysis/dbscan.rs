//! DBSCAN on a map. The cores are found among a sample, and every point then joins a core within reach.

use std::collections::BTreeMap;

use crate::compute::Device;
use crate::graph::Neighbours;
use crate::job::Job;
use crate::methods::UNLABELLED;
use crate::plane::Point;
use crate::random::Random;
use crate::{Matrix, Result, statistics};

const SAMPLE_POINTS: usize = 20_000;
/// By default, this share of the sample are cores.
const CORE_SHARE: f32 = 0.95;

/// Each point's cluster, in no order, or [`UNLABELLED`] for noise. `looseness` multiplies the automatic radius.
pub async fn dbscan(device: &Device, points: &[Point], looseness: f32, job: Job<'_>) -> Result<Vec<u32>> {
    let sample: Vec<_> =
        Random::new(0, "dbscan").sample(points.len(), SAMPLE_POINTS).iter().map(|&at| points[at]).collect();
    let (matrix, k) =
        (Matrix::new(sample.len(), 2, sample.as_flattened().to_vec()), (sample.len() / 1000).clamp(4, 15));
    let neighbours = Neighbours::find(device, &matrix, None, k, job.part(0.0, 0.5)).await?;
    let reaches: Vec<_> =
        neighbours.distances.chunks(neighbours.k.max(1)).map(|list| list[list.len() - 1]).collect();
    let radius = looseness * statistics::quantile(&mut reaches.clone(), CORE_SHARE).max(1e-12);

    // Two points in one cell are always within the radius, so a cell has one cluster.
    let cell_of = |point: Point| {
        point.map(|value| (value * std::f32::consts::SQRT_2 / radius).floor().clamp(-1e15, 1e15) as i64)
    };
    let mut cells = BTreeMap::<[i64; 2], (u32, Vec<Point>)>::new();
    for (&core, _) in sample.iter().zip(&reaches).filter(|&(_, &reach)| reach <= radius) {
        cells.entry(cell_of(core)).or_insert((UNLABELLED, Vec::new())).1.push(core);
    }
    let around =
        |[x, y]: [i64; 2]| (0..25).map(move |at| [x + (at + 12) % 25 / 5 - 2, y + (at + 12) % 5 - 2]);
    let reaches = |cores: &[Point], [x, y]: Point| {
        cores.iter().any(|core| (core[0] - x).powi(2) + (core[1] - y).powi(2) <= radius * radius)
    };
    for (seed, cluster) in cells.keys().copied().collect::<Vec<_>>().into_iter().zip(0..) {
        let mut frontier = vec![seed];
        while let Some(cell) = frontier.pop() {
            let Some(own) = cells.get_mut(&cell).filter(|own| own.0 == UNLABELLED) else { continue };
            own.0 = cluster;
            let touches = |other: &(u32, Vec<Point>)| {
                other.0 == UNLABELLED && cells[&cell].1.iter().any(|&core| reaches(&other.1, core))
            };
            frontier.extend(around(cell).filter(|other| cells.get(other).is_some_and(touches)));
        }
    }
    let mut codes = Vec::with_capacity(points.len());
    for part in points.chunks(1 << 16) {
        codes.extend(part.iter().map(|&point| {
            let home = around(cell_of(point))
                .filter_map(|cell| cells.get(&cell))
                .find(|(_, cores)| reaches(cores, point));
            home.map_or(UNLABELLED, |&(cluster, _)| cluster)
        }));
        job.part(0.5, 1.0).checkpoint(codes.len(), points.len()).await?;
    }
    Ok(codes)
}

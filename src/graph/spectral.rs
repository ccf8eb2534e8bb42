//! The graph's two smoothest non-constant eigenvectors, as a start for UMAP.

use rayon::prelude::*;

use super::Graph;
use crate::Result;
use crate::job::Job;
use crate::plane::Point;

const ROUNDS: usize = 60;
/// Eigenvalues of the random walk below this die away quickly.
const DAMPED: f32 = 0.98;

/// Iterates the random walk from `start`, with Chebyshev momentum. A graph in several pieces has many
/// eigenvalues of 1; its pieces then shrink to their mean places in `start`, and so keep their arrangement.
pub async fn spectral_layout(graph: &Graph, start: Vec<Point>, job: Job<'_>) -> Result<Vec<Point>> {
    let strengths = graph.strengths();
    let (mut previous, mut current) = (vec![[0.0; 2]; start.len()], start);
    for round in 0..ROUNDS {
        orthonormalise(&mut current, &mut previous, &strengths);
        previous.par_iter_mut().enumerate().with_min_len(1024).for_each(|(row, place)| {
            let sum = graph.of(row).iter().fold([0.0; 2], |[x, y], edge| {
                let [other_x, other_y] = current[edge.to as usize];
                [x + edge.weight * other_x, y + edge.weight * other_y]
            });
            // Half of the walk stays put, so that no eigenvalue is negative.
            let walked = [0, 1].map(|axis| 0.5 * (sum[axis] / strengths[row] + current[row][axis]));
            *place = [0, 1].map(|axis| walked[axis] - DAMPED * DAMPED / 4.0 * place[axis]);
        });
        std::mem::swap(&mut previous, &mut current);
        job.checkpoint(round + 1, ROUNDS).await?;
    }
    orthonormalise(&mut current, &mut previous, &strengths);
    Ok(current)
}

/// Centres and whitens `points` under the weights, and changes `follower` by the same linear map.
fn orthonormalise(points: &mut [Point], follower: &mut [Point], weights: &[f32]) {
    let total: f64 = weights.iter().map(|&weight| f64::from(weight)).sum();
    let mean = |points: &[Point], term: fn(Point) -> f32| {
        (points.iter().zip(weights).map(|(&point, weight)| f64::from(weight * term(point))).sum::<f64>()
            / total) as f32
    };
    for points in [&mut *points, &mut *follower] {
        let (x, y) = (mean(points, |[x, _]| x), mean(points, |[_, y]| y));
        points.iter_mut().for_each(|point| *point = [point[0] - x, point[1] - y]);
    }
    let xx = mean(points, |[x, _]| x * x).max(1e-20);
    let (slope, yy) = (mean(points, |[x, y]| x * y) / xx, mean(points, |[_, y]| y * y));
    let (across, up) =
        (xx.sqrt().recip(), (yy - slope * slope * xx).max(1e-6 * yy).max(1e-20).sqrt().recip());
    for point in points.iter_mut().chain(follower) {
        *point = [point[0] * across, (point[1] - slope * point[0]) * up];
    }
}

//! k-means for a few clusters of a sample. It runs on the CPU, so it is the same for every back end.

use rayon::prelude::*;

use crate::Matrix;
use crate::compute::cpu::{squared_distance, with_simd};
use crate::random::Random;

const SAMPLE_ROWS: usize = 5000;
const ROUNDS: usize = 8;

/// The centre nearest to `row`, and its squared distance.
pub fn nearest_centre(centres: &Matrix, row: &[f32]) -> (usize, f32) {
    with_simd!(_ => {
        let mut best = (0, f32::MAX);
        for (at, centre) in centres.values.chunks_exact(centres.columns).enumerate() {
            let square = squared_distance(centre, row);
            best = if square < best.1 { (at, square) } else { best };
        }
        best
    })
}

/// The cluster of each row.
pub fn assign(centres: &Matrix, rows: &Matrix) -> Vec<u32> {
    let rows = rows.values.par_chunks(rows.columns).with_min_len(256);
    rows.map(|row| nearest_centre(centres, row).0 as u32).collect()
}

/// The `count` centres of the best of several runs, each seeded by k-means++.
pub fn kmeans(rows: &Matrix, count: usize, runs: usize, random: &mut Random) -> Matrix {
    let sample = rows.select_rows(random.sample(rows.rows, SAMPLE_ROWS));
    let results = (0..runs).map(|_| {
        let centres = settle(&sample, spread_out(&sample, count, random));
        (sample.iter_rows().map(|row| nearest_centre(&centres, row).1).sum::<f32>(), centres)
    });
    results.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is at least one run").1
}

/// Lloyd's iterations.
pub fn settle(rows: &Matrix, mut centres: Matrix) -> Matrix {
    for _ in 0..ROUNDS {
        let (means, sizes) = rows.group_means(&assign(&centres, rows), centres.rows);
        for cluster in (0..sizes.len()).filter(|&cluster| sizes[cluster] > 0) {
            centres.row_mut(cluster).copy_from_slice(means.row(cluster));
        }
    }
    centres
}

fn spread_out(rows: &Matrix, count: usize, random: &mut Random) -> Matrix {
    let mut chosen = vec![random.below(rows.rows)];
    let mut squares = vec![f32::MAX; rows.rows];
    while chosen.len() < count {
        let latest = rows.row(chosen[chosen.len() - 1]);
        for (square, row) in squares.iter_mut().zip(rows.iter_rows()) {
            *square = square.min(squared_distance(row, latest));
        }
        let mut left = random.uniform() * squares.iter().sum::<f32>();
        let passed = squares.iter().position(|square| {
            left -= square;
            left < 0.0
        });
        chosen.push(passed.unwrap_or(0));
    }
    rows.select_rows(chosen)
}

use lowland::Matrix;
use lowland::analysis::quality::{Quality, sample_rows, score};
use lowland::compute::Device;
use lowland::job::Job;
use pollster::block_on;

use crate::support::{assert_close, blobs, noise};
use crate::{changed, devices, on_threads, squared_distance};

fn scored(device: &Device, data: &Matrix, map: &Matrix, k: usize) -> Quality {
    block_on(score(device, data, map, k, Job::unwatched())).unwrap()
}

/// The rank in the data and in the map of every pair, by a plain sort.
fn rank_pairs(data: &Matrix, map: &Matrix) -> Vec<[f64; 2]> {
    let ranks = |points: &Matrix, row: usize| {
        let distances: Vec<_> = points.iter_rows().map(|to| squared_distance(points.row(row), to)).collect();
        let mut order: Vec<_> = (0..points.rows).filter(|&other| other != row).collect();
        order.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
        let mut ranks: Vec<_> = order.into_iter().zip(1..).collect();
        ranks.sort_unstable();
        ranks.into_iter().map(|(_, rank)| f64::from(rank))
    };
    (0..data.rows).flat_map(|row| ranks(data, row).zip(ranks(map, row)).map(Into::into)).collect()
}

fn by_definition(pairs: &[[f64; 2]], n: f64, k: f64) -> [f64; 8] {
    let worst = n * k * (2.0 * n - 3.0 * k - 1.0) / 2.0;
    let h = n * (1..=k as u32).map(f64::from).map(|step| (n - 2.0 * step + 1.0).abs() / step).sum::<f64>();
    std::array::from_fn(|measure| {
        let pairs = pairs.iter().map(|&[p, r]| if measure < 4 { [p, r] } else { [n - r, n - p] });
        let near =
            pairs.map(|[p, r]| if measure % 2 == 0 { [r, p] } else { [p, r] }).filter(|pair| pair[0] <= k);
        1.0 - match measure % 4 {
            0 | 1 => near.map(|[_, other]| (other - k).max(0.0)).sum::<f64>() / worst,
            _ => near.map(|[near, other]| (other - near).abs() / near).sum::<f64>() / h,
        }
    })
}

#[test]
fn scores_follow_their_definition_with_ties_copies_and_a_far_origin() {
    for (rows, columns, k) in [(3, 1, 1), (33, 2, 16), (130, 7, 5), (701, 37, 30), (300, 3, 149)] {
        let mut data = changed(&noise(rows, columns, 1), |value| (2.0 * value).round() + 1e6);
        data.values.copy_within(..rows / 4 * columns, rows / 2 * columns);
        let shake = noise(rows, 2, 2);
        let map = Matrix::from_fn(rows, 2, |row, axis| {
            data.row(row)[axis % columns] + shake.row(row)[axis].round()
        });
        let pairs = rank_pairs(&data, &map);
        let (n, expected) = (rows as f64, by_definition(&pairs, rows as f64, k as f64));
        for device in devices() {
            let quality = scored(&device, &data, &map, k);
            assert_close(&quality.measures.map(|m| m as f32), &expected.map(|m| m as f32), 1e-6);
            let mean = |values: &[f32]| values.iter().sum::<f32>() / rows as f32;
            let means = [mean(&quality.trustworthiness), mean(&quality.continuity)];
            assert_close(&means, &[expected[0] as f32, expected[1] as f32], 1e-5);
            assert!(quality.edges.contains(&(k as u32 + 1)) && quality.edges.last() == Some(&(rows as u32)));
            for &(size, rnx) in &quality.rnx {
                let size = f64::from(size);
                let kept = pairs.iter().filter(|[p, r]| p.max(*r) <= size).count() as f64 / (size * n);
                assert!((f64::from(rnx) - ((n - 1.0) * kept - size) / (n - 1.0 - size)).abs() < 1e-5);
            }
        }
    }
}

#[test]
fn a_perfect_map_scores_one_at_any_scale() {
    let data = noise(200, 2, 1);
    for scale in [2_f32.powi(-100), 1.0, 2_f32.powi(100)] {
        let quality = scored(&Device::cpu(), &changed(&data, |value| value * scale), &data, 10);
        assert_eq!(quality.measures, [1.0; 8]);
        assert!(quality.rnx.iter().all(|&(_, rnx)| rnx == 1.0));
    }
}

#[test]
fn scores_are_the_same_on_any_number_of_threads() {
    let (data, map) = (blobs(1500, 9, 4, 1), blobs(1500, 2, 4, 2));
    let run = || scored(&Device::cpu(), &data, &map, 30);
    assert_eq!(on_threads(1, run), on_threads(3, run));
}

#[test]
fn what_cannot_be_scored_is_refused_with_its_cause() {
    let refusal = |data: &Matrix, map: &Matrix, k| {
        block_on(score(&Device::cpu(), data, map, k, Job::unwatched())).unwrap_err().to_string()
    };
    let (data, mut map) = (noise(10, 3, 1), noise(10, 2, 1));
    assert!(refusal(&data, &map, 5).contains("from 1 to 4, not 5"));
    assert!(refusal(&data, &noise(9, 2, 1), 2).contains("the map has 9"));
    map.row_mut(6)[1] = f32::NAN;
    assert!(refusal(&data, &map, 2).contains("Row 7 of the map"));
}

#[test]
fn the_sample_is_numpys() {
    assert_eq!(sample_rows(70_000, 4), [10840, 14849, 56267, 62726]);
    assert_eq!(sample_rows(3, 5), [0, 1, 2]);
}

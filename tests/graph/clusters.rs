use lowland::analysis::{dbscan::dbscan, leiden::leiden, number_by_size, populations};
use lowland::compute::Device;
use lowland::graph::{Graph, Neighbours, spectral_layout};
use lowland::io::Labels;
use lowland::job::Job;
use lowland::methods::UNLABELLED;
use lowland::random::Random;
use lowland::{Matrix, plane};
use pollster::block_on;

use crate::support::blobs;

fn graph(rows: &Matrix, k: usize) -> Graph {
    let neighbours = block_on(Neighbours::find(&Device::cpu(), rows, None, k, Job::unwatched())).unwrap();
    block_on(Graph::symmetric(&neighbours, &vec![1.0; rows.rows * k], f32::max, Job::unwatched())).unwrap()
}

#[test]
fn dbscan_parts_a_ring_from_the_disc_inside_it_and_leaves_a_stray_point() {
    let mut random = Random::new(1, "rings");
    let on_ring = |row: usize| {
        let (sine, cosine) = (7.0 * random.uniform()).sin_cos();
        let radius = [3.0, 9.0][row % 2] - 2.0 * random.uniform();
        [radius * cosine, radius * sine]
    };
    let points: Vec<_> = (0..30_000).map(on_ring).chain([[40.0, 40.0]]).collect();
    let mut codes = block_on(dbscan(&Device::cpu(), &points, 1.0, Job::unwatched())).unwrap();
    assert_eq!((number_by_size(&mut codes), codes[30_000]), (2, UNLABELLED));
    assert!(codes[0] != codes[1] && (0..30_000).filter(|&row| codes[row] == codes[row % 2]).count() > 29_700);
}

#[test]
fn leiden_finds_the_blobs_and_a_higher_resolution_divides_them() {
    let graph = graph(&blobs(1200, 10, 6, 1), 15);
    let [mut coarse, mut fine] =
        [0.5, 8.0].map(|resolution| block_on(leiden(graph.clone(), resolution, Job::unwatched())).unwrap());
    assert!(number_by_size(&mut coarse) == 6 && (0..1200).all(|row| coarse[row] == coarse[row % 6]));
    assert!(number_by_size(&mut fine) > 12);
}

#[test]
fn the_spectral_layout_of_a_loop_is_a_circle() {
    let rows = Matrix::from_fn(90, 2, |row, axis| {
        (std::f32::consts::TAU * (row as f32 / 90.0 + axis as f32 / 4.0)).sin()
    });
    let mut random = Random::new(1, "start");
    let start = (0..90).map(|_| [random.normal(), random.normal()]).collect();
    let layout = block_on(spectral_layout(&graph(&rows, 10), start, Job::unwatched())).unwrap();
    assert!(layout.iter().all(|[x, y]| (x.hypot(*y) - 2_f32.sqrt()).abs() < 0.02));
}

#[test]
fn outlines_hold_their_groups_without_holding_their_points() {
    for seed in 0..10 {
        let points = bytemuck::cast_slice::<_, [f32; 2]>(&blobs(50, 2, 1, seed).values).to_vec();
        let outlined = populations::around(&Labels::from_texts("group", ["a"; 50]), &points);
        assert!(points.iter().all(
            |point| plane::contains(&outlined[0].outline, *point) && !outlined[0].outline.contains(point)
        ));
        assert_eq!(populations::assign(&outlined, &[points[0], [99.0, 99.0]]).codes, [0, UNLABELLED]);
    }
}

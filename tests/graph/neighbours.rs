use std::rc::Rc;

use lowland::Matrix;
use lowland::compute::Device;
use lowland::graph::{Cache, Neighbours, Partition, Searcher};
use lowland::job::Job;
use lowland::methods::Metric;
use pollster::block_on;

use crate::support::{blobs, noise};
use crate::{changed, devices, on_threads, squared_distance};

fn by_distance(rows: &Matrix, query: &[f32]) -> Vec<(f64, u32)> {
    let mut all: Vec<_> = rows.iter_rows().map(|row| squared_distance(row, query)).zip(0..).collect();
    all.sort_by(|a, b| a.partial_cmp(b).unwrap());
    all
}

fn approximate(device: &Device, rows: &Matrix, k: usize) -> Neighbours {
    let partition = block_on(Partition::build(device, rows, Job::unwatched())).unwrap();
    assert!(partition.is_some());
    block_on(Neighbours::find(device, rows, partition.as_ref(), k, Job::unwatched())).unwrap()
}

fn recall(rows: &Matrix, graph: &Neighbours) -> f64 {
    let sample: Vec<_> = (0..rows.rows).step_by(rows.rows / 200).collect();
    let hits = sample.iter().map(|&row| {
        let limit = by_distance(rows, rows.row(row))[graph.k].0;
        let near = |&&other: &&u32| squared_distance(rows.row(row), rows.row(other as usize)) <= limit;
        assert!(!graph.of(row).contains(&(row as u32)));
        graph.of(row).iter().filter(near).count()
    });
    hits.sum::<usize>() as f64 / (sample.len() * graph.k) as f64
}

#[test]
fn exact_search_equals_a_plain_sort_on_awkward_shapes_with_ties_and_shards() {
    for device in devices() {
        for (rows, columns, k) in
            [(1, 1, 1), (5, 2, 5), (33, 7, 1), (97, 3, 16), (2100, 50, 91), (1100, 2, 320)]
        {
            let whole =
                |rows, seed| changed(&noise(rows, columns, seed), |value| (3.0 * value).round() + 1e6);
            let (points, queries) = (whole(rows, 1), whole(67, 2));
            let searcher = Searcher::in_shards_of(&device, &points, None, 1024);
            let lists = block_on(searcher.search(&queries, k, Job::unwatched())).unwrap();
            for (query, list) in queries.iter_rows().zip(lists.chunks(k)) {
                let list: Vec<_> =
                    list.iter().map(|found| (f64::from(found.squared_distance), found.index)).collect();
                assert_eq!(list, by_distance(&points, query)[..k], "{rows} x {columns}");
            }
        }
    }
}

#[test]
fn approximate_search_finds_95_percent_on_both_back_ends() {
    let rows = blobs(6001, 9, 5, 1);
    for device in devices() {
        let recall = recall(&rows, &approximate(&device, &rows, 15));
        assert!(recall >= 0.95, "{recall}");
    }
}

#[test]
fn approximate_search_copes_with_copies_and_stragglers() {
    let mut rows = blobs(4000, 6, 5, 1);
    rows.append(&Matrix::zeros(5000, 6));
    rows.append(&changed(&noise(60, 6, 2), |value| 300.0 * value));
    let graph = approximate(&Device::cpu(), &rows, 200);
    assert!(graph.indices.iter().all(|&index| (index as usize) < rows.rows));
    assert!(recall(&rows, &graph) >= 0.95);
}

#[test]
fn the_graph_is_the_same_on_any_number_of_threads() {
    let data = blobs(5000, 60, 20, 1);
    let graph = || {
        let graph = block_on(Cache::default().neighbours(
            &Device::cpu(),
            &data,
            Metric::Euclidean,
            15,
            Job::unwatched(),
        ));
        Rc::unwrap_or_clone(graph.unwrap())
    };
    assert_eq!(on_threads(1, graph), on_threads(3, graph));
}

#[test]
fn cosine_neighbours_ignore_length_and_are_reused() {
    let directions = noise(300, 6, 1);
    let data = Matrix::from_fn(300, 6, |row, column| directions.row(row)[column] * (1 << (row % 9)) as f32);
    let find = |cache: &mut Cache, data, metric| {
        block_on(cache.neighbours(&Device::cpu(), data, metric, 5, Job::unwatched())).unwrap()
    };
    let cache = &mut Cache::default();
    let graph = find(cache, &data, Metric::Cosine);
    assert_eq!(graph, find(&mut Cache::default(), &directions, Metric::Cosine));
    assert_ne!(graph.indices, find(cache, &data, Metric::Euclidean).indices);
    assert!(Rc::ptr_eq(&graph, &find(cache, &data, Metric::Cosine)));
}

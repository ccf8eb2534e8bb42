use lowland::compute::Device;
use lowland::compute::kernels::{
    Edge, TsneFrame, TsneLevel, TsneMove, TsnePace, TsneRepel, TsneSplat, UMAP_SLOTS, UmapForces, UmapStep,
    pyramid_len,
};
use lowland::random::Random;

use crate::support::{assert_close, blobs, gpu, read};

#[test]
fn the_grids_repel_nearly_as_all_pairs_would() {
    for rows in [3, 701] {
        let map = blobs(rows, 2, 5, 1);
        let exact = map.iter_rows().map(|own| {
            map.iter_rows().fold([0.0, 0.0, -1.0], |[x, y, sum], other| {
                let (dx, dy) = (own[0] - other[0], own[1] - other[1]);
                let q = 1.0 / (1.0 + dx * dx + dy * dy);
                [x + q * q * dx, y + q * q * dy, sum + q]
            })
        });
        let exact: Vec<[f32; 3]> = exact.collect();
        let [on_cpu, on_gpu] = [Device::cpu(), gpu()].map(|device| {
            let (finest, points, frame, repulsion) =
                (128, &device.upload(&map.values), &device.zeros(1), &device.zeros(rows));
            let (tallies, pyramid) = (&device.zeros(finest * finest), &device.zeros(pyramid_len(finest)));
            // Twice, since the first round must leave the tallies empty.
            for _ in 0..2 {
                device.run(TsneFrame { points, repulsion, frame });
                device.run(TsneSplat { side: finest, points, frame, tallies });
                (2..=7)
                    .rev()
                    .for_each(|level| device.run(TsneLevel { side: 1 << level, finest, tallies, pyramid }));
                device.run(TsneRepel { finest, points, frame, pyramid, repulsion });
            }
            assert_close(
                &[read(&device, frame)[0].normaliser],
                &[exact.iter().map(|own| own[2]).sum()],
                0.02,
            );
            read(&device, repulsion)
        });
        assert_close(on_gpu.as_flattened(), on_cpu.as_flattened(), 1e-3);
        for part in 0..3 {
            let found: Vec<_> = on_cpu.iter().map(|own| own[part]).collect();
            assert_close(&found, &exact.iter().map(|own| own[part]).collect::<Vec<_>>(), 0.04);
        }
    }
}

#[test]
fn tsne_move_twins_agree() {
    let (rows, mut random) = (131, Random::new(1, "edges"));
    let starts: Vec<u32> = (0..=rows as u32).map(|row| row * row / 8).collect();
    let edges: Vec<_> =
        (0..starts[rows]).map(|_| Edge { to: random.below(rows) as u32, weight: random.uniform() }).collect();
    let repulsion: Vec<[f32; 4]> =
        (0..rows).map(|_| [random.normal(), random.normal(), random.uniform(), 0.0]).collect();
    let [on_cpu, on_gpu] = [Device::cpu(), gpu()].map(|device| {
        let (starts, edges, repulsion) =
            (&device.upload(&starts), &device.upload(&edges), &device.upload(&repulsion));
        let (first, second, frame, motion) = (
            &device.upload(&blobs(rows, 2, 3, 1).values),
            &device.zeros(2 * rows),
            &device.zeros(1),
            &device.zeros(rows),
        );
        device.run(TsneFrame { points: first, repulsion, frame });
        for (before, after) in [(first, second), (second, first)] {
            let pace = TsnePace { exaggeration: 2.0, rate: 1.5, momentum: 0.8 };
            device.run(TsneMove { pace, starts, edges, frame, repulsion, before, motion, after });
        }
        read(&device, first)
    });
    assert_close(&on_gpu, &on_cpu, 1e-4);
}

#[test]
fn umap_step_twins_agree() {
    for rows in [2, 65, 333] {
        let (map, mut random) = (blobs(rows, 2, 3, 1), Random::new(1, "slots"));
        let slots: Vec<_> = (0..rows * UMAP_SLOTS).map(|_| random.below(rows) as u32).collect();
        let [on_cpu, on_gpu] = [Device::cpu(), gpu()].map(|device| {
            let (slots, strengths, after) =
                (&device.upload(&slots), &device.upload(&vec![6.0; rows]), &device.zeros(2 * rows));
            let forces = UmapForces { a: 1.5, b: 0.9, rate: 0.003 };
            device.run(UmapStep {
                forces,
                key: 5,
                slots,
                strengths,
                before: &device.upload(&map.values),
                after,
            });
            read(&device, after)
                .iter()
                .zip(&map.values)
                .map(|(after, before)| after - before)
                .collect::<Vec<_>>()
        });
        assert!(on_cpu.iter().any(|change| change.abs() > 1e-4));
        assert_close(&on_gpu, &on_cpu, 0.01);
    }
}

#[test]
fn the_default_curve_is_that_of_umap_learn() {
    let (a, b) = lowland::methods::umap_curve(0.1, 1.0);
    assert_close(&[a, b], &[1.577, 0.895], 0.003);
}

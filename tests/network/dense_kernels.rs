use lowland::Matrix;
use lowland::compute::kernels::{Activation, Factor, Product};
use lowland::compute::{Device, Table, cpu};
use lowland::job::Job;
use lowland::nn::{Network, Trainer};
use lowland::random::Random;
use pollster::block_on;

use crate::support::{assert_close, gpu, noise, read};

/// Sizes on both sides of every tile edge, then seeded ones.
fn awkward_shapes() -> Vec<[usize; 3]> {
    let mut random = Random::new(1, "shapes");
    let fixed =
        [[1, 1, 1], [1, 130, 2], [5, 2, 67], [33, 65, 31], [48, 48, 64], [100, 11, 257], [7, 1100, 200]];
    fixed.into_iter().chain((0..8).map(|_| [0; 3].map(|_| 1 + random.below(150)))).collect()
}

#[test]
fn products_equal_the_definition_in_every_layout() {
    for device in [Device::cpu(), gpu()] {
        for [rows, depth, columns] in awkward_shapes() {
            let (left, right) = (noise(rows, depth, 1), noise(depth, columns, 2));
            let twice = Matrix::from_fn(rows, columns, |row, column| {
                2.0 * (0..depth).map(|at| left.row(row)[at] * right.row(at)[column]).sum::<f32>()
            });
            let [l, lt, r, rt] =
                [&left, &left.transposed(), &right, &right.transposed()].map(|m| device.upload(&m.values));
            for left in [Factor::Plain(&l), Factor::Transposed(&lt)] {
                for right in [Factor::Plain(&r), Factor::Transposed(&rt)] {
                    let output = &device.upload(&noise(rows, columns, 3).values);
                    for accumulate in [false, true] {
                        device.run(Product { left, right, rows, depth, columns, accumulate, output });
                    }
                    assert_close(&read(&device, output), &twice.values, 2e-5);
                }
            }
        }
    }
}

#[test]
fn skipping_zeros_changes_no_bit() {
    let device = Device::cpu();
    for [rows, depth, columns] in [[1, 32, 128], [50, 300, 130], [130, 77, 515]] {
        let sparse = Matrix::new(
            rows,
            depth,
            noise(rows, depth, 1).values.iter().map(|value| (value - 2.0).max(0.0)).collect(),
        );
        // With so many dense rows below, the product takes the dense loop.
        let mut mixed = sparse.clone();
        mixed.append(&noise(5 * rows, depth, 2));
        let right = Factor::Plain(&device.upload(&noise(depth, columns, 3).values));
        let times = |left: &Matrix, transposed: bool| {
            let buffer = device.upload(&if transposed { left.transposed() } else { left.clone() }.values);
            let factor = if transposed { Factor::Transposed(&buffer) } else { Factor::Plain(&buffer) };
            let output = &device.zeros(left.rows * columns);
            device.run(Product {
                left: factor,
                right,
                rows: left.rows,
                depth,
                columns,
                accumulate: false,
                output,
            });
            read(&device, output)[..rows * columns].to_vec()
        };
        assert!(
            times(&sparse, false) == times(&mixed, false) && times(&sparse, true) == times(&mixed, false)
        );
    }
}

#[test]
fn twins_agree_forward_backward_and_in_their_update() {
    let single = awkward_shapes().into_iter().map(|[rows, inputs, outputs]| (rows, vec![inputs, outputs]));
    // Narrow layers share a dispatch, wide ones break the run, and the last run is too long for one.
    let deep = [(70, vec![50, 128, 64, 33, 2]), (33, vec![9, 20, 300, 130, 40, 7, 200]), (5, vec![6; 18])];
    let (gpu, activations) = (gpu(), [Activation::Silu, Activation::Relu, Activation::Linear]);
    for (at, (rows, widths)) in single.chain(deep).enumerate() {
        let (mut network, top) =
            (Network::random(&widths, Activation::Silu, &mut Random::new(2, "weights")), widths.len() - 1);
        for (layer, &activation) in network.layers.iter_mut().zip(activations.iter().cycle().skip(at)) {
            layer.activation = activation;
        }
        let [on_gpu, on_cpu] = [&gpu, &Device::cpu()].map(|device| {
            let mut trainer = Trainer::new(device, &network, rows);
            device.write(&trainer.pass.values(0), 0, &noise(rows, widths[0], 1).values);
            // Gradients near Adam's ε, so that a step shows their size and not only their sign.
            device.write(&trainer.pass.gradient(top), 0, &noise(rows, widths[top], 2).times(1e-9).values);
            trainer.pass.forward(0..top);
            trainer.pass.backward(0..top);
            let levels =
                (0..=top).flat_map(|level| [trainer.pass.values(level), trainer.pass.gradient(level)]);
            let mut all: Vec<_> = levels.map(|buffer| read(device, &buffer)).collect();
            (0..2).for_each(|_| trainer.descend(0, 0..top, 1.0));
            all.push(read(device, &trainer.pass.weights));
            all
        });
        on_gpu.iter().zip(&on_cpu).for_each(|(on_gpu, on_cpu)| assert_close(on_gpu, on_cpu, 5e-5));
    }
}

#[test]
fn a_step_of_a_narrow_network_is_three_dispatches() {
    let (device, network) =
        (gpu(), Network::random(&[50, 128, 64, 64, 64, 2], Activation::Silu, &mut Random::new(0, "weights")));
    let mut trainer = Trainer::new(&device, &network, 512);
    trainer.pass.forward(0..5);
    trainer.descend(5, 0..5, 0.01);
    device.submit();
    assert_eq!(device.traffic().dispatches, 3);
}

#[test]
fn batches_are_gathered_across_shards() {
    let data = noise(50, 7, 1);
    let wanted = [3, 49, 0, 16, 15, 16, 32];
    for device in [Device::cpu(), gpu()] {
        let output = device.zeros(6 * 7);
        let table = block_on(Table::in_shards_of(&device, &data, 1.0, 16, Job::unwatched())).unwrap();
        table.gather(&device, &device.upload(&wanted), 1, 6, &output);
        assert_eq!(
            read(&device, &output),
            data.select_rows(wanted[1..].iter().map(|&row| row as usize)).values
        );
    }
}

#[test]
fn a_dispatch_may_exceed_one_dimension_of_the_grid() {
    let (device, count) = (gpu(), 66_001);
    let data = noise(3, 256, 1);
    let wanted: Vec<u32> = (0..count).map(|at| at as u32 % 3).collect();
    let output = device.zeros(count * 256);
    let table = block_on(Table::upload(&device, &data, 1.0, Job::unwatched())).unwrap();
    table.gather(&device, &device.upload(&wanted), 0, count, &output);
    assert!(read(&device, &output) == data.select_rows((0..count).map(|at| at % 3)).values);
}

#[test]
fn dropped_gpu_buffers_are_freed() {
    let device = gpu();
    drop(device.upload(&[1.0f32; 10_000]));
    assert!(device.traffic().bytes_held >= 40_000);
    device.submit();
    assert_eq!(device.traffic().bytes_held, 0);
}

#[test]
fn vectorisable_functions_match_the_standard_library() {
    for x in (-4000..4000).map(|step| step as f32 / 200.0) {
        assert!((cpu::exp(x) / x.exp() - 1.0).abs() < 3e-6, "exp({x})");
        assert!((cpu::ln(x.exp()) - x).abs() < 3e-6, "ln(exp({x}))");
    }
}

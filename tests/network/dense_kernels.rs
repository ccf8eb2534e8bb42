use lowland::Matrix;
use lowland::compute::kernels::{
    Activation, AdamStep, DenseBackward, DenseForward, DenseShape, DenseUpdate, Factor, Product,
};
use lowland::compute::{Device, Table, cpu};
use lowland::random::Random;

use crate::support::{assert_close, gpu, noise, read};

/// Sizes on both sides of every tile edge, then seeded ones.
fn awkward_shapes() -> Vec<DenseShape> {
    let mut random = Random::new(1, "shapes");
    let fixed =
        [[1, 1, 1], [1, 130, 2], [5, 2, 67], [33, 65, 31], [48, 48, 64], [100, 11, 257], [7, 1100, 200]];
    let seeded = (0..8).map(|_| [0; 3].map(|_| 1 + random.below(150)));
    fixed
        .into_iter()
        .chain(seeded)
        .map(|[rows, inputs, outputs]| DenseShape { rows, inputs, outputs })
        .collect()
}

fn assert_twins_agree(run: impl Fn(&Device, DenseShape) -> Vec<Vec<f32>>) {
    let gpu = gpu();
    for shape in awkward_shapes() {
        for (on_gpu, on_cpu) in run(&gpu, shape).iter().zip(run(&Device::cpu(), shape)) {
            assert_close(on_gpu, &on_cpu, 2e-5);
        }
    }
}

#[test]
fn products_equal_the_definition_in_every_layout() {
    for device in [Device::cpu(), gpu()] {
        for DenseShape { rows, inputs: depth, outputs: columns } in awkward_shapes() {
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
fn forward_twins_agree() {
    for activation in [Activation::Linear, Activation::Relu, Activation::Silu] {
        assert_twins_agree(|device, shape| {
            let input = &device.upload(&noise(shape.rows, shape.inputs, 1).values);
            let weights = &device.upload(&noise(shape.inputs + 1, shape.outputs, 2).values);
            let [output, slopes] = &[0; 2].map(|_| device.zeros(shape.rows * shape.outputs));
            device.run(DenseForward { shape, activation, input, weights, output, slopes });
            vec![read(device, output), read(device, slopes)]
        });
    }
}

#[test]
fn backward_twins_agree() {
    assert_twins_agree(|device, shape| {
        let output_gradient = &device.upload(&noise(shape.rows, shape.outputs, 1).values);
        let weights = &device.upload(&noise(shape.inputs + 1, shape.outputs, 2).values);
        let slopes = device.upload(&noise(shape.rows, shape.inputs, 3).values);
        let input_gradient = &device.zeros(shape.rows * shape.inputs);
        Vec::from([None, Some(&slopes)].map(|input_slopes| {
            device.run(DenseBackward { shape, output_gradient, weights, input_slopes, input_gradient });
            read(device, input_gradient)
        }))
    });
}

#[test]
fn update_twins_agree() {
    assert_twins_agree(|device, shape| {
        let input = &device.upload(&noise(shape.rows, shape.inputs, 1).values);
        let output_gradient = &device.upload(&noise(shape.rows, shape.outputs, 2).values);
        let weights = &device.upload(&noise(shape.inputs + 1, shape.outputs, 3).values);
        let [first_moments, second_moments] = &[0; 2].map(|_| device.zeros(weights.len()));
        let step = AdamStep { rate: 0.1, first_decay: 0.9, second_decay: 0.99, epsilon: 0.1 };
        for _ in 0..2 {
            device.run(DenseUpdate {
                shape,
                step,
                input,
                output_gradient,
                weights,
                first_moments,
                second_moments,
            });
        }
        [weights, first_moments, second_moments].map(|buffer| read(device, buffer)).into()
    });
}

#[test]
fn batches_are_gathered_across_shards() {
    let data = noise(50, 7, 1);
    let wanted = [3, 49, 0, 16, 15, 16, 32];
    for device in [Device::cpu(), gpu()] {
        let output = device.zeros(6 * 7);
        Table::in_shards_of(&device, &data, 16).gather(&device, &device.upload(&wanted), 1, 6, &output);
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
    Table::upload(&device, &data).gather(&device, &device.upload(&wanted), 0, count, &output);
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

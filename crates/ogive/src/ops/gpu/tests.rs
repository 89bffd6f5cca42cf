//! Each operation and each network, beside the processor's. `OGIVE_TEST_DEVICE` names the GPU, and is wgpu by default.

use super::super::check::{assert_close, random};
use super::super::{ABSENT, Matrix, Share, Sweep, Tape, Tensor};
use super::Gpu;
use crate::Device;

pub fn device() -> Device {
    let default = if cfg!(feature = "wgpu") { Device::Wgpu } else { Device::Cuda };
    std::env::var("OGIVE_TEST_DEVICE").map_or(default, |name| name.parse().unwrap())
}

/// Compares the result, and the gradient of a random projection of it.
fn assert_alike(inputs: &[Matrix], operation: impl Fn(&[Tensor]) -> Tensor) {
    let [wanted, found] = [None, Gpu::open(device()).unwrap()].map(|gpu| {
        let tape = Tape::default();
        let leaves: Vec<_> = inputs.iter().map(|input| tape.leaf(input.clone().into()).sent_to(gpu)).collect();
        let out = operation(&leaves);
        assert_eq!(out.gpu_holding().is_some(), gpu.is_some() && out.rows > 0);
        let out = out.fetched();
        let (value, direction) = (Matrix::clone(&out), random(out.rows, out.cols, 99));
        let gradients = tape.gradients(Tensor::record(Matrix::zeros(1, 1), &[&out], |_, to| to.add(0, direction)));
        let zeros = inputs.iter().map(|input| Matrix::zeros(input.rows, input.cols));
        Vec::from_iter(gradients.into_iter().zip(zeros).map(|(found, zeros)| found.unwrap_or(zeros)).chain([value]))
    });
    // Sums of thousands of terms in another order differ by about 1e-7 of their terms' total size.
    found.iter().zip(&wanted).for_each(|(found, wanted)| assert_close(found, wanted, 1e-3));
}

#[test]
fn dense_layers_at_every_edge_of_a_tile() {
    for (rows, inner, cols) in [(0, 3, 2), (1, 1, 1), (64, 16, 64), (65, 17, 130), (4200, 70, 3)] {
        let inputs = [random(rows, inner, 1), random(inner, cols, 2), random(1, cols, 3)];
        assert_alike(&inputs, |t| t[0].dense(&t[1], Some(&t[2]), true));
        assert_alike(&inputs[..2], |t| t[0].dense(&t[1], None, false));
    }
}

#[test]
fn a_gated_convolution_with_a_stride() {
    let taps = Vec::from_iter((0..400).map(|at| at / 4 * 2 + at % 4).map(|row| if row < 199 { row } else { ABSENT }));
    let mut inputs = [random(199, 18, 1), random(72, 64, 2), random(1, 64, 3)];
    inputs[1].scale(0.1);
    assert_alike(&inputs, |t| t[0].convolve(taps.clone(), &t[1], Some(&t[2]), false).gated().relu());
}

#[test]
fn a_depthwise_convolution() {
    let inputs = [random(38, 32, 1), random(33, 32, 2), random(1, 32, 3)];
    assert_alike(&inputs, |t| t[0].depthwise((&t[1], Some(&t[2])), true, Sweep::example(), Sweep::example));
}

#[test]
fn rows_are_picked_added_and_blended() {
    let shares = vec![Share { from: 0, to: 2, weight: 0.5 }, Share { from: 1, to: 2, weight: -1.0 }];
    assert_alike(&[random(3, 5, 1), random(5, 17, 2), random(2, 34, 3)], |t| {
        let h = t[0].dense(&t[1], None, false);
        let picked = h.select(vec![2, 2, ABSENT]).plus_rows(&t[2], vec![3, ABSENT, 3]);
        picked.blend(shares.clone(), 3).onto(&h)
    });
}

#[test]
fn attention_and_its_normalisation() {
    let mut inputs = [(9, 1), (7, 2), (7, 3), (32, 4), (1, 5), (1, 6)].map(|(rows, seed)| random(rows, 32, seed));
    inputs[3].scale(0.2);
    for leaky in [false, true] {
        assert_alike(&inputs, |t| {
            let tasks = [[0..3, 0..4], [3..5, 4..4], [5..9, 4..7]];
            t[0].dense(&t[3], None, false).attend(&t[1], &t[2], &tasks, leaky).onto(&t[0]).layer_norm(&t[4], &t[5])
        });
    }
}

#[test]
fn a_gpu_that_fails_gives_an_error() {
    let gpu = Gpu::open(device()).unwrap().unwrap();
    let failed = crate::Engine::new(1, device()).unwrap().run(|| Ok(gpu.allocate(1 << 40).len()));
    assert!(failed.unwrap_err().to_string().contains("two billion"));
}

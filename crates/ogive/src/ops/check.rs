//! What the tests of every operation share.

use super::{Matrix, Tape, Tensor};
use crate::random::{Random, Stream};

pub fn random(rows: usize, cols: usize, seed: u64) -> Matrix {
    let mut random = Random::new(seed, Stream::Weights, 0);
    Matrix::from_fn(rows, cols, |_, _| random.normal() as f32)
}

pub fn assert_close(found: &Matrix, wanted: &Matrix, tolerance: f32) {
    assert_eq!((found.rows, found.cols), (wanted.rows, wanted.cols));
    for (at, (found, wanted)) in found.data.iter().zip(&wanted.data).enumerate() {
        assert!((found - wanted).abs() <= tolerance * (1.0 + wanted.abs()), "entry {at}: {found}, not {wanted}");
    }
}

/// Compares every entry of the gradient of a random projection with central differences.
///
/// With a step of 2^-9, f32 rounding gives errors near 1e-4 for each unit of the output's size.
pub fn assert_gradients(inputs: &[Matrix], operation: impl Fn(&[Tensor]) -> Tensor) {
    const STEP: f32 = 1.0 / 512.0;
    let tape = Tape::default();
    let leaves: Vec<_> = inputs.iter().map(|input| tape.leaf(input.clone().into())).collect();
    let out = operation(&leaves);
    let direction = random(out.rows, out.cols, 99);
    let seed = direction.clone();
    let gradients = tape.gradients(Tensor::record(Matrix::zeros(1, 1), &[&out], |_, to| to.add(0, seed)));
    for (which, input) in inputs.iter().enumerate() {
        let project = |at: usize, step: f32| {
            let mut moved = inputs.to_vec();
            moved[which].data[at] += step;
            let out = operation(&moved.into_iter().map(Tensor::constant).collect::<Vec<_>>());
            out.data.iter().zip(&direction.data).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>()
        };
        let slope = |row, col| {
            let at = row * input.cols + col;
            (project(at, STEP) - project(at, -STEP)) as f32 / (2.0 * STEP)
        };
        assert_close(gradients[which].as_ref().unwrap(), &Matrix::from_fn(input.rows, input.cols, slope), 5e-3);
    }
}

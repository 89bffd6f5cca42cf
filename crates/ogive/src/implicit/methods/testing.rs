//! What the tests of every method share.

use crate::implicit::Rows;
use crate::network::{Bound, Layout, Weights};
use crate::ops::check::random;
use crate::ops::{Matrix, Tensor};
use crate::random::{Random, Stream};
use crate::training::{Objective, Rule, Schedule, train};
use crate::{Result, Silent};

struct Loss<F>(F);

impl<F: Fn(&Bound, &mut Random) -> Tensor + Sync> Objective for Loss<F> {
    fn parts(&self) -> usize {
        1
    }

    fn loss(&self, weights: &Bound, _: usize, random: &mut Random) -> Result<Tensor> {
        Ok(self.0(weights, random))
    }
}

/// The weights after `steps` steps on `loss`, from the layout's start.
pub fn minimised(layout: &Layout, steps: usize, loss: impl Fn(&Bound, &mut Random) -> Tensor + Sync) -> Weights {
    let rule = Rule { orthogonalise: false, decay: 0.0 };
    let schedule = Schedule { steps, rule, peak_rate: 0.01, checks: 1, patience: 1, seed: 0 };
    train(&Loss(loss), layout, layout.initialise(&mut Random::new(0, Stream::Weights, 0)), schedule, &Silent).unwrap()
}

/// A line in two correlated inputs, with noise of 0.5.
pub fn noisy_line(rows: usize) -> Rows {
    let (x, noise) = (random(rows, 2, 1).times(&Matrix::new(2, 2, vec![1.0, 0.6, 0.0, 0.8])), random(rows, 1, 2));
    let y = (0..rows).map(|row| x[(row, 0)] - 0.7 * x[(row, 1)] + 0.3 + 0.5 * noise.data[row]).collect();
    Rows { x, y, known_noise: vec![0.0; rows] }
}

//! AdamW, with Muon's orthogonalised momentum for hidden matrices.

use rayon::prelude::*;

use crate::network::{Kind, Layout, Weights};
use crate::ops::simd::vectorised;
use crate::ops::{Matrix, Shared};

const MOMENTUM: f32 = 0.9;
const MEMORY: f32 = 0.98;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Rule {
    /// Use Muon for hidden matrices. It needs about half of Adam's steps.
    pub orthogonalise: bool,
    /// Decoupled weight decay, per unit of rate.
    pub decay: f32,
}

struct State {
    kind: Kind,
    mean: Matrix,
    square: Matrix,
    average: Shared,
}

pub(super) struct Optimiser {
    rule: Rule,
    states: Vec<State>,
    steps: i32,
}

impl Optimiser {
    pub fn new(layout: &Layout, rule: Rule, weights: &Weights) -> Self {
        let states = layout.specs.iter().zip(&weights.0).map(|(spec, weight)| {
            let zeros = Matrix::zeros(spec.rows, spec.cols);
            State { kind: spec.kind, mean: zeros.clone(), square: zeros, average: weight.clone() }
        });
        Self { rule, states: states.collect(), steps: 0 }
    }

    /// The running average of the weights.
    pub fn average(&self) -> Weights {
        Weights(self.states.iter().map(|state| state.average.clone()).collect())
    }

    /// Clips the gradient to unit norm and steps. Returns false, changing nothing, if it is not finite.
    pub fn step(&mut self, weights: &mut Weights, gradients: Vec<Option<Matrix>>, rate: f32, averaging: f32) -> bool {
        let norm = gradients.iter().flatten().map(Matrix::squared_norm).sum::<f32>().sqrt();
        if !norm.is_finite() {
            return false;
        }
        self.steps += 1;
        let (rule, clip) = (self.rule, 1.0 / norm.max(1.0));
        let unbias = (1.0 - MEMORY.powi(self.steps)).sqrt() / (1.0 - MOMENTUM.powi(self.steps));
        self.states.par_iter_mut().zip(&mut weights.0).zip(gradients).for_each(|((state, weight), gradient)| {
            let Some(mut update) = gradient else { return };
            let size = if rule.orthogonalise && state.kind == Kind::Hidden {
                state.nesterov(&mut update, clip);
                update = orthogonalised(update);
                // This gives the update the size of Adam's.
                0.25 * (update.rows.max(update.cols) as f32).sqrt()
            } else {
                state.adam(&mut update, clip);
                unbias
            };
            let keep = if state.kind == Kind::Free { 1.0 } else { 1.0 - rate * rule.decay };
            let values = weight.edit().data.iter_mut().zip(&mut state.average.edit().data).zip(&update.data);
            vectorised!(for ((value, average), update) in values {
                *value = keep * *value - rate * size * update;
                *average += averaging * (*value - *average);
            });
        });
        true
    }
}

/// Keeps the moments of idle weights out of the subnormal range, where some processors crawl.
const TINY: f32 = 1e-18;

impl State {
    fn adam(&mut self, gradient: &mut Matrix, clip: f32) {
        let entries = gradient.data.iter_mut().zip(&mut self.mean.data).zip(&mut self.square.data);
        vectorised!(for ((entry, mean), square) in entries {
            let g = clip * *entry + TINY;
            *mean += (1.0 - MOMENTUM) * (g - *mean);
            *square += (1.0 - MEMORY) * (g * g - *square);
            *entry = *mean / (square.sqrt() + 1e-9);
        });
    }

    fn nesterov(&mut self, gradient: &mut Matrix, clip: f32) {
        vectorised!(for (entry, mean) in gradient.data.iter_mut().zip(&mut self.mean.data) {
            let g = clip * *entry + TINY;
            *mean += (1.0 - MOMENTUM) * (g - *mean);
            *entry = g + MOMENTUM * (*mean - g);
        });
    }
}

/// Moves every singular value towards 1, by Newton-Schulz steps X <- X (a + b X'X + c (X'X)^2).
fn orthogonalised(mut x: Matrix) -> Matrix {
    if x.rows < x.cols {
        return orthogonalised(x.transposed()).transposed();
    }
    x.scale(1.0 / (x.squared_norm().sqrt() + 1e-12));
    for _ in 0..4 {
        let gram = x.transposed_times(&x);
        let mut factor = gram.times(&gram);
        factor.scale(2.0315);
        factor.add_scaled(-4.775, &gram);
        factor.data.iter_mut().step_by(x.cols + 1).for_each(|diagonal| *diagonal += 3.4445);
        x = x.times(&factor);
    }
    x
}

//! AdamW, with Muon's orthogonalised momentum for hidden matrices and SOAP's axes for rotated ones.

use rayon::prelude::*;

use super::soap::Rotation;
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
    pace: f32,
    steps: i32,
    rotation: Option<Rotation>,
    mean: Matrix,
    square: Matrix,
    average: Shared,
}

pub(super) struct Optimiser {
    rule: Rule,
    states: Vec<State>,
    /// Whether to share a step among threads. Small models are faster with a thread each.
    parallel: bool,
}

impl Optimiser {
    pub fn new(layout: &Layout, rule: Rule, weights: &Weights, parallel: bool) -> Self {
        let states = layout.specs.iter().zip(&weights.0).map(|(spec, weight)| {
            let zeros = Matrix::zeros(spec.rows, spec.cols);
            let rotation = (spec.kind == Kind::Rotated).then(|| Rotation::new(spec.rows, spec.cols));
            State {
                kind: spec.kind,
                pace: spec.pace,
                steps: 0,
                rotation,
                mean: zeros.clone(),
                square: zeros,
                average: weight.clone(),
            }
        });
        Self { rule, states: states.collect(), parallel }
    }

    /// Everything that steps change: each weight's count of them, and the matrices.
    pub fn state(&mut self) -> (Vec<&mut i32>, Vec<&mut Matrix>) {
        let (mut counts, mut matrices) = (Vec::new(), Vec::new());
        for State { steps, rotation, mean, square, average, .. } in &mut self.states {
            counts.push(steps);
            matrices.extend([mean, square, average.edit()]);
            matrices.extend(rotation.iter_mut().flat_map(Rotation::state));
        }
        (counts, matrices)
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
        let (rule, clip) = (self.rule, 1.0 / norm.max(1.0));
        let step = |((state, weight), gradient): ((&mut State, &mut Shared), Option<Matrix>)| {
            let Some(gradient) = gradient else { return };
            let (update, size) = state.update(gradient, clip, rule);
            let rate = rate * state.pace;
            let keep = if state.kind == Kind::Free { 1.0 } else { 1.0 - rate * rule.decay };
            let values = weight.edit().data.iter_mut().zip(&mut state.average.edit().data).zip(&update.data);
            vectorised!(for ((value, average), update) in values {
                *value = keep * *value - rate * size * update;
                *average += averaging * (*value - *average);
            });
        };
        if self.parallel {
            self.states.par_iter_mut().zip(&mut weights.0).zip(gradients).for_each(step);
        } else {
            self.states.iter_mut().zip(&mut weights.0).zip(gradients).for_each(step);
        }
        true
    }
}

/// Keeps the moments of idle weights out of the subnormal range, where some processors crawl.
const TINY: f32 = 1e-18;

impl State {
    /// The direction to step against, and its multiplier.
    fn update(&mut self, mut gradient: Matrix, clip: f32, rule: Rule) -> (Matrix, f32) {
        self.steps += 1;
        if rule.orthogonalise && self.kind == Kind::Hidden {
            self.nesterov(&mut gradient, clip);
            // This gives the update the size of Adam's.
            let size = 0.25 * (gradient.rows.max(gradient.cols) as f32).sqrt();
            return (orthogonalised(gradient), size);
        }
        let unbias = (1.0 - MEMORY.powi(self.steps)).sqrt() / (1.0 - MOMENTUM.powi(self.steps));
        let Some(mut rotation) = self.rotation.take() else {
            self.adam(&mut gradient, clip);
            return (gradient, unbias);
        };
        gradient.scale(clip);
        rotation.follow(&gradient, self.steps, &mut self.mean, &mut self.square);
        let mut rotated = rotation.rotate(gradient);
        self.adam(&mut rotated, 1.0);
        (self.rotation.insert(rotation).restore(rotated), unbias)
    }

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

//! Divergences between distributions that can only be sampled.
//!
//! A classifier that tells q's draws from p's has the ideal logit T = ln q - ln p. So
//! KL(q || p) = E_q[T], and KL(p || q) = -E_p[T].

use super::{Perceptron, Start};
use crate::implicit::{Design, Divergence};
use crate::network::{Bound, Kind, Layout};
use crate::ops::{Matrix, Tensor};
use crate::random::Random;

const PUBLISHED_RATE: f32 = 1e-3;

pub struct Classifier(Perceptron);

impl Classifier {
    /// The published network, starting with a spread of `std`, or by default a smaller one.
    pub fn new(layout: &mut Layout, design: &Design, inputs: usize, std: f32) -> Self {
        Self(layout.unsaved(|layout| {
            if design.is_paper() {
                let pace = (PUBLISHED_RATE / design.rate).max(1.0);
                return layout.paced(pace, |layout| Perceptron::published(layout, "classifier", (inputs, 1), std));
            }
            let starts = [Start::Scaled(1.0), Start::Scaled(0.1)];
            Perceptron::new(layout, "classifier", &[inputs, 32, 1], Tensor::silu, starts, Kind::Edge)
        }))
    }

    /// What the classifier minimises. Chance gives ln 2.
    pub fn cross_entropy(&self, weights: &Bound, [q, p]: &[Tensor; 2]) -> Tensor {
        let logit = |draws: &Tensor| self.0.forward(weights, &draws.detached());
        logit(q).scaled(-1.0).softplus().mean().plus(&logit(p).softplus().mean()).scaled(0.5)
    }

    /// E_q[T], which estimates KL(q || p). Gradients reach the draws, and not the classifier.
    pub fn mean_logit(&self, weights: &Bound, draws: &Tensor) -> Tensor {
        self.0.forward(&weights.detached(), draws).mean()
    }

    pub fn divergence(&self, weights: &Bound, [q, p]: &[Tensor; 2], kind: Divergence) -> Tensor {
        match kind {
            Divergence::OneSided => self.mean_logit(weights, q),
            Divergence::Symmetrised => self.mean_logit(weights, q).minus(&self.mean_logit(weights, p)).scaled(0.5),
        }
    }
}

/// Both sets of draws on one scale, with enough white noise that they overlap.
///
/// Once the sets separate, the classifier saturates and its logit is no density ratio. Noise as
/// large as half the distance between their means, and as their own spread, prevents that.
pub fn overlapping(sets: [Tensor; 2], random: &mut Random) -> [Tensor; 2] {
    let [(q_mean, q_spread), (p_mean, p_spread)] = sets.each_ref().map(|draws| {
        let mean = draws.detached().row_mean();
        let spread = draws.detached().minus(&mean).squared_norm() / draws.data.len() as f32;
        (mean, spread)
    });
    let variance = 0.25 * q_mean.minus(&p_mean).squared_norm() + 0.5 * (q_spread + p_spread) + 1e-12;
    let centre = q_mean.plus(&p_mean).scaled(0.5);
    sets.map(|draws| {
        let noise = Tensor::constant(Matrix::gaussian(draws.rows, draws.cols, random));
        noise.plus_multiple(variance.sqrt().recip(), &draws.minus(&centre))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::implicit::FitOptions;
    use crate::implicit::methods::testing::minimised;
    use crate::network::Weights;
    use crate::ops::Tape;
    use crate::random::Stream;

    fn normal(count: usize, mean: f32, std: f32, random: &mut Random) -> Tensor {
        Tensor::constant(Matrix::gaussian(count, 2, random)).affine(std, mean)
    }

    /// A classifier trained on what `sets` draws, with 20,000 fresh draws of each.
    fn trained(sets: impl Fn(usize, &mut Random) -> [Tensor; 2] + Sync) -> (Classifier, Weights, [Tensor; 2]) {
        let mut layout = Layout::default();
        let classifier = Classifier::new(&mut layout, &Design::new(&FitOptions::default(), 100, 1), 2, 0.1);
        let weights = minimised(&layout, 2000, |weights, random| classifier.cross_entropy(weights, &sets(512, random)));
        (classifier, weights, sets(20_000, &mut Random::new(1, Stream::Samples, 0)))
    }

    #[test]
    fn finds_both_divergences_between_gaussians() {
        for (mean, std) in [(0.0f32, 1.0f32), (0.7, 1.0), (0.3, 0.75)] {
            let (classifier, weights, sets) =
                trained(|n, random| [normal(n, mean, std, random), normal(n, 0.0, 1.0, random)]);
            let forward = std * std + mean * mean - 1.0 - 2.0 * std.ln();
            let reverse = (1.0 + mean * mean) / (std * std) - 1.0 + 2.0 * std.ln();
            let found = |kind| classifier.divergence(&weights.constants(), &sets, kind).data[0];
            assert!((found(Divergence::OneSided) - forward).abs() < 0.025, "{mean} {std}");
            assert!((found(Divergence::Symmetrised) - 0.5 * (forward + reverse)).abs() < 0.025, "{mean} {std}");
            let chance = (classifier.cross_entropy(&weights.constants(), &sets).data[0] - 2f32.ln()).abs() < 0.002;
            assert_eq!(chance, mean == 0.0);
        }
    }

    #[test]
    fn the_symmetrised_divergence_pulls_each_mean_by_half_their_difference() {
        let (classifier, weights, sets) =
            trained(|n, random| [normal(n, 0.7, 1.0, random), normal(n, 0.0, 1.0, random)]);
        let tape = Tape::default();
        let shifts = [0; 2].map(|_| tape.leaf(Matrix::zeros(1, 2).into()));
        let sets = [sets[0].plus(&shifts[0]), sets[1].plus(&shifts[1])];
        let divergence = classifier.divergence(&weights.constants(), &sets, Divergence::Symmetrised);
        for (gradient, wanted) in tape.gradients(divergence).into_iter().zip([0.35, -0.35]) {
            assert!(gradient.unwrap().data.iter().all(|slope| (slope - wanted).abs() < 0.02));
        }
    }

    #[test]
    fn distant_sets_do_not_saturate_it() {
        let sets =
            |n, random: &mut Random| overlapping([normal(n, 500.0, 0.01, random), normal(n, 0.0, 1.0, random)], random);
        let (classifier, weights, sets) = trained(sets);
        assert!((0.3..0.45).contains(&classifier.cross_entropy(&weights.constants(), &sets).data[0]));
    }
}

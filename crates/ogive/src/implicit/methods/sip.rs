//! The sparse implicit process: q(f, u) = p(f | u) q(u), where u = f(Z) at inducing points Z.
//!
//! The prior p is only sampled, q(u) comes from a generator, and a classifier estimates the KL
//! between them. The prior, the generator, Z and the noise are all learned.

use std::sync::Arc;

use super::declare_noise;
use crate::Result;
use crate::implicit::parts::{Classifier, Conditional, Generator, LEAKY, overlapping};
use crate::implicit::priors::{BayesianNetwork, Custom, Functions, NeuralSampler, Sampler};
use crate::implicit::{Batch, Design, Divergence, Forecast, ImplicitPrior, Method, Rows, TableModel, noise_variance};
use crate::network::{Bound, Kind, Layout, Parameter, Weights};
use crate::ops::{Knots, Matrix, Tensor};
use crate::random::Random;

/// How many draws there are in training, and in prediction.
#[derive(Clone, Copy)]
struct Counts {
    prior: [usize; 2],
    posterior: [usize; 2],
}

pub struct Sip {
    design: Design,
    counts: Counts,
    prior: Box<dyn Sampler>,
    inducing: Parameter,
    generator: Generator,
    /// By default the generator gives whitened values, and Gaussian noise of this spread is added to them.
    /// As published it gives u itself.
    log_spread: Option<Parameter>,
    classifier: Classifier,
    log_noise: Option<Parameter>,
}

/// One draw of everything at the inducing points.
struct State {
    prior: Functions,
    conditional: Conditional,
    generated: Tensor,
    /// The variance of the Gaussian part of q, which is integrated out.
    spread: Tensor,
}

impl Sip {
    pub fn new(layout: &mut Layout, design: &Design, knots: &Knots, custom: Option<&Arc<dyn ImplicitPrior>>) -> Self {
        let (paper, size) = (design.is_paper(), design.inducing);
        // A prior that learns can explain the data from anywhere, and would give bunched points no cause to move.
        let (prior, draws, std): (Box<dyn Sampler>, _, _) =
            layout.paced(f32::from(!design.bunched), |layout| match custom {
                Some(prior) => (Box::new(Custom::new(layout, prior.clone())) as _, prior.draws().max(2), 0.2),
                None if design.model == TableModel::SipBnn => {
                    (Box::new(BayesianNetwork::prior(layout, design, LEAKY)) as _, 20, 0.05)
                }
                None => (Box::new(NeuralSampler::new(layout, design, knots)) as _, 32, 0.2),
            });
        let counts = match paper {
            true => Counts { prior: [100, 500], posterior: [100, 500] },
            false => Counts { prior: [draws; 2], posterior: [16, 32] },
        };
        // The generator must part the modes before the noise has explained them away.
        let pace = if paper { 1.0 } else { 3.0 };
        let (generator, log_spread) = layout.paced(pace, |layout| match paper {
            true => (Generator::published(layout, size, std), None),
            false => {
                (Generator::curve(layout, size), Some(layout.add("log_spread", (1, size), Kind::Free, (-1.0, 0.0))))
            }
        });
        let inducing = layout.paced(if paper || design.bunched { 1.0 } else { 0.3 }, |layout| {
            layout.add("inducing", (size, design.inputs), Kind::Free, (0.0, 0.02))
        });
        let log_noise = prior.trunk_width().is_none().then(|| declare_noise(layout, design, -5.0));
        let classifier = Classifier::new(layout, design, size, std);
        Self { design: *design, counts, prior, inducing, generator, log_spread, classifier, log_noise }
    }

    /// The prior at `x`, and the state at the inducing points. Without `random` the draws are those of prediction.
    fn draw(&self, weights: &Bound, x: Option<&Tensor>, mut random: Option<&mut Random>) -> Result<(Functions, State)> {
        let stage = usize::from(random.is_none());
        let points: Vec<Tensor> = x.into_iter().chain([&weights[self.inducing]]).cloned().collect();
        // By default the prior's draws never change, so that the kernel does not jitter.
        let mut fixed = self.design.fixed_draws(0);
        let source = random.as_deref_mut().filter(|_| self.design.is_paper()).unwrap_or(&mut fixed);
        let all = self.prior.draw(weights, &points, self.counts.prior[stage], source);
        let generated =
            self.generator.draw(weights, self.counts.posterior[stage], stage == 1, random.unwrap_or(&mut fixed));
        let rows = x.map_or(0, |x| x.rows);
        let prior = all.at(rows..all.mean.cols);
        let none = || Tensor::constant(Matrix::zeros(1, self.design.inducing));
        let spread = self.log_spread.map_or_else(none, |log_spread| weights[log_spread].scaled(2.0).exp());
        let state = State { conditional: Conditional::new(&prior)?, prior, generated, spread };
        let hidden = all.hidden.as_ref().filter(|_| stage == 1).map(|hidden| hidden.block(0..rows, 0..hidden.cols));
        Ok((Functions { hidden, ..all.at(0..rows) }, state))
    }

    fn mixture(&self, weights: &Bound, prior: Functions, state: &State) -> Forecast {
        let State { conditional, generated, spread, .. } = state;
        let centres = if self.log_spread.is_some() { generated.clone() } else { conditional.whiten(generated) };
        let (means, variance) = conditional.given(&prior, &centres, spread);
        let log_noise = self.log_noise.map(|noise| weights[noise].clone()).or(prior.log_noise);
        let noise = noise_variance(&log_noise.unwrap_or_else(|| Tensor::scalar(0.0)), means.cols);
        Forecast { means, variance, noise, hidden: prior.hidden }
    }

    /// Draws of q and of p for the classifier, and the part of their divergence that is known in closed form.
    ///
    /// By default that part is the divergence of Gaussians with their moments, and the classifier judges only shape.
    fn contrast(&self, state: &State, random: &mut Random) -> ([Tensor; 2], Tensor) {
        let State { prior, conditional, generated, spread } = state;
        if self.log_spread.is_none() {
            return (overlapping([generated.clone(), prior.values()], random), Tensor::scalar(0.0));
        }
        let mean = generated.row_mean();
        let deviations = generated.minus(&mean);
        let variance = deviations.square().row_mean().plus(spread);
        let (square, precision) = (mean.square(), variance.reciprocal());
        let matched = match self.design.divergence {
            Divergence::Symmetrised => {
                square.affine(1.0, 1.0).by(&precision).plus(&variance).plus(&square).affine(0.25, -0.5)
            }
            Divergence::OneSided => variance.plus(&square).minus(&variance.ln()).affine(0.5, -0.5),
        };
        let p = conditional.prior_values(generated.rows.min(self.counts.prior[0]), random);
        let mut noise = |like: &Tensor| Tensor::constant(Matrix::gaussian(like.rows, like.cols, random));
        let q = noise(generated).by(&spread.sqrt()).plus(&deviations).by(&precision.sqrt());
        // Both have unit variance, and so does the blur that keeps them overlapping.
        ([q, p].map(|draws| draws.plus(&noise(&draws)).scaled(0.5f32.sqrt())), matched.sum())
    }
}

impl Method for Sip {
    /// The inducing points start at training rows, or bunched at the row with the median first input.
    fn start(&mut self, weights: &mut Weights, data: &Rows, random: &mut Random) -> Result<()> {
        self.prior.start(weights, data);
        let mut rows = random.permutation(data.x.rows);
        if self.design.bunched {
            rows.sort_by(|&a, &b| data.x[(a, 0)].total_cmp(&data.x[(b, 0)]));
            rows = vec![rows[rows.len() / 2]];
        }
        let rows: Vec<usize> = rows.into_iter().cycle().take(self.design.inducing).collect();
        weights[self.inducing].edit().add_scaled(1.0, &data.x.rows_at(&rows));
        Ok(())
    }

    fn loss(&self, weights: &Bound, batch: &Batch, random: &mut Random) -> Result<Tensor> {
        let (prior, state) = self.draw(weights, Some(&batch.x), Some(random))?;
        let (forecast, (sets, matched)) = (self.mixture(weights, prior, &state), self.contrast(&state, random));
        let kl = matched.plus(&self.classifier.divergence(weights, &sets, self.design.divergence));
        let loss = batch.loss(&forecast, self.design.alpha, &kl);
        if self.log_noise.is_some() {
            return Ok(loss);
        }
        // Noise that follows x can excuse a poor mean. The log of the mean's RMSE keeps it sharp.
        let errors = forecast.means.row_mean().minus(&Tensor::constant(Matrix::new(1, batch.y.len(), batch.y.clone())));
        let trust = batch.known_noise.plus_multiple(1.0, &batch.known_noise.mean()).affine(1.0, 1e-12).reciprocal();
        let squared = errors.square().by(&trust.by(&trust.mean().reciprocal())).mean().affine(1.0, 1e-12);
        Ok(loss.plus_multiple(0.5, &squared.ln()))
    }

    fn trains_classifier(&self, step: usize) -> bool {
        self.design.is_paper() || step.is_multiple_of(8)
    }

    fn classifier_loss(&self, weights: &Bound, random: &mut Random) -> Result<Tensor> {
        let (_, state) = self.draw(&weights.detached(), None, Some(random))?;
        Ok(self.classifier.cross_entropy(weights, &self.contrast(&state, random).0))
    }

    fn forecast(&self, weights: &Bound, x: &Tensor) -> Result<Forecast> {
        let (prior, state) = self.draw(weights, Some(x), None)?;
        Ok(self.mixture(weights, prior, &state))
    }

    fn loadings(&self, weights: &Bound, x: &Tensor) -> Result<Matrix> {
        let (prior, state) = self.draw(weights, Some(x), None)?;
        Ok(Matrix::clone(&state.conditional.loadings(&prior, &state.spread)))
    }

    fn prior_draws(&self, weights: &Bound, x: &Tensor) -> Option<Tensor> {
        Some(
            self.prior
                .draw(weights, std::slice::from_ref(x), self.counts.prior[0], &mut self.design.fixed_draws(0))
                .values(),
        )
    }

    fn hidden_units(&self) -> Option<usize> {
        self.prior.trunk_width()
    }

    fn inducing_points(&self) -> Option<Parameter> {
        Some(self.inducing)
    }
}

#[cfg(test)]
mod tests;

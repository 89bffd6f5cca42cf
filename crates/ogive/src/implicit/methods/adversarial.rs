//! AADM, and AVB as its limit at alpha = 0: a generator draws a network's weights.
//!
//! By adaptive contrast, the classifier compares q with the Gaussian r of the same moments:
//! KL(q || p) = E_q[T((w - m) / sqrt(c)) + ln r(w) - ln p(w)].

use super::mean_field::WeightPrior;
use super::{PREDICTING_NETWORKS, declare_noise, tempering};
use crate::Result;
use crate::implicit::parts::{Classifier, Generator, LEAKY, Start};
use crate::implicit::priors::{Architecture, PerWeight};
use crate::implicit::{Batch, Design, Forecast, Method};
use crate::network::{Bound, Layout, Parameter};
use crate::ops::{Matrix, Tensor};
use crate::random::Random;

pub struct Adversarial {
    design: Design,
    architecture: Architecture,
    generator: Generator,
    /// By default the generator only perturbs these, which start as an ordinary network's weights do.
    centre: Option<PerWeight>,
    biases: Parameter,
    classifier: Classifier,
    prior: WeightPrior,
    log_noise: Parameter,
}

impl Adversarial {
    pub fn new(layout: &mut Layout, design: &Design) -> Self {
        let architecture = Architecture::new(design, LEAKY);
        let size = architecture.weight_count();
        let (generator, centre) = if design.is_paper() {
            (Generator::published(layout, size, 0.1), None)
        } else {
            let centre =
                architecture.declare_weights(layout, "centre", |inputs| (0.0, Start::Scaled(1.0).weight_std(inputs)));
            (layout.paced(0.2, |layout| Generator::small(layout, size)), Some(centre))
        };
        Self {
            design: *design,
            biases: architecture.declare_biases(layout, "bias", (0.0, 0.1)),
            classifier: layout
                .paced(if design.is_paper() { 1.0 } else { 0.1 }, |layout| Classifier::new(layout, design, size, 0.1)),
            prior: WeightPrior::new(layout, design),
            log_noise: declare_noise(layout, design, 0.01),
            architecture,
            generator,
            centre,
        }
    }

    fn training_draws(&self) -> usize {
        if self.design.is_paper() { 10 } else { 16 }
    }

    /// A row of weights for each of `count` networks.
    fn draw(&self, weights: &Bound, count: usize, random: &mut Random) -> Tensor {
        let generated = self.generator.draw(weights, count, false, random);
        self.centre.iter().fold(generated, |drawn, centre| drawn.plus(&centre.row(weights)))
    }

    fn networks(&self, weights: &Bound, x: &Tensor, drawn: &Tensor) -> Forecast {
        Forecast::of_functions(self.architecture.evaluate(x, drawn, &weights[self.biases]), &weights[self.log_noise])
    }
}

/// The draws standardised by their own moments, which count as constants, and each weight's variance.
fn standardised(drawn: &Tensor) -> (Tensor, Tensor) {
    let deviations = drawn.minus(&drawn.detached().row_mean());
    let variance = deviations.detached().square().row_mean().affine(1.0, 1e-10);
    (deviations.by(&variance.sqrt().reciprocal()), variance)
}

impl Method for Adversarial {
    fn loss(&self, weights: &Bound, batch: &Batch, random: &mut Random) -> Result<Tensor> {
        let drawn = self.draw(weights, self.training_draws(), random);
        let (standard, variance) = standardised(&drawn);
        let log_matched = standard.square().row_mean().plus(&variance.ln()).sum().scaled(-0.5);
        let cost = self.prior.cost(weights, &drawn.square().row_mean());
        let kl = self.classifier.mean_logit(weights, &standard).plus(&log_matched).plus(&cost);
        Ok(batch.loss(
            &self.networks(weights, &batch.x, &drawn),
            self.design.alpha,
            &kl.scaled(tempering(&self.design)),
        ))
    }

    fn trains_classifier(&self, step: usize) -> bool {
        self.design.is_paper() || step.is_multiple_of(4)
    }

    fn classifier_loss(&self, weights: &Bound, random: &mut Random) -> Result<Tensor> {
        let (standard, _) = standardised(&self.draw(&weights.detached(), self.training_draws(), random));
        let normal = Tensor::constant(Matrix::gaussian(standard.rows, standard.cols, random));
        Ok(self.classifier.cross_entropy(weights, &[standard, normal]))
    }

    fn forecast(&self, weights: &Bound, x: &Tensor) -> Result<Forecast> {
        Ok(self.networks(weights, x, &self.draw(weights, PREDICTING_NETWORKS, &mut self.design.fixed_draws(0))))
    }
}

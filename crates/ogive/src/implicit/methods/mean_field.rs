//! Mean-field variational inference: an independent Gaussian for each weight, under the prior N(0, vp).

use super::{PREDICTING_NETWORKS, declare_noise, tempering};
use crate::Result;
use crate::implicit::parts::{LEAKY, Start};
use crate::implicit::priors::{Architecture, BayesianNetwork};
use crate::implicit::{Batch, Design, Forecast, Method};
use crate::network::{Bound, Kind, Layout, Parameter};
use crate::ops::Tensor;
use crate::random::Random;

/// The prior over weights, N(0, vp I), with vp learned.
pub(super) struct WeightPrior(Parameter);

impl WeightPrior {
    pub fn new(layout: &mut Layout, design: &Design) -> Self {
        let start = if design.is_paper() { -5.0 } else { -2.0 };
        Self(layout.add("prior.log_variance", (1, 1), Kind::Free, (start, 0.0)))
    }

    /// -E[ln p(w)] + ln(2 pi) / 2 for each weight, summed, from the row of E[w^2].
    pub fn cost(&self, weights: &Bound, squares: &Tensor) -> Tensor {
        let log_variance = &weights[self.0];
        squares.sum().by(&log_variance.scaled(-1.0).exp()).plus_multiple(squares.cols as f32, log_variance).scaled(0.5)
    }
}

pub struct MeanField {
    design: Design,
    posterior: BayesianNetwork,
    prior: WeightPrior,
    log_noise: Parameter,
}

impl MeanField {
    pub fn new(layout: &mut Layout, design: &Design) -> Self {
        Self::with_architecture(layout, design, Architecture::new(design, LEAKY))
    }

    fn with_architecture(layout: &mut Layout, design: &Design, architecture: Architecture) -> Self {
        let (means, log_std) = if design.is_paper() { (Start::Fixed(0.1), -2.5) } else { (Start::Scaled(1.0), -4.0) };
        Self {
            design: *design,
            posterior: BayesianNetwork::new(layout, "posterior", architecture, means, |_| (log_std, 0.05)),
            prior: WeightPrior::new(layout, design),
            log_noise: declare_noise(layout, design, 0.01),
        }
    }

    fn networks(&self, weights: &Bound, x: &Tensor, count: usize, random: &mut Random) -> Forecast {
        Forecast::of_functions(self.posterior.values(weights, x, count, random), &weights[self.log_noise])
    }
}

impl Method for MeanField {
    /// KL = sum of ((c + m^2) / vp - 1 + ln vp - ln c) / 2, over weights with mean m and variance c.
    fn loss(&self, weights: &Bound, batch: &Batch, random: &mut Random) -> Result<Tensor> {
        let (mean, log_std) = (self.posterior.mean.row(weights), self.posterior.log_std.row(weights));
        let squares = mean.square().plus(&log_std.scaled(2.0).exp());
        let kl = self.prior.cost(weights, &squares).minus(&log_std.affine(1.0, 0.5).sum());
        let forecast = self.networks(weights, &batch.x, if self.design.is_paper() { 10 } else { 4 }, random);
        Ok(batch.loss(&forecast, 0.0, &kl.scaled(tempering(&self.design))))
    }

    fn forecast(&self, weights: &Bound, x: &Tensor) -> Result<Forecast> {
        Ok(self.networks(weights, x, PREDICTING_NETWORKS, &mut self.design.fixed_draws(0)))
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{minimised, noisy_line};
    use super::*;
    use crate::implicit::{FitOptions, TableModel, TablePreset};
    use crate::ops::Matrix;
    use crate::ops::check::assert_close;

    #[test]
    fn on_a_linear_model_it_has_the_exact_mean_and_the_conditional_variances() {
        let (rows, mut layout) = (30, Layout::default());
        let options = FitOptions { model: TableModel::Vi, preset: TablePreset::Paper, ..FitOptions::default() };
        let architecture = Architecture { widths: vec![2, 1], activation: LEAKY };
        let method = MeanField::with_architecture(&mut layout, &Design::new(&options, rows, 2), architecture);
        let batch = || Batch::new(noisy_line(rows), 1.0 / rows as f32);
        let best =
            minimised(&layout, 20_000, |weights, random| method.loss(weights, &batch(), random).unwrap()).constants();

        // The exact posterior has the precision A = X'X / s2 + I / vp, and its mean solves A m = X'(y - bias) / s2.
        let (noise, prior) = (best[method.log_noise].data[0].exp(), best[method.prior.0].data[0].exp());
        let (x, origin) = (batch().x, Tensor::constant(Matrix::zeros(1, 2)));
        let bias = method.forecast(&best, &origin).unwrap().means.data[0];
        let a = x.t().dot(&x).scaled(1.0 / noise).plus_multiple(1.0 / prior, &Tensor::constant(Matrix::identity(2)));
        let pull = Matrix::from_fn(1, rows, |_, at| (batch().y[at] - bias) / noise).times(&x);
        let determinant = a[(0, 0)] * a[(1, 1)] - a[(0, 1)] * a[(1, 0)];
        let exact = |_, i: usize| (a[(1 - i, 1 - i)] * pull.data[i] - a[(0, 1)] * pull.data[1 - i]) / determinant;
        assert_close(&method.posterior.mean.row(&best), &Matrix::from_fn(1, 2, exact), 5e-3);
        assert_close(&method.posterior.log_std.row(&best), &Matrix::from_fn(1, 2, |_, i| -0.5 * a[(i, i)].ln()), 0.01);
    }
}

//! The variational implicit process: Bayesian linear regression on S fixed draws of the prior.
//!
//! f(x) = m(x) + w' P(x), with p(w) = N(0, I) and q(w) = N(centre, R' R). Its prediction is one Gaussian.

use std::sync::OnceLock;

use super::declare_noise;
use crate::Result;
use crate::implicit::priors::{BayesianNetwork, Functions};
use crate::implicit::{Batch, Design, Forecast, Method, noise_variance};
use crate::network::{Bound, Kind, Layout, Parameter};
use crate::ops::{Activation, Matrix, Shared, Tensor};
use crate::random::Random;

pub struct Vip {
    design: Design,
    prior: BayesianNetwork,
    draws: usize,
    /// Behind the weights of the draws. It is the same at every step.
    noise: OnceLock<Shared>,
    centre: Parameter,
    /// R's entries above the diagonal, and the logs of those on it.
    root: Parameter,
    log_diagonal: Parameter,
    log_noise: Parameter,
}

impl Vip {
    pub fn new(layout: &mut Layout, design: &Design) -> Self {
        let draws = if design.is_paper() { 100 } else { 20 };
        let prior = BayesianNetwork::prior(layout, design, Activation::Tanh);
        let mut zeros = |name, rows| layout.add(name, (rows, draws), Kind::Free, (0.0, 0.0));
        let (centre, root, log_diagonal) = (zeros("q.centre", 1), zeros("q.root", draws), zeros("q.log_diagonal", 1));
        Self {
            design: *design,
            prior,
            draws,
            noise: OnceLock::new(),
            centre,
            root,
            log_diagonal,
            log_noise: declare_noise(layout, design, -2.0),
        }
    }

    fn functions(&self, weights: &Bound, x: &Tensor) -> Functions {
        let draw = |cols| Matrix::gaussian(self.draws, cols, &mut self.design.fixed_draws(0)).into();
        Functions::of_draws(&self.prior.values_with(weights, x, |cols| self.noise.get_or_init(|| draw(cols)).clone()))
    }

    /// R, which is upper triangular.
    fn root(&self, weights: &Bound) -> Tensor {
        let above = Tensor::constant(Matrix::from_fn(self.draws, self.draws, |i, j| f32::from(i < j)));
        let diagonal = Tensor::constant(Matrix::identity(self.draws)).by(&weights[self.log_diagonal].exp());
        weights[self.root].by(&above).plus(&diagonal)
    }

    /// The forecast, and KL(q || p) = (|centre|^2 + |R|^2 - S) / 2 - ln det R.
    fn regression(&self, weights: &Bound, prior: &Functions) -> (Forecast, Tensor) {
        let (centre, root) = (&weights[self.centre], self.root(weights));
        let forecast = Forecast {
            means: centre.dot(&prior.basis).plus(&prior.mean),
            variance: root.dot(&prior.basis).square().row_sum(),
            noise: noise_variance(&weights[self.log_noise], prior.mean.cols),
            hidden: None,
        };
        let squares = centre.square().sum().plus(&root.square().sum());
        (forecast, squares.affine(0.5, -0.5 * self.draws as f32).minus(&weights[self.log_diagonal].sum()))
    }
}

impl Method for Vip {
    fn loss(&self, weights: &Bound, batch: &Batch, _: &mut Random) -> Result<Tensor> {
        let (forecast, kl) = self.regression(weights, &self.functions(weights, &batch.x));
        Ok(batch.loss(&forecast, self.design.alpha, &kl))
    }

    fn forecast(&self, weights: &Bound, x: &Tensor) -> Result<Forecast> {
        Ok(self.regression(weights, &self.functions(weights, x)).0)
    }

    fn loadings(&self, weights: &Bound, x: &Tensor) -> Result<Matrix> {
        Ok(self.root(weights).times(&self.functions(weights, x).basis))
    }

    fn prior_draws(&self, weights: &Bound, x: &Tensor) -> Option<Tensor> {
        Some(self.functions(weights, x).values())
    }
}

#[cfg(test)]
mod tests {
    use faer::Mat;

    use super::super::testing::{minimised, noisy_line};
    use super::*;
    use crate::implicit::{FitOptions, TableModel};
    use crate::linalg::{Cholesky, dot};
    use crate::ops::check::assert_close;
    use crate::random::Stream;

    #[test]
    fn at_alpha_zero_it_finds_the_exact_posterior_and_the_marginal_likelihood() {
        let (rows, mut layout) = (30, Layout::default());
        let options = FitOptions { model: TableModel::Vip, ..FitOptions::default() };
        let vip = Vip::new(&mut layout, &Design::new(&options, rows, 2));
        let start = layout.initialise(&mut Random::new(0, Stream::Weights, 0)).constants();
        let batch = || Batch::new(noisy_line(rows), 1.0 / rows as f32);
        let prior = vip.functions(&start, &batch().x);
        let (mean, basis) = (prior.mean.value.clone(), prior.basis.value.clone());
        let loss = |weights: &Bound| {
            let (mean, basis) = (Tensor::constant(mean.clone()), Tensor::constant(basis.clone()));
            let (forecast, kl) =
                vip.regression(weights, &Functions { mean, basis, mixing: None, log_noise: None, hidden: None });
            batch().loss(&forecast, 0.0, &kl)
        };
        let best = minimised(&layout, 6000, |weights, _| loss(weights)).constants();

        // V = (I + P P' / s2)^-1, and the mean is V P (y - m) / s2.
        let noise = f64::from(best[vip.log_noise].data[0]).exp();
        let residuals: Vec<f64> = batch().y.iter().zip(&mean.data).map(|(y, m)| f64::from(y - m)).collect();
        let ridge = |gram: Matrix| {
            let entry = |i, j| f64::from(gram[(i, j)]) + noise * f64::from(i == j);
            Cholesky::new(Mat::from_fn(gram.rows, gram.rows, entry).as_ref()).unwrap()
        };
        let (by_draws, by_rows) =
            (ridge(basis.times_transposed(&basis)).inverse(), ridge(basis.transposed_times(&basis)));
        let covariance = Matrix::from_fn(vip.draws, vip.draws, |i, j| (noise * by_draws[(i, j)]) as f32);
        assert_close(&vip.root(&best).transposed_times(&vip.root(&best)), &covariance, 5e-3);
        let pull = Matrix::from_fn(1, rows, |_, at| (residuals[at] / noise) as f32).times_transposed(&basis);
        assert_close(&best[vip.centre], &pull.times(&covariance), 5e-3);
        let misfit = dot(&residuals, &by_rows.solve(&residuals)) + by_rows.log_determinant();
        assert!(
            (f64::from(loss(&best).data[0]) - 0.5 * (misfit / rows as f64 + std::f64::consts::TAU.ln())).abs() < 1e-3
        );
    }
}

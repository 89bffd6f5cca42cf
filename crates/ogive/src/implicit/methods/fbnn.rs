//! The functional Bayesian neural network: a mean-field network, with its KL taken between functions.
//!
//! At some measurement points, the KL's gradient is E_q[grad f . (score of q - score of p)]. The
//! Stein estimator gives the scores. They are constants, so the prior cannot be learned.

use super::{PREDICTING_NETWORKS, declare_noise};
use crate::Result;
use crate::gp::{GaussianProcess, Sample, Shape};
use crate::implicit::parts::{LEAKY, Start, stein_score};
use crate::implicit::priors::{Architecture, BayesianNetwork};
use crate::implicit::{Batch, Design, Forecast, Method, Rows, TableModel};
use crate::network::{Bound, Layout, Parameter, Weights};
use crate::ops::{Activation, Matrix, Tensor};
use crate::random::Random;

/// Measurement points drawn from the whole range of the inputs, beside those from the batch.
const SCATTERED: usize = 5;

enum FixedPrior {
    Network(BayesianNetwork, Weights),
    Gaussian(GaussianProcess),
}

pub struct Fbnn {
    design: Design,
    posterior: BayesianNetwork,
    log_noise: Parameter,
    /// The prior, and each input's training range. Only training needs them.
    training: Option<(FixedPrior, Vec<(f32, f32)>)>,
}

impl Fbnn {
    pub fn new(layout: &mut Layout, design: &Design) -> Self {
        let mut architecture = Architecture::new(design, Activation::Leaky(0.0));
        let mut log_std = -5.0;
        if design.is_paper() && design.model == TableModel::FbnnGp {
            (architecture.widths, log_std) = (vec![design.inputs, 50, 1], -2.0);
        }
        let posterior = BayesianNetwork::new(layout, "posterior", architecture, Start::Scaled(1.0), |_| (log_std, 0.0));
        let posterior = posterior.with_random_biases(layout, "posterior.bias_log_std", log_std);
        Self { design: *design, posterior, log_noise: declare_noise(layout, design, 0.25f32.ln()), training: None }
    }

    /// The number of networks in a step, and the white noise on their values.
    fn draws_and_jitter(&self) -> (usize, f32) {
        if self.design.is_paper() { (100, 0.01) } else { (16, 0.1) }
    }

    fn jittered(&self, values: &Tensor, random: &mut Random) -> Tensor {
        values.plus_multiple(
            self.draws_and_jitter().1,
            &Tensor::constant(Matrix::gaussian(values.rows, values.cols, random)),
        )
    }

    /// The gradient of ln p at each row of `values`, which are those of a function at `x`.
    fn prior_score(&self, prior: &FixedPrior, x: &Tensor, values: &Tensor, random: &mut Random) -> Result<Tensor> {
        match prior {
            FixedPrior::Network(network, weights) => {
                let draws = network.values(&weights.constants(), x, values.rows, random);
                stein_score(&self.jittered(&draws, random), Some(values))
            }
            FixedPrior::Gaussian(process) => {
                let process =
                    GaussianProcess { noise: f64::from(self.draws_and_jitter().1).powi(2), ..process.clone() };
                let precision = process.factorise(&Sample::of(x, &[]), &[])?.inverse();
                Ok(Tensor::constant(values.times(&Matrix::from_fn(x.rows, x.rows, |i, j| -precision[(i, j)] as f32))))
            }
        }
    }
}

impl Method for Fbnn {
    fn start(&mut self, _: &mut Weights, data: &Rows, random: &mut Random) -> Result<()> {
        let prior = if self.design.model == TableModel::FbnnGp {
            FixedPrior::Gaussian(GaussianProcess::for_table(&Sample::of(&data.x, &data.y), Shape::Rbf)?)
        } else {
            let mut layout = Layout::default();
            FixedPrior::Network(BayesianNetwork::prior(&mut layout, &self.design, LEAKY), layout.initialise(random))
        };
        self.training = Some((prior, data.x.column_ranges()));
        Ok(())
    }

    fn loss(&self, weights: &Bound, batch: &Batch, random: &mut Random) -> Result<Tensor> {
        let (prior, ranges) = self.training.as_ref().expect("training calls `start` first");
        let (rows, draws, paper) = (batch.x.rows, self.draws_and_jitter().0, self.design.is_paper());
        let anywhere = |_, input: usize| random.between(ranges[input].0.into(), ranges[input].1.into()) as f32;
        let x =
            Tensor::stacked(&[batch.x.clone(), Tensor::constant(Matrix::from_fn(SCATTERED, ranges.len(), anywhere))]);
        let values = self.posterior.values(weights, &x, draws, random);

        // The default measures at fewer points, since the estimator needs more draws than dimensions.
        let points = if paper { 0 } else { rows.saturating_sub(SCATTERED) }..x.rows;
        let measured = self.jittered(&values.block(0..draws, points.clone()), random);
        let prior_score = self.prior_score(prior, &x.block(points, 0..x.cols), &measured, random)?;
        let surrogate =
            measured.by(&stein_score(&measured, None)?.minus(&prior_score)).sum().scaled(1.0 / draws as f32);

        let mut log_noise = weights[self.log_noise].clone();
        if let (true, FixedPrior::Gaussian(process)) = (paper, prior) {
            log_noise = log_noise.clamped(process.noise.clamp(0.05 * 0.05, 0.24).ln() as f32, f32::MAX);
        }
        let forecast = Forecast::of_functions(values.block(0..draws, 0..rows), &log_noise);
        // As published, the KL counts once for each batch, not once for the whole table.
        let weight = if paper { 1.0 / (rows as f32 * batch.kl_weight) } else { 1.0 };
        Ok(batch.loss(&forecast, 0.0, &surrogate.scaled(weight)))
    }

    fn forecast(&self, weights: &Bound, x: &Tensor) -> Result<Forecast> {
        let count =
            if self.design.is_paper() && self.design.model == TableModel::Fbnn { 500 } else { PREDICTING_NETWORKS };
        let values = self.posterior.values(weights, x, count, &mut self.design.fixed_draws(0));
        Ok(Forecast::of_functions(values, &weights[self.log_noise]))
    }

    fn prior_draws(&self, _: &Bound, x: &Tensor) -> Option<Tensor> {
        let mut random = self.design.fixed_draws(1);
        match &self.training.as_ref()?.0 {
            FixedPrior::Network(network, weights) => Some(network.values(&weights.constants(), x, 20, &mut random)),
            FixedPrior::Gaussian(process) => {
                let factor =
                    GaussianProcess { noise: 1e-8, ..process.clone() }.factorise(&Sample::of(x, &[]), &[]).ok()?;
                let mut draw = || factor.draw(&mut random);
                let values = (0..20).flat_map(|_| draw()).map(|value| value as f32).collect();
                Some(Tensor::constant(Matrix::new(20, x.rows, values)))
            }
        }
    }
}

//! Networks with random weights.

use super::{Functions, Sampler};
use crate::implicit::Design;
use crate::implicit::parts::Start;
use crate::network::{Bound, Kind, Layout, Parameter};
use crate::ops::{Activation, Matrix, Shared, Tensor};
use crate::random::Random;

/// The shape of a network with one output, whose weights are handled as one long row.
#[derive(Clone)]
pub struct Architecture {
    pub widths: Vec<usize>,
    pub activation: Activation,
}

impl Architecture {
    /// Two hidden layers: of 50 units as published, or by default of 48, which fills the vector lanes.
    pub fn new(design: &Design, activation: Activation) -> Self {
        let width = if design.is_paper() { 50 } else { 48 };
        Self { widths: vec![design.inputs, width, width, 1], activation }
    }

    pub fn weight_count(&self) -> usize {
        self.widths.array_windows().map(|[inputs, outputs]| inputs * outputs).sum()
    }

    /// Declares a value for each weight. `start` gives their mean and spread from a layer's number of inputs.
    pub fn declare_weights(&self, layout: &mut Layout, name: &str, start: impl Fn(usize) -> (f32, f32)) -> PerWeight {
        let layer = |(at, pair): (usize, &[usize])| {
            layout.add(format!("{name}.{at}"), (pair[0] * pair[1], 1), Kind::Free, start(pair[0]))
        };
        PerWeight(self.widths.windows(2).enumerate().map(layer).collect())
    }

    /// Declares a value for each bias.
    pub fn declare_biases(&self, layout: &mut Layout, name: &str, start: (f32, f32)) -> Parameter {
        layout.add(name, (1, self.widths[1..].iter().sum()), Kind::Free, start)
    }

    /// A row of outputs for each row of `weights`.
    pub fn evaluate(&self, x: &Tensor, weights: &Tensor, biases: &Tensor) -> Tensor {
        x.t().through_networks(weights, biases, &self.widths, self.activation)
    }
}

/// A learned value for each weight of an [`Architecture`].
pub struct PerWeight(Vec<Parameter>);

impl PerWeight {
    pub fn row(&self, weights: &Bound) -> Tensor {
        Tensor::stacked(&self.0.iter().map(|&layer| weights[layer].clone()).collect::<Vec<_>>()).t()
    }
}

/// Independent Gaussian weights, each with a learned mean and spread.
pub struct BayesianNetwork {
    architecture: Architecture,
    pub mean: PerWeight,
    pub log_std: PerWeight,
    biases: Parameter,
    /// Without these, the biases are learned but not random.
    bias_log_std: Option<Parameter>,
}

impl BayesianNetwork {
    /// `log_std` gives the mean and spread of the starting log standard deviations, from a layer's number of inputs.
    pub fn new(
        layout: &mut Layout,
        name: &str,
        architecture: Architecture,
        means: Start,
        log_std: impl Fn(usize) -> (f32, f32),
    ) -> Self {
        Self {
            mean: architecture
                .declare_weights(layout, &format!("{name}.mean"), |inputs| (0.0, means.weight_std(inputs))),
            log_std: architecture.declare_weights(layout, &format!("{name}.log_std"), log_std),
            biases: architecture.declare_biases(layout, &format!("{name}.bias"), (0.0, 0.3)),
            bias_log_std: None,
            architecture,
        }
    }

    /// The prior of SIP, VIP and fBNN.
    pub fn prior(layout: &mut Layout, design: &Design, activation: Activation) -> Self {
        let architecture = Architecture::new(design, activation);
        if design.is_paper() {
            return Self::new(layout, "prior", architecture, Start::Fixed(0.05), |_| (-2.5, 1.0));
        }
        let log_std = |inputs| (Start::Scaled(0.5).weight_std(inputs).ln(), 0.0);
        Self::new(layout, "prior", architecture, Start::Scaled(1.0), log_std)
    }

    pub fn with_random_biases(self, layout: &mut Layout, name: &str, log_std: f32) -> Self {
        Self { bias_log_std: Some(self.architecture.declare_biases(layout, name, (log_std, 0.0))), ..self }
    }

    /// A row of values for each of `count` networks. A network has the same weights at every point.
    pub fn values(&self, weights: &Bound, x: &Tensor, count: usize, random: &mut Random) -> Tensor {
        self.values_with(weights, x, |cols| Matrix::gaussian(count, cols, random).into())
    }

    /// The same, where `noise` gives standard normal values: a row of the length asked for each network.
    pub fn values_with(&self, weights: &Bound, x: &Tensor, mut noise: impl FnMut(usize) -> Shared) -> Tensor {
        let mut draw = |mean: &Tensor, log_std: &Tensor| mean.perturbed(log_std, &Tensor::constant(noise(mean.cols)));
        let drawn = draw(&self.mean.row(weights), &self.log_std.row(weights));
        let biases = &weights[self.biases];
        let biases = self.bias_log_std.map_or(biases.clone(), |log_std| draw(biases, &weights[log_std]));
        self.architecture.evaluate(x, &drawn, &biases)
    }
}

impl Sampler for BayesianNetwork {
    fn draw(&self, weights: &Bound, points: &[Tensor], count: usize, random: &mut Random) -> Functions {
        Functions::of_draws(&self.values(weights, &Tensor::stacked(points), count, random))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::implicit::parts::{Conditional, LEAKY};
    use crate::ops::check::{assert_close, random};
    use crate::random::Stream;

    #[test]
    fn with_no_hidden_layer_it_is_a_linear_model() {
        let (mut layout, mut draws) = (Layout::default(), Random::new(0, Stream::Weights, 0));
        let architecture = Architecture { widths: vec![3, 1], activation: LEAKY };
        let network = BayesianNetwork::new(&mut layout, "prior", architecture, Start::Fixed(1.0), |_| (-1.0, 0.3));
        let (weights, x) = (layout.initialise(&mut draws).constants(), Tensor::constant(random(12, 3, 1)));
        let functions = network.draw(&weights, std::slice::from_ref(&x), 40_000, &mut draws);
        assert_close(&functions.mean, &network.mean.row(&weights).dot(&x.t()).plus(&weights[network.biases]), 0.02);
        let covariance = x.by(&network.log_std.row(&weights).scaled(2.0).exp()).dot(&x.t());
        assert_close(&functions.basis.transposed_times(&functions.basis), &covariance, 0.02);

        // Eight inducing points span three inputs, so they leave no variance anywhere.
        let none = Tensor::constant(Matrix::zeros(1, 8));
        let (_, variance) = Conditional::new(&functions.at(0..8)).unwrap().given(&functions.at(8..12), &none, &none);
        assert_close(&variance, &Matrix::zeros(1, 4), 2e-3);
    }
}

//! Implicit distributions: noise goes through a network, and no density is ever known.

use super::{Perceptron, Start, leaky};
use crate::network::{Bound, Dense, Kind, Layout, Parameter};
use crate::ops::{Activation, Matrix, Tensor};
use crate::random::Random;

pub enum Generator {
    /// Gaussian noise with a learned mean and spread, through a network.
    Wide { noise: usize, mean: Parameter, log_std: Parameter, network: Perceptron },
    /// A curve traced by one normal number. Its draws can be stratified, so few of them cover several modes.
    Curve { line: Dense, bend: Perceptron },
}

impl Generator {
    /// 100 noise values through the published network.
    pub fn published(layout: &mut Layout, outputs: usize, std: f32) -> Self {
        let network = Perceptron::published(layout, "generator", (100, outputs), std);
        Self::wide(layout, 100, network, (std, -2.5))
    }

    /// A smaller one, whose outputs start near zero.
    pub fn small(layout: &mut Layout, outputs: usize) -> Self {
        let starts = [Start::Scaled(1.0), Start::Scaled(0.05)];
        let network = Perceptron::new(layout, "generator", &[16, 16, outputs], leaky, starts, Kind::Free);
        Self::wide(layout, 16, network, (0.0, 0.0))
    }

    fn wide(layout: &mut Layout, noise: usize, network: Perceptron, (mean_std, log_std): (f32, f32)) -> Self {
        let mean = layout.add("generator.noise.mean", (1, noise), Kind::Free, (0.0, mean_std));
        let log_std = layout.add("generator.noise.log_std", (1, noise), Kind::Free, (log_std, 0.05));
        Self::Wide { noise, mean, log_std, network }
    }

    pub fn curve(layout: &mut Layout, outputs: usize) -> Self {
        let (tanh, starts) = (|x: &Tensor| x.activated(Activation::Tanh), [Start::Scaled(2.0), Start::Scaled(0.5)]);
        Self::Curve {
            line: Start::Scaled(0.3).layer(layout, "generator.line", (1, outputs), Kind::Free),
            bend: Perceptron::new(layout, "generator.bend", &[1, 32, outputs], tanh, starts, Kind::Free),
        }
    }

    /// `count` draws, one in each row. With `evenly`, a curve's draws sit at the middles of their strata.
    pub fn draw(&self, weights: &Bound, count: usize, evenly: bool, random: &mut Random) -> Tensor {
        match self {
            Self::Wide { noise, mean, log_std, network } => {
                let noise = Tensor::constant(Matrix::gaussian(count, *noise, random));
                network.forward(weights, &weights[*mean].perturbed(&weights[*log_std], &noise))
            }
            Self::Curve { line, bend } => {
                let place = || if evenly { 0.5 } else { random.between(0.0, 1.0) as f32 };
                let noise = Tensor::constant(Matrix::strata(count, place));
                line.linear(weights, &noise).plus(&bend.forward(weights, &noise))
            }
        }
    }
}

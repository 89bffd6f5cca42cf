//! The neural sampler: f(x) = a(x) . b(z). The network `a` runs once, however many functions are drawn.

use super::{Functions, Sampler, centred};
use crate::implicit::parts::{Gates, Perceptron, Start};
use crate::implicit::{Design, Rows};
use crate::network::{Bound, Dense, Kind, Layout, Parameter, Weights};
use crate::ops::{Knots, Matrix, Tensor};
use crate::random::Random;

/// The length of a(x), z and b(z) as published.
const PUBLISHED_FEATURES: usize = 10;
/// The same by default. With the mean and the noise, the trunk's outputs fill one vector.
const FEATURES: usize = 14;
const WIDTH: usize = 64;

pub struct NeuralSampler {
    a: Features,
    b: Perceptron,
}

enum Features {
    Published(Perceptron),
    Trunk(Trunk),
}

/// One network that gives the prior's mean, the log variance of the noise, and the features.
struct Trunk {
    gates: Gates,
    first: Dense,
    knots: Knots,
    rises: Parameter,
    hidden: [Dense; 2],
    last: Dense,
}

impl Trunk {
    fn new(layout: &mut Layout, inputs: usize, knots: &Knots) -> Self {
        let first = Start::Scaled(1.0).layer(layout, "prior.trunk.0", (inputs, WIDTH), Kind::Rotated);
        // The curves start faint, so that training begins from the plain inputs.
        let faint = (0.0, 0.1 / (knots.count().max(1) as f32).sqrt());
        let rises = layout.add("prior.trunk.rises", (knots.count(), WIDTH), Kind::Edge, faint);
        let hidden = [1, 2]
            .map(|at| Start::Scaled(1.4).layer(layout, &format!("prior.trunk.{at}"), (WIDTH, WIDTH), Kind::Rotated));
        let last = Start::Scaled(1.0).layer(layout, "prior.trunk.out", (WIDTH, 2 + FEATURES), Kind::Rotated);
        Self {
            gates: Gates::new(layout, "prior.trunk.gates", inputs),
            first,
            knots: knots.clone(),
            rises,
            hidden,
            last,
        }
    }

    fn last_hidden(&self, weights: &Bound, points: &[Tensor]) -> Tensor {
        let gates = self.gates.values(weights);
        let rises = weights[self.rises].by(&gates.select(self.knots.inputs()));
        let table = rises.knot_values(&self.knots, 0.4);
        let (weight, bias) = (weights[self.first.weight].by(&gates), self.first.bias.map(|bias| &weights[bias]));
        let sums = |x: &Tensor| x.dense(&weight, bias, false).plus(&x.interpolated(&table, &self.knots));
        let first = Tensor::stacked(&points.iter().map(sums).collect::<Vec<_>>()).silu();
        self.hidden.iter().fold(first, |units, layer| layer.linear(weights, &units).silu())
    }
}

impl NeuralSampler {
    pub fn new(layout: &mut Layout, design: &Design, knots: &Knots) -> Self {
        if design.is_paper() {
            let a = Perceptron::published(layout, "prior.a", (design.inputs, PUBLISHED_FEATURES), 0.2);
            let b = Perceptron::published(layout, "prior.b", (PUBLISHED_FEATURES, PUBLISHED_FEATURES), 0.2);
            return Self { a: Features::Published(a), b };
        }
        let starts = [Start::Scaled(1.0), Start::Scaled(0.3)];
        let b = Perceptron::new(layout, "prior.b", &[FEATURES, 32, FEATURES], Tensor::silu, starts, Kind::Edge);
        Self { a: Features::Trunk(Trunk::new(layout, design.inputs, knots)), b }
    }
}

impl Sampler for NeuralSampler {
    /// The mean and the noise start nearly flat.
    fn start(&self, weights: &mut Weights, data: &Rows) {
        let Features::Trunk(Trunk { gates, last, .. }) = &self.a else { return };
        gates.start(weights, data);
        for parameter in [last.weight].into_iter().chain(last.bias) {
            let rows = weights[parameter].edit().data.chunks_mut(2 + FEATURES);
            rows.for_each(|row| row[..2].iter_mut().for_each(|weight| *weight *= 0.1));
        }
    }

    fn draw(&self, weights: &Bound, points: &[Tensor], count: usize, random: &mut Random) -> Functions {
        let mut noise = |length| Tensor::constant(Matrix::gaussian(count, length, random));
        match &self.a {
            Features::Published(a) => {
                let basis = a.forward(weights, &Tensor::stacked(points)).t();
                let b = self.b.forward(weights, &noise(PUBLISHED_FEATURES));
                let centre = b.row_mean();
                Functions {
                    mean: centre.dot(&basis),
                    basis,
                    mixing: Some(centred(&b, &centre)),
                    log_noise: None,
                    hidden: None,
                }
            }
            Features::Trunk(trunk) => {
                let hidden = trunk.last_hidden(weights, points);
                let (outputs, z) = (trunk.last.linear(weights, &hidden).t(), noise(FEATURES));
                let b = self.b.forward(weights, &z).plus(&z).scaled(0.3 / (FEATURES as f32).sqrt());
                let rows = |rows| outputs.block(rows, 0..hidden.rows);
                Functions {
                    mean: rows(0..1),
                    log_noise: Some(rows(1..2).affine(2.0, -1.4)),
                    basis: rows(2..2 + FEATURES),
                    mixing: Some(centred(&b, &b.row_mean())),
                    hidden: Some(hidden),
                }
            }
        }
    }

    fn trunk_width(&self) -> Option<usize> {
        matches!(self.a, Features::Trunk(_)).then_some(WIDTH)
    }
}

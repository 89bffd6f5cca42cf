//! Linear layers and stacks of them.

use super::{Bound, Kind, Layout, Parameter};
use crate::ops::Tensor;

#[derive(Clone, Copy, Debug)]
pub struct Dense {
    pub weight: Parameter,
    pub bias: Option<Parameter>,
}

impl Dense {
    /// Weights start as N(0, gain^2 / inputs), and biases at zero.
    pub fn new(layout: &mut Layout, name: &str, shape: (usize, usize), kind: Kind, gain: f32) -> Self {
        let layer = Self::without_bias(layout, name, shape, kind, gain);
        Self { bias: Some(layout.add(format!("{name}.bias"), (1, shape.1), Kind::Free, (0.0, 0.0))), ..layer }
    }

    pub fn without_bias(layout: &mut Layout, name: &str, shape: (usize, usize), kind: Kind, gain: f32) -> Self {
        let spread = gain / (shape.0.max(1) as f32).sqrt();
        Self { weight: layout.add(format!("{name}.weight"), shape, kind, (0.0, spread)), bias: None }
    }

    pub fn linear(&self, weights: &Bound, x: &Tensor) -> Tensor {
        x.dense(&weights[self.weight], self.bias.map(|bias| &weights[bias]), false)
    }

    pub fn relu(&self, weights: &Bound, x: &Tensor) -> Tensor {
        x.dense(&weights[self.weight], self.bias.map(|bias| &weights[bias]), true)
    }
}

/// Linear layers with ReLU between them.
#[derive(Clone, Debug)]
pub struct Mlp {
    hidden: Vec<Dense>,
    pub last: Dense,
}

impl Mlp {
    /// `widths` runs from the input to the output. A small `last_gain` starts the output near its bias.
    pub fn new(layout: &mut Layout, name: &str, widths: &[usize], last_gain: f32) -> Self {
        let last = widths.len() - 2;
        let mut layer = |at: usize, kind, gain| {
            Dense::new(layout, &format!("{name}.{at}"), (widths[at], widths[at + 1]), kind, gain)
        };
        let hidden = (0..last).map(|at| layer(at, Kind::Hidden, std::f32::consts::SQRT_2)).collect();
        Self { hidden, last: layer(last, Kind::Edge, last_gain) }
    }

    pub fn forward(&self, weights: &Bound, x: &Tensor) -> Tensor {
        self.last.linear(weights, &self.hidden.iter().fold(x.clone(), |h, layer| layer.relu(weights, &h)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Random, Stream};

    #[test]
    fn every_layer_starts_with_its_stated_variance() {
        let mut layout = Layout::default();
        let mlp = Mlp::new(&mut layout, "mlp", &[50, 200, 100, 40], 0.5);
        let weights = layout.initialise(&mut Random::new(0, Stream::Weights, 0));
        for (layer, wanted) in [(mlp.hidden[0], 2.0 / 50.0), (mlp.hidden[1], 2.0 / 200.0), (mlp.last, 0.25 / 100.0)] {
            let weight = &weights[layer.weight];
            assert!((weight.squared_norm() / weight.data.len() as f32 / wanted - 1.0).abs() < 0.07);
        }
    }
}

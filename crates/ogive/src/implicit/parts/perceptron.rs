//! Small deterministic networks with any activation.

use crate::network::{Bound, Dense, Kind, Layout};
use crate::ops::{Activation, Tensor};

/// The activation of every published network.
pub const LEAKY: Activation = Activation::Leaky(0.2);

pub fn leaky(x: &Tensor) -> Tensor {
    x.activated(LEAKY)
}

/// The spread of a layer's starting weights.
#[derive(Clone, Copy, Debug)]
pub enum Start {
    /// This standard deviation, whatever the layer's size.
    Fixed(f32),
    /// This gain, over the root of the number of inputs.
    Scaled(f32),
}

impl Start {
    pub fn weight_std(self, inputs: usize) -> f32 {
        match self {
            Self::Fixed(std) => std,
            Self::Scaled(gain) => gain / (inputs as f32).sqrt(),
        }
    }

    /// Declares a layer that starts this way.
    pub fn layer(self, layout: &mut Layout, name: &str, shape: (usize, usize), kind: Kind) -> Dense {
        let bias_std = match self {
            Self::Fixed(std) => std,
            Self::Scaled(gain) => 0.3 * gain.min(1.0),
        };
        Dense {
            weight: layout.add(format!("{name}.weight"), shape, kind, (0.0, self.weight_std(shape.0))),
            bias: Some(layout.add(format!("{name}.bias"), (1, shape.1), Kind::Free, (0.0, bias_std))),
        }
    }
}

/// Linear layers with an activation between them.
pub struct Perceptron {
    layers: Vec<Dense>,
    activation: fn(&Tensor) -> Tensor,
}

impl Perceptron {
    /// `widths` runs from the input to the output. `starts` is for the hidden layers, then the last.
    pub fn new(
        layout: &mut Layout,
        name: &str,
        widths: &[usize],
        activation: fn(&Tensor) -> Tensor,
        starts: [Start; 2],
        kind: Kind,
    ) -> Self {
        let layer = |(at, pair): (usize, &[usize])| {
            starts[usize::from(at + 2 == widths.len())].layer(layout, &format!("{name}.{at}"), (pair[0], pair[1]), kind)
        };
        Self { layers: widths.windows(2).enumerate().map(layer).collect(), activation }
    }

    /// The published shape: two hidden layers of 50 leaky units.
    pub fn published(layout: &mut Layout, name: &str, (inputs, outputs): (usize, usize), std: f32) -> Self {
        Self::new(layout, name, &[inputs, 50, 50, outputs], leaky, [Start::Fixed(std); 2], Kind::Free)
    }

    pub fn forward(&self, weights: &Bound, x: &Tensor) -> Tensor {
        let first = self.layers[0].linear(weights, x);
        self.layers[1..].iter().fold(first, |sums, layer| layer.linear(weights, &(self.activation)(&sums)))
    }
}

//! A neural process's network: an encoder that reads the context at each target, then a mixture head.

use serde::{Deserialize, Serialize};

use super::conv::{ConvEncoder, Field, ReferenceEncoder};
use super::gated::GatedStack;
use super::sets::SetEncoder;
use super::{Architecture, Backbone, Batch, Set};
use crate::model_file::{Arrays, Damage};
use crate::network::{Bound, Dense, Kind, Layout, Mlp, Parameter, Weights};
use crate::ops::{Matrix, Tensor};
use crate::random::{Random, Stream};
use crate::{Component, Predictive};

/// Each gives a row of the network's width for each target.
#[derive(Clone, Debug)]
pub(super) enum Encoder {
    Conv(ConvEncoder),
    Reference(ReferenceEncoder),
    Set(SetEncoder),
}

#[derive(Clone, Debug)]
struct Head {
    features: Option<Dense>,
    series: Option<Parameter>,
    gated: GatedStack,
    relu_first: bool,
    mlp: Mlp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Architecture", into = "Architecture")]
pub(crate) struct Network {
    pub architecture: Architecture,
    pub layout: Layout,
    pub weights: Weights,
    pub(super) encoder: Encoder,
    head: Head,
}

impl From<Network> for Architecture {
    fn from(network: Network) -> Self {
        network.architecture
    }
}

impl TryFrom<Architecture> for Network {
    type Error = &'static str;

    /// The layers, without weights.
    fn try_from(architecture: Architecture) -> Result<Self, Self::Error> {
        if !architecture.is_sound() {
            return Err("the network's sizes are out of range");
        }
        let Architecture { features, outputs, series, width, backbone, head_layers, .. } = architecture;
        let mut layout = Layout::default();
        let encoder = match backbone {
            Backbone::Reference | Backbone::GridReference => {
                Encoder::Reference(ReferenceEncoder::new(&mut layout, &architecture))
            }
            Backbone::Set { attentive, reference } => {
                Encoder::Set(SetEncoder::new(&mut layout, &architecture, attentive, reference))
            }
            _ => Encoder::Conv(ConvEncoder::new(&mut layout, &architecture)),
        };
        let (gated, plain) = if backbone.is_gated() { (head_layers, 1) } else { (0, head_layers) };
        let gain = (features as f32 / (width + features) as f32).sqrt();
        let head = Head {
            features: (features > 0)
                .then(|| Dense::without_bias(&mut layout, "features", (features, width), Kind::Hidden, gain)),
            series: (series > 0).then(|| layout.add("series", (series, width), Kind::Edge, (0.0, 0.0))),
            gated: GatedStack::new(&mut layout, "head.gated", width, gated),
            relu_first: matches!(backbone, Backbone::Unet { .. } | Backbone::Set { reference: true, .. }),
            mlp: Mlp::new(
                &mut layout,
                "head",
                &[vec![width; plain], vec![outputs * architecture.head_width()]].concat(),
                0.05,
            ),
        };
        Ok(Self { architecture, layout, weights: Weights::default(), encoder, head })
    }
}

impl Network {
    /// A network that starts by predicting about N(0, 1), or a picture's interpolation.
    pub fn new(architecture: Architecture, seed: u64) -> crate::Result<Self> {
        let mut network = Self::try_from(architecture).map_err(|problem| crate::Error::Usage(problem.into()))?;
        network.weights = network.layout.initialise(&mut Random::new(seed, Stream::Weights, 0));
        if let Encoder::Set(encoder) = &network.encoder {
            encoder.spread_frequencies(&mut network.weights);
        }
        let (k, width) = (architecture.head.components, architecture.head_width());
        // An interpolated pixel is already near its value.
        let doubt = if architecture.is_anchored() { -2.5 } else { 0.5 };
        if let Some(bias) = network.head.mlp.last.bias {
            for raw in network.weights[bias].edit().data.chunks_mut(width) {
                // Components that start alike stay alike.
                for (c, place) in (0..k).map(|c| (c, (2 * c + 1) as f32 / k as f32 - 1.0)) {
                    (raw[c], raw[k + c]) = (0.1 * place, doubt + place);
                }
            }
        }
        Ok(network)
    }

    /// No target depends on a context point farther than this along an axis. It is infinite without a lattice.
    pub fn reach(&self) -> f64 {
        match &self.encoder {
            Encoder::Conv(encoder) => encoder.reach(),
            Encoder::Reference(encoder) => encoder.reach(),
            Encoder::Set(_) => f64::INFINITY,
        }
    }

    /// Starts from a trained UNet of the same width, whose inputs are the first of this one's.
    pub fn adopt(&mut self, trained: &Self) {
        for (spec, ours) in self.layout.specs.iter().zip(&mut self.weights.0) {
            let Some(at) = trained.layout.specs.iter().position(|theirs| theirs.name == spec.name) else { continue };
            // The first layer has a block of rows for each of its three taps' signals and densities.
            let (theirs, ours, blocks) =
                (&trained.weights.0[at], ours.edit(), if spec.name == "unet.0.enter.weight" { 6 } else { 1 });
            if ours.rows > theirs.rows {
                ours.scale(0.3);
            }
            for row in 0..theirs.rows {
                let (block, within) = (row / (theirs.rows / blocks), row % (theirs.rows / blocks));
                ours.row_mut(block * spec.rows / blocks + within)[..theirs.cols].copy_from_slice(theirs.row(row));
            }
        }
    }

    pub fn empty_batch(&self) -> Batch {
        let Architecture { dims, channels, features, .. } = self.architecture;
        Batch { context: Set::new(dims, channels), targets: Set::new(dims, features), series: Vec::new(), frame: None }
    }

    /// The head's raw outputs, with a row for each target.
    pub fn forward(&self, weights: &Bound, batch: &Batch) -> Tensor {
        let on_gpu = weights.on_gpu();
        let weights = on_gpu.as_ref().unwrap_or(weights);
        let encoded = match &self.encoder {
            Encoder::Conv(encoder) => return self.read(weights, encoder, &encoder.descend(weights, batch), batch),
            Encoder::Reference(encoder) => encoder.forward(weights, batch),
            Encoder::Set(encoder) => encoder.forward(weights, batch),
        };
        self.through_head(weights, encoded, batch)
    }

    /// [`Network::forward`], given a UNet's encoding of the context.
    pub(super) fn read(&self, weights: &Bound, encoder: &ConvEncoder, fields: &[Field], batch: &Batch) -> Tensor {
        let raw = self.through_head(weights, encoder.ascend(weights, fields, batch), batch);
        encoder.anchored(raw, self.architecture.head, fields, &batch.targets.points)
    }

    fn through_head(&self, weights: &Bound, mut h: Tensor, batch: &Batch) -> Tensor {
        if let Some(features) = self.head.features {
            h = h.onto(&features.linear(weights, &Tensor::constant(batch.targets.values.clone())));
        }
        if let Some(series) = self.head.series {
            let of_target = batch.targets.points.task.iter().map(|&task| batch.series[task as usize]);
            h = h.plus_rows(&weights[series], of_target.collect());
        }
        h = self.head.gated.forward(weights, h);
        self.head.mlp.forward(weights, &if self.head.relu_first { h.relu() } else { h }).fetched()
    }

    /// One output's distributions from the head's raw outputs, in the network's units.
    pub fn decode(&self, raw: &Matrix, output: usize) -> Predictive {
        let head = self.architecture.head;
        let mut components = Vec::with_capacity(raw.rows * head.components);
        for row in 0..raw.rows {
            let parts = || head.decode(&raw.row(row)[output * head.width()..][..head.width()]);
            let total: f64 = parts().map(|(weight, ..)| f64::from(weight)).sum();
            components.extend(parts().map(|(weight, mean, std)| Component {
                weight: f64::from(weight) / total,
                mean: mean.into(),
                std: std.into(),
            }));
        }
        let mixtures = Predictive::new(components, head.components);
        if !self.architecture.merged {
            return mixtures;
        }
        // Each component's floor is a least sigma, and no part of the spread.
        let floor = f64::from(head.floor);
        let sigma = |std: f64| (std * std - floor * floor).max(floor * floor).sqrt();
        Predictive::gaussians(mixtures.iter().map(|given| given.moments()).map(|(mean, std)| (mean, sigma(std))))
    }

    pub fn store(&self, arrays: &mut Arrays) {
        self.layout.store(&self.weights, "network", arrays);
    }

    pub fn restore(&mut self, arrays: &Arrays) -> Result<(), Damage> {
        self.layout.restore("network", arrays).map(|weights| self.weights = weights)
    }
}

//! A neural process's network: an encoder that reads the context at each target, then a mixture head.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::conv::{Backbone, ConvEncoder};
use super::{Batch, Set};
use crate::model_file::{Arrays, Damage};
use crate::network::{Bound, Dense, Kind, Layout, Mlp, Parameter, Weights};
use crate::ops::{Matrix, MixtureHead, Tensor};
use crate::random::{Random, Stream};
use crate::{Component, Predictive};

/// Everything that decides the shapes of the weights.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Architecture {
    pub dims: usize,
    /// Numbers at each context point.
    pub channels: usize,
    /// Numbers at each target.
    pub features: usize,
    pub outputs: usize,
    /// Series with a learned vector of their own.
    pub series: usize,
    pub width: usize,
    pub backbone: Backbone,
    /// The head's hidden layers.
    pub head_layers: usize,
    pub head: MixtureHead,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Architecture", into = "Architecture")]
pub(crate) struct Network {
    pub architecture: Architecture,
    pub layout: Layout,
    pub weights: Weights,
    encoder: ConvEncoder,
    merge: Dense,
    series: Option<Parameter>,
    head: Mlp,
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
        let Architecture { dims, channels, features, outputs, series, width, backbone, head_layers, head } =
            architecture;
        let (halvings, depth) = match backbone {
            Backbone::Unet { halvings, depth } => (halvings, depth),
            Backbone::Reference => (0, 1),
        };
        let sound = (1..=2).contains(&dims)
            && [channels, outputs, width, features + 1].iter().all(|size| (1..=1 << 16).contains(size))
            && [depth, halvings + 1, head_layers, head.components].iter().all(|size| (1..=32).contains(size))
            && series < 1 << 30
            && width.is_multiple_of(16)
            && (1e-6..1.0).contains(&head.floor);
        if !sound {
            return Err("the network's sizes are out of range");
        }
        let mut layout = Layout::default();
        let encoder = ConvEncoder::new(&mut layout, dims, channels, width, backbone);
        let merge = Dense::new(&mut layout, "merge", (width + 1 + features, width), Kind::Hidden, 1.0);
        let series = (series > 0).then(|| layout.add("series", (series, width), Kind::Edge, (0.0, 0.0)));
        // The reference SetConv ends in a linear layer of its own, before the head's first.
        let hidden = head_layers + usize::from(matches!(backbone, Backbone::Reference));
        let head = Mlp::new(&mut layout, "head", &[vec![width; hidden], vec![outputs * head.width()]].concat(), 0.05);
        Ok(Self { architecture, layout, weights: Weights::default(), encoder, merge, series, head })
    }
}

impl Network {
    /// A network that starts by predicting about N(0, 1).
    pub fn new(architecture: Architecture, seed: u64) -> crate::Result<Self> {
        let mut network = Self::try_from(architecture).map_err(|problem| crate::Error::Usage(problem.into()))?;
        network.weights = network.layout.initialise(&mut Random::new(seed, Stream::Weights, 0));
        let (k, width) = (architecture.head.components, architecture.head.width());
        if let Some(bias) = network.head.last.bias {
            for raw in network.weights[bias].edit().data.chunks_mut(width) {
                // Components that start alike stay alike.
                for (c, place) in (0..k).map(|c| (c, (2 * c + 1) as f32 / k as f32 - 1.0)) {
                    (raw[c], raw[k + c]) = (0.1 * place, 0.5 + place);
                }
            }
        }
        Ok(network)
    }

    /// No target depends on a context point farther than this along an axis.
    pub fn reach(&self) -> f64 {
        self.encoder.reach()
    }

    pub fn empty_batch(&self) -> Batch {
        let Architecture { dims, channels, features, .. } = self.architecture;
        Batch { context: Set::new(dims, channels), targets: Set::new(dims, features), series: Vec::new() }
    }

    /// The head's raw outputs, with a row for each target.
    pub fn forward(&self, weights: &Bound, batch: &Batch) -> Tensor {
        let mut h = self.encoder.forward(weights, batch);
        if self.architecture.features > 0 {
            h = h.beside(&Tensor::constant(batch.targets.values.clone()));
        }
        h = self.merge.linear(weights, &h);
        if let Some(series) = self.series {
            let of_target = batch.targets.points.task.iter().map(|&task| batch.series[task as usize]);
            h = h.add(&weights[series].select(of_target.collect()));
        }
        self.head.forward(weights, &if let Backbone::Reference = self.architecture.backbone { h } else { h.relu() })
    }

    /// [`Network::forward`] for one task of any size, in tiles. The context must ascend in its first coordinate.
    pub fn answer(&self, weights: &Weights, context: &Set, targets: &Set, series: u32) -> Matrix {
        const MOST_TARGETS: usize = 4096;
        let (dims, reach) = (self.architecture.dims, self.reach());
        let side = (4.0 * reach).max(if dims == 1 { 4096.0 } else { 64.0 });
        let mut tiles = BTreeMap::<_, Vec<usize>>::new();
        for target in 0..targets.points.len() {
            let x = targets.points.at(target);
            tiles.entry([x[0], x[dims - 1]].map(|x| (x / side).floor() as i64)).or_default().push(target);
        }
        let answer = |tile: &[usize]| {
            let targets = targets.select(tile.iter().copied());
            let bounds = |axis: usize| {
                let along = || targets.points.x.iter().copied().skip(axis).step_by(dims);
                along().fold(f64::MAX, f64::min) - reach..=along().fold(f64::MIN, f64::max) + reach
            };
            let (first, last) = (bounds(0), bounds(dims - 1));
            let near = (count_below(context, *first.start())..count_below(context, *first.end()))
                .filter(|&point| last.contains(&context.points.at(point)[dims - 1]));
            let batch = Batch { context: context.select(near), targets, series: vec![series] };
            self.forward(&weights.constants(), &batch).value
        };
        let most = MOST_TARGETS.max(side.powi(dims as i32) as usize);
        let tiles: Vec<&[usize]> = tiles.values().flat_map(|tile| tile.chunks(most)).collect();
        let answers: Vec<_> = tiles.par_iter().map(|tile| answer(tile)).collect();
        let mut out = Matrix::zeros(targets.points.len(), self.architecture.outputs * self.architecture.head.width());
        for (tile, answer) in tiles.iter().zip(answers) {
            tile.iter().enumerate().for_each(|(at, &target)| out.row_mut(target).copy_from_slice(answer.row(at)));
        }
        out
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
        Predictive::new(components, head.components)
    }

    pub fn store(&self, arrays: &mut Arrays) {
        self.layout.store(&self.weights, "network", arrays);
    }

    pub fn restore(&mut self, arrays: &Arrays) -> Result<(), Damage> {
        self.layout.restore("network", arrays).map(|weights| self.weights = weights)
    }
}

/// How many of the sorted points have a first coordinate below `limit`.
fn count_below(set: &Set, limit: f64) -> usize {
    match set.points.dims {
        1 => set.points.x.partition_point(|&x| x < limit),
        _ => set.points.x.as_chunks::<2>().0.partition_point(|x| x[0] < limit),
    }
}

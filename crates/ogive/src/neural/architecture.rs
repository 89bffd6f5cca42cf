//! The description of a network, from which its layers are rebuilt.

use serde::{Deserialize, Serialize};

use crate::ops::MixtureHead;

/// How a network reads its context.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Backbone {
    /// An off-grid ConvCNP that trains in seconds: a UNet of ReLU layers.
    Unet { halvings: usize, depth: usize },
    /// The default off-grid ConvCNP: a UNet of gated layers.
    Gated { halvings: usize, depth: usize },
    /// The default on-grid ConvCNP: the same UNet on a picture's pixels.
    Grid { halvings: usize, depth: usize },
    /// The published off-grid ConvCNP.
    Reference,
    /// The published on-grid ConvCNP.
    GridReference,
    /// The CNP or the AttnCNP, as published or with gated layers on waves of x.
    Set { attentive: bool, reference: bool },
}

impl Backbone {
    pub fn is_gated(self) -> bool {
        matches!(self, Self::Gated { .. } | Self::Grid { .. } | Self::Set { reference: false, .. })
    }

    pub fn is_on_grid(self) -> bool {
        matches!(self, Self::Grid { .. } | Self::GridReference)
    }

    pub fn has_lattice(self) -> bool {
        !matches!(self, Self::Set { .. })
    }

    /// A UNet's halvings and depth.
    pub fn unet(self) -> Option<(usize, usize)> {
        match self {
            Self::Unet { halvings, depth } | Self::Gated { halvings, depth } | Self::Grid { halvings, depth } => {
                Some((halvings, depth))
            }
            _ => None,
        }
    }
}

/// Everything that decides the shapes of the weights.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Architecture {
    pub dims: usize,
    /// Numbers at each context point. The outputs come first.
    pub channels: usize,
    /// Numbers at each target.
    pub features: usize,
    pub outputs: usize,
    /// Series with a learned vector of their own.
    pub series: usize,
    pub width: usize,
    pub backbone: Backbone,
    /// The head's linear layers, or its gated ones.
    pub head_layers: usize,
    pub head: MixtureHead,
    /// Whether the head's mixture is given as the one Gaussian that has its mean and variance.
    #[serde(default)]
    pub merged: bool,
}

impl Architecture {
    /// The Gaussians in each prediction.
    pub(super) fn components(&self) -> usize {
        if self.merged { 1 } else { self.head.components }
    }

    /// Whether the head corrects an interpolation, rather than predicting from nothing.
    pub(super) fn is_anchored(&self) -> bool {
        matches!(self.backbone, Backbone::Grid { .. })
    }

    /// The last layer's columns for each output. An anchor needs one more, which says how far to trust it.
    pub(super) fn head_width(&self) -> usize {
        self.head.width() + usize::from(self.is_anchored())
    }

    pub(super) fn is_sound(&self) -> bool {
        let &Self { dims, channels, features, outputs, series, width, backbone, head_layers, head, .. } = self;
        let (halvings, depth) = backbone.unet().unwrap_or((0, 1));
        [dims, channels, outputs, width].iter().all(|size| (1..=1 << 16).contains(size))
            && [depth, head_layers, head.components].iter().all(|size| (1..=32).contains(size))
            && (dims <= 2 || !backbone.has_lattice())
            && (dims == 2 || !backbone.is_on_grid())
            && outputs <= channels
            && (!self.is_anchored() || (outputs <= 3 && channels == outputs + 1))
            && features < 1 << 16
            && halvings < 32
            && series < 1 << 30
            && width.is_multiple_of(16)
            && (1e-6..1.0).contains(&head.floor)
    }
}

//! The table models by name, and their options.

use crate::names::named;
use crate::{Error, Result};

named! {
    /// A model for tables.
    #[derive(Default)]
    pub enum TableModel ("table model") {
        /// A sparse implicit process with a neural-sampler prior.
        #[default]
        Sip = "sip",
        /// A sparse implicit process with a Bayesian neural network as its prior.
        SipBnn = "sip-bnn",
        /// A variational implicit process.
        Vip = "vip",
        /// A functional Bayesian neural network with a Bayesian neural network as its prior.
        Fbnn = "fbnn",
        /// A functional Bayesian neural network with a Gaussian process as its prior.
        FbnnGp = "fbnn-gp",
        /// Mean-field variational inference over a network's weights.
        Vi = "vi",
        /// Adversarial variational Bayes.
        Avb = "avb",
        /// Adversarial alpha-divergence minimisation.
        Aadm = "aadm",
        /// The exact Gaussian process.
        Gp = "gp",
    }
}

impl TableModel {
    /// Whether it has inducing points.
    pub fn is_sip(self) -> bool {
        matches!(self, Self::Sip | Self::SipBnn)
    }

    /// Whether its data term is an alpha-divergence. The others use the limit at zero.
    pub fn takes_alpha(self) -> bool {
        self.is_sip() || matches!(self, Self::Vip | Self::Aadm)
    }
}

named! {
    /// A table model's sizes and schedule.
    #[derive(Default)]
    pub enum TablePreset ("preset") {
        /// Stops by itself, calibrates on held-out rows, and widens away from the data.
        #[default]
        Default = "default",
        /// The method as published.
        Paper = "paper",
    }
}

named! {
    /// The divergence between SIP's posterior q and its prior p.
    #[derive(Default)]
    pub enum Divergence ("divergence") {
        /// (KL(q || p) + KL(p || q)) / 2.
        #[default]
        Symmetrised = "symmetrised",
        /// KL(q || p), as in the evidence lower bound.
        OneSided = "one-sided",
    }
}

/// How to fit a table. Whatever is None comes from the preset and the number of rows.
#[derive(Clone, Copy, Debug, Default)]
pub struct FitOptions {
    /// The model.
    pub model: TableModel,
    /// Its sizes and schedule.
    pub preset: TablePreset,
    /// From 0, which explains spread as noise, to 1, which finds several modes.
    pub alpha: Option<f64>,
    /// The number of SIP's inducing points.
    pub inducing: Option<usize>,
    /// The most training steps.
    pub steps: Option<usize>,
    /// Rows in each step.
    pub batch_size: Option<usize>,
    /// SIP's divergence from its prior.
    pub divergence: Divergence,
    /// Starts SIP's inducing points in one bunch and holds its prior still, to show how the points move.
    pub bunched: bool,
    /// The same seed gives the same model.
    pub seed: u64,
}

pub(super) const MOST_INDUCING: usize = 1000;

impl FitOptions {
    /// Fails if a value is out of range, or means nothing to the model.
    pub fn check(&self) -> Result<()> {
        let (model, trained) = (self.model, self.model != TableModel::Gp);
        let within = |value: Option<usize>, most: usize| value.is_none_or(|value| (1..=most).contains(&value));
        let options = [
            ("--alpha", self.alpha.is_some(), model.takes_alpha()),
            ("--inducing", self.inducing.is_some(), model.is_sip()),
            ("--divergence", self.divergence != Divergence::default(), model.is_sip()),
            ("--bunched", self.bunched, model.is_sip()),
            ("--steps", self.steps.is_some(), trained),
            ("--batch-size", self.batch_size.is_some(), trained),
        ];
        let problem = if let Some((name, ..)) = options.iter().find(|(_, given, applies)| *given && !applies) {
            format!("{name} does not apply to the model {model}")
        } else if let Some(alpha) = self.alpha.filter(|alpha| !(0.0..=1.0).contains(alpha)) {
            format!("--alpha must be from 0 to 1, not {alpha}")
        } else if !within(self.inducing, MOST_INDUCING) {
            format!("--inducing must be from 1 to {MOST_INDUCING}")
        } else if !within(self.steps, 1_000_000_000) {
            "--steps must be from 1 to 1000000000".into()
        } else if !within(self.batch_size, 10_000) {
            "--batch-size must be from 1 to 10000".into()
        } else {
            return Ok(());
        };
        Err(Error::Usage(problem))
    }

    /// These options for a model that is named as `sip`, or with its preset as `sip:paper`.
    pub fn for_label(self, label: &str) -> Result<Self> {
        let (name, preset) = label.split_once(':').map_or((label, None), |(name, preset)| (name, Some(preset)));
        Ok(Self { preset: preset.map_or(Ok(self.preset), str::parse)?, ..self.for_model(name.parse()?) })
    }

    /// These options for another model, without those that mean nothing to it.
    pub fn for_model(self, model: TableModel) -> Self {
        let trained = model != TableModel::Gp;
        Self {
            model,
            alpha: self.alpha.filter(|_| model.takes_alpha()),
            inducing: self.inducing.filter(|_| model.is_sip()),
            steps: self.steps.filter(|_| trained),
            batch_size: self.batch_size.filter(|_| trained),
            divergence: if model.is_sip() { self.divergence } else { Divergence::default() },
            bunched: self.bunched && model.is_sip(),
            ..self
        }
    }
}

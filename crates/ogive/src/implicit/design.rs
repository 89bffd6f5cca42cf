//! The schedule that each preset implies, and the method that it builds.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::methods::{Adversarial, Fbnn, MeanField, Sip, Vip};
use super::options::MOST_INDUCING;
use super::{Divergence, FitOptions, ImplicitPrior, Method, TableModel, TablePreset};
use crate::network::Layout;
use crate::ops::Knots;
use crate::random::{Random, Stream};

/// The authors' 2,000 to 5,000 epochs of ten rows take hours. Unless told otherwise, the paper preset stops here.
const PAPER_STEPS: usize = 20_000;

/// Options with every blank filled. A method can be rebuilt from its design.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Design {
    pub model: TableModel,
    pub preset: TablePreset,
    pub inputs: usize,
    pub alpha: f32,
    pub inducing: usize,
    pub divergence: Divergence,
    pub bunched: bool,
    pub members: usize,
    pub steps: usize,
    pub batch_size: usize,
    pub rate: f32,
    pub seed: u64,
}

impl Design {
    pub fn new(options: &FitOptions, rows: usize, inputs: usize) -> Self {
        use TableModel::*;
        let FitOptions { model, preset, divergence, bunched, seed, .. } = *options;
        let (alpha, inducing, members, steps, batch_size, rate);
        if preset == TablePreset::Paper {
            let (epochs, published_rate) = match model {
                Sip => (4000, 1e-4),
                SipBnn => (5000, 1e-4),
                Vip | Fbnn | FbnnGp => (2000, 1e-3),
                Vi | Avb | Aadm | Gp => (2000, 1e-4),
            };
            batch_size = options.batch_size.unwrap_or(if model == FbnnGp { 20 } else { 10 }).min(rows);
            let published_steps = epochs * rows.div_ceil(batch_size);
            steps = options.steps.unwrap_or(published_steps.min(PAPER_STEPS));
            // A shorter run makes up for it with a higher rate.
            rate = (published_rate * published_steps as f32 / steps as f32).clamp(published_rate, 3e-3);
            (alpha, inducing, members) = (0.5, if model == Sip { 100 } else { 50 }, 1);
        } else {
            let usual = if rows < 5000 { 128 } else { 256 };
            batch_size = options.batch_size.unwrap_or(if model == Sip { usual } else { 64 }).min(rows);
            let by_rows = ((25.0 * (rows as f64).sqrt()) as usize).clamp(1000, 10_000);
            steps = options.steps.unwrap_or(if model == Sip { by_rows } else { 2 * by_rows });
            members = if model == Sip { 8 } else { 1 };
            (alpha, inducing, rate) = (1.0, 16, 0.01);
        }
        let alpha = if model.takes_alpha() { options.alpha.unwrap_or(alpha) as f32 } else { 0.0 };
        let inducing = options.inducing.unwrap_or(inducing);
        Self { model, preset, inputs, alpha, inducing, divergence, bunched, members, steps, batch_size, rate, seed }
    }

    pub fn is_sound(&self, inputs: usize) -> bool {
        self.inputs == inputs && (1..=MOST_INDUCING).contains(&self.inducing) && self.model != TableModel::Gp
    }

    pub fn is_paper(&self) -> bool {
        self.preset == TablePreset::Paper
    }

    /// The design of one member of an ensemble, which differs only in its seed.
    pub fn member(&self, index: usize) -> Self {
        Self { seed: Random::new(self.seed, Stream::Tasks, index).bits(), ..*self }
    }

    /// Draws that never change. Each `purpose` has its own.
    pub fn fixed_draws(&self, purpose: usize) -> Random {
        Random::new(self.seed, Stream::Noise, purpose)
    }

    /// The share of the steps over which the KL's weight rises from zero.
    pub fn warm_up(&self) -> f32 {
        match self.model {
            TableModel::Sip | TableModel::SipBnn if self.is_paper() => 0.05,
            TableModel::Vi | TableModel::Avb | TableModel::Aadm => 0.1,
            _ => 0.0,
        }
    }

    /// Whether the method's first layer reads its inputs through piecewise-linear curves.
    pub fn uses_knots(&self) -> bool {
        self.model == TableModel::Sip && !self.is_paper()
    }

    /// Builds the method and declares its weights. `prior` replaces SIP's own.
    pub fn build(&self, knots: &Knots, prior: Option<&Arc<dyn ImplicitPrior>>) -> (Box<dyn Method>, Layout) {
        let mut layout = Layout::default();
        let method: Box<dyn Method> = match self.model {
            TableModel::Vip => Box::new(Vip::new(&mut layout, self)),
            TableModel::Fbnn | TableModel::FbnnGp => Box::new(Fbnn::new(&mut layout, self)),
            TableModel::Vi => Box::new(MeanField::new(&mut layout, self)),
            TableModel::Avb | TableModel::Aadm => Box::new(Adversarial::new(&mut layout, self)),
            TableModel::Sip | TableModel::SipBnn | TableModel::Gp => {
                Box::new(Sip::new(&mut layout, self, knots, prior))
            }
        };
        (method, layout)
    }
}

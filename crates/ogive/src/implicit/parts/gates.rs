//! A learned weight for each input. Their mean square is one, so the useful inputs silence the rest.
//!
//! Without them, a network uses a table's idle columns to learn its rows by heart.

use crate::implicit::Rows;
use crate::network::{Bound, Kind, Layout, Parameter, Weights};
use crate::ops::Tensor;
use crate::statistics::Scale;

const BINS: usize = 8;
/// A chi-squared statistic on so many bins passes this about once in a thousand times by chance.
const CHANCE: f32 = 25.0;
/// Evidence past this opens a gate no further, so that every input can still be heard.
const MOST_EVIDENCE: f32 = 300.0;
/// Among this many inputs, training finds the useful ones unaided.
const FEW_INPUTS: usize = 32;

/// The logs of the gates, before they are normalised.
pub struct Gates(Parameter);

impl Gates {
    /// The more inputs there are, the further the gates must move, and so the faster they do.
    pub fn new(layout: &mut Layout, name: &str, inputs: usize) -> Self {
        let pace = (inputs as f32 / 8.0).min(5.0);
        Self(layout.paced(pace, |layout| layout.add(name, (inputs, 1), Kind::Free, (0.0, 0.0))))
    }

    /// In a wide table, favours the inputs along which y plainly changes, in its mean or in its size.
    pub fn start(&self, weights: &mut Weights, data: &Rows) {
        let Some(crowd) = data.x.cols.checked_sub(FEW_INPUTS) else { return };
        let targets = [|y: f32| y, f32::abs].map(|of| {
            let scale = Scale::of(data.y.iter().map(|&y| f64::from(of(y))));
            data.y.iter().map(|&y| scale.standardise(of(y).into()) as f32).collect::<Vec<_>>()
        });
        let columns = data.x.transposed();
        for (input, log_gate) in weights[self.0].edit().data.iter_mut().enumerate() {
            let [mean, size] = targets.each_ref().map(|y| chi_squared(columns.row(input), y));
            let evidence = (mean.max(size) - CHANCE).clamp(0.0, MOST_EVIDENCE);
            *log_gate = 0.5 * (evidence * crowd as f32 / 100.0).ln_1p();
        }
    }

    /// A column with a gate for each input.
    pub fn values(&self, weights: &Bound) -> Tensor {
        let gates = weights[self.0].exp();
        gates.by(&gates.square().mean().sqrt().reciprocal())
    }
}

/// How far the means of y differ from zero between bins of x. Both are standardised.
fn chi_squared(x: &[f32], y: &[f32]) -> f32 {
    let mut bins = [(0.0f32, 0.0f32); BINS];
    for (x, y) in x.iter().zip(y) {
        let (count, sum) = &mut bins[((2.0 * x + 0.5 * BINS as f32) as usize).min(BINS - 1)];
        (*count, *sum) = (*count + 1.0, *sum + y);
    }
    bins.iter().map(|(count, sum)| sum * sum / (count + 1.0)).sum()
}

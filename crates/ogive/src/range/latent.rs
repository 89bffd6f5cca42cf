//! From observed values to the real values that a model learns.

use std::cmp::Ordering;

use ogive_data::Observations;

use super::shape::Shape;
use super::{Range, Warp};
use crate::predictive::normal_quantile;
use crate::random::{Random, Stream};

/// A series with this many values inside the range has a scale of its own.
const LEAST_FOR_OWN_SHAPE: usize = 20;

impl Warp {
    /// The curve that suits these values, which must lie in the range.
    pub fn fit(range: Range, values: impl Iterator<Item = f64>) -> Self {
        if range == Range::Real { Self::default() } else { Shape::of(values, range).warp(range) }
    }

    /// Replaces an output's values with latent ones that restore to them.
    ///
    /// A count is drawn from its cell, and a value on a bound from the Gaussian tail beyond it. Draws
    /// follow the sorted rows, so that the order of a file does not matter.
    pub fn unwarp(self, data: &mut Observations, output: usize) {
        if self.is_identity() {
            return;
        }
        let Observations { inputs, y } = data;
        let mut y = y.column_mut(output);
        let pooled = Shape::of(y.iter().copied(), self.range);
        let mut random = Random::new(0, Stream::Latent, output);
        for mut rows in inputs.groups.rows() {
            rows.retain(|&row| !y[row].is_nan());
            let place = |row: usize| inputs.x.row(row).into_iter().chain(inputs.covariates.row(row)).chain([&y[row]]);
            rows.sort_by(|&a, &b| {
                place(a)
                    .zip(place(b))
                    .map(|(a, b)| a.total_cmp(b))
                    .find(|order| order.is_ne())
                    .unwrap_or(Ordering::Equal)
            });
            let own = Shape::of(rows.iter().map(|&row| y[row]), self.range);
            let shape = if own.inside >= LEAST_FOR_OWN_SHAPE { &own } else { &pooled };
            let spread = shape.spread(self);
            let [below, above] = [shape.on_bounds.0, shape.on_bounds.1].map(|share| (share, normal_quantile(share)));
            let depth = |(share, edge): (f64, f64), level: f64| spread * (edge - normal_quantile(level * share));
            for row in rows {
                let level = random.between(1e-3, 1.0 - 1e-6);
                y[row] = match self.cell(y[row]) {
                    (f64::NEG_INFINITY, edge) => edge - depth(below, level),
                    (edge, f64::INFINITY) => edge + depth(above, level),
                    (from, to) => from + level * (to - from),
                };
            }
        }
    }
}

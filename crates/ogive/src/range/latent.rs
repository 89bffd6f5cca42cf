//! From observed values to the real values that a model learns.

use std::cmp::Ordering;

use ogive_data::Observations;

use super::shape::Shape;
use super::{Range, Warp};
use crate::predictive::normal_quantile;
use crate::random::{Random, Stream};

/// A series with this many values has a scale of its own.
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
        let (mut random, mut groups) = (Random::new(0, Stream::Latent, output), inputs.groups.rows());
        groups.iter_mut().for_each(|rows| rows.retain(|&row| !y[row].is_nan()));
        let own = |rows: &Vec<usize>| {
            (rows.len() >= LEAST_FOR_OWN_SHAPE).then(|| Shape::of(rows.iter().map(|&row| y[row]), self.range))
        };
        let shapes: Vec<Option<Shape>> = groups.iter().map(own).collect();
        // A series that never leaves its bound is taken for one of the quietest.
        let varied = shapes.iter().flatten().chain([&pooled]).filter(|shape| shape.inside > 0);
        let quietest = varied.map(|shape| shape.spread(self)).reduce(f64::min);
        for (mut rows, own) in groups.into_iter().zip(&shapes) {
            let place = |row: usize| inputs.x.row(row).into_iter().chain(inputs.covariates.row(row)).chain([&y[row]]);
            rows.sort_by(|&a, &b| {
                place(a)
                    .zip(place(b))
                    .map(|(a, b)| a.total_cmp(b))
                    .find(|order| order.is_ne())
                    .unwrap_or(Ordering::Equal)
            });
            let shape = own.as_ref().unwrap_or(&pooled);
            let spread = quietest.filter(|_| shape.inside == 0).unwrap_or_else(|| shape.spread(self));
            let [below, above] = [shape.on_bounds.0, shape.on_bounds.1].map(|share| (share, normal_quantile(share)));
            let depth = |(share, edge): (f64, f64), level: f64| spread * (edge - normal_quantile(level * share));
            for row in rows {
                let level = random.between(1e-3, 1.0 - 1e-6);
                y[row] = match self.cell(y[row]) {
                    (f64::NEG_INFINITY, edge) if self.literal => edge - level * f64::from(self.range == Range::Count),
                    (edge, f64::INFINITY) if self.literal => edge,
                    (f64::NEG_INFINITY, edge) => edge - depth(below, level),
                    (edge, f64::INFINITY) => edge + depth(above, level),
                    (from, to) => from + level * (to - from),
                };
            }
        }
    }
}

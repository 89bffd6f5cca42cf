//! One output of one series, standardised, with all that is known along it.

use super::scene::Place;
use crate::gp::Sample;

#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    pub x: Place,
    /// The value, or NaN.
    pub z: f64,
    /// From other series, or NaN.
    pub estimate: f64,
    pub estimate_spread: f32,
    /// The estimate's change since the point before, in units of its usual change.
    pub estimate_change: f32,
    /// The regression part of each expert.
    pub trends: [f64; 2],
    /// The variance of the first, where the channel has too few values to fix its cycles.
    pub trend_variance: f32,
    /// Whether the point is only asked about, and so must tell the other points nothing.
    pub query: bool,
}

impl Point {
    pub fn forget_estimate(&mut self) {
        (self.estimate, self.estimate_spread, self.estimate_change) = (f64::NAN, f32::NAN, f32::NAN);
    }
}

#[derive(Clone, Debug)]
pub(super) struct Channel {
    pub dims: usize,
    /// In the order of x.
    pub points: Vec<Point>,
    /// For each point: the series' other outputs, then the covariates. Standardised, or NaN.
    pub side: Vec<f32>,
    pub siblings: usize,
    pub covariates: usize,
    /// The estimates' usual error.
    pub usual_error: f64,
    /// Of its main cycle, in cells.
    pub period: Option<f64>,
    /// How many values the whole channel has.
    pub values: usize,
    /// Which experts serve it.
    pub class: usize,
    /// Its learned vector in the network, or `ABSENT`.
    pub vector: u32,
}

impl Channel {
    pub fn side(&self, point: usize) -> &[f32] {
        let width = self.siblings + self.covariates;
        &self.side[point * width..][..width]
    }

    pub fn covariates(&self, point: usize) -> &[f32] {
        &self.side(point)[self.siblings..]
    }

    pub fn blank_siblings(&mut self, point: usize) {
        self.side[point * (self.siblings + self.covariates)..][..self.siblings].fill(f32::NAN);
    }

    pub fn select(&self, points: impl Iterator<Item = usize> + Clone) -> Self {
        let side = points.clone().flat_map(|point| self.side(point)).copied().collect();
        Self { points: points.map(|point| self.points[point]).collect(), side, ..*self }
    }

    pub fn observed(&self) -> usize {
        self.points.iter().filter(|point| !point.z.is_nan()).count()
    }

    pub fn positions(&self) -> Vec<f64> {
        self.points.iter().flat_map(|point| point.x.into_iter().take(self.dims)).collect()
    }

    /// A number at each point.
    pub fn sample(&self, value: impl Fn(&Point) -> f64) -> Sample {
        Sample { dims: self.dims, x: self.positions(), y: self.points.iter().map(value).collect() }
    }
}

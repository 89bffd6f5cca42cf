//! Observations arranged as sorted series on a lattice.

use ogive_data::{Inputs, Observations};
use rayon::prelude::*;

use crate::statistics::{Scale, quantile};

/// A place on the lattice. In one dimension the second coordinate is zero.
pub(super) type Place = [f64; 2];

pub(super) struct Series {
    /// In the order of x.
    pub rows: Vec<usize>,
    pub x: Vec<Place>,
}

pub(super) struct Scene {
    pub dims: usize,
    pub data: Observations,
    /// One for each group.
    pub series: Vec<Series>,
    /// How many wild values were set aside.
    pub wild: usize,
}

/// Rounding makes equal steps exactly equal, whatever the units of x.
pub(super) fn place(lattice: &[Scale], inputs: &Inputs, row: usize) -> Place {
    const PARTS: f64 = 65536.0;
    let cells = |axis: usize, scale: &Scale| {
        (scale.standardise(inputs.x[[row, axis]]).clamp(-1e15, 1e15) * PARTS).round() / PARTS
    };
    [0, 1].map(|axis| lattice.get(axis).map_or(0.0, |scale| cells(axis, scale) + 0.0))
}

impl Scene {
    pub fn new(lattice: &[Scale], data: &Observations) -> Self {
        let arrange = |rows: Vec<usize>| {
            let mut placed: Vec<_> = rows.into_iter().map(|row| (place(lattice, &data.inputs, row), row)).collect();
            // Rows at one place are ordered by value, so that the order of the file never matters.
            let bits = |row: usize| data.y.row(row).into_iter().map(|y| y.to_bits());
            placed.sort_by(|a, b| {
                a.0[0].total_cmp(&b.0[0]).then(a.0[1].total_cmp(&b.0[1])).then_with(|| bits(a.1).cmp(bits(b.1)))
            });
            let (x, rows) = placed.into_iter().unzip();
            Series { rows, x }
        };
        let series = data.inputs.groups.rows().into_par_iter().map(arrange).collect();
        let mut scene = Self { dims: lattice.len(), data: data.clone(), series, wild: 0 };
        let wild: Vec<_> =
            (0..scene.channels()).into_par_iter().flat_map_iter(|channel| scene.wild_cells(channel)).collect();
        scene.wild = wild.len();
        wild.into_iter().for_each(|cell| scene.data.y[cell] = f64::NAN);
        scene
    }

    /// Adds a last series with no rows, to stand for any group that the observations lack.
    pub fn add_blank_series(&mut self) {
        self.data.inputs.groups.names.push(Self::BLANK.into());
        self.series.push(Series { rows: Vec::new(), x: Vec::new() });
    }

    /// No group of a table has a name that starts with a space.
    pub const BLANK: &str = " blank";

    /// A channel is one output of one series. They are numbered by series, then output.
    pub fn channels(&self) -> usize {
        self.series.len() * self.outputs()
    }

    pub fn outputs(&self) -> usize {
        self.data.y.ncols()
    }

    pub fn series_of(&self, channel: usize) -> &Series {
        &self.series[channel / self.outputs()]
    }

    /// A channel's row and output at one of its points.
    pub fn cell(&self, channel: usize, point: usize) -> [usize; 2] {
        [self.series_of(channel).rows[point], channel % self.outputs()]
    }

    /// A channel's values, with NaN for blanks.
    pub fn values(&self, channel: usize) -> impl Iterator<Item = f64> + Clone {
        let column = self.data.y.column(channel % self.outputs());
        self.series_of(channel).rows.iter().map(move |&row| column[row])
    }

    /// Lone values far outside the rest. A flood or a storm builds up, so its neighbours are extreme too.
    fn wild_cells(&self, channel: usize) -> Vec<[usize; 2]> {
        let seen: Vec<(usize, f64)> = self.values(channel).enumerate().filter(|(_, value)| !value.is_nan()).collect();
        let tail = (1.0 / seen.len() as f64).max(0.01);
        let [low, high] =
            [tail, 1.0 - tail].map(|level| quantile(seen.iter().map(|pair| pair.1), level.clamp(0.0, 1.0)));
        let beyond = |at: usize, ranges: f64| {
            seen.get(at)
                .is_some_and(|&(_, value)| value > high + ranges * (high - low) || value < low - ranges * (high - low))
        };
        let wild = |&at: &usize| beyond(at, 10.0) && !beyond(at.wrapping_sub(1), 0.5) && !beyond(at + 1, 0.5);
        let judged = if seen.len() >= 20 && high > low { seen.len() } else { 0 };
        (0..judged).filter(wild).map(|at| self.cell(channel, seen[at].0)).collect()
    }
}

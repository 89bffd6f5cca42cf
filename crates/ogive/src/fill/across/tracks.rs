//! A track is one column at one place, over moments.
//!
//! For series, the place is the group and the moment is the lattice cell. For maps, the place is the
//! site and the moment is the group.

use std::collections::HashMap;

use rayon::prelude::*;

use crate::fill::scene::Scene;

/// A track with fewer values than this neither borrows nor lends.
pub(super) const LEAST_VALUES: usize = 16;

#[derive(Clone, Debug, Default)]
pub(in crate::fill) struct Track {
    /// Ascending, and only those with a value.
    pub moments: Vec<i64>,
    pub values: Vec<f64>,
}

impl Track {
    /// Averages the values of one moment.
    fn of(readings: impl Iterator<Item = (i64, f64)>) -> Self {
        let readings: Vec<_> = readings.filter(|(_, value)| !value.is_nan()).collect();
        let mean =
            |same: &[(i64, f64)]| (same[0].0, same.iter().map(|reading| reading.1).sum::<f64>() / same.len() as f64);
        let (moments, values) = readings.chunk_by(|a, b| a.0 == b.0).map(mean).unzip();
        Self { moments, values }
    }

    /// The value at each of some ascending moments, or NaN.
    pub fn at(&self, moments: impl Iterator<Item = i64>) -> impl Iterator<Item = f64> {
        let mut next = 0;
        moments.map(move |moment| {
            if self.moments.get(next + 4).is_some_and(|&later| later < moment) {
                next += self.moments[next..].partition_point(|&own| own < moment);
            }
            while self.moments.get(next).is_some_and(|&own| own < moment) {
                next += 1;
            }
            if self.moments.get(next) == Some(&moment) { self.values[next] } else { f64::NAN }
        })
    }
}

#[derive(Clone, Debug)]
pub(in crate::fill) struct Tracks {
    pub places: Vec<String>,
    /// The outputs, then the covariates.
    pub columns: usize,
    pub outputs: usize,
    /// Each column of each place.
    pub all: Vec<Track>,
    numbers: HashMap<String, usize>,
}

impl Tracks {
    pub fn moment(x: f64) -> i64 {
        x.clamp(-1e18, 1e18).round() as i64
    }

    pub fn site(x: [f64; 2]) -> String {
        format!("{} {}", x[0] + 0.0, x[1] + 0.0)
    }

    pub fn of(scene: &Scene) -> Self {
        let (y, covariates) = (&scene.data.y, &scene.data.inputs.covariates);
        let (outputs, columns) = (y.ncols(), y.ncols() + covariates.ncols());
        let (places, visits): (Vec<String>, Vec<Vec<(i64, usize)>>) = if scene.dims == 1 {
            let visits = |series: &crate::fill::scene::Series| {
                series.x.iter().map(|x| Self::moment(x[0])).zip(series.rows.iter().copied()).collect()
            };
            (scene.data.inputs.groups.names.clone(), scene.series.iter().map(visits).collect())
        } else {
            let mut sites = std::collections::BTreeMap::<_, Vec<_>>::new();
            for (moment, series) in (0..).zip(&scene.series) {
                for (x, &row) in series.x.iter().zip(&series.rows) {
                    sites.entry(x.map(|x| (x + 0.0).to_bits())).or_default().push((moment, row));
                }
            }
            let named = sites.into_iter().map(|(bits, visits)| (Self::site(bits.map(f64::from_bits)), visits));
            named.collect()
        };
        let track = |track: usize| {
            let column = track % columns;
            let values = if column < outputs { y.column(column) } else { covariates.column(column - outputs) };
            Track::of(visits[track / columns].iter().map(|&(moment, row)| (moment, values[row])))
        };
        let all = (0..places.len() * columns).into_par_iter().map(track).collect();
        Self { numbers: places.iter().cloned().zip(0..).collect(), places, columns, outputs, all }
    }

    pub fn find(&self, place: &str, output: usize) -> Option<usize> {
        self.numbers.get(place).map(|place| place * self.columns + output)
    }

    /// With place i moved to `order[i]` of `places`. The other places are empty.
    pub(super) fn renumbered(&self, places: &[String], order: &[Option<usize>]) -> Self {
        let mut all = vec![Track::default(); places.len() * self.columns];
        for (tracks, to) in self.all.chunks(self.columns).zip(order) {
            to.iter().for_each(|to| all[to * self.columns..][..self.columns].clone_from_slice(tracks));
        }
        Self { numbers: places.iter().cloned().zip(0..).collect(), places: places.to_vec(), all, ..*self }
    }
}

//! A track is one column at one place, over moments.
//!
//! For series, the place is the group and the moment is the lattice cell. For maps, the place is the
//! site and the moment is the group.

use std::collections::HashMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Common;
use crate::fill::scene::Scene;

/// A track with fewer values than this neither borrows nor lends.
pub(super) const LEAST_VALUES: usize = 16;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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

    /// Other values at the same moments, without those that are NaN.
    pub fn with_values(&self, values: impl Iterator<Item = f64>) -> Self {
        let (moments, values) = self.moments.iter().zip(values).filter(|(_, value)| !value.is_nan()).unzip();
        Self { moments, values }
    }

    /// Each of some ascending moments, with how many of the track's come before it.
    #[inline]
    fn places(&self, moments: impl Iterator<Item = i64>) -> impl Iterator<Item = (i64, usize)> {
        let mut next = 0;
        moments.map(move |moment| {
            let behind = |next: usize| self.moments.get(next).is_some_and(|&own| own < moment);
            next += usize::from(behind(next));
            if behind(next) {
                let reach = if behind(next + 8) { self.moments.len() } else { self.moments.len().min(next + 8) };
                next += self.moments[next..reach].partition_point(|&own| own < moment);
            }
            (moment, next)
        })
    }

    /// The value at each of some ascending moments, or NaN.
    #[inline]
    pub fn at(&self, moments: impl Iterator<Item = i64>) -> impl Iterator<Item = f64> {
        self.places(moments)
            .map(|(moment, at)| if self.moments.get(at) == Some(&moment) { self.values[at] } else { f64::NAN })
    }

    /// The change since `stride` moments earlier, or NaN.
    pub fn changes(&self, moments: impl Iterator<Item = i64> + Clone, stride: i64) -> impl Iterator<Item = f64> {
        self.at(moments.clone())
            .zip(self.at(moments.map(move |moment| moment - stride)))
            .map(|(now, before)| now - before)
    }

    /// The interpolated value, and its variance if the track were a random walk with unit steps.
    pub fn bridged(&self, moments: impl Iterator<Item = i64>) -> impl Iterator<Item = (f64, f64)> {
        self.places(moments).map(|(moment, at)| {
            let reading = |at: usize| Some(((*self.moments.get(at)? as f64 - moment as f64).abs(), self.values[at]));
            match (reading(at.wrapping_sub(1)), reading(at)) {
                (Some((a, before)), Some((b, after))) => (after + (before - after) * b / (a + b), a * b / (a + b)),
                (a, b) => a.or(b).map_or((f64::NAN, f64::NAN), |(distance, value)| (value, distance)),
            }
        })
    }
}

#[derive(Clone, Debug)]
pub(in crate::fill) struct Tracks {
    pub places: Vec<String>,
    /// The outputs, the covariates, and then any common course of each output.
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

    pub fn of(scene: &Scene, common: Option<&Common>) -> Self {
        let (y, covariates) = (&scene.data.y, &scene.data.inputs.covariates);
        let (outputs, read) = (y.ncols(), y.ncols() + covariates.ncols());
        let columns = read + common.map_or(0, |_| outputs);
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
            let (place, column) = (track / columns, track % columns);
            if let Some(common) = common.filter(|_| column >= read) {
                let moments = visits[place].iter().map(|visit| visit.0);
                return Track::of(moments.clone().zip(common.at(&places[place], column - read, moments)));
            }
            let values = if column < outputs { y.column(column) } else { covariates.column(column - outputs) };
            Track::of(visits[place].iter().map(|&(moment, row)| (moment, values[row])))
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

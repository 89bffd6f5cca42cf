//! Choosing which tracks each one may borrow from.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::tracks::LEAST_VALUES;
use super::{Input, Tracks};
use crate::ops::Matrix;
use crate::statistics::{Scale, spread_out};
use crate::{Error, Monitor, Result};

const MOST_NEIGHBOURS: usize = 32;
/// The best few neighbours also lend their other outputs, and their values one moment before and after.
const CLOSEST: usize = 6;
const MOST_COVARIATES: usize = 12;
/// Tracks are compared within pools of this many, which keeps the search linear.
const POOL: usize = 4096;

/// Which tracks are related at all.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::fill) struct Kinship {
    /// Tracks of other places.
    pub places: bool,
    /// The other outputs of the same place.
    pub outputs: bool,
    /// For series, the usual moments from a blank to the edge of its gap. On maps there is none, and
    /// a site borrows its own value one moment before and after.
    pub stride: Option<i64>,
}

impl Kinship {
    /// Up to this many outputs are different measures of one thing. More are the series of a wide file.
    pub const FEW_OUTPUTS: usize = 4;
}

/// For each track, its inputs from the most to the least promising.
pub(super) fn candidates(tracks: &Tracks, kinship: Kinship, monitor: &dyn Monitor) -> Result<Vec<Vec<Input>>> {
    let Tracks { columns, outputs, .. } = *tracks;
    let usable = |&track: &usize| tracks.all[track].values.len() >= LEAST_VALUES;
    let targets: Vec<usize> = (0..tracks.all.len()).filter(|track| track % columns < outputs).filter(usable).collect();
    let few = outputs <= Kinship::FEW_OUTPUTS;
    let related = |a: usize, b: usize| match (a / columns == b / columns, a % columns == b % columns) {
        (true, _) => kinship.outputs && !few,
        (false, same_output) => kinship.places && (same_output || !few),
    };
    let mut all = vec![Vec::new(); tracks.all.len()];
    for pool in targets.chunks(targets.len().div_ceil(targets.len().div_ceil(POOL).max(1)).max(1)) {
        let ranked = match kinship.places || (kinship.outputs && !few) {
            true => rank(tracks, pool, &related, monitor)?,
            false => vec![Vec::new(); pool.len()],
        };
        for (&track, neighbours) in pool.iter().zip(ranked) {
            let first = |track: usize| track - track % columns;
            let siblings = |track: usize| {
                (first(track)..first(track) + outputs).filter(move |&other| other != track && few && kinship.outputs)
            };
            let kin = || siblings(track).chain((first(track) + outputs..first(track) + columns).take(MOST_COVARIATES));
            let (closest, rest) = neighbours.split_at(neighbours.len().min(CLOSEST));
            let (middle, rest) = rest.split_at(rest.len().min(CLOSEST));
            let now = |track| Input { track, lag: 0 };
            let around = |track| [-1, 1].map(|lag| Input { track, lag });
            let inputs = (kin().chain(closest.iter().copied()).map(now))
                .chain(kinship.stride.is_none().then_some(track).into_iter().flat_map(around))
                .chain(middle.iter().copied().chain(closest.iter().flat_map(|&other| siblings(other))).map(now))
                .chain(
                    siblings(track)
                        .chain(closest.iter().copied())
                        .chain(kin().skip(siblings(track).count()).take(3))
                        .flat_map(around),
                )
                .chain(rest.iter().copied().map(now));
            // A dozen values for each input keep the errors on the fitted rows close to those on new ones.
            let room = (tracks.all[track].values.len() / 12).max(2);
            all[track] = inputs.filter(|input| usable(&input.track)).take(room).collect();
        }
    }
    Ok(all)
}

/// For each track of a pool, the related ones that move most like it, in level and in step-to-step change.
fn rank(
    tracks: &Tracks,
    pool: &[usize],
    related: &(impl Fn(usize, usize) -> bool + Sync),
    monitor: &dyn Monitor,
) -> Result<Vec<Vec<usize>>> {
    let of_some = spread_out(pool.len(), 64).map(|at| &tracks.all[pool[at]].moments);
    let mut moments: Vec<i64> = of_some.flat_map(|own| spread_out(own.len(), 2048).map(|at| own[at])).collect();
    moments.sort_unstable();
    moments.dedup();
    let moments: Vec<i64> =
        spread_out(moments.len(), (1_000_000 / pool.len()).clamp(256, 2048)).map(|at| moments[at]).collect();
    let profile = |&track: &usize| {
        let lagged = |lag: i64| tracks.all[track].at(moments.iter().map(move |moment| moment - lag));
        let (levels, changes): (Vec<f64>, Vec<f64>) =
            lagged(0).zip(lagged(1)).map(|(now, before)| (now, now - before)).unzip();
        let standardised = |values: Vec<f64>| {
            let scale = Scale::of(values.iter().copied());
            values.into_iter().map(move |value| scale.standardise(value).clamp(-4.0, 4.0) as f32)
        };
        standardised(levels).chain(standardised(changes)).collect::<Vec<_>>()
    };
    let profiles: Vec<Vec<f32>> = pool.par_iter().map(profile).collect();
    // Each track's values, their squares and whether it has one, with zeros for blanks.
    let powers = |profiles: &[Vec<f32>]| {
        [1, 2, 0].map(|power| {
            let entry = |value: &f32| if value.is_nan() { 0.0 } else { value.powi(power) };
            Matrix::new(profiles.len(), 2 * moments.len(), profiles.iter().flatten().map(entry).collect())
        })
    };
    let [values, squares, present] = powers(&profiles).map(|matrix| matrix.transposed());
    let best = |(ours, profiles): (&[usize], &[Vec<f32>])| {
        if monitor.interrupted() {
            return Err(Error::Interrupted);
        }
        let [own, own_squares, own_present] = powers(profiles);
        let (products, overlaps) = (own.times(&values), own_present.times(&present));
        let (left, right) = (own_squares.times(&present), own_present.times(&squares));
        let best = |(row, &track): (usize, &usize)| {
            let score = |at: (usize, usize)| {
                products[at].abs() / (left[at] * right[at] + 1e-9).sqrt() - 1.5 / overlaps[at].sqrt()
            };
            let others = pool.iter().enumerate().filter(|&(_, &other)| other != track && related(track, other));
            let mut scored: Vec<_> =
                others.map(|(col, &other)| (score((row, col)), other)).filter(|pair| pair.0 > 0.03).collect();
            scored.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            scored.into_iter().take(MOST_NEIGHBOURS).map(|(_, other)| other).collect()
        };
        Ok(ours.iter().enumerate().map(best).collect::<Vec<_>>())
    };
    Ok(pool.par_chunks(48).zip(profiles.par_chunks(48)).map(best).collect::<Result<Vec<_>>>()?.concat())
}

//! A scene as one baseline sees it. It turns the scene's series into channels.

use std::collections::HashMap;

use ogive_data::Inputs;
use rayon::prelude::*;

use super::across::{Estimate, Neighbours, OutOfFold, Tracks};
use super::baseline::{Baseline, Profile};
use super::channel::{Channel, Point};
use super::profiles::{ENOUGH, Summary};
use super::scene::{Place, Scene, place};
use crate::ops::ABSENT;
use crate::statistics::mean;
use crate::{Result, Silent};

pub(super) struct Setting {
    pub scene: Scene,
    /// For each channel.
    pub summaries: Vec<Summary>,
    pub profiles: Vec<Profile>,
    vectors: Vec<u32>,
    lenders: Option<(Tracks, Neighbours)>,
    /// For maps: the estimate at each row of each output. Series are estimated as they are needed.
    site_estimates: Vec<Vec<Estimate>>,
    out_of_fold: OutOfFold,
}

/// Rows of some targets, to be predicted along with a channel.
pub(super) type Queries<'a> = Option<(&'a Inputs, &'a [usize])>;

impl Setting {
    pub fn for_training(
        baseline: &Baseline,
        scene: Scene,
        summaries: Vec<Summary>,
        tracks: Option<Tracks>,
        out_of_fold: OutOfFold,
    ) -> Self {
        let mut setting = Self::unrelated(baseline, scene, summaries);
        (setting.lenders, setting.out_of_fold) = (tracks.zip(baseline.neighbours.clone()), out_of_fold);
        setting.estimate_sites();
        setting
    }

    /// If the baseline learned from other series, or at other levels, their neighbours are fitted anew.
    pub fn new(baseline: &Baseline, scene: Scene) -> Result<Self> {
        let summaries = Summary::all(&scene);
        let mut setting = Self::unrelated(baseline, scene, summaries);
        if let Some((neighbours, tracks)) =
            baseline.neighbours.as_ref().and_then(|known| Some((known, baseline.tracks(&setting.scene)?)))
        {
            let familiar = setting.scene.dims == 2
                || (0..setting.vectors.len())
                    .all(|at| setting.vectors[at] != ABSENT || setting.summaries[at].count == 0);
            setting.lenders = Some(match neighbours.align(&tracks).filter(|_| familiar) {
                Some(aligned) => (aligned, neighbours.clone()),
                None => Neighbours::fit(&tracks, baseline.frame.kinship, &Silent).map(|(fresh, _)| (tracks, fresh))?,
            });
        }
        setting.estimate_sites();
        Ok(setting)
    }

    fn unrelated(baseline: &Baseline, scene: Scene, summaries: Vec<Summary>) -> Self {
        let (outputs, names) = (scene.outputs(), &scene.data.inputs.groups.names);
        let numbers: HashMap<&String, usize> = baseline.names.iter().zip(0..).collect();
        let profile = |(channel, summary): (usize, &Summary)| {
            let same = |&known: &usize| {
                let (stored, own) = (baseline.known[known].scale, summary.scale);
                let ratio = own.spread / stored.spread;
                summary.count == 0
                    || (stored.standardise(own.centre).abs() < 4.0
                        && ratio < 4.0
                        && (ratio > 0.02 || summary.count < ENOUGH || !summary.varies()))
            };
            match numbers.get(&names[channel / outputs]).map(|series| series * outputs + channel % outputs).filter(same)
            {
                Some(known) => (baseline.known[known], known as u32),
                None => (baseline.profile(channel % outputs, summary), ABSENT),
            }
        };
        let (profiles, vectors) = summaries.iter().enumerate().map(profile).unzip();
        Self { scene, summaries, profiles, vectors, lenders: None, site_estimates: Vec::new(), out_of_fold: Vec::new() }
    }

    /// A track's estimates at ascending moments: out of fold where it has those.
    fn estimates(&self, track: usize, moments: &[i64]) -> Vec<Estimate> {
        let Some((tracks, neighbours)) = &self.lenders else { return Vec::new() };
        let Some(honest) = self.out_of_fold.get(track).filter(|honest| !honest.is_empty()) else {
            return neighbours.estimates(tracks, track, moments);
        };
        let fitted = |moment: &i64| tracks.all[track].moments.binary_search(moment).ok();
        let others: Vec<i64> = moments.iter().copied().filter(|moment| fitted(moment).is_none()).collect();
        let mut others = neighbours.estimates(tracks, track, &others).into_iter();
        moments.iter().filter_map(|moment| fitted(moment).map(|at| honest[at]).or_else(|| others.next())).collect()
    }

    fn estimate_sites(&mut self) {
        let Some((tracks, _)) = self.lenders.as_ref().filter(|_| self.scene.dims == 2) else { return };
        let moments: Vec<i64> = (0..self.scene.series.len() as i64).collect();
        let wanted = |track: usize| self.lenders.as_ref().and_then(|(_, neighbours)| neighbours.usual_error(track));
        let estimates = |track| wanted(track).map_or(Vec::new(), |_| self.estimates(track, &moments));
        self.site_estimates = (0..tracks.all.len()).into_par_iter().map(estimates).collect();
    }

    /// The estimate at each of a channel's ascending places, and their usual error.
    fn borrow(&self, channel: usize, places: &[Place]) -> Option<(Vec<Estimate>, f64)> {
        let (tracks, neighbours) = self.lenders.as_ref()?;
        let (series, output) = (channel / self.scene.outputs(), channel % self.scene.outputs());
        if self.scene.dims == 2 {
            let estimate =
                |&x: &Place| self.site_estimates[tracks.find(&Tracks::site(x), output)?].get(series).copied();
            let estimates: Vec<_> = places.iter().map(|x| estimate(x).unwrap_or(Estimate::NONE)).collect();
            return Some((estimates, self.profiles[channel].scale.spread));
        }
        let track = tracks.find(&self.scene.data.inputs.groups.names[series], output)?;
        let usual_error = neighbours.usual_error(track)?;
        let all: Vec<i64> = places.iter().map(|x| Tracks::moment(x[0])).collect();
        let same = || all.chunk_by(|a, b| a == b);
        let estimates = self.estimates(track, &same().map(|same| same[0]).collect::<Vec<_>>());
        Some((
            same().zip(estimates).flat_map(|(same, estimate)| same.iter().map(move |_| estimate)).collect(),
            usual_error,
        ))
    }

    /// The common course as the estimate, for a channel too short to have a block of its own.
    fn follow_common(&self, baseline: &Baseline, channel: usize, places: &[Place]) -> Option<(Vec<Estimate>, f64)> {
        let common = baseline.common.as_ref().filter(|_| self.summaries[channel].count < 2 * ENOUGH)?;
        let (name, output) =
            (&self.scene.data.inputs.groups.names[channel / self.scene.outputs()], channel % self.scene.outputs());
        let spread = self.profiles[channel].scale.spread;
        let course = common.at(name, output, places.iter().map(|x| Tracks::moment(x[0])));
        Some((course.map(|mean| Estimate { mean, spread }).collect(), spread))
    }

    /// A channel with its trends, and the point of each query.
    pub fn channel(&self, baseline: &Baseline, channel: usize, queries: Queries) -> Result<(Channel, Vec<usize>)> {
        let (mut channel, asked) = self.bare_channel(baseline, channel, queries);
        baseline.experts[channel.class].add_trends(&mut channel)?;
        Ok((channel, asked))
    }

    pub fn bare_channel(&self, baseline: &Baseline, channel: usize, queries: Queries) -> (Channel, Vec<usize>) {
        let (frame, data, series) = (&baseline.frame, &self.scene.data, self.scene.series_of(channel));
        let (output, Profile { scale, class }) = (channel % frame.outputs, self.profiles[channel]);
        let (targets, rows) = queries.unwrap_or((&data.inputs, &[]));
        // Each point's place, its row, and which query it is.
        let mut all: Vec<(Place, usize, Option<usize>)> =
            series.x.iter().zip(&series.rows).map(|(&x, &row)| (x, row, None)).collect();
        all.extend(
            rows.iter().enumerate().map(|(query, &row)| (place(&frame.lattice, targets, row), row, Some(query))),
        );
        all.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]).then(a.0[1].total_cmp(&b.0[1])));

        let places: Vec<Place> = all.iter().map(|point| point.0).collect();
        let borrowed = self.borrow(channel, &places).or_else(|| self.follow_common(baseline, channel, &places));
        let (estimates, usual_error) = borrowed.unwrap_or((Vec::new(), scale.spread));
        let (mut points, mut side, mut asked) = (Vec::with_capacity(all.len()), Vec::new(), vec![0; rows.len()]);
        let (siblings, mut before) =
            ((0..frame.outputs).filter(|&other| other != output).take(frame.siblings()), f64::NAN);
        for (at, &(x, row, query)) in all.iter().enumerate() {
            let value = |other: usize| match query {
                None => self.profiles[channel - output + other].scale.standardise(data.y[[row, other]]),
                Some(_) => f64::NAN,
            };
            let Estimate { mean, spread } = estimates.get(at).copied().unwrap_or(Estimate::NONE);
            let estimate = scale.standardise(mean);
            let change = if query.is_some() { f64::NAN } else { estimate - std::mem::replace(&mut before, estimate) };
            let (estimate_spread, estimate_change) = ((spread / scale.spread) as f32, change as f32);
            points.push(Point {
                x,
                z: value(output),
                estimate,
                estimate_spread,
                estimate_change,
                trends: [0.0; 2],
                trend_variance: 0.0,
                query: query.is_some(),
            });
            let covariates = if query.is_some() { targets } else { &data.inputs }.covariates.row(row);
            let covariates =
                covariates.into_iter().zip(&frame.covariates).map(|(&value, scale)| scale.standardise(value));
            side.extend(siblings.clone().map(value).chain(covariates).map(|value| value as f32));
            query.into_iter().for_each(|query| asked[query] = at);
        }
        let usual_change = mean(points.iter().map(|point| f64::from(point.estimate_change).powi(2))).sqrt() as f32;
        points.iter_mut().for_each(|point| point.estimate_change /= usual_change + 1e-9);
        let (siblings, covariates, usual_error) =
            (frame.siblings(), frame.covariates.len(), usual_error / scale.spread);
        (
            Channel {
                dims: self.scene.dims,
                points,
                side,
                siblings,
                covariates,
                usual_error,
                period: None,
                values: self.summaries[channel].count,
                class,
                vector: self.vectors[channel],
            },
            asked,
        )
    }
}

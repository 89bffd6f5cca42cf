//! Each point's distribution given all the other observations, by the quickest solver that applies.

use rayon::prelude::*;
use rstar::RTree;
use rstar::primitives::GeomWithData;

use super::state_space::StateSpace;
use super::{Conditioned, GaussianProcess, Sample};
use crate::Result;

/// Above this many observations, a point on a map sees only its nearest ones.
const MOST_DENSE: usize = 500;
const NEAREST: usize = 32;

impl GaussianProcess {
    /// The mean and variance of the observation at each point, given all the others. NaN is unobserved.
    ///
    /// Points in one dimension must be sorted. `extra_noise` is empty, or a variance for each point.
    pub(crate) fn smooth(&self, sample: &Sample, extra_noise: &[f64]) -> Result<Vec<(f64, f64)>> {
        if let (1, Some(filter)) = (sample.dims, StateSpace::of(self)) {
            return Ok(filter.smooth(sample, extra_noise));
        }
        let (blank, seen): (Vec<usize>, Vec<usize>) = (0..sample.y.len()).partition(|&at| sample.y[at].is_nan());
        let extra = |at: usize| extra_noise.get(at).copied().unwrap_or(0.0);
        let given = |seen: &[usize]| {
            Conditioned::new(
                self,
                sample.select(seen.iter().copied()),
                &seen.iter().map(|&at| extra(at)).collect::<Vec<_>>(),
            )
        };
        if sample.dims == 2 && seen.len() > MOST_DENSE {
            let place = |at: usize| [sample.point(at)[0], sample.point(at)[1]];
            let tree = RTree::bulk_load(seen.iter().map(|&at| GeomWithData::new(place(at), at)).collect());
            let local = |at: usize| {
                let others = tree.nearest_neighbor_iter(place(at)).map(|found| found.data).filter(|&other| other != at);
                let (mean, variance) = given(&others.take(NEAREST).collect::<Vec<_>>())?.predict(sample.point(at))[0];
                Ok((mean, variance + extra(at)))
            };
            return (0..sample.y.len()).into_par_iter().map(local).collect();
        }
        let posterior = given(&seen)?;
        let mut out = vec![(0.0, 0.0); sample.y.len()];
        seen.iter().zip(posterior.leave_one_out()).for_each(|(&at, moments)| out[at] = moments);
        let predictions = posterior.predict(&sample.select(blank.iter().copied()).x);
        blank.iter().zip(predictions).for_each(|(&at, (mean, variance))| out[at] = (mean, variance + extra(at)));
        Ok(out)
    }
}

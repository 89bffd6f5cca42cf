//! Choosing how to learn from values that lie on a bound.
//!
//! Draws from the tail beyond it suit rain, whose dry days differ unseen. Where the bound is foreseeable, as a solar
//! panel's night is, they would pass for noise.

use ndarray::Array2;
use ogive_data::Observations;
use rayon::prelude::*;

use super::fit::{calibrate, predict, ready_network};
use super::hiding::Hiding;
use super::scene::Scene;
use super::{GapOptions, Holdout};
use crate::range::Warps;
use crate::{Monitor, Result};

/// One trial's output, its number of values, and their total CRPS and root squared error in the user's units.
type Losses = (usize, usize, [f64; 2]);

/// `warps`, or for each output their literal form if that predicts hidden values better.
pub(crate) fn better_warps(
    observed: &Observations,
    wanted: &Array2<bool>,
    warps: Warps,
    options: &GapOptions,
    monitor: &dyn Monitor,
) -> Result<Warps> {
    let Some(literal) = warps.literal(observed) else { return Ok(warps) };
    let (frame, plain, hiding) = Hiding::plan(&literal.latent(observed.clone()), wanted, options)?;
    let losses = |whole: Scene, warps: &Warps| -> Result<Vec<Losses>> {
        let (baseline, _, trials) = hiding.round(&frame, &whole, warps, 0, monitor)?;
        let ready = ready_network(&baseline, options);
        let predictions: Vec<_> = trials.par_iter().map(|trial| predict(ready, trial)).collect();
        let of_points = |Holdout { predictive, y, .. }: Holdout| {
            predictive.map(|at, given| (given.crps(y[at]), (given.mean() - y[at]).powi(2))).into_iter()
        };
        let mut points =
            Vec::from_iter(calibrate(&trials, &predictions, frame.outputs, warps).1.into_iter().map(of_points));
        let totals = trials.iter().map(|trial| {
            let own = points[trial.output].by_ref().take(trial.asked.len());
            let (crps, squares) = own.fold((0.0, 0.0), |sums, point| (sums.0 + point.0, sums.1 + point.1));
            (trial.output, trial.asked.len(), [crps, f64::sqrt(squares)])
        });
        Ok(totals.collect())
    };
    let drawn = losses(Scene::new(&frame.lattice, &warps.latent(observed.clone())), &warps)?;
    // Gains are relative, so that a quiet series counts like a busy one.
    let mut gains = vec![0.0; frame.outputs];
    for ((output, count, drawn), (.., plain)) in drawn.into_iter().zip(losses(plain, &literal)?) {
        let gain = |at: usize| (drawn[at] - plain[at]) / (drawn[at] + plain[at] + f64::MIN_POSITIVE);
        gains[output] += count as f64 * (gain(0) + gain(1));
    }
    Ok(gains.into_iter().enumerate().map(|(at, gain)| if gain > 0.0 { literal.of(at) } else { warps.of(at) }).collect())
}

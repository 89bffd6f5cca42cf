//! Members that each hold out one fold, pooled into one calibrated mixture.

use std::sync::Arc;

use ndarray::{Array2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::CHUNK;
use super::member::{Fold, Member, choose_knots, resampled};
use super::reduction::{Family, MOST_CLUSTERS, reduced};
use super::spread::{HeldOut, Spread, Widening};
use crate::implicit::{Design, Forecast, Rows};
use crate::model_file::{Arrays, Damage, ensure};
use crate::ops::{Knots, Matrix, Tensor};
use crate::random::{Random, Stream};
use crate::{Component, Draws, ImplicitPrior, Monitor, Result, TableModel};

/// A member holds out one row in this many, up to a limit past which more would tell nothing new.
const FOLDS: usize = 8;
const MOST_HELD_OUT: usize = 1000;
/// The components of a prediction's tail.
const TAILS: usize = 4;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Ensemble {
    pub design: Design,
    spread: Spread,
    /// The greatest variance that values within the target's range can have. At an odd row a member's noise can be far
    /// beyond it, and a curved range would turn that into a wild mean.
    most_noise: f32,
    knots: Vec<Knots>,
    #[serde(skip)]
    pub members: Arc<[Member]>,
}

impl Ensemble {
    pub fn fit(
        design: Design,
        data: &Rows,
        weights: Option<&[f64]>,
        prior: Option<&Arc<dyn ImplicitPrior>>,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let order = Random::new(design.seed, Stream::Holdout, 0).permutation(data.y.len());
        let held = if design.is_paper() { 0 } else { (order.len() / FOLDS.max(design.members)).min(MOST_HELD_OUT) };
        monitor.begin(&format!("Fitting {}", design.model), design.members * design.steps);
        let fit = |index: usize| {
            let (design, mut training) = (design.member(index), order.clone());
            let held: Vec<usize> = training.drain(index * held..(index + 1) * held).collect();
            let mut random = Random::new(design.seed, Stream::Holdout, 0);
            let held_out = (!held.is_empty()).then(|| data.select(&resampled(&held, weights, &mut random)));
            let fold = Fold { data, weights, training, held_out };
            let knots = choose_knots(&design, &fold);
            let member = Member::fit(&design, &knots, &fold, prior, monitor)?;
            let score = |rows: &Rows| {
                member.forecast(&Tensor::constant(rows.x.clone())).map(|forecast| HeldOut::new(&forecast, rows))
            };
            Ok((fold.held_out.as_ref().map(score).transpose()?, (knots, member)))
        };
        let fitted = (0..design.members).into_par_iter().with_max_len(1).map(fit).collect::<Result<Vec<_>>>()?;
        let (held_out, (knots, members)): (Vec<_>, (Vec<_>, Vec<_>)) = fitted.into_iter().unzip();
        let held_out: Vec<HeldOut> = held_out.into_iter().flatten().collect();
        // VIP's prediction is Gaussian by construction, and gains no tail.
        let spread =
            if held_out.is_empty() { Spread::NONE } else { Spread::fit(&held_out, design.model != TableModel::Vip) };
        let [low, high] = [f32::min, f32::max].map(|end| data.y.iter().copied().fold(data.y[0], end));
        Ok(Self { design, spread, most_noise: ((high - low).powi(2) / 4.0).max(1.0), knots, members: members.into() })
    }

    fn forecasts(&self, x: &Tensor) -> Result<Vec<Forecast>> {
        let bounded = |forecast: Forecast| Forecast { noise: forecast.noise.clamped(0.0, self.most_noise), ..forecast };
        self.members.iter().map(|member| member.forecast(x).map(bounded)).collect()
    }

    /// The same number of components for each point in turn.
    pub fn predict(&self, x: Matrix) -> Result<Vec<Component>> {
        let forecasts = self.forecasts(&Tensor::constant(x))?;
        let count = forecasts.iter().map(|forecast| forecast.means.rows).sum::<usize>();
        let part = |widening: Widening, size: usize, weight: f32, rounds: usize| {
            let family = |forecast: &Forecast| {
                let parts = forecast.variance.data.iter().zip(&forecast.noise.data);
                let variance = parts.map(|(variance, noise)| widening.of(variance + noise)).collect();
                Family { means: Matrix::clone(&forecast.means), variance }
            };
            reduced(&forecasts.iter().map(family).collect::<Vec<_>>(), size, weight, rounds)
        };
        let (cores, tails, rounds) = (MOST_CLUSTERS.min(count), TAILS.min(count), 2);
        let Some((weight, tail)) = self.spread.tail else {
            return Ok(part(self.spread.core, cores, 1.0, rounds));
        };
        // A weight that f32 can also subtract from one exactly keeps the sum at one.
        let weight = 1.0 - (1.0 - weight);
        let (core, tail) = (part(self.spread.core, cores, 1.0 - weight, rounds), part(tail, tails, weight, 1));
        let both = core.chunks(cores).zip(tail.chunks(tails)).flat_map(|(core, tail)| core.iter().chain(tail));
        Ok(both.copied().collect())
    }

    /// Draws by rows. A draw is one component of one member, plus one function from its Gaussian part.
    pub fn sample(&self, x: &Matrix, draws: Draws) -> Result<Array2<f64>> {
        let mut out = Array2::zeros((draws.count, x.rows));
        let blocks: Vec<_> = out.axis_chunks_iter_mut(Axis(1), CHUNK).collect();
        blocks.into_par_iter().enumerate().try_for_each(|(chunk, mut block)| {
            let x = Tensor::constant(x.rows_at(&Vec::from_iter(chunk * CHUNK..chunk * CHUNK + block.ncols())));
            let forecasts = self.forecasts(&x)?;
            let loadings = self.members.iter().zip(&forecasts).map(|(member, forecast)| member.loadings(&x, forecast));
            let (loadings, factor) = (loadings.collect::<Result<Vec<_>>>()?, self.spread.core.factor);
            let mut noise = Random::new(draws.seed, Stream::Noise, chunk);
            for (draw, mut values) in block.rows_mut().into_iter().enumerate() {
                let mut random = Random::new(draws.seed, Stream::Samples, draw);
                let member = random.below(forecasts.len());
                let (forecast, loadings) = (&forecasts[member], &loadings[member]);
                let means = forecast.means.row(random.below(forecast.means.rows));
                let offsets = Matrix::gaussian(1, loadings.rows, &mut random).times(loadings);
                for (at, value) in values.iter_mut().enumerate() {
                    *value = f64::from(means[at] + factor.sqrt() * offsets.data[at]);
                    if !draws.noiseless {
                        let tail = self.spread.tail.filter(|&(weight, _)| noise.chance(weight.into()));
                        let (widening, latent) =
                            (tail.map_or(self.spread.core, |tail| tail.1), forecast.variance.data[at]);
                        let variance = widening.of(latent + forecast.noise.data[at]) - factor * latent;
                        *value += f64::from(variance.max(0.0)).sqrt() * noise.normal();
                    }
                }
            }
            Ok::<_, crate::Error>(())
        })?;
        Ok(out)
    }

    pub fn store(&self, arrays: &mut Arrays) {
        self.members.iter().enumerate().for_each(|(index, member)| member.store(&format!("member.{index}"), arrays));
    }

    pub fn restore(&mut self, inputs: usize, arrays: &Arrays) -> std::result::Result<(), Damage> {
        let knots_suit = !self.knots.is_empty() && self.knots.iter().all(|knots| knots.suit(inputs));
        ensure(self.design.is_sound(inputs) && knots_suit && self.most_noise >= 1.0, "design")?;
        let member =
            |(index, knots)| Member::restore(&self.design.member(index), knots, &format!("member.{index}"), arrays);
        self.members = self.knots.iter().enumerate().map(member).collect::<std::result::Result<_, _>>()?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::check::random;
    use crate::{FitOptions, Silent};

    #[test]
    fn noise_stays_within_what_the_range_of_the_target_allows() {
        // The noise grows with both inputs, and training never has both high at once.
        let (x, signs) = (random(400, 1, 1), random(400, 1, 2));
        let x = Matrix::from_fn(400, 2, |row, col| if row % 2 == col { x.data[row].clamp(-1.0, 1.0) } else { -1.0 });
        let size = |row: usize| 2.0 * (3.0 * (x[(row, 0)] + x[(row, 1)])).exp();
        let y: Vec<f32> = (0..400).map(|row| size(row).copysign(signs.data[row])).collect();
        let design = Design::new(&FitOptions { steps: Some(200), ..FitOptions::default() }, 400, 2);
        let ensemble = Ensemble::fit(design, &Rows { x, y, known_noise: vec![0.0; 400] }, None, None, &Silent).unwrap();
        let odd = Tensor::constant(Matrix::from_fn(40, 2, |row, _| row as f32));
        let greatest = |forecasts: Vec<Forecast>| {
            forecasts.iter().flat_map(|forecast| &forecast.noise.data).fold(0.0, |most: f32, &noise| most.max(noise))
        };
        let unbounded = greatest(ensemble.members.iter().map(|member| member.forecast(&odd).unwrap()).collect());
        let bounded = greatest(ensemble.forecasts(&odd).unwrap());
        assert!(unbounded > 4.0 && bounded <= 4.0, "{unbounded} became {bounded}");
    }
}

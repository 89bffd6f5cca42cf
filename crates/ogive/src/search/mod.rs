//! Choosing the next experiments. A search keeps no state but its trials.

mod candidates;
mod constraint;
mod dimension;
mod space;
mod surrogate;

use ndarray::Array2;
use ogive_data::{Inputs, Observations};

use crate::gp::{Conditioned, Sample};
use crate::predictive::normal_cdf;
use crate::random::{Random, Stream};
use crate::{Draws, Error, Monitor, Posterior, Process, Result};
use candidates::Candidates;
pub(crate) use dimension::{Dimension, Kind};
pub use space::{Setting, Space};
use surrogate::{Surrogate, log_expected_improvement};

const MOST_SUGGESTIONS: usize = 1000;

/// A setting that was tried.
#[derive(Clone, Debug)]
pub struct Trial {
    /// What was set.
    pub setting: Setting,
    /// Lower is better. NaN if the trial failed or is still running.
    pub loss: f64,
}

/// Fits a posterior to encoded settings and their losses, which are warped, and have a mean of -1 and a spread of 1.
pub type Fitter<'a> = &'a (dyn Fn(&Observations) -> Result<Box<dyn Posterior>> + Sync);

/// How to choose among the settings.
#[derive(Clone, Copy, Default)]
pub enum Strategy<'a> {
    /// The greatest expected improvement under a Gaussian process.
    #[default]
    Improvement,
    /// The lowest point of a function drawn from a posterior: the Gaussian process's, or one of your own.
    Thompson(Option<Fitter<'a>>),
}

impl Space {
    /// The next `count` settings to try, or all that are left. None repeats a trial or another.
    ///
    /// ```
    /// use ogive::{Silent, Space, Strategy, Trial};
    ///
    /// let (space, mut trials) = (Space::new(&["x=-3..4"], &["x <= 3"])?, Vec::new());
    /// for _ in 0..15 {
    ///     let setting = space.suggest(&trials, 1, Strategy::default(), 0, &Silent)?.remove(0);
    ///     trials.push(Trial { loss: (setting[0] - 2.0).powi(2), setting });
    /// }
    /// assert!(trials.iter().any(|trial| trial.loss < 1e-3));
    /// # Ok::<(), ogive::Error>(())
    /// ```
    pub fn suggest(
        &self,
        trials: &[Trial],
        count: usize,
        strategy: Strategy,
        seed: u64,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Setting>> {
        if !(1..=MOST_SUGGESTIONS).contains(&count) {
            return Err(Error::Usage(format!("ask for from 1 to {MOST_SUGGESTIONS} suggestions")));
        }
        let fits = |trial: &Trial| {
            let within = |(dimension, &value): (&Dimension, &f64)| dimension.holds(value);
            trial.setting.len() == self.dimensions.len()
                && self.dimensions.iter().zip(&trial.setting).all(within)
                && !trial.loss.is_infinite()
        };
        if let Some(at) = trials.iter().position(|trial| !fits(trial)) {
            return Err(Error::Unsuitable(format!("trial {at} lies outside the space, or has an infinite loss")));
        }
        let mut trials = trials.to_vec();
        let rank = |trial: &Trial| {
            [&[if trial.loss.is_nan() { f64::INFINITY } else { trial.loss }], &trial.setting[..]].concat()
        };
        trials.sort_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap_or(std::cmp::Ordering::Equal));
        let (finished, blank) = trials.split_at(trials.partition_point(|trial| !trial.loss.is_nan()));
        let random = Random::new(seed, Stream::Samples, trials.len());
        let mut search = Search {
            space: self,
            finished,
            blank,
            chosen: Vec::new(),
            candidates: Candidates::new(self, trials.iter().map(|trial| &trial.setting), random),
        };

        monitor.begin("Choosing settings", count);
        let enough = (self.dimensions.len() + 3).min(12);
        if finished.len() < enough || finished[0].loss == finished[finished.len() - 1].loss {
            search.repeat(count, monitor, |search| Ok(search.spread()))?;
        } else {
            search.by_surrogate(count, strategy, seed, monitor)?;
        }
        if !search.chosen.is_empty() {
            return Ok(search.chosen);
        }
        Err(Error::Unsuitable(match trials.iter().any(|trial| self.broken(&trial.setting).is_none()) {
            true => "the space is exhausted: every setting has been tried. Widen --space to go on".into(),
            false => "no setting was found that meets every --constraint. Loosen one, or widen --space".into(),
        }))
    }
}

struct Search<'a> {
    space: &'a Space,
    /// From the best.
    finished: &'a [Trial],
    blank: &'a [Trial],
    chosen: Vec<Setting>,
    candidates: Candidates<'a>,
}

impl Search<'_> {
    fn repeat(
        &mut self,
        count: usize,
        monitor: &dyn Monitor,
        mut next: impl FnMut(&mut Self) -> Result<Option<Setting>>,
    ) -> Result<()> {
        while self.chosen.len() < count
            && let Some(setting) = next(self)?
        {
            self.candidates.take(&setting);
            self.chosen.push(setting);
            monitor.step()?;
        }
        Ok(())
    }

    /// Settings that have no result yet.
    fn open(&self) -> impl Iterator<Item = &Setting> {
        self.blank.iter().map(|trial| &trial.setting).chain(&self.chosen)
    }

    /// The setting that is least crowded in every projection. Distances wrap around, or the corners would always win.
    fn spread(&mut self) -> Option<Setting> {
        let candidates = self.candidates.anywhere(200);
        let others = self.finished.iter().map(|trial| &trial.setting).chain(self.open());
        let others: Vec<_> = others.map(|setting| self.space.positions(setting)).collect();
        let crowding = |setting: &Setting| {
            let ours = self.space.positions(setting);
            let nearness = |theirs: &Vec<f64>| {
                let apart = |((a, b), dimension): ((&f64, &f64), &Dimension)| match dimension.unordered() {
                    Some(_) => 0.1 + 0.3 * f64::from(a != b),
                    None => 0.1 + (a - b).abs().min(1.0 - (a - b).abs()),
                };
                ours.iter()
                    .zip(theirs)
                    .zip(&self.space.dimensions)
                    .map(|pair| 0.3 / apart(pair))
                    .product::<f64>()
                    .powi(2)
            };
            let off_centre = crate::statistics::mean(ours.iter().map(|at| (at - 0.5).powi(2)));
            others.iter().map(nearness).sum::<f64>() + 1e-200 * off_centre
        };
        candidates
            .into_iter()
            .map(|setting| (crowding(&setting), setting))
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|pair| pair.1)
    }

    /// Settings from everywhere, and from around the best trials.
    fn pool(&mut self, count: usize) -> Vec<Setting> {
        let best: Vec<&Setting> = self.finished.iter().take(4).map(|trial| &trial.setting).collect();
        let mut pool = [self.candidates.anywhere(count / 2), self.candidates.near(&best, 0.3, count / 2)].concat();
        pool.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        pool.dedup();
        pool
    }

    fn by_surrogate(&mut self, count: usize, strategy: Strategy, seed: u64, monitor: &dyn Monitor) -> Result<()> {
        let (space, dims) = (self.space, self.space.inputs());
        let sample = |trials: &[&Trial], value: fn(f64) -> f64| Sample {
            dims,
            x: space.encode(trials.iter().map(|trial| &trial.setting)),
            y: trials.iter().map(|trial| value(trial.loss)).collect(),
        };
        // Halved, so that the difference of two losses cannot overflow.
        let surrogate = Surrogate::of_losses(&sample(&Vec::from_iter(self.finished), |loss| loss / 2.0))?;
        let all = Vec::from_iter(self.blank.iter().chain(self.finished));
        let outcomes = (!self.blank.is_empty())
            .then(|| Surrogate::of_outcomes(&sample(&all, |loss| f64::from(!loss.is_nan()))))
            .transpose()?;
        let chances = |x: &[f64]| match &outcomes {
            Some((process, edge)) => process
                .predict(x)
                .into_iter()
                .map(|(mean, variance)| normal_cdf((mean - edge) / variance.sqrt()).max(1e-300))
                .collect(),
            None => vec![1.0; x.len() / dims],
        };
        let Strategy::Thompson(fitter) = strategy else {
            let given = Conditioned::new(&surrogate.process, surrogate.sample.clone(), &[])?;
            return self.repeat(count, monitor, |search| search.improve(&surrogate, &given, &chances));
        };
        let rows = |x: Vec<f64>, width: usize| {
            Array2::from_shape_vec((x.len() / width, width), x).expect("the rows are whole")
        };
        let data = Observations::new(rows(surrogate.sample.x.clone(), dims), rows(surrogate.sample.y.clone(), 1));
        let posterior = fitter.map_or_else(|| surrogate.process.condition(&data), |fitter| fitter(&data))?;
        self.repeat(count, monitor, |search| {
            let pool = search.pool(700);
            let x = space.encode(&pool);
            let mut random = Random::new(seed, Stream::Noise, all.len() + search.chosen.len());
            let (luck, chances) = (random.between(0.2, 1.0), chances(&x));
            let draws = Draws { count: 1, noiseless: true, seed: random.below(usize::MAX) as u64 };
            let drawn = posterior.sample(&Inputs::new(rows(x, dims)), draws)?;
            let least = luck * chances.iter().copied().fold(0.0, f64::max);
            let lowest = (0..pool.len())
                .filter(|&at| chances[at] >= least)
                .min_by(|&a, &b| drawn[[0, a, 0]].total_cmp(&drawn[[0, b, 0]]));
            Ok(lowest.map(|at| pool[at].clone()))
        })
    }

    /// Open settings are taken to give their predicted loss, which leaves little to gain beside them.
    fn improve(
        &mut self,
        surrogate: &Surrogate,
        given: &Conditioned,
        chances: &impl Fn(&[f64]) -> Vec<f64>,
    ) -> Result<Option<Setting>> {
        const MOST_OPEN: usize = 300;
        let (Surrogate { process, sample }, space) = (surrogate, self.space);
        let open: Vec<&Setting> = self.open().collect();
        let open = space.encode(open[open.len().saturating_sub(MOST_OPEN)..].iter().copied());
        let means = |x: &[f64]| given.predict(x).into_iter().map(|(mean, _)| mean).collect::<Vec<_>>();
        let believed = Sample {
            dims: sample.dims,
            x: [&sample.x[..], &open].concat(),
            y: [sample.y.clone(), means(&open)].concat(),
        };
        let leading = [&sample.x[..sample.dims * sample.y.len().min(30)], &space.encode(&self.chosen)].concat();
        let best = means(&leading).into_iter().fold(f64::MAX, f64::min);
        // What is believed carries no noise, or a batch would pile up on one noisy optimum.
        let sure = [vec![0.0; sample.y.len()], vec![-0.99 * process.noise; open.len() / sample.dims]].concat();
        let posterior = if open.is_empty() { given } else { &Conditioned::new(process, believed, &sure)? };
        // Once little is left to gain, only hopeless places still promise any. They are worse than all the others.
        let hopeless = 0.5 * chances(&sample.x[..sample.dims * sample.y.len().min(30)]).into_iter().fold(0.0, f64::max);
        let pool = self.pool(1200);
        Ok(self.candidates.climb(pool, |settings| {
            let x = space.encode(settings);
            let score = |((mean, variance), chance): ((f64, f64), f64)| {
                let gain = log_expected_improvement(best, mean, (variance - process.noise).max(1e-14).sqrt());
                if chance < hopeless { -1e100 * (2.0 - chance) } else { gain + 4.0 * chance.ln() }
            };
            posterior.predict(&x).into_iter().zip(chances(&x)).map(score).collect()
        }))
    }
}

#[cfg(test)]
mod tests;

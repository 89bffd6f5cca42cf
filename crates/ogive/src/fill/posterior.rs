//! A gap model given a file.

use ndarray::Array3;
use ogive_data::{Inputs, Observations};
use rayon::prelude::*;

use super::GapModel;
use super::along::Guess;
use super::channel::Channel;
use super::scene::Scene;
use super::setting::Setting;
use super::trial::blend;
use crate::predictive::normal_cdf;
use crate::process::match_groups;
use crate::random::{Random, Stream};
use crate::{Component, Draws, Posterior, Predictive, Process, Result};

/// The network never trained on a constant channel, or one with fewer values, so there the experts answer alone.
const LEAST_FOR_NETWORK: usize = 4;

struct Conditioned {
    model: GapModel,
    /// The context's groups, and then a blank one for any other.
    setting: Setting,
}

impl Process for GapModel {
    fn condition(&self, context: &Observations) -> Result<Box<dyn Posterior>> {
        self.widths().check(context)?;
        let mut scene = Scene::new(&self.baseline.frame.lattice, context);
        scene.add_blank_series();
        Ok(Box::new(Conditioned { model: self.clone(), setting: Setting::new(&self.baseline, scene)? }))
    }
}

/// One channel's answer for some rows.
struct Answer {
    channel: Channel,
    guesses: Vec<Guess>,
    asked: Vec<usize>,
    predictive: Predictive,
}

impl Conditioned {
    /// Each group of targets: its series, and its rows.
    fn groups(&self, targets: &Inputs) -> Result<Vec<(usize, Vec<usize>)>> {
        let names = &self.setting.scene.data.inputs.groups.names;
        let groups = match_groups(&names[..names.len() - 1], &targets.groups)?;
        Ok(groups.into_iter().map(|(series, rows)| (series.unwrap_or(names.len() - 1), rows)).collect())
    }

    fn answer(&self, series: usize, output: usize, targets: &Inputs, rows: &[usize]) -> Result<Answer> {
        let GapModel { baseline, correction, calibrations } = &self.model;
        let number = series * baseline.frame.outputs + output;
        let (channel, asked) = self.setting.channel(baseline, number, Some((targets, rows)))?;
        let guesses = baseline.experts[channel.class].guesses(&channel)?;
        let standardised = match correction {
            Some(correction) if channel.observed() >= LEAST_FOR_NETWORK && self.setting.summaries[number].varies() => {
                correction.predict(&correction.network.weights, &channel, &guesses, &asked)
            }
            Some(correction) => {
                let copies = correction.network.architecture.head.components;
                let part = |&at: &usize| Component {
                    weight: 1.0 / copies as f64,
                    mean: guesses[at].blend.mean,
                    std: guesses[at].blend.spread,
                };
                Predictive::new(asked.iter().flat_map(|at| vec![part(at); copies]).collect(), copies)
            }
            None => blend(&guesses, &asked),
        };
        let predictive = calibrations[output].apply(&standardised).restored(|_| self.setting.profiles[number].scale);
        Ok(Answer { channel, guesses, asked, predictive: predictive.checked()? })
    }

    /// Draws by rows. The experts say how the errors are correlated, and each keeps its predicted distribution.
    fn draw(&self, answer: &Answer, draws: Draws, random: &mut Random) -> Result<Vec<Vec<f64>>> {
        let Answer { channel, guesses, asked, predictive } = answer;
        let mut scores = vec![vec![0.0; asked.len()]; draws.count];
        for (expert, residuals) in self.model.baseline.experts[channel.class].residuals(channel).into_iter().enumerate()
        {
            let errors = match residuals {
                Some((process, sample)) => process.standardised_errors(&sample, asked, draws, random)?,
                None => {
                    let noise = f64::from(!draws.noiseless);
                    (0..draws.count).map(|_| asked.iter().map(|_| noise * random.normal()).collect()).collect()
                }
            };
            for (scores, errors) in scores.iter_mut().zip(errors) {
                for ((score, error), &at) in scores.iter_mut().zip(errors).zip(asked) {
                    *score += error * [1.0 - guesses[at].weight, guesses[at].weight][expert].sqrt();
                }
            }
        }
        let values = |scores: Vec<f64>| {
            predictive
                .iter()
                .zip(scores)
                .map(|(mixture, score)| mixture.quantile(normal_cdf(score.clamp(-7.0, 7.0))))
                .collect()
        };
        Ok(scores.into_par_iter().map(values).collect())
    }
}

impl Posterior for Conditioned {
    fn predict(&self, targets: &Inputs, output: usize) -> Result<Predictive> {
        self.model.widths().check_targets(targets, output)?;
        let answer = |(series, rows): (usize, Vec<usize>)| {
            self.answer(series, output, targets, &rows).map(|answer| (rows, answer.predictive))
        };
        Ok(Predictive::assemble(&self.groups(targets)?.into_par_iter().map(answer).collect::<Result<Vec<_>>>()?))
    }

    fn sample(&self, targets: &Inputs, draws: Draws) -> Result<Array3<f64>> {
        self.model.widths().check_targets(targets, 0)?;
        let (groups, outputs) = (self.groups(targets)?, self.model.widths().y);
        let mut out = Array3::zeros((draws.count, targets.rows(), outputs));
        for output in 0..outputs {
            let draw = |(group, (series, rows)): (usize, &(usize, Vec<usize>))| {
                let mut random = Random::new(draws.seed, Stream::Samples, group * outputs + output);
                self.draw(&self.answer(*series, output, targets, rows)?, draws, &mut random)
            };
            let drawn: Vec<_> = groups.par_iter().enumerate().map(draw).collect::<Result<_>>()?;
            for ((_, rows), drawn) in groups.iter().zip(drawn) {
                for (draw, values) in drawn.into_iter().enumerate() {
                    rows.iter().zip(values).for_each(|(&row, value)| out[[draw, row, output]] = value);
                }
            }
        }
        Ok(out)
    }
}

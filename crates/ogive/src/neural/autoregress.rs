//! Coherent samples and joint densities: each value is chosen in turn, and fed back as context.
//!
//! Samples advance together in one batch. A UNet's encoding of the context is kept, and patched
//! around each new point. Targets too far apart to matter to each other share a pass.

use rayon::prelude::*;

use super::network::Encoder;
use super::order::{farthest_first, passes, within_density};
use super::{Batch, Network, Set};
use crate::ops::Matrix;
use crate::predictive::Calibration;
use crate::random::Random;
use crate::{Predictive, Result};

/// Gives one output's values at some targets, from their distributions.
pub(crate) type Choose<'a> = &'a mut dyn FnMut(&[usize], usize, Predictive) -> Result<Vec<f64>>;

/// One function to draw from.
#[derive(Clone, Copy)]
pub(crate) struct Question<'a> {
    /// It must ascend in its first coordinate.
    pub context: &'a Set,
    pub targets: &'a Set,
    /// The channels after the outputs that each target brings to the context. Without them they are blank.
    pub covariates: Option<&'a Matrix>,
    pub series: u32,
    pub calibration: Calibration,
    /// The network has met no more points in a cell. Further targets there are drawn last, and not fed back.
    pub most_in_cell: usize,
}

impl Network {
    /// Visits the targets in the order of `ranks`. Returns their rows as context, with the chosen outputs first.
    pub fn autoregress(
        &self,
        given: &Batch,
        covariates: Option<&Matrix>,
        ranks: &[f64],
        choose: Choose,
    ) -> Result<Matrix> {
        let (weights, targets, outputs) = (self.weights.constants(), &given.targets, self.architecture.outputs);
        let channels = self.architecture.channels;
        // Each target waits in the context as a blank, so that the context's cells never change.
        let (mut context, mut slots) = (self.empty_batch().context, Vec::new());
        for task in 0..targets.points.tasks() {
            context.extend(task, &given.context, given.context.points.of_task(task));
            for target in targets.points.of_task(task) {
                slots.push(context.points.len());
                context.push(task, targets.points.at(target).iter().copied(), (0..channels).map(|_| f32::NAN));
            }
        }
        let mut batch = Batch { context, targets: targets.clone(), series: given.series.clone(), frame: given.frame };
        let unet = if let Encoder::Conv(encoder) = &self.encoder { Some(encoder) } else { None };
        let mut cache = unet.map(|encoder| (encoder, encoder.descend(&weights, &batch)));
        for pass in passes(&targets.points, ranks, self.reach()) {
            batch.targets = targets.select(pass.iter().copied());
            for output in 0..outputs {
                let raw = match &cache {
                    Some((encoder, fields)) => self.read(&weights, encoder, fields, &batch),
                    None => self.forward(&weights, &batch),
                };
                for (&target, value) in pass.iter().zip(choose(&pass, output, self.decode(&raw, output).checked()?)?) {
                    let row = batch.context.values.row_mut(slots[target]);
                    row[output] = value.clamp(-30.0, 30.0) as f32;
                    if let Some(covariates) = covariates {
                        row[outputs..].copy_from_slice(covariates.row(target));
                    }
                }
                if let Some((encoder, fields)) = &mut cache {
                    encoder.patch(&weights, fields, &batch, &batch.targets.points);
                }
            }
        }
        Ok(batch.context.select(slots).values)
    }

    /// Each output's distribution at each target, given the true values before it in a random order.
    ///
    /// `y` is targets by outputs, with NaN for blanks.
    pub fn conditionals(
        &self,
        batch: &Batch,
        covariates: Option<&Matrix>,
        y: &[f64],
        random: &mut Random,
    ) -> Result<Vec<Predictive>> {
        let ranks: Vec<f64> = (0..batch.targets.points.len()).map(|_| random.between(0.0, 1.0)).collect();
        let outputs = self.architecture.outputs;
        let mut parts = vec![Vec::new(); outputs];
        self.autoregress(batch, covariates, &ranks, &mut |targets, output, predictive| {
            parts[output].push((targets.to_vec(), predictive));
            Ok(targets.iter().map(|target| y[target * outputs + output]).collect())
        })?;
        Ok(parts.iter().map(|parts| Predictive::assemble(parts)).collect())
    }

    /// A coherent draw for each stream, as targets by outputs, in the network's units.
    ///
    /// A noiseless draw is the mean given a noisy one.
    pub fn sample(&self, question: Question, mut streams: Vec<Random>, noiseless: bool) -> Result<Vec<Matrix>> {
        let (Question { context, targets, .. }, outputs) = (question, self.architecture.outputs);
        let is_known = |&at: &usize| context.values.row(at)[..outputs].iter().all(|y| !y.is_nan());
        let known = (0..context.points.len()).filter(is_known).map(|at| context.points.at(at));
        let order = farthest_first(known.clone(), &targets.points);
        let (fed_back, rest) = within_density(known, &targets.points, &order, question.most_in_cell);
        let tiles = self.tiles_in_order(&targets.points, &fed_back);
        // A row's bits do not depend on its neighbours in a batch, so any grouping gives the same draws.
        let fit = (20_000 / (context.points.len() + targets.points.len()).max(1)).clamp(1, 8);
        let together = fit.min(streams.len().div_ceil(rayon::current_num_threads())).max(1);
        let finish = |(mut drawn, random): (Set, &mut Random)| {
            let mut out = Matrix::zeros(targets.points.len(), outputs);
            for (row, &target) in tiles.iter().flatten().enumerate() {
                out.row_mut(target).copy_from_slice(&drawn.values.row(row)[..outputs]);
            }
            let asked = if noiseless { &order } else { &rest };
            if asked.is_empty() {
                return Ok(out);
            }
            drawn.extend(0, context, 0..context.points.len());
            let mut sorted: Vec<usize> = (0..drawn.points.len()).collect();
            sorted.sort_by(|&a, &b| drawn.points.at(a)[0].total_cmp(&drawn.points.at(b)[0]));
            let raw = self.answer(
                &self.weights,
                &drawn.select(sorted),
                &targets.select(asked.iter().copied()),
                question.series,
            );
            for output in 0..outputs {
                for (&target, given) in
                    asked.iter().zip(question.calibration.apply(&self.decode(&raw, output).checked()?).iter())
                {
                    let value = if noiseless { given.mean() } else { given.quantile(random.between(1e-12, 1.0)) };
                    out.row_mut(target)[output] = value as f32;
                }
            }
            Ok(out)
        };
        let group = |streams: &mut [Random]| {
            let mut drawn = vec![self.empty_batch().context; streams.len()];
            tiles.iter().try_for_each(|tile| self.draw_tile(question, tile, streams, &mut drawn))?;
            drawn.into_iter().zip(streams).map(finish).collect()
        };
        Ok(streams.par_chunks_mut(together).map(group).collect::<Result<Vec<Vec<Matrix>>>>()?.concat())
    }

    /// Adds a tile's targets, in their order, to what each stream has drawn.
    fn draw_tile(&self, question: Question, tile: &[usize], streams: &mut [Random], drawn: &mut [Set]) -> Result<()> {
        let (targets, outputs) = (question.targets.select(tile.iter().copied()), self.architecture.outputs);
        let bounds = self.bounds(&targets.points);
        let mut batch = Batch { series: vec![question.series; streams.len()], ..self.empty_batch() };
        let (mut ranks, mut levels) = (Vec::new(), Vec::new());
        for (task, (random, drawn)) in (0..).zip(streams.iter_mut().zip(&*drawn)) {
            batch.context.extend(task, question.context, bounds.among_sorted(&question.context.points));
            batch.context.extend(
                task,
                drawn,
                (0..drawn.points.len()).filter(|&at| bounds.contain(drawn.points.at(at))),
            );
            batch.targets.extend(task, &targets, 0..tile.len());
            ranks.extend((0..tile.len()).map(|at| at as f64));
            levels.extend((0..tile.len() * outputs).map(|_| random.between(1e-12, 1.0)));
        }
        let covariates = question
            .covariates
            .map(|all| Matrix::from_fn(ranks.len(), all.cols, |target, col| all[(tile[target % tile.len()], col)]));
        let rows = self.autoregress(&batch, covariates.as_ref(), &ranks, &mut |targets, output, predictive| {
            Ok(question
                .calibration
                .apply(&predictive)
                .map(|at, given| given.quantile(levels[targets[at] * outputs + output])))
        })?;
        let rows = Set { points: batch.targets.points, values: rows };
        (0..).zip(drawn).for_each(|(task, drawn)| drawn.extend(0, &rows, rows.points.of_task(task)));
        Ok(())
    }
}

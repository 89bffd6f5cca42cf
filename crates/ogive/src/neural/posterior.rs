//! A neural process given a context.

use ndarray::Array3;
use ogive_data::{Inputs, Observations};
use rayon::prelude::*;

use super::{Batch, NeuralProcess, Question, Set};
use crate::ops::{ABSENT, Matrix};
use crate::process::match_groups;
use crate::random::{Random, Stream};
use crate::statistics::Scale;
use crate::{Draws, Posterior, Predictive, Process, Result};

/// One group's context, as the network reads it.
struct Function {
    context: Set,
    scales: Vec<Scale>,
}

struct Conditioned {
    process: NeuralProcess,
    names: Vec<String>,
    functions: Vec<Function>,
    /// For a group with no context.
    prior: Function,
}

impl Process for NeuralProcess {
    fn condition(&self, context: &Observations) -> Result<Box<dyn Posterior>> {
        self.widths().check(context)?;
        let function = |rows: &Vec<usize>| {
            let (scales, mut set) = (self.scales(context, rows), self.network.empty_batch().context);
            self.add_context(&mut set, 0, context, rows, &scales);
            // The network cannot read a context that is denser than any it has met.
            let context = match self.most_in_cell {
                Some(most) => set.merged(most.get()),
                None => set,
            };
            Function { context, scales }
        };
        Ok(Box::new(Conditioned {
            process: self.clone(),
            names: context.inputs.groups.names.clone(),
            functions: context.inputs.sorted_rows().par_iter().map(function).collect(),
            prior: function(&Vec::new()),
        }))
    }
}

impl Conditioned {
    fn covariates(&self, targets: &Inputs, rows: &[usize]) -> Matrix {
        let values = rows.iter().flat_map(|&row| self.process.covariates(targets, row)).collect();
        Matrix::new(rows.len(), self.process.covariates.len(), values)
    }

    /// Each group of targets: its function, its rows and its points.
    fn groups(&self, targets: &Inputs) -> Result<Vec<(&Function, Vec<usize>, Set)>> {
        let group = |(group, rows): (Option<usize>, Vec<usize>)| {
            let mut set = self.process.network.empty_batch().targets;
            self.process.add_targets(&mut set, 0, targets, &rows);
            (group.map_or(&self.prior, |group| &self.functions[group]), rows, set)
        };
        Ok(match_groups(&self.names, &targets.groups)?.into_iter().map(group).collect())
    }
}

impl Posterior for Conditioned {
    fn predict(&self, targets: &Inputs, output: usize) -> Result<Predictive> {
        self.process.widths().check_targets(targets, output)?;
        let answer = |(function, rows, set): (&Function, Vec<usize>, Set)| {
            let network = &self.process.network;
            let raw = network.answer(&network.weights, &function.context, &set, ABSENT);
            let predictive = self.process.calibration.apply(&network.decode(&raw, output).checked()?);
            Ok((rows, predictive.restored(|_| function.scales[output])))
        };
        Predictive::assemble(&self.groups(targets)?.into_par_iter().map(answer).collect::<Result<Vec<_>>>()?).checked()
    }

    fn in_turn(&self, data: &Observations, seed: u64) -> Result<Vec<Predictive>> {
        let NeuralProcess { network, calibration, .. } = &self.process;
        self.process.widths().check(data)?;
        let follow = |(group, (Function { context, scales }, rows, targets)): (usize, (&Function, Vec<usize>, Set))| {
            let standardised =
                |&row: &usize| scales.iter().zip(data.y.row(row)).map(|(scale, &y)| scale.standardise(y));
            let y: Vec<f64> = rows.iter().flat_map(standardised).collect();
            let batch = Batch { context: context.clone(), targets, series: vec![ABSENT], frame: None };
            let (covariates, mut random) =
                (self.covariates(&data.inputs, &rows), Random::new(seed, Stream::Samples, group));
            let outputs = network.conditionals(&batch, Some(&covariates), &y, &mut random)?;
            Ok(outputs
                .iter()
                .zip(scales)
                .map(|(given, &scale)| (rows.clone(), calibration.apply(given).restored(|_| scale)))
                .collect())
        };
        let groups: Vec<Vec<_>> =
            self.groups(&data.inputs)?.into_par_iter().enumerate().map(follow).collect::<Result<_>>()?;
        let output =
            |output: usize| Predictive::assemble(&groups.iter().map(|group| group[output].clone()).collect::<Vec<_>>());
        Ok((0..self.process.y.len()).map(output).collect())
    }

    fn sample(&self, targets: &Inputs, draws: Draws) -> Result<Array3<f64>> {
        self.process.widths().check_targets(targets, 0)?;
        let mut out = Array3::zeros((draws.count, targets.rows(), self.process.y.len()));
        let (process, groups) = (&self.process, self.groups(targets)?);
        let draw = |(group, (function, rows, set)): (usize, &(&Function, Vec<usize>, Set))| {
            let covariates = Some(&self.covariates(targets, rows));
            let (context, calibration) = (&function.context, process.calibration);
            let most_in_cell = process.most_in_cell.map_or(usize::MAX, usize::from);
            let question = Question { context, targets: set, covariates, series: ABSENT, calibration, most_in_cell };
            let streams = (0..draws.count).map(|draw| Random::new(draws.seed, Stream::Samples, group << 28 | draw));
            process.network.sample(question, streams.collect(), draws.noiseless)
        };
        let drawn: Vec<Vec<Matrix>> = groups.par_iter().enumerate().map(draw).collect::<Result<_>>()?;
        for ((function, rows, _), drawn) in groups.iter().zip(drawn) {
            for (draw, values) in drawn.iter().enumerate() {
                for (at, &row) in rows.iter().enumerate() {
                    for (output, scale) in function.scales.iter().enumerate() {
                        out[[draw, row, output]] = scale.restore(values[(at, output)].into());
                    }
                }
            }
        }
        Ok(out)
    }
}

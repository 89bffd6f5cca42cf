//! A neural process given a context.

use ndarray::Array3;
use ogive_data::{Inputs, Observations};
use rayon::prelude::*;

use super::{NeuralProcess, Set};
use crate::ops::ABSENT;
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
            Function { context: set, scales }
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
    /// Each group of targets: its function, its rows and its points.
    fn groups(&self, targets: &Inputs) -> Result<Vec<(&Function, Vec<usize>, Set)>> {
        let group = |(group, rows): (Option<usize>, Vec<usize>)| {
            let mut set = self.process.network.empty_batch().targets;
            self.process.add_targets(&mut set, 0, targets, &rows);
            (group.map_or(&self.prior, |group| &self.functions[group]), rows, set)
        };
        Ok(match_groups(&self.names, &targets.groups)?.into_iter().map(group).collect())
    }

    /// In the network's units.
    fn marginals(&self, context: &Set, targets: &Set, output: usize) -> Result<Predictive> {
        let network = &self.process.network;
        let raw = network.answer(&network.weights, context, targets, ABSENT);
        self.process.calibration.apply(&network.decode(&raw, output)).checked()
    }

    /// Draws the targets in random order, and feeds each value back as context. Blocks grow with the context.
    fn draw(&self, function: &Function, targets: &Set, noiseless: bool, random: &mut Random) -> Result<Vec<Vec<f64>>> {
        let (mut context, outputs) = (function.context.clone(), function.scales.len());
        let order = random.permutation(targets.points.len());
        let (mut values, mut done) = (vec![vec![0.0; order.len()]; outputs], 0);
        while done < order.len() {
            let block = &order[done..order.len().min(done + 1 + done / 16)];
            for (output, values) in values.iter_mut().enumerate() {
                let marginals = self.marginals(&context, &targets.select(block.iter().copied()), output)?;
                for (&target, mixture) in block.iter().zip(marginals.iter()) {
                    values[target] = mixture.quantile(random.between(1e-12, 1.0));
                    let channel = |at| if at == output { values[target] as f32 } else { f32::NAN };
                    context.push(0, targets.points.at(target).iter().copied(), (0..context.values.cols).map(channel));
                }
                let mut sorted: Vec<usize> = (0..context.points.len()).collect();
                sorted.sort_by(|&a, &b| context.points.at(a)[0].total_cmp(&context.points.at(b)[0]));
                context = context.select(sorted);
            }
            done += block.len();
        }
        if noiseless {
            return (0..outputs).map(|output| Ok(self.marginals(&context, targets, output)?.mean())).collect();
        }
        Ok(values)
    }
}

impl Posterior for Conditioned {
    fn predict(&self, targets: &Inputs, output: usize) -> Result<Predictive> {
        self.process.widths().check_targets(targets, output)?;
        let answer = |(function, rows, set): (&Function, Vec<usize>, Set)| {
            Ok((rows, self.marginals(&function.context, &set, output)?.restored(|_| function.scales[output])))
        };
        Predictive::assemble(&self.groups(targets)?.into_par_iter().map(answer).collect::<Result<Vec<_>>>()?).checked()
    }

    fn sample(&self, targets: &Inputs, draws: Draws) -> Result<Array3<f64>> {
        self.process.widths().check_targets(targets, 0)?;
        let mut out = Array3::zeros((draws.count, targets.rows(), self.process.y.len()));
        for (group, (function, rows, set)) in self.groups(targets)?.into_iter().enumerate() {
            let draw = |draw: usize| {
                let mut random = Random::new(draws.seed, Stream::Samples, group << 28 | draw);
                self.draw(function, &set, draws.noiseless, &mut random)
            };
            let drawn: Result<Vec<_>> = (0..draws.count).into_par_iter().map(draw).collect();
            for (draw, outputs) in drawn?.into_iter().enumerate() {
                for (output, values) in outputs.into_iter().enumerate() {
                    let scale = function.scales[output];
                    rows.iter().zip(values).for_each(|(&row, value)| out[[draw, row, output]] = scale.restore(value));
                }
            }
        }
        Ok(out)
    }
}

//! The exact Gaussian process: the oracle for the other models, and the model for very little data.

mod dense;
mod errors;
mod fit;
mod kernel;
mod lanes;
mod smooth;
mod state_space;

use ndarray::{Array3, Axis};
use ogive_data::{Inputs, Observations};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::process::{Widths, match_groups};
use crate::random::{Random, Stream};
use crate::{Draws, Error, Posterior, Predictive, Process, Result};
pub(crate) use dense::{Conditioned, MOST_ROWS};
pub use kernel::{Kernel, Shape};

/// A zero-mean Gaussian process with white observation noise.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GaussianProcess {
    /// The covariance of the function.
    pub kernel: Kernel,
    /// The variance of the noise.
    pub noise: f64,
}

/// The values of one function. `x` has `dims` numbers for each.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sample {
    pub dims: usize,
    pub x: Vec<f64>,
    pub y: Vec<f64>,
}

impl Sample {
    pub fn point(&self, index: usize) -> &[f64] {
        &self.x[index * self.dims..][..self.dims]
    }

    pub fn select(&self, indices: impl Iterator<Item = usize> + Clone) -> Self {
        let x = indices.clone().flat_map(|index| self.point(index)).copied().collect();
        Self { dims: self.dims, x, y: indices.map(|index| self.y[index]).collect() }
    }

    pub fn without_blanks(&self) -> Self {
        self.select((0..self.y.len()).filter(|&index| !self.y[index].is_nan()))
    }

    /// The observed values of each output in each group, ordered by x.
    fn split(data: &Observations) -> Vec<Self> {
        let mut samples = Vec::new();
        for rows in data.inputs.sorted_rows() {
            for y in data.y.columns() {
                let rows: Vec<usize> = rows.iter().copied().filter(|&row| !y[row].is_nan()).collect();
                let x = data.inputs.x.select(Axis(0), &rows).iter().copied().collect();
                samples.push(Self { dims: data.inputs.x.ncols(), x, y: rows.iter().map(|&row| y[row]).collect() });
            }
        }
        samples
    }
}

impl GaussianProcess {
    /// The process near this one that gives `data` the greatest marginal likelihood.
    ///
    /// Each group and each output counts as an independent draw.
    pub fn fit(&self, data: &Observations) -> Result<Self> {
        self.check(data)?;
        if self.noise == 0.0 {
            return Err(Error::Usage("fitting scales the noise, so it must start above zero".into()));
        }
        self.fit_samples(&Sample::split(data))
    }

    /// The log marginal likelihood of `data`.
    pub fn log_evidence(&self, data: &Observations) -> Result<f64> {
        self.check(data)?;
        Sample::split(data).into_iter().map(|sample| Ok(Conditioned::new(self, sample, &[])?.log_evidence())).sum()
    }

    fn check(&self, data: &Observations) -> Result<()> {
        Widths::of(data).check(data)?;
        if self.suits(data.inputs.x.ncols()) {
            return Ok(());
        }
        Err(Error::Usage("a kernel needs positive parameters, and one length scale or one for each input".into()))
    }

    pub(crate) fn suits(&self, dims: usize) -> bool {
        self.kernel.suits(dims) && self.noise >= 0.0
    }
}

impl Process for GaussianProcess {
    fn condition(&self, context: &Observations) -> Result<Box<dyn Posterior>> {
        self.check(context)?;
        let widths = Widths::of(context);
        let prior = Conditioned::new(self, Sample { dims: widths.x, ..Sample::default() }, &[])?;
        let functions = Sample::split(context).into_par_iter().map(|sample| Conditioned::new(self, sample, &[]));
        Ok(Box::new(Functions {
            widths,
            names: context.inputs.groups.names.clone(),
            functions: functions.collect::<Result<_>>()?,
            prior,
        }))
    }
}

/// A posterior for each output of each group.
struct Functions {
    widths: Widths,
    names: Vec<String>,
    functions: Vec<Conditioned>,
    prior: Conditioned,
}

impl Functions {
    fn function(&self, group: Option<usize>, output: usize) -> &Conditioned {
        group.map_or(&self.prior, |group| &self.functions[group * self.widths.y + output])
    }
}

impl Posterior for Functions {
    fn predict(&self, targets: &Inputs, output: usize) -> Result<Predictive> {
        self.widths.check_targets(targets, output)?;
        let answer = |(group, rows): (Option<usize>, Vec<usize>)| {
            let function = self.function(group, output);
            let x: Vec<f64> = targets.x.select(Axis(0), &rows).iter().copied().collect();
            (
                rows,
                Predictive::gaussians(function.predict(&x).into_iter().map(|(mean, variance)| (mean, variance.sqrt()))),
            )
        };
        Predictive::assemble(&match_groups(&self.names, &targets.groups)?.into_iter().map(answer).collect::<Vec<_>>())
            .checked()
    }

    fn sample(&self, targets: &Inputs, draws: Draws) -> Result<Array3<f64>> {
        self.widths.check_targets(targets, 0)?;
        let mut out = Array3::zeros((draws.count, targets.rows(), self.widths.y));
        let mut random = Random::new(draws.seed, Stream::Samples, 0);
        for (group, rows) in match_groups(&self.names, &targets.groups)? {
            let x: Vec<f64> = targets.x.select(Axis(0), &rows).iter().copied().collect();
            for output in 0..self.widths.y {
                let (means, factor) = self.function(group, output).joint(&x, !draws.noiseless)?;
                for draw in 0..draws.count {
                    let offsets = factor.draw(&mut random);
                    (0..rows.len()).for_each(|at| out[[draw, rows[at], output]] = means[at] + offsets[at]);
                }
            }
        }
        Ok(out)
    }
}

#[cfg(test)]
mod tests;

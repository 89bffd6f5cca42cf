//! Regression on tables: raw columns in, a calibrated distribution out.
//!
//! Columns are prepared, an engine predicts in standardised units, and the result is widened
//! wherever a row is unlike the training rows.

mod ensemble;
mod exact;
mod examples;
mod inspect;
mod member;
mod novelty;
mod preparation;
mod reduction;
mod spread;
mod target;

use std::ops::Range;
use std::sync::Arc;

use ndarray::Array3;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::implicit::{Design, Rows};
use crate::model_file::{Arrays, Damage, Stored, ensure};
use crate::process::Widths;
use crate::random::{Random, Stream};
use crate::statistics::Scale;
use crate::{Component, Result, TableModel, TablePreset};
use crate::{Draws, Error, FitOptions, ImplicitPrior, Inputs, Monitor, Observations, Posterior, Predictive, Process};
use ensemble::Ensemble;
use exact::Exact;
pub use examples::Examples;
pub use inspect::FitSummary;
use novelty::Novelty;
use preparation::{Preparation, Prepared};

/// Two rows cannot tell a slope from noise.
pub(crate) const LEAST_ROWS: usize = 3;
/// With fewer rows there are too few to hold out, and the exact GP does better than a network.
pub(crate) const LEAST_FOR_NETWORKS: usize = 50;
/// Rows predicted at a time. Their hidden layers stay in cache.
const CHUNK: usize = 512;

/// A model fitted to a table. Its features are the inputs' `x` columns, then their covariates.
///
/// ```
/// use ogive::{FitOptions, Observations, Posterior, Regressor, Silent};
///
/// let x: Vec<f64> = (0..30).map(f64::from).collect();
/// let data = Observations::series(&x, &x.iter().map(|x| (x / 5.0).sin()).collect::<Vec<_>>());
/// let model = Regressor::fit(&data.into(), &FitOptions::default(), &Silent)?;
/// let predictive = model.predict(&Observations::series(&[7.5], &[f64::NAN]).inputs, 0)?;
/// assert!((predictive.mean()[0] - 1.5f64.sin()).abs() < 0.01);
/// # Ok::<(), ogive::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Regressor {
    widths: Widths,
    rows: usize,
    preparation: Preparation,
    target: Scale,
    novelty: Novelty,
    engine: Engine,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Engine {
    /// The target never varied.
    Constant,
    Exact(Exact),
    Networks(Ensemble),
}

impl Regressor {
    /// Learns from the rows whose y is not blank.
    pub fn fit(examples: &Examples, options: &FitOptions, monitor: &dyn Monitor) -> Result<Self> {
        Self::fit_any(examples, options, None, monitor)
    }

    /// Fits a sparse implicit process with a prior of your own. The result cannot be saved.
    ///
    /// ```
    /// use ogive::{FitOptions, ImplicitPrior, Observations, Posterior, Regressor, Silent};
    ///
    /// /// Waves of any phase and size, whose frequency is learned.
    /// struct Waves;
    ///
    /// impl ImplicitPrior for Waves {
    ///     fn start(&self) -> Vec<f64> {
    ///         vec![2.0]
    ///     }
    ///
    ///     fn noise_length(&self) -> usize {
    ///         2
    ///     }
    ///
    ///     fn value(&self, frequency: &[f64], z: &[f64], x: &[f64]) -> f64 {
    ///         let (sin, cos) = (frequency[0] * x[0]).sin_cos();
    ///         z[0] * sin + z[1] * cos
    ///     }
    /// }
    ///
    /// let x: Vec<f64> = (0..90).map(|at| f64::from(at) / 10.0).collect();
    /// let data = Observations::series(&x, &x.iter().map(|x| x.cos()).collect::<Vec<_>>());
    /// let options = FitOptions { steps: Some(400), batch_size: Some(16), inducing: Some(4), ..FitOptions::default() };
    /// let model = Regressor::fit_with_prior(&data.into(), Waves, &options, &Silent)?;
    /// let predictive = model.predict(&Observations::series(&[3.0], &[f64::NAN]).inputs, 0)?;
    /// assert!((predictive.mean()[0] - 3f64.cos()).abs() < 0.15);
    /// # Ok::<(), ogive::Error>(())
    /// ```
    pub fn fit_with_prior(
        examples: &Examples,
        prior: impl ImplicitPrior + 'static,
        options: &FitOptions,
        monitor: &dyn Monitor,
    ) -> Result<Box<dyn Posterior>> {
        let (prior, options): (Arc<dyn ImplicitPrior>, _) =
            (Arc::new(prior), FitOptions { model: TableModel::SipBnn, ..*options });
        Ok(Box::new(Self::fit_any(examples, &options, Some(&prior), monitor)?))
    }

    fn fit_any(
        examples: &Examples,
        options: &FitOptions,
        prior: Option<&Arc<dyn ImplicitPrior>>,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        options.check()?;
        let examples = examples.usable(monitor)?;
        let (rows, widths) = (examples.data.inputs.rows(), Widths::of(&examples.data));
        let (target, y) = target::standardised(&examples.data.y.column(0).to_vec(), monitor);
        let (preparation, x) = Preparation::fit(&examples, &y, options.seed)?;
        let variance = |std: &f64| (std / target.spread).powi(2).min(1e6) as f32;
        let known_noise = examples.noise.as_ref().map_or(vec![0.0; rows], |noise| noise.iter().map(variance).collect());
        let (data, weights) = (Rows { x, y, known_noise }, examples.weights.as_deref());
        let too_few = rows < LEAST_FOR_NETWORKS && options.preset == TablePreset::Default && prior.is_none();
        let engine = if data.y.iter().all(|&y| y == data.y[0]) {
            monitor.note(&format!("The target is always {}, so that is what the model predicts.", target.centre));
            Engine::Constant
        } else if options.model == TableModel::Gp || too_few {
            if options.model != TableModel::Gp {
                let model = options.model;
                monitor.note(&format!(
                    "{model} needs {LEAST_FOR_NETWORKS} rows and there are {rows}, so the model is an exact GP."
                ));
            }
            Engine::Exact(Exact::fit(&data, weights, monitor)?)
        } else {
            Engine::Networks(Ensemble::fit(Design::new(options, rows, data.x.cols), &data, weights, prior, monitor)?)
        };
        Ok(Self { widths, rows, preparation, target, novelty: Novelty::fit(&data.x), engine })
    }

    pub(crate) fn widths(&self) -> Widths {
        self.widths
    }

    /// Some rows' inputs for the engine, each with its doubt.
    fn prepare(&self, inputs: &Inputs, rows: Range<usize>) -> Prepared {
        let mut prepared = self.preparation.apply(inputs, rows);
        self.novelty.raise(&prepared.x, &mut prepared.doubt);
        prepared
    }

    /// The same, with only the doubt that widens a prediction. The published methods have none.
    fn prepare_widened(&self, inputs: &Inputs, rows: Range<usize>) -> Prepared {
        let mut prepared = self.prepare(inputs, rows);
        if matches!(&self.engine, Engine::Networks(ensemble) if ensemble.design.is_paper()) {
            prepared.doubt.fill(0.0);
        }
        prepared
    }
}

fn chunks(rows: usize) -> impl IndexedParallelIterator<Item = Range<usize>> {
    (0..rows.div_ceil(CHUNK)).into_par_iter().map(move |chunk| chunk * CHUNK..rows.min((chunk + 1) * CHUNK))
}

impl Posterior for Regressor {
    fn predict(&self, targets: &Inputs, output: usize) -> Result<Predictive> {
        self.widths.check_targets(targets, output)?;
        let answer = |rows| {
            let Prepared { x, doubt } = self.prepare_widened(targets, rows);
            let mut components = match &self.engine {
                Engine::Constant => vec![Component { weight: 1.0, mean: 0.0, std: 1.0 }; x.rows],
                Engine::Exact(exact) => exact.predict(&x),
                Engine::Networks(ensemble) => ensemble.predict(x)?,
            };
            let per_point = components.len() / doubt.len();
            for (mixture, &doubt) in components.chunks_mut(per_point).zip(&doubt).filter(|(_, doubt)| **doubt > 0.0) {
                let (kept, added) = novelty::blend(doubt);
                mixture
                    .iter_mut()
                    .for_each(|part| (part.mean, part.std) = (kept * part.mean, added.hypot(kept * part.std)));
            }
            Predictive::new(components, per_point).restored(|_| self.target).checked()
        };
        Ok(Predictive::chain(chunks(targets.rows()).map(answer).collect::<Result<Vec<_>>>()?))
    }

    fn sample(&self, targets: &Inputs, draws: Draws) -> Result<Array3<f64>> {
        self.widths.check_targets(targets, 0)?;
        let Prepared { x, doubt } = self.prepare_widened(targets, 0..targets.rows());
        let values = match &self.engine {
            Engine::Constant => ndarray::Array2::zeros((draws.count, x.rows)),
            Engine::Exact(exact) => exact.sample(&x, draws)?,
            Engine::Networks(ensemble) => ensemble.sample(&x, draws)?,
        };
        // Each function strays by one amount wherever there is doubt, so that it stays coherent.
        let mut random = Random::new(draws.seed, Stream::Jitter, 0);
        let strays: Vec<f64> = (0..draws.count).map(|_| random.normal()).collect();
        let value = |(draw, row, _)| {
            let (kept, added) = novelty::blend(doubt[row]);
            self.target.restore(kept * values[[draw, row]] + added * strays[draw])
        };
        let out = Array3::from_shape_fn((draws.count, x.rows, 1), value);
        if out.iter().all(|value| value.is_finite()) {
            return Ok(out);
        }
        Err(Error::Numerical("the model gave no finite sample. Look for wild values in the data".into()))
    }

    fn far_from_data(&self, targets: &Inputs) -> Result<Option<Vec<bool>>> {
        self.widths.check_targets(targets, 0)?;
        let marks = |rows| self.prepare(targets, rows).doubt.into_iter().map(|doubt| doubt >= novelty::FAR);
        Ok(Some(chunks(targets.rows()).flat_map_iter(marks).collect()))
    }
}

impl Process for Regressor {
    /// A GP keeps its kernel and its training rows, and takes in `context` as well. Other models refuse.
    fn condition(&self, context: &Observations) -> Result<Box<dyn Posterior>> {
        let Engine::Exact(exact) = &self.engine else {
            let model = self.summary().model;
            return Err(Error::Usage(format!("the model {model} takes no --context. Fit it again with the new rows")));
        };
        self.widths.check(context)?;
        let context = context.select(&context.observed_rows(0));
        let preparation = self.preparation.covering(&context.inputs);
        let x = preparation.apply(&context.inputs, 0..context.inputs.rows()).x;
        let y: Vec<f32> = context.y.iter().map(|&y| self.target.standardise(y) as f32).collect();
        let (exact, all) = exact.extended(&x, &y)?;
        let novelty = Novelty::fit(&all);
        Ok(Box::new(Self { preparation, novelty, engine: Engine::Exact(exact), ..*self }))
    }
}

impl Stored for Regressor {
    fn store(&self, arrays: &mut Arrays) {
        self.novelty.store(arrays);
        match &self.engine {
            Engine::Constant => {}
            Engine::Exact(exact) => exact.store(arrays),
            Engine::Networks(ensemble) => ensemble.store(arrays),
        }
    }

    fn restore(&mut self, arrays: &Arrays) -> std::result::Result<(), Damage> {
        let features = self.widths.x.saturating_add(self.widths.covariates);
        ensure(
            self.widths.y == 1 && self.target.spread > 0.0 && self.preparation.suits(features),
            "preparation of columns",
        )?;
        let inputs = self.preparation.width();
        self.novelty.restore(inputs, arrays)?;
        match &mut self.engine {
            Engine::Constant => Ok(()),
            Engine::Exact(exact) => exact.restore(inputs, self.rows, arrays),
            Engine::Networks(ensemble) => ensemble.restore(inputs, arrays),
        }
    }
}

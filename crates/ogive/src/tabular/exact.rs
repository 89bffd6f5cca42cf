//! The exact Gaussian process on a table.

use std::sync::Arc;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::gp::{Conditioned, GaussianProcess, MOST_ROWS, Sample, Shape};
use crate::implicit::Rows;
use crate::model_file::{Arrays, Damage, ensure};
use crate::ops::Matrix;
use crate::random::{Random, Stream};
use crate::statistics::mean;
use crate::{Component, Draws, Error, Monitor, Result};

/// Leave-one-out errors need the whole inverse, which is slow past this. Fitting then overfits little.
const MOST_CALIBRATED: usize = 2000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Exact {
    process: GaussianProcess,
    /// Multiplies each standard deviation.
    stretch: f64,
    #[serde(skip)]
    fitted: Option<Arc<Fitted>>,
}

#[derive(Debug)]
struct Fitted {
    sample: Sample,
    extra_noise: Vec<f64>,
    posterior: Conditioned,
}

impl Exact {
    pub fn fit(data: &Rows, weights: Option<&[f64]>, monitor: &dyn Monitor) -> Result<Self> {
        let (rows, sample) = (data.y.len(), Sample::of(&data.x, &data.y));
        if rows > MOST_ROWS {
            return Err(Error::Unsuitable(format!(
                "an exact GP takes at most {MOST_ROWS} rows, and there are {rows}. Use --model sip, which is sparse"
            )));
        }
        monitor.begin("Fitting gp", 2);
        let mut process = GaussianProcess::for_table(&sample, Shape::Matern52)?;
        monitor.step()?;
        // A row of weight w has the noise of a mean of w rows.
        let extra = |noise: f64, row: usize| {
            f64::from(data.known_noise[row])
                + weights.map_or(0.0, |weights| noise * (1.0 / weights[row].max(1e-9) - 1.0))
        };
        if (0..rows).any(|row| extra(1.0, row) != 0.0) {
            // The fitted noise holds the known part too, so it is chosen again beside that part.
            let part = sample.select(sample.fitted_rows());
            let evidence = |noise: f64| {
                let extra: Vec<f64> = sample.fitted_rows().map(|row| extra(noise, row)).collect();
                Ok((
                    Conditioned::new(&GaussianProcess { noise, ..process.clone() }, part.clone(), &extra)?
                        .log_evidence(),
                    noise,
                ))
            };
            let tried =
                (-20..=2).map(|power| evidence(process.noise * 1.5f64.powi(power))).collect::<Result<Vec<_>>>()?;
            process.noise = tried.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).map_or(process.noise, |best| best.1);
        }
        let extra_noise = (0..rows).map(|row| extra(process.noise, row)).collect();
        let exact = Self { process, stretch: 1.0, fitted: None }.given(sample, extra_noise)?;
        monitor.step()?;

        // Hyperparameters that were fitted to few rows flatter them. The last factor is Student's.
        let Fitted { sample, posterior, .. } = exact.fitted();
        let errors = if rows <= MOST_CALIBRATED { posterior.leave_one_out() } else { Vec::new() };
        let surprise = mean(errors.iter().zip(&sample.y).map(|((mean, variance), y)| (y - mean).powi(2) / variance));
        let freedom = (rows as f64 - 2.0 - sample.dims.min(rows / 5) as f64).max(1.0);
        Ok(Self { stretch: (surprise.max(1.0) * (rows as f64 + 1.0) / freedom).sqrt(), ..exact })
    }

    fn given(&self, sample: Sample, extra_noise: Vec<f64>) -> Result<Self> {
        let posterior = Conditioned::new(&self.process, sample.clone(), &extra_noise)?;
        Ok(Self { fitted: Some(Arc::new(Fitted { sample, extra_noise, posterior })), ..self.clone() })
    }

    fn fitted(&self) -> &Fitted {
        self.fitted.as_ref().expect("a GP is conditioned when it is fitted or restored")
    }

    /// The process given more rows, and all its inputs.
    pub fn extended(&self, x: &Matrix, y: &[f32]) -> Result<(Self, Matrix)> {
        let (Fitted { sample, extra_noise, .. }, more) = (self.fitted(), Sample::of(x, y));
        let all = Sample { dims: x.cols, x: [&sample.x[..], &more.x].concat(), y: [&sample.y[..], &more.y].concat() };
        let inputs = Matrix::new(all.y.len(), x.cols, all.x.iter().map(|&value| value as f32).collect());
        Ok((self.given(all, extra_noise.clone())?, inputs))
    }

    pub fn predict(&self, x: &Matrix) -> Vec<Component> {
        let moments = self.fitted().posterior.predict(&Sample::of(x, &[]).x).into_iter();
        moments.map(|(mean, variance)| Component { weight: 1.0, mean, std: self.stretch * variance.sqrt() }).collect()
    }

    pub fn sample(&self, x: &Matrix, draws: Draws) -> Result<Array2<f64>> {
        let mut out = Array2::zeros((draws.count, x.rows));
        if x.rows == 0 {
            return Ok(out);
        }
        let (means, factor) = self.fitted().posterior.joint(&Sample::of(x, &[]).x, !draws.noiseless)?;
        for (draw, mut values) in out.rows_mut().into_iter().enumerate() {
            let mut random = Random::new(draws.seed, Stream::Samples, draw);
            let offsets = factor.draw(&mut random);
            values
                .iter_mut()
                .zip(means.iter().zip(offsets))
                .for_each(|(value, (mean, offset))| *value = mean + self.stretch * offset);
        }
        Ok(out)
    }

    pub fn store(&self, arrays: &mut Arrays) {
        let Fitted { sample, extra_noise, .. } = self.fitted();
        arrays.put("gp.x".into(), [sample.y.len(), sample.dims], &sample.x);
        arrays.put("gp.y".into(), [sample.y.len(), 1], &sample.y);
        arrays.put("gp.extra_noise".into(), [sample.y.len(), 1], extra_noise);
    }

    pub fn restore(&mut self, dims: usize, rows: usize, arrays: &Arrays) -> std::result::Result<(), Damage> {
        ensure(self.process.suits(dims) && self.stretch > 0.0 && rows > 0, "kernel")?;
        let sample = Sample { dims, x: arrays.get("gp.x", [rows, dims])?, y: arrays.get("gp.y", [rows, 1])? };
        *self =
            self.given(sample, arrays.get("gp.extra_noise", [rows, 1])?).map_err(|cause| Damage(cause.to_string()))?;
        Ok(())
    }
}

//! Which targets lie far from everything that a process was given.

use ndarray::Array3;

use crate::{Draws, Inputs, Observations, Posterior, Predictive, Process, Result};

/// A posterior that knows the span of its context along each input.
pub(crate) struct WithExtent {
    posterior: Box<dyn Posterior>,
    spans: Vec<(f64, f64)>,
}

impl WithExtent {
    pub fn condition(process: &dyn Process, context: &Observations) -> Result<Box<dyn Posterior>> {
        let seen: Vec<usize> =
            (0..context.y.nrows()).filter(|&row| context.y.row(row).iter().any(|y| !y.is_nan())).collect();
        let span = |axis: usize| {
            let places = seen.iter().map(|&row| context.inputs.x[[row, axis]]);
            places.fold((f64::MAX, f64::MIN), |(low, high), x| (low.min(x), high.max(x)))
        };
        let spans = (0..context.inputs.x.ncols()).map(span).collect();
        Ok(Box::new(Self { posterior: process.condition(context)?, spans }))
    }
}

impl Posterior for WithExtent {
    fn predict(&self, targets: &Inputs, output: usize) -> Result<Predictive> {
        self.posterior.predict(targets, output)
    }

    fn sample(&self, targets: &Inputs, draws: Draws) -> Result<Array3<f64>> {
        self.posterior.sample(targets, draws)
    }

    fn in_turn(&self, data: &Observations, seed: u64) -> Result<Vec<Predictive>> {
        self.posterior.in_turn(data, seed)
    }

    /// Far is further outside a span than the span is long.
    fn far_from_data(&self, targets: &Inputs) -> Result<Option<Vec<bool>>> {
        let is_far = |(x, (low, high)): (&f64, &(f64, f64))| (low - x).max(x - high) > high - low;
        Ok(Some(targets.x.rows().into_iter().map(|x| x.iter().zip(&self.spans).any(is_far)).collect()))
    }
}

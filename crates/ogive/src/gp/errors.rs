//! Coherent draws of a prediction's errors.

use super::state_space::StateSpace;
use super::{Conditioned, GaussianProcess, Sample};
use crate::random::Random;
use crate::statistics::spread_out;
use crate::{Draws, Result};

/// On a map, this many observations decide how the errors are correlated.
const MOST_OBSERVATIONS: usize = 2000;

impl GaussianProcess {
    /// For each draw, the error at each asked blank of `sample`, in units of its spread with noise.
    pub(crate) fn standardised_errors(
        &self,
        sample: &Sample,
        asked: &[usize],
        draws: Draws,
        random: &mut Random,
    ) -> Result<Vec<Vec<f64>>> {
        let quiet = Self { kernel: self.kernel.clone(), noise: 1e-6 * self.noise };
        if let (1, Some(filter), Some(prior)) = (sample.dims, StateSpace::of(self), StateSpace::of(&quiet)) {
            // Matheron's rule: a prior draw, less its prediction from its own noisy values, is a posterior error.
            let draw = |_| {
                let function = prior.simulate(&sample.x, random);
                let mut noisy = |at: usize| function[at] + self.noise.sqrt() * random.normal();
                let y =
                    (0..function.len()).map(|at| if sample.y[at].is_nan() { f64::NAN } else { noisy(at) }).collect();
                let moments = filter.smooth(&Sample { dims: 1, x: sample.x.clone(), y }, &[]);
                let error = |&at: &usize| {
                    (if draws.noiseless { function[at] } else { noisy(at) } - moments[at].0) / moments[at].1.sqrt()
                };
                asked.iter().map(error).collect()
            };
            return Ok((0..draws.count).map(draw).collect());
        }
        let seen = sample.without_blanks();
        let posterior = Conditioned::new(self, seen.select(spread_out(seen.y.len(), MOST_OBSERVATIONS)), &[])?;
        let x = sample.select(asked.iter().copied()).x;
        let ((_, factor), moments) = (posterior.joint(&x, !draws.noiseless)?, posterior.predict(&x));
        let draw = |_| {
            let errors = factor.draw(random);
            errors.iter().zip(&moments).map(|(error, (_, variance))| error / variance.sqrt()).collect()
        };
        Ok((0..draws.count).map(draw).collect())
    }
}

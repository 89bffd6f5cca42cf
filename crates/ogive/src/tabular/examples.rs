//! What a table model learns from.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::LEAST_ROWS;
use crate::process::Widths;
use crate::{Error, Inputs, Monitor, Observations, Result};

/// A category's codes must lie below this.
pub(super) const MOST_CODES: f64 = (1 << 24) as f64;

/// Observations of one target, with whatever else is known about them.
#[derive(Clone, Debug)]
pub struct Examples {
    /// The features are the `x` columns, then the covariates, which may be NaN for blank.
    pub data: Observations,
    /// The features that hold a category's codes: 0, 1, 2 and so on.
    pub categories: Vec<usize>,
    /// How much each row counts, relative to the others.
    pub weights: Option<Vec<f64>>,
    /// The standard deviation of each y's measurement error. Predictions leave this error out.
    pub noise: Option<Vec<f64>>,
}

impl From<Observations> for Examples {
    fn from(data: Observations) -> Self {
        Self { data, categories: Vec::new(), weights: None, noise: None }
    }
}

/// One feature at one row.
pub(super) fn feature(inputs: &Inputs, row: usize, index: usize) -> f64 {
    match index.checked_sub(inputs.x.ncols()) {
        Some(covariate) => inputs.covariates[[row, covariate]],
        None => inputs.x[[row, index]],
    }
}

impl Examples {
    /// The given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Self {
        let pick =
            |values: &Option<Vec<f64>>| values.as_ref().map(|values| rows.iter().map(|&row| values[row]).collect());
        Self {
            data: self.data.select(rows),
            categories: self.categories.clone(),
            weights: pick(&self.weights),
            noise: pick(&self.noise),
        }
    }

    pub(super) fn features(&self) -> usize {
        self.data.inputs.x.ncols() + self.data.inputs.covariates.ncols()
    }

    pub(super) fn column(&self, index: usize) -> Vec<f64> {
        (0..self.data.inputs.rows()).map(|row| feature(&self.data.inputs, row, index)).collect()
    }

    fn check(&self) -> Result<()> {
        Widths { y: 1, ..Widths::of(&self.data) }.check(&self.data)?;
        for (name, values) in [("weights", &self.weights), ("noise", &self.noise)] {
            let sound = |values: &Vec<f64>| {
                values.len() == self.data.inputs.rows() && values.iter().all(|value| (0.0..1e100).contains(value))
            };
            if !values.as_ref().is_none_or(sound) {
                return Err(Error::Unsuitable(format!("{name} must have a number for each row, and none below zero")));
            }
        }
        let is_code = |value: &f64| value.is_nan() || (value.fract() == 0.0 && (0.0..MOST_CODES).contains(value));
        match self.categories.iter().find(|&&index| index >= self.features() || !self.column(index).iter().all(is_code))
        {
            Some(index) => {
                Err(Error::Unsuitable(format!("feature {index} is a category, so it must hold codes from 0")))
            }
            None => Ok(()),
        }
    }

    /// The rows that have a value and some weight. Equal weights are dropped, and others get a mean of one.
    pub(super) fn usable(&self, monitor: &dyn Monitor) -> Result<Self> {
        self.check()?;
        let mut rows = self.data.observed_rows(0);
        if rows.len() < self.data.inputs.rows() {
            monitor.note(&format!(
                "Rows left out because their target is blank: {}.",
                self.data.inputs.rows() - rows.len()
            ));
        }
        rows.retain(|&row| self.weights.as_ref().is_none_or(|weights| weights[row] > 0.0));
        if rows.len() < LEAST_ROWS {
            return Err(Error::Unsuitable(format!(
                "fitting needs at least {LEAST_ROWS} usable rows, and there are {}",
                rows.len()
            )));
        }
        // In an order of their own, so that the order of a file changes nothing.
        let key = |row: usize| {
            let features = (0..self.features()).map(move |index| feature(&self.data.inputs, row, index));
            features.chain(self.weights.iter().chain(&self.noise).map(move |values| values[row]))
        };
        let mut sorted: Vec<(f64, usize)> = rows.iter().map(|&row| (self.data.y[[row, 0]], row)).collect();
        sorted.par_sort_unstable_by(|a, b| {
            let mut orders = [(a.0, b.0)].into_iter().chain(key(a.1).zip(key(b.1))).map(|(a, b)| a.total_cmp(&b));
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        });
        let mut usable = self.select(&sorted.into_iter().map(|(_, row)| row).collect::<Vec<_>>());
        usable.weights =
            usable.weights.filter(|weights| weights.iter().any(|&weight| weight != weights[0])).map(|weights| {
                let mean = crate::statistics::mean(weights.iter().copied());
                weights.iter().map(|weight| weight / mean).collect()
            });
        Ok(usable)
    }
}

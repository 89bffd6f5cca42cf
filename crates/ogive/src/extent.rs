//! Which targets lie far from everything that a process was given.

use ndarray::{Array3, ArrayView1};

use crate::process::match_groups;
use crate::{Draws, Inputs, Observations, Posterior, Predictive, Process, Result};

/// A posterior that knows the span of its context along each input.
pub(crate) struct WithExtent {
    posterior: Box<dyn Posterior>,
    /// None where the groups borrow from each other, and so share their spans.
    groups: Option<Vec<String>>,
    spans: Vec<Vec<(f64, f64)>>,
}

impl WithExtent {
    /// For a process whose groups borrow from each other.
    pub fn pooled(process: &dyn Process, context: &Observations) -> Result<Box<dyn Posterior>> {
        let posterior = process.condition(context)?;
        Ok(Box::new(Self {
            posterior,
            groups: None,
            spans: vec![spans(context, &Vec::from_iter(0..context.y.nrows()))],
        }))
    }

    /// For a process that reads each group alone.
    pub fn by_group(process: &dyn Process, context: &Observations) -> Result<Box<dyn Posterior>> {
        let (posterior, groups) = (process.condition(context)?, &context.inputs.groups);
        let spans = groups.rows().iter().map(|rows| spans(context, rows)).collect();
        Ok(Box::new(Self { posterior, groups: Some(groups.names.clone()), spans }))
    }
}

fn spans(context: &Observations, rows: &[usize]) -> Vec<(f64, f64)> {
    let seen = || rows.iter().filter(|&&row| context.y.row(row).iter().any(|y| !y.is_nan()));
    let span =
        |x: ArrayView1<f64>| seen().fold((f64::MAX, f64::MIN), |(low, high), &row| (low.min(x[row]), high.max(x[row])));
    context.inputs.x.columns().into_iter().map(span).collect()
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
        let groups = match &self.groups {
            Some(names) => match_groups(names, &targets.groups)?,
            None => vec![(Some(0), Vec::from_iter(0..targets.rows()))],
        };
        let mut far = vec![true; targets.rows()];
        for (group, rows) in groups.into_iter().filter_map(|(group, rows)| Some((group?, rows))) {
            rows.into_iter().for_each(|row| far[row] = targets.x.row(row).iter().zip(&self.spans[group]).any(is_far));
        }
        Ok(Some(far))
    }
}

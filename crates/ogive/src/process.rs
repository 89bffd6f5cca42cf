//! The two things that a model can be.

use ndarray::{Array2, Array3};
use ogive_data::{Groups, Inputs, Observations};

use crate::{Error, Predictive, Result};

/// Something that can predict. A prediction never depends on which other rows are asked.
pub trait Posterior: Send + Sync {
    /// The distribution of one output, counted from 0, at each row of `targets`.
    fn predict(&self, targets: &Inputs, output: usize) -> Result<Predictive>;

    /// Whole functions at `targets`, as draws by rows by outputs.
    fn sample(&self, targets: &Inputs, draws: Draws) -> Result<Array3<f64>>;

    /// Each output's distribution at each row, given also the values of the rows before it in a random order.
    /// Their densities multiply to a joint one.
    fn in_turn(&self, _data: &Observations, _seed: u64) -> Result<Vec<Predictive>> {
        Err(Error::Unsuitable("--joint scores a neural process from `ogive train`, and this is not one".into()))
    }

    /// Whether each row is unlike the rows that the model learnt from. None if the model cannot tell.
    fn far_from_data(&self, _targets: &Inputs) -> Result<Option<Vec<bool>>> {
        Ok(None)
    }
}

/// Which functions to draw.
#[derive(Clone, Copy, Debug)]
pub struct Draws {
    /// How many.
    pub count: usize,
    /// Whether to leave the observation noise out.
    pub noiseless: bool,
    /// The same seed gives the same draws.
    pub seed: u64,
}

/// A distribution over functions, which absorbs observations without any training.
pub trait Process: Send + Sync {
    /// The posterior given `context`. Each group is a function of its own, matched to targets by name.
    fn condition(&self, context: &Observations) -> Result<Box<dyn Posterior>>;
}

/// How many columns of each kind a model takes.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Widths {
    pub x: usize,
    pub covariates: usize,
    pub y: usize,
}

impl Widths {
    pub fn of(data: &Observations) -> Self {
        Self { x: data.inputs.x.ncols(), covariates: data.inputs.covariates.ncols(), y: data.y.ncols() }
    }

    pub fn no_observations(self) -> Observations {
        let groups = Groups { names: Vec::new(), of_row: Vec::new() };
        let inputs = Inputs { x: Array2::zeros((0, self.x)), covariates: Array2::zeros((0, self.covariates)), groups };
        Observations { inputs, y: Array2::zeros((0, self.y)) }
    }

    pub fn check_targets(self, inputs: &Inputs, output: usize) -> Result<()> {
        let Inputs { x, covariates, groups } = inputs;
        let problem = if (x.ncols(), covariates.ncols()) != (self.x, self.covariates) {
            let (found, found_covariates) = (x.ncols(), covariates.ncols());
            format!(
                "the model takes {} inputs and {} covariates, not {found} and {found_covariates}",
                self.x, self.covariates
            )
        } else if output >= self.y {
            format!("the model has {} outputs, so there is no output {output}", self.y)
        } else if covariates.nrows() != x.nrows() || groups.of_row.len() != x.nrows() {
            "x, the covariates and the groups must have the same number of rows".into()
        } else if groups.of_row.iter().any(|&group| group as usize >= groups.names.len()) {
            "a row's group has no name".into()
        } else if x.iter().any(|value| !value.is_finite()) || covariates.iter().any(|value| value.is_infinite()) {
            "x must be finite, and covariates finite or NaN".into()
        } else {
            return Ok(());
        };
        Err(Error::Unsuitable(problem))
    }

    pub fn check(self, data: &Observations) -> Result<()> {
        self.check_targets(&data.inputs, 0)?;
        if data.y.dim() != (data.inputs.rows(), self.y) {
            let (wanted, found) = ((data.inputs.rows(), self.y), data.y.dim());
            return Err(Error::Unsuitable(format!("y must have the shape {wanted:?}, not {found:?}")));
        }
        if data.y.iter().any(|value| value.is_infinite()) {
            return Err(Error::Unsuitable("y must be finite, or NaN for a blank".into()));
        }
        Ok(())
    }
}

/// Each target group that has rows: its name's place among the context's, if any, and its rows.
///
/// Where one side has no group column, the other may have only one group.
pub(crate) fn match_groups(context: &[String], targets: &Groups) -> Result<Vec<(Option<usize>, Vec<usize>)>> {
    let unnamed = |names: &[String]| names == [""];
    let lone = unnamed(context) || unnamed(&targets.names);
    if lone && context.len().max(targets.names.len()) > 1 && !context.is_empty() {
        return Err(Error::Unsuitable(
            "the context and the targets must both have the group column, or hold one group".into(),
        ));
    }
    let places: std::collections::HashMap<&String, usize> = context.iter().zip(0..).collect();
    let place = |name| if lone && context.len() == 1 { Some(0) } else { places.get(name).copied() };
    Ok(targets.names.iter().map(place).zip(targets.rows()).filter(|(_, rows)| !rows.is_empty()).collect())
}

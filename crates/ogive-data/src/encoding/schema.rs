//! The columns that a model uses, and how each is read.

use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Axis, Error, Feature, Groups, Inputs, Observations, Result, Table};

/// The names that the user gave for each role.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    /// Where each row lies.
    pub x: Vec<String>,
    /// What to predict.
    pub y: Vec<String>,
    /// Other columns that may help.
    pub covariates: Vec<String>,
    /// The series or map of each row.
    pub group: Option<String>,
}

/// Roles with their encodings. A model file stores one, and matches columns by name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Schema {
    /// Where each row lies.
    pub x: Vec<Axis>,
    /// What to predict.
    pub y: Vec<String>,
    /// Other columns that may help.
    pub covariates: Vec<Feature>,
    /// The series or map of each row.
    pub group: Option<String>,
}

impl Schema {
    /// Finds each named column and decides how to read it.
    pub fn infer(table: &Table, roles: &Roles) -> Result<Self> {
        let mut used = vec![false; table.columns().len()];
        for name in roles.x.iter().chain(&roles.y).chain(&roles.covariates).chain(&roles.group) {
            if std::mem::replace(&mut used[table.find(name)?], true) {
                return Err(Error::Usage(format!("column '{name}' is named twice. Give each column one role")));
            }
        }
        if table.rows() == 0 {
            return Err(table.error("there are no rows below the header, and learning needs at least 3"));
        }
        let spelled = |name: &String| Ok(table.columns()[table.find(name)?].name.trim().to_owned());
        let mut x: Vec<Axis> = roles.x.iter().map(|name| Axis::infer(table, name)).collect::<Result<_>>()?;
        super::globe::recognise(table, &mut x)?;
        Ok(Self {
            x,
            y: roles.y.iter().map(spelled).collect::<Result<_>>()?,
            covariates: roles.covariates.iter().map(|name| Feature::infer(table, name)).collect::<Result<_>>()?,
            group: roles.group.as_ref().map(spelled).transpose()?,
        })
    }

    /// The number of covariate columns after encoding.
    pub fn covariate_width(&self) -> usize {
        self.covariates.iter().map(Feature::width).sum()
    }

    /// Each covariate, with its columns among all the covariates'.
    pub fn covariate_columns(&self) -> impl Iterator<Item = (&Feature, std::ops::Range<usize>)> {
        self.covariates.iter().scan(0, |end, feature| {
            *end += feature.width();
            Some((feature, *end - feature.width()..*end))
        })
    }

    /// A table's inputs. A table without the group column is a single group.
    pub fn inputs(&self, table: &Table) -> Result<Inputs> {
        let positions = |axis: &Axis| {
            let values = axis.encode(table)?;
            match values.iter().position(|value| value.is_nan()) {
                Some(row) => {
                    Err(table.cell_error(row, table.find(&axis.name)?, "should say where or when the row lies"))
                }
                None => Ok(values),
            }
        };
        let (x, groups) = rayon::join(
            || self.x.iter().map(positions).collect::<Result<Vec<_>>>(),
            || match &self.group {
                Some(name) if table.find(name).is_ok() => table.groups(name),
                _ => Ok(Groups::single(table.rows())),
            },
        );
        let covariates = in_order(&self.covariates, |feature| feature.encode(table))?.concat();
        Ok(Inputs { x: stack(table, &x?), covariates: stack(table, &covariates), groups: groups? })
    }

    /// A table's inputs and values.
    pub fn observations(&self, table: &Table) -> Result<Observations> {
        let y = in_order(&self.y, |name| table.numbers(table.find(name)?))?;
        let inputs = self.inputs(table)?;
        if let [axis] = &self.x[..]
            && axis.is_local_time()
            && let Some(row) = super::clock_change::repeated_hour(axis, &inputs)
        {
            let problem = "comes twice, on a night when clocks go back, and so is ambiguous. \
                           Give the times their offsets, as in 02:30+02:00, or write them in UTC";
            return Err(table.cell_error(row, table.find(&axis.name)?, problem));
        }
        Ok(Observations { inputs, y: stack(table, &y) })
    }

    /// Like [`Schema::observations`], but each output must have at least `least` values.
    pub fn training_observations(&self, table: &Table, least: usize) -> Result<Observations> {
        let observations = self.observations(table)?;
        for (name, values) in self.y.iter().zip(observations.y.columns()) {
            match values.iter().filter(|value| !value.is_nan()).count() {
                0 => {
                    return Err(table.error(format!("column '{name}' is all blank, so there is nothing to learn from")));
                }
                count if count < least => {
                    return Err(table.error(format!("column '{name}' needs at least {least} values, and has {count}")));
                }
                _ => {}
            }
        }
        Ok(observations)
    }
}

/// Maps in parallel, and reports the leftmost error.
fn in_order<T: Sync, U: Send>(items: &[T], map: impl Fn(&T) -> Result<U> + Sync + Send) -> Result<Vec<U>> {
    items.par_iter().map(map).collect::<Vec<_>>().into_iter().collect()
}

fn stack(table: &Table, columns: &[Vec<f64>]) -> Array2<f64> {
    Array2::from_shape_fn((table.rows(), columns.len()), |(row, column)| columns[column][row])
}

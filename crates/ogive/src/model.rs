//! What a model file holds: how to read a table's columns, and something that predicts from them.

use std::borrow::Cow;
use std::path::Path;

use ndarray::Array2;
use ogive_data::{Inputs, Observations, Schema, write_atomically};
use serde::{Deserialize, Serialize};

use crate::extent::WithExtent;
use crate::model_file::{self, Arrays, Damage, Stored, ensure};
use crate::pretrained;
use crate::process::Widths;
use crate::range::Warps;
use crate::{
    Error, GapModel, ImageProcess, Monitor, NeuralProcess, Posterior, Process, Range, Regressor, Result, SeriesProcess,
    StatedRange, Table,
};

/// A trained model with the names and encodings of its columns.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    schema: Schema,
    kind: ModelKind,
    warps: Warps,
    /// How many values the scarcest output had, unless the model learnt from a prior.
    values: Option<usize>,
    /// The columns that a table model chose from, in the table's order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    offered: Vec<String>,
}

/// The part of a model that works on numbers.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ModelKind {
    /// Made by `fill`.
    Gaps(Box<GapModel>),
    /// The pretrained `series`.
    Series(Box<SeriesProcess>),
    /// Made by `train`.
    Neural(Box<NeuralProcess>),
    /// Made by `fit`.
    Table(Box<Regressor>),
    /// Made by `train --images`.
    Images(Box<ImageProcess>),
}

impl Model {
    pub(crate) fn new(schema: Schema, kind: ModelKind) -> Self {
        Self { schema, kind, warps: Warps::default(), values: None, offered: Vec::new() }
    }

    /// Records that `kind` learnt from these observations, which are latent under `warps`.
    pub(crate) fn learnt_from(self, data: &Observations, warps: Warps) -> Self {
        let values = (0..data.y.ncols()).map(|output| data.observed_rows(output).len()).min();
        Self { warps, values, ..self }
    }

    pub(crate) fn offered(self, offered: Vec<String>) -> Self {
        Self { offered, ..self }
    }

    /// The columns that `fit` chose from, in the table's order. They name the columns of a bare array.
    pub fn offered_columns(&self) -> &[String] {
        &self.offered
    }

    /// The values that each output can take.
    pub fn ranges(&self) -> Vec<Range> {
        (0..self.schema.y.len()).map(|output| self.warps.of(output).range).collect()
    }

    /// How many values the scarcest output had in training. None for a model of a prior.
    pub fn training_values(&self) -> Option<usize> {
        self.values
    }

    /// The model under other ranges. Only one that learnt from a prior has none of its own to keep.
    pub fn within(self, stated: &[StatedRange], context: Option<&Table>) -> Result<Self> {
        if stated.is_empty() {
            return Ok(self);
        }
        let context = context.map(|table| placed(&self.schema, table, &crate::Silent)).transpose()?;
        let context = context.map_or(Ok(self.widths().no_observations()), |table| self.schema.observations(&table))?;
        let (learnt, warps) = (self.ranges(), self.warps.restated(&self.schema, stated, &context)?);
        let restated = Self { warps, ..self };
        if restated.values.is_some() && restated.ranges() != learnt {
            let learnt: Vec<String> = learnt.iter().map(Range::to_string).collect();
            let learnt = learnt.join(", ");
            return Err(Error::Usage(format!("this model learnt with --range {learnt}. Make it again to change that")));
        }
        Ok(restated)
    }

    /// The same model, reading its columns under other names.
    pub(crate) fn renamed(self, schema: Schema) -> Self {
        Self { schema, ..self }
    }

    /// The columns that it reads.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The part that works on numbers.
    pub fn kind(&self) -> &ModelKind {
        &self.kind
    }

    /// The part that works on pictures, if this is a model of them.
    pub fn for_images(&self) -> Result<&ImageProcess> {
        let ModelKind::Images(process) = &self.kind else {
            return Err(Error::Unsuitable(
                "this model predicts the rows of a table, not pictures. Use one from `ogive train --images`".into(),
            ));
        };
        Ok(process)
    }

    /// Reads a model file, and checks all of it. Where there is no such file, `path` may name a pretrained model.
    pub fn load(path: &Path) -> Result<Self> {
        let name = path.to_string_lossy();
        match pretrained::find(&name) {
            Some(bytes) if !path.is_file() => Self::from_bytes(&name, bytes),
            None if !path.exists() && path.extension().is_none() => Err(Error::ModelFile {
                path: name.into_owned(),
                problem: format!("there is no such file. The pretrained models are {}", pretrained::names().join(", ")),
            }),
            _ => model_file::load(path),
        }
    }

    /// Reads the bytes of a model file. `source` names them in messages.
    pub fn from_bytes(source: &str, bytes: &[u8]) -> Result<Self> {
        model_file::from_bytes(source, bytes)
    }

    /// The bytes of its model file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        model_file::to_bytes(self)
    }

    /// Writes the model file whole or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        let bytes = self.to_bytes()?;
        Ok(write_atomically(path, |out| out.write_all(&bytes))?)
    }

    /// The model, ready to predict. A process conditions on `context`, and gives its prior without one.
    pub fn posterior(&self, context: Option<&Table>, monitor: &dyn Monitor) -> Result<Box<dyn Posterior>> {
        Ok(self.warps.around(self.latent_posterior(context, monitor)?))
    }

    fn latent_posterior(&self, context: Option<&Table>, monitor: &dyn Monitor) -> Result<Box<dyn Posterior>> {
        match &self.kind {
            ModelKind::Gaps(process) => WithExtent::pooled(&**process, &self.context(context, monitor)?),
            ModelKind::Series(process) => WithExtent::by_group(&**process, &self.context(context, monitor)?),
            ModelKind::Neural(process) => WithExtent::by_group(&**process, &self.context(context, monitor)?),
            ModelKind::Table(regressor) if context.is_none() => Ok(regressor.clone()),
            ModelKind::Table(regressor) => regressor.condition(&self.context(context, &crate::Silent)?),
            ModelKind::Images(_) => Err(Error::Unsuitable(
                "this model predicts pictures, not tables. Use it with inpaint, upscale or evaluate --images".into(),
            )),
        }
    }

    /// [`Regressor::prior_draws`] within the target's range, or None for any other kind of model.
    pub fn prior_draws(&self, inputs: &Inputs) -> Result<Option<[Array2<f64>; 2]>> {
        let ModelKind::Table(regressor) = &self.kind else { return Ok(None) };
        Ok(regressor.prior_draws(inputs)?.map(|both| both.map(|draws| draws.mapv(|z| self.warps.of(0).restore(z)))))
    }

    fn context(&self, table: Option<&Table>, monitor: &dyn Monitor) -> Result<Observations> {
        let context = match table {
            Some(table) => {
                let table = &*placed(&self.schema, table, monitor)?;
                let context = self.schema.observations(table)?;
                let remedy = if self.values.is_some() { "make the model again with" } else { "use" };
                self.warps.check(&self.schema, table, &context, remedy)?;
                self.warps.latent(context)
            }
            None => self.widths().no_observations(),
        };
        if context.y.iter().all(|y| y.is_nan()) {
            monitor.note("There are no observations in --context, so these predictions are the model's broad prior.");
        }
        Ok(context)
    }

    fn widths(&self) -> Widths {
        Widths { x: self.schema.x.len(), covariates: self.schema.covariate_width(), y: self.schema.y.len() }
    }
}

/// The rows that say where they lie, with a note if there are others.
pub fn placed<'a>(schema: &Schema, table: &'a Table, monitor: &dyn Monitor) -> Result<Cow<'a, Table>> {
    let Some((placed, unplaced)) = schema.split_unplaced(table)? else { return Ok(Cow::Borrowed(table)) };
    monitor.note(&unplaced.warning());
    Ok(Cow::Owned(placed))
}

impl Stored for Model {
    fn store(&self, arrays: &mut Arrays) {
        match &self.kind {
            ModelKind::Gaps(process) => process.store(arrays),
            ModelKind::Series(process) => process.store(arrays),
            ModelKind::Neural(process) => process.store(arrays),
            ModelKind::Table(regressor) => regressor.store(arrays),
            ModelKind::Images(process) => process.store(arrays),
        }
    }

    fn restore(&mut self, arrays: &Arrays) -> std::result::Result<(), Damage> {
        let widths = match &mut self.kind {
            ModelKind::Gaps(process) => process.restore(arrays).map(|()| process.widths())?,
            ModelKind::Series(process) => process.restore(arrays).map(|()| SeriesProcess::WIDTHS)?,
            ModelKind::Neural(process) => process.restore(arrays).map(|()| process.widths())?,
            ModelKind::Table(regressor) => regressor.restore(arrays).map(|()| regressor.widths())?,
            ModelKind::Images(process) => process.restore(arrays).map(|()| Widths { x: 0, covariates: 0, y: 0 })?,
        };
        ensure(self.warps.is_sound(), "range")?;
        ensure(widths == self.widths(), "list of columns")
    }
}

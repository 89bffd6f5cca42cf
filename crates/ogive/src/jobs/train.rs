//! Training a neural process into a model that knows its columns.

use ogive_data::{Image, Roles, Schema};

use super::intake::intake;
use super::simulate;
use crate::{
    ImageProcess, Model, ModelKind, Monitor, NeuralProcess, Prior, Result, SeriesProcess, StatedRange, Table,
    TrainOptions,
};

/// Learns from the series or maps of a table.
pub fn train(
    table: &Table,
    roles: &Roles,
    ranges: &[StatedRange],
    options: &TrainOptions,
    monitor: &dyn Monitor,
) -> Result<Model> {
    let schema = Schema::infer(table, roles)?;
    let (data, warps) = intake(table, &schema, schema.training_observations(table, 3)?, ranges, monitor)?;
    let process = NeuralProcess::train(&data, options, monitor)?;
    Ok(Model::new(schema, ModelKind::Neural(process.into())).learnt_from(&data, warps))
}

/// Learns from a named prior. The model reads the columns that `simulate` writes.
pub fn train_on_prior(prior: Prior, options: &TrainOptions, monitor: &dyn Monitor) -> Result<Model> {
    Ok(Model::new(
        simulated_columns()?,
        ModelKind::Neural(NeuralProcess::train_on_prior(prior, options, monitor)?.into()),
    ))
}

/// Trains the model that ships as `series`. It reads the same columns.
pub fn train_series(steps: usize, seed: u64, monitor: &dyn Monitor) -> Result<Model> {
    Ok(Model::new(simulated_columns()?, ModelKind::Series(SeriesProcess::train(steps, seed, monitor)?.into())))
}

fn simulated_columns() -> Result<Schema> {
    let roles = Roles { x: vec!["x".into()], y: vec!["y".into()], group: Some("task".into()), ..Roles::default() };
    Ok(Schema::infer(&simulate(Prior::Rbf, 1, 1, 0)?, &roles)?)
}

/// Learns from pictures. The model reads no columns.
pub fn train_on_images(images: &[Image], options: &TrainOptions, monitor: &dyn Monitor) -> Result<Model> {
    Ok(Model::new(Schema::default(), ModelKind::Images(ImageProcess::train(images, options, monitor)?.into())))
}

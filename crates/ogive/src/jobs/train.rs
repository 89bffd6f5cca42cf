//! Training a neural process into a model that knows its columns.

use ogive_data::{Image, Roles, Schema};

use super::intake::{intake, series_schema};
use super::simulate;
use crate::model::placed;
use crate::statistics::Scale;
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
    let schema = series_schema(table, roles, monitor)?;
    let table = placed(&schema, table, monitor)?;
    let all = schema.training_observations(&table, 3)?;
    let rows: Vec<usize> = (0..table.rows()).filter(|&row| all.y.row(row).iter().any(|y| !y.is_nan())).collect();
    if rows.len() < table.rows() {
        let (names, blank) = (schema.y.join("' and '"), table.rows() - rows.len());
        monitor.note(&format!("Rows left out because '{names}' is blank: {blank}."));
    }
    for (name, _) in
        schema.y.iter().zip(all.y.columns()).filter(|(_, y)| Scale::measure(y.iter().copied()).spread == 0.0)
    {
        monitor.note(&format!("'{name}' never changes, so there is nothing else to predict."));
    }
    let data = all.select(&rows);
    let warps = intake(&table.select(&rows), &schema, &data, ranges, monitor)?;
    let data = warps.latent(data);
    let process = NeuralProcess::train(&data, options, monitor)?;
    Ok(Model::new(schema, ModelKind::Neural(process.into())).learnt_from(&data, warps))
}

/// Learns from a stream of tasks. The model's columns are `x` and `y`, or `x0`, `x1` and so on for several.
pub fn train_on_tasks(
    tasks: impl IntoIterator<Item = Result<crate::Task>, IntoIter: Send>,
    options: &TrainOptions,
    monitor: &dyn Monitor,
) -> Result<Model> {
    let process = NeuralProcess::train_on_tasks(tasks, options, monitor)?;
    let names = |stem: &'static str, count: usize| {
        (0..count).map(move |at| if count == 1 { stem.into() } else { format!("{stem}{at}") })
    };
    let (axes, widths) = (|name: String| ogive_data::Axis::number(&name), process.widths());
    let schema = Schema {
        x: names("x", widths.x).map(axes).collect(),
        y: names("y", widths.y).collect(),
        covariates: names("covariate", widths.covariates).map(axes).map(ogive_data::Feature::Quantity).collect(),
        group: Some("task".into()),
    };
    Ok(Model::new(schema, ModelKind::Neural(process.into())))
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

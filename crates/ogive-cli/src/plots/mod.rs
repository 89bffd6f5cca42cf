//! Pictures of results, as PNG or SVG.

mod draws;
mod evidence;
mod maps;
mod panel;
mod series;
mod standings;
mod tables;
mod trials;

use std::path::{Path, PathBuf};

use clap::Args;
use kuva::prelude::{PngBackend, SvgBackend};
use ogive::data::{Schema, check_writable, write_atomically};
use ogive::jobs::placed;
use ogive::{Error, Inputs, Model, Observations, Posterior, Predictive, Result, Silent, Table};

pub use draws::{draws, functions};
pub use evidence::evidence;
pub use panel::{Panel, Sheet};
pub use standings::standings;
pub use tables::fitted;
pub use trials::trials;

#[derive(Args)]
pub struct PlotFile {
    /// Draw the result, as PNG or SVG
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

/// A finished picture, if one was asked for. Drawing comes before any writing, so a failure harms no file.
pub struct Picture<'a>(Option<(&'a Path, Vec<u8>)>);

fn is_svg(path: &Path) -> Result<bool> {
    match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
        Some("svg") => Ok(true),
        Some("png") => Ok(false),
        _ => Err(Error::Usage(format!("cannot draw {}. End its name with .png or .svg", path.display()))),
    }
}

impl PlotFile {
    pub fn is_wanted(&self) -> bool {
        self.plot.is_some()
    }

    /// Fails now, rather than after the work.
    pub fn check(&self) -> Result<()> {
        self.plot.as_deref().map_or(Ok(()), |path| is_svg(path).and_then(|_| Ok(check_writable(path)?)))
    }

    pub fn draw(&self, sheet: impl FnOnce() -> Result<Sheet>) -> Result<Picture<'_>> {
        let Some(path) = self.plot.as_deref() else { return Ok(Picture(None)) };
        let scene = sheet()?.render();
        let bytes = match is_svg(path)? {
            true => Ok(SvgBackend::default().render_scene(&scene).into_bytes()),
            false => PngBackend::new().with_scale(1.5).render_scene(&scene),
        };
        let bytes = bytes.map_err(|cause| Error::Unsuitable(format!("cannot draw {}: {cause}", path.display())))?;
        Ok(Picture(Some((path, bytes))))
    }
}

impl Picture<'_> {
    /// This comes before any table is printed, because a reader that stops early ends the command.
    pub fn save(self) -> Result<()> {
        crate::interrupt::check()?;
        Ok(self.0.map_or(Ok(()), |(path, bytes)| write_atomically(path, |out| out.write_all(&bytes)))?)
    }
}

/// One output's predictions at some places.
pub struct Predicted {
    pub inputs: Inputs,
    pub predictive: Predictive,
}

/// Observations and predictions of series or maps: a panel for each of the first few.
pub fn fields(schema: &Schema, observed: Option<&Observations>, predicted: &[Predicted]) -> Result<Sheet> {
    match schema.x.len() {
        1 => Ok(series::sheet(schema, observed, predicted)),
        2 => Ok(maps::sheet(schema, observed, predicted)),
        _ => Err(Error::Usage("--plot draws a model of one or two --x columns".into())),
    }
}

/// What a model predicts at the rows of a table.
pub fn prediction(schema: &Schema, posterior: &dyn Posterior, table: &Table, context: Option<&Table>) -> Result<Sheet> {
    if schema.x.is_empty() {
        return tables::prediction(schema, posterior, table);
    }
    let inputs = schema.inputs(&*placed(schema, table, &Silent)?)?;
    let output = |output| Ok(Predicted { predictive: posterior.predict(&inputs, output)?, inputs: inputs.clone() });
    let predicted: Vec<_> = (0..schema.y.len()).map(output).collect::<Result<_>>()?;
    let context = context.map(|context| placed(schema, context, &Silent)).transpose()?;
    fields(schema, context.map(|context| schema.observations(&context)).transpose()?.as_ref(), &predicted)
}

/// What a neural process makes of the first groups of a table, given about a tenth of their rows.
pub fn trained(model: &Model, table: &Table) -> Result<Sheet> {
    let (schema, table) = (model.schema(), placed(model.schema(), table, &Silent)?);
    let groups = &schema.inputs(&table)?.sorted_rows()[..];
    let groups = &groups[..groups.len().min(4)];
    let given = groups.iter().flat_map(|rows| rows.iter().step_by((rows.len() / 4).clamp(1, 10)).copied());
    let context = table.select(&given.collect::<Vec<_>>());
    prediction(schema, &*model.posterior(Some(&context), &Silent)?, &table.select(&groups.concat()), Some(&context))
}

/// One output of one group.
struct Subject {
    title: String,
    output: usize,
    /// Rows of the observations that have a value.
    observed: Vec<usize>,
    /// Rows of the predictions.
    predicted: Vec<usize>,
}

/// The first groups and outputs that have predictions, or the very first if none has.
fn subjects(schema: &Schema, observed: Option<&Observations>, predicted: &[Predicted], most: usize) -> Vec<Subject> {
    let rows: Vec<_> = predicted.iter().map(|output| output.inputs.groups.rows()).collect();
    let names = &predicted[0].inputs.groups.names;
    let pairs = (0..names.len()).flat_map(|group| (0..predicted.len()).map(move |output| (group, output)));
    let mut chosen: Vec<_> =
        pairs.clone().filter(|&(group, output)| !rows[output][group].is_empty()).take(most).collect();
    if chosen.is_empty() {
        chosen.extend(pairs.take(most));
    }
    let subject = |(group, output): (usize, usize)| {
        let name = &names[group];
        let seen = observed.map(|data| {
            let groups = &data.inputs.groups;
            let ours = |&row: &usize| {
                name.is_empty() || [name.as_str(), ""].contains(&&*groups.names[groups.of_row[row] as usize])
            };
            data.observed_rows(output).into_iter().filter(ours).collect()
        });
        let title = schema.group.as_ref().filter(|_| !name.is_empty()).map(|column| format!("{column} {name}"));
        let predicted = rows[output][group].clone();
        Subject { title: title.unwrap_or_default(), output, observed: seen.unwrap_or_default(), predicted }
    };
    chosen.into_iter().map(subject).collect()
}

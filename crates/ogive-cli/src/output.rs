//! Where results go.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use ogive::data::{Format, check_writable, is_same_file, write_tables};
use ogive::{Error, Result, Table};
use serde_json::Value;

use crate::interrupt;

#[derive(Args)]
pub struct TableOutput {
    /// Write the table here, in the format of the extension [default: CSV on standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl TableOutput {
    pub fn path(&self) -> &Path {
        self.output.as_deref().unwrap_or(Path::new("-"))
    }

    /// Fails now, rather than after the work.
    pub fn check(&self) -> Result<()> {
        if self.path() != Path::new("-") {
            Format::of(self.path())?;
            check_writable(self.path())?;
        }
        Ok(())
    }

    pub fn write(&self, table: &Table) -> Result<()> {
        interrupt::check()?;
        Ok(table.save(self.path())?)
    }

    /// With `hold_back`, nothing is printed until the last batch is known to be sound.
    pub fn write_batches(&self, batches: impl Iterator<Item = Result<Table>>, hold_back: bool) -> Result<()> {
        write_tables(self.path(), batches.map(|batch| interrupt::check().and(batch)), hold_back)
    }
}

/// Fails now if a file of another kind, such as a model, could not go to `path` or would replace one of `others`.
pub fn check_apart<'a>(path: &Path, others: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    if others.into_iter().any(|other| is_same_file(path, other)) {
        return Err(Error::Usage(format!(
            "{} is named twice, and would be overwritten. Choose another name",
            path.display()
        )));
    }
    Ok(check_writable(path)?)
}

pub fn print(text: &str) -> Result<()> {
    let mut out = std::io::stdout().lock();
    let outcome = writeln!(out, "{text}").and_then(|()| out.flush());
    Ok(outcome.map_err(|cause| ogive::data::Error::Write { path: "standard output".into(), cause })?)
}

/// Prints an object as JSON, or with a line for each entry that has something to say and a table for each list of
/// objects.
pub fn print_facts(facts: &Value, json: bool) -> Result<()> {
    if json {
        return print(&facts.to_string());
    }
    let (lists, plain): (Vec<_>, Vec<_>) =
        facts.as_object().into_iter().flatten().partition(|(_, value)| value[0].is_object());
    let lines = plain.into_iter().map(|(name, value)| vec![name.clone(), spell(value)]);
    let mut blocks = vec![aligned(&lines.filter(|line| !line[1].is_empty()).collect::<Vec<_>>())];
    for (_, list) in lists {
        let objects = list.as_array().into_iter().flatten().filter_map(Value::as_object);
        let header = objects.clone().take(1).map(|first| first.keys().cloned().collect());
        blocks.push(aligned(&header.chain(objects.map(|row| row.values().map(spell).collect())).collect::<Vec<_>>()));
    }
    print(&blocks.join("\n\n"))
}

fn aligned(rows: &[Vec<String>]) -> String {
    let width = |at: usize| rows.iter().filter_map(|row| Some(row.get(at)?.chars().count())).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells: Vec<String> = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}")).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn spell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(spell).collect::<Vec<_>>().join(", "),
        Value::Number(number) if number.is_f64() => short(number.as_f64().unwrap_or(f64::NAN)),
        other => other.to_string(),
    }
}

/// Four significant digits.
pub fn short(value: f64) -> String {
    match value.abs() {
        1e-4..1e7 => format!("{value:.*}", (3.0 - value.abs().log10().floor()).max(0.0) as usize),
        0.0 => "0".into(),
        _ => format!("{value:.3e}"),
    }
}

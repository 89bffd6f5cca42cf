//! Where results go.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use ogive::data::{Format, check_writable};
use ogive::{Result, Table};
use serde_json::Value;

#[derive(Args)]
pub struct TableOutput {
    /// Write the table here, in the format of the extension [default: CSV on standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl TableOutput {
    fn path(&self) -> Option<&PathBuf> {
        self.output.as_ref().filter(|path| path.as_os_str() != "-")
    }

    /// Fails now, rather than after the work.
    pub fn check(&self) -> Result<()> {
        Ok(self.path().map_or(Ok(()), |path| Format::of(path).and_then(|_| check_writable(path)))?)
    }

    pub fn write(&self, table: &Table) -> Result<()> {
        match self.path() {
            Some(path) => Ok(table.save(path)?),
            None => to_stdout(|out| table.write(out, Format::Csv)),
        }
    }
}

fn to_stdout(write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
    let mut out = std::io::stdout().lock();
    let outcome = write(&mut out).and_then(|()| out.flush());
    Ok(outcome.map_err(|cause| ogive::data::Error::Write { path: "standard output".into(), cause })?)
}

pub fn print(text: &str) -> Result<()> {
    to_stdout(|out| writeln!(out, "{text}"))
}

/// Prints an object as JSON, or with a line for each entry that has something to say.
pub fn print_facts(facts: &Value, json: bool) -> Result<()> {
    if json {
        return print(&facts.to_string());
    }
    let entries = || facts.as_object().into_iter().flatten();
    let width = entries().map(|(name, _)| name.len()).max().unwrap_or(0);
    let lines = entries().map(|(name, value)| (name, spell(value))).filter(|(_, text)| !text.is_empty());
    print(&lines.map(|(name, text)| format!("{name:width$}  {text}")).collect::<Vec<_>>().join("\n"))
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

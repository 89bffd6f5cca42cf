//! A table of named columns that remembers how each cell was written.

mod cells;
mod read;
mod write;

pub use cells::{Cells, Texts};
pub use read::ReadOptions;
pub use write::Format;

use crate::{DecimalMark, Error, Result};

/// A name and its cells.
#[derive(Clone, Debug)]
pub struct Column {
    /// The header's text.
    pub name: String,
    /// One cell for each row.
    pub cells: Cells,
}

impl Column {
    /// A column of numbers, where NaN is a blank.
    pub fn numbers(name: impl Into<String>, values: Vec<f64>) -> Self {
        Self { name: name.into(), cells: Cells::Numbers(values) }
    }
}

/// Columns of equal length.
#[derive(Clone, Debug)]
pub struct Table {
    source: String,
    columns: Vec<Column>,
    /// Each row's number in its file, for messages.
    lines: Vec<u32>,
    pub(crate) options: ReadOptions,
    /// The mark that the table's numbers agree on, if they show one.
    pub(crate) decimal: Option<DecimalMark>,
}

impl Table {
    /// A table made in memory. `source` names it in messages.
    pub fn new(source: impl Into<String>, columns: Vec<Column>) -> Result<Self> {
        let rows = columns.first().map_or(0, |column| column.cells.len());
        let lines = (1..=rows as u32).collect();
        let mut table =
            Self { source: source.into(), columns: Vec::new(), lines, options: ReadOptions::default(), decimal: None };
        columns.into_iter().try_for_each(|column| table.push(column))?;
        Ok(table)
    }

    /// The file's name, as messages give it.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The number of rows below the header.
    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// The columns, from left to right.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The index of a column. Letter case and outer spaces may differ, if only one column fits.
    pub fn find(&self, name: &str) -> Result<usize> {
        if let Some(exact) = self.columns.iter().position(|column| column.name == name) {
            return Ok(exact);
        }
        let wanted = name.trim().to_lowercase();
        let fits = |&index: &usize| self.columns[index].name.trim().to_lowercase() == wanted;
        match (0..self.columns.len()).filter(fits).collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            [] => Err(self.error(format!("there is no column '{name}'. The columns are {}", self.listed_names()))),
            _ => Err(self.error(format!("several columns are spelled like '{name}'. Give the exact letter case"))),
        }
    }

    fn listed_names(&self) -> String {
        const SHOWN: usize = 20;
        let names: Vec<_> = self.columns.iter().take(SHOWN).map(|column| format!("'{}'", column.name)).collect();
        match self.columns.len().saturating_sub(SHOWN) {
            0 => names.join(", "),
            more => format!("{} and {more} more", names.join(", ")),
        }
    }

    /// Fails if a column of this name exists, so that adding one cannot hide it.
    pub fn check_unused(&self, name: &str) -> Result<()> {
        if !name.is_empty() && self.columns.iter().any(|column| column.name == name) {
            return Err(self.error(format!("there would be two columns named '{name}'. Rename or remove one")));
        }
        Ok(())
    }

    /// Adds a column on the right.
    pub fn push(&mut self, column: Column) -> Result<()> {
        self.check_unused(&column.name)?;
        if column.cells.len() != self.rows() {
            let (name, found, rows) = (&column.name, column.cells.len(), self.rows());
            return Err(self.error(format!("column '{name}' has {found} rows, and the others have {rows}")));
        }
        self.columns.push(column);
        Ok(())
    }

    /// Puts numbers into the given rows of a column, which must ascend. Other cells keep their spelling.
    pub fn set_numbers(&mut self, column: usize, rows: &[usize], values: &[f64]) {
        let mark = self.decimal.unwrap_or(DecimalMark::Point);
        self.columns[column].cells.set_numbers(rows, values, mark);
    }

    /// The given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Self {
        let pick = |column: &Column| Column { name: column.name.clone(), cells: column.cells.select(rows) };
        self.with_rows(self.columns.iter().map(pick).collect(), rows)
    }

    /// A table like this one with other cells. Messages about row i point to `origins[i]`.
    pub(crate) fn with_rows(&self, columns: Vec<Column>, origins: &[usize]) -> Self {
        let lines = origins.iter().map(|&row| self.lines[row]).collect();
        Self { source: self.source.clone(), columns, lines, options: self.options.clone(), decimal: self.decimal }
    }

    /// An error that names this table.
    pub fn error(&self, problem: impl Into<String>) -> Error {
        Error::Table { table: self.source.clone(), problem: problem.into() }
    }

    /// An error that names a cell, and quotes it before `problem`.
    pub fn cell_error(&self, row: usize, column: usize, problem: &str) -> Error {
        let Column { name, cells } = &self.columns[column];
        let text = cells.text(row);
        let problem = match text.trim() {
            "" => format!("the blank cell {problem}"),
            text => format!("'{}' {problem}", text.chars().take(60).collect::<String>()),
        };
        Error::Cell { table: self.source.clone(), row: self.lines[row] as usize, column: name.clone(), problem }
    }
}

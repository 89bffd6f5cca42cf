//! A table of named columns that remembers how each cell was written.

mod cells;

use std::collections::HashMap;

pub use cells::{Cells, Texts};

use crate::values::agreed_mark;
use crate::{CellType, DecimalMark, Error, ReadOptions, Result};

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

/// Where a name stands among others. Letter case and outer spaces may differ, if only one fits.
///
/// The error is the number that fit.
pub fn find_name<'a>(names: impl Iterator<Item = &'a str> + Clone, name: &str) -> std::result::Result<usize, usize> {
    if let Some(exact) = names.clone().position(|known| known == name) {
        return Ok(exact);
    }
    let wanted = name.trim().to_lowercase();
    match names.enumerate().filter(|(_, known)| known.trim().to_lowercase() == wanted).collect::<Vec<_>>()[..] {
        [(only, _)] => Ok(only),
        ref alike => Err(alike.len()),
    }
}

/// Columns of equal length.
#[derive(Clone, Debug)]
pub struct Table {
    source: String,
    columns: Vec<Column>,
    /// Where each name stands.
    places: HashMap<String, usize>,
    /// The type that each column had in its source, if that knows types.
    pub(crate) types: Vec<Option<CellType>>,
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
        let mut table = Self {
            source: source.into(),
            columns: Vec::new(),
            places: HashMap::new(),
            types: Vec::new(),
            lines: (1..=rows as u32).collect(),
            options: ReadOptions::default(),
            decimal: None,
        };
        crate::limits::check(0, columns.len(), 0).map_err(|problem| table.error(problem))?;
        columns.into_iter().try_for_each(|column| table.push(column))?;
        Ok(table)
    }

    /// The same cells, to be read with these options.
    pub fn with_options(self, options: &ReadOptions) -> Self {
        Self { options: options.clone(), decimal: options.decimal, ..self }
    }

    /// The same cells, whose rows have these numbers in messages.
    pub fn with_lines(self, lines: Vec<u32>) -> Self {
        assert_eq!(lines.len(), self.rows(), "there must be one number for each row");
        Self { lines, ..self }
    }

    /// The same cells, numbered as if this many rows came before.
    pub(crate) fn after_rows(self, above: u64) -> Self {
        let lines = self.lines.iter().map(|line| line.saturating_add(above as u32)).collect();
        Self { lines, ..self }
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
        if let Some(&exact) = self.places.get(name) {
            return Ok(exact);
        }
        find_name(self.columns.iter().map(|column| column.name.as_str()), name).map_err(|alike| match alike {
            0 => self.error(format!("there is no column '{name}'. The columns are {}", self.listed_names())),
            _ => self.error(format!("several columns are spelled like '{name}'. Give the exact letter case")),
        })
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
        if !name.is_empty() && self.places.contains_key(name) {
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
        self.places.entry(column.name.clone()).or_insert(self.columns.len());
        self.types.push(None);
        self.columns.push(column);
        Ok(())
    }

    /// Adds a column of whole numbers on the right.
    pub fn push_integers(&mut self, name: &str, values: impl IntoIterator<Item = usize>) -> Result<()> {
        self.push(Column::numbers(name, values.into_iter().map(|value| value as f64).collect()))?;
        self.types[self.columns.len() - 1] = Some(CellType::Integer);
        Ok(())
    }

    /// Adds the rows of a table with the same columns.
    pub fn append(&mut self, more: &Self) {
        self.columns.iter_mut().zip(&more.columns).for_each(|(column, more)| column.cells.append(&more.cells));
        for (declared, more) in self.types.iter_mut().zip(&more.types) {
            *declared = declared.zip(*more).map(|(declared, more)| declared.widened(more));
        }
        self.lines.extend(&more.lines);
    }

    /// The length of all the text.
    pub(crate) fn text_bytes(&self) -> u64 {
        let bytes = |column: &Column| if let Cells::Text(texts) = &column.cells { texts.bytes() as u64 } else { 0 };
        self.columns.iter().map(bytes).sum()
    }

    /// The decimal mark for new numbers.
    pub(crate) fn mark(&self) -> DecimalMark {
        self.decimal.unwrap_or(DecimalMark::Point)
    }

    /// The same among one column's old numbers, which may be text with a mark of its own.
    pub(crate) fn mark_in(&self, column: usize) -> DecimalMark {
        let Cells::Text(texts) = &self.columns[column].cells else { return self.mark() };
        self.known_mark(texts).unwrap_or(DecimalMark::Point)
    }

    /// The table's decimal mark, or else the one that these cells agree on.
    pub(crate) fn known_mark(&self, texts: &Texts) -> Option<DecimalMark> {
        self.decimal.or_else(|| agreed_mark(std::slice::from_ref(texts)))
    }

    /// Puts numbers into the given rows of a column, which must ascend. Other cells keep their spelling.
    pub fn set_numbers(&mut self, column: usize, rows: &[usize], values: &[f64]) {
        let mark = self.mark_in(column);
        self.columns[column].cells.set_numbers(rows, values, mark);
        self.types[column] = None;
    }

    /// The given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Self {
        let pick = |column: &Column| Column { name: column.name.clone(), cells: column.cells.select(rows) };
        self.with_rows(self.columns.iter().map(pick).collect(), rows)
    }

    /// The table in parts that are quick to work on, from the top. A table with no rows is one part.
    pub fn batches(&self) -> impl ExactSizeIterator<Item = Self> {
        let size = crate::formats::batch_rows(self.columns.len());
        let batch = move |start: usize| self.select(&Vec::from_iter(start..self.rows().min(start + size)));
        (0..self.rows().max(1)).step_by(size).map(batch)
    }

    /// A table like this one with other cells. Messages about row i point to `origins[i]`.
    pub(crate) fn with_rows(&self, columns: Vec<Column>, origins: &[usize]) -> Self {
        let lines = origins.iter().map(|&row| self.lines[row]).collect();
        let (source, places, options) = (self.source.clone(), self.places.clone(), self.options.clone());
        Self { source, columns, places, types: self.types.clone(), lines, options, decimal: self.decimal }
    }

    /// A row's number in its file.
    pub fn line(&self, row: usize) -> usize {
        self.lines[row] as usize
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
        Error::Cell { table: self.source.clone(), row: self.line(row), column: name.clone(), problem }
    }
}

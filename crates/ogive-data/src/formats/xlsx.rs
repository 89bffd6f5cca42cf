//! Excel workbooks.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Write};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use rust_xlsxwriter::{Format, Workbook, Worksheet, XlsxError};

use super::grid::Rows;
use super::{Batches, Fault};
use crate::values::push_number;
use crate::{DecimalMark, ReadOptions, Table, Texts, Values, limits};

const MOST_ROWS: usize = 1_048_575;
const MOST_COLUMNS: usize = 16_384;
/// Excel's day numbers for 1970-01-01, and for 1900-03-01, before which its calendar is wrong.
const UNIX_EPOCH: f64 = 25_569.0;
const FIRST_DAY: f64 = 61.0;
const MIDNIGHT: &str = " 00:00:00";

/// The filled cells of one sheet, row by row. A far stray cell costs no more than a near one.
pub struct Sheet {
    texts: Texts,
    /// Each cell's row and column, and whether it is a date.
    places: Vec<(u32, u32, bool)>,
    /// The columns in use, and whether any of their dates has a time of day.
    columns: BTreeMap<u32, bool>,
    next: usize,
}

impl Sheet {
    /// The named sheet, or else the first visible one that has cells.
    pub fn read(file: File, options: &ReadOptions) -> Result<Self, Fault> {
        let mut archive = zip::ZipArchive::new(BufReader::new(file))?;
        let sizes = (0..archive.len()).map(|at| archive.by_index_raw(at).map_or(0, |entry| entry.size()));
        limits::check(0, 0, sizes.fold(0, u64::saturating_add))?;
        let mut workbook = Xlsx::new(archive.into_inner()).map_err(|cause| {
            format!("this zip file is not an .xlsx workbook ({cause}). Unpack it, or save as .xlsx")
        })?;
        let sheets = workbook.sheets_metadata().to_vec();
        let is_wanted = |sheet: &&calamine::Sheet| match &options.sheet {
            Some(name) => sheet.name.to_lowercase() == name.to_lowercase(),
            None => sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible,
        };
        for sheet in sheets.iter().filter(is_wanted) {
            let found = Self::cells(&mut workbook, &sheet.name, options.decimal.unwrap_or(DecimalMark::Point))?;
            if !found.places.is_empty() {
                return Ok(found);
            }
        }
        let names: Vec<_> = sheets.iter().map(|sheet| format!("'{}'", sheet.name)).collect();
        let wanted = options.sheet.as_ref().map_or("visible sheet".into(), |name| format!("sheet '{name}'"));
        Err(format!("there is no {wanted} with any cells. The sheets are {}", names.join(", ")).into())
    }

    fn cells(workbook: &mut Xlsx<BufReader<File>>, name: &str, mark: DecimalMark) -> Result<Self, Fault> {
        let mut sheet = Self { texts: Texts::default(), places: Vec::new(), columns: BTreeMap::new(), next: 0 };
        let (mut cells, mut text) = (workbook.worksheet_cells_reader(name)?, String::new());
        while let Some(cell) = cells.next_cell()? {
            text.clear();
            let is_date = spell(cell.get_value(), mark, &mut text);
            if text.is_empty() {
                continue;
            }
            let (row, column) = cell.get_position();
            if sheet.places.last().is_some_and(|last| (last.0, last.1) >= (row, column)) {
                return Err("the sheet's cells are out of order. Open it and save it again".into());
            }
            *sheet.columns.entry(column).or_default() |= is_date && !text.ends_with(MIDNIGHT);
            sheet.texts.push(&text);
            sheet.places.push((row, column, is_date));
            limits::check(sheet.places.len() as u64, 1, sheet.texts.bytes() as u64)?;
        }
        Ok(sheet)
    }
}

/// Appends a cell's text. Returns whether it is a date.
fn spell(value: &DataRef, mark: DecimalMark, out: &mut String) -> bool {
    match value {
        DataRef::Empty => {}
        DataRef::Int(value) => out.push_str(&value.to_string()),
        DataRef::Float(value) => push_number(*value, mark, out),
        DataRef::Bool(flag) => out.push_str(&flag.to_string()),
        DataRef::Error(error) => out.push_str(&error.to_string()),
        DataRef::SharedString(text) => out.push_str(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => out.push_str(text),
        DataRef::DateTime(time) if time.is_duration() => push_number(time.as_f64(), mark, out),
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let has_date = time.as_f64() >= 1.0;
            let date = if has_date { format!("{year:04}-{month:02}-{day:02} ") } else { String::new() };
            let fraction = if milli > 0 { format!(".{milli:03}") } else { String::new() };
            out.push_str(&format!("{date}{hour:02}:{minute:02}:{second:02}{fraction}"));
            return has_date;
        }
    }
    false
}

impl Rows for Sheet {
    const SHARES_DECIMAL_MARK: bool = false;

    fn next(&mut self, cells: &mut Texts) -> Result<Option<u32>, Fault> {
        let Some(&(row, ..)) = self.places.get(self.next) else { return Ok(None) };
        cells.clear();
        for (&column, &has_clocks) in &self.columns {
            match self.places.get(self.next) {
                Some(&(at_row, at_column, is_date)) if (at_row, at_column) == (row, column) => {
                    let text = self.texts.get(self.next);
                    cells.push(if is_date && !has_clocks { text.trim_end_matches(MIDNIGHT) } else { text });
                    self.next += 1;
                }
                _ => cells.push(""),
            }
        }
        Ok(Some(row.saturating_add(1)))
    }
}

/// Writes numbers, dates and flags as such. Text is never a formula.
pub fn write(out: &mut (dyn Write + Send), batches: &mut Batches) -> io::Result<()> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet_with_constant_memory().map_err(io::Error::other)?;
    let mut rows = 0;
    for table in batches {
        let table = table?;
        if rows + table.rows() > MOST_ROWS || table.columns().len() > MOST_COLUMNS {
            return Err(io::Error::other(format!(
                "a sheet holds at most {MOST_ROWS} rows and {MOST_COLUMNS} columns. Use .csv or .parquet"
            )));
        }
        let typed = table.cell_types().into_iter().enumerate().map(|(at, cell_type)| table.values(at, cell_type));
        let values = typed.collect::<Result<Vec<_>, _>>().map_err(io::Error::other)?;
        write_batch(sheet, &table, &values, rows as u32).map_err(io::Error::other)?;
        rows += table.rows();
    }
    workbook.save_to_writer(out).map_err(io::Error::other)
}

fn write_batch(sheet: &mut Worksheet, table: &Table, values: &[Values], above: u32) -> Result<(), XlsxError> {
    let date = Format::new().set_num_format("yyyy-mm-dd");
    let time = Format::new().set_num_format("yyyy-mm-dd hh:mm:ss");
    if above == 0 {
        sheet.set_freeze_panes(1, 0)?;
        for (at, (column, values)) in (0..).zip(table.columns().iter().zip(values)) {
            let least = if matches!(values, Values::Times { .. }) { 19 } else { 11 };
            sheet.set_column_width(at, (column.name.chars().count() + 2).clamp(least, 40) as f64)?;
            sheet.write_string_with_format(0, at, &column.name, &Format::new().set_bold())?;
        }
    }
    for (line, row) in (above + 1..).zip(0..table.rows()) {
        for (at, (column, values)) in (0..).zip(table.columns().iter().zip(values)) {
            // What a sheet cannot hold exactly stays text: long integers, zones and early dates.
            let number = match values {
                Values::Numbers(numbers) => Some((numbers[row], None)).filter(|(value, _)| value.is_finite()),
                Values::Integers(integers) => {
                    integers[row].filter(|value| value.abs() < 10i128.pow(15)).map(|value| (value as f64, None))
                }
                Values::Dates(days) => days[row].map(|day| (day as f64 + UNIX_EPOCH, Some(&date))),
                Values::Times { nanoseconds, zoned: false } => nanoseconds[row]
                    .filter(|since| since % 1_000_000 == 0)
                    .map(|since| (since as f64 / 86_400e9 + UNIX_EPOCH, Some(&time))),
                _ => None,
            };
            match (number, values) {
                (Some((value, None)), _) => sheet.write_number(line, at, value)?,
                (Some((day, Some(format))), _) if day >= FIRST_DAY => {
                    sheet.write_number_with_format(line, at, day, format)?
                }
                (_, Values::Flags(flags)) if flags[row].is_some() => {
                    sheet.write_boolean(line, at, flags[row] == Some(true))?
                }
                _ => sheet.write_string(line, at, column.cells.text(row))?,
            };
        }
    }
    Ok(())
}

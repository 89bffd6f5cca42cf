//! Writing delimited text.

use std::io::{self, Write};
use std::path::Path;

use rayon::prelude::*;

use super::Table;
use crate::{DecimalMark, Error, Result, write_atomically};

/// Cells that one thread spells at a time.
const CHUNK_CELLS: usize = 1 << 15;

/// A kind of file that a table can be written to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Separated by commas, or by semicolons where the numbers have decimal commas.
    Csv,
    /// Separated by tabs.
    Tsv,
}

impl Format {
    /// The format that a file's extension asks for.
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            None | Some("csv" | "txt") => Ok(Self::Csv),
            Some("tsv" | "tab") => Ok(Self::Tsv),
            Some(other) => Err(Error::Usage(format!("cannot write a table as .{other}. Use .csv or .tsv"))),
        }
    }
}

impl Table {
    /// Writes the table whole or not at all, in the format of the path's extension.
    pub fn save(&self, path: &Path) -> Result<()> {
        let format = Format::of(path)?;
        write_atomically(path, |out| self.write(out, format))
    }

    /// Writes the header and every row.
    pub fn write(&self, out: &mut dyn Write, format: Format) -> io::Result<()> {
        let mark = self.decimal.unwrap_or(DecimalMark::Point);
        let separator = match (format, mark) {
            (Format::Tsv, _) => b'\t',
            (Format::Csv, DecimalMark::Comma) => b';',
            (Format::Csv, DecimalMark::Point) => b',',
        };
        let writer = || csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
        let finish = |writer: csv::Writer<Vec<u8>>| writer.into_inner().map_err(|failure| failure.into_error());
        let mut header = writer();
        header.write_record(self.columns.iter().map(|column| &column.name))?;
        out.write_all(&finish(header)?)?;

        let chunk = CHUNK_CELLS.div_ceil(self.columns.len().max(1));
        let spell = |&start: &usize| {
            let (mut lines, mut cell) = (writer(), String::new());
            for row in start..self.rows().min(start + chunk) {
                for column in &self.columns {
                    cell.clear();
                    column.cells.push_text(row, mark, &mut cell);
                    lines.write_field(&cell)?;
                }
                lines.write_record(None::<&[u8]>)?;
            }
            finish(lines)
        };
        let starts: Vec<usize> = (0..self.rows()).step_by(chunk).collect();
        for wave in starts.chunks(4 * rayon::current_num_threads()) {
            let parts: io::Result<Vec<_>> = wave.par_iter().map(spell).collect();
            parts?.iter().try_for_each(|bytes| out.write_all(bytes))?;
        }
        Ok(())
    }
}

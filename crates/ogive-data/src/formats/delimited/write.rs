//! Spelling rows as delimited text.

use std::io::{self, Write};

use rayon::prelude::*;

use crate::formats::{Batches, overlapped};
use crate::{DecimalMark, Table};

/// Cells that one thread spells at a time.
const CHUNK_CELLS: usize = 1 << 14;

/// Writes a header and every row. Without tabs, decimal commas call for semicolons.
pub fn write(out: &mut (dyn Write + Send), batches: &mut Batches, tabs: bool) -> io::Result<()> {
    let Some(first) = batches.next().transpose()? else { return Ok(()) };
    let mark = first.mark();
    let separator = match mark {
        _ if tabs => b'\t',
        DecimalMark::Comma => b';',
        DecimalMark::Point => b',',
    };
    let mut header = writer(separator);
    header.write_record(first.columns().iter().map(|column| &column.name))?;
    out.write_all(&finish(header)?)?;
    overlapped(std::iter::once(Ok(first)).chain(batches), |table| write_rows(out, table?.as_ref(), separator, mark))
        .collect()
}

pub fn write_rows(out: &mut dyn Write, table: &Table, separator: u8, mark: DecimalMark) -> io::Result<()> {
    let chunk = CHUNK_CELLS.div_ceil(table.columns().len().max(1));
    let spell = |&start: &usize| {
        let (mut lines, mut cell) = (writer(separator), String::new());
        for row in start..table.rows().min(start + chunk) {
            for column in table.columns() {
                cell.clear();
                column.cells.push_text(row, mark, &mut cell);
                lines.write_field(&cell)?;
            }
            lines.write_record(None::<&[u8]>)?;
        }
        finish(lines)
    };
    let starts: Vec<usize> = (0..table.rows()).step_by(chunk).collect();
    for wave in starts.chunks(8 * rayon::current_num_threads()) {
        let parts: io::Result<Vec<_>> = wave.par_iter().map(spell).collect();
        parts?.iter().try_for_each(|bytes| out.write_all(bytes))?;
    }
    Ok(())
}

fn writer(separator: u8) -> csv::Writer<Vec<u8>> {
    csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new())
}

fn finish(writer: csv::Writer<Vec<u8>>) -> io::Result<Vec<u8>> {
    writer.into_inner().map_err(|failure| failure.into_error())
}

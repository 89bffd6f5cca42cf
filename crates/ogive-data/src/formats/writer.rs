//! Writing a table, whole or not at all, in the format that a file's name asks for.

use std::borrow::Cow;
use std::io::{self, Seek, Write};
use std::path::Path;

use flate2::write::GzEncoder;

use super::{Batches, delimited, parquet, xlsx};
use crate::{Error, Result, Table, write_atomically};

/// A kind of file that a table can be written to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Separated by commas, or by semicolons where the numbers have decimal commas.
    Csv,
    /// Separated by tabs.
    Tsv,
    /// Apache Parquet.
    Parquet,
    /// An Excel workbook with one sheet.
    Xlsx,
}

impl Format {
    /// The format that a file's extension asks for, before any `.gz`.
    pub fn of(path: &Path) -> Result<Self> {
        let path = if is_gzip(path) { &path.with_extension("") } else { path };
        match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            None | Some("csv" | "txt") => Ok(Self::Csv),
            Some("tsv" | "tab") => Ok(Self::Tsv),
            Some("parquet" | "pq") => Ok(Self::Parquet),
            Some("xlsx") => Ok(Self::Xlsx),
            Some(other) => Err(Error::Usage(format!(
                "cannot write a table as .{other}. Use .csv, .tsv, .csv.gz, .parquet or .xlsx"
            ))),
        }
    }

    fn write(self, out: &mut (dyn Write + Send), batches: &mut Batches) -> io::Result<()> {
        match self {
            Self::Csv | Self::Tsv => delimited::write(out, batches, self == Self::Tsv),
            Self::Parquet => parquet::write(out, batches),
            Self::Xlsx => xlsx::write(out, batches),
        }
    }
}

fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

fn write_to(path: &Path, batches: &mut Batches) -> Result<()> {
    if path == Path::new("-") {
        let mut out = io::stdout();
        let written = Format::Csv.write(&mut out, batches).and_then(|()| out.flush());
        return written.map_err(|cause| Error::Write { path: "standard output".into(), cause });
    }
    let format = Format::of(path)?;
    write_atomically(path, |out| {
        if !is_gzip(path) {
            return format.write(out, batches);
        }
        let mut packed = GzEncoder::new(out, flate2::Compression::new(3));
        format.write(&mut packed, batches)?;
        packed.finish().map(drop)
    })
}

/// Prints nothing unless every batch succeeds. What does not fit in memory waits in a temporary file.
fn print_when_complete(batches: &mut Batches) -> Result<()> {
    let mut held = tempfile::spooled_tempfile(8 << 20);
    let written = Format::Csv.write(&mut held, batches).and_then(|()| held.rewind());
    written.map_err(|cause| Error::Write { path: format!("a file in {}", std::env::temp_dir().display()), cause })?;
    let mut out = io::stdout().lock();
    let printed = io::copy(&mut io::BufReader::with_capacity(1 << 16, held), &mut out).and_then(|_| out.flush());
    printed.map_err(|cause| Error::Write { path: "standard output".into(), cause })
}

/// Writes tables with the same columns, one below the other, holding one at a time.
///
/// The path `-` is standard output, which gets CSV. A failure leaves any earlier file as it was. With
/// `hold_back` it also leaves standard output empty, which matters where a late batch may be refused.
pub fn write_tables<E: From<Error>>(
    path: &Path,
    tables: impl Iterator<Item = std::result::Result<Table, E>>,
    hold_back: bool,
) -> std::result::Result<(), E> {
    let mut failure = None;
    let mut batches = tables.map(|table| {
        table.map(Cow::Owned).map_err(|cause| {
            failure = Some(cause);
            io::Error::other("a batch failed")
        })
    });
    let written = if hold_back && path == Path::new("-") {
        print_when_complete(&mut batches)
    } else {
        write_to(path, &mut batches)
    };
    drop(batches);
    failure.map_or_else(|| Ok(written?), Err)
}

impl Table {
    /// Writes the table whole or not at all, in the format of the path's extension. `-` is standard output.
    pub fn save(&self, path: &Path) -> Result<()> {
        write_to(path, &mut std::iter::once(Ok(Cow::Borrowed(self))))
    }

    /// Writes the header and every row.
    pub fn write(&self, out: &mut (dyn Write + Send), format: Format) -> io::Result<()> {
        format.write(out, &mut std::iter::once(Ok(Cow::Borrowed(self))))
    }
}

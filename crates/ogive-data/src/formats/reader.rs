//! Opening a file of any format, which its first bytes name.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use flate2::read::MultiGzDecoder;

use super::grid::Grid;
use super::{Fault, Source, delimited, npy, parquet, xlsx};
use crate::{DateOrder, DecimalMark, Error, Result, Table, limits};

/// What a file cannot always say about itself.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// Values that stand for a blank, such as `-9999`.
    pub missing: Vec<String>,
    /// How to read `03/04/2024`.
    pub dates: Option<DateOrder>,
    /// How to read `1,234`.
    pub decimal: Option<DecimalMark>,
    /// The encoding of text that has no byte-order mark, such as `windows-1252`, if it is not UTF-8.
    pub encoding: Option<String>,
    /// The sheet of a workbook, if it is not the first.
    pub sheet: Option<String>,
}

/// Reads a table in batches of rows, so that memory does not grow with the file.
///
/// It knows delimited text, Parquet, xlsx and npy, gzipped or not. The first batch may have no rows.
pub struct TableReader {
    name: String,
    source: Box<dyn Source>,
    started: bool,
    ended: bool,
}

impl TableReader {
    /// Opens a file, or standard input if the path is `-`.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        if path == Path::new("-") {
            return Self::new("standard input", Box::new(io::stdin()), None, options);
        }
        let name = path.display().to_string();
        let open = || {
            let file = File::open(path)?;
            let seekable = file.metadata()?.is_file().then(|| file.try_clone()).transpose()?;
            Ok((file, seekable))
        };
        let (file, seekable) = open().map_err(|cause| Error::Read { path: name.clone(), cause })?;
        Self::new(&name, Box::new(file), seekable, options)
    }

    fn new(name: &str, bytes: Box<dyn Read>, file: Option<File>, options: &ReadOptions) -> Result<Self> {
        let source = guarded(name, || open_source(name, bytes, file, options, true))?;
        Ok(Self { name: name.to_owned(), source, started: false, ended: false })
    }

    fn whole(mut self) -> Result<Table> {
        guarded(&self.name, || self.source.batch(true))
    }
}

impl Iterator for TableReader {
    type Item = Result<Table>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ended {
            return None;
        }
        let batch = guarded(&self.name, || self.source.batch(false));
        self.ended = !batch.as_ref().is_ok_and(|table| table.rows() > 0);
        let later = std::mem::replace(&mut self.started, true);
        (!(later && self.ended && batch.is_ok())).then_some(batch)
    }
}

impl Table {
    /// Reads a whole file in any format that [`TableReader`] knows, or standard input if the path is `-`.
    pub fn read(path: &Path, options: &ReadOptions) -> Result<Self> {
        if let Ok(found) = std::fs::metadata(path) {
            let too_large = |problem| Error::Table { table: path.display().to_string(), problem };
            limits::check(0, 0, found.len()).map_err(too_large)?;
        }
        TableReader::open(path, options)?.whole()
    }

    /// Reads the bytes of a file. `source` names them in messages.
    pub fn parse(source: &str, bytes: &[u8], options: &ReadOptions) -> Result<Self> {
        TableReader::new(source, Box::new(Cursor::new(bytes.to_vec())), None, options)?.whole()
    }
}

/// `file` holds the same bytes, where they can be read in any order.
fn open_source(
    name: &str,
    mut bytes: Box<dyn Read>,
    file: Option<File>,
    options: &ReadOptions,
    may_be_gzip: bool,
) -> std::result::Result<Box<dyn Source>, Fault> {
    let mut start = Vec::new();
    bytes.by_ref().take(6).read_to_end(&mut start)?;
    let bytes = Box::new(Cursor::new(start.clone()).chain(bytes));
    Ok(match start[..] {
        [0x1f, 0x8b, ..] if may_be_gzip => {
            open_source(name, Box::new(MultiGzDecoder::new(bytes)), None, options, false)?
        }
        [b'P', b'A', b'R', b'1', ..=0x1f, ..] => Box::new(parquet::Reader::new(name, seekable(bytes, file)?, options)?),
        [b'P', b'K', 3, 4, ..] => {
            Box::new(Grid::new(name, xlsx::Sheet::read(seekable(bytes, file)?, options)?, options)?)
        }
        [0x93, b'N', b'U', b'M', b'P', b'Y'] => Box::new(npy::Reader::new(name, bytes, options)?),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            return Err("this is an old or password-protected workbook. Save it as .xlsx, with no password".into());
        }
        _ => Box::new(Grid::new(name, delimited::Records::new(bytes, options)?, options)?),
    })
}

/// The file itself, or a temporary copy of a stream.
fn seekable(bytes: impl Read, file: Option<File>) -> std::result::Result<File, Fault> {
    let mut file = match file {
        Some(file) => file,
        None => {
            let mut copy = tempfile::tempfile()?;
            limits::check(0, 0, io::copy(&mut bytes.take(limits::MOST_BYTES + 1), &mut copy)?)?;
            copy
        }
    };
    file.rewind()?;
    Ok(file)
}

/// Names the file in any fault. The formats' libraries panic on some damaged files.
fn guarded<T>(name: &str, read: impl FnOnce() -> std::result::Result<T, Fault>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err("the file is damaged".into()));
    outcome.map_err(|fault| match fault.downcast::<Error>() {
        Ok(error) => *error,
        Err(fault) => match fault.downcast::<io::Error>() {
            Ok(cause) => Error::Read { path: name.to_owned(), cause: *cause },
            Err(fault) => Error::Table { table: name.to_owned(), problem: fault.to_string() },
        },
    })
}

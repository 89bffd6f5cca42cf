//! Reading delimited text.

use std::io::Read;
use std::path::Path;

use csv::StringRecord;

use super::{Cells, Column, Table, Texts};
use crate::values::agreed_mark;
use crate::{DateOrder, DecimalMark, Error, Result};

/// Rows that decide the separator and the header.
const SAMPLE_ROWS: usize = 200;
const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];

/// What a file cannot always say about itself.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// Values that stand for a blank, such as `-9999`.
    pub missing: Vec<String>,
    /// How to read `03/04/2024`.
    pub dates: Option<DateOrder>,
    /// How to read `1,234`.
    pub decimal: Option<DecimalMark>,
}

impl Table {
    /// Reads a file, or standard input if the path is `-`.
    pub fn read(path: &Path, options: &ReadOptions) -> Result<Self> {
        let mut bytes = Vec::new();
        let (source, outcome) = if path == Path::new("-") {
            ("standard input".to_owned(), std::io::stdin().read_to_end(&mut bytes))
        } else {
            (path.display().to_string(), std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)))
        };
        outcome.map_err(|cause| Error::Read { path: source.clone(), cause })?;
        Self::parse(&source, &bytes, options)
    }

    /// Reads delimited text: UTF-8, or UTF-16 with a byte-order mark.
    pub fn parse(source: &str, bytes: &[u8], options: &ReadOptions) -> Result<Self> {
        let fail = |problem: String| Error::Table { table: source.to_owned(), problem };
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        if malformed || text.contains('\0') {
            return Err(fail("this is not UTF-8 text. Save it as \"CSV UTF-8\"".into()));
        }
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(separator(&text))
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let mut next = |record: &mut StringRecord| loop {
            match reader.read_record(record) {
                Ok(true) if used_width(record) == 0 => continue,
                other => return other.map_err(|cause| fail(cause.to_string())),
            }
        };
        let (mut sample, mut record) = (Vec::new(), StringRecord::new());
        while sample.len() < SAMPLE_ROWS && next(&mut record)? {
            sample.push(record.clone());
        }
        let top = header_position(&sample).ok_or_else(|| fail("the file is empty".into()))?;
        let header = &sample[top];
        let (mut texts, mut lines) = (vec![Texts::default(); header.len()], Vec::new());
        let mut counter = LineCounter { text: text.as_bytes(), byte: 0, line: 1 };
        let mut add = |record: &StringRecord| {
            let line = counter.line_of(record);
            if record.len() < used_width(header) || used_width(record) > header.len() {
                let (found, wanted) = (record.len(), header.len());
                return Err(fail(format!(
                    "row {line} has {found} cells, and the header has {wanted}. Look there for a stray or missing \
                     separator or quote"
                )));
            }
            texts.iter_mut().enumerate().for_each(|(index, cells)| cells.push(record.get(index).unwrap_or("")));
            lines.push(line);
            Ok(())
        };
        sample[top + 1..].iter().try_for_each(&mut add)?;
        while next(&mut record)? {
            add(&record)?;
        }
        let decimal = options.decimal.or_else(|| agreed_mark(&texts));
        let columns = header
            .iter()
            .zip(texts)
            .filter(|(name, cells)| !name.is_empty() || cells.iter().any(|cell| !cell.is_empty()))
            .map(|(name, cells)| Column { name: name.to_owned(), cells: Cells::Text(cells) });
        Ok(Self { lines, options: options.clone(), decimal, ..Self::new(source, columns.collect())? })
    }
}

fn separator(text: &str) -> u8 {
    let end = text.match_indices('\n').nth(SAMPLE_ROWS).map_or(text.len(), |(at, _)| at);
    let sample = &text.as_bytes()[..end];
    let present: Vec<u8> = SEPARATORS.into_iter().filter(|symbol| sample.contains(symbol)).collect();
    if present.len() < 2 {
        return present.first().copied().unwrap_or(b',');
    }
    let sniffed = csv_nose::Sniffer::new().sniff_bytes(sample).map(|found| found.dialect.delimiter);
    sniffed.ok().filter(|symbol| present.contains(symbol)).unwrap_or(present[0])
}

/// The number of cells up to the last one that is not blank.
fn used_width(record: &StringRecord) -> usize {
    record.len() - record.iter().rev().take_while(|cell| cell.trim().is_empty()).count()
}

/// The first row that names most columns. Titles and notes above it are shorter.
fn header_position(sample: &[StringRecord]) -> Option<usize> {
    let usual = sample.get(sample.len() * 3 / 4)?.len();
    let widest = sample.iter().map(used_width).max()?.min(usual);
    let is_header = |record: &StringRecord| {
        let named = record.iter().skip(1).filter(|cell| !cell.trim().is_empty()).count() + 1;
        2 * named > widest && !(record[0].starts_with('#') && record.len() != usual)
    };
    Some(sample.iter().position(is_header).unwrap_or(0))
}

/// Line numbers for ascending records. The reader's own count starts before any skipped line ends.
struct LineCounter<'a> {
    text: &'a [u8],
    byte: usize,
    line: u32,
}

impl LineCounter<'_> {
    fn line_of(&mut self, record: &StringRecord) -> u32 {
        let start = record.position().map_or(self.byte, |position| position.byte() as usize);
        while self.byte < start || matches!(self.text.get(self.byte), Some(b'\r' | b'\n')) {
            let ends_line = match self.text[self.byte] {
                b'\r' => self.text.get(self.byte + 1) != Some(&b'\n'),
                other => other == b'\n',
            };
            self.line += u32::from(ends_line);
            self.byte += 1;
        }
        self.line
    }
}

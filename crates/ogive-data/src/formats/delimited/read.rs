//! Splitting text into rows of cells.

use std::io::{BufRead, BufReader, Cursor, Read};

use csv_core::ReadRecordResult;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::formats::Fault;
use crate::formats::grid::{Rows, SAMPLE_ROWS};
use crate::limits::MOST_ROW_BYTES;
use crate::{Error, ReadOptions, Texts};

const SEPARATORS: [u8; 4] = *b",;\t|";
const SAMPLE_BYTES: u64 = 1 << 16;

/// The records of a text file, numbered as a spreadsheet numbers them.
pub struct Records {
    input: BufReader<Box<dyn Read>>,
    parser: csv_core::Reader,
    line: u32,
    after_return: bool,
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Records {
    /// Decodes the text, and finds its separator.
    pub fn new(bytes: Box<dyn Read>, options: &ReadOptions) -> Result<Self, Fault> {
        let named = |label: &String| {
            let unknown = || Error::Usage(format!("'{label}' is not an encoding. Try windows-1252 or shift_jis"));
            Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(unknown)
        };
        let mut text = DecodeReaderBytesBuilder::new()
            .encoding(options.encoding.as_ref().map(named).transpose()?)
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes);
        let mut sample = Vec::new();
        text.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample)?;
        let separator = separator(&sample);
        Ok(Self::separated_by(separator, Cursor::new(sample).chain(text)))
    }

    pub fn separated_by(separator: u8, text: impl Read + 'static) -> Self {
        // With a last line end, only an open quote can leave a record unfinished.
        let input = BufReader::with_capacity(1 << 16, Box::new(text.chain(&b"\n"[..])) as Box<dyn Read>);
        let parser = csv_core::ReaderBuilder::new().delimiter(separator).build();
        Self { input, parser, line: 0, after_return: false, bytes: vec![0; 1024], ends: vec![0; 64] }
    }

    /// Counts the empty lines that come next. Returns whether a record follows them.
    fn skip_empty_lines(&mut self) -> Result<bool, Fault> {
        loop {
            let input = self.input.fill_buf()?;
            let (available, skipped) = (input.len(), input.iter().take_while(|b| matches!(b, b'\r' | b'\n')).count());
            for &byte in &input[..skipped] {
                self.line = self.line.saturating_add(u32::from(byte == b'\r' || !self.after_return));
                self.after_return = byte == b'\r';
            }
            self.input.consume(skipped);
            if available == 0 || skipped < available {
                return Ok(available > 0);
            }
        }
    }
}

impl Rows for Records {
    const SHARES_DECIMAL_MARK: bool = true;

    fn next(&mut self, cells: &mut Texts) -> Result<Option<u32>, Fault> {
        if !self.skip_empty_lines()? {
            return Ok(None);
        }
        self.line = self.line.saturating_add(1);
        let (line, mut read, mut written, mut ended) = (self.line, 0, 0, 0);
        let not_text = || {
            format!(
                "row {line} is not UTF-8 text. Save it as \"CSV UTF-8\", or pass its --encoding, such as windows-1252"
            )
        };
        loop {
            let input = self.input.fill_buf()?;
            if input.is_empty() {
                return Err(format!("row {line} opens a quote that is never closed").into());
            }
            let (outcome, taken, bytes, ends) =
                self.parser.read_record(input, &mut self.bytes[written..], &mut self.ends[ended..]);
            self.after_return = input[..taken].last() == Some(&b'\r');
            self.input.consume(taken);
            if self.bytes[written..][..bytes].contains(&0) {
                return Err(not_text().into());
            }
            (read, written, ended) = (read + taken, written + bytes, ended + ends);
            if read > MOST_ROW_BYTES {
                let most = MOST_ROW_BYTES >> 20;
                return Err(format!("row {line} is longer than the limit of {most} MiB. Look for an open quote").into());
            }
            match outcome {
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => self.bytes.resize(2 * self.bytes.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::Record | ReadRecordResult::End => break,
            }
        }
        cells.replace(&self.bytes[..written], &self.ends[..ended]).ok_or_else(not_text)?;
        Ok(Some(line))
    }
}

fn separator(start: &[u8]) -> u8 {
    let line_ends = (0..start.len()).filter(|&at| matches!(start[at], b'\n' | b'\r'));
    let whole_file = (start.len() as u64) < SAMPLE_BYTES && line_ends.clone().count() < SAMPLE_ROWS;
    let sample = &start[..line_ends.take(SAMPLE_ROWS).last().filter(|_| !whole_file).unwrap_or(start.len())];
    let present: Vec<u8> = SEPARATORS.into_iter().filter(|symbol| sample.contains(symbol)).collect();
    if present.len() < 2 {
        return present.first().copied().unwrap_or(b',');
    }
    let sniffed = csv_nose::Sniffer::new().sniff_bytes(sample).map(|found| found.dialect.delimiter);
    sniffed.ok().filter(|symbol| present.contains(symbol)).unwrap_or(present[0])
}

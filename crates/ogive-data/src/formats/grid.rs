//! Finding the table in rows that a person laid out: below any title, and without the empty rows.

use std::collections::VecDeque;

use super::{Fault, Source, batch_rows};
use crate::values::{agreed_mark, agreed_order};
use crate::{Cells, Column, DecimalMark, ReadOptions, Table, Texts, limits};

/// Rows that decide the separator and the header.
pub const SAMPLE_ROWS: usize = 200;
const TOTALS: [&str; 4] = ["total", "totals", "grand total", "sum"];

/// The rows of a text file or a sheet.
pub trait Rows {
    /// Whether one decimal mark serves every column. A sheet spells only its text cells as the user did.
    const SHARES_DECIMAL_MARK: bool;

    /// Replaces `cells` with the next row's, and gives that row's number.
    fn next(&mut self, cells: &mut Texts) -> Result<Option<u32>, Fault>;
}

pub struct Grid<R> {
    name: String,
    rows: R,
    header: Texts,
    /// Rows that were read to find the header.
    ahead: VecDeque<(u32, Texts)>,
    options: ReadOptions,
    decimal: Option<DecimalMark>,
    started: bool,
}

/// The cells of a batch, by column.
struct Batch {
    columns: Vec<Texts>,
    lines: Vec<u32>,
    bytes: u64,
}

impl<R: Rows> Grid<R> {
    pub fn new(name: &str, mut rows: R, options: &ReadOptions) -> Result<Self, Fault> {
        let (mut ahead, mut cells) = (VecDeque::new(), Texts::default());
        while ahead.len() < SAMPLE_ROWS
            && let Some(line) = rows.next(&mut cells)?
        {
            limits::check(0, cells.len(), 0)?;
            if used_width(&cells) > 0 {
                ahead.push_back((line, cells.clone()));
            }
        }
        let top = header_position(&ahead.iter().map(|(_, cells)| cells).collect::<Vec<_>>());
        let (_, header) = ahead.drain(..=top.ok_or("the file is empty")?).next_back().unwrap_or_default();
        let (options, decimal) = (options.clone(), options.decimal);
        Ok(Self { name: name.to_owned(), rows, header, ahead, options, decimal, started: false })
    }

    /// Adds rows until the batch has `wanted`. Returns whether the file has ended.
    fn extend(&mut self, batch: &mut Batch, wanted: usize) -> Result<bool, Fault> {
        let (width, least) = (self.header.len(), used_width(&self.header));
        let mut cells = Texts::default();
        while batch.lines.len() < wanted {
            let line = match self.ahead.pop_front() {
                Some((line, earlier)) => {
                    cells = earlier;
                    line
                }
                None => match self.rows.next(&mut cells)? {
                    Some(line) => line,
                    None => return Ok(true),
                },
            };
            let used = used_width(&cells);
            if used == 0 {
                continue;
            }
            if cells.len() < least || used > width {
                let found = cells.len();
                let advice = "Look there for a stray or missing separator or quote";
                return Err(format!("row {line} has {found} cells, and the header has {width}. {advice}").into());
            }
            let mut row = cells.iter();
            batch.columns.iter_mut().for_each(|column| column.push(row.next().unwrap_or("")));
            batch.lines.push(line);
            batch.bytes += cells.bytes() as u64;
            limits::check(batch.lines.len() as u64, width, batch.bytes)?;
        }
        Ok(false)
    }
}

impl<R: Rows> Source for Grid<R> {
    fn batch(&mut self, whole: bool) -> Result<Table, Fault> {
        let mut batch = Batch { columns: vec![Texts::default(); self.header.len()], lines: Vec::new(), bytes: 0 };
        let mut ended = self.extend(&mut batch, if whole { usize::MAX } else { batch_rows(self.header.len()) })?;
        // A batch grows until some date shows whether days or months come first, for all that follow.
        while !ended
            && self.options.dates.is_none()
            && let Some(order) = agreed_order(&batch.columns)
        {
            self.options.dates = order;
            if order.is_none() {
                let twice = 2 * batch.lines.len();
                ended = self.extend(&mut batch, twice)?;
            }
        }
        if ended {
            refuse_totals(&batch)?;
        }
        if R::SHARES_DECIMAL_MARK {
            self.decimal = self.decimal.or_else(|| agreed_mark(&batch.columns));
        }
        let is_all = !std::mem::replace(&mut self.started, true) && ended;
        let columns = (self.header.iter().zip(batch.columns))
            .filter(|(name, cells)| !(is_all && name.is_empty() && cells.bytes() == 0))
            .map(|(name, cells)| Column { name: name.to_owned(), cells: Cells::Text(cells) });
        let mut table = Table::new(&self.name, columns.collect())?.with_options(&self.options).with_lines(batch.lines);
        table.decimal = self.decimal;
        Ok(table)
    }
}

/// The number of cells up to the last one that is not blank.
fn used_width(cells: &Texts) -> usize {
    (0..cells.len()).rfind(|&at| !cells.get(at).trim().is_empty()).map_or(0, |last| last + 1)
}

/// The first row that names most columns. Titles and notes above it are shorter.
fn header_position(sample: &[&Texts]) -> Option<usize> {
    let usual = sample.get(sample.len() * 3 / 4)?.len();
    let widest = sample.iter().map(|cells| used_width(cells)).max()?.min(usual);
    let is_header = |cells: &&Texts| {
        let named = cells.iter().skip(1).filter(|cell| !cell.trim().is_empty()).count() + 1;
        2 * named > widest && !(cells.get(0).starts_with('#') && cells.len() != usual)
    };
    Some(sample.iter().position(is_header).unwrap_or(0))
}

/// A last row of sums would pass for one more observation.
fn refuse_totals(batch: &Batch) -> Result<(), Fault> {
    let Some((line, above)) = batch.lines.split_last() else { return Ok(()) };
    let Some(cells) = batch.columns.iter().find(|cells| !cells.get(above.len()).trim().is_empty()) else {
        return Ok(());
    };
    let label = cells.get(above.len()).trim();
    let is_total = TOTALS.iter().any(|total| label.trim_end_matches(':').eq_ignore_ascii_case(total));
    if is_total && !above.is_empty() && cells.iter().filter(|cell| cell.trim() == label).count() == 1 {
        return Err(format!("row {line} starts with '{label}', so it seems to hold totals. Delete that row").into());
    }
    Ok(())
}

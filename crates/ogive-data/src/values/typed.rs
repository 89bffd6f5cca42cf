//! Columns with a type, as Parquet, NumPy, spreadsheets and data frames hold them.

use std::fmt::Write;

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};

use crate::{Cells, Column, DecimalMark, Result, Table, Texts};

const NANOSECONDS_PER_DAY: i128 = 86_400_000_000_000;

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellType {
    /// Nothing, so far.
    Blank,
    /// Anything, as it was written.
    Text,
    /// Floating-point numbers.
    Number,
    /// Whole numbers of 64 bits.
    Integer,
    /// `true` or `false`.
    Flag,
    /// Days.
    Date,
    /// Times, in UTC if `zoned`. They are `fine` if microseconds cannot hold them.
    Time { zoned: bool, fine: bool },
}

impl CellType {
    /// The narrowest type that holds the cells of both.
    pub(crate) fn widened(self, other: Self) -> Self {
        match (self, other) {
            (Self::Blank, any) | (any, Self::Blank) => any,
            (Self::Integer, Self::Number) | (Self::Number, Self::Integer) => Self::Number,
            (Self::Date, time @ Self::Time { zoned: false, .. })
            | (time @ Self::Time { zoned: false, .. }, Self::Date) => time,
            (Self::Time { zoned, fine }, Self::Time { zoned: also, fine: finer }) if zoned == also => {
                Self::Time { zoned, fine: fine || finer }
            }
            _ if self == other => self,
            _ => Self::Text,
        }
    }
}

/// A column's values. None, NaN and empty text are blanks.
#[derive(Clone, Debug)]
pub enum Values {
    /// Text, which stays text even where it looks like numbers.
    Texts(Texts),
    /// Floating-point numbers.
    Numbers(Vec<f64>),
    /// Whole numbers.
    Integers(Vec<Option<i128>>),
    /// `true` or `false`.
    Flags(Vec<Option<bool>>),
    /// Days since 1970 began.
    Dates(Vec<Option<i64>>),
    /// Nanoseconds since 1970 began, in UTC if `zoned`.
    Times { nanoseconds: Vec<Option<i128>>, zoned: bool },
}

impl Values {
    /// None if a date lies outside the calendar.
    fn into_cells(self) -> Option<(Cells, CellType)> {
        Some(match self {
            Self::Texts(texts) => (Cells::Text(texts), CellType::Text),
            Self::Numbers(numbers) => (Cells::Numbers(numbers), CellType::Number),
            Self::Integers(integers) => {
                let largest = integers.iter().flatten().map(|value| value.abs()).max().unwrap_or(0);
                let cells = if largest < 1 << 53 {
                    Cells::Numbers(integers.iter().map(|value| value.map_or(f64::NAN, |value| value as f64)).collect())
                } else {
                    spelled(integers, |value, out| write!(out, "{value}").ok())?
                };
                (cells, if largest > i64::MAX.into() { CellType::Text } else { CellType::Integer })
            }
            Self::Flags(flags) => match flags.iter().copied().collect() {
                Some(flags) => (Cells::Flags(flags), CellType::Flag),
                None => (spelled(flags, |flag, out| write!(out, "{flag}").ok())?, CellType::Flag),
            },
            Self::Dates(days) => {
                let spell = |day: i64, out: &mut String| {
                    write!(out, "{}", clock(i128::from(day) * NANOSECONDS_PER_DAY)?.date()).ok()
                };
                (spelled(days, spell)?, CellType::Date)
            }
            Self::Times { nanoseconds, zoned } => {
                let (fine, zone) = (is_fine(nanoseconds.iter().flatten().copied()), if zoned { "Z" } else { "" });
                let spell = |since, out: &mut String| write!(out, "{}{zone}", clock(since)?).ok();
                (spelled(nanoseconds, spell)?, CellType::Time { zoned, fine })
            }
        })
    }
}

fn clock(nanoseconds: i128) -> Option<DateTime> {
    date(1970, 1, 1).at(0, 0, 0, 0).checked_add(SignedDuration::try_from_nanos_i128(nanoseconds)?).ok()
}

fn is_fine(mut nanoseconds: impl Iterator<Item = i128>) -> bool {
    nanoseconds.any(|since| since % 1000 != 0)
}

fn spelled<T>(values: Vec<Option<T>>, spell: impl Fn(T, &mut String) -> Option<()>) -> Option<Cells> {
    let (mut texts, mut text) = (Texts::default(), String::new());
    for value in values {
        text.clear();
        value.map_or(Some(()), |value| spell(value, &mut text))?;
        texts.push(&text);
    }
    Some(Cells::Text(texts))
}

/// The type of a cell that is not a date. Codes such as `007`, `+44` and very long digits are text.
fn type_of(text: &str, mark: Option<DecimalMark>) -> CellType {
    let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
    if matches!(digits, [b'0', b'0'..=b'9', ..] | [b'+', ..]) {
        CellType::Text
    } else if digits.iter().all(u8::is_ascii_digit) {
        if text.parse::<i64>().is_ok() { CellType::Integer } else { CellType::Text }
    } else if text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false") {
        CellType::Flag
    } else if mark.map_or_else(|| text.parse().ok(), |mark| mark.parse(text)).is_some_and(|value| value.abs() <= 1e100)
    {
        CellType::Number
    } else {
        CellType::Text
    }
}

impl Table {
    /// A table of named, typed columns. `source` names it in messages.
    pub fn of_values(source: &str, columns: Vec<(String, Values)>) -> Result<Self> {
        let (mut named, mut types) = (Vec::new(), Vec::new());
        for (name, values) in columns {
            let problem = format!("column '{name}' has a date beyond the year 9999");
            let (cells, cell_type) =
                values.into_cells().ok_or_else(|| crate::Error::Table { table: source.to_owned(), problem })?;
            named.push(Column { name, cells });
            types.push(Some(cell_type));
        }
        let mut table = Self::new(source, named)?;
        table.types = types;
        Ok(table)
    }

    /// Whether every column's type is known without looking at its cells.
    pub(crate) fn is_typed(&self) -> bool {
        let is_known = |(column, declared): (&Column, &Option<CellType>)| match declared {
            Some(CellType::Time { fine, .. }) => *fine,
            _ => declared.is_some() || !matches!(column.cells, Cells::Text(_)),
        };
        self.columns().iter().zip(&self.types).all(is_known)
    }

    /// Each column's type: the one that it came with, or else the narrowest that loses no cell.
    pub fn cell_types(&self) -> Vec<CellType> {
        (0..self.columns().len()).map(|column| self.types[column].unwrap_or_else(|| self.found_type(column))).collect()
    }

    fn found_type(&self, column: usize) -> CellType {
        let texts = match &self.columns()[column].cells {
            Cells::Numbers(_) => return CellType::Number,
            Cells::Flags(_) => return CellType::Flag,
            Cells::Text(texts) => texts,
        };
        let filled = texts.iter().filter(|text| !self.is_blank(text));
        match filled.fold(CellType::Blank, |so_far, text| so_far.widened(type_of(text.trim(), self.decimal))) {
            CellType::Text if self.starts_with_time(column) => {}
            CellType::Blank if texts.bytes() > 0 => return CellType::Text,
            found => return found,
        }
        let Ok(times) = self.times(column) else { return CellType::Text };
        let moments = times.moments.iter().flatten();
        let zoned = moments.clone().any(|moment| moment.offset.is_some());
        if !zoned && moments.clone().all(|moment| moment.nanoseconds() % NANOSECONDS_PER_DAY == 0) {
            return CellType::Date;
        }
        CellType::Time { zoned, fine: is_fine(moments.map(|moment| moment.nanoseconds())) }
    }

    /// A column's values as the given type.
    pub fn values(&self, column: usize, cell_type: CellType) -> Result<Values> {
        let cells = &self.columns()[column].cells;
        let texts = (0..self.rows()).map(|row| cells.text(row));
        let nanoseconds = || {
            let moments = self.times(column)?.moments;
            Ok::<_, crate::Error>(moments.into_iter().map(|moment| Some(moment?.nanoseconds())))
        };
        Ok(match (cell_type, cells) {
            (CellType::Text, _) => Values::Texts(texts.collect()),
            (CellType::Blank | CellType::Number, Cells::Numbers(numbers)) => Values::Numbers(numbers.clone()),
            (CellType::Blank | CellType::Number, _) => {
                Values::Numbers(texts.map(|text| self.mark().parse(&text).unwrap_or(f64::NAN)).collect())
            }
            (CellType::Integer, _) => Values::Integers(texts.map(|text| text.trim().parse().ok()).collect()),
            (CellType::Flag, _) => Values::Flags(texts.map(|text| text.trim().to_lowercase().parse().ok()).collect()),
            (CellType::Date, _) => {
                Values::Dates(nanoseconds()?.map(|since| Some(since?.div_euclid(NANOSECONDS_PER_DAY) as i64)).collect())
            }
            (CellType::Time { zoned, .. }, _) => Values::Times { nanoseconds: nanoseconds()?.collect(), zoned },
        })
    }
}

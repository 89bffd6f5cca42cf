//! Dates and times in their common spellings.

use std::collections::BTreeMap;

use jiff::civil::{Date, DateTime};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;

use crate::{Error, Result, Table, Texts};

/// Which comes first in a date such as `03/04/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// 3 April.
    DayFirst,
    /// March 4.
    MonthFirst,
}

impl std::str::FromStr for DateOrder {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "day-first" => Ok(Self::DayFirst),
            "month-first" => Ok(Self::MonthFirst),
            _ => Err(Error::Usage(format!("'{name}' is not an order of dates. Use day-first or month-first"))),
        }
    }
}

const UNAMBIGUOUS: [&str; 18] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y-%m",
    "%Y/%m",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%B %d %Y",
    "%b %Y",
    "%B %Y",
    "%b-%Y",
    "%m/%Y",
    "%Y%m%d",
];
/// Too like numbers for one cell to show that they are times.
const COMPACT: [&str; 3] = ["%Y%m", "%Y%m%d%H", "%Y%m%d%H%M"];
/// Dots put the day first, unless the user says otherwise.
const DOTTED: [[&str; 2]; 2] = [["%d.%m.%Y", "%d.%m.%y"], ["%m.%d.%Y", "%m.%d.%y"]];
const DAY_FIRST: [&str; 4] = ["%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d-%m-%y"];
const MONTH_FIRST: [&str; 4] = ["%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%m-%d-%y"];
const CLOCKS: [&str; 6] = ["%H:%M:%S%.f", "%H:%M:%S%.3f", "%H:%M:%S%.6f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];
/// A literal zone means UTC.
const ZONES: [&str; 6] = ["", "Z", "%:z", "%z", " %z", " UTC"];

/// A time on the clock, with its offset from UTC if one was written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Moment {
    pub clock: DateTime,
    pub offset: Option<Offset>,
}

impl Moment {
    /// Nanoseconds since 1970 began, in UTC if the zone is known.
    pub fn nanoseconds(self) -> i128 {
        let since = self.clock.duration_since(jiff::civil::date(1970, 1, 1).at(0, 0, 0, 0));
        since.as_nanos() - i128::from(self.offset.map_or(0, Offset::seconds)) * 1_000_000_000
    }

    fn parse(format: &str, text: &str) -> Option<Self> {
        // With nothing between the fields, only their full widths tell them apart.
        if format.starts_with("%Y%m") && !format.contains(':') && text.len() != format.len() + 2 {
            return None;
        }
        let fields = BrokenDownTime::parse(format, text).ok()?;
        // A two-digit year must not pass for a year of the first century.
        let year = fields.year().filter(|&year| year >= 1000)?;
        let date = Date::new(year, fields.month()?, fields.day().unwrap_or(1)).ok()?;
        let offset = fields.offset().or(format.ends_with(['Z', 'C']).then_some(Offset::UTC));
        Some(Self { clock: date.to_datetime(fields.to_time().ok()?), offset })
    }

    pub fn format(self, format: &str) -> String {
        let mut fields = BrokenDownTime::from(self.clock);
        fields.set_offset(self.offset);
        fields.to_string(format).unwrap_or_default()
    }
}

/// Every spelling that starts with one of these dates.
fn formats<'a>(dates: impl IntoIterator<Item = &'a &'a str>) -> Vec<String> {
    let mut formats = Vec::new();
    for date in dates {
        formats.push(date.to_string());
        for joint in [" ", "T", ", "].into_iter().filter(|_| date.contains("%d") && !date.contains("%H")) {
            for zone in ZONES {
                formats.extend(CLOCKS.map(|clock| format!("{date}{joint}{clock}{zone}")));
            }
        }
    }
    formats
}

/// Whether these columns have dates such as `03/04/2024`, and if so, the order that any of them shows.
pub(crate) fn agreed_order(columns: &[Texts]) -> Option<Option<DateOrder>> {
    let day_and_month = |text: &str| {
        let mut parts = text.trim().splitn(3, ['/', '-']);
        let mut part = || parts.next()?.parse::<u8>().ok().filter(|part| (1..=31).contains(part));
        let found = (part()?, part()?);
        matches!(parts.next()?.bytes().take_while(u8::is_ascii_digit).count(), 2 | 4).then_some(found)
    };
    let dated =
        columns.iter().filter(|cells| cells.iter().find(|cell| cell.len() > 5).and_then(day_and_month).is_some());
    let mut dates = dated.flat_map(Texts::iter).filter_map(day_and_month).peekable();
    dates.peek()?;
    Some(dates.find_map(|date| match date {
        (13.., _) => Some(DateOrder::DayFirst),
        (_, 13..) => Some(DateOrder::MonthFirst),
        _ => None,
    }))
}

/// A column of dates or times.
pub(crate) struct Times {
    /// None is a blank.
    pub moments: Vec<Option<Moment>>,
    formats: Vec<String>,
}

impl Times {
    /// The format that gives back most of the column's cells, so that new cells look like them.
    pub fn spelling(&self, table: &Table, column: usize) -> String {
        let cells = &table.columns()[column].cells;
        let rows = (0..self.moments.len()).step_by(self.moments.len() / 97 + 1);
        let sample: Vec<_> = rows.filter_map(|row| Some((self.moments[row]?, cells.text(row)))).collect();
        let fitting = self
            .formats
            .iter()
            .filter(|format| sample.iter().any(|(_, text)| Moment::parse(format, text.trim()).is_some()));
        let variants = fitting.flat_map(|format| {
            let short_date = format.replace("%d", "%-d").replace("%m", "%-m");
            let short_hour = |format: &str| format.replace("%H", "%-H").replace("%I", "%-I");
            [format.clone(), short_hour(format), short_hour(&short_date), short_date]
        });
        let misses =
            |format: &String| sample.iter().filter(|(moment, text)| moment.format(format) != text.trim()).count();
        variants.min_by_key(misses).unwrap_or_default()
    }

    /// Years of two digits are read as 1969 to 2068. This is the latest row, if that cuts the record where another
    /// stretch of the century is emptier.
    fn split_by_century(&self) -> Option<usize> {
        // The format that was used last stands first.
        self.formats.first().filter(|format| format.contains("%y"))?;
        let year = |row: usize| Some((self.moments[row]?.clock.year(), row));
        let years: BTreeMap<i16, usize> = (0..self.moments.len()).filter_map(year).collect();
        let ((first, _), (last, &row)) = (years.first_key_value()?, years.last_key_value()?);
        years.keys().zip(years.keys().skip(1)).any(|(year, next)| next - year > first + 100 - last).then_some(row)
    }

    /// `moment` in the given spelling, or in full if that would lose part of it.
    pub fn spell(moment: Moment, spelling: &str) -> String {
        let text = moment.format(spelling);
        if Moment::parse(spelling, &text) == Some(moment) {
            return text;
        }
        moment.format(if moment.offset.is_some() { "%Y-%m-%d %H:%M:%S%.f%:z" } else { "%Y-%m-%d %H:%M:%S%.f" })
    }
}

impl Table {
    /// Whether the column's first filled cell is a date.
    pub(crate) fn starts_with_time(&self, column: usize) -> bool {
        let cells = &self.columns()[column].cells;
        let first = (0..self.rows()).map(|row| cells.text(row)).find(|text| !self.is_blank(text));
        let formats = formats(UNAMBIGUOUS.iter().chain(DOTTED.as_flattened()).chain(&DAY_FIRST).chain(&MONTH_FIRST));
        first.is_some_and(|text| formats.iter().any(|format| Moment::parse(format, text.trim()).is_some()))
    }

    /// A column's times. Day and month may stand in either order, if only one order fits every row.
    pub(crate) fn times(&self, column: usize) -> Result<Times> {
        let dotted = &DOTTED[usize::from(self.options.dates == Some(DateOrder::MonthFirst))];
        let read = |dates: &[&str; 4]| {
            self.times_in(column, formats(UNAMBIGUOUS.iter().chain(&COMPACT).chain(dotted).chain(dates)))
        };
        let cells = &self.columns()[column].cells;
        let year_first = |row| cells.text(row).bytes().take(4).all(|byte| byte.is_ascii_digit());
        let outcome = match self.options.dates {
            Some(DateOrder::MonthFirst) => read(&MONTH_FIRST),
            None if !(0..self.rows()).all(year_first) => match (read(&DAY_FIRST), read(&MONTH_FIRST)) {
                (Ok(days), Ok(months)) => match days.moments.iter().zip(&months.moments).position(|(a, b)| a != b) {
                    None => Ok(days),
                    Some(row) => {
                        let problem = "is an ambiguous date. Pass --dates day-first or --dates month-first";
                        return Err(self.cell_error(row, column, problem));
                    }
                },
                (Err(days), Err(months)) => Err(days.max(months)),
                (days, months) => days.or(months),
            },
            _ => read(&DAY_FIRST),
        };
        let problem = "is not a date like the rest. Write it as 2024-03-31 or 2024-03-31 14:30";
        let times = outcome.map_err(|row| self.cell_error(row, column, problem))?;
        if let Some(row) = times.split_by_century() {
            return Err(self.cell_error(
                row,
                column,
                "has a year of two digits, whose century is unclear. Write all four",
            ));
        }
        let zoned = times.moments.iter().flatten().next().is_some_and(|first| first.offset.is_some());
        match times.moments.iter().position(|moment| moment.is_some_and(|moment| moment.offset.is_some() != zoned)) {
            Some(row) => {
                Err(self.cell_error(row, column, "mixes times with and without a zone. Give all or none a zone"))
            }
            None => Ok(times),
        }
    }

    /// Fails with the first row that fits no format.
    fn times_in(&self, column: usize, mut formats: Vec<String>) -> std::result::Result<Times, usize> {
        let cells = &self.columns()[column].cells;
        let mut parse = |row: usize| {
            let text = cells.text(row);
            let found =
                formats.iter().enumerate().find_map(|(at, format)| Some((at, Moment::parse(format, text.trim())?)));
            let (at, moment) = found.ok_or(row)?;
            formats[..=at].rotate_right(1);
            Ok(moment)
        };
        let moments = (0..self.rows()).map(|row| (!self.is_blank(&cells.text(row))).then(|| parse(row)).transpose());
        Ok(Times { moments: moments.collect::<std::result::Result<_, usize>>()?, formats })
    }
}

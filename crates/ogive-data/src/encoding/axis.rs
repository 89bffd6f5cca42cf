//! A column of positions: numbers, dates or times.

use std::borrow::Cow;
use std::collections::HashSet;

use jiff::{Span, SpanRelativeTo, Unit};
use serde::{Deserialize, Serialize};

use super::globe::Degrees;
use crate::{Error, Result, Table};

const NANOSECONDS_PER_DAY: f64 = 86_400e9;

/// A column that says where each row lies. Times become days since an origin.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Axis {
    /// The column's name.
    pub name: String,
    kind: Kind,
    /// Subtracted exactly, so that large time stamps keep their small differences. Seconds, for times.
    origin: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Number,
    LocalTime,
    ZonedTime,
    Degrees(Degrees),
}

/// A distance along an axis.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// In the units of a numeric column.
    Number(f64),
    /// On the calendar and the clock.
    Time(Span),
}

impl Step {
    /// The distance in encoded units. A month counts as a twelfth of a mean year.
    pub fn length(self) -> f64 {
        match self {
            Self::Number(length) => length,
            Self::Time(span) => {
                let months = 12.0 * f64::from(span.get_years()) + f64::from(span.get_months());
                let rest = span.years(0).months(0).total((Unit::Day, SpanRelativeTo::days_are_24_hours()));
                months * 365.25 / 12.0 + rest.unwrap_or(0.0)
            }
        }
    }
}

impl Axis {
    /// An axis of plain numbers.
    pub fn number(name: &str) -> Self {
        Self { name: name.to_owned(), kind: Kind::Number, origin: 0 }
    }

    /// Decides whether a column holds numbers or times.
    pub fn infer(table: &Table, name: &str) -> Result<Self> {
        let column = table.find(name)?;
        let axis = Self::number(&table.columns()[column].name);
        let text = |row| table.columns()[column].cells.text(row);
        let filled = (0..table.rows()).map(text).filter(|text| !table.is_blank(text));
        let digits = filled.clone().next().map_or(0, |first| first.trim().len());
        let is_compact_date = |text: Cow<str>| {
            text.trim().len() == digits && matches!(text.trim().get(..4).map(str::parse), Some(Ok(1800..2200)))
        };
        // A few counts or Unix times could pass for YYYYMM or YYYYMMDDHH by chance, but hardly a dozen different ones.
        let is_no_chance = || digits == 8 || filled.clone().collect::<HashSet<_>>().len() >= 12;
        let is_time = if table.share_of_numbers(column) < 0.5 {
            table.starts_with_time(column)
        } else {
            [6, 8, 10, 12].contains(&digits)
                && filled.clone().all(is_compact_date)
                && table.times(column).is_ok()
                && is_no_chance()
        };
        if is_time
            && let Some(first) = table.times(column)?.moments.iter().flatten().min_by_key(|moment| moment.nanoseconds())
        {
            let kind = if first.offset.is_some() { Kind::ZonedTime } else { Kind::LocalTime };
            return Ok(Self { kind, origin: first.nanoseconds().div_euclid(1_000_000_000) as i64, ..axis });
        }
        let integers: Option<Vec<i64>> = (0..table.rows()).map(|row| text(row).trim().parse().ok()).collect();
        let origin = integers.and_then(|values| values.into_iter().min()).filter(|&least| least > 1 << 50);
        Ok(Self { origin: origin.unwrap_or(0), ..axis })
    }

    /// Whether the column holds dates or times.
    pub fn is_time(&self) -> bool {
        matches!(self.kind, Kind::LocalTime | Kind::ZonedTime)
    }

    pub(super) fn is_local_time(&self) -> bool {
        self.kind == Kind::LocalTime
    }

    pub(super) fn on_globe(&mut self, degrees: Degrees) {
        self.kind = Kind::Degrees(degrees);
    }

    pub(crate) fn is_large_integer(&self) -> bool {
        !self.is_time() && self.origin != 0
    }

    /// Each row's position, with NaN for blanks.
    pub fn encode(&self, table: &Table) -> Result<Vec<f64>> {
        let column = table.find(&self.name)?;
        if let Kind::Degrees(degrees) = self.kind {
            return degrees.encode(table, column);
        }
        let origin = i128::from(self.origin);
        if !self.is_time() {
            let mut values = table.numbers(column)?;
            for (row, value) in values.iter_mut().enumerate().filter(|(_, value)| origin != 0 && !value.is_nan()) {
                let exact = table.columns()[column].cells.text(row).trim().parse::<i64>();
                *value = exact.map_or(*value - origin as f64, |exact| (i128::from(exact) - origin) as f64);
            }
            return Ok(values);
        }
        let moments = table.times(column)?.moments;
        let zoned = self.kind == Kind::ZonedTime;
        if let Some(row) =
            moments.iter().position(|moment| moment.is_some_and(|moment| moment.offset.is_some() != zoned))
        {
            let problem = if zoned {
                "has no zone, and the model's times do"
            } else {
                "has a zone, and the model's times do not"
            };
            return Err(table.cell_error(row, column, problem));
        }
        let days = |nanoseconds: i128| (nanoseconds - origin * 1_000_000_000) as f64 / NANOSECONDS_PER_DAY;
        Ok(moments.iter().map(|moment| moment.map_or(f64::NAN, |moment| days(moment.nanoseconds()))).collect())
    }

    /// The column's own value at a position: seconds since 1970, for times.
    pub fn decode(&self, position: f64) -> f64 {
        match self.kind {
            Kind::Number => self.origin as f64 + position,
            Kind::LocalTime | Kind::ZonedTime => self.origin as f64 + position * 86_400.0,
            Kind::Degrees(degrees) => degrees.decode(position),
        }
    }

    /// Reads a distance such as `0.5` for numbers, or `15min`, `1h`, `3d` or `1mo` for times.
    pub fn step(&self, text: &str) -> Result<Step> {
        let (step, example) = if self.is_time() {
            (text.to_lowercase().parse().ok().map(Step::Time), "times. Use a span such as 15min, 1h, 3d, 1w or 1mo")
        } else {
            (text.parse().ok().map(Step::Number), "numbers. Use a positive number")
        };
        if self.is_time() && text.ends_with('M') {
            return Err(Error::Usage(format!("'{text}' could be minutes or months. End it with 'min' or 'mo'")));
        }
        let step = step.filter(|step| step.length() > 0.0 && step.length().is_finite());
        step.ok_or_else(|| Error::Usage(format!("'{text}' does not suit '{}', which holds {example}", self.name)))
    }

    /// A distance in words.
    pub fn describe(&self, length: f64) -> String {
        let short = |value: f64| format!("{value:.3e}").parse::<f64>().unwrap_or(value);
        if !self.is_time() {
            return short(length).to_string();
        }
        let units = [("days", 1.0), ("hours", 24.0), ("minutes", 1440.0), ("seconds", 86_400.0)];
        let (unit, per_day) = units.into_iter().find(|(_, per_day)| length * per_day >= 1.5).unwrap_or(units[3]);
        format!("{} {unit}", short(length * per_day))
    }
}

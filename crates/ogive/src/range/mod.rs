//! The values that a target can take.
//!
//! Models know only the real line. A [`Warp`] maps that line onto a [`Range`]: observations go in
//! through its inverse, and each [`Predictive`](crate::Predictive) carries it back out.

mod infer;
mod latent;
mod shape;
mod targets;
mod warp;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;
pub use targets::StatedRange;
pub(crate) use targets::Warps;
pub(crate) use warp::Warp;

/// The values that a target can take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Range {
    /// Any number.
    #[default]
    Real,
    /// Above zero, and never zero itself.
    Positive,
    /// 0, 1, 2 and so on.
    Count,
    /// From `low` to `high`, where either may be infinite. A bound may have a probability of its own.
    Between {
        /// The least value.
        low: f64,
        /// The greatest value.
        high: f64,
    },
}

impl Range {
    /// Zero or more, like rain.
    pub const NON_NEGATIVE: Self = Self::Between { low: 0.0, high: f64::INFINITY };

    /// Whether a target can have this value.
    pub fn contains(self, y: f64) -> bool {
        match self {
            Self::Real => true,
            Self::Positive => y > 0.0,
            Self::Count => y >= 0.0 && y.fract() == 0.0,
            Self::Between { low, high } => (low..=high).contains(&y),
        }
    }

    /// The bounds that can have a probability of their own.
    pub(crate) fn bounds(self) -> (f64, f64) {
        match self {
            Self::Real | Self::Positive => (f64::NEG_INFINITY, f64::INFINITY),
            Self::Count => (0.0, f64::INFINITY),
            Self::Between { low, high } => (low, high),
        }
    }

    /// The range in words, to follow "is taken to be".
    pub(crate) fn words(self) -> String {
        match self {
            Self::Real => "any number".into(),
            Self::Positive => "above zero".into(),
            Self::Count => "a count".into(),
            Self::Between { low, high: f64::INFINITY } => format!("{low} or more"),
            Self::Between { low: f64::NEG_INFINITY, high } => format!("{high} or less"),
            Self::Between { low, high } => format!("from {low} to {high}"),
        }
    }
}

impl FromStr for Range {
    type Err = Error;

    /// Reads `real`, `positive`, `count` or `LO..HI`, where either bound may be left out.
    fn from_str(text: &str) -> Result<Self, Error> {
        let bound =
            |text: &str, absent: f64| if text.trim().is_empty() { Some(absent) } else { text.trim().parse().ok() };
        let between = || {
            let (low, high) = text.split_once("..")?;
            match (bound(low, f64::NEG_INFINITY)?, bound(high, f64::INFINITY)?) {
                (f64::NEG_INFINITY, f64::INFINITY) => Some(Self::Real),
                (low, high) => (low < high).then_some(Self::Between { low, high }),
            }
        };
        match text.trim().to_lowercase().as_str() {
            "real" => Ok(Self::Real),
            "positive" => Ok(Self::Positive),
            "count" => Ok(Self::Count),
            _ => between().ok_or_else(|| {
                Error::Usage(format!(
                    "'{text}' is not a range. Use real, positive, count, or bounds such as 0.. or 0..100"
                ))
            }),
        }
    }
}

impl fmt::Display for Range {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let bound = |value: f64| if value.is_finite() { value.to_string() } else { String::new() };
        match *self {
            Self::Real => out.write_str("real"),
            Self::Positive => out.write_str("positive"),
            Self::Count => out.write_str("count"),
            Self::Between { low, high } => write!(out, "{}..{}", bound(low), bound(high)),
        }
    }
}

impl TryFrom<String> for Range {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Range> for String {
    fn from(range: Range) -> Self {
        range.to_string()
    }
}

#[cfg(test)]
mod tests;

//! From a column's text to its values.

mod numbers;
mod sentinels;
mod times;
mod typed;

pub use numbers::DecimalMark;
pub(crate) use numbers::{agreed_mark, push_number};
pub use times::DateOrder;
pub(crate) use times::{Moment, Times, agreed_order};
pub use typed::{CellType, Values};

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use crate::Table;

const BLANKS: [&str; 11] = ["", "na", "n/a", "nan", "nat", "null", "none", "#n/a", "<na>", "-", "?"];

/// A cell without outer spaces, and with one spelling for accented and full-width characters.
pub(crate) fn normalised(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.trim().into() } else { text.trim().nfkc().collect::<String>().into() }
}

impl Table {
    /// Whether a cell's text stands for no value.
    pub(crate) fn is_blank(&self, text: &str) -> bool {
        let text = text.trim();
        BLANKS.iter().any(|blank| text.eq_ignore_ascii_case(blank))
            || self.options.missing.iter().any(|sentinel| sentinel == text)
    }
}

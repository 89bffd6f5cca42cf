//! Numbers as people write them: with either decimal mark, and with digits in groups.

use crate::{Cells, Error, Result, Table, Texts};

/// The sign between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

impl std::str::FromStr for DecimalMark {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "point" => Ok(Self::Point),
            "comma" => Ok(Self::Comma),
            _ => Err(Error::Usage(format!("'{name}' is not a decimal mark. Use point or comma"))),
        }
    }
}

impl DecimalMark {
    /// The decimal mark, and the mark between thousands that goes with it.
    fn symbols(self) -> (char, char) {
        match self {
            Self::Point => ('.', ','),
            Self::Comma => (',', '.'),
        }
    }

    pub(crate) fn parse(self, text: &str) -> Option<f64> {
        let text = text.trim();
        if self == Self::Point
            && let Ok(value) = text.parse()
        {
            return Some(value);
        }
        let (decimal, thousands) = self.symbols();
        if self == Self::Comma
            && !text.contains(thousands)
            && let Ok(value) = text.replacen(decimal, ".", 1).parse()
        {
            return Some(value);
        }
        let text = with_plain_sign_and_digits(text);
        let (whole, fraction) = text.split_once(decimal).unwrap_or((&text, ""));
        let groups: Vec<&str> = whole.split([thousands, ' ', '\'', '\u{a0}', '\u{202f}', '\u{2019}']).collect();
        let leading = groups[0].trim_start_matches(['-', '+']);
        let grouped = (1..=3).contains(&leading.len())
            && !leading.starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3);
        let point = if fraction.is_empty() { "" } else { "." };
        (groups.len() == 1 || grouped).then(|| format!("{}{point}{fraction}", groups.concat()).parse().ok())?
    }

    /// Whether `text` is a number with this mark and not with the other.
    fn is_shown_by(self, text: &str) -> bool {
        let other = if self == Self::Point { Self::Comma } else { Self::Point };
        let (decimal, thousands) = self.symbols();
        let may_show = text.contains(decimal) || text.matches(thousands).count() > 1;
        may_show && self.parse(text).is_some() && other.parse(text).is_none()
    }
}

/// `-5` for `−５`, and for the `(5)` and `5-` of accounts.
fn with_plain_sign_and_digits(text: &str) -> String {
    let plain = |symbol: char| match symbol {
        '\u{2212}' => '-',
        '！'..='～' => char::from((u32::from(symbol) - 0xfee0) as u8),
        _ => symbol,
    };
    let text: String = text.chars().map(plain).collect();
    let size = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).or(text.strip_suffix('-'));
    size.filter(|size| size.starts_with(|symbol: char| symbol.is_ascii_digit()))
        .map(|size| format!("-{size}"))
        .unwrap_or(text)
}

/// The one decimal mark that these columns show, if they have any comma.
pub(crate) fn agreed_mark(columns: &[Texts]) -> Option<DecimalMark> {
    if !columns.iter().any(|cells| cells.contains(',')) {
        return None;
    }
    let shown = |mark: DecimalMark| columns.iter().flat_map(Texts::iter).any(|cell| mark.is_shown_by(cell));
    match (shown(DecimalMark::Point), shown(DecimalMark::Comma)) {
        (true, false) => Some(DecimalMark::Point),
        (false, true) => Some(DecimalMark::Comma),
        _ => None,
    }
}

/// Appends the shortest text that reads back as `value`. NaN is a blank.
pub(crate) fn push_number(value: f64, mark: DecimalMark, out: &mut String) {
    if value.is_nan() {
        return;
    }
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format(value + 0.0);
    let text = text.strip_suffix(".0").unwrap_or(text);
    match mark {
        DecimalMark::Point => out.push_str(text),
        DecimalMark::Comma => out.push_str(&text.replace('.', ",")),
    }
}

impl Table {
    /// A column's numbers, with NaN for blanks. Text and infinities are errors.
    pub fn numbers(&self, column: usize) -> Result<Vec<f64>> {
        let mut values = match &self.columns()[column].cells {
            Cells::Numbers(values) => values.clone(),
            Cells::Flags(flags) => flags.iter().map(|&flag| f64::from(flag)).collect(),
            Cells::Text(texts) => {
                self.parse_numbers(column, texts).or_else(|error| self.parse_flags(texts).ok_or(error))?
            }
        };
        for sentinel in self.options.missing.iter().filter_map(|text| text.parse::<f64>().ok()) {
            // A file may have stored it in single precision.
            let spellings = [sentinel, f64::from(sentinel as f32)];
            values.iter_mut().filter(|value| spellings.contains(value)).for_each(|value| *value = f64::NAN);
        }
        // Squares and their sums must stay finite.
        match values.iter().position(|value| value.abs() > 1e100) {
            Some(row) => {
                Err(self.cell_error(row, column, "is infinite, or beyond 1e100. Correct it, or leave it blank"))
            }
            None => Ok(values),
        }
    }

    /// The share of a column's filled cells that are numbers.
    pub(crate) fn share_of_numbers(&self, column: usize) -> f64 {
        let Cells::Text(texts) = &self.columns()[column].cells else { return 1.0 };
        let is_number =
            |text: &&str| DecimalMark::Point.parse(text).or_else(|| DecimalMark::Comma.parse(text)).is_some();
        let filled = texts.iter().filter(|text| !self.is_blank(text)).take(1000);
        match filled.clone().count() {
            0 => 1.0,
            count => filled.filter(is_number).count() as f64 / count as f64,
        }
    }

    /// One for yes and zero for no, if the column holds nothing else.
    fn parse_flags(&self, texts: &Texts) -> Option<Vec<f64>> {
        let parse = |text: &str| match text.trim().to_lowercase().as_str() {
            "true" | "yes" => Some(1.0),
            "false" | "no" => Some(0.0),
            _ => self.is_blank(text).then_some(f64::NAN),
        };
        texts.iter().map(parse).collect()
    }

    fn parse_numbers(&self, column: usize, texts: &Texts) -> Result<Vec<f64>> {
        let mark = self.known_mark(texts);
        let parse = |(row, text): (usize, &str)| match mark.unwrap_or(DecimalMark::Point).parse(text) {
            Some(_) if mark.is_none() && text.contains(',') => Err(self.cell_error(
                row,
                column,
                "is ambiguous: its comma may mark decimals or thousands. Pass --decimal comma or --decimal point",
            )),
            Some(value) => Ok(value),
            None if self.is_blank(text) => Ok(f64::NAN),
            None => Err(self.cell_error(row, column, "is not a number. Correct it, or name it with --missing")),
        };
        texts.iter().enumerate().map(parse).collect()
    }
}

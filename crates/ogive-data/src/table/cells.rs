//! The storage of one column.

use std::borrow::Cow;

use crate::DecimalMark;
use crate::values::push_number;

/// Many short strings in one buffer.
#[derive(Clone, Debug, Default)]
pub struct Texts {
    buffer: String,
    ends: Vec<usize>,
}

impl Texts {
    /// Adds a cell at the end.
    pub fn push(&mut self, text: &str) {
        self.buffer.push_str(text);
        self.ends.push(self.buffer.len());
    }

    /// The cell in a row.
    pub fn get(&self, row: usize) -> &str {
        &self.buffer[row.checked_sub(1).map_or(0, |above| self.ends[above])..self.ends[row]]
    }

    /// Every cell, from the top.
    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.ends.len()).map(|row| self.get(row))
    }

    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    /// The length of all the cells together.
    pub(crate) fn bytes(&self) -> usize {
        self.buffer.len()
    }

    pub(crate) fn clear(&mut self) {
        self.buffer.clear();
        self.ends.clear();
    }

    /// Takes the cells that end at these places in `bytes`. None if any is not UTF-8.
    pub(crate) fn replace(&mut self, bytes: &[u8], ends: &[usize]) -> Option<()> {
        let text = std::str::from_utf8(bytes).ok().filter(|text| ends.iter().all(|&end| text.is_char_boundary(end)))?;
        self.clear();
        self.buffer.push_str(text);
        self.ends.extend_from_slice(ends);
        Some(())
    }

    pub(crate) fn contains(&self, symbol: char) -> bool {
        self.buffer.contains(symbol)
    }
}

impl<T: AsRef<str>> FromIterator<T> for Texts {
    fn from_iter<I: IntoIterator<Item = T>>(cells: I) -> Self {
        let mut texts = Self::default();
        cells.into_iter().for_each(|cell| texts.push(cell.as_ref()));
        texts
    }
}

/// A column's cells.
#[derive(Clone, Debug)]
pub enum Cells {
    /// As written in a file.
    Text(Texts),
    /// Numbers, where NaN is a blank.
    Numbers(Vec<f64>),
    /// `true` or `false`.
    Flags(Vec<bool>),
}

impl Cells {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Text(texts) => texts.ends.len(),
            Self::Numbers(values) => values.len(),
            Self::Flags(flags) => flags.len(),
        }
    }

    /// A cell as text.
    pub fn text(&self, row: usize) -> Cow<'_, str> {
        if let Self::Text(texts) = self {
            return texts.get(row).into();
        }
        let mut text = String::new();
        self.push_text(row, DecimalMark::Point, &mut text);
        text.into()
    }

    pub(crate) fn push_text(&self, row: usize, mark: DecimalMark, out: &mut String) {
        match self {
            Self::Text(texts) => out.push_str(texts.get(row)),
            Self::Numbers(values) => push_number(values[row], mark, out),
            Self::Flags(flags) => out.push_str(if flags[row] { "true" } else { "false" }),
        }
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Text(texts) => Self::Text(rows.iter().map(|&row| texts.get(row)).collect()),
            Self::Numbers(values) => Self::Numbers(rows.iter().map(|&row| values[row]).collect()),
            Self::Flags(flags) => Self::Flags(rows.iter().map(|&row| flags[row]).collect()),
        }
    }

    pub(crate) fn append(&mut self, more: &Self) {
        match (&mut *self, more) {
            (Self::Numbers(values), Self::Numbers(more)) => values.extend(more),
            (Self::Flags(flags), Self::Flags(more)) => flags.extend(more),
            (Self::Text(texts), _) => (0..more.len()).for_each(|row| texts.push(&more.text(row))),
            _ => {
                *self = Self::Text((0..self.len()).map(|row| self.text(row)).collect());
                self.append(more);
            }
        }
    }

    pub(crate) fn set_numbers(&mut self, rows: &[usize], values: &[f64], mark: DecimalMark) {
        if let Self::Numbers(numbers) = self {
            return rows.iter().zip(values).for_each(|(&row, &value)| numbers[row] = value);
        }
        let mut changes = rows.iter().zip(values).peekable();
        let mut texts = Texts::default();
        for row in 0..self.len() {
            match changes.next_if(|&(&changed, _)| changed == row) {
                Some((_, &value)) => push_number(value, mark, &mut texts.buffer),
                None => self.push_text(row, mark, &mut texts.buffer),
            }
            texts.ends.push(texts.buffer.len());
        }
        *self = Self::Text(texts);
    }
}

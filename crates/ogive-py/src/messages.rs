//! Errors and notes, as a Python user should meet them.

use std::str::FromStr;

use ogive::{Error, Range, data};
use pyo3::exceptions::{PyFloatingPointError, PyKeyboardInterrupt, PyValueError};
use pyo3::{PyErr, PyResult};

pub fn to_exception(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let message = in_python_terms(&error.to_string());
    match error {
        Error::Data(data::Error::Read { cause, .. } | data::Error::Write { cause, .. }) => {
            std::io::Error::new(cause.kind(), message).into()
        }
        Error::Numerical(_) => PyFloatingPointError::new_err(message),
        Error::Interrupted => PyKeyboardInterrupt::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

pub fn parse<T: FromStr<Err: Into<Error>>>(text: &str) -> PyResult<T> {
    text.parse().map_err(to_exception)
}

pub fn parse_all<T: FromStr<Err: Into<Error>>>(texts: &[String]) -> PyResult<Vec<T>> {
    texts.iter().map(|text| parse(text)).collect()
}

/// Rewrites `--max-gap` as `max_gap=`, and `--range real` as `range="real"`.
pub fn in_python_terms(message: &str) -> String {
    let mut pieces = message.split("--");
    let mut out = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let end = piece.find(|symbol: char| !symbol.is_ascii_lowercase() && symbol != '-').unwrap_or(piece.len());
        let (option, rest) = piece.split_at(end);
        if option.is_empty() || !(out.is_empty() || out.ends_with([' ', '('])) {
            out += &format!("--{piece}");
            continue;
        }
        let word = rest.strip_prefix(' ').and_then(|rest| rest.split([' ', ',', ')']).next()).unwrap_or_default();
        let word = if word.ends_with("..") { word } else { word.trim_end_matches('.') };
        let value = match option {
            "missing" if word.parse::<f64>().is_ok() => word.to_owned(),
            "range" if word.parse::<Range>().is_ok() => format!("\"{word}\""),
            "dates" | "decimal" | "model" if !word.is_empty() => format!("\"{word}\""),
            _ => String::new(),
        };
        let rest = if value.is_empty() { rest } else { &rest[1 + word.len()..] };
        out += &format!("{}={value}{rest}", option.replace('-', "_"));
    }
    out
}

//! Linear inequalities between settings, such as `a + 2*b <= 10`.

use super::dimension::Dimension;
use crate::{Error, Result};

/// sum(weight * quantity) + constant is at most zero, or below it if `strict`.
#[derive(Clone, Debug)]
pub(super) struct Constraint {
    /// For each dimension.
    pub weights: Vec<f64>,
    constant: f64,
    strict: bool,
}

impl Constraint {
    pub fn parse(text: &str, dimensions: &[Dimension]) -> Result<Self> {
        let fault = |problem: String| Error::Usage(format!("cannot read --constraint '{text}': {problem}"));
        let Some((left, right)) = text.split_once(['<', '>']) else {
            return Err(fault(
                "it needs <=, <, >= or >. For an equality, leave one of its names out of --space".into(),
            ));
        };
        let mut constraint =
            Self { weights: vec![0.0; dimensions.len()], constant: 0.0, strict: !right.starts_with('=') };
        let sign = if text[left.len()..].starts_with('<') { 1.0 } else { -1.0 };
        for (side, sign) in [(left, sign), (right.strip_prefix('=').unwrap_or(right), -sign)] {
            constraint.add(side, sign, dimensions).map_err(fault)?;
        }
        Ok(constraint)
    }

    /// Adds a sum of terms, each a product of numbers and at most one name.
    fn add(&mut self, side: &str, sign: f64, dimensions: &[Dimension]) -> std::result::Result<(), String> {
        let (mut rest, mut factor, mut named) = (side.trim(), sign, None);
        let stuck = |rest: &str| {
            let place =
                if rest.is_empty() { "a side ends too soon".into() } else { format!("'{rest}' is not understood") };
            format!("{place}. Use sums of numbers times names from --space, as in a + 2*b <= 10")
        };
        loop {
            if let Some(after) = rest.strip_prefix('-') {
                (rest, factor) = (after.trim_start(), -factor);
            }
            // A name may hold any character, so the longest that fits is taken.
            let names = dimensions.iter().enumerate().filter(|(_, dimension)| rest.starts_with(&dimension.name));
            let number =
                |len: usize| Some((len, rest.get(..len)?.parse::<f64>().ok().filter(|value| value.is_finite())?));
            let len = match (names.max_by_key(|(_, dimension)| dimension.name.len()), (1..40).rev().find_map(number)) {
                (Some((_, dimension)), _) if dimension.unordered().is_some() => {
                    return Err(format!("the choices of '{}' are not numbers", dimension.name));
                }
                (Some((at, dimension)), _) if named.replace(at).is_none() => dimension.name.len(),
                (None, Some((len, value))) => {
                    factor *= value;
                    len
                }
                _ => return Err(stuck(rest)),
            };
            let after = rest[len..].trim_start();
            if !after.starts_with('*') {
                *named.take().map_or(&mut self.constant, |at| &mut self.weights[at]) +=
                    std::mem::replace(&mut factor, sign);
            }
            rest = match after.chars().next() {
                None => return Ok(()),
                Some('*' | '+') => after[1..].trim_start(),
                Some('-') => after,
                _ => return Err(stuck(rest)),
            };
        }
    }

    /// How far the quantities overstep, if they do. Rounding in the sum itself is forgiven.
    pub fn excess(&self, quantities: impl Iterator<Item = f64>) -> Option<f64> {
        let terms = quantities.zip(&self.weights).map(|(quantity, weight)| quantity * weight).chain([self.constant]);
        let (sum, size) = terms.fold((0.0, 0.0), |(sum, size), term: f64| (sum + term, size + term.abs()));
        let holds = if self.strict { sum < -1e-15 * size } else { sum <= 1e-15 * size };
        (!holds).then_some(sum.max(0.0))
    }
}

//! The settings that a search may try.

use super::constraint::Constraint;
use super::dimension::Dimension;
use crate::random::Random;
use crate::{Error, Result};

/// A value for each dimension: a number, or the index of a choice.
pub type Setting = Vec<f64>;

/// A surrogate has at most this many inputs.
const MOST_INPUTS: usize = 500;

/// Named ranges and choices, with any constraints between them.
#[derive(Clone, Debug)]
pub struct Space {
    pub(crate) dimensions: Vec<Dimension>,
    constraints: Vec<Constraint>,
}

impl Space {
    /// Each spec is `name=0..1`, `name=1e-5..0.1:log`, `name=1..8:int` or `name=a,b,c`.
    /// Each constraint is a linear inequality, such as `a + 2*b <= 10`.
    pub fn new(specs: &[impl AsRef<str>], constraints: &[impl AsRef<str>]) -> Result<Self> {
        let dimensions: Vec<Dimension> = specs.iter().map(|spec| spec.as_ref().parse()).collect::<Result<_>>()?;
        let constraints = constraints.iter().map(|text| Constraint::parse(text.as_ref(), &dimensions));
        let space = Self { constraints: constraints.collect::<Result<_>>()?, dimensions };
        if !(1..=MOST_INPUTS).contains(&space.inputs()) {
            return Err(Error::Usage(format!("--space needs from 1 to {MOST_INPUTS} ranges and choices in all")));
        }
        let names: Vec<&String> = space.dimensions.iter().map(|dimension| &dimension.name).collect();
        match (1..names.len()).find(|&at| names[..at].contains(&names[at])) {
            Some(at) => Err(Error::Usage(format!("--space names '{}' twice", names[at]))),
            None => Ok(space),
        }
    }

    /// The length of an encoded setting.
    pub(super) fn inputs(&self) -> usize {
        self.dimensions.iter().map(|dimension| dimension.unordered().filter(|&count| count > 2).unwrap_or(1)).sum()
    }

    /// A surrogate's inputs: positions, and an indicator for each of three or more unordered choices.
    pub(super) fn encode<'a>(&self, settings: impl IntoIterator<Item = &'a Setting>) -> Vec<f64> {
        let mut inputs = Vec::new();
        for (dimension, &value) in settings.into_iter().flat_map(|setting| self.dimensions.iter().zip(setting)) {
            match dimension.unordered() {
                Some(count @ 3..) => inputs.extend((0..count).map(|choice| 0.35 * f64::from(choice as f64 == value))),
                _ => inputs.push(dimension.position(value)),
            }
        }
        inputs
    }

    pub(super) fn positions(&self, setting: &Setting) -> Vec<f64> {
        self.dimensions.iter().zip(setting).map(|(dimension, &value)| dimension.position(value)).collect()
    }

    /// Every allowed setting, if they can be counted and there are at most `most` before constraints.
    pub(super) fn all(&self, most: usize) -> Option<Vec<Setting>> {
        let counts: Vec<f64> = self.dimensions.iter().map(Dimension::count).collect::<Option<_>>()?;
        let total = Some(counts.iter().product::<f64>()).filter(|&total| total <= most as f64)?;
        let setting = |mut index: usize| {
            let digit = |(dimension, &count): (&Dimension, &f64)| {
                let digit = index % count as usize;
                index /= count as usize;
                dimension.first() + digit as f64
            };
            self.dimensions.iter().zip(&counts).map(digit).collect()
        };
        Some((0..total as usize).map(setting).filter(|setting| self.broken(setting).is_none()).collect())
    }

    pub(super) fn broken(&self, setting: &Setting) -> Option<(&Constraint, f64)> {
        let quantities = || self.dimensions.iter().zip(setting).map(|(dimension, &value)| dimension.quantity(value));
        self.constraints.iter().find_map(|constraint| Some((constraint, constraint.excess(quantities())?)))
    }

    /// An allowed setting near some positions. A broken constraint is overshot, which finds even a thin region.
    pub(super) fn settle(&self, mut positions: Vec<f64>, random: &mut Random) -> Option<Setting> {
        for _ in 0..200 {
            let setting: Setting =
                self.dimensions.iter().zip(&positions).map(|(dimension, &at)| dimension.value(at)).collect();
            let Some((constraint, excess)) = self.broken(&setting) else { return Some(setting) };
            let slope = |((dimension, &at), weight): ((&Dimension, &f64), &f64)| {
                let reach = dimension.count().map_or(0.01, |count| (1.0 / count).max(0.01));
                let quantity = |at: f64| dimension.quantity(dimension.value(at));
                let can_fall = weight * (quantity(at) - quantity(f64::from(*weight < 0.0))) > 0.0;
                f64::from(can_fall) * weight * (quantity(at + reach) - quantity(at - reach)) / (2.0 * reach)
            };
            let slopes: Vec<f64> = self.dimensions.iter().zip(&positions).zip(&constraint.weights).map(slope).collect();
            let norm = Some(slopes.iter().map(|slope| slope * slope).sum::<f64>().sqrt()).filter(|&norm| norm > 0.0)?;
            let step = (excess / norm).max(1e-5) * random.between(1.0, 2.0) / norm;
            positions.iter_mut().zip(slopes).for_each(|(at, slope)| *at = (*at - step * slope).clamp(0.0, 1.0));
        }
        None
    }
}

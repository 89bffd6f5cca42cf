//! The map from a model's real line onto a range.

use serde::{Deserialize, Serialize};

use super::Range;

/// A map that never decreases: a smooth curve, then the range's bounds and rounding.
///
/// | Range | Curve |
/// |---|---|
/// | positive | y = unit ln(1 + e^z), a logarithm below `unit` and a line above |
/// | others, with `power` > 1 | y = low + unit z^power |
/// | others | y = z |
///
/// A bound takes all the probability beyond it, and a count is the curve rounded up. Where y = z, `unit` is the
/// spread of the training values, for a context that shows none.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Warp {
    pub range: Range,
    pub unit: f64,
    pub power: u8,
    /// Whether a value on a bound is learnt as it stands, and not as a draw from the tail beyond it.
    pub literal: bool,
}

impl Default for Warp {
    fn default() -> Self {
        Self::straight(Range::Real)
    }
}

impl Warp {
    pub fn straight(range: Range) -> Self {
        Self { range, unit: 1.0, power: 1, literal: false }
    }

    pub fn is_identity(self) -> bool {
        self.range == Range::Real
    }

    pub fn is_sound(self) -> bool {
        let may_bend = self.range.bounds().0.is_finite();
        self.unit > 0.0 && self.unit.is_finite() && (1..=if may_bend { 3 } else { 1 }).contains(&self.power)
    }

    pub fn curve(self, z: f64) -> f64 {
        match self.range {
            Range::Positive => self.unit * (z.max(0.0) + (-z.abs()).exp().ln_1p()),
            _ if self.power == 1 => z,
            _ => self.range.bounds().0 + self.unit * z * z.abs().powi(i32::from(self.power) - 1),
        }
    }

    /// The inverse of the curve.
    pub fn latent(self, y: f64) -> f64 {
        match self.range {
            Range::Positive if y <= 0.0 => f64::NEG_INFINITY,
            Range::Positive => y / self.unit + (-(-y / self.unit).exp_m1()).ln(),
            _ if self.power == 1 => y,
            _ => {
                let above = (y - self.range.bounds().0) / self.unit;
                if self.power == 2 { above.abs().sqrt().copysign(above) } else { above.cbrt() }
            }
        }
    }

    /// dz/dy, which turns a latent density into one in the user's units.
    pub fn latent_slope(self, y: f64) -> f64 {
        match self.range {
            Range::Positive => -1.0 / (self.unit * (-y / self.unit).exp_m1()),
            _ if self.power == 1 => 1.0,
            _ => self.latent(y) / (f64::from(self.power) * (y - self.range.bounds().0)),
        }
    }

    /// The user's value for a latent one.
    pub fn restore(self, z: f64) -> f64 {
        match self.range {
            Range::Real => z,
            Range::Positive => self.curve(z).clamp(f64::MIN_POSITIVE, f64::INFINITY),
            Range::Count => self.curve(z).clamp(0.0, f64::INFINITY).ceil() + 0.0,
            Range::Between { low, high } => self.curve(z).clamp(low, high),
        }
    }

    /// The latent values at which the restored value reaches `y`, and passes it.
    ///
    /// They differ where `y` has a probability of its own.
    pub fn cell(self, y: f64) -> (f64, f64) {
        let (low, high) = self.range.bounds();
        let (from, to) = if self.range == Range::Count { (y.ceil() - 1.0, y.floor()) } else { (y, y) };
        let edge = |before_range: bool, after_range: bool, inside: f64| match (before_range, after_range) {
            (true, _) => f64::NEG_INFINITY,
            (_, true) => f64::INFINITY,
            _ => self.latent(inside),
        };
        (edge(y <= low, y > high, from), edge(y < low, y >= high, to))
    }
}

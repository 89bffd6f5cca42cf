//! Summaries of plain numbers. Each skips NaN, and gives NaN for no values.

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let present = values.into_iter().filter(|value| !value.is_nan());
    let (sum, count) = present.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

pub fn quantile(values: impl IntoIterator<Item = f64>, level: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().filter(|value| !value.is_nan()).collect();
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    *values.select_nth_unstable_by((level * last as f64).round() as usize, f64::total_cmp).1
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values, 0.5)
}

/// At most `most` of the numbers below `count`, evenly spread.
pub fn spread_out(count: usize, most: usize) -> impl ExactSizeIterator<Item = usize> + Clone {
    let kept = count.min(most);
    (0..kept).map(move |at| (2 * at + 1) * count / (2 * kept))
}

/// A centre and a spread: the map between the user's units and a model's.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Scale {
    pub centre: f64,
    pub spread: f64,
}

impl Scale {
    pub const UNIT: Self = Self { centre: 0.0, spread: 1.0 };

    /// The mean and the standard deviation, which is exactly zero for constant values.
    pub fn measure(values: impl IntoIterator<Item = f64, IntoIter: Clone>) -> Self {
        let values = values.into_iter();
        let first = values.clone().find(|value| !value.is_nan()).unwrap_or(f64::NAN);
        let centre = first + mean(values.clone().map(|value| value - first));
        Self { centre, spread: mean(values.map(|value| (value - centre).powi(2))).sqrt() }
    }

    /// Like [`Scale::measure`], but always fit to divide by.
    pub fn of(values: impl IntoIterator<Item = f64, IntoIter: Clone>) -> Self {
        match Self::measure(values) {
            Self { centre, .. } if centre.is_nan() => Self::UNIT,
            Self { centre, spread: 0.0 } => {
                Self { centre, spread: 1e-9 * if centre == 0.0 { 1.0 } else { centre.abs() } }
            }
            scale => scale,
        }
    }

    pub fn standardise(self, value: f64) -> f64 {
        (value - self.centre) / self.spread
    }

    pub fn restore(self, standardised: f64) -> f64 {
        self.centre + self.spread * standardised
    }
}

/// Leaves ordinary standardised values nearly alone, and tames wild ones before a network sees them.
pub fn squash(value: f64) -> f32 {
    (value / (1.0 + value * value / 64.0).sqrt()) as f32
}

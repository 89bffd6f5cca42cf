//! Numbers such as -9999, which loggers write where they have no reading.

use crate::Table;

/// Whether a number is all nines, as -99.9 and 9999 are, or the end of a 16-bit integer's range.
fn looks_made_up(value: f64) -> bool {
    let is_single = f64::from(value as f32) == value;
    let digits = if is_single { (value.abs() as f32).to_string() } else { value.abs().to_string() };
    let is_nines = value.abs() >= 9.0 && digits.bytes().all(|digit| matches!(digit, b'9' | b'.'));
    (is_nines && value != 9.0) || [-32768.0, -32767.0, 32767.0, 65535.0].contains(&value)
}

/// The least or the greatest value, if it looks made up and lies further from the others than they spread.
fn suspect(values: &[f64]) -> Option<f64> {
    let extent = |left_out: f64| {
        let kept = values.iter().filter(|&&value| value != left_out);
        kept.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &value| (low.min(value), high.max(value)))
    };
    let (least, most) = extent(f64::NAN);
    [least, most].into_iter().filter(|&end| looks_made_up(end)).find(|&end| {
        let (low, high) = extent(end);
        low < high && (low - end).max(end - high) > high - low
    })
}

impl Table {
    /// A warning for each of these columns that seems to mark its blanks with a number.
    pub fn sentinel_warnings<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
        let warning = |name: &str| {
            let values = self.numbers(self.find(name).ok()?).ok()?;
            let sentinel = suspect(&values)?;
            let row = self.line(values.iter().position(|&value| value == sentinel)?);
            Some(format!(
                "Column '{name}' has {sentinel}, first in row {row}, far from its other values. It was read as a \
                 value. If it stands for a blank, pass --missing {sentinel}."
            ))
        };
        names.into_iter().filter_map(warning).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::suspect;

    #[test]
    fn only_a_made_up_number_far_from_the_rest_is_suspect() {
        assert_eq!(suspect(&[19.0, -9999.0, 21.0, f64::NAN, -9999.0]), Some(-9999.0));
        assert_eq!(suspect(&[0.0, 3.5, 99.99]), Some(99.99));
        assert!(suspect(&[0.0, 3.5, (-999.9f32).into()]).is_some());
        assert_eq!(suspect(&[10.0, 700.0, 999.0]), None);
        assert_eq!(suspect(&[19.0, 21.0, 20_000.0]), None);
    }
}

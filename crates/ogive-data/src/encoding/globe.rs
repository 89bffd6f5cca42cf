//! Longitude and latitude as a flat map, on which distances are true at the middle latitude.

use serde::{Deserialize, Serialize};

use crate::{Axis, Result, Table};

const LONGITUDES: [&str; 4] = ["lon", "long", "lng", "longitude"];
const LATITUDES: [&str; 2] = ["lat", "latitude"];

/// How one coordinate in degrees lies on the map.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Degrees {
    /// The globe is cut open at `seam`, and a degree is `length` degrees of latitude long.
    Longitude {
        seam: f64,
        length: f64,
    },
    Latitude,
}

impl Degrees {
    /// A column's values as positions on the map.
    pub fn encode(self, table: &Table, column: usize) -> Result<Vec<f64>> {
        let values = table.numbers(column)?;
        let (what, most) = if self == Self::Latitude { ("latitude", 90.0) } else { ("longitude", 360.0) };
        if let Some(row) = values.iter().position(|value| value.abs() > most) {
            let problem = format!("is not a {what} from -{most} to {most}. Correct it, or rename the column");
            return Err(table.cell_error(row, column, &problem));
        }
        let Self::Longitude { seam, length } = self else { return Ok(values) };
        Ok(values.into_iter().map(|lon| length * (lon - 360.0 * ((lon - seam) / 360.0).floor())).collect())
    }

    /// The degrees at a position. Longitudes run on past 180, so that a picture is in one piece.
    pub fn decode(self, position: f64) -> f64 {
        if let Self::Longitude { length, .. } = self { position / length } else { position }
    }
}

/// Takes two axes as coordinates on the globe, if their names say so.
pub(super) fn recognise(table: &Table, axes: &mut [Axis]) -> Result<()> {
    let named = |names: &[&str]| {
        let is_name = |word: &str| names.iter().any(|name| word.eq_ignore_ascii_case(name));
        axes.iter().position(|axis| !axis.is_time() && axis.name.split(|c: char| !c.is_alphabetic()).any(is_name))
    };
    let Some((east, north)) = named(&LONGITUDES).zip(named(&LATITUDES)).filter(|(east, north)| east != north) else {
        return Ok(());
    };
    axes[north].on_globe(Degrees::Latitude);
    let (longitudes, latitudes) = (distinct(axes[east].encode(table)?), distinct(axes[north].encode(table)?));
    if let (Some(seam), Some(middle)) = (seam(&longitudes), latitudes.get(latitudes.len() / 2)) {
        axes[east].on_globe(Degrees::Longitude { seam, length: middle.to_radians().cos().max(0.01) });
    }
    Ok(())
}

fn distinct(mut values: Vec<f64>) -> Vec<f64> {
    values.retain(|value| !value.is_nan());
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    values
}

/// The middle of the widest stretch with no site. Of equal ones, that which leaves the file's numbers as they are.
fn seam(longitudes: &[f64]) -> Option<f64> {
    let least = *longitudes.first()?;
    let around = distinct(longitudes.iter().map(|lon| (lon - least).rem_euclid(360.0)).collect());
    let outside = (around[around.len() - 1] - 360.0, 0.0);
    let stretches = around.array_windows().map(|&[west, east]| (west, east));
    let widest =
        stretches.fold(outside, |best, next| if next.1 - next.0 > best.1 - best.0 + 1e-3 { next } else { best });
    Some(least + 0.5 * (widest.0 + widest.1))
}

#[cfg(test)]
mod tests {
    use crate::{ReadOptions, Roles, Schema, Table};

    #[test]
    fn distances_are_true_across_the_date_line_and_far_north() {
        let text = b"Latitude,lon_deg\n60,179.9\n60,-179.9\n60.1,179.9\n59.9,180.1\n";
        let table = Table::parse("in.csv", text, &ReadOptions::default()).unwrap();
        let roles = Roles { x: vec!["lon_deg".into(), "latitude".into()], ..Roles::default() };
        let x = Schema::infer(&table, &roles).unwrap().inputs(&table).unwrap().x;
        assert!((x[[1, 0]] - x[[0, 0]] - 0.1).abs() < 1e-9 && (x[[2, 1]] - x[[0, 1]] - 0.1).abs() < 1e-9);
        assert!((x[[3, 0]] - x[[1, 0]]).abs() < 1e-9);
    }
}

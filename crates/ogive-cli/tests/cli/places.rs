//! Longitudes and latitudes.

use crate::harness::{Folder, Noise, csv};

const FILL: &str = "fill in.csv --x lon,lat --y t --model gp";

/// Sites within two degrees of a meridian. Every fifth has no reading.
fn sites(meridian: f64) -> String {
    let mut noise = Noise(1);
    csv("lon,lat,t", 100, |row| {
        let [east, north] = [(); 2].map(|()| (noise.uniform() * 256.0).round() / 64.0 - 2.0);
        let (lon, t) =
            ((meridian + east + 180.0).rem_euclid(360.0) - 180.0, east.sin() + north + 0.05 * noise.normal());
        format!("{lon},{},{}", 60.0 + north, if row % 5 == 0 { String::new() } else { t.to_string() })
    })
}

#[test]
fn a_map_across_the_date_line_is_the_same_as_one_anywhere_else() {
    let folder = Folder::new();
    let [plain, split] = [20.0, 180.0].map(|meridian| folder.write("in.csv", sites(meridian)).run(FILL));
    let (wanted, found, spreads) = (plain.numbers("t"), split.numbers("t"), plain.numbers("t_std"));
    assert!((0..100).step_by(5).all(|row| (wanted[row] - found[row]).abs() < 1e-3 * spreads[row]));
    assert!(split.numbers("lon").iter().any(|&lon| lon < -178.0), "coordinates are written back as they were");
}

#[test]
fn stations_in_one_place_or_on_one_line_are_fitted() {
    let folder = Folder::new();
    let t = |row: usize| if row == 20 { String::new() } else { (row as f64 / 20.0).to_string() };
    let line = csv("lon,lat,t", 40, |row| format!("{},45,{}", row as f64 / 10.0, t(row)));
    let filled = folder.write("in.csv", line).run(FILL);
    assert!((filled.numbers("t")[20] - 1.0).abs() < 0.05);
    let filled = folder.write("in.csv", csv("lon,lat,t", 40, |row| format!("3,45,{}", t(row)))).run(FILL);
    assert!(filled.numbers("t_q05")[20] < 0.5 && filled.numbers("t_q95")[20] > 1.5);
}

#[test]
fn a_latitude_of_95_is_refused() {
    let folder = Folder::new();
    folder.write("in.csv", sites(20.0) + "20,95,1\n");
    for command in [FILL, "train in.csv --x lon,lat --y t -o m.ogive"] {
        folder.refuses(command, 1, &["row 102, column 'lat'", "from -90 to 90"]);
    }
}

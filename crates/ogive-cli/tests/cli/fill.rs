//! `fill`: what comes back, what is said, and what is refused.

use crate::harness::{Folder, Noise, csv};

const CO2: &str = include_str!("../../../../examples/co2.csv");
const FILL: &str = "fill in.csv --x date --y co2";

/// Four days of hours at two stations, with a note and untidy numbers. Hours 30 to 33 and 60 are blank at each.
fn stations() -> String {
    let mut noise = Noise(0);
    csv("time,station,t,note", 192, |row| {
        let (hour, station) = (row / 2, ["007", "7"][row % 2]);
        let t = format!("{:+.3}", (hour as f64 / 3.82).sin() + 0.05 * noise.normal());
        let t = if (30..34).contains(&hour) || hour == 60 { "" } else { &t };
        format!("2024-03-{:02} {:02}:00,{station},{t},\"a, {row}\"", 1 + hour / 24, hour % 24)
    })
}

#[test]
fn the_first_example_fills_draws_and_reports() {
    let folder = Folder::new();
    let filled = folder.write("in.csv", CO2).run(&format!("{FILL} --plot co2.svg")).noting("co2: filled 59. On ");
    assert!(
        filled.stderr.contains("linear interpolation")
            && filled.stdout.starts_with("date,co2,co2_filled,co2_std,co2_q05,co2_q95\n")
    );
    let [mean, low, high] = ["co2", "co2_q05", "co2_q95"].map(|name| filled.numbers(name));
    for (row, (before, after)) in CO2.lines().zip(filled.stdout.lines()).skip(1).enumerate() {
        if before.ends_with(',') {
            assert!(low[row] < mean[row] && mean[row] < high[row] && high[row] - low[row] < 2.5, "{after}");
        } else {
            assert_eq!(after, format!("{before},false,,,"));
        }
    }
    let picture = String::from_utf8(folder.read("co2.svg")).unwrap();
    assert!(picture.contains("90% interval") && picture.contains("Around the longest gap"));
}

#[test]
fn observed_cells_come_back_as_written_and_a_saved_model_repeats_the_fills() {
    let (folder, input) = (Folder::new(), stations());
    let first = folder.write("in.csv", &input).run("fill in.csv --x time --y t --group station --save m.ogive");
    let kept = input.lines().zip(first.stdout.lines()).filter(|(before, after)| after.starts_with(before));
    assert_eq!(kept.count(), 1 + 192 - 10);
    assert_eq!(folder.run("fill in.csv --model m.ogive --threads 2").noting("from m.ogive").stdout, first.stdout);
    folder.refuses("fill in.csv --model m.ogive --y t,note", 2, &["trained with --y t"]);
}

#[test]
fn absent_rows_and_a_horizon_are_added_and_long_gaps_spared() {
    let folder = Folder::new();
    let sparse: Vec<_> = stations().lines().filter(|line| !line.contains(",,")).map(String::from).collect();
    folder.write("in.csv", sparse.join("\n")).run("fill in.csv --x time --y t --group station").noting("--every");
    let filled = folder.run("fill in.csv --x time --y t --group station --every 1h --horizon 3 --max-gap 2h");
    let filled = filled.noting("filled 8, and left 8 blank");
    assert_eq!(filled.table().rows(), 192 + 6);
    assert!(filled.texts("time").contains(&"2024-03-05 02:00".to_owned()));
}

#[test]
fn the_pretrained_model_serves_every_command() {
    let folder = Folder::new();
    folder.write("in.csv", CO2).run(&format!("{FILL} --model series")).noting("Model: series");
    let wave = |x: usize| format!("{x},{}", 300.0 + (x as f64 / 3.0).sin());
    folder.write("seen.csv", csv("x,y", 200, wave)).write("next.csv", csv("x,y", 10, |x| wave(200 + x)));
    assert!(folder.run("evaluate series next.csv --context seen.csv --json").json()["rmse"].as_f64().unwrap() < 0.05);
    assert_eq!(folder.run("sample series next.csv --context seen.csv --samples 3").table().rows(), 30);
    folder.run("predict series next.csv").noting("broad prior");
    assert_eq!(folder.run("info series --json").json()["model"], "series");
}

#[test]
fn bad_input_is_named_and_harms_no_earlier_output() {
    let folder = Folder::new();
    folder.write("out.csv", "earlier").write("bad.ogive", "not a model");
    let refused = |rows: &str, options: &str, code: i32, says: &[&str]| {
        folder.write("in.csv", format!("date,co2\n{rows}")).refuses(
            &format!("{FILL} -o out.csv {options}"),
            code,
            says,
        );
    };
    let good = "2024-01-01,1\n2024-01-02,2\n2024-01-03,\n2024-01-04,3\n";
    refused(&good.replace(",2", ",2kg"), "", 1, &["in.csv, row 3, column 'co2'", "'2kg'"]);
    refused(&good.replace("2024-01-0", "01/0").replace(',', "/2024,"), "", 1, &["--dates"]);
    refused("2024-01-01,\n2024-01-02,\n", "", 1, &["'co2'", "blank"]);
    refused(good, "--group site", 1, &["no column 'site'"]);
    refused(good, "--model bad.ogive", 1, &["bad.ogive", "damaged"]);
    refused(good, "--model forest", 2, &["auto, gp, series, convcnp"]);
    refused(good, "--every soon", 2, &["soon"]);
    folder.refuses("fill absent.csv --x date --y co2 -o out.csv", 1, &["absent.csv"]);
}

#[test]
fn a_saved_model_fills_a_dead_sensor_from_a_live_one() {
    let (folder, mut noise) = (Folder::new(), Noise(2));
    let b = Vec::from_iter((0..300).map(|_| noise.normal()));
    folder.write("both.csv", csv("t,a,b", 300, |t| format!("{t},{},{}", b[t] + 0.01 * noise.normal(), b[t])));
    folder.write("dead.csv", csv("t,a,b", 300, |t| format!("{t},,{}", b[t])));
    folder.run("fill both.csv --x t --y a,b --model gp --save m.ogive");
    let filled = folder.run("fill dead.csv --model m.ogive").noting("'a' is all blank");
    assert!(filled.numbers("a").iter().zip(&b).all(|(a, b)| (a - b).abs() < 0.3));
    folder.refuses("fill dead.csv --model m.ogive --independent", 2, &["--independent"]);
    folder.run("fill both.csv --x t --y a,b --model gp --independent --save m.ogive");
    folder.run("fill dead.csv --model m.ogive --independent --steps 5").noting("no effect");
}

#[test]
fn repeated_times_do_not_lengthen_a_gap() {
    let (folder, y) = (Folder::new(), |t: usize| if t == 9 { String::new() } else { (t as f64).sin().to_string() });
    folder.write("in.csv", csv("t,y", 60, |row| format!("{},{}", row / 3, y(row / 3))));
    folder.run("fill in.csv --x t --y y --model gp --max-gap 1").noting("filled 3.");
}

#[test]
fn numbers_that_a_file_stores_keep_their_values_among_decimal_commas() {
    let folder = Folder::new();
    folder.run("simulate --prior rbf --points 30 -o in.parquet");
    let [point, comma] = ["point", "comma"].map(|mark| {
        folder.run(&format!("fill in.parquet --x x --y y --model gp --horizon 2 --decimal {mark}")).numbers("y")
    });
    assert_eq!(point, comma);
}

#[test]
fn a_foreseeable_bound_is_not_taken_for_noise() {
    let (folder, mut noise) = (Folder::new(), Noise(3));
    let sun = |hour: usize| 800.0 * (hour as f64 / 24.0 * std::f64::consts::TAU).sin().max(0.0);
    let power =
        |hour| if hour % 70 < 10 { String::new() } else { format!("{:.1}", sun(hour) * (0.9 + 0.1 * noise.uniform())) };
    let cells = Vec::from_iter((0..720).map(power));
    let filled =
        folder.write("in.csv", csv("t,y", 720, |t| format!("{t},{}", cells[t]))).run("fill in.csv --x t --y y");
    let y = filled.noting("--range 0..").numbers("y");
    assert!((0..720).all(|hour| y[hour] >= 0.0 && (y[hour] - 0.95 * sun(hour)).abs() < 10.0 + 0.08 * sun(hour)));
}

#[test]
fn a_quiet_series_keeps_its_own_level_among_busy_ones() {
    let (folder, mut noise) = (Folder::new(), Noise(4));
    let row = |row: usize| {
        let (level, t) = ([0.0, 0.03, 0.3, 3.0, 30.0, 300.0f64][row / 200], row % 200);
        let count = (level + level.sqrt() * noise.normal().abs() * f64::from(level > 1.0) + noise.uniform()).floor();
        format!("{},{t},{}", row / 200, if t % 7 == 3 { String::new() } else { count.to_string() })
    };
    let y = folder.write("in.csv", csv("g,t,y", 1200, row)).run("fill in.csv --x t --y y --group g").numbers("y");
    let level = |series: usize| y[200 * series..][..200].iter().skip(3).step_by(7).sum::<f64>() / 29.0;
    assert!(level(0) < 0.1 && level(1) < 0.2 && level(2) < 0.6, "{:?}", [0, 1, 2].map(level));
}

//! Series that are ragged, empty, shifted or at odds in scale and rate.

use crate::harness::{Folder, Noise, csv};
use crate::learners::{Learner, cell, wave, wave_file};

fn course(x: f64) -> f64 {
    (x / 15.0).sin() + 0.5 * (x / 37.0).cos()
}

fn rmse(found: &[f64], wanted: impl Iterator<Item = f64>) -> f64 {
    (found.iter().zip(wanted).map(|(found, wanted)| (found - wanted).powi(2)).sum::<f64>() / found.len() as f64).sqrt()
}

#[test]
fn shuffled_ragged_series_are_the_same_as_sorted_ones_to_their_ends() {
    let (mut noise, mut x) = (Noise(8), 0.0);
    let mut lines = Vec::new();
    for (group, count) in [("short", 30), ("long", 3000)] {
        for row in 0..count {
            x += 0.2 + noise.uniform();
            let y = (row % 15 != 14).then(|| course(x) + 0.05 * noise.normal());
            lines.push(format!("{group},{x:.3},{}", cell(y)));
        }
    }
    // 1013 has no factor in common with the number of rows, so this order has each row once.
    let order: Vec<usize> = (0..3030).map(|row| row * 1013 % 3030).collect();
    let blanks: Vec<usize> = order.iter().filter(|&&row| row % 15 == 14).map(|row| row / 15).collect();
    for learner in [Learner::Fill, Learner::Train] {
        let sorted = learner.answer(&csv("g,x,y", 3030, |row| lines[row].clone()), "--group g");
        let shuffled = learner.answer(&csv("g,x,y", 3030, |row| lines[order[row]].clone()), "--group g");
        assert_eq!(shuffled.mean, Vec::from_iter(blanks.iter().map(|&at| sorted.mean[at])), "{learner:?}");
        assert_eq!(sorted.mean.len(), 202);
    }
}

#[test]
fn an_empty_context_gives_a_broad_prior_and_says_so() {
    for learner in [Learner::Fill, Learner::Train] {
        let (folder, _) = learner.learn(&wave_file(|y| y), "");
        folder.write("new.csv", "x\n50\n").write("none.csv", "x,y\n");
        for context in ["", "--context none.csv"] {
            let predicted = folder.run(&format!("predict m.ogive new.csv {context}")).noting("broad prior");
            assert!(
                predicted.numbers("y_q05")[0] < -3.0 && predicted.numbers("y_q95")[0] > 3.0,
                "{}",
                predicted.stdout
            );
        }
    }
}

#[test]
fn a_blank_station_and_one_with_a_single_reading_are_filled_broadly() {
    let y = |row: usize| wave(row % 100 + row / 100).filter(|_| row < 200 || row == 350);
    let file =
        csv("g,x,y", 400, |row| format!("{},{},{}", ["a", "b", "blank", "lone"][row / 100], row % 100, cell(y(row))));
    let answer = Learner::Fill.answer(&file, "--group g").noting("one value or none for g blank, lone");
    assert_eq!(answer.mean.len(), 10 + 199);
    assert!(
        answer.std[..10].iter().all(|&std| std < 2.0) && answer.std[10..110].iter().all(|&std| std > 2.0),
        "{answer:?}"
    );
}

#[test]
fn a_context_that_is_denser_or_at_another_level_is_followed() {
    let (folder, mut noise) = (Folder::new(), Noise(9));
    let mut reading = |x: f64, phase: f64| course(x + phase) + 0.2 * noise.normal();
    folder.write(
        "in.csv",
        csv("g,x,y", 2000, |row| {
            format!("{},{},{}", row / 50, row % 50 * 2, reading((row % 50 * 2) as f64, (row / 50 * 71) as f64))
        }),
    );
    let dense: Vec<(f64, f64)> = (0..5000).map(|row| f64::from(row) / 50.0).map(|x| (x, reading(x, 500.0))).collect();
    folder.write("new.csv", csv("x", 40, |row| (10.99 + 2.0 * row as f64).to_string()));
    for call in [
        "fill in.csv --x x --y y --group g --independent --steps 30 --save m.ogive",
        "train in.csv --x x --y y --group g --steps 150 --batch-size 8 -o m.ogive",
    ] {
        folder.run(call);
        let error = |step: usize, level: f64| {
            folder.write(
                "context.csv",
                csv("x,y", 5000 / step, |row| format!("{},{}", dense[row * step].0, level + dense[row * step].1)),
            );
            let means = folder.run("predict m.ogive new.csv --context context.csv").numbers("y_mean");
            rmse(&means, (0..40).map(|row| level + course(510.99 + 2.0 * f64::from(row))))
        };
        let (sparse, dense, shifted) = (error(100, 0.0), error(1, 0.0), error(100, 300.0));
        assert!(sparse < 0.2 && dense <= sparse && shifted < 1.2 * sparse, "{call}: {sparse}, {dense} and {shifted}");
    }
}

#[test]
fn series_near_a_thousandth_and_a_million_each_keep_their_scale() {
    let mut noise = Noise(10);
    let y: Vec<f64> =
        (0..1000).map(|row| [1e-3, 1e6][row / 500] * (5.0 + course(row as f64) + 0.1 * noise.normal())).collect();
    let file =
        csv("g,x,y", 1000, |row| format!("{},{},{}", row / 500, row % 500, cell((row % 5 != 2).then_some(y[row]))));
    for learner in [Learner::Fill, Learner::Train] {
        let answer = learner.answer(&file, "--group g");
        for (series, unit) in [(0..100, 1e-3), (100..200, 1e6)] {
            let coverage = answer.coverage(series.clone().map(|at| (at, y[5 * at + 2])));
            assert!(
                coverage > 0.8 && answer.std[series].iter().all(|std| (0.05..3.0).contains(&(std / unit))),
                "{learner:?}: {coverage}"
            );
        }
    }
}

#[test]
fn a_long_gap_widens_to_the_usual_spread_or_is_left_blank() {
    let (mut noise, mut level) = (Noise(11), 0.0);
    let is_gap = |row: usize| !(100..5060).contains(&row) || (1500..1500 + 90 * 24).contains(&row) || row == 700;
    let file = csv("x,y", 5160, |row| {
        level = 0.95 * level + (1.0 - 0.95f64.powi(2)).sqrt() * noise.normal();
        format!("{row},{}", cell((!is_gap(row)).then_some(level)))
    });
    let (_, filled) = Learner::Fill.learn(&file, "");
    let std = filled.numbers("y_std");
    assert!([99, 700, 1500, 5060].iter().all(|&row| std[row] < 0.5), "beside a reading, little is in doubt");
    assert!(
        [0, 2600, 5159].iter().all(|&row| (0.75..1.4).contains(&std[row])),
        "{:?}",
        [0, 2600, 5159].map(|row| std[row])
    );
    let limited = Learner::Fill.learn(&file, "--model gp --max-gap 24").1.numbers("y");
    assert!((0..5160).all(|row| limited[row].is_nan() == (is_gap(row) && row != 700)));
}

#[test]
fn hourly_and_daily_sensors_both_have_every_reading_used() {
    let hourly = (0..960).map(|hour| ("hourly", hour, course(f64::from(hour))));
    let daily = (0..40).map(|day| ("daily", 24 * day + 9, course(5.0 * f64::from(day))));
    let mut rows: Vec<(&str, i32, f64)> = hourly.chain(daily).collect();
    let file = |rows: &[(&str, i32, f64)]| {
        csv("g,x,y", rows.len(), |row| format!("{},{},{}", rows[row].0, rows[row].1, rows[row].2))
            + "hourly,500.5,\ndaily,501,\n"
    };
    let (folder, filled) = Learner::Fill.learn(&file(&rows), "--group g");
    let before = filled.numbers("y")[1000..].to_vec();
    assert!(rmse(&before, [course(500.5), course(102.5)].into_iter()) < 0.05, "{before:?}");
    (rows[500].2, rows[980].2) = (rows[500].2 + 0.2, rows[980].2 + 0.2);
    let after = folder.write("in.csv", file(&rows)).run("fill in.csv --model m.ogive").numbers("y")[1000..].to_vec();
    assert!(after[0] > before[0] + 0.02 && after[1] > before[1] + 0.02, "{after:?} after {before:?}");
}

#[test]
fn filling_leaves_every_observed_cell_as_it_was_written() {
    let y = |row: usize| wave(row).map(|y| format!("{y:.2}0")).unwrap_or_default();
    let file = csv("note,x,lat,y", 60, |row| format!("\"a, {row}\",2024-01-01 00:{:02},+051.50,{}", 59 - row, y(row)));
    let (_, filled) = Learner::Fill.learn(&file, "");
    assert!(filled.stdout.starts_with("note,x,lat,y,y_filled,y_std,y_q05,y_q95\n"));
    for (given, written) in file.lines().zip(filled.stdout.lines()).skip(1) {
        let is_marked =
            if given.ends_with(',') { written.contains(",true,") } else { written == format!("{given},false,,,") };
        assert!(written.starts_with(given) && is_marked, "{written}");
    }
    assert_eq!(filled.table().rows(), 60);
}

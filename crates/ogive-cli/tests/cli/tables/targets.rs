//! Targets of every shape.

use super::support::*;

/// A table of x from 0 to 1, and y.
fn curve(rows: usize, y: impl Fn(f64, &mut Noise) -> f64) -> String {
    table("x,y", rows, |_, random| {
        let x = random.uniform();
        format!("{x},{}", y(x, random))
    })
}

#[test]
fn both_toys_are_learnt_nearly_as_well_as_can_be() {
    for (toy, best) in [("bimodal", -2.057), ("heteroscedastic", -1.311)] {
        let folder = Folder::new();
        let draw =
            |points, seed| folder.run(&format!("simulate --prior {toy} --tasks 1 --points {points} --seed {seed}"));
        folder.fit(&draw(1800, 1).stdout, "");
        let test = draw(20_000, 2).stdout;
        assert_within(folder.score(&test, "log_likelihood"), best - 0.08, best + 0.02);
        assert_within(folder.score(&test, "coverage_90"), 0.87, 0.93);
    }
}

#[test]
fn a_constant_target_is_predicted_with_a_note() {
    let folder = Folder::new();
    assert!(folder.fit(&curve(20, |_, _| 5000.0), "").contains("always 5000"));
    assert_eq!(folder.predict("x\n0.5\n", "").numbers("y_mean"), [5000.0]);
}

#[test]
fn a_small_table_gets_the_gp_and_its_spread_covers_repeats() {
    let folder = Folder::new();
    assert!(folder.fit("x,y\n1,2\n1,8\n2,5\n3,4\n", "").contains("exact GP"));
    assert_eq!(folder.run("info model --json").json()["model"], "gp");
    let answer = folder.predict("x\n1\n", "");
    assert!(answer.numbers("y_q05")[0] < 2.0 && answer.numbers("y_q95")[0] > 8.0);
}

#[test]
fn the_width_follows_the_noise() {
    let folder = Folder::new();
    folder.fit(&curve(2000, |x, random| x + (0.1 + 0.9 * x) * random.normal()), SHORT);
    for x in [0.05, 0.95] {
        let end = table("x,y", 2000, |_, random| format!("{x},{}", x + (0.1 + 0.9 * x) * random.normal()));
        assert_within(folder.score(&end, "coverage_90"), 0.85, 0.95);
    }
}

#[test]
fn heavy_tails_and_one_wild_value_do_not_wreck_a_fit() {
    // Student's t with two degrees of freedom.
    let heavy = |rows| curve(rows, |x, random| 5.0 * x + 0.3 * random.normal() / (-random.uniform().ln()).sqrt());
    let folder = Folder::new();
    for wild in ["", "0.5,2500\n"] {
        folder.fit(&(heavy(1000) + wild), SHORT);
        assert_near(&folder.predict("x\n0.1\n0.5\n0.9\n", "").numbers("y_q50"), &[0.5, 2.5, 4.5], 0.12);
        assert_within(folder.score(&heavy(3000), "coverage_90"), 0.86, 0.94);
    }
}

#[test]
fn a_positive_target_stays_above_zero() {
    let (folder, text) = (Folder::new(), curve(300, |x, random| (9.0 * x - 4.0 + 0.7 * random.normal()).exp()));
    folder.fit(&text, &format!("{SHORT} --range positive"));
    assert!(folder.predict("x\n0\n-5\n", "").numbers("y_q05").iter().all(|&y| y > 0.0));
    assert!(folder.run("sample model ask.csv --samples 500").numbers("y").iter().all(|&y| y > 0.0));
    folder.write("zero.csv", text + "0.5,0\n");
    folder.refuses("fit zero.csv --y y --range positive -o other", 1, &["'y'", "302"]);
}

#[test]
fn rain_gets_its_chance_of_zero_unasked() {
    let folder = Folder::new();
    let notes =
        folder.fit(&curve(1000, |_, random| if random.uniform() < 0.8 { 0.0 } else { -random.uniform().ln() }), SHORT);
    let answer = folder.predict(&curve(50, |_, _| 0.0), "--above 0");
    assert!(notes.contains("--range 0..") && answer.numbers("y_q05").iter().all(|&y| y == 0.0));
    assert_within(mean(&answer.numbers("y_p_above")), 0.16, 0.24);
}

#[test]
fn bounds_hold_and_counts_stay_whole() {
    let (folder, humidity) =
        (Folder::new(), curve(300, |x, random| (140.0 * x - 20.0 + 9.0 * random.normal()).clamp(0.0, 100.0)));
    folder.fit(&humidity, &format!("{SHORT} --range 0..100"));
    assert!(folder.predict(&humidity, "").summaries().iter().all(|y| (0.0..=100.0).contains(y)));
    assert_within(folder.score(&humidity, "log_likelihood"), -3.1, -2.4);
    folder.fit(
        &curve(300, |x, random| (0..6).filter(|_| random.uniform() < x).count() as f64),
        &format!("{SHORT} --range count"),
    );
    let quantiles = folder.predict("x\n0.1\n0.5\n", "").summaries().split_off(4);
    let samples = folder.run("sample model ask.csv --samples 200").numbers("y");
    assert!(quantiles.iter().chain(&samples).all(|&y| y >= 0.0 && y.fract() == 0.0));
}

#[test]
fn weights_set_how_much_each_row_counts() {
    for rows in [40, 600] {
        let folder = Folder::new();
        let text = table("x,w,y", rows, |at, random| {
            format!("{},{},{}", random.uniform(), 1 + 8 * (at % 2), (at % 2) as f64 + 0.1 * random.normal())
        });
        folder.fit(&text, &format!("{SHORT} --weights w"));
        assert_within(folder.predict("x\n0.5\n", "").numbers("y_mean")[0], 0.8, 1.0);
        folder.write("bad.csv", text + "0.5,-1,1\n");
        folder.refuses("fit bad.csv --y y --weights w -o other", 1, &["'w'", "zero or more"]);
    }
}

#[test]
fn known_errors_are_discounted_and_left_out_of_predictions() {
    for model in ["--model gp", SHORT] {
        let folder = Folder::new();
        let text = table("x,error,y", 400, |at, random| {
            let (x, error) = (random.uniform(), [0.01, 2.0][at % 2]);
            format!("{x},{error},{}", 3.0 * x + 0.1 * random.normal() + error * random.normal())
        });
        folder.fit(&text, &format!("{model} --noise error"));
        let answer = folder.predict("x\n0.2\n0.8\n", "");
        assert_near(&answer.numbers("y_mean"), &[0.6, 2.4], 0.06);
        assert_near(&answer.numbers("y_std"), &[0.11; 2], 0.05);
    }
}

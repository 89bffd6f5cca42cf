//! Columns as people keep them.

use super::support::*;

const ASKED: &str = "a,b\n0.2,0.7\n0.9,0.4\n";

fn briefly(training: &str, asked: &str) -> (Vec<f64>, String) {
    let folder = Folder::new();
    let notes = folder.fit(training, BRIEF);
    (folder.predict(asked, "").summaries(), notes)
}

#[test]
fn the_order_of_rows_and_of_columns_changes_nothing() {
    for rows in [20, 120] {
        let text = plane(rows);
        let lines: Vec<&str> = text.lines().skip(1).collect();
        let shuffled = table("a,b,y", rows, |at, _| lines[at * 7 % rows].into());
        let swapped = rewritten(&shuffled, "y,b,a", |_, cells| format!("{},{},{}", cells[2], cells[1], cells[0]));
        assert_eq!(briefly(&swapped, ASKED).0, briefly(&text, ASKED).0);
    }
}

#[test]
fn units_change_nothing() {
    let (text, number) = (plane(120), |cell: &str| cell.parse::<f64>().unwrap());
    for unit in [1e9, 1e-9] {
        let scaled =
            rewritten(&text, "a,b,y", |_, c| format!("{},{},{}", number(c[0]) / unit, c[1], number(c[2]) * unit));
        let found = briefly(&scaled, &format!("a,b\n{},0.7\n{},0.4\n", 0.2 / unit, 0.9 / unit)).0;
        assert_near(&found.iter().map(|value| value / unit).collect::<Vec<_>>(), &briefly(&text, ASKED).0, 1e-6);
    }
}

#[test]
fn offsets_change_nothing() {
    let found = |start: u64, level: f64| {
        let y = |at: usize| level + (256.0 * (at as f64 / 9.0).sin()).round() / 256.0;
        let text = table("t,y", 100, |at, _| format!("{},{}", start + at as u64, y(at)));
        let summaries = briefly(&text, &format!("t\n{}\n", start + 40)).0;
        [summaries[0] - level, summaries[1], summaries[4] - level]
    };
    assert_near(&found(1_700_000_000, 1e9), &found(0, 0.0), 1e-6);
    assert_near(&found(1_700_000_000_000_000_000, 0.0), &found(0, 0.0), 1e-6);
}

#[test]
fn constant_empty_and_naming_columns_are_left_out_with_a_note() {
    let text = plane(120);
    let more = rewritten(&text, "id,seven,empty,a,b,y", |at, cells| format!("row{at},7,,{}", cells.join(",")));
    let (found, notes) = briefly(&more, ASKED);
    assert_eq!(found, briefly(&text, ASKED).0);
    assert!(notes.contains("constant or empty: 'seven', 'empty'") && notes.contains("identifiers: 'id'"), "{notes}");
}

#[test]
fn a_row_counter_is_flagged_and_does_not_blur_later_rows() {
    let folder = Folder::new();
    let notes = folder.fit(&rewritten(&plane(400), "n,a,b,y", |at, cells| format!("{at},{}", cells.join(","))), SHORT);
    assert!(notes.contains("counting the rows: 'n'"), "{notes}");
    assert_within(folder.predict("n,a,b\n700,0.5,0.5\n", "").numbers("y_std")[0], 0.08, 0.2);
}

#[test]
fn a_blank_target_is_the_same_as_no_row() {
    let text = plane(95);
    let (found, notes) = briefly(&format!("{text}{}", "0.5,9,\n".repeat(5)), ASKED);
    assert!(found == briefly(&text, ASKED).0 && notes.contains("'y' is blank: 5"), "{notes}");
}

#[test]
fn every_spelling_of_a_blank_is_alike_and_a_sentinel_is_noticed() {
    let with = |blank: &str| {
        rewritten(&plane(200), "a,b,y", |at, c| format!("{},{},{}", if at % 9 == 0 { blank } else { c[0] }, c[1], c[2]))
    };
    let (wanted, notes) = briefly(&with(""), ASKED);
    assert!(notes.contains("blanks in: 'a'"), "{notes}");
    assert!(["NA", "NaN", "<NA>"].iter().all(|blank| briefly(&with(blank), ASKED).0 == wanted));
    assert!(briefly(&with("-9999"), ASKED).1.contains("--missing -9999"));
    let folder = Folder::new();
    folder.fit(&with("-9999"), &format!("{BRIEF} --missing -9999"));
    assert_eq!(folder.predict(ASKED, "").summaries(), wanted);
}

#[test]
fn a_blank_that_training_never_had_widens_the_prediction() {
    let folder = Folder::new();
    folder.fit(&plane(300), SHORT);
    let answer = folder.predict("a,b\n,0.5\n", "");
    // Without a, y has a standard deviation of 0.59.
    assert_within(answer.numbers("y_std")[0], 0.45, 0.8);
    assert!(answer.stderr.contains("blanks"));
}

#[test]
fn categories_and_flags_fit_directly_and_a_new_level_brings_doubt() {
    let (folder, colours) = (Folder::new(), ["red", "blue", ""]);
    let text = table("colour,on,y", 300, |at, random| {
        let y = 4.0 * (at % 3) as f64 - (at % 2) as f64 + 0.1 * random.normal();
        format!("{},{},{y}", colours[at % 3], ["no", "yes"][at % 2])
    });
    folder.fit(&text, SHORT);
    let answer = folder.predict("colour,on\nred,no\nBlue,true\n,no\ngreen,no\n", "--mark-far");
    assert_near(&answer.numbers("y_mean")[..3], &[0.0, 3.0, 8.0], 0.1);
    assert!(
        answer.numbers("y_std")[3] > 0.7 * 3.3 && answer.stderr.contains("'colour' has values that training never saw")
    );
    assert_eq!(answer.texts("y_far"), ["false", "false", "false", "true"]);
}

#[test]
fn thousands_of_levels_each_get_their_effect() {
    let shops = |rows| {
        table("shop,y", rows, |_, random| {
            let shop = (2000.0 * random.uniform()) as usize;
            format!("s{shop},{}", (shop as f64).sin() + 0.2 * random.normal())
        })
    };
    let folder = Folder::new();
    folder.fit(&shops(16_000), SHORT);
    assert_within(folder.score(&shops(2000), "rmse"), 0.19, 0.25);
    assert_within(folder.score(&shops(2000), "coverage_90"), 0.87, 0.95);
}

#[test]
fn a_date_brings_its_day_of_the_week() {
    // 1 January 2024 was a Monday.
    let text = table("day,y", 112, |at, random| {
        let weekday = ([0, 31, 60, 91][at / 28] + at % 28) % 7;
        format!("2024-{:02}-{:02},{}", at / 28 + 1, at % 28 + 1, f64::from(weekday >= 5) + 0.05 * random.normal())
    });
    let folder = Folder::new();
    folder.fit(&text, SHORT);
    assert_near(
        &folder.predict("day\n2024-02-29\n2024-05-04\n2024-05-07\n", "").numbers("y_mean"),
        &[0.0, 1.0, 0.0],
        0.1,
    );
}

#[test]
fn many_columns_of_noise_bring_no_false_certainty() {
    let header = (0..500).fold("y".to_owned(), |header, at| format!("{header},x{at}"));
    let noise = |rows| {
        table(&header, rows, |_, random| Vec::from_iter((0..=500).map(|_| random.normal().to_string())).join(","))
    };
    for rows in [20, 80] {
        let folder = Folder::new();
        folder.fit(&noise(rows), "--steps 100");
        assert_within(mean(&folder.predict(&noise(30), "").numbers("y_std")), 0.75, 1.5);
    }
}

#[test]
fn idle_columns_do_not_hide_an_interaction() {
    let header = (0..200).fold("y".to_owned(), |header, at| format!("{header},x{at}"));
    let made = |rows| {
        table(&header, rows, |_, random| {
            let x: Vec<f64> = (0..200).map(|_| 4.0 * random.uniform() - 2.0).collect();
            x.iter().fold((x[7] * x[31] + 0.1 * random.normal()).to_string(), |line, x| format!("{line},{x}"))
        })
    };
    let folder = Folder::new();
    folder.fit(&made(1000), "--steps 400");
    // The target's own standard deviation is 1.33.
    assert_within(folder.score(&made(500), "rmse"), 0.09, 0.3);
}

#[test]
fn bad_tables_are_refused_and_leave_no_model() {
    let folder = Folder::new();
    let cases: [(String, &[&str]); 8] = [
        (plane(60) + "inf,1,1\n", &["'a'", "62", "inf"]),
        (plane(60) + "1,1,1e999\n", &["'y'", "62"]),
        (plane(60) + "1,12kg,1\n", &["'b'", "62", "12kg"]),
        (plane(2), &["at least 3"]),
        (plane(0), &["no rows"]),
        ("a,y\n1,\n2,\n3,\n".into(), &["'y'", "all blank"]),
        ("a,y\n1,red\n2,blue\n3,red\n".into(), &["'y'", "red"]),
        ("y\n1\n2\n3\n".into(), &["no column to predict"]),
    ];
    for (text, words) in cases {
        folder.write("bad.csv", &text);
        folder.refuses("fit bad.csv --y y -o model", 1, words);
    }
    folder.write("good.csv", plane(60));
    folder.refuses("fit good.csv --y y -o model --alpha 2", 2, &["--alpha", "0 to 1"]);
    folder.refuses("fit good.csv --y y -o model --model vi --inducing 5", 2, &["--inducing", "vi"]);
    folder.refuses("fit good.csv --y y -o model --x a,y", 2, &["'y'", "twice"]);
    folder.write("long.csv", plane(120_000));
    folder.refuses("fit long.csv --y y -o model --model gp", 1, &["120000", "--model sip"]);
    assert!(!folder.path("model").exists());
}

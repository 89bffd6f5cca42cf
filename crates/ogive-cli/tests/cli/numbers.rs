//! Numbers and tables that break other software, through every command that learns.

use crate::harness::{Folder, csv};
use crate::learners::{LEARNERS, Learner, ROWS, cell, wave, wave_beside, wave_file};

/// The wave's file with row 12, as a spreadsheet counts, replaced.
fn with_row(row: &str) -> String {
    csv("x,y", ROWS, |at| if at == 10 { row.into() } else { format!("{at},{}", cell(wave(at))) })
}

/// Every command that learns refuses the file, and so does `compare`.
#[track_caller]
fn all_refuse(file: &str, says: &[&str]) {
    LEARNERS.iter().for_each(|learner| learner.refuses(file, "", says));
    Folder::new().write("in.csv", file).refuses("compare in.csv --y y --models gp", 1, says);
}

#[test]
fn units_offsets_order_and_dialect_change_nothing() {
    let file = wave_file(|y| y);
    for learner in LEARNERS {
        let clean = learner.answer(&file, "");
        for (scale, shift) in [(1e9, 0.0), (1e-9, 0.0), (1.0, 1e9)] {
            learner.answer(&wave_file(|y| scale * y + shift), "").restored(scale, shift).assert_same(&clean, learner);
        }
        let backwards = csv("y,x", ROWS, |row| format!("{},{}", cell(wave(ROWS - 1 - row)), ROWS - 1 - row));
        learner.answer(&backwards, "").reversed().assert_same(&clean, learner);
        let quoted = csv("\u{feff}X,y", ROWS, |row| format!("\"{row}\",\"{}\"", cell(wave(row)).replace('.', ",")));
        learner.answer(&quoted.replace('\n', "\r\n"), "").assert_same(&clean, learner);
    }
}

#[test]
fn ragged_rows_and_repeated_headers_are_refused() {
    all_refuse(&with_row("10,1,2"), &["row 12 has 3 cells"]);
    all_refuse(&with_row("x,y"), &["row 12", "not a number"]);
    all_refuse("x,y,x\n1,2,3\n", &["two columns named 'x'"]);
}

#[test]
fn every_spelling_of_a_blank_input_is_alike_and_its_row_is_kept() {
    let beside = |blank: &str| wave_beside(|row| if row % 10 == 7 { blank.into() } else { (row % 7).to_string() });
    for learner in LEARNERS {
        let blank = learner.answer(&beside(""), &learner.using("c")).noting("blanks");
        assert_eq!(blank.mean.len(), 5);
        assert_eq!(
            learner.answer(&beside("NA").replacen("NA", "NaN", 3).replacen(",NA", ",<NA>", 3), &learner.using("c")),
            blank
        );
    }
}

#[test]
fn a_row_with_no_position_is_kept_but_plays_no_part() {
    let without = with_row("");
    for learner in [Learner::Fill, Learner::Train] {
        learner.answer(&with_row("NA,3"), "").noting("blank 'x'").assert_same(&learner.answer(&without, ""), learner);
    }
    let (_, filled) = Learner::Fill.learn(&with_row("NA,3"), "--horizon 2");
    let lines: Vec<&str> = filled.stdout.lines().collect();
    assert_eq!((lines.len(), lines[11]), (ROWS + 3, "NA,3,false,,,"));
}

#[test]
fn blank_targets_count_as_deleted_rows() {
    let file = wave_file(|y| y);
    let deleted: String = file.lines().filter(|line| !line.ends_with(',')).map(|line| format!("{line}\n")).collect();
    for learner in [Learner::Fit, Learner::ExactGp, Learner::Train] {
        let predict = format!("predict m.ogive new.csv {}", learner.context());
        let [(blanks, learnt), (none, _)] = [&file, &deleted].map(|file| learner.learn(file, ""));
        learnt.noting("'y' is blank: 5");
        let [found, wanted] = [blanks, none].map(|folder| folder.write("new.csv", "x\n7\n50.5\n").run(&predict).stdout);
        assert_eq!(found, wanted, "{learner:?}");
    }
    all_refuse(&csv("x,y", 20, |row| format!("{row},")), &["'y' is all blank"]);
}

#[test]
fn infinities_and_stray_text_are_refused_with_their_place() {
    all_refuse(&with_row("10,inf"), &["row 12, column 'y'", "infinite"]);
    all_refuse(&with_row("1e999,1"), &["row 12, column 'x'", "infinite"]);
    all_refuse(&with_row("10,12kg"), &["row 12, column 'y'", "'12kg' is not a number"]);
    all_refuse(&with_row("12kg,1"), &["row 12, column 'x'", "'12kg' is not a number"]);
}

#[test]
fn the_spread_covers_two_values_at_one_place() {
    let file = csv("x,y", 120, |row| format!("{},{}", row / 2, [2, 8][row % 2])) + "1,\n30.5,\n";
    for (learner, options) in [(Learner::Fill, ""), (Learner::Fit, ""), (Learner::ExactGp, "")] {
        let answer = learner.answer(&file, options);
        assert!(answer.low.iter().all(|&low| low < 2.1) && answer.high.iter().all(|&high| high > 7.9), "{answer:?}");
    }
}

#[test]
fn a_constant_target_is_predicted_with_a_warning() {
    let file = csv("x,y", 20, |row| format!("{row},5000")) + "20,\n";
    for learner in LEARNERS {
        let answer = learner.answer(&file, "");
        assert!((answer.mean[0] - 5000.0).abs() < 1e-3 && answer.std[0] < 0.1, "{learner:?}: {answer:?}");
        assert!(answer.notes.contains("always 5000") || answer.notes.contains("never changes"), "{learner:?}");
    }
}

#[test]
fn a_constant_or_empty_column_is_left_out() {
    let file = csv("x,c,d,y", ROWS, |row| format!("{row},7,,{}", cell(wave(row))));
    for learner in LEARNERS {
        let found = learner.answer(&file, &learner.using("c,d")).noting("constant or empty: 'c', 'd'");
        found.assert_same(&learner.answer(&wave_file(|y| y), ""), learner);
    }
}

#[test]
fn a_tiny_table_is_refused_with_the_minimum() {
    for file in ["x,y\n", "x,y\n1,2\n", "x,y\n1,2\n2,3\n"] {
        all_refuse(file, &["at least 3"]);
    }
}

#[test]
fn groups_with_leading_zeros_stay_apart_and_keep_their_spelling() {
    let names = ["007", "07", "7"];
    let y = |row: usize| wave(row / 3).map(|y| y + 100.0 * (row % 3) as f64);
    let file = csv("g,x,y", 120, |row| format!("{},{},{}", names[row % 3], row / 3, cell(y(row))));
    let (_, filled) = Learner::Fill.learn(&file, "--group g");
    assert_eq!(filled.texts("g"), names.repeat(40));
    for learner in [Learner::Fill, Learner::Train] {
        let answer = learner.answer(&file, "--group g");
        assert!((0..6).all(|at| (answer.mean[at] - 100.0 * (at % 3) as f64).abs() < 30.0), "{answer:?}");
    }
}

#[test]
fn a_sentinel_is_pointed_out_and_once_declared_is_a_blank() {
    let blanks = wave_file(|y| y + 20.0);
    let sentinels = blanks.replace(",\n", ",-9999\n");
    for learner in LEARNERS {
        learner.learn(&sentinels, "").1.noting("pass --missing -9999");
        learner.answer(&sentinels, "--missing -9999").assert_same(&learner.answer(&blanks, ""), learner);
    }
}

#[test]
fn a_target_of_flags_is_a_chance() {
    let file = csv("x,y", 40, |row| format!("{row},{}", row >= 20)) + "5.5,\n35.5,\n";
    let answer = Learner::ExactGp.answer(&file, "").noting("from 0 to 1");
    assert!(answer.mean[0] < 0.2 && answer.mean[1] > 0.8, "{answer:?}");
}

#[test]
fn weighting_a_row_of_a_small_table_is_the_same_as_repeating_it() {
    let line = |row: usize| format!("{row},{}", cell(wave(row)));
    let weighted = csv("x,y,w", 20, |row| format!("{},{}", line(row), row % 3));
    let repeated = csv("x,y", 20, |row| vec![line(row); row % 3].join("\n"));
    let found = Learner::Fit.answer(&repeated, "").noting("exact copies");
    found.assert_same(&Learner::Fit.answer(&weighted, "--weights w"), Learner::Fit);
    assert!(found.std[0] > 0.5, "copies are no proof that there is no noise");
}

#[test]
fn groups_that_look_alike_are_pointed_out() {
    let file =
        csv("g,x,y", ROWS, |row| format!("{},{row},{}", if row == 3 { "north." } else { "North" }, cell(wave(row))));
    Learner::Fill.learn(&file, "--group g").1.noting("'North' and 'north.' in 'g' are taken as two groups");
}

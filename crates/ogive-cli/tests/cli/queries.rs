//! Asking any model about new rows.

use crate::harness::{Folder, Noise, csv};
use crate::learners::{LEARNERS, Learner, wave_beside, wave_file};

#[test]
fn a_prediction_ignores_the_other_rows_and_columns_that_are_asked() {
    let mut noise = Noise(7);
    let crowd =
        csv("x,c", 10_000, |row| if row == 6001 { "41.5,3".into() } else { format!("{},2", 100.0 * noise.uniform()) });
    for learner in LEARNERS {
        let (folder, _) = learner.learn(&wave_beside(|row| (row % 7).to_string()), &learner.using("c"));
        let call = format!("predict m.ogive new.csv {}", learner.context());
        let ask = |file: &str, row: usize| {
            let printed = folder.write("new.csv", file).run(&call);
            ["y_mean", "y_std", "y_q05", "y_q95"].map(|name| printed.numbers(name)[row])
        };
        let alone = ask("x,c\n41.5,3\n", 0);
        assert_eq!(ask("c,note,x\n3,hello,41.5\n", 0), alone, "{learner:?}");
        for other in [ask(&crowd, 6001), ask("x,c\n1e12,3\n41.5,3\n", 1)] {
            assert!(
                (0..4).all(|at| (other[at] - alone[at]).abs() <= 1e-6 * alone[1]),
                "{learner:?}: {other:?} for {alone:?}"
            );
        }
        folder.write("new.csv", "x,y\n41.5,1\n");
        for command in ["predict", "sample --samples 2", "evaluate"] {
            folder.refuses(&call.replace("predict", command), 1, &["there is no column 'c'"]);
        }
    }
}

#[test]
fn a_row_far_outside_is_finite_wider_and_flagged() {
    let file = csv("x,y", 100, |row| {
        format!("{},{}", row as f64 / 100.0, (row as f64 / 10.0).sin() + 0.1 * Noise(row as u64).normal())
    });
    for learner in LEARNERS {
        let (folder, _) = learner.learn(&file, "");
        let call = format!("predict m.ogive new.csv --mark-far {}", learner.context());
        let predicted = folder.write("new.csv", "x\n0.505\n1000\n").run(&call).noting("far from");
        let std = predicted.numbers("y_std");
        assert!(std[1].is_finite() && predicted.numbers("y_mean")[1].abs() < 3.0, "{learner:?}");
        assert!(std[1] > 0.5 && (std[1] > 2.0 * std[0] || learner == Learner::Train), "{learner:?}: {std:?}");
        assert_eq!(predicted.texts("y_far"), ["false", "true"], "{learner:?}");
    }
}

#[test]
fn many_rows_stream_in_order_and_a_late_fault_prints_nothing() {
    let (folder, _) = Learner::ExactGp.learn(&wave_file(|y| y), "");
    let file = csv("id,x", 40_000, |row| format!("{row},{}", row % 100));
    let predicted = folder.write("new.csv", &file).run("predict m.ogive new.csv");
    let (ids, means) = (predicted.numbers("id"), predicted.numbers("y_mean"));
    assert!(ids.len() == 40_000 && (0..40_000).all(|row| ids[row] == row as f64 && means[row] == means[row % 100]));
    folder.write("new.csv", file + "last,12kg\n").write("out.csv", "earlier");
    for output in ["", "-o out.csv"] {
        folder.refuses(&format!("predict m.ogive new.csv {output}"), 1, &["row 40002, column 'x'"]);
    }
}

#[test]
fn an_oversized_exact_gp_is_refused_and_the_sparse_model_is_named() {
    let file = csv("x,y", 120_000, |row| format!("{row},{}", row % 17));
    Learner::ExactGp.refuses(&file, "", &["120000", "sip"]);
}

#[test]
fn too_few_values_claim_no_guarantee() {
    let folder = Folder::new();
    folder.write("in.csv", csv("x,y", 10, |row| format!("{row},{}", Noise(row as u64).normal())));
    folder.run(Learner::Fit.call());
    folder.run("predict m.ogive in.csv --quantiles 0.005,0.995").noting("too few to show a quantile of 0.005");
    folder.run("evaluate m.ogive in.csv").noting("With only 10 values");
}

#[test]
fn samples_are_as_many_as_asked_correlated_and_match_the_quantiles() {
    let smooth =
        csv("x,y", 100, |row| format!("{row},{}", (row as f64 / 8.0).sin() + 0.05 * Noise(row as u64).normal()));
    for learner in LEARNERS {
        let (folder, _) = learner.learn(&smooth, if learner == Learner::Train { "--steps 200" } else { "" });
        folder.write("new.csv", "x\n130\n130.1\n");
        let ask = |command: &str| folder.run(&format!("{command} m.ogive new.csv {}", learner.context()));
        let (drawn, predicted) = (ask("sample --samples 999"), ask("predict"));
        assert_eq!(drawn.numbers("sample"), Vec::from_iter((0..1998).map(|row| f64::from(row / 2))));
        let y = drawn.numbers("y");
        for (name, level) in [("y_q05", 0.05), ("y_q50", 0.5), ("y_q95", 0.95)] {
            let quantile = predicted.numbers(name)[0];
            let share = y.iter().step_by(2).filter(|&&y| y <= quantile).count() as f64 / 999.0;
            assert!(
                (share - level).abs() < 4.0 * (level * (1.0 - level) / 999.0).sqrt(),
                "{learner:?}: {share} below {name}"
            );
        }
        let step = (y.chunks(2).map(|pair| (pair[0] - pair[1]).powi(2)).sum::<f64>() / 999.0).sqrt();
        assert!(step < 0.7 * predicted.numbers("y_std")[0], "{learner:?} steps by {step}");
    }
}

//! What a fitted model does with new rows.

use super::support::*;

#[test]
fn every_model_fits_saves_predicts_and_samples() {
    let folder = Folder::new();
    for model in ["sip", "sip-bnn", "vip", "fbnn", "fbnn-gp", "vi", "avb", "aadm", "gp"] {
        folder.fit(&plane(100), &format!("--model {model} {}", if model == "gp" { "" } else { SHORT }));
        assert!(folder.score(&plane(200), "rmse") < 0.16, "{model}");
        for preset in ["default", "paper"] {
            if preset == "paper" && model != "gp" {
                folder.fit(&plane(100), &format!("--model {model} --preset paper {BRIEF}"));
            }
            assert_eq!(folder.run("info model --json").json()["model"], model);
            let answer = folder.predict("a,b\n0.3,0.6\n0.3,0.6\n", "");
            let samples = folder.run("sample model ask.csv --samples 999").numbers("y");
            let [low, high] = ["y_q05", "y_q95"].map(|name| answer.numbers(name)[0]);
            let inside = samples.iter().filter(|y| (low..high).contains(y)).count();
            assert!(samples.len() == 2 * 999 && inside.abs_diff(1798) < 70, "{model} {preset}: {inside}");
            let functions = folder.run("sample model ask.csv --samples 5 --noiseless").numbers("y");
            assert!(functions.chunks(2).all(|pair| (pair[0] - pair[1]).abs() < 1e-3), "{model} {preset}");
        }
    }
}

#[test]
fn a_row_is_predicted_the_same_in_any_company_and_columns_are_found_by_name() {
    let folder = Folder::new();
    folder.fit(&plane(100), BRIEF);
    let alone = folder.predict("a,b\n0.25,0.5\n", "").summaries();
    assert_eq!(folder.predict("b,note,a\n0.5,hello,0.25\n", "").summaries(), alone);
    let crowd = folder.predict(&(plane(10_000) + "1e12,0,\n0.25,0.5,\n"), "").summaries();
    let among = crowd.chunks(10_002).map(|column| column[10_001]);
    assert!(among.zip(&alone).all(|(among, single)| (among - single).abs() <= 1e-6 * alone[1]));
    folder.write("half.csv", "a\n0.25\n");
    folder.refuses("predict model half.csv", 1, &["'b'"]);
}

#[test]
fn far_from_the_data_predictions_are_wide_and_marked() {
    for rows in [30, 300] {
        let folder = Folder::new();
        folder.fit(&plane(rows), SHORT);
        let answer = folder.predict("a,b\n0.5,0.5\n1000,0.5\n0.5,-3\n2,2\n-1e99,1e99\n", "--mark-far");
        assert!(answer.numbers("y_std")[1..].iter().all(|&std| std > 0.7 * 0.65) && answer.stderr.contains("far from"));
        assert_eq!(answer.texts("y_far"), ["false", "true", "true", "true", "true"]);
    }
}

#[test]
fn a_new_combination_of_usual_values_is_far_too() {
    let folder = Folder::new();
    let text = table("a,b,y", 300, |_, random| {
        let a = random.uniform();
        format!("{a},{},{}", a + 0.01 * random.normal(), a + 0.02 * random.normal())
    });
    folder.fit(&text, BRIEF);
    assert_eq!(folder.predict("a,b\n0.2,0.2\n0.2,0.8\n", "--mark-far").texts("y_far"), ["false", "true"]);
}

#[test]
fn a_seed_gives_the_same_model_on_any_number_of_threads() {
    let folder = Folder::new();
    let bytes = |options: &str| {
        folder.fit(&plane(100), &format!("{BRIEF} {options}"));
        std::fs::read(folder.path("model")).unwrap()
    };
    assert!(bytes("--threads 1") == bytes("--threads 8") && bytes("--seed 0") != bytes("--seed 1"));
}

#[test]
fn a_gp_takes_in_more_rows_and_other_models_refuse_them() {
    let folder = Folder::new();
    folder.write("more.csv", "a,b,y\n5,5,9\n");
    folder.fit(&plane(40), "--model gp");
    assert_within(folder.predict("a,b\n5,5\n", "--context more.csv").numbers("y_mean")[0], 8.0, 9.5);
    folder.fit(&plane(100), BRIEF);
    folder.refuses("predict model ask.csv --context more.csv", 2, &["--context"]);
}

#[test]
fn plots_show_the_density_for_one_input_and_intervals_for_more() {
    let folder = Folder::new();
    let picture = |options: &str| {
        folder.fit(&plane(100), &format!("{BRIEF} --plot fit.svg {options}"));
        std::fs::read_to_string(folder.path("fit.svg")).unwrap()
    };
    assert!(picture("").contains("90% intervals"));
    let one = picture("--x a");
    assert!(
        ["density", "samples", "Inducing points", "Prior before", "Prior after"]
            .iter()
            .all(|title| one.contains(title))
    );
}

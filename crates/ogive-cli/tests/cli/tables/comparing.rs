//! `compare`.

use super::support::*;

#[test]
fn its_scores_are_those_of_fit_and_evaluate() {
    let (folder, text) = (Folder::new(), plane(100));
    folder.write("all.csv", &text);
    folder.write("rows.txt", "0 1 2 3 4 5 6 7 8 9\n");
    let found =
        folder.run(&format!("compare all.csv --y y --models sip,gp --test-rows rows.txt --json {BRIEF}")).json();
    let lines: Vec<&str> = text.lines().skip(1).collect();
    folder.fit(&table("a,b,y", 90, |at, _| lines[10 + at].into()), BRIEF);
    let wanted = folder.score(&table("a,b,y", 10, |at, _| lines[at].into()), "crps");
    assert_eq!(found["models"][0]["crps"]["mean"], wanted);
    let rank = |at: usize| found["models"][at]["mean_rank"]["mean"].as_f64().unwrap();
    assert_near(&[rank(0) + rank(1)], &[3.0], 1e-12);
}

#[test]
fn a_model_that_fails_is_reported_and_the_others_go_on() {
    let folder = Folder::new();
    folder.write("long.csv", plane(40_000));
    folder.write("rows.txt", "0 1 2\n3 4 5\n");
    let report =
        folder.run(&format!("compare long.csv --y y --models gp,vi --test-rows rows.txt --plot ranks.svg {BRIEF}"));
    assert!(
        report.stdout.contains("gp failed: an exact GP takes at most") && report.stdout.contains('±'),
        "{}",
        report.stdout
    );
    assert!(std::fs::read_to_string(folder.path("ranks.svg")).unwrap().contains("Mean rank"));
}

#[test]
fn whole_groups_or_later_rows_can_be_held_out() {
    let folder = Folder::new();
    let text = table("visit,patient,x,y", 48, |at, random| {
        let patient = (at / 4) as f64;
        format!("{at},p{patient},{},{}", random.uniform(), (7.0 * patient).sin() + 0.01 * random.normal())
    });
    folder.write("visits.csv", &text);
    let rmse = |options: &str| {
        let found =
            folder.run(&format!("compare visits.csv --y y --x patient,x --models gp --folds 3 --json {options}"));
        found.json()["models"][0]["rmse"]["mean"].as_f64().unwrap()
    };
    assert!(rmse("") < 0.3 && rmse("--split-by patient") > 0.5 && rmse("--order-by visit") > 0.5);
}

#[test]
fn wrong_names_and_split_files_are_explained() {
    let folder = Folder::new();
    folder.write("all.csv", plane(60));
    folder.refuses("compare all.csv --y y --models sip,forest", 2, &["forest", "sip-bnn", "aadm"]);
    folder.refuses("fit all.csv --y y --model forest -o model", 2, &["forest", "sip-bnn", "aadm"]);
    folder.refuses("compare all.csv --y y --models gp --folds 1", 2, &["--folds"]);
    for bad in ["1 2\n3 x\n", "1 2\n60\n", "1 2\n4 4\n", "1\n-1\n"] {
        folder.write("rows.txt", bad);
        folder.refuses("compare all.csv --y y --models gp --test-rows rows.txt", 1, &["rows.txt, line 2"]);
    }
}

#[test]
fn copies_of_a_row_do_not_cross_the_folds() {
    let (folder, text) = (Folder::new(), plane(15));
    let rows = text.split_once('\n').unwrap().1;
    let rmse = |text: String| {
        let found = folder.write("all.csv", text).run("compare all.csv --y y --models gp --json").json();
        found["models"][0]["rmse"]["mean"].as_f64().unwrap()
    };
    assert_near(&[rmse(format!("{text}{rows}{rows}"))], &[rmse(text)], 1e-3);
}

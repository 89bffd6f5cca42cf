//! What `evaluate` shows, and users' labels in pictures and workbooks.

use ogive::Table;
use ogive::data::ReadOptions;

use crate::harness::{Folder, Noise, csv};
use crate::learners::{cell, wave};

#[test]
fn scores_by_group_expose_a_noisy_site_and_importance_finds_the_cause() {
    let (folder, mut noise) = (Folder::new(), Noise(12));
    let mut file = |rough: f64| {
        csv("site,cause,bystander,y", 200, |row| {
            let (cause, bystander) = (noise.normal(), noise.normal());
            format!(
                "{},{cause},{bystander},{}",
                ["calm", "rough"][row % 2],
                cause + [0.1, rough][row % 2] * noise.normal()
            )
        })
    };
    folder
        .write("in.csv", file(0.1))
        .write("test.csv", file(0.5))
        .run("fit in.csv --y y --ignore site --model gp -o m.ogive");
    let facts = folder.run("evaluate m.ogive test.csv --by Site --importance --json --plot out.svg").json();
    let number = |list: &str, at: usize, name: &str| facts[list][at][name].as_f64().unwrap();
    assert_eq!((&facts["by"][1]["group"], number("by", 1, "n")), (&"rough".into(), 100.0));
    assert!(number("by", 0, "coverage_90") > 0.8 && number("by", 1, "coverage_90") < 0.5, "{facts}");
    assert_eq!(facts["importance"][0]["column"], "cause");
    assert!(number("importance", 0, "rmse_rise") > 0.8 && number("importance", 1, "rmse_rise").abs() < 0.02, "{facts}");
    let picture = String::from_utf8(folder.read("out.svg")).unwrap();
    assert!(["PIT", "Coverage", "Residuals"].iter().all(|title| picture.contains(title)));
}

#[test]
fn labels_stay_text_in_pictures_and_workbooks() {
    let folder = Folder::new();
    folder.write("in.csv", csv("g,$x$,<b>&", 60, |row| format!("=1+1,{row},{}", cell(wave(row)))));
    let calls = [
        "fill in.csv --x $x$ --y <b>& --group g --model gp --save m.ogive -o out.xlsx",
        "predict m.ogive in.csv --context in.csv",
        "fit in.csv --y <b>& --model gp -o m.ogive",
        "predict m.ogive in.csv",
        "evaluate m.ogive in.csv",
    ];
    for (at, call) in calls.iter().enumerate() {
        folder.run(&format!("{call} --plot out.svg"));
        let picture = String::from_utf8(folder.read("out.svg")).unwrap();
        assert!(picture.contains("&lt;b&gt;&amp;") && !picture.contains("<b>"), "{call}");
        assert!((at == 4 || picture.contains(">$x$<")) && (at > 1 || picture.contains("g =1+1<")), "{call}");
    }
    // A formula would read back as its value.
    let workbook = Table::read(&folder.path("out.xlsx"), &ReadOptions::default()).unwrap();
    assert_eq!((&*workbook.columns()[0].cells.text(0), &*workbook.columns()[2].name), ("=1+1", "<b>&"));
}

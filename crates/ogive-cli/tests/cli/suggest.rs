//! `suggest`: reading trials, and writing settings.

use crate::harness::{Folder, csv};

const MIXED: &str = "suggest trials.csv --y loss --minimize --space rate=1e-5..0.1:log layers=1..8:int kind=a,b,c";

#[test]
fn a_search_starts_from_no_trials() {
    let folder = Folder::new();
    let bare = folder.write("trials.csv", "").run(&format!("{MIXED} -n 6"));
    let first = folder.write("trials.csv", "rate,layers,kind,loss\n").run(&format!("{MIXED} -n 6"));
    assert!(first.stdout == bare.stdout && first.stdout.starts_with("rate,layers,kind\n"));
    assert!(first.numbers("rate").iter().any(|&rate| rate < 1e-3) && first.numbers("rate").len() == 6);
    assert_eq!(folder.run(&format!("{MIXED} -n 6 --plot p.png")).stdout, first.stdout);
    assert!(first.texts("layers").iter().all(|layers| layers.parse::<u8>().is_ok()));
    assert!(["a", "b", "c"].iter().all(|kind| first.texts("kind").contains(&kind.to_string())));
}

#[test]
fn the_goal_sets_the_direction() {
    let folder = Folder::new();
    folder
        .write("trials.csv", csv("Note;X;Yield", 9, |at| format!("run {at};0,{};{}", at + 1, (at as i32 - 2).pow(2))));
    for options in ["", "--acquisition thompson"] {
        let next = |goal: &str| {
            folder.run(&format!("suggest trials.csv --y yield {goal} --space x=0..1 {options}")).numbers("x")[0]
        };
        assert!((next("--minimize") - 0.3).abs() < 0.1 && next("--maximize") > 0.9);
    }
}

#[test]
fn an_implicit_process_can_be_the_surrogate() {
    let (folder, call) = (Folder::new(), "suggest trials.csv --y y --minimize --space x=0..60 --model sip");
    let next = folder.write("trials.csv", csv("x,y", 60, |x| format!("{x},{}", (x as f64 - 41.5).abs()))).run(call);
    assert!((next.numbers("x")[0] - 41.5).abs() < 3.0);
    folder.refuses(&format!("{call} --acquisition improvement"), 2, &["thompson"]);
}

#[test]
fn failed_and_pending_trials_are_not_repeated() {
    let (folder, call) = (Folder::new(), "suggest trials.csv --y loss --minimize --space n=1..3:int size=16,32 -n 2");
    let trials = "n,size,loss\n1,16,0.5\n2,16.0,\n3,16,failed\n1,32,Pending\n2,32,0.7\n";
    assert_eq!(
        folder.write("trials.csv", trials).run(call).noting("no outcome: 3").noting("only 1").stdout,
        "n,size\n3,32\n"
    );
    folder.run(&format!("{call} --plot p.svg"));
    assert!(String::from_utf8(folder.read("p.svg")).unwrap().contains("suggested"));
    folder.write("trials.csv", format!("{trials}3,32,\n")).refuses(call, 1, &["exhausted"]);
}

#[test]
fn wrong_calls_and_stray_trials_are_explained() {
    let folder = Folder::new();
    let trials = |row: &str| folder.write("trials.csv", format!("rate,layers,kind,loss\n0.01,2,A,1\n{row}\n"));
    trials("0.5,2,a,1").refuses(MIXED, 1, &["row 3, column 'rate'", "'0.5' is outside --space"]);
    trials("0.01,2.5,a,1").refuses(MIXED, 1, &["column 'layers'", "whole numbers from 1 to 8"]);
    trials("0.01,2,d,1").refuses(MIXED, 1, &["column 'kind'", "a, b, c"]);
    trials("0.01,2,a,good").refuses(MIXED, 1, &["column 'loss'", "'good'"]);
    trials("").refuses(&format!("{MIXED} depth=3..1"), 2, &["depth=3..1", "below"]);
    folder.refuses(&format!("{MIXED} depth=1..3"), 1, &["no column 'depth'"]);
    folder.refuses(&format!("{MIXED} --constraint layers>8"), 1, &["--constraint"]);
    folder.refuses(&MIXED.replace("--minimize", ""), 2, &["--minimize"]);
}

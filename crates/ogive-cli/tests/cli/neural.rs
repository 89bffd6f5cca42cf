//! `train`, and the commands that use a neural process.

use crate::harness::{Folder, Noise, csv};

fn waves() -> Folder {
    let (folder, mut noise) = (Folder::new(), Noise(1));
    let row = |at: usize| format!("s{},{},{},{}", at / 20, at % 20, noise.uniform(), (at as f64 / 3.0).sin());
    folder.write("waves.csv", csv("series,t,u,y", 60, row));
    folder
}

#[test]
fn every_model_trains_on_a_table_and_answers_every_command() {
    let folder = waves();
    for (model, x) in [("cnp", "t,u"), ("attncnp", "t,u"), ("convcnp", "t --covariates u")] {
        folder.run(&format!(
            "train waves.csv --x {x} --y y --group series --model {model} --components 2 --steps 3 -o m"
        ));
        let info = folder.run("info m --json").json();
        assert_eq!((info["model"].as_str(), info["components"].as_u64()), (Some(model), Some(2)));
        let predicted = folder.run("predict m waves.csv --context waves.csv");
        assert!(predicted.numbers("y_q05").iter().zip(predicted.numbers("y_q95")).all(|(low, high)| *low < high));
        let sample = |threads: usize| folder.run(&format!("sample m waves.csv --samples 3 --threads {threads}"));
        assert_eq!((sample(1).numbers("y").len(), sample(1).stdout), (180, sample(2).stdout));
        let [apart, joint] =
            ["", "--joint"].map(|how| folder.run(&format!("evaluate m waves.csv --json {how}")).json());
        assert!(
            joint["n"] == 60 && joint["log_likelihood"].is_f64() && joint["log_likelihood"] != apart["log_likelihood"]
        );
    }
}

#[test]
fn every_prior_is_scored_and_a_gp_beside_its_oracle() {
    let folder = Folder::new();
    folder.run("train --prior mixture --steps 2 -o m");
    for prior in
        ["rbf", "periodic", "noisy-matern", "eq", "matern", "weakly-periodic", "all-kernels", "sawtooth", "mixture"]
    {
        let scores = folder.run(&format!("evaluate m --prior {prior} --tasks 8 --json")).json();
        let (ours, oracle) =
            (scores["task_log_likelihood"].as_f64().unwrap(), scores["oracle_task_log_likelihood"].as_f64());
        assert_eq!(oracle.is_none(), ["all-kernels", "sawtooth", "mixture"].contains(&prior));
        assert!(oracle.is_none_or(|oracle| ours < oracle), "{prior}: {scores}");
    }
}

#[test]
fn a_checkpoint_is_resumed_and_a_foreign_file_is_left_alone() {
    let folder = waves();
    let train = "train --prior rbf --steps 3 --checkpoint";
    folder.run(&format!("{train} state -o first"));
    folder.run(&format!("{train} state -o second")).noting("after 3 of 3 steps");
    assert_eq!(folder.read("first"), folder.read("second"));
    folder.refuses(&format!("{train} state --seed 1 -o third"), 1, &["state is not a checkpoint of this training"]);
    folder.refuses(&format!("{train} waves.csv -o third"), 1, &["waves.csv is not a checkpoint"]);
    folder.refuses(&format!("{train} same -o same"), 2, &["different files"]);
}

#[test]
fn wrong_calls_are_explained() {
    let folder = waves();
    folder.refuses("train --prior rbg -o m", 2, &["no prior 'rbg'", "sawtooth"]);
    folder.refuses("train --prior rbf --model gp -o m", 2, &["attncnp"]);
    folder.refuses("train --prior rbf --components 0 -o m", 2, &["--components must be from 1 to 32"]);
}

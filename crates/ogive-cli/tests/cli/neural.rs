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
    folder.refuses(&format!("{train} same -o same"), 2, &["same is named twice"]);
}

#[test]
fn wrong_calls_are_explained() {
    let folder = waves();
    folder.refuses("train --prior rbg -o m", 2, &["no prior 'rbg'", "sawtooth"]);
    folder.refuses("train --prior rbf --model gp -o m", 2, &["attncnp"]);
    folder.refuses("train --prior rbf --range positive -o m", 2, &["--range"]);
    folder.refuses("train --prior rbf --components 0 -o m", 2, &["--components must be from 1 to 32"]);
}

#[test]
fn the_pretrained_models_are_near_the_exact_gp_and_do_not_pass_it() {
    for (prior, most) in [("rbf", 20.0), ("periodic", 65.0)] {
        let scores = Folder::new().run(&format!("evaluate convcnp-{prior} --prior {prior} --tasks 200 --json")).json();
        let gap =
            scores["oracle_task_log_likelihood"].as_f64().unwrap() - scores["task_log_likelihood"].as_f64().unwrap();
        assert!((0.0..most).contains(&gap), "{prior}: {gap}");
    }
    Folder::new().refuses("info convcnp-rfb", 1, &["no such file", "convcnp-rbf"]);
}

#[test]
fn a_trained_convcnp_gives_its_prior_far_away_and_holds_under_a_shift() {
    let folder = Folder::new();
    let predict = |shift: f64| {
        folder.write("context.csv", format!("x,y\n{shift},0\n{},1\n", shift + 0.3));
        folder.write("x.csv", csv("x", 3, |row| (shift + [0.0, 0.15, 100.0][row]).to_string()));
        let printed = folder.run("predict convcnp-rbf x.csv --context context.csv");
        (printed.numbers("y_mean"), printed.numbers("y_std"))
    };
    for (mean, std) in [0.0, 1000.0, 1e9 + 0.37].map(predict) {
        // The exact GP's means are 0, 0.570 and 0, and its standard deviations are 0, 0.374 and 1.
        let errors = [mean[0], mean[1] - 0.57, mean[2], std[0], std[1] - 0.374, std[2] - 1.0];
        assert!(errors.iter().all(|error| error.abs() < 0.06), "{mean:?} {std:?}");
    }
    let prior = folder.run("predict convcnp-rbf x.csv").noting("prior");
    assert!(prior.numbers("y_std").iter().all(|std| (std - 1.0).abs() < 0.06));
}

#[test]
fn samples_have_the_covariance_of_the_gp() {
    let folder = Folder::new();
    folder.write("x.csv", csv("x", 6, |row| (row as f64 / 10.0).to_string()));
    for how in ["", "--noiseless"] {
        let y = folder.run(&format!("sample convcnp-rbf x.csv --samples 999 {how}")).numbers("y");
        for lag in 0..6 {
            let covariance = y.chunks(6).map(|draw| draw[0] * draw[lag]).sum::<f64>() / 999.0;
            assert!((covariance - (-((lag * lag) as f64) / 8.0).exp()).abs() < 0.15, "{covariance} at lag {lag}");
        }
    }
}

#[test]
fn samples_on_a_fine_grid_have_the_predicted_spread() {
    let folder = Folder::new();
    folder.write("context.csv", "x,y\n-0.42,-0.45\n-0.24,0.33\n-0.12,0.37\n0.31,0.77\n0.47,0.8\n0.58,0.41\n");
    folder.write("x.csv", csv("x", 100, |row| (row as f64 / 50.0 - 1.0).to_string()));
    let predicted = folder.run("predict convcnp-rbf x.csv --context context.csv");
    let y = folder.run("sample convcnp-rbf x.csv --context context.csv --samples 100").numbers("y");
    for (at, (mean, std)) in predicted.numbers("y_mean").into_iter().zip(predicted.numbers("y_std")).enumerate() {
        let spread = (y.chunks(100).map(|draw| (draw[at] - mean).powi(2)).sum::<f64>() / 100.0).sqrt();
        assert!((spread - std).abs() < 0.3 * std + 0.02, "{spread} for {std} at {at}");
    }
}

#[test]
fn a_dense_context_is_no_worse_than_a_sparse_one() {
    let folder = Folder::new();
    let wave = |rows: usize| {
        csv("x,y", rows, |row| {
            let x = 4.0 * (row as f64 + 0.3) / rows as f64;
            format!("{x},{}", (5.0 * x).sin())
        })
    };
    folder.write("truth.csv", wave(77)).write("sparse.csv", wave(50)).write("dense.csv", wave(5000));
    let rmse = |context: &str| {
        folder.run(&format!("evaluate convcnp-rbf truth.csv --context {context} --json")).json()["rmse"].as_f64()
    };
    // Both are within about the floor on sigma.
    assert!(rmse("sparse.csv") < Some(0.02) && rmse("dense.csv") < Some(0.02), "{:?}", rmse("dense.csv"));
}

#[test]
fn each_group_is_far_from_all_but_its_own_context() {
    let folder = Folder::new();
    folder
        .write("context.csv", "task,x,y\na,0,0\na,100,1\nb,0,0\nb,1,1\n")
        .write("x.csv", "task,x\na,90\nb,90\nb,1\nc,1\n");
    let marked = folder.run("predict convcnp-rbf x.csv --context context.csv --mark-far");
    assert_eq!(marked.texts("y_far"), ["false", "true", "false", "true"]);
    folder.run("sample convcnp-rbf x.csv --context context.csv --samples 1").noting("far from");
}

#[test]
fn training_and_sampling_are_drawn() {
    let folder = waves();
    let picture = || String::from_utf8(folder.read("p.svg")).unwrap();
    folder.run("train waves.csv --x t --y y --group series --steps 2 -o m --plot p.svg");
    assert!(picture().contains("series s2"));
    let sample = "sample m waves.csv --samples 9";
    assert_eq!(folder.run(&format!("{sample} --plot p.svg")).stdout, folder.run(sample).stdout);
    assert!(picture().contains("The first 6 samples"));
    folder
        .write("blank.csv", "x,y\n0,1\n,2\n1,0\n")
        .run("predict convcnp-rbf blank.csv --context blank.csv --plot p.svg");
    assert!(picture().contains("observed"));
}

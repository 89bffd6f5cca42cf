//! `--device`, in a build with a GPU feature and in one without.

use crate::harness::Folder;

#[test]
fn a_device_that_cannot_be_used_says_what_to_do() {
    let folder = Folder::new();
    folder.refuses("info convcnp-rbf --device tpu", 2, &["cpu, wgpu, cuda"]);
    let mut call = folder.command("info convcnp-rbf --device cuda");
    let output = call.env("CUDA_VISIBLE_DEVICES", "").output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && message.contains("or leave out --device"), "{message}");
    assert_eq!(message.contains("--features cuda"), !cfg!(feature = "cuda"), "{message}");
}

#[cfg(feature = "wgpu")]
#[test]
fn a_model_from_the_gpu_scores_the_same_on_the_processor() {
    let folder = Folder::new();
    folder.run("train --prior rbf --steps 3 --batch-size 2 --device wgpu -o m.ogive");
    let [on_gpu, here] = ["wgpu", "cpu"].map(|device| {
        let scores = folder.run(&format!("evaluate m.ogive --prior rbf --tasks 3 --json --device {device}")).stdout;
        serde_json::from_str::<serde_json::Value>(&scores).unwrap()["log_likelihood"].as_f64().unwrap()
    });
    assert!((on_gpu - here).abs() < 1e-4, "{on_gpu} and {here}");
}

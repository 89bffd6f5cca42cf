//! What training must reach, and how it must behave.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;
use crate::model_file::to_bytes;
use crate::ops::Tape;
use crate::{Error, Monitor};

fn short(steps: usize) -> TrainOptions {
    TrainOptions { steps: Some(steps), batch_size: Some(8), ..Default::default() }
}

#[test]
fn the_reference_layers_have_the_published_sizes() {
    // The published ConvCNP also has 2,560 weights in batch norms.
    for (model, size) in [(NeuralModel::Cnp, 252_098), (NeuralModel::AttnCnp, 252_738), (NeuralModel::ConvCnp, 274_052)]
    {
        let process = NeuralProcess::train_on_prior(Prior::Rbf, &brief(model, true), &Silent).unwrap();
        assert_eq!(process.parameter_count(), size, "{model}");
    }
}

/// Along each weight's own gradient, length scales included, the loss rises at that gradient's norm.
#[test]
fn gradients_of_whole_networks_match_finite_differences() {
    for model in [NeuralModel::Cnp, NeuralModel::AttnCnp, NeuralModel::ConvCnp] {
        for dims in [1, 2] {
            let (process, context) = trained(model, dims, false);
            let (network, batch) = (&process.network, sampling::batch_of(&process, &context));
            let loss =
                |weights| network.forward(&weights, &batch).mixture_loss(network.architecture.head, &[0.7; 12], 1.0);
            let tape = Tape::default();
            let gradients = tape.clone().gradients(loss(network.weights.leaves(&tape)));
            for (at, gradient) in
                gradients.iter().enumerate().filter_map(|(at, gradient)| Some((at, gradient.as_ref()?)))
            {
                let (norm, step) = (gradient.squared_norm().sqrt(), 2e-3);
                let moved = |by: f32| {
                    let mut weights = network.weights.clone();
                    weights.0[at].edit().add_scaled(by / (norm + 1e-12), gradient);
                    loss(weights.constants()).data[0]
                };
                let (slope, name) = ((moved(step) - moved(-step)) / (2.0 * step), &network.layout.specs[at].name);
                assert!((slope - norm).abs() < 2e-3 + 0.03 * norm, "{model} {name}: {slope}, not {norm}");
            }
        }
    }
}

#[test]
fn a_short_training_nears_the_exact_gp_and_does_not_pass_it() {
    let process = NeuralProcess::train_on_prior(Prior::Eq, &short(200), &Silent).unwrap();
    for (joint, most) in [(false, 0.1), (true, 0.15)] {
        let divergence = |task| {
            let scores = process.score(Prior::Eq, joint, &mut Random::new(7, Stream::Holdout, task)).unwrap();
            scores.oracle.unwrap()[1] / 50.0 - scores.unseen.log_likelihood
        };
        let gap = crate::statistics::mean((0..60).map(divergence));
        assert!((0.0..most).contains(&gap), "{gap}");
    }
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

#[test]
fn a_stream_of_tasks_is_learnt_alike_on_any_threads() {
    // Each task is a constant.
    let task = |number: usize| {
        let mut random = Random::new(0, Stream::Tasks, number);
        let (level, x) = (random.normal(), Vec::from_iter((0..12).map(f64::from)));
        let all = Observations::series(&x, &[level; 12]);
        let order = random.permutation(12);
        Ok(Task { context: all.select(&order[..4]), targets: all.select(&order[4..]) })
    };
    let options = TrainOptions { model: NeuralModel::Cnp, components: Some(1), ..short(100) };
    let [one, three] = [1, 3].map(|threads| {
        on_threads(threads, || NeuralProcess::train_on_tasks((0..).map(task), &options, &Silent).unwrap())
    });
    assert_eq!(to_bytes(&one).unwrap(), to_bytes(&three).unwrap());
    let posterior = one.condition(&Observations::series(&[1.0, 2.0, 5.0, 6.0], &[0.8; 4])).unwrap();
    let mean = posterior.predict(&Inputs::new(Array2::from_elem((1, 1), 9.0)), 0).unwrap().mean()[0];
    assert!((mean - 0.8).abs() < 0.2, "{mean}");

    assert!(NeuralProcess::train_on_tasks((0..5).map(task), &short(3), &Silent).is_ok());
    assert!(matches!(NeuralProcess::train_on_tasks((0..0).map(task), &options, &Silent), Err(Error::Unsuitable(_))));
}

#[test]
fn an_interrupted_training_resumes_to_the_same_bits() {
    struct StopAfter(usize, AtomicUsize);
    impl Monitor for StopAfter {
        fn interrupted(&self) -> bool {
            self.1.fetch_add(1, Ordering::Relaxed) + 1 >= self.0
        }
    }
    let (folder, mut random) = (tempfile::tempdir().unwrap(), Random::new(0, Stream::Tasks, 0));
    let x = Vec::from_iter((0..130).map(f64::from));
    let mut data = Observations::series(&x, &Vec::from_iter(x.iter().map(|x| x.sin() + random.normal())));
    let whole = NeuralProcess::train(&data, &short(6), &Silent).unwrap();

    let options = TrainOptions { checkpoint: Some(folder.path().join("state")), ..short(6) };
    assert!(matches!(NeuralProcess::train(&data, &options, &StopAfter(4, 0.into())), Err(Error::Interrupted)));
    // Starting again would take more steps than this allows.
    let resumed = NeuralProcess::train(&data, &options, &StopAfter(3, 0.into())).unwrap();
    assert_eq!(to_bytes(&resumed).unwrap(), to_bytes(&whole).unwrap());

    data.y.swap([128, 0], [129, 0]);
    let refusal = NeuralProcess::train(&data, &options, &Silent).unwrap_err().to_string();
    assert!(refusal.contains("not a checkpoint of this training"), "{refusal}");
}

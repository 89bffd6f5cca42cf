//! Properties that hold for any weights.

#[cfg(any(feature = "cuda", feature = "wgpu"))]
pub(super) mod gpu;
pub(super) mod sampling;
mod training;

use ndarray::{Array2, s};

use super::*;
use crate::random::{Random, Stream};
use crate::{Predictive, Process, Silent};

fn brief(model: NeuralModel, reference: bool) -> TrainOptions {
    TrainOptions { model, reference, steps: Some(2), batch_size: Some(1), ..Default::default() }
}

/// A briefly trained model of two outputs, with a context for it.
fn trained(model: NeuralModel, dims: usize, reference: bool) -> (NeuralProcess, Observations) {
    let mut random = Random::new(1, Stream::Tasks, 0);
    let x = Array2::from_shape_fn((24, dims), |_| random.between(0.0, 8.0));
    let data = Observations::new(x, Array2::from_shape_fn((24, 2), |_| random.normal()));
    (NeuralProcess::train(&data, &brief(model, reference), &Silent).unwrap(), data)
}

/// Each ConvCNP, in one and two dimensions.
fn models() -> Vec<(NeuralProcess, Observations)> {
    [(1, false), (1, true), (2, false), (2, true)]
        .map(|(dims, reference)| trained(NeuralModel::ConvCnp, dims, reference))
        .into()
}

/// Each CNP and AttnCNP, in one and five dimensions.
fn set_models() -> Vec<(NeuralProcess, Observations)> {
    let kinds = [(1, false), (1, true), (5, false), (5, true)];
    [NeuralModel::Cnp, NeuralModel::AttnCnp]
        .into_iter()
        .flat_map(|model| kinds.map(|(dims, reference)| trained(model, dims, reference)))
        .collect()
}

fn predict(process: &NeuralProcess, context: &Observations, x: &Array2<f64>) -> Predictive {
    process.condition(context).unwrap().predict(&Inputs::new(x.clone()), 1).unwrap()
}

fn assert_alike(a: &Predictive, b: &Predictive, tolerance: f64) {
    for (a, b) in a.iter().zip(b.iter()) {
        assert!((a.mean() - b.mean()).abs().max((a.std() - b.std()).abs()) <= tolerance, "{a:?} and {b:?}");
    }
}

#[test]
fn order_and_other_targets_change_nothing() {
    for (process, context) in models().into_iter().chain(set_models()) {
        let mut x = &context.inputs.x.slice(s![..4, ..]) + 0.1;
        x.row_mut(3).fill(1e12);
        let together = predict(&process, &context, &x);
        let reversed = context.select(&Vec::from_iter((0..24).rev()));
        assert_eq!(together, predict(&process, &reversed, &x));
        for row in [0, 3] {
            assert_eq!(together.select([row]), predict(&process, &context, &x.slice(s![row..=row, ..]).to_owned()));
        }
        // Far from the context, a ConvCNP's prediction is the empty context's.
        let prior = predict(&process, &context.select(&[]), &x.slice(s![3.., ..]).to_owned());
        if process.model() == NeuralModel::ConvCnp {
            assert_alike(&together.select([3]), &prior, 1e-6);
        }
    }
}

#[test]
fn a_shift_by_whole_strides_changes_nothing() {
    for (process, mut context) in models() {
        let mut x = &context.inputs.x.slice(s![..2, ..]) + 0.1;
        let before = predict(&process, &context, &x);
        let shift = ndarray::Array1::from(process.resolution()) * f64::from(1 << 30);
        context.inputs.x += &shift;
        x += &shift;
        assert_alike(&before, &predict(&process, &context, &x), 1e-4);
    }
}

#[test]
fn a_blank_is_an_omission_and_a_zero_is_not() {
    for (process, context) in models().into_iter().take(3).chain(set_models()) {
        let x = context.inputs.x.slice(s![..1, ..]).to_owned();
        let with_first = |value: f64| {
            let mut context = context.select(&Vec::from_iter([0, 0].into_iter().chain(1..24)));
            context.y.slice_mut(s![..2, ..]).fill(value);
            predict(&process, &context, &x)
        };
        let omitted = predict(&process, &context.select(&Vec::from_iter(1..24)), &x);
        assert_alike(&with_first(f64::NAN), &omitted, 1e-6);
        assert_ne!(with_first(0.0), omitted);
    }
}

#[test]
fn nothing_beyond_the_stated_reach_matters() {
    let (process, _) = trained(NeuralModel::ConvCnp, 1, false);
    let network = &process.network;
    let mut batch = network.empty_batch();
    (-300..300).for_each(|x| batch.targets.push(0, [f64::from(x) + 0.5], []));
    let empty = network.forward(&network.weights.constants(), &batch);
    for place in 0..16 {
        batch.context = network.empty_batch().context;
        batch.context.push(0, [f64::from(place) + 0.5], [1.0, -1.0]);
        let given = network.forward(&network.weights.constants(), &batch);
        let moved = (0..600).filter(|&row| given.row(row) != empty.row(row));
        let farthest = moved.map(|row| (row as f64 - 300.0 - f64::from(place)).abs()).fold(0.0, f64::max);
        assert!(farthest <= network.reach() && farthest > network.reach() / 3.0, "{farthest}");
    }
}

#[test]
fn a_model_without_a_lattice_is_not_equivariant() {
    for (process, mut context) in set_models() {
        let before = predict(&process, &context, &context.inputs.x);
        context.inputs.x += 8.0;
        let after = predict(&process, &context, &context.inputs.x);
        assert!(before.mean().iter().zip(after.mean()).any(|(a, b)| (a - b).abs() > 1e-3));
    }
}

#[test]
fn a_saved_model_predicts_the_same_bits() {
    for (process, context) in models().into_iter().chain(set_models()) {
        let bytes = crate::model_file::to_bytes(&process).unwrap();
        let loaded = crate::model_file::from_bytes("model", &bytes).unwrap();
        assert_eq!(predict(&process, &context, &context.inputs.x), predict(&loaded, &context, &context.inputs.x));
    }
}

#[test]
fn a_context_at_another_level_is_followed() {
    let (process, mut context) = trained(NeuralModel::ConvCnp, 1, false);
    context.y += 300.0;
    let mean = predict(&process, &context, &context.inputs.x).mean();
    assert!(mean.iter().all(|mean| (mean - 300.0).abs() < 3.0));
}

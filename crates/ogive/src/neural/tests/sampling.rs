//! Autoregression against its slow definition.

use super::*;
use crate::Draws;

/// Chooses each mean, and checks every distribution against a pass over the whole context so far.
pub fn assert_cache_agrees(network: &Network, batch: &Batch) {
    let (mut slow, mut random) = (batch.clone(), Random::new(0, Stream::Samples, 0));
    let ranks: Vec<f64> = (0..batch.targets.points.len()).map(|_| random.between(0.0, 1.0)).collect();
    let mut choose = |targets: &[usize], output, cached: Predictive| {
        slow.targets = batch.targets.select(targets.iter().copied());
        let full = network.decode(&network.forward(&network.weights.constants(), &slow), output);
        assert_alike(&cached, &full, 1e-4);
        for &target in targets.iter().filter(|_| output == 0) {
            let blanks = (0..network.architecture.channels).map(|_| f32::NAN);
            slow.context.push(0, batch.targets.points.at(target).iter().copied(), blanks);
        }
        let first = slow.context.points.len() - targets.len();
        (first..).zip(cached.mean()).for_each(|(row, mean)| slow.context.values.row_mut(row)[output] = mean as f32);
        Ok(cached.mean())
    };
    network.autoregress(batch, None, &ranks, &mut choose).unwrap();
    assert_eq!(slow.context.points.len(), batch.context.points.len() + ranks.len());
}

pub fn batch_of(process: &NeuralProcess, context: &Observations) -> Batch {
    let (mut batch, rows) = (process.network.empty_batch(), Vec::from_iter(0..24));
    process.add_context(&mut batch.context, 0, context, &rows[6..], &process.scales(context, &rows));
    process.add_targets(&mut batch.targets, 0, &context.inputs, &rows[..6]);
    batch
}

#[test]
fn the_cache_agrees_with_a_full_recomputation() {
    for (process, context) in models().into_iter().take(3).chain(set_models()) {
        assert_cache_agrees(&process.network, &batch_of(&process, &context));
    }
}

#[test]
fn draws_of_one_target_follow_its_marginal() {
    let (process, context) = trained(NeuralModel::ConvCnp, 1, false);
    let (posterior, target) = (process.condition(&context).unwrap(), Inputs::new(Array2::from_elem((1, 1), 3.3)));
    let drawn = posterior.sample(&target, Draws { count: 999, noiseless: false, seed: 0 }).unwrap();
    assert_eq!(drawn.dim(), (999, 1, 2));
    for level in [0.1, 0.5, 0.9] {
        let quantile = posterior.predict(&target, 0).unwrap().quantile(level)[0];
        let below = drawn.slice(s![.., 0, 0]).iter().filter(|&&y| y < quantile).count();
        // Three standard errors.
        assert!((below as f64 / 999.0 - level).abs() < 0.048, "{below} below the quantile at {level}");
    }
}

use ndarray::Array2;
use ogive_data::Observations;

use super::*;
use crate::random::{Random, Stream};
use crate::{Component, Predictive};

fn draw(count: usize, mut value: impl FnMut(&mut Random) -> f64) -> Vec<f64> {
    let mut random = Random::new(1, Stream::Tasks, 0);
    (0..count).map(|_| value(&mut random)).collect()
}

fn rain(random: &mut Random) -> f64 {
    (random.normal() - 0.84).max(0.0).powi(2)
}

fn warps() -> Vec<Warp> {
    let bent = |range, power| Warp { range, unit: 1.7, power, literal: false };
    let percent = Range::Between { low: 0.0, high: 2.5 };
    let mut warps = vec![bent(Range::Positive, 1), bent(Range::Count, 2), bent(Range::Count, 3)];
    warps.extend([2, 3].map(|power| bent(Range::NON_NEGATIVE, power)));
    warps.extend([Range::Count, percent, "..1".parse().unwrap()].map(Warp::straight));
    warps.extend([Range::Count, percent].map(|range| Warp { literal: true, ..Warp::straight(range) }));
    warps
}

fn mixture(random: &mut Random, warp: Warp) -> Predictive {
    let mut part =
        |weight| Component { weight, mean: 1.0 + 1.5 * random.normal(), std: (0.8 * random.normal() - 0.5).exp() };
    Predictive::new(vec![part(0.7), part(0.3)], 2).warped(warp)
}

#[test]
fn ranges_read_back_as_they_are_written() {
    for text in ["real", "positive", "count", "0..", "..5", "-1.5..100"] {
        assert_eq!(text.parse::<Range>().unwrap().to_string(), text);
    }
    assert!(["5..1", "1..1", "nan..", "wet", "1..2..3"].iter().all(|text| text.parse::<Range>().is_err()));
}

#[test]
fn a_bound_is_inferred_only_on_evidence() {
    let inferred = |value: fn(&mut Random) -> f64| Range::infer(&draw(600, value), &[]).to_string();
    assert_eq!(inferred(rain), "0..");
    assert_eq!(inferred(|random| (2.0 + 1.5 * random.normal()).round().max(0.0)), "count");
    assert_eq!(inferred(|random| (80.0 + 20.0 * random.normal()).round().min(100.0)), "0..100");
    assert_eq!(inferred(|random| f64::from(random.chance(0.3))), "0..1");
    assert_eq!(inferred(|random| (1.5 * random.normal()).exp()), "positive");
    assert_eq!(inferred(|random| random.between(0.1, 25.0)), "real", "a temperature that stayed above zero");
    assert_eq!(inferred(|random| (60.0 + 12.0 * random.normal()).round()), "real", "whole degrees");
    assert_eq!(inferred(|random| random.between(95.0, 100.49).round() / 100.0), "real", "a grid that ends at 1");
    assert_eq!(inferred(|random| if random.chance(0.005) { 2e4 } else { 20.0 + random.normal() }), "real");
    assert_eq!(inferred(|_| 0.0), "real");

    let series = [1e-3, 1.0, 1e6].map(|level| draw(100, |random| level * (5.0 + random.normal())));
    assert_eq!(Range::infer(&series.concat(), &series), Range::Real, "mixed scales are no skew");
}

#[test]
fn latent_values_restore_to_the_observed_ones_in_any_order_of_rows() {
    for warp in warps() {
        let y = draw(300, |random| warp.restore(0.5 + random.normal()));
        let mut data = Observations::series(&draw(300, |random| random.between(0.0, 1.0)), &y);
        let order = Random::new(0, Stream::Holdout, 0).permutation(300);
        let mut shuffled = data.select(&order);
        warp.unwarp(&mut data, 0);
        warp.unwarp(&mut shuffled, 0);
        assert_eq!(data.select(&order).y, shuffled.y);
        assert!(data.y.iter().zip(&y).all(|(&z, y)| (warp.restore(z) - y).abs() < 1e-12), "{warp:?}");
    }
}

#[test]
fn latent_rain_is_gaussian_in_any_unit() {
    for unit in [1e-9, 1.0, 1e9] {
        let y = Array2::from_shape_vec((5000, 1), draw(5000, |random| unit * rain(random))).unwrap();
        let mut data = Observations::new(Array2::zeros((5000, 0)), y);
        let warp = Warp::fit(Range::NON_NEGATIVE, data.y.iter().copied());
        warp.unwarp(&mut data, 0);
        let scale = crate::statistics::Scale::of(data.y.iter().copied());
        let predictive = Predictive::gaussians([(scale.centre, scale.spread)]).warped(warp);
        assert_eq!(warp.power, 2);
        assert!((predictive.at(0).cdf(0.0) - 0.8).abs() < 0.02);
    }
}

#[test]
fn a_context_that_lies_wholly_on_a_bound_takes_the_scale_of_the_training_values() {
    let latent = |unit: f64| {
        let warp = Warp::fit(Range::NON_NEGATIVE, draw(500, |random| unit * random.normal().max(0.0)).into_iter());
        let mut context = Observations::series(&[0.0, 1.0, 2.0], &[0.0; 3]);
        warp.unwarp(&mut context, 0);
        context.y / unit
    };
    assert!((latent(1e-3) - latent(1.0)).iter().all(|difference| difference.abs() < 1e-9));
}

#[test]
fn summaries_match_a_fine_grid_over_the_latent_line() {
    let mut random = Random::new(0, Stream::Tasks, 0);
    for warp in warps().repeat(4) {
        let predictive = mixture(&mut random, warp);
        let marginal = predictive.at(0);
        let grid: Vec<(f64, f64)> = (-200_000..200_000)
            .map(|step| (f64::from(step) + 0.5) * 2e-4)
            .map(|z| (warp.restore(z), 2e-4 * marginal.latent().log_prob(z).exp()))
            .collect();
        let expect = |of: &dyn Fn(f64) -> f64| grid.iter().map(|&(y, probability)| probability * of(y)).sum::<f64>();
        let mean = expect(&|y| y);
        let std = expect(&|y| (y - mean).powi(2)).sqrt();
        let y = marginal.quantile(random.between(0.0, 1.0));
        // CRPS = E|Y - y| - E[Y (2 F(Y) - 1)], where the grid is sorted.
        let (mut below, mut crps) = (0.0, expect(&|v| (v - y).abs()));
        for &(v, probability) in &grid {
            crps -= probability * v * (2.0 * below + probability - 1.0);
            below += probability;
        }
        for (found, wanted) in [(marginal.mean(), mean), (marginal.std(), std), (marginal.crps(y), crps)] {
            assert!((found - wanted).abs() < 1e-3 * std + 1e-6, "{found} for {wanted} in {marginal:?}");
        }
    }
}

#[test]
fn quantiles_are_ordered_and_the_cdf_inverts_them_and_yields_the_density() {
    let mut random = Random::new(0, Stream::Tasks, 0);
    for warp in warps().repeat(40) {
        let predictive = mixture(&mut random, warp);
        let marginal = predictive.at(0);
        let levels = [0.001, 0.05, 0.35, 0.5, 0.95, 0.999];
        assert!(levels.map(|level| marginal.quantile(level)).is_sorted());
        for level in levels {
            let y = marginal.quantile(level);
            assert!(warp.range.contains(y) && marginal.below(y) <= level + 1e-8 && level <= marginal.cdf(y) + 1e-8);
            let (mass, step) = (marginal.cdf(y) - marginal.below(y), 1e-6 * y.abs());
            let wanted =
                if mass > 0.0 { mass } else { (marginal.cdf(y + step) - marginal.cdf(y - step)) / (2.0 * step) };
            assert!((marginal.log_prob(y).exp() / wanted - 1.0).abs() < 1e-4, "{y} in {marginal:?}");
        }
    }
}

#[test]
fn scores_stay_finite_on_a_far_bound_and_are_infinite_beyond_it() {
    let predictive = Predictive::gaussians([(50.0, 0.1)]).warped(Warp::straight("0..100".parse().unwrap()));
    let marginal = predictive.at(0);
    assert!(
        (marginal.log_prob(0.0) + 125_007.133_5).abs() < 1e-3 && marginal.log_prob(100.0) == marginal.log_prob(0.0)
    );
    assert_eq!((marginal.log_prob(100.5), marginal.cdf(-1.0), marginal.above(100.0)), (f64::NEG_INFINITY, 0.0, 0.0));
    assert!((marginal.crps(0.0) - 49.943_58).abs() < 1e-4);
}

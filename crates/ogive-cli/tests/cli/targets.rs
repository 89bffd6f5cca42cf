//! Targets that are positive, counted, bounded, heavy-tailed or unevenly noisy.

use crate::harness::{Noise, csv};
use crate::learners::{LEARNERS, Learner, with_gaps};

fn draw(count: usize, mut value: impl FnMut(f64, &mut Noise) -> f64) -> Vec<f64> {
    let mut noise = Noise(5);
    (0..count).map(|row| value((row as f64 / 25.0).sin(), &mut noise)).collect()
}

/// Every quantile and sample that a learner gives for these values, and its scores on the hidden ones.
fn outputs(learner: Learner, values: &[f64], options: &str) -> (Vec<f64>, serde_json::Value) {
    let (file, hidden) = with_gaps(values);
    let (folder, _) = learner.learn(&file, options);
    folder.write("new.csv", csv("x,y", hidden.len(), |at| format!("{},{}", 5 * at + 2, hidden[at])));
    let ask = |command: &str, options: &str| {
        folder.run(&format!("{command} m.ogive new.csv {} {options}", learner.context()))
    };
    let predicted = ask("predict", "--quantiles 0.001,0.5,0.999");
    let mut all = ask("sample", "--samples 5").numbers("y");
    ["y_q00.1", "y_q50", "y_q99.9"].iter().for_each(|name| all.extend(predicted.numbers(name)));
    (all, ask("evaluate", "--json").json())
}

#[test]
fn positive_values_stay_above_zero_and_an_observed_zero_is_refused() {
    let values = draw(150, |wave, noise| (1.0 + 4.0 * wave + 0.7 * noise.normal()).exp());
    for learner in LEARNERS {
        let (all, scores) = outputs(learner, &values, "--range positive");
        assert!(all.iter().all(|&y| y > 0.0) && scores["log_likelihood"].is_f64(), "{learner:?}");
        learner.refuses(
            &(with_gaps(&values).0 + "150,0\n"),
            "--range positive",
            &["row 152, column 'y'", "--range 0.."],
        );
    }
}

#[test]
fn rain_is_never_negative_and_is_dry_as_often_as_it_was() {
    let values = draw(400, |_, noise| (5.0 * (noise.normal() - 0.84)).max(0.0).powi(2));
    let file = with_gaps(&values).0;
    for learner in LEARNERS {
        let (folder, learnt) = learner.learn(&file, if learner == Learner::Train { "--steps 150" } else { "" });
        learnt.noting("is taken to be 0 or more");
        let predicted = folder.write("new.csv", csv("x", 80, |at| (5 * at + 2).to_string()));
        let predicted = predicted.run(&format!("predict m.ogive new.csv --above 0 {}", learner.context()));
        let dry = 1.0 - predicted.numbers("y_p_above").iter().sum::<f64>() / 80.0;
        // The share among 320 days has a standard error of 0.022, and `train` calibrates on only 40 of them.
        assert!(
            (dry - 0.8).abs() < if learner == Learner::Train { 0.1 } else { 0.06 },
            "{learner:?} gives a dry day the chance {dry}"
        );
        assert!(["y_mean", "y_q05"].iter().flat_map(|name| predicted.numbers(name)).all(|y| y >= 0.0));
    }
}

#[test]
fn a_temperature_that_stayed_above_zero_is_not_pinned_there() {
    let values = draw(200, |wave, noise| (5.0 + 3.5 * wave + 1.5 * noise.normal()).abs());
    for learner in [Learner::Fill, Learner::ExactGp] {
        assert!(outputs(learner, &values, "").0.iter().any(|&y| y < -1.0), "{learner:?}");
    }
}

#[test]
fn bounds_hold_and_scores_are_finite_on_them() {
    let values = draw(150, |wave, noise| (50.0 + 65.0 * wave + 8.0 * noise.normal()).clamp(0.0, 100.0));
    for learner in LEARNERS {
        let (all, scores) = outputs(learner, &values, "--range 0..100");
        assert!(all.iter().all(|y| (0.0..=100.0).contains(y)) && all.contains(&0.0) && all.contains(&100.0));
        assert!(scores["log_likelihood"].is_f64() && scores["crps"].is_f64(), "{learner:?}: {scores}");
    }
}

#[test]
fn counts_have_whole_quantiles_and_samples() {
    let values = draw(150, |wave, noise| (3.0 + 2.5 * wave + noise.normal()).round().clamp(0.0, 6.0));
    for learner in LEARNERS {
        let (all, scores) = outputs(learner, &values, "--range count");
        assert!(all.iter().all(|&y| y >= 0.0 && y.fract() == 0.0), "{learner:?}");
        assert!(scores["log_likelihood"].as_f64().unwrap() < 0.0, "a count has a probability, not a density");
    }
}

#[test]
fn heavy_tails_and_one_wild_value_do_not_wreck_a_fit() {
    let student =
        |noise: &mut Noise| noise.normal() / ((0..3).map(|_| noise.normal().powi(2)).sum::<f64>() / 3.0).sqrt();
    let mut values = draw(750, |wave, noise| 20.0 + 5.0 * wave + 0.5 * student(noise));
    let (file, hidden) = with_gaps(&values);
    values[300] *= 1000.0;
    for learner in LEARNERS {
        let options = if learner == Learner::Train { "--steps 100" } else { "" };
        let [clean, wild] = [&file, &with_gaps(&values).0].map(|file| learner.answer(file, options));
        let mut moves: Vec<f64> = (0..150).map(|at| (wild.mean[at] - clean.mean[at]).abs() / clean.std[at]).collect();
        moves.sort_by(f64::total_cmp);
        let (coverage, widening) = (
            wild.coverage(hidden.iter().copied().enumerate()),
            (wild.high[9] - wild.low[9]) / (clean.high[9] - clean.low[9]),
        );
        assert!(
            moves[75] < 0.25 && widening < 1.5,
            "{learner:?} moved by {} spreads, and widened {widening} times",
            moves[75]
        );
        assert!((0.82..0.98).contains(&coverage), "{learner:?} covers {coverage}");
    }
}

#[test]
fn the_width_follows_noise_that_grows_tenfold() {
    let mut noise = Noise(6);
    let values: Vec<f64> = (0..1500).map(|row| 10f64.powf(f64::from(row) / 1500.0) * noise.normal()).collect();
    let (file, hidden) = with_gaps(&values);
    for (learner, options) in [(Learner::Fill, "--steps 200"), (Learner::Fit, "")] {
        let answer = learner.answer(&file, options);
        let [quiet, loud] = [0..75, 225..300].map(|end| {
            let width: f64 = end.clone().map(|at| answer.high[at] - answer.low[at]).sum();
            (width, answer.coverage(end.map(|at| (at, hidden[at]))))
        });
        assert!(loud.0 > 3.5 * quiet.0, "{learner:?}: {quiet:?} and {loud:?}");
        assert!(
            [quiet.1, loud.1].iter().all(|coverage| (0.8..0.99).contains(coverage)),
            "{learner:?}: {quiet:?} and {loud:?}"
        );
    }
}

use super::*;
use crate::Silent;
use crate::gp::{GaussianProcess, Kernel, Shape};

const NONE: [&str; 0] = [];

fn next(space: &Space, trials: &[Trial], count: usize) -> Result<Vec<Setting>> {
    space.suggest(trials, count, Strategy::default(), 0, &Silent)
}

fn run(space: &Space, strategy: Strategy, (rounds, batch): (usize, usize), loss: impl Fn(&[f64]) -> f64) -> Vec<Trial> {
    let mut trials = Vec::new();
    for _ in 0..rounds {
        let settings = space.suggest(&trials, batch, strategy, 0, &Silent).unwrap();
        trials.extend(settings.into_iter().map(|setting| Trial { loss: loss(&setting), setting }));
    }
    trials
}

fn least(trials: &[Trial]) -> f64 {
    trials.iter().map(|trial| trial.loss).fold(f64::MAX, f64::min)
}

fn bowl(x: &[f64]) -> f64 {
    (x[0] - 0.7).powi(2) + 3.0 * (x[1] - 0.2).powi(2)
}

fn square() -> Space {
    Space::new(&["a=0..1", "b=0..1"], &NONE).unwrap()
}

#[test]
fn expected_improvement_matches_its_integral() {
    for z in [2.0f64, 0.0, -3.0, -19.9, -20.1, -30.0] {
        let integral: f64 = (0..200_000)
            .map(|at| (f64::from(at) + 0.5) * 1e-4)
            .map(|gain| 1e-4 * gain * (-0.5 * (z - gain).powi(2)).exp() / std::f64::consts::TAU.sqrt())
            .sum();
        assert!((log_expected_improvement(2.0 * z, 0.0, 2.0) - (2.0 * integral).ln()).abs() < 1e-3, "at {z}");
    }
}

#[test]
fn every_strategy_finds_the_bottom_of_a_bowl() {
    let own = |data: &Observations| {
        GaussianProcess { kernel: Kernel::radial(Shape::Rbf, 4.0, 0.5), noise: 0.01 }.condition(data)
    };
    for strategy in [Strategy::Improvement, Strategy::Thompson(None), Strategy::Thompson(Some(&own))] {
        assert!(least(&run(&square(), strategy, (8, 3), bowl)) < 2e-3);
    }
}

#[test]
fn a_cold_start_spreads_along_every_axis() {
    let equal: Vec<Trial> =
        (0..9).map(|at| Trial { setting: vec![0.5, 0.5 + 1e-3 * f64::from(at)], loss: 1.0 }).collect();
    for trials in [&equal[..0], &equal[..1], &equal] {
        let settings = next(&square(), trials, 12).unwrap();
        for axis in 0..2 {
            let mut places: Vec<f64> = settings.iter().map(|setting| setting[axis]).chain([0.0, 0.5, 1.0]).collect();
            places.sort_by(f64::total_cmp);
            assert!(places.array_windows().all(|[low, high]| high - low < 0.22), "{places:?}");
        }
    }
}

#[test]
fn the_last_setting_is_found_and_then_the_space_is_exhausted() {
    let space = Space::new(&["n=1..4:int", "kind=a,b,c"], &NONE).unwrap();
    let trial = |at: u32| Trial {
        setting: vec![f64::from(1 + at % 4), f64::from(at / 4)],
        loss: if at < 9 { f64::from(at) } else { f64::NAN },
    };
    let trials: Vec<Trial> = (0..12).map(trial).collect();
    assert_eq!(next(&space, &trials[..11], 3).unwrap(), [[4.0, 2.0]]);
    assert!(next(&space, &trials, 1).unwrap_err().to_string().contains("exhausted"));
}

#[test]
fn a_failing_region_is_left_although_the_loss_falls_towards_it() {
    let trials =
        run(
            &square(),
            Strategy::default(),
            (36, 1),
            |x| if x[0] > 0.6 { f64::NAN } else { (x[1] - 0.3).powi(2) - x[0] },
        );
    assert!(least(&trials) < -0.55 && trials.iter().filter(|trial| trial.loss.is_nan()).count() < 18, "{trials:?}");
}

#[test]
fn a_mixed_space_is_searched_within_its_constraints() {
    let specs = ["learning-rate=1e-5..0.1:log", "n=1..8:int", "width=64,16,32", "kind=a,b,c"];
    let space = Space::new(&specs, &["4*n + width <= 48", "-learning-rate > -1e-2"]).unwrap();
    let loss = |x: &[f64]| (x[0].log10() + 3.0).powi(2) - 0.2 * x[1] - x[2] + f64::from(x[3] != 1.0);
    let trials = run(&space, Strategy::default(), (20, 2), loss);
    for (at, Trial { setting: x, .. }) in trials.iter().enumerate() {
        assert!(
            (1e-5..1e-2).contains(&x[0])
                && x[1].fract() == 0.0
                && 4.0 * x[1] + [16.0, 32.0, 64.0][x[2] as usize] <= 48.0
        );
        assert!(trials[..at].iter().all(|earlier| earlier.setting != *x));
    }
    assert!(least(&trials) < -1.55, "{}", least(&trials));
}

#[test]
fn a_thin_region_is_found_and_an_empty_one_refused() {
    let specs: Vec<String> = (0..10).map(|at| format!("x{at}=0..1")).collect();
    let sum = (0..10).map(|at| format!("x{at}")).collect::<Vec<_>>().join(" + ");
    let settings =
        next(&Space::new(&specs, &[format!("{sum} <= 1"), format!("{sum} >= 0.95")]).unwrap(), &[], 5).unwrap();
    assert!(settings.len() == 5 && settings.iter().all(|x| (0.949_999..1.000_001).contains(&x.iter().sum::<f64>())));
    for specs in [["a=0..1", "b=0..1"], ["a=0..1:int", "b=0..1:int"]] {
        let refusal = next(&Space::new(&specs, &["a + b > 2"]).unwrap(), &[], 1).unwrap_err();
        assert!(refusal.to_string().contains("--constraint"));
    }
}

#[test]
fn the_order_and_units_of_trials_change_nothing() {
    let trials = run(&square(), Strategy::default(), (1, 10), bowl);
    let other = trials.iter().rev().map(|trial| Trial { loss: trial.loss * 2f64.powi(40), ..trial.clone() });
    assert_eq!(next(&square(), &trials, 2).unwrap(), next(&square(), &Vec::from_iter(other), 2).unwrap());
}

#[test]
fn malformed_spaces_are_explained() {
    let specs = [
        ("a", "name=0..1"),
        ("=0..1", "name=0..1"),
        ("a=1..0", "below"),
        ("a=0..x", "numbers"),
        ("a=0..inf", "numbers"),
        ("a=0..1:log", "above zero"),
        ("a=0.5..3:int", "whole"),
        ("a=0..1:cube", ":log"),
        ("a=x,,y", "empty"),
        ("a=1,1.0", "twice"),
        ("a=0..1,b=0..1", "spaces"),
    ];
    for (spec, cause) in specs {
        assert!(Space::new(&[spec], &NONE).unwrap_err().to_string().contains(cause), "{spec}");
    }
    for (rule, cause) in
        [("a = 1", "equality"), ("a*a < 1", "'a'"), ("c < 1", "'c'"), ("k < 1", "not numbers"), ("a <", "too soon")]
    {
        assert!(Space::new(&["a=0..1", "k=x,y"], &[rule]).unwrap_err().to_string().contains(cause), "{rule}");
    }
}

#[test]
fn no_text_makes_a_parser_panic_or_a_suggestion_stray() {
    let pieces =
        ["a", "é", "=", "..", ".", ",", ":log", ":int", "1", "0", "-", "e9", "e-300", "<", ">=", "*", "+", " ", "7"];
    let (mut random, mut accepted) = (Random::new(0, Stream::Tasks, 0), 0);
    for _ in 0..4000 {
        let mut text = |most: usize| (0..=random.below(most)).map(|_| *random.pick(&pieces)).collect::<String>();
        let (spec, rule) = (format!("a={}..{}", text(3), text(4)), text(7));
        let spaces =
            [Space::new(&[spec], &NONE), Space::new(&["a=0..9", "é=1,7"], &[&rule]), Space::new(&[&rule], &NONE)];
        for space in spaces.into_iter().flatten() {
            for setting in next(&space, &[], 1).unwrap_or_default() {
                assert!(
                    space.dimensions.iter().zip(setting).all(|(dimension, value)| dimension.holds(value)),
                    "{space:?}"
                );
                accepted += 1;
            }
        }
    }
    assert!(accepted > 10);
}

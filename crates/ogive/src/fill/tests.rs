use std::f64::consts::TAU;

use ogive_data::{Cells, Column, Roles};

use crate::jobs::{FillOptions, Filled, fill};
use crate::random::{Random, Stream};
use crate::statistics::{Scale, mean};
use crate::{GapMethod, GapOptions, Inputs, Model, Posterior, Silent, Table};

const BLANK: f64 = f64::NAN;

/// A file of series `g` over `t`, whose `y` is `truth` with blanks.
#[derive(Clone)]
struct File {
    group: Vec<usize>,
    t: Vec<f64>,
    truth: Vec<f64>,
    blank: Vec<bool>,
}

impl File {
    /// Each series loses 6 values in every 40, at places of its own.
    fn new(series: usize, len: usize, mut value: impl FnMut(usize, usize) -> f64) -> Self {
        let cells = || (0..series).flat_map(|group| (0..len).map(move |t| (group, t)));
        Self {
            group: cells().map(|(group, _)| group).collect(),
            t: cells().map(|(_, t)| t as f64).collect(),
            truth: cells().map(|(group, t)| value(group, t)).collect(),
            blank: cells().map(|(group, t)| (10..16).contains(&((t + 7 * group) % 40))).collect(),
        }
    }

    fn y(&self) -> Vec<f64> {
        self.truth.iter().zip(&self.blank).map(|(&y, &blank)| if blank { BLANK } else { y }).collect()
    }

    fn table(&self) -> Table {
        let names = Cells::Text(self.group.iter().map(|group| format!("s{group}")).collect());
        let group = Column { name: "g".into(), cells: names };
        Table::new("file", vec![group, Column::numbers("t", self.t.clone()), Column::numbers("y", self.y())]).unwrap()
    }

    /// Each series as a map, whose t numbers these places.
    fn maps(&self, places: &[[f64; 2]]) -> Table {
        let mut table = self.table();
        for (axis, name) in ["u", "v"].into_iter().enumerate() {
            table
                .push(Column::numbers(name, self.t.iter().map(|&site| places[site as usize][axis]).collect()))
                .unwrap();
        }
        table
    }

    fn fill(&self, options: &FillOptions) -> Filled {
        fill(self.table(), options, &Silent).unwrap()
    }

    /// RMSE and coverage over the chosen rows.
    fn score(&self, filled: &Filled, keep: impl Fn(usize) -> bool) -> (f64, f64) {
        let fills = &filled.fills[0];
        let kept: Vec<usize> = (0..fills.rows.len()).filter(|&at| keep(fills.rows[at])).collect();
        let truth: Vec<f64> = kept.iter().map(|&at| self.truth[fills.rows[at]]).collect();
        let scores = fills.predictive.select(kept).score(&truth);
        (scores.rmse, scores.coverage_90)
    }
}

fn roles(x: &[&str], y: &[&str], group: Option<&str>) -> Roles {
    let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
    Roles { x: owned(x), y: owned(y), group: group.map(Into::into), covariates: Vec::new() }
}

fn using(method: GapMethod) -> FillOptions {
    let steps = (method == GapMethod::ConvCnp).then_some(20);
    let fitting = GapOptions { method, steps, ..GapOptions::default() };
    FillOptions { roles: roles(&["t"], &["y"], Some("g")), fitting, ..FillOptions::default() }
}

fn random(index: usize) -> Random {
    Random::new(11, Stream::Tasks, index)
}

/// Unit variance, and this correlation between neighbours.
fn drift(len: usize, kept: f64, index: usize) -> Vec<f64> {
    let mut random = random(index);
    let mut level = random.normal();
    let step = |_| {
        level = kept * level + (1.0 - kept * kept).sqrt() * random.normal();
        level
    };
    (0..len).map(step).collect()
}

fn wandering(series: usize, len: usize) -> File {
    let courses: Vec<_> = (0..series).map(|index| drift(len, 0.9, index)).collect();
    File::new(series, len, |group, t| courses[group][t])
}

/// Stations that share quick weather, each with a gain and noise of 0.2.
fn network(series: usize, len: usize) -> File {
    let (weather, mut random) = (drift(len, 0.3, 0), random(1));
    File::new(series, len, |group, t| {
        group as f64 - 3.0 + (1.0 + 0.1 * group as f64) * weather[t] + 0.2 * random.normal()
    })
}

fn means(filled: &Filled) -> Vec<f64> {
    filled.fills[0].predictive.mean()
}

fn assert_same(a: &Filled, b: &Filled, back: impl Fn(f64) -> f64) {
    let spreads = a.fills[0].predictive.std();
    for level in [0.05, 0.5] {
        let [ours, theirs] = [a, b].map(|filled| filled.fills[0].predictive.quantile(level));
        assert_eq!(ours.len(), theirs.len());
        for ((a, b), spread) in ours.into_iter().zip(theirs).zip(&spreads) {
            assert!((a - back(b)).abs() < 1e-5 * spread, "{a} against {}", back(b));
        }
    }
}

#[test]
fn a_cycle_is_carried_through_gaps_longer_than_itself() {
    let mut random = random(0);
    let mut file = File::new(1, 2000, |_, t| 0.002 * t as f64 + (TAU * t as f64 / 24.0).sin() + 0.1 * random.normal());
    file.blank = (0..2000).map(|t| (100..160).contains(&(t % 300))).collect();
    let filled = file.fill(&using(GapMethod::Auto));
    let (rmse, coverage) = file.score(&filled, |_| true);
    assert!(rmse < 0.12 && (0.84..0.96).contains(&coverage), "{rmse}, {coverage}");
    let hidden = filled.fills[0].hidden.unwrap();
    assert!((hidden.rmse / rmse - 1.0).abs() < 0.25 && hidden.linear_rmse > 0.5, "{hidden:?}");
}

#[test]
fn stations_borrow_from_each_other_unless_independent() {
    let (file, mut options) = (network(8, 400), using(GapMethod::Gp));
    let (rmse, coverage) = file.score(&file.fill(&options), |_| true);
    assert!(rmse < 0.25 && (0.85..0.95).contains(&coverage), "{rmse}, {coverage}");
    options.fitting.independent = true;
    assert!(file.score(&file.fill(&options), |_| true).0 > 1.0);
}

#[test]
fn unrelated_series_lose_nothing_by_being_offered_each_other() {
    let (file, mut options) = (wandering(8, 400), using(GapMethod::Gp));
    let offered = file.score(&file.fill(&options), |_| true).0;
    options.fitting.independent = true;
    assert!(offered < 1.03 * file.score(&file.fill(&options), |_| true).0);
}

#[test]
fn the_columns_of_a_wide_file_are_series() {
    let (file, names) = (network(6, 400), ["a", "b", "c", "d", "e", "f"]);
    let sensors = file.y().chunks(400).zip(names).map(|(y, name)| Column::numbers(name, y.to_vec())).collect();
    let table = Table::new("wide", [vec![Column::numbers("t", file.t[..400].to_vec())], sensors].concat()).unwrap();
    let filled = fill(table, &FillOptions { roles: roles(&["t"], &names, None), ..using(GapMethod::Gp) }, &Silent);
    assert!(file.score(&filled.unwrap(), |_| true).0 < 0.27);
}

#[test]
fn prices_borrow_changes_although_their_levels_part() {
    let (mut random, market) = (random(5), drift(1200, 0.0, 0));
    let mut level = 0.0;
    let file = File::new(4, 1200, |_, t| {
        level = if t == 0 { 0.0 } else { level + market[t] + 0.3 * random.normal() };
        level
    });
    // Bridging six steps of the own part leaves 0.35, and of the whole walk 1.2.
    assert!(file.score(&file.fill(&using(GapMethod::Gp)), |_| true).0 < 0.55);
}

#[test]
fn short_independent_series_share_their_common_course() {
    let (course, mut random) = (drift(20, 0.0, 0), random(1));
    let file = File::new(80, 20, |group, t| course[t] + 0.01 * group as f64 + 0.1 * random.normal());
    let mut options = using(GapMethod::Gp);
    options.fitting.independent = true;
    assert!(file.score(&file.fill(&options), |_| true).0 < 0.3);
}

#[test]
fn sites_with_no_readings_are_filled_from_each_days_map() {
    let (mut random, sites) = (random(0), 80);
    let places: Vec<_> = (0..sites).map(|_| [random.between(0.0, 4.0), random.between(0.0, 4.0)]).collect();
    let field = |day: usize, [u, v]: [f64; 2]| (u + day as f64).sin() + (0.7 * v - 2.0 * day as f64).cos();
    let mut file = File::new(20, sites, |day, site| field(day, places[site]) + 0.05 * random.normal());
    file.blank = (0..20 * sites).map(|row| row % 5 == 0).collect();
    let table = file.maps(&places);
    for method in [GapMethod::Auto, GapMethod::ConvCnp] {
        let options = FillOptions { roles: roles(&["u", "v"], &["y"], Some("g")), ..using(method) };
        let (rmse, coverage) = file.score(&fill(table.clone(), &options, &Silent).unwrap(), |_| true);
        assert!(rmse < 0.12 && coverage > 0.8, "{method}: {rmse}, {coverage}");
    }
}

#[test]
fn sites_borrow_from_each_other_only_where_they_have_quirks() {
    let (mut random, sites, days) = (random(0), 60, 30);
    let places: Vec<_> = (0..sites).map(|_| [random.between(0.0, 4.0), random.between(0.0, 4.0)]).collect();
    let waves: Vec<[f64; 3]> = (0..20 * days).map(|_| [1.0, 1.0, 9.0].map(|size| size * random.normal())).collect();
    let field =
        |day: usize, [u, v]: [f64; 2]| mean(waves[20 * day..][..20].iter().map(|[a, b, c]| (a * u + b * v + c).sin()));
    for quirk in [0.0, 0.2] {
        let offsets: Vec<f64> = (0..sites).map(|_| quirk * random.normal()).collect();
        let mut file =
            File::new(days, sites, |day, site| field(day, places[site]) + offsets[site] + 0.02 * random.normal());
        file.blank = (0..days * sites).map(|row| row % 7 == 0).collect();
        let table = file.maps(&places);
        let options = FillOptions { roles: roles(&["u", "v"], &["y"], Some("g")), ..using(GapMethod::Gp) };
        let filled = fill(table, &options, &Silent).unwrap();
        assert!(
            matches!(filled.model.kind(), crate::ModelKind::Gaps(model) if (model.borrowers() > 0) == (quirk > 0.0))
        );
    }
}

#[test]
fn a_covariate_is_used() {
    let (cause, mut random) = (drift(600, 0.2, 0), random(1));
    let file = File::new(1, 600, |_, t| 3.0 * cause[t] + 0.2 * random.normal());
    let (mut table, mut options) = (file.table(), using(GapMethod::Auto));
    table.push(Column::numbers("cause", cause)).unwrap();
    options.roles.covariates = vec!["cause".into()];
    assert!(file.score(&fill(table, &options, &Silent).unwrap(), |_| true).0 < 0.25);
}

#[test]
fn the_network_learns_what_a_gaussian_cannot() {
    let mut random = random(0);
    let quiet = |t: usize| t % 50 < 25;
    let mut file = File::new(1, 24_000, |_, t| {
        (TAU * t as f64 / 50.0).sin() + random.normal() * if quiet(t) { 0.03 } else { 0.5 }
    });
    file.blank = (0..24_000).map(|t| t % 41 > 35).collect();
    let filled = file.fill(&using(GapMethod::Auto));
    let (std, rows) = (filled.fills[0].predictive.std(), &filled.fills[0].rows);
    let spread = |wanted: bool| mean(std.iter().zip(rows).filter(|(_, t)| quiet(**t) == wanted).map(|(std, _)| *std));
    assert!(spread(true) < 0.4 * spread(false), "{} against {}", spread(true), spread(false));
}

#[test]
fn threads_change_no_bit() {
    let file = network(5, 300);
    let on = |threads: usize| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let filled = pool.install(|| file.fill(&using(GapMethod::ConvCnp)));
        (means(&filled), filled.fills[0].predictive.std())
    };
    assert_eq!(on(1), on(2));
    assert_eq!(on(1), on(8));
}

#[test]
fn units_and_origins_change_nothing() {
    for file in [wandering(1, 300), network(4, 300)] {
        let options = using(GapMethod::Auto);
        let plain = file.fill(&options);
        for (factor, offset) in [(1e9, 0.0), (1e-9, 0.0), (1.0, 1e6)] {
            let truth = file.truth.iter().map(|y| y * factor + offset).collect();
            assert_same(&plain, &File { truth, ..file.clone() }.fill(&options), |y| (y - offset) / factor);
        }
        for factor in [1.0, 1e9] {
            let t = file.t.iter().map(|t| (1.7e9 + t) * factor).collect();
            assert_same(&plain, &File { t, ..file.clone() }.fill(&options), |y| y);
        }
    }
}

#[test]
fn shuffled_ragged_irregular_series_are_filled_as_sorted_ones() {
    let (file, mut random) = (wandering(3, 1000), random(7));
    let kept: Vec<usize> = (0..3000).filter(|&row| random.chance(0.7) && !(30..1000).contains(&row)).collect();
    let sorted = file.table().select(&kept);
    let order = random.permutation(kept.len());
    let [a, b] =
        [sorted.clone(), sorted.select(&order)].map(|table| fill(table, &using(GapMethod::ConvCnp), &Silent).unwrap());
    let column = |table: &Table| table.numbers(table.find("y").unwrap()).unwrap().to_vec();
    assert_eq!(column(&a.table.select(&order)), column(&b.table));
    assert!(column(&b.table).iter().all(|y| y.is_finite()));
}

#[test]
fn a_prediction_ignores_the_other_rows_asked() {
    let file = network(4, 300);
    let filled = file.fill(&using(GapMethod::ConvCnp));
    let posterior: Box<dyn Posterior> = filled.model.posterior(Some(&file.table()), &Silent).unwrap();
    let ask = |inputs: &Inputs| posterior.predict(inputs, 0).map(|all| (all.mean()[0], all.std()[0])).unwrap();
    let mut crowd = filled.observed.inputs.select(&[12, 13, 14, 100, 700, 299]);
    (crowd.x[[2, 0]], crowd.x[[5, 0]]) = (crowd.x[[0, 0]] + 0.37, 1e12);
    let (alone, among) = (ask(&crowd.select(&[0])), ask(&crowd));
    assert!((alone.0 - among.0).abs().max((alone.1 - among.1).abs()) < 1e-6 * alone.1, "{alone:?}, {among:?}");
}

#[test]
fn a_saved_model_fills_the_same_and_follows_a_new_level() {
    let (file, folder) = (network(4, 300), tempfile::tempdir().unwrap());
    let first = file.fill(&using(GapMethod::ConvCnp));
    first.model.save(&folder.path().join("model.ogive")).unwrap();
    let saved =
        FillOptions { model: Some(Model::load(&folder.path().join("model.ogive")).unwrap()), ..FillOptions::default() };
    assert_eq!(means(&first), means(&file.fill(&saved)));
    let raised = File { truth: file.truth.iter().map(|y| y + 300.0).collect(), ..file };
    assert!(raised.score(&raised.fill(&saved), |_| true).0 < 0.3);
}

#[test]
fn each_series_keeps_its_own_scale() {
    let mut file = wandering(2, 1200);
    let scales = [1e-3, 1e6];
    file.truth.iter_mut().zip(&file.group).for_each(|(y, &group)| *y = scales[group] * (1.0 + 0.1 * *y));
    let filled = file.fill(&using(GapMethod::Auto));
    for (group, scale) in scales.into_iter().enumerate() {
        let (rmse, coverage) = file.score(&filled, |row| file.group[row] == group);
        assert!(rmse < 0.065 * scale && (0.8..0.97).contains(&coverage), "{rmse}, {coverage}");
    }
}

#[test]
fn blank_and_lone_series_get_broad_fills_and_harm_no_other() {
    let mut file = network(8, 300);
    (0..600).for_each(|row| file.blank[row] = row != 450);
    let filled = file.fill(&using(GapMethod::Auto));
    assert!(file.score(&filled, |row| row >= 600).0 < 0.28);
    assert!(file.score(&filled, |row| (300..600).contains(&row)).1 > 0.7);
    assert!(filled.fills[0].predictive.std()[0] > 1.5);
}

#[test]
fn a_long_gap_widens_to_the_series_own_spread_or_is_left_blank() {
    let mut file = wandering(1, 3000);
    (1000..1500).chain(0..200).chain(2800..3000).for_each(|row| file.blank[row] = true);
    let filled = file.fill(&using(GapMethod::Auto));
    let std = filled.table.numbers(filled.table.find("y_std").unwrap()).unwrap();
    assert!(
        std[1000] < 0.6 && [0, 1250, 2999].iter().all(|&row| (0.8..1.3).contains(&std[row])),
        "{:?}",
        [0, 1000, 1250, 2999].map(|row| std[row])
    );
    let limited = file.fill(&FillOptions { max_gap: Some("6".into()), ..using(GapMethod::Gp) });
    assert_eq!(limited.fills[0].left_blank, 900);
    assert_eq!(limited.fills[0].rows.len() + 900, filled.fills[0].rows.len());
}

#[test]
fn a_slow_sensor_is_filled_from_a_quick_one() {
    let mut file = network(2, 2400);
    file.blank = (0..4800).map(|row| row >= 2400 && row % 24 > 0).collect();
    assert!(file.score(&file.fill(&using(GapMethod::Auto)), |_| true).0 < 0.36);
}

#[test]
fn a_forecast_follows_the_trend_and_the_cycle() {
    let course = |t: usize| 0.02 * t as f64 + (TAU * t as f64 / 12.0).sin();
    let mut random = random(0);
    let file = File::new(1, 400, |_, t| course(t) + 0.1 * random.normal());
    let filled = file.fill(&FillOptions { horizon: 12, ..using(GapMethod::Auto) });
    let y = filled.table.numbers(2).unwrap();
    assert!(y.len() == 412 && (400..412).all(|t| (y[t] - course(t)).abs() < 0.25), "{:?}", &y[400..]);
}

#[test]
fn samples_give_the_spread_of_a_total_over_a_gap() {
    let file = wandering(1, 1400);
    let filled = file.fill(&FillOptions { samples: 999, ..using(GapMethod::Gp) });
    let draw =
        |at: usize| filled.table.numbers(filled.table.find(&format!("y_sample_{at}")).unwrap()).unwrap().to_vec();
    let draws: Vec<Vec<f64>> = (0..999).map(draw).collect();
    assert!(filled.table.find("y_sample_999").is_err() && draws[5][0] == file.truth[0]);
    let spread =
        |rows: std::ops::Range<usize>| Scale::measure(draws.iter().map(|y| y[rows.clone()].iter().sum::<f64>())).spread;
    let std = filled.fills[0].predictive.std();
    assert!((spread(12..13) / std[2] - 1.0).abs() < 0.1);
    // Independent errors would give a ratio of 1, and this process gives 1.85.
    let ratio = spread(10..16) / std[..6].iter().map(|std| std * std).sum::<f64>().sqrt();
    assert!((1.55..2.15).contains(&ratio), "{ratio}");
}

#[test]
fn a_constant_is_filled_with_itself() {
    let filled = File::new(1, 60, |_, _| 5000.0).fill(&using(GapMethod::Auto));
    assert!(filled.table.numbers(2).unwrap().iter().all(|&y| y == 5000.0));
}

#[test]
fn odd_little_files_give_finite_fills_or_a_refusal() {
    let mut filled = 0;
    for case in 0..150 {
        let mut random = random(case);
        let (series, len) = (*random.pick(&[1, 1, 2, 5, 24]), *random.pick(&[1, 2, 3, 5, 17, 40]));
        let (kind, share) = (random.below(4), *random.pick(&[0.0, 0.2, 0.9]));
        let mut file = File::new(series, len, |_, t| {
            [random.normal(), t as f64, f64::from(random.chance(0.1)), (8.0 * random.normal()).exp()][kind]
        });
        let spacing = random.below(4);
        file.t.iter_mut().for_each(|t| *t = [*t, (*t / 3.0).floor(), 1.8f64.powf(*t), 1.0][spacing]);
        file.blank.iter_mut().for_each(|blank| *blank = random.chance(share));
        let mut options = FillOptions {
            samples: random.below(2),
            ..using(GapMethod::NAMES[random.below(GapMethod::NAMES.len())].parse().unwrap())
        };
        options.fitting.steps = Some(2);
        let mut table = file.table();
        table.push(Column::numbers("u", file.t.iter().map(|t| (t * 7.0) % 3.0).collect())).unwrap();
        options.roles.x.extend(random.chance(0.3).then(|| "u".to_owned()));
        match fill(table, &options, &Silent) {
            Ok(result) => {
                let (low, high) = result.fills[0].predictive.interval(0.9);
                assert!(
                    low.iter().zip(&high).all(|(low, high)| low <= high && (high - low).is_finite()),
                    "case {case}"
                );
                filled += 1;
            }
            Err(_) if options.fitting.method == GapMethod::Series && options.roles.x.len() == 2 => {}
            Err(error) => assert!(file.blank.iter().filter(|blank| !**blank).count() < 3, "case {case}: {error}"),
        }
    }
    assert!(filled > 80);
}

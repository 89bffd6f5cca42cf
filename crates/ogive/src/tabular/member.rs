//! One trained copy of a method.

use std::sync::{Arc, Mutex};

use super::spread::HeldOut;
use crate::implicit::{Batch, Design, Forecast, Method, Rows};
use crate::model_file::{Arrays, Damage};
use crate::network::{Bound, Layout, Weights};
use crate::ops::{Knots, Matrix, Nugget, Shared, Tensor};
use crate::random::{Random, Stream};
use crate::training::{Phased, Rule, Schedule, Turn, train};
use crate::{ImplicitPrior, Monitor, Result};

const MOST_BINS: usize = 24;
/// A wide table's inputs share about this many bins.
const BINS_IN_ALL: usize = 1000;
/// The rows behind the knots and the last layer's covariance.
const SAMPLED_ROWS: usize = 4096;
/// The prior variance of the mean, through the last layer's weights. It is vague.
const HEAD_PRIOR: f32 = 300.0;

pub(super) struct Member {
    pub method: Box<dyn Method>,
    pub layout: Layout,
    pub weights: Weights,
    /// A root of the covariance of the mean's last layer, as a Bayesian linear regression finds it.
    head: Option<Shared>,
    /// What training passed through. It is not saved.
    pub history: Option<History>,
}

pub(super) struct History {
    pub start: Weights,
    /// The inducing points at the start and at each check.
    pub paths: Vec<Matrix>,
}

impl std::fmt::Debug for Member {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "Member of {} weights", self.layout.size())
    }
}

/// A member's share of the rows.
pub(super) struct Fold<'a> {
    pub data: &'a Rows,
    pub weights: Option<&'a [f64]>,
    /// In random order.
    pub training: Vec<usize>,
    pub held_out: Option<Rows>,
}

/// As many rows again, shuffled, with each repeated in proportion to its weight.
pub(super) fn resampled(rows: &[usize], weights: Option<&[f64]>, random: &mut Random) -> Vec<usize> {
    let shuffled =
        |rows: &[usize], random: &mut Random| random.permutation(rows.len()).into_iter().map(|at| rows[at]).collect();
    let Some(weights) = weights else { return shuffled(rows, random) };
    let stride = rows.iter().map(|&row| weights[row]).sum::<f64>() / rows.len() as f64;
    let (mut owed, mut repeated) = (random.between(0.0, 1.0), Vec::with_capacity(rows.len() + 1));
    for &row in rows {
        owed += weights[row] / stride;
        repeated.extend(std::iter::repeat_n(row, owed as usize));
        owed = owed.fract();
    }
    repeated.resize(rows.len(), rows[0]);
    shuffled(&repeated, random)
}

/// Bin edges at each input's quantiles. Each member shifts them by its own amount, which smooths the ensemble.
pub(super) fn choose_knots(design: &Design, fold: &Fold) -> Knots {
    let bins = (BINS_IN_ALL / design.inputs).min(MOST_BINS);
    if !design.uses_knots() || bins < 2 {
        return Knots::default();
    }
    let columns = fold.data.x.rows_at(&fold.training[..fold.training.len().min(SAMPLED_ROWS)]).transposed();
    let shift = Random::new(design.seed, Stream::Jitter, 0).between(-0.45, 0.45);
    let edges = |input: usize| {
        let mut values = columns.row(input).to_vec();
        values.sort_unstable_by(f32::total_cmp);
        let level = |edge: usize| (edge as f64 + if edge.is_multiple_of(bins) { 0.0 } else { shift }) / bins as f64;
        let mut edges: Vec<f32> =
            (0..=bins).map(|edge| values[(level(edge) * (values.len() - 1) as f64).round() as usize]).collect();
        edges.dedup_by(|next, last| *next - *last < 1e-5);
        // One bin would only repeat the plain input.
        if edges.len() > 2 { edges } else { Vec::new() }
    };
    Knots(Arc::new((0..design.inputs).map(edges).collect()))
}

struct Training<'a> {
    design: &'a Design,
    method: &'a dyn Method,
    fold: &'a Fold<'a>,
    /// The rows that this epoch has yet to use.
    queue: Mutex<Vec<usize>>,
    paths: Mutex<Vec<Matrix>>,
}

impl Training<'_> {
    fn next_rows(&self, random: &mut Random) -> Rows {
        let mut queue = self.queue.lock().expect("no holder of the lock panics");
        if queue.len() < self.design.batch_size {
            *queue = resampled(&self.fold.training, self.fold.weights, random);
        }
        let rest = queue.len().saturating_sub(self.design.batch_size);
        self.fold.data.select(&queue.split_off(rest))
    }

    fn record(&self, weights: &Weights) {
        let points = self.method.inducing_points().map(|points| Matrix::clone(&weights[points]));
        self.paths.lock().expect("no holder of the lock panics").extend(points);
    }
}

impl Phased for Training<'_> {
    fn phase_count(&self, step: usize) -> usize {
        1 + usize::from(self.method.trains_classifier(step))
    }

    fn part_count(&self) -> usize {
        1
    }

    fn loss_at(&self, weights: &Bound, Turn { step, phase, .. }: Turn, random: &mut Random) -> Result<Tensor> {
        if phase + 1 < self.phase_count(step) {
            return self.method.classifier_loss(weights, random);
        }
        let warmth = ((step as f32 + 1.0) / (self.design.warm_up() * self.design.steps as f32 + 1.0)).min(1.0);
        self.method.loss(weights, &Batch::new(self.next_rows(random), warmth / self.fold.training.len() as f32), random)
    }

    fn check(&self, weights: &Weights) -> Option<f64> {
        self.record(weights);
        let rows = self.fold.held_out.as_ref()?;
        let forecast = self.method.forecast(&weights.constants(), &Tensor::constant(rows.x.clone()));
        Some(forecast.map_or(f64::MAX, |forecast| HeldOut::new(&forecast, rows).forgiving_loss()))
    }
}

impl Member {
    pub fn fit(
        design: &Design,
        knots: &Knots,
        fold: &Fold,
        prior: Option<&Arc<dyn ImplicitPrior>>,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let ((mut method, layout), mut random) =
            (design.build(knots, prior), Random::new(design.seed, Stream::Weights, 0));
        let (mut start, sampled) =
            (layout.initialise(&mut random), fold.data.select(&fold.training[..fold.training.len().min(SAMPLED_ROWS)]));
        method.start(&mut start, &sampled, &mut random)?;
        let training = Training { design, method: &*method, fold, queue: Mutex::default(), paths: Mutex::default() };
        training.record(&start);
        let schedule = Schedule {
            steps: design.steps,
            rule: Rule { orthogonalise: true, decay: 0.1 },
            peak_rate: design.rate,
            checks: if design.is_paper() { 100 } else { (design.steps / 25).clamp(4, 40) },
            patience: 12,
            seed: design.seed,
        };
        let weights = train(&training, &layout, start.clone(), schedule, monitor)?;
        let history = Some(History { start, paths: training.paths.into_inner().unwrap_or_default() });
        let forecast = method.forecast(&weights.constants(), &Tensor::constant(sampled.x))?;
        let head = head_root(&forecast, &sampled.known_noise, fold.training.len())?;
        Ok(Self { method, layout, weights, head, history })
    }

    /// What the last layer's uncertainty adds to a function, as rows with standard normal coefficients.
    fn head_loadings(&self, forecast: &Forecast) -> Option<Tensor> {
        Some(Tensor::constant(self.head.clone()?).dot(&forecast.hidden.as_ref()?.t()))
    }

    pub fn forecast(&self, x: &Tensor) -> Result<Forecast> {
        let mut forecast = self.method.forecast(&self.weights.constants(), x)?;
        if let Some(loadings) = self.head_loadings(&forecast) {
            forecast.variance = forecast.variance.plus(&loadings.square().row_sum());
        }
        Ok(forecast)
    }

    /// A factor of the covariance whose diagonal is the forecast's `variance`.
    pub fn loadings(&self, x: &Tensor, forecast: &Forecast) -> Result<Tensor> {
        let own = Tensor::constant(self.method.loadings(&self.weights.constants(), x)?);
        Ok(Tensor::stacked(&[own].into_iter().chain(self.head_loadings(forecast)).collect::<Vec<_>>()))
    }

    pub fn store(&self, name: &str, arrays: &mut Arrays) {
        self.layout.store(&self.weights, name, arrays);
        if let Some(head) = &self.head {
            arrays.put(format!("{name}.head"), [head.rows, head.cols], &head.data);
        }
    }

    pub fn restore(design: &Design, knots: &Knots, name: &str, arrays: &Arrays) -> std::result::Result<Self, Damage> {
        let (method, layout) = design.build(knots, None);
        let weights = layout.restore(name, arrays)?;
        let read = |units| Ok(Matrix::new(units, units, arrays.get(&format!("{name}.head"), [units, units])?).into());
        let head = method.hidden_units().map(read).transpose()?;
        Ok(Self { method, layout, weights, head, history: None })
    }
}

/// W with W' W = (H' diag(1 / variance) H + prior)^-1, where H is the last hidden layer on `rows` rows like these.
fn head_root(forecast: &Forecast, known_noise: &[f32], rows: usize) -> Result<Option<Shared>> {
    let Some(hidden) = &forecast.hidden else { return Ok(None) };
    let between = forecast.means.minus(&forecast.means.row_mean()).square().row_mean();
    let known = Tensor::constant(Matrix::new(1, hidden.rows, known_noise.to_vec()));
    let variance = between.plus(&forecast.variance).plus(&forecast.noise).plus(&known);
    let scaled = hidden.t().by(&variance.scaled(hidden.rows as f32 / rows as f32).sqrt().reciprocal());
    let prior = hidden.squared_norm() / hidden.rows as f32 / HEAD_PRIOR + 1e-9;
    Ok(Some(scaled.whitening(Nugget { relative: 0.0, absolute: prior })?.value))
}

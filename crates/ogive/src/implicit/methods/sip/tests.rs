use super::super::testing::{minimised, noisy_line};
use super::*;
use crate::gp::{Conditioned, GaussianProcess, Kernel, Sample, Shape};
use crate::implicit::{FitOptions, TablePreset};
use crate::ops::Tape;
use crate::ops::check::assert_close;
use crate::random::Stream;

/// A GP with the kernel exp(-(x - x')^2 / 2), as white noise smoothed by Gaussian bumps.
struct Smooth;

impl ImplicitPrior for Smooth {
    fn start(&self) -> Vec<f64> {
        Vec::new()
    }

    fn noise_length(&self) -> usize {
        25
    }

    fn value(&self, _: &[f64], z: &[f64], x: &[f64]) -> f64 {
        let bumps = z.iter().enumerate().map(|(at, z)| z * (-(x[0] + 6.0 - 0.5 * at as f64).powi(2)).exp());
        bumps.sum::<f64>() * (0.5 / std::f64::consts::FRAC_PI_2.sqrt()).sqrt()
    }

    fn draws(&self) -> usize {
        4000
    }
}

#[test]
fn with_a_gp_prior_and_inducing_points_on_the_data_it_is_the_exact_gp() {
    // The classifier sees blurred draws, so it undercharges a q that correlates them. Points this far apart give no cause to.
    let x = Matrix::new(4, 1, vec![-3.4, -1.1, 1.2, 3.5]);
    let (y, asked) = (vec![0.9, -0.6, 0.4, 1.3], Matrix::from_fn(13, 1, |at, _| 0.5 * at as f32 - 3.0));
    let options = FitOptions { inducing: Some(4), divergence: Divergence::OneSided, ..FitOptions::default() };
    let (mut layout, prior): (_, Arc<dyn ImplicitPrior>) = (Layout::default(), Arc::new(Smooth));
    let sip = Sip::new(&mut layout, &Design::new(&options, 4, 1), &Knots::default(), Some(&prior));

    // The prior, Z and the noise stay fixed, and only q(u) and the classifier learn.
    let start = layout.initialise(&mut Random::new(0, Stream::Weights, 0)).constants();
    let points = [Tensor::constant(x.clone()), Tensor::constant(asked.clone())];
    let all = sip.prior.draw(&start, &points, 4000, &mut sip.design.fixed_draws(0));
    let values = Matrix::clone(&all.values());
    let infer = |weights: &Bound, at: std::ops::Range<usize>, evenly, random: &mut Random| {
        let all = Functions::of_draws(&Tensor::constant(values.clone()));
        let (generated, prior) = (sip.generator.draw(weights, 32, evenly, random), all.at(0..4));
        let spread = weights[sip.log_spread.unwrap()].scaled(2.0).exp();
        let state = State { conditional: Conditional::new(&prior).unwrap(), prior, generated, spread };
        let noise = Tensor::constant(Matrix::filled(1, at.len(), 0.2));
        (Forecast { noise, ..sip.mixture(weights, all.at(at), &state) }, sip.contrast(&state, random))
    };
    let best = minimised(&layout, 2000, |weights, random| {
        let (forecast, (sets, matched)) = infer(weights, 0..4, false, random);
        let kl = matched.plus(&sip.classifier.divergence(weights, &sets, Divergence::OneSided));
        let batch = Batch::new(Rows { x: x.clone(), y: y.clone(), known_noise: vec![0.0; 4] }, 0.25);
        batch.loss(&forecast, 0.0, &kl).plus(&sip.classifier.cross_entropy(weights, &sets))
    });

    let (found, _) = infer(&best.constants(), 4..17, true, &mut sip.design.fixed_draws(1));
    let process = GaussianProcess { kernel: Kernel::radial(Shape::Rbf, 1.0, 1.0), noise: 0.2 };
    let exact = Conditioned::new(&process, Sample::of(&x, &y), &[]).unwrap().predict(&Sample::of(&asked, &[]).x);
    let mean = found.means.row_mean();
    let variance = found.means.minus(&mean).square().row_mean().plus(&found.variance).plus(&found.noise);
    // The kernel from 4,000 draws has a standard error of 0.02.
    assert_close(&mean, &Matrix::from_fn(1, 13, |_, at| exact[at].0 as f32), 0.04);
    assert_close(&variance, &Matrix::from_fn(1, 13, |_, at| exact[at].1 as f32), 0.04);
}

/// a sin(b x + z), with a and b learned.
struct Wave;

impl ImplicitPrior for Wave {
    fn start(&self) -> Vec<f64> {
        vec![1.0, 1.5]
    }

    fn noise_length(&self) -> usize {
        2
    }

    fn value(&self, parameters: &[f64], z: &[f64], x: &[f64]) -> f64 {
        parameters[0] * (parameters[1] * x[0] + z[0] + z[1] * x[1]).sin()
    }
}

#[test]
fn gradients_reach_the_prior_the_generator_the_inducing_points_and_the_noise() {
    let wave: Arc<dyn ImplicitPrior> = Arc::new(Wave);
    let cases = [
        (TableModel::Sip, TablePreset::Default, None),
        (TableModel::Sip, TablePreset::Default, Some(&wave)),
        (TableModel::SipBnn, TablePreset::Default, None),
        (TableModel::Sip, TablePreset::Paper, None),
    ];
    for (model, preset, prior) in cases {
        let options = FitOptions { model, preset, inducing: Some(3), ..FitOptions::default() };
        let (mut layout, mut random) = (Layout::default(), Random::new(0, Stream::Weights, 0));
        let mut sip = Sip::new(&mut layout, &Design::new(&options, 20, 2), &Knots::default(), prior);
        let mut weights = layout.initialise(&mut random);
        sip.start(&mut weights, &noisy_line(20), &mut random).unwrap();
        // The blur's size counts as a constant, so the published KL has no finite difference to compare with.
        let batch = Batch::new(noisy_line(20), if preset == TablePreset::Paper { 0.0 } else { 0.05 });
        let loss = |weights: &Bound| sip.loss(weights, &batch, &mut Random::new(1, Stream::Batches, 0)).unwrap();
        let tape = Tape::default();
        let whole = loss(&weights.leaves(&tape));
        let step = 2e-3 * whole.data[0].abs().max(1.0);
        for (at, gradient) in tape.gradients(whole).into_iter().enumerate() {
            let name = &layout.specs[at].name;
            assert_eq!(gradient.is_none(), name.starts_with("classifier"), "{name}");
            // Along the gradient, the slope is the gradient's length.
            let Some(gradient) = gradient.filter(|gradient| gradient.squared_norm() > step) else { continue };
            let length = gradient.squared_norm().sqrt();
            let moved = |step: f32| {
                let mut moved = weights.clone();
                moved.0[at].edit().add_scaled(step / length, &gradient);
                loss(&moved.constants()).data[0]
            };
            let slope = (moved(2e-3) - moved(-2e-3)) / 4e-3;
            assert!((slope / length - 1.0).abs() < 0.05, "{model} {preset} {name}: {slope}, not {length}");
        }
    }
}

#[test]
fn bunched_inducing_points_spread_over_the_data() {
    let x: Vec<f64> = (0..400).map(|at| f64::from(at) / 50.0 - 4.0).collect();
    let mut random = Random::new(0, Stream::Tasks, 0);
    let y: Vec<f64> = x.iter().map(|x| x.sin() + 0.1 * random.normal()).collect();
    let options = FitOptions { bunched: true, alpha: Some(0.0), inducing: Some(8), ..FitOptions::default() };
    let fitted = crate::Regressor::fit(&crate::Observations::series(&x, &y).into(), &options, &crate::Silent).unwrap();
    let paths = fitted.inducing_paths().unwrap();
    let [first, last] = [0, paths.nrows() - 1].map(|check| {
        let points = paths.row(check);
        points.fold(f64::MIN, |a, &b| a.max(b)) - points.fold(f64::MAX, |a, &b| a.min(b))
    });
    assert!(first < 0.3 && last > 3.0, "from {first} to {last}");
}

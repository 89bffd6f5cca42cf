use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;

use super::*;
use crate::random::{Random, Stream};

/// A draw from the process at sorted random points.
fn draw(process: &GaussianProcess, dims: usize, count: usize, extent: f64) -> Sample {
    let mut random = Random::new(1, Stream::Tasks, 0);
    let mut x: Vec<f64> = (0..dims * count).map(|_| random.between(0.0, extent)).collect();
    if dims == 1 {
        x.sort_by(f64::total_cmp);
        x[1] = x[0];
    }
    let sample = Sample { dims, x, y: Vec::new() };
    let y = process.factorise(&sample, &[]).unwrap().draw(&mut random);
    Sample { y, ..sample }
}

fn every_kernel() -> GaussianProcess {
    let uneven = Kernel::Radial { shape: Shape::Matern52, variance: 0.7, lengthscales: vec![0.5, 2.0] };
    let waves = Kernel::radial(Shape::Rbf, 1.3, 3.0) * Kernel::Periodic { period: 0.9, lengthscale: 1.1 };
    GaussianProcess { kernel: uneven + waves + markov().kernel, noise: 0.05 }
}

fn markov() -> GaussianProcess {
    let cycle = Kernel::radial(Shape::Matern12, 0.8, 6.0) * Kernel::Cosine { period: 1.7 };
    let kernel = Kernel::radial(Shape::Matern32, 1.5, 2.0) + Kernel::radial(Shape::Matern12, 0.3, 0.4) + cycle;
    GaussianProcess { kernel, noise: 0.02 }
}

fn assert_near(found: f64, wanted: f64, tolerance: f64) {
    assert!((found - wanted).abs() <= tolerance * (1.0 + wanted.abs()), "{found}, not {wanted}");
}

#[test]
fn kernels_have_their_textbook_values() {
    let at = |kernel: Kernel| kernel.covariance(&[0.1], &[0.4]);
    assert_near(at(Kernel::radial(Shape::Rbf, 2.0, 0.2)), 0.649_304_934_7, 1e-9);
    assert_near(at(Kernel::radial(Shape::Matern32, 1.0, 0.2)), 0.267_756_606_9, 1e-9);
    assert_near(at(Kernel::radial(Shape::Matern52, 1.0, 0.3)), 0.523_994_108_8, 1e-9);
    assert_near(at(Kernel::Periodic { period: 1.2, lengthscale: 0.5 }), (-4f64).exp(), 1e-12);
}

#[test]
fn the_posterior_and_the_evidence_match_an_explicit_inverse() {
    let process = every_kernel();
    let sample = draw(&process, 2, 30, 3.0);
    let k = |a: &[f64], b: &[f64]| process.kernel.covariance(a, b);
    let a = Mat::from_fn(30, 30, |i, j| k(sample.point(i), sample.point(j)) + process.noise * f64::from(i == j));
    let (inverse, y, target) = (a.partial_piv_lu().inverse(), Mat::from_fn(30, 1, |i, _| sample.y[i]), [1.0, 2.0]);
    let cross = Mat::from_fn(30, 1, |i, _| k(sample.point(i), &target));
    let form = |left: &Mat<f64>, right: &Mat<f64>| (left.transpose() * &inverse * right)[(0, 0)];

    let array =
        |values: &[f64], cols| ndarray::Array2::from_shape_vec((values.len() / cols, cols), values.to_vec()).unwrap();
    let data = Observations::new(array(&sample.x, 2), array(&sample.y, 1));
    let found = process.condition(&data).unwrap().predict(&Inputs::new(array(&target, 2)), 0).unwrap();
    assert_near(found.mean()[0], form(&cross, &y), 1e-9);
    assert_near(found.std()[0].powi(2), k(&target, &target) + process.noise - form(&cross, &cross), 1e-9);
    let evidence = -0.5 * (form(&y, &y) + a.determinant().ln() + 30.0 * std::f64::consts::TAU.ln());
    assert_near(process.log_evidence(&data).unwrap(), evidence, 1e-9);
}

#[test]
fn evidence_slopes_match_central_differences() {
    for (process, dims, tolerance) in [(every_kernel(), 2, 1e-6), (markov(), 1, 1e-3)] {
        let sample = draw(&process, dims, 40, 5.0);
        let evidence =
            |process: &GaussianProcess| Conditioned::new(process, sample.clone(), &[]).unwrap().log_evidence();
        let (value, slopes) = process.evidence_with_slopes(&sample).unwrap();
        assert_near(value, evidence(&process), 1e-9);
        for (at, &slope) in slopes.iter().enumerate() {
            let moved = |step: f64| evidence(&process.shifted(&[vec![0.0; at], vec![step]].concat()));
            assert_near(slope, (moved(1e-5) - moved(-1e-5)) / 2e-5, tolerance);
        }
    }
}

#[test]
fn each_smoother_matches_conditioning_on_all_other_points() {
    let map = GaussianProcess { kernel: Kernel::radial(Shape::Matern12, 1.0, 1.0), noise: 0.05 };
    for (process, dims, count, tolerance) in
        [(markov(), 1, 60, 1e-9), (every_kernel(), 2, 60, 1e-9), (map, 2, 800, 0.03)]
    {
        let mut sample = draw(&process, dims, count, 8.0);
        sample.y.iter_mut().step_by(4).for_each(|y| *y = f64::NAN);
        let extra: Vec<f64> = (0..count).map(|at| 0.01 * (at % 3) as f64).collect();
        let smoothed = process.smooth(&sample, &extra).unwrap();
        for at in (0..count).step_by(count / 60 * 3 - 2) {
            let others = (0..count).filter(|&other| other != at && !sample.y[other].is_nan());
            let noise: Vec<f64> = others.clone().map(|other| extra[other]).collect();
            let (mean, variance) =
                Conditioned::new(&process, sample.select(others), &noise).unwrap().predict(sample.point(at))[0];
            assert_near(smoothed[at].0, mean, tolerance);
            assert_near(smoothed[at].1, variance + extra[at], tolerance);
        }
    }
}

#[test]
fn fitting_recovers_the_length_scale_and_the_noise() {
    for shape in [Shape::Rbf, Shape::Matern32] {
        let sample = draw(&GaussianProcess { kernel: Kernel::radial(shape, 1.0, 0.5), noise: 0.04 }, 1, 400, 40.0);
        let start = GaussianProcess { kernel: Kernel::radial(shape, 0.3, 2.0), noise: 0.5 };
        let fitted = start.fit(&Observations::series(&sample.x, &sample.y)).unwrap();
        let Kernel::Radial { lengthscales, .. } = &fitted.kernel else { unreachable!() };
        assert!((lengthscales[0] / 0.5 - 1.0).abs() < 0.25 && (fitted.noise / 0.04 - 1.0).abs() < 0.25, "{fitted:?}");
    }
}

#[test]
fn too_many_rows_are_refused() {
    let x: Vec<f64> = (0..120_000).map(f64::from).collect();
    let refusal = markov().condition(&Observations::series(&x, &x)).err().unwrap();
    assert!(refusal.to_string().contains("at most 10000 rows"));
}

#[test]
fn the_filter_finds_the_evidence_in_any_unit() {
    for unit in [1e-30, 1.0, 1e30] {
        let process = GaussianProcess { kernel: Kernel::radial(Shape::Matern32, unit, 3.0), noise: 0.1 * unit };
        let x = Vec::from_iter((0..40).map(f64::from));
        let sample = Sample { dims: 1, y: x.iter().map(|x| unit.sqrt() * x.sin()).collect(), x };
        let dense = Conditioned::new(&process, sample.clone(), &[]).unwrap().log_evidence();
        assert!((process.evidence_with_slopes(&sample).unwrap().0 - dense).abs() < 1e-8, "{unit}");
    }
}

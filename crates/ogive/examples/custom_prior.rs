//! Fits a sparse implicit process whose prior is written here: steps of random place and height.
//!
//!     cargo run --release --example custom_prior

use ogive::{FitOptions, ImplicitPrior, Observations, Regressor, Result, Silent};

/// f(x) = z0 + z1 tanh(sharpness (x - place - spread z2)). SIP learns the three parameters.
struct Steps;

impl ImplicitPrior for Steps {
    fn start(&self) -> Vec<f64> {
        vec![1.0, 0.0, -1.0]
    }

    fn noise_length(&self) -> usize {
        3
    }

    fn value(&self, parameters: &[f64], z: &[f64], x: &[f64]) -> f64 {
        let (sharpness, place, spread) = (parameters[0].exp(), parameters[1], parameters[2].exp());
        z[0] + z[1] * (sharpness * (x[0] - place - spread * z[2])).tanh()
    }
}

fn main() -> Result<()> {
    let x: Vec<f64> = (0..200).map(|at| f64::from(at) / 20.0).collect();
    let y: Vec<f64> = x.iter().map(|&x| if x < 6.0 { 1.0 } else { 4.0 } + 0.2 * (997.0 * x).sin()).collect();
    let options = FitOptions { steps: Some(1000), batch_size: Some(32), ..FitOptions::default() };
    let model = Regressor::fit_with_prior(&Observations::series(&x, &y).into(), Steps, &options, &Silent)?;

    let asked = [2.0, 5.5, 6.5, 9.0];
    let predictive = model.predict(&Observations::series(&asked, &[f64::NAN; 4]).inputs, 0)?;
    for (x, y) in asked.iter().zip(predictive.iter()) {
        println!("at {x}: {:.2} ± {:.2}", y.mean(), y.std());
    }
    Ok(())
}

//! Minimising a smooth function of a few numbers.

use std::cell::RefCell;

use argmin::core::{CostFunction, Error, Executor, Gradient};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;

/// A point, with the function's value and gradient there.
#[derive(Clone)]
struct Visit {
    point: Vec<f64>,
    value: f64,
    gradient: Vec<f64>,
}

/// Gives a value and its gradient.
type Function<'a> = &'a dyn Fn(&[f64]) -> (f64, Vec<f64>);

struct Problem<'a> {
    function: Function<'a>,
    /// Every visit. The solver asks for values and gradients separately, and may fail after its best.
    visits: RefCell<Vec<Visit>>,
    budget: usize,
}

impl Problem<'_> {
    fn visit(&self, point: &[f64]) -> Result<Visit, Error> {
        let mut visits = self.visits.borrow_mut();
        if let Some(known) = visits.iter().rev().find(|visit| visit.point == point) {
            return Ok(known.clone());
        }
        if visits.len() == self.budget {
            return Err(Error::msg("out of evaluations"));
        }
        let (value, gradient) = (self.function)(point);
        let usable = value.is_finite() && gradient.iter().all(|slope| slope.is_finite());
        let visit = Visit { point: point.to_vec(), value: if usable { value } else { f64::MAX }, gradient };
        visits.push(visit.clone());
        Ok(visit)
    }
}

impl CostFunction for &Problem<'_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, point: &Vec<f64>) -> Result<f64, Error> {
        Ok(self.visit(point)?.value)
    }
}

impl Gradient for &Problem<'_> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, point: &Vec<f64>) -> Result<Vec<f64>, Error> {
        Ok(self.visit(point)?.gradient)
    }
}

/// The best point that L-BFGS finds within `budget` evaluations.
///
/// `function` returns a value and its gradient. It should be a mean over the data, so of order one.
pub fn minimise(start: Vec<f64>, budget: usize, function: impl Fn(&[f64]) -> (f64, Vec<f64>)) -> Vec<f64> {
    let problem = Problem { function: &function, visits: RefCell::default(), budget };
    let run = || {
        let solver = LBFGS::new(MoreThuenteLineSearch::new(), 12).with_tolerance_cost(1e-6)?;
        Executor::new(&problem, solver)
            .configure(|state| state.param(start.clone()).max_iters(budget as u64))
            .run()
            .map(drop)
    };
    // Running out of budget or of descent is an ordinary end, and leaves the best visit.
    run().ok();
    let best = problem.visits.into_inner().into_iter().min_by(|a, b| a.value.total_cmp(&b.value));
    best.map_or(start, |visit| visit.point)
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_the_bottom_of_rosenbrocks_valley() {
        let found = super::minimise(vec![-1.2, 1.0], 200, |p| {
            let (x, y) = (p[0], p[1]);
            let value = (1.0 - x).powi(2) + 100.0 * (y - x * x).powi(2);
            (value, vec![-2.0 * (1.0 - x) - 400.0 * x * (y - x * x), 200.0 * (y - x * x)])
        });
        assert!(found.iter().all(|coordinate| (coordinate - 1.0).abs() < 1e-2), "{found:?}");
    }
}

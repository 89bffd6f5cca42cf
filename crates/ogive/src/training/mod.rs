//! The one training loop. A model supplies its weights and a loss.

mod checkpoint;
mod optimiser;
mod soap;

use crate::network::{Bound, Layout, Weights};
use crate::ops::{Matrix, Tape, Tensor};
use crate::random::{Random, Stream};
use crate::{Error, Monitor, Result};
pub(crate) use checkpoint::Keeping;
use checkpoint::{Checkpoint, Progress};
use optimiser::Optimiser;
pub(crate) use optimiser::Rule;

/// What to minimise.
pub(crate) trait Objective: Sync {
    /// The parts that a batch is split into. The count must not depend on the threads.
    fn parts(&self) -> usize;

    /// One part's share of the batch's mean loss.
    fn loss(&self, weights: &Bound, part: usize, random: &mut Random) -> Result<Tensor>;

    /// The loss on held-out data, if there is any.
    fn held_out_loss(&self, _weights: &Weights) -> Option<f64> {
        None
    }

    /// Whether a run should stop because this is its least held-out loss after so many checks.
    fn is_hopeless(&self, _least: f64, _checks: usize) -> bool {
        false
    }
}

/// Where training stands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Turn {
    pub step: usize,
    pub phase: usize,
    pub part: usize,
}

/// An objective that changes with the step, or whose steps have phases, as an adversarial method's do.
///
/// Each phase moves the weights that its loss depends on.
pub(crate) trait Phased: Sync {
    fn phase_count(&self, step: usize) -> usize;

    fn part_count(&self) -> usize;

    fn loss_at(&self, weights: &Bound, turn: Turn, random: &mut Random) -> Result<Tensor>;

    /// Sees the weights at each check, and gives their loss on held-out data if there is any.
    fn check(&self, weights: &Weights) -> Option<f64>;

    /// As [`Objective::is_hopeless`].
    fn gives_up(&self, _least: f64, _checks: usize) -> bool {
        false
    }
}

impl<T: Objective> Phased for T {
    fn phase_count(&self, _: usize) -> usize {
        1
    }

    fn part_count(&self) -> usize {
        self.parts()
    }

    fn loss_at(&self, weights: &Bound, turn: Turn, random: &mut Random) -> Result<Tensor> {
        self.loss(weights, turn.part, random)
    }

    fn check(&self, weights: &Weights) -> Option<f64> {
        self.held_out_loss(weights)
    }

    fn gives_up(&self, least: f64, checks: usize) -> bool {
        self.is_hopeless(least, checks)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    pub steps: usize,
    pub rule: Rule,
    /// The rate warms up to this, then falls to zero.
    pub peak_rate: f32,
    /// Held-out checks over the whole run.
    pub checks: usize,
    /// Stop after this many checks in a row bring no gain.
    pub patience: usize,
    pub seed: u64,
}

impl Schedule {
    fn rate(&self, step: usize) -> f32 {
        let done = (step as f32 + 0.5) / self.steps as f32;
        self.peak_rate * (done / 0.03).min(1.0) * (1.0 - done)
    }
}

/// Returns the weights that did best on held-out data, or else the last ones.
///
/// Checks score a running average of the weights, so that the steps' noise hides no progress.
pub(crate) fn train(
    objective: &impl Phased,
    layout: &Layout,
    weights: Weights,
    schedule: Schedule,
    monitor: &dyn Monitor,
) -> Result<Weights> {
    train_resumably(objective, layout, weights, schedule, None, monitor)
}

/// [`train`], which keeps its whole state in a file and resumes from it. The result has the same bits.
pub(crate) fn train_resumably(
    objective: &impl Phased,
    layout: &Layout,
    weights: Weights,
    schedule: Schedule,
    file: Option<Keeping>,
    monitor: &dyn Monitor,
) -> Result<Weights> {
    let parts = objective.part_count();
    let optimiser = Optimiser::new(layout, schedule.rule, &weights, parts > 1);
    let mut now = Progress { steps: 0, turns: 0, stale: 0, best: None, weights, optimiser };
    let mut checkpoint = file.map(|file| Checkpoint::open(file, objective, schedule, &mut now, monitor)).transpose()?;
    let interval = schedule.steps.div_ceil(schedule.checks.max(1));
    while now.steps < schedule.steps {
        let step = now.steps;
        for phase in 0..objective.phase_count(step) {
            let part = |part| {
                let tape = Tape::default();
                let mut random = Random::new(schedule.seed, Stream::Batches, now.turns * parts + part);
                let loss = objective.loss_at(&now.weights.leaves(&tape), Turn { step, phase, part }, &mut random)?;
                Ok(tape.gradients(loss))
            };
            let gradients = sum_parts(0..parts, &part)?;
            let averaging = (4.0 / interval.min(step + 4) as f32).min(1.0);
            if !now.optimiser.step(&mut now.weights, gradients, schedule.rate(step), averaging) {
                return Err(Error::Numerical(format!(
                    "training diverged at step {}. Look for wild values in the data, or try another --seed",
                    step + 1
                )));
            }
            now.turns += 1;
        }
        now.steps += 1;
        if (now.steps.is_multiple_of(interval) || now.steps == schedule.steps)
            && let Some(loss) = objective.check(&now.optimiser.average())
        {
            // A NaN would stay the best for ever.
            let loss = loss.min(f64::MAX);
            now.stale += 1;
            if now.best.as_ref().is_none_or(|(least, _)| loss < *least) {
                (now.best, now.stale) = (Some((loss, now.optimiser.average())), 0);
            }
            let gives_up = now.best.as_ref().is_some_and(|(least, _)| objective.gives_up(*least, now.steps / interval));
            if now.stale >= schedule.patience || gives_up {
                monitor.advance(schedule.steps - now.steps);
                now.steps = schedule.steps;
            }
        }
        let going = monitor.step();
        if let Some(checkpoint) = &mut checkpoint {
            let ending = going.is_err() || now.steps == schedule.steps;
            checkpoint.keep(&mut now, ending)?;
        }
        going?;
    }
    Ok(now.best.map_or(now.weights, |(_, weights)| weights))
}

type Gradients = Vec<Option<Matrix>>;

/// Sums over a fixed tree, so that any number of threads gives the same bits.
fn sum_parts(parts: std::ops::Range<usize>, part: &(impl Fn(usize) -> Result<Gradients> + Sync)) -> Result<Gradients> {
    if parts.len() == 1 {
        return part(parts.start);
    }
    let middle = parts.start + parts.len() / 2;
    let (left, right) = rayon::join(|| sum_parts(parts.start..middle, part), || sum_parts(middle..parts.end, part));
    let mut sums = left?;
    for (sum, term) in sums.iter_mut().zip(right?) {
        match (sum.as_mut(), term) {
            (Some(sum), Some(term)) => sum.add_scaled(1.0, &term),
            (None, term) => *sum = term,
            (Some(_), None) => {}
        }
    }
    Ok(sums)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Silent;
    use crate::network::{Kind, Mlp};
    use crate::ops::MixtureHead;

    /// Learns y = |x| with noise of 0.1.
    struct Vee(Mlp, f32);

    impl Objective for Vee {
        fn parts(&self) -> usize {
            3
        }

        fn loss(&self, weights: &Bound, _: usize, random: &mut Random) -> Result<Tensor> {
            let x = Matrix::from_fn(32, 1, |_, _| random.normal() as f32);
            let y: Vec<f32> = x.data.iter().map(|x| self.1 * x.abs() + 0.1 * random.normal() as f32).collect();
            let head = MixtureHead { components: 1, floor: 0.01 };
            Ok(self.0.forward(weights, &Tensor::constant(x)).mixture_loss(head, &y, 1.0 / 96.0))
        }
    }

    fn fit(rule: Rule, slope: f32, monitor: &dyn Monitor) -> Result<f32> {
        let mut layout = Layout::default();
        let vee = Vee(Mlp::new(&mut layout, "mlp", &[1, 16, 16, 2], 0.1), slope);
        layout.add("unused", (2, 2), Kind::Hidden, (0.0, 1.0));
        let mut random = Random::new(0, Stream::Weights, 0);
        let schedule = Schedule { steps: 400, rule, peak_rate: 0.01, checks: 1, patience: 1, seed: 0 };
        let weights = train(&vee, &layout, layout.initialise(&mut random), schedule, monitor)?;
        (0..30).map(|_| Ok(vee.loss(&weights.constants(), 0, &mut random)?.data[0] / 10.0)).sum()
    }

    #[test]
    fn both_rules_reach_the_entropy_of_the_noise() {
        for orthogonalise in [false, true] {
            let loss = fit(Rule { orthogonalise, decay: 0.0 }, 1.0, &Silent).unwrap();
            assert!((loss - (0.1f32.ln() + 1.419)).abs() < 0.08, "{loss}");
        }
    }

    #[test]
    fn a_hopeless_run_stops_and_a_nan_is_never_the_best() {
        struct Stuck(std::sync::Mutex<Vec<f64>>);
        impl Objective for Stuck {
            fn parts(&self) -> usize {
                1
            }

            fn loss(&self, _: &Bound, _: usize, _: &mut Random) -> Result<Tensor> {
                Ok(Tensor::scalar(0.0))
            }

            fn held_out_loss(&self, _: &Weights) -> Option<f64> {
                self.0.lock().unwrap().pop()
            }

            fn is_hopeless(&self, least: f64, checks: usize) -> bool {
                (least, checks) == (2.0, 3)
            }
        }
        let (stuck, rule) =
            (Stuck(vec![0.0, 1.0, 3.0, 2.0, f64::NAN].into()), Rule { orthogonalise: false, decay: 0.0 });
        let schedule = Schedule { steps: 10, rule, peak_rate: 0.01, checks: 5, patience: 5, seed: 0 };
        train(&stuck, &Layout::default(), Weights::default(), schedule, &Silent).unwrap();
        assert_eq!(stuck.0.into_inner().unwrap(), [0.0, 1.0]);
    }

    #[test]
    fn divergence_and_interruption_are_errors() {
        struct Impatient;
        impl Monitor for Impatient {
            fn interrupted(&self) -> bool {
                true
            }
        }
        let rule = Rule { orthogonalise: false, decay: 0.0 };
        assert!(matches!(fit(rule, f32::INFINITY, &Silent), Err(Error::Numerical(_))));
        assert!(matches!(fit(rule, 1.0, &Impatient), Err(Error::Interrupted)));
    }
}

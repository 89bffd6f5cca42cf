//! Running a job off the interpreter's lock, while the calling thread relays progress and Ctrl-C.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

use ogive::{Device, Engine, Monitor};
use pyo3::prelude::*;

use crate::messages::{in_python_terms, to_exception};

const POLL: Duration = Duration::from_millis(100);

/// The threads, where 0 is every core, and the device.
type Settings = (usize, Device);

/// Each engine with the process that made it.
///
/// A forked child has none of its parent's threads, so it makes engines of its own. The lock is taken only
/// with the interpreter's, and so is never held across a fork.
static ENGINES: Mutex<Vec<(u32, Settings, Arc<Engine>)>> = Mutex::new(Vec::new());

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

fn new_engine((threads, device): Settings) -> PyResult<Arc<Engine>> {
    Engine::new(threads, device).map(Arc::new).map_err(to_exception)
}

fn shared_engine(_: Python, settings: Settings) -> PyResult<Arc<Engine>> {
    let (mut engines, process) = (locked(&ENGINES), std::process::id());
    if let Some((.., engine)) = engines.iter().find(|(owner, theirs, _)| (*owner, *theirs) == (process, settings)) {
        return Ok(engine.clone());
    }
    let engine = new_engine(settings)?;
    engines.push((process, settings, engine.clone()));
    Ok(engine)
}

/// What a job has reported, until the calling thread collects it.
#[derive(Default)]
struct Relay {
    stage: Mutex<(String, usize)>,
    done: AtomicUsize,
    notes: Mutex<Vec<String>>,
    said: Mutex<HashSet<String>>,
    stop: AtomicBool,
}

impl Monitor for Relay {
    fn begin(&self, stage: &str, steps: usize) {
        *locked(&self.stage) = (stage.to_owned(), steps);
        self.done.store(0, Relaxed);
    }

    fn advance(&self, steps: usize) {
        self.done.fetch_add(steps, Relaxed);
    }

    fn note(&self, message: &str) {
        // Each batch of a large job may have the same thing to say.
        if locked(&self.said).insert(message.to_owned()) {
            locked(&self.notes).push(in_python_terms(message));
        }
    }

    fn interrupted(&self) -> bool {
        self.stop.load(Relaxed)
    }
}

/// How to run a job. Python's `Runner` has these attributes, and the methods `show`, `clear` and `warn`.
pub struct Runner<'py>(Bound<'py, PyAny>);

impl<'py> FromPyObject<'_, 'py> for Runner<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(object.to_owned()))
    }
}

impl Runner<'_> {
    /// Waits for the job. On Ctrl-C it returns at once, and the job stops at its next step.
    pub fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&dyn Monitor) -> ogive::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        self.run_on(&*shared_engine(self.0.py(), self.settings()?)?, job)
    }

    /// The same, on threads that no other job shares.
    pub fn run_apart<T: Send + 'static>(
        &self,
        job: impl FnOnce(&dyn Monitor) -> ogive::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        self.run_on(&*new_engine(self.settings()?)?, job)
    }

    fn settings(&self) -> PyResult<Settings> {
        let device: String = self.0.getattr("device")?.extract()?;
        Ok((self.0.getattr("threads")?.extract()?, device.parse().map_err(to_exception)?))
    }

    fn run_on<T: Send + 'static>(
        &self,
        engine: &Engine,
        job: impl FnOnce(&dyn Monitor) -> ogive::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let relay = Arc::new(Relay::default());
        let monitor = relay.clone();
        let outcome = self.wait(&relay, Mutex::new(engine.spawn(move || job(&*monitor))));
        relay.stop.store(true, Relaxed);
        self.0.call_method0("clear")?;
        outcome?.unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map_err(to_exception)
    }

    fn wait<T: Send>(&self, relay: &Relay, receiver: Mutex<mpsc::Receiver<T>>) -> PyResult<T> {
        loop {
            let outcome = self.0.py().detach(|| locked(&receiver).recv_timeout(POLL));
            self.0.py().check_signals()?;
            let notes = std::mem::take(&mut *locked(&relay.notes));
            notes.into_iter().try_for_each(|note| self.0.call_method1("warn", (note,)).map(drop))?;
            if let Ok(outcome) = outcome {
                return Ok(outcome);
            }
            let (stage, steps) = locked(&relay.stage).clone();
            if steps > 0 {
                self.0.call_method1("show", (stage, relay.done.load(Relaxed) as f64 / steps as f64))?;
            }
        }
    }
}

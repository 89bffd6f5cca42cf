//! Where jobs run: on so many threads, and with or without a GPU.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{Receiver, channel};
use std::thread;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::names::named;
use crate::ops::gpu::{CURRENT, Failure, Gpu};
use crate::{Error, Result};

named! {
    /// What computes the layers of neural processes. Every other model runs on the processor.
    #[derive(Default)]
    pub enum Device ("device") {
        /// The processor.
        #[default]
        Cpu = "cpu",
        /// A GPU, through Vulkan or Metal. It needs the cargo feature `wgpu`.
        Wgpu = "wgpu",
        /// An NVIDIA GPU. It needs the cargo feature `cuda`.
        Cuda = "cuda",
    }
}

/// Threads and a device. Without one, calls use rayon's global threads and the processor.
///
/// ```
/// use ogive::{Device, Engine, Predictive};
///
/// let engine = Engine::new(2, Device::Cpu)?;
/// assert_eq!(engine.run(|| Ok(Predictive::gaussians([(3.0, 1.0)]).mean()))?, [3.0]);
/// # Ok::<(), ogive::Error>(())
/// ```
pub struct Engine(ThreadPool);

impl Engine {
    /// With 0 threads, there is one for each core.
    pub fn new(threads: usize, device: Device) -> Result<Self> {
        let gpu = Gpu::open(device)?;
        let pool = ThreadPoolBuilder::new().num_threads(threads).start_handler(move |_| CURRENT.set(gpu)).build();
        pool.map(Self).map_err(|cause| Error::Device(format!("cannot start the threads: {cause}. Try fewer --threads")))
    }

    /// Runs a job, and waits for it.
    pub fn run<T: Send>(&self, job: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        self.0.install(|| caught(job)).unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Starts a job, and returns at once. Its result, or its panic, comes through the channel.
    pub fn spawn<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Receiver<thread::Result<Result<T>>> {
        let (sender, receiver) = channel();
        self.0.spawn(move || drop(sender.send(caught(job))));
        receiver
    }
}

/// A GPU's failure unwinds like a panic, and becomes an error here.
fn caught<T>(job: impl FnOnce() -> Result<T>) -> thread::Result<Result<T>> {
    catch_unwind(AssertUnwindSafe(job)).or_else(|cause| {
        let Failure(cause) = *cause.downcast()?;
        Ok(Err(Error::Device(format!("the GPU failed: {cause}. Try a smaller --batch-size, or leave out --device"))))
    })
}

//! The operations that carry a network's arithmetic, on a GPU. The rest stay on the processor.
//!
//! Each kernel is written once, in what GLSL and CUDA have in common. No kernel uses atomics or reduced
//! precision, so a result is the same on each run, and a row's does not depend on its neighbours.

mod attention;
#[cfg(feature = "cuda")]
mod cuda;
#[cfg_attr(not(any(feature = "cuda", feature = "wgpu")), allow(dead_code))]
mod kernels;
mod layers;
mod rows;
#[cfg(all(test, any(feature = "cuda", feature = "wgpu")))]
pub(crate) mod tests;
#[cfg(feature = "wgpu")]
mod wgpu;

use std::cell::Cell;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use kernels::{GROUP, Kernel};

use crate::{Device, Error, Result};

type Outcome<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A driver. It does everything in the order asked, and numbers its buffers from 0.
trait Backend: Send {
    fn allocate(&mut self, words: usize) -> Outcome<usize>;

    fn write(&mut self, buffer: usize, words: &[u32]) -> Outcome<()>;

    /// `buffers` holds the result and then the kernel's arrays, and `sizes` the items and then its sizes.
    fn launch(&mut self, kernel: &'static Kernel, groups: u32, buffers: &[usize], sizes: &[u32]) -> Outcome<()>;

    /// So many values from the start of each buffer.
    fn read(&mut self, parts: &[(usize, usize)]) -> Outcome<Vec<Vec<f32>>>;
}

/// Why a GPU stopped. Operations have no errors, so this unwinds to [`Engine::run`](crate::Engine::run).
pub(crate) struct Failure(pub String);

fn or_unwind<T>(outcome: Outcome<T>) -> T {
    outcome.unwrap_or_else(|cause| std::panic::resume_unwind(Box::new(Failure(cause.to_string()))))
}

pub(crate) struct Gpu {
    backend: Mutex<Box<dyn Backend>>,
    /// Idle buffers, by the logarithm of their size. Drivers allocate slowly.
    idle: Mutex<[Vec<usize>; 32]>,
}

thread_local! {
    /// The GPU of this thread's engine.
    pub(crate) static CURRENT: Cell<Option<&'static Gpu>> = const { Cell::new(None) };
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Gpu {
    /// None for the processor. Each GPU is opened once, and stays open.
    pub fn open(device: Device) -> Result<Option<&'static Self>> {
        static OPENED: [OnceLock<std::result::Result<Gpu, String>>; 3] = [const { OnceLock::new() }; 3];
        let backend = || -> Outcome<Box<dyn Backend>> {
            match device {
                #[cfg(feature = "wgpu")]
                Device::Wgpu => Ok(Box::new(wgpu::Wgpu::open()?)),
                #[cfg(feature = "cuda")]
                Device::Cuda => Ok(Box::new(cuda::Cuda::open()?)),
                _ => Err(format!("this ogive was built without it. Build it with `--features {device}`").into()),
            }
        };
        if device == Device::Cpu {
            return Ok(None);
        }
        let with = |backend| Self { backend: Mutex::new(backend), idle: Mutex::default() };
        match OPENED[device as usize].get_or_init(|| backend().map(with).map_err(|cause| cause.to_string())) {
            Ok(gpu) => Ok(Some(gpu)),
            Err(cause) => Err(Error::Device(format!("cannot use {device}: {cause}, or leave out --device"))),
        }
    }

    fn allocate(&'static self, len: usize) -> Array {
        // Kernels count in 32 bits.
        let class = or_unwind(match len.max(GROUP).next_power_of_two().ilog2() as usize {
            32.. => Err("an array has more than two billion values".into()),
            class => Ok(class),
        });
        let idle = locked(&self.idle)[class].pop();
        let buffer = idle.unwrap_or_else(|| or_unwind(locked(&self.backend).allocate(1 << class)));
        Array(Arc::new(Lease { gpu: self, buffer, class, len }))
    }

    /// `values` are f32 or u32.
    pub fn upload<T: bytemuck::Pod>(&'static self, values: &[T]) -> Array {
        let array = self.allocate(values.len());
        if !values.is_empty() {
            or_unwind(locked(&self.backend).write(array.0.buffer, bytemuck::cast_slice(values)));
        }
        array
    }
}

struct Lease {
    gpu: &'static Gpu,
    buffer: usize,
    class: usize,
    len: usize,
}

impl Drop for Lease {
    fn drop(&mut self) {
        locked(&self.gpu.idle)[self.class].push(self.buffer);
    }
}

/// Values on a GPU. They never change.
#[derive(Clone)]
pub(crate) struct Array(Arc<Lease>);

impl std::fmt::Debug for Array {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} values on a GPU", self.len())
    }
}

impl Array {
    pub fn gpu(&self) -> &'static Gpu {
        self.0.gpu
    }

    fn len(&self) -> usize {
        self.0.len
    }

    pub fn download(&self) -> Vec<f32> {
        Self::download_all(&[self]).remove(0)
    }

    /// Arrays of one GPU, for the price of one wait.
    pub fn download_all(arrays: &[&Self]) -> Vec<Vec<f32>> {
        let parts: Vec<_> = arrays.iter().map(|array| (array.0.buffer, array.len())).collect();
        arrays.first().map_or(Vec::new(), |first| or_unwind(locked(&first.gpu().backend).read(&parts)))
    }

    pub fn plus(&self, other: &Self) -> Self {
        kernels::PLUS.run(self.len(), [self, other], [])
    }
}

impl Kernel {
    /// A result of `len` values, each from a thread of its own.
    fn run<const A: usize, const S: usize>(&'static self, len: usize, arrays: [&Array; A], sizes: [usize; S]) -> Array {
        self.run_on(len, len, arrays, sizes)
    }

    /// A result of `len` values, from `items` threads.
    fn run_on<const A: usize, const S: usize>(
        &'static self,
        items: usize,
        len: usize,
        arrays: [&Array; A],
        sizes: [usize; S],
    ) -> Array {
        assert_eq!((A, S), (self.arrays.len(), self.sizes.len()));
        let result = arrays[0].gpu().allocate(len);
        if len > 0 {
            let buffers: Vec<usize> = [&result].into_iter().chain(arrays).map(|array| array.0.buffer).collect();
            let sizes: Vec<u32> = [items].into_iter().chain(sizes).map(|size| size as u32).collect();
            or_unwind(locked(&result.gpu().backend).launch(self, items.div_ceil(GROUP) as u32, &buffers, &sizes));
        }
        result
    }
}

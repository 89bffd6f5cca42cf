//! NVIDIA's driver, which is loaded when asked for. NVRTC compiles each kernel at its first use.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaFunction, CudaSlice, CudaStream, LaunchConfig, PushKernelArg};
use cudarc::{driver, nvrtc};

use super::kernels::{GROUP, Kernel};
use super::{Backend, Outcome};

pub struct Cuda {
    stream: Arc<CudaStream>,
    buffers: Vec<CudaSlice<u32>>,
    functions: HashMap<&'static str, CudaFunction>,
}

impl Cuda {
    pub fn open() -> Outcome<Self> {
        // SAFETY: these only load NVIDIA's libraries, whose start-up code is sound.
        let (has_driver, has_compiler) = unsafe { (driver::sys::is_culib_present(), nvrtc::sys::is_culib_present()) };
        if !has_driver {
            return Err("there is no NVIDIA driver. Install one".into());
        }
        if !has_compiler {
            return Err("libnvrtc is missing. Install the CUDA toolkit and put it on the library path".into());
        }
        let context = CudaContext::new(0).map_err(|cause| format!("no GPU answers ({cause}). Check `nvidia-smi`"))?;
        Ok(Self { stream: context.default_stream(), buffers: Vec::new(), functions: HashMap::new() })
    }
}

fn source(Kernel { arrays, sizes, shared, body, .. }: &Kernel) -> String {
    let arrays: String = arrays.iter().map(|(kind, name)| format!("const {kind}* __restrict__ {name}, ")).collect();
    let sizes: String = sizes.iter().map(|name| format!(", uint {name}")).collect();
    let shared: String = shared.iter().map(|array| format!("__shared__ float {array};")).collect();
    format!(
        "typedef unsigned int uint;
        #define ABSENT 0xffffffffu
        #define barrier __syncthreads
        extern \"C\" __global__ void run(float* __restrict__ result, {arrays}uint items{sizes}) {{
            {shared}
            uint item = blockIdx.x * {GROUP}u + threadIdx.x;
            if (item >= items) return;
            {body}
        }}"
    )
}

impl Backend for Cuda {
    fn allocate(&mut self, words: usize) -> Outcome<usize> {
        self.buffers.push(self.stream.alloc_zeros(words)?);
        Ok(self.buffers.len() - 1)
    }

    fn write(&mut self, buffer: usize, words: &[u32]) -> Outcome<()> {
        Ok(self.stream.memcpy_htod(words, &mut self.buffers[buffer].slice_mut(..words.len()))?)
    }

    fn launch(&mut self, kernel: &'static Kernel, groups: u32, buffers: &[usize], sizes: &[u32]) -> Outcome<()> {
        let function = match self.functions.entry(kernel.name) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let module = self.stream.context().load_module(nvrtc::compile_ptx(source(kernel))?)?;
                new.insert(module.load_function("run")?)
            }
        };
        let mut call = self.stream.launch_builder(function);
        for &buffer in buffers {
            call.arg(&self.buffers[buffer]);
        }
        for size in sizes {
            call.arg(size);
        }
        let shape = LaunchConfig { grid_dim: (groups, 1, 1), block_dim: (GROUP as u32, 1, 1), shared_mem_bytes: 0 };
        // SAFETY: the arguments are those of `source`, and each kernel stays within the sizes that it is given.
        unsafe { call.launch(shape) }?;
        Ok(())
    }

    fn read(&mut self, parts: &[(usize, usize)]) -> Outcome<Vec<Vec<f32>>> {
        let copy = |&(buffer, len): &(usize, usize)| self.stream.clone_dtoh(&self.buffers[buffer].slice(..len));
        let words: Vec<Vec<u32>> = parts.iter().map(copy).collect::<Result<_, _>>()?;
        self.stream.synchronize()?;
        Ok(words.into_iter().map(bytemuck::cast_vec).collect())
    }
}

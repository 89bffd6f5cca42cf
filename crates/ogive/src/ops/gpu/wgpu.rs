//! Vulkan or Metal, through wgpu. Work is recorded, and submitted when a result is read.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, mpsc};

use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BindGroupLayout, Buffer, BufferUsages, CommandEncoder, ComputePipeline, Device, Features, Queue};

use super::kernels::{GROUP, Kernel};
use super::{Backend, Outcome, locked};

/// The most groups along one axis of a launch that every driver allows.
const MOST_GROUPS: u32 = 65_535;

pub struct Wgpu {
    device: Device,
    queue: Queue,
    encoder: CommandEncoder,
    buffers: Vec<Buffer>,
    pipelines: HashMap<&'static str, (BindGroupLayout, ComputePipeline)>,
    /// The first error since the last check. The driver reports them apart from the calls.
    error: Arc<Mutex<Option<String>>>,
}

impl Wgpu {
    pub fn open() -> Outcome<Self> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let wanted = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&wanted))
            .map_err(|_| "no GPU has a Vulkan or Metal driver. Install one")?;
        let needs = wgpu::DeviceDescriptor {
            // The barrier of GLSL covers subgroups too.
            required_features: Features::IMMEDIATES | Features::SUBGROUP | Features::SUBGROUP_BARRIER,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&needs))
            .map_err(|cause| format!("{} will not start ({cause}). Update its driver", adapter.get_info().name))?;
        let error = Arc::new(Mutex::new(None));
        let first = error.clone();
        device.on_uncaptured_error(Arc::new(move |new: wgpu::Error| {
            locked(&first).get_or_insert(new.to_string());
        }));
        let encoder = device.create_command_encoder(&Default::default());
        Ok(Self { device, queue, encoder, buffers: Vec::new(), pipelines: HashMap::new(), error })
    }

    fn check(&self) -> Outcome<()> {
        locked(&self.error).take().map_or(Ok(()), |error| Err(error.into()))
    }

    fn buffer(&self, words: usize, usage: BufferUsages) -> Outcome<Buffer> {
        let size = 4 * words as u64;
        let buffer =
            self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
        self.check().map(|()| buffer)
    }
}

fn source(Kernel { arrays, sizes, shared, body, .. }: &Kernel) -> String {
    let array =
        |(at, (kind, name))| format!("layout(std430, binding = {at}) readonly buffer B{at} {{ {kind} {name}[]; }};");
    let arrays: String = (1..).zip(arrays.iter().copied()).map(array).collect();
    let sizes: String = sizes.iter().map(|name| format!("uint {name};")).collect();
    let shared: String = shared.iter().map(|array| format!("shared float {array};")).collect();
    format!(
        "#version 450
        #define ABSENT 0xffffffffu
        layout(local_size_x = {GROUP}) in;
        layout(std430, binding = 0) buffer B0 {{ float result[]; }};
        layout(push_constant) uniform Sizes {{ uint items; {sizes} }};
        {arrays} {shared}
        void main() {{
            uint item = (gl_WorkGroupID.y * {MOST_GROUPS}u + gl_WorkGroupID.x) * {GROUP}u + gl_LocalInvocationID.x;
            if (item >= items) return;
            {body}
        }}"
    )
}

fn compile(device: &Device, kernel: &Kernel) -> (BindGroupLayout, ComputePipeline) {
    let entry = |binding: u32| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Storage { read_only: binding > 0 },
            has_dynamic_offset: false,
            min_binding_size: None,
        },
        count: None,
    };
    let (label, entries) = (Some(kernel.name), &Vec::from_iter((0..=kernel.arrays.len() as u32).map(entry)));
    let bindings = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries });
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label,
        bind_group_layouts: &[Some(&bindings)],
        immediate_size: 4 * (1 + kernel.sizes.len() as u32),
    });
    let (shader, stage) = (source(kernel).into(), wgpu::naga::ShaderStage::Compute);
    let glsl = wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Glsl { shader, stage, defines: &[] } };
    // SAFETY: each kernel stays within the sizes that it is given, and each of its loops ends.
    let module = unsafe { device.create_shader_module_trusted(glsl, wgpu::ShaderRuntimeChecks::unchecked()) };
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: Some(&layout),
        module: &module,
        entry_point: None,
        compilation_options: wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        },
        cache: None,
    });
    (bindings, pipeline)
}

impl Backend for Wgpu {
    fn allocate(&mut self, words: usize) -> Outcome<usize> {
        let most = self.device.limits().max_storage_buffer_binding_size as usize;
        if 4 * words > most {
            return Err(format!("an array needs {} MB, and its driver allows {}", words >> 18, most >> 20).into());
        }
        self.buffers.push(self.buffer(words, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST)?);
        Ok(self.buffers.len() - 1)
    }

    /// A direct write would overtake recorded work that still reads the buffer.
    fn write(&mut self, buffer: usize, words: &[u32]) -> Outcome<()> {
        let (contents, usage) = (bytemuck::cast_slice(words), BufferUsages::COPY_SRC | BufferUsages::MAP_WRITE);
        let staged = self.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage });
        self.encoder.copy_buffer_to_buffer(&staged, 0, &self.buffers[buffer], 0, contents.len() as u64);
        self.check()
    }

    fn launch(&mut self, kernel: &'static Kernel, groups: u32, buffers: &[usize], sizes: &[u32]) -> Outcome<()> {
        let (layout, pipeline) = self.pipelines.entry(kernel.name).or_insert_with(|| compile(&self.device, kernel));
        let entry = |(binding, &buffer): (u32, &usize)| wgpu::BindGroupEntry {
            binding,
            resource: self.buffers[buffer].as_entire_binding(),
        };
        let entries = &Vec::from_iter((0..).zip(buffers).map(entry));
        let bound = self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });
        let mut pass = self.encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &bound, &[]);
        pass.set_immediates(0, bytemuck::cast_slice(sizes));
        pass.dispatch_workgroups(groups.min(MOST_GROUPS), groups.div_ceil(MOST_GROUPS), 1);
        drop(pass);
        self.check()
    }

    fn read(&mut self, parts: &[(usize, usize)]) -> Outcome<Vec<Vec<f32>>> {
        let total: usize = parts.iter().map(|(_, len)| len).sum();
        let (staged, mut end) = (self.buffer(total.max(1), BufferUsages::COPY_DST | BufferUsages::MAP_READ)?, 0);
        for &(buffer, len) in parts {
            self.encoder.copy_buffer_to_buffer(&self.buffers[buffer], 0, &staged, end, 4 * len as u64);
            end += 4 * len as u64;
        }
        let fresh = self.device.create_command_encoder(&Default::default());
        self.queue.submit([std::mem::replace(&mut self.encoder, fresh).finish()]);
        let (sender, mapped) = mpsc::channel();
        staged.map_async(wgpu::MapMode::Read, .., move |outcome| drop(sender.send(outcome)));
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        self.check()?;
        mapped.recv()??;
        let bytes = staged.get_mapped_range(..)?;
        let mut values: &[f32] = bytemuck::cast_slice(&bytes);
        Ok(parts.iter().map(|&(_, len)| values.split_off(..len).unwrap_or_default().to_vec()).collect())
    }
}

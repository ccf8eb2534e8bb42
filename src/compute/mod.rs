//! The kernel interface. Algorithms are written once against [`Device`]; only kernels exist twice.

mod buffer;
pub mod cpu;
pub mod gpu;
pub mod kernels;
pub mod panels;
mod table;

use bytemuck::Pod;
use serde::{Deserialize, Serialize};

pub use buffer::{Buffer, PART_ALIGNMENT, Storage};
pub use table::Table;

use crate::{Error, Result};
use gpu::Gpu;

/// The most 32-bit values that one buffer may hold: WebGPU's default limit for a binding.
pub const MAX_BUFFER_VALUES: usize = (128 << 20) / 4;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Backend {
    /// A hardware GPU if there is one, else the CPU. Small files are placed on the CPU
    #[default]
    Auto,
    /// Any GPU, even one emulated in software
    Gpu,
    /// SIMD on all cores
    Cpu,
}

/// A compute shader. Its parts are joined after `shaders/common.wgsl`, and its entry point is `main`.
#[derive(Debug)]
pub struct Shader {
    pub name: &'static str,
    pub parts: &'static [&'static str],
}

/// `shader!("name")` is `shaders/name.wgsl`; `shader!("name", "library")` adds a shared file to it.
macro_rules! shader {
    ($name:literal $(, $library:literal)*) => {
        $crate::compute::Shader {
            name: $name,
            parts: &[
                $(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $library, ".wgsl")),)*
                include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $name, ".wgsl")),
            ],
        }
    };
}
pub(crate) use shader;

/// One run of a shader. Binding 0 is `parameters` (a uniform of at most 256 bytes), then come `reads`, then
/// `writes`. A buffer in `writes` may appear nowhere else.
pub struct Dispatch<'a> {
    pub shader: &'static Shader,
    pub parameters: Vec<u8>,
    pub reads: Vec<&'a Storage>,
    pub writes: Vec<&'a Storage>,
    /// Beyond 65,535 the grid is 2-D and a few more run: see `workgroup_number` in `shaders/common.wgsl`.
    pub workgroups: usize,
}

/// The bytes of a shader's uniform.
pub fn uniform(parameters: impl Pod) -> Vec<u8> {
    bytemuck::bytes_of(&parameters).to_vec()
}

/// One operation on buffers, in its two forms.
pub trait Kernel {
    fn dispatch(&self) -> Dispatch<'_>;
    fn run_on_cpu(&self);
}

/// Where kernels run. On a GPU they are only recorded until something waits, so that many share a submit.
pub struct Device {
    gpu: Option<Gpu>,
}

impl Device {
    pub const fn cpu() -> Self {
        Self { gpu: None }
    }

    pub async fn open(backend: Backend) -> Result<Self> {
        let gpu = match backend {
            Backend::Cpu => None,
            Backend::Gpu => Some(Gpu::open(true).await?),
            Backend::Auto => Gpu::open(false).await.ok(),
        };
        Ok(Self { gpu })
    }

    pub fn is_gpu(&self) -> bool {
        self.gpu.is_some()
    }

    pub fn description(&self) -> String {
        match (&self.gpu, rayon::current_num_threads()) {
            (Some(gpu), _) => format!("GPU ({})", gpu.name()),
            (None, 1) => "CPU (SIMD)".to_owned(),
            (None, threads) => format!("CPU (SIMD, {threads} threads)"),
        }
    }

    /// What has been asked of the GPU so far; all zero on the CPU.
    pub fn traffic(&self) -> gpu::Traffic {
        self.gpu.as_ref().map(Gpu::traffic).unwrap_or_default()
    }

    /// A buffer of zeros. On a GPU, one over [`MAX_BUFFER_VALUES`] makes the next wait fail.
    pub fn zeros<T: Pod>(&self, len: usize) -> Buffer<T> {
        let bytes = len * size_of::<T>();
        let storage = match &self.gpu {
            Some(gpu) => Storage::gpu(gpu.allocate(bytes)),
            None => Storage::host(bytes),
        };
        Buffer::new(storage, len)
    }

    pub fn upload<T: Pod>(&self, values: &[T]) -> Buffer<T> {
        let buffer = self.zeros(values.len());
        self.write(&buffer, 0, values);
        buffer
    }

    /// Overwrites part of a buffer, after the kernels run so far. On a GPU this ends the current submit.
    pub fn write<T: Pod>(&self, buffer: &Buffer<T>, start: usize, values: &[T]) {
        assert!(start + values.len() <= buffer.len());
        match &self.gpu {
            Some(gpu) => gpu.write(buffer.storage(), start * size_of::<T>(), bytemuck::cast_slice(values)),
            None => buffer.host_mut()[start..][..values.len()].copy_from_slice(values),
        }
    }

    pub fn run(&self, kernel: impl Kernel) {
        match &self.gpu {
            Some(gpu) => gpu.record(&kernel.dispatch()),
            None => kernel.run_on_cpu(),
        }
    }

    /// Starts the recorded kernels, without waiting. Keep the work between submits well under a second.
    pub fn submit(&self) {
        if let Some(gpu) = &self.gpu {
            gpu.submit();
        }
    }

    /// Waits for all kernels so far.
    pub async fn finish(&self) -> Result<()> {
        self.read(&self.zeros::<u32>(1)).await.map(drop)
    }

    /// The values as they are now. Kernels run before the result is awaited do not change it, so a caller can keep
    /// the GPU busy while it waits.
    pub fn read<T: Pod>(&self, buffer: &Buffer<T>) -> impl Future<Output = Result<Vec<T>>> + use<'_, T> {
        let (pending, ready) = match &self.gpu {
            Some(gpu) => (Some(gpu.read(buffer.storage(), buffer.len())), Vec::new()),
            None => (None, buffer.host().to_vec()),
        };
        async move {
            match pending {
                Some(pending) => pending.await,
                None => Ok::<_, Error>(ready),
            }
        }
    }
}

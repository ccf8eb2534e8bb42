//! Drives the shaders through wgpu, within WebGPU's default limits and without optional features.
//!
//! A dispatch costs tens of microseconds, more than a small layer's arithmetic. So dispatches are queued, their
//! uniforms travel in one write, their bind groups are cached, and a whole queue becomes one compute pass.

mod adapter;
mod pipelines;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use bytemuck::Pod;
use wgpu::BufferUsages;

pub use adapter::request_device;

use super::{Dispatch, MAX_BUFFER_VALUES, Storage};
use crate::{Error, Result};
use pipelines::Pipelines;

/// WebGPU's default alignment of a uniform's offset.
const UNIFORM_BYTES: usize = 256;
const DISPATCHES_PER_SUBMIT: usize = 1024;
const MAX_WORKGROUPS_PER_DIMENSION: usize = 65_535;

/// Counts of what costs time on any GPU.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
pub struct Traffic {
    pub dispatches: u64,
    pub submits: u64,
    pub readbacks: u64,
    pub bytes_uploaded: u64,
    pub bytes_read: u64,
    pub bytes_held: u64,
}

/// A GPU buffer. Queued dispatches may still need it when it is dropped, so it is destroyed at the next submit;
/// browsers do not free it otherwise.
pub struct Allocation {
    id: u64,
    buffer: wgpu::Buffer,
    dropped: Rc<RefCell<Vec<(u64, wgpu::Buffer)>>>,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.dropped.borrow_mut().push((self.id, self.buffer.clone()));
    }
}

struct Queued {
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    workgroups: usize,
}

pub(super) struct Gpu {
    name: String,
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipelines: RefCell<Pipelines>,
    uniforms: wgpu::Buffer,
    queued: RefCell<Vec<Queued>>,
    queued_uniforms: RefCell<Vec<u8>>,
    dropped: Rc<RefCell<Vec<(u64, wgpu::Buffer)>>>,
    next_id: Cell<u64>,
    traffic: RefCell<Traffic>,
    /// wgpu reports errors through callbacks. The first is kept and fails every later read.
    failure: Arc<OnceLock<String>>,
}

impl Gpu {
    pub async fn open(allow_software: bool) -> Result<Self> {
        let (name, device, queue) = adapter::open(allow_software).await?;
        let failure = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (failure.clone(), failure.clone());
        device.on_uncaptured_error(Arc::new(move |error| {
            on_error.get_or_init(|| match error {
                wgpu::Error::OutOfMemory { .. } => "it ran out of memory.".to_owned(),
                other => other.to_string(),
            });
        }));
        device.set_device_lost_callback(move |_, message| {
            on_loss.get_or_init(|| format!("the device was lost. {message}"));
        });
        let uniforms = create_buffer(&device, UNIFORM_BYTES * DISPATCHES_PER_SUBMIT, BufferUsages::UNIFORM);
        Ok(Self {
            name,
            device,
            queue,
            uniforms,
            failure,
            pipelines: RefCell::default(),
            queued: RefCell::default(),
            queued_uniforms: RefCell::default(),
            dropped: Rc::default(),
            next_id: Cell::default(),
            traffic: RefCell::default(),
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn traffic(&self) -> Traffic {
        *self.traffic.borrow()
    }

    pub fn allocate(&self, bytes: usize) -> Allocation {
        if bytes > MAX_BUFFER_VALUES * 4 {
            self.failure.get_or_init(|| {
                format!(
                    "this job needs {} MiB in one buffer, and WebGPU allows 128. Use the CPU.",
                    bytes >> 20
                )
            });
        }
        // An empty buffer cannot be bound, and a bound array needs room for one element.
        let bytes = bytes.clamp(64, MAX_BUFFER_VALUES * 4).next_multiple_of(16);
        self.traffic.borrow_mut().bytes_held += bytes as u64;
        Allocation {
            id: self.next_id.replace(self.next_id.get() + 1),
            buffer: create_buffer(&self.device, bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC),
            dropped: self.dropped.clone(),
        }
    }

    pub fn write(&self, storage: &Storage, offset: usize, bytes: &[u8]) {
        // The write happens at the start of the next submit, so earlier dispatches must leave first.
        self.submit();
        self.traffic.borrow_mut().bytes_uploaded += bytes.len() as u64;
        self.queue.write_buffer(&storage.allocation().buffer, (storage.offset + offset) as u64, bytes);
    }

    pub fn record(&self, dispatch: &Dispatch) {
        assert!(dispatch.parameters.len() <= UNIFORM_BYTES);
        if dispatch.workgroups == 0 {
            return;
        }
        if self.queued.borrow().len() == DISPATCHES_PER_SUBMIT {
            self.submit();
        }
        let (pipeline, bindings) = self.pipelines.borrow_mut().bind(&self.device, &self.uniforms, dispatch);
        let (mut queued, mut uniforms) = (self.queued.borrow_mut(), self.queued_uniforms.borrow_mut());
        queued.push(Queued { pipeline, bindings, workgroups: dispatch.workgroups });
        uniforms.extend_from_slice(&dispatch.parameters);
        uniforms.resize(queued.len() * UNIFORM_BYTES, 0);
    }

    pub fn submit(&self) {
        if self.queued.borrow().is_empty() {
            self.destroy_dropped();
        } else {
            self.submit_and_copy(None);
        }
    }

    fn submit_and_copy(&self, copy: Option<(&Storage, &wgpu::Buffer, usize)>) {
        let (queued, uniforms) = (self.queued.take(), self.queued_uniforms.take());
        let mut encoder = self.device.create_command_encoder(&Default::default());
        if !queued.is_empty() {
            self.queue.write_buffer(&self.uniforms, 0, &uniforms);
            let mut pass = encoder.begin_compute_pass(&Default::default());
            for (slot, dispatch) in queued.iter().enumerate() {
                pass.set_pipeline(&dispatch.pipeline);
                pass.set_bind_group(0, &dispatch.bindings, &[(slot * UNIFORM_BYTES) as u32]);
                let height = dispatch.workgroups.div_ceil(MAX_WORKGROUPS_PER_DIMENSION);
                pass.dispatch_workgroups(dispatch.workgroups.div_ceil(height) as u32, height as u32, 1);
            }
        }
        if let Some((from, to, bytes)) = copy {
            encoder.copy_buffer_to_buffer(&from.allocation().buffer, from.offset as u64, to, 0, bytes as u64);
        }
        self.queue.submit([encoder.finish()]);
        self.destroy_dropped();
        let mut traffic = self.traffic.borrow_mut();
        traffic.dispatches += queued.len() as u64;
        traffic.bytes_uploaded += uniforms.len() as u64;
        traffic.submits += 1;
    }

    fn destroy_dropped(&self) {
        for (id, buffer) in self.dropped.take() {
            self.pipelines.borrow_mut().forget(id);
            self.traffic.borrow_mut().bytes_held -= buffer.size();
            buffer.destroy();
        }
    }

    pub fn read<T: Pod>(
        &self,
        from: &Storage,
        len: usize,
    ) -> impl Future<Output = Result<Vec<T>>> + use<'_, T> {
        let bytes = len * size_of::<T>();
        let staging = Staging(create_buffer(&self.device, bytes.max(8), BufferUsages::MAP_READ));
        self.submit_and_copy(Some((from, &staging.0, bytes)));
        let submitted = self.queue.submit([]);
        let (sender, mapped) = futures_channel::oneshot::channel();
        staging.0.map_async(wgpu::MapMode::Read, .., |outcome| {
            sender.send(outcome).ok();
        });
        self.traffic.borrow_mut().readbacks += 1;
        self.traffic.borrow_mut().bytes_read += bytes as u64;
        async move {
            if cfg!(not(target_arch = "wasm32")) {
                let wait = wgpu::PollType::Wait { submission_index: submitted, timeout: None };
                self.device.poll(wait).map_err(|error| self.error(error))?;
            }
            // A lost device fails its reads before it says why.
            mapped
                .await
                .ok()
                .and_then(|outcome| outcome.ok())
                .ok_or_else(|| self.error("the device was lost."))?;
            if let Some(failure) = self.failure.get() {
                return Err(Error::Gpu(failure.clone()));
            }
            let view = staging.0.get_mapped_range(..).map_err(|error| self.error(error))?;
            Ok(bytemuck::pod_collect_to_vec(&view[..bytes]))
        }
    }

    /// The first failure explains the later ones.
    fn error(&self, later: impl ToString) -> Error {
        Error::Gpu(self.failure.get().cloned().unwrap_or_else(|| later.to_string()))
    }
}

/// Destroyed on drop, also when a read is abandoned.
struct Staging(wgpu::Buffer);

impl Drop for Staging {
    fn drop(&mut self) {
        self.0.destroy();
    }
}

fn create_buffer(device: &wgpu::Device, bytes: usize, usage: BufferUsages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: bytes as u64,
        usage: usage | BufferUsages::COPY_DST,
        mapped_at_creation: false,
    })
}

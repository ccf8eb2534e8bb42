//! Compiles each shader at its first use, and caches bind groups.

use std::collections::HashMap;

use super::UNIFORM_BYTES;
use crate::compute::kernels::SHADERS;
use crate::compute::{Dispatch, Shader};

fn source(shader: &Shader) -> String {
    [include_str!("../../../shaders/common.wgsl"), &shader.parts.concat()].concat()
}

struct Compiled {
    layout: wgpu::BindGroupLayout,
    pipeline: wgpu::ComputePipeline,
    /// By the ids and offsets of the bound buffers.
    bind_groups: HashMap<Vec<(u64, usize)>, wgpu::BindGroup>,
}

#[derive(Default)]
pub(super) struct Pipelines(HashMap<&'static str, Compiled>);

impl Pipelines {
    pub fn bind(
        &mut self,
        device: &wgpu::Device,
        uniforms: &wgpu::Buffer,
        dispatch: &Dispatch,
    ) -> (wgpu::ComputePipeline, wgpu::BindGroup) {
        let compiled = self.0.entry(dispatch.shader.name).or_insert_with(|| compile(device, dispatch));
        let buffers = || dispatch.reads.iter().chain(&dispatch.writes);
        let key = buffers().map(|storage| (storage.allocation().id, storage.offset)).collect();
        let bind_group = compiled.bind_groups.entry(key).or_insert_with(|| {
            let slot = wgpu::BufferBinding {
                buffer: uniforms,
                offset: 0,
                size: wgpu::BufferSize::new(UNIFORM_BYTES as u64),
            };
            let parts = buffers().map(|storage| wgpu::BufferBinding {
                buffer: &storage.allocation().buffer,
                offset: storage.offset as u64,
                size: None,
            });
            let entries: Vec<_> = std::iter::once(slot)
                .chain(parts)
                .map(wgpu::BindingResource::Buffer)
                .zip(0..)
                .map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource })
                .collect();
            device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &compiled.layout,
                entries: &entries,
            })
        });
        (compiled.pipeline.clone(), bind_group.clone())
    }

    /// Drops the bind groups that hold a buffer.
    pub fn forget(&mut self, buffer_id: u64) {
        for compiled in self.0.values_mut() {
            compiled.bind_groups.retain(|key, _| key.iter().all(|&(id, _)| id != buffer_id));
        }
    }
}

fn compile(device: &wgpu::Device, dispatch: &Dispatch) -> Compiled {
    use wgpu::BufferBindingType::{Storage, Uniform};
    let name = dispatch.shader.name;
    assert!(SHADERS.iter().any(|shader| shader.name == name), "{name} is not listed in kernels::SHADERS");
    let entries: Vec<_> = std::iter::once(Uniform)
        .chain(dispatch.reads.iter().map(|_| Storage { read_only: true }))
        .chain(dispatch.writes.iter().map(|_| Storage { read_only: false }))
        .zip(0..)
        .map(|(ty, binding)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: ty == Uniform, min_binding_size: None },
            count: None,
        })
        .collect();
    let label = Some(name);
    let layout =
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
    let descriptor = wgpu::ShaderModuleDescriptor {
        label,
        source: wgpu::ShaderSource::Wgsl(source(dispatch.shader).into()),
    };
    let checks =
        wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..wgpu::ShaderRuntimeChecks::checked() };
    // SAFETY: every loop in our shaders ends, and all bounds checks stay on. Loop counters would stop unrolling.
    let module = unsafe { device.create_shader_module_trusted(descriptor, checks) };
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: Some(&device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: 0,
        })),
        module: &module,
        entry_point: Some("main"),
        compilation_options: Default::default(),
        cache: None,
    });
    Compiled { layout, pipeline, bind_groups: HashMap::new() }
}

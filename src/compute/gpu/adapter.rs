//! Finds a GPU and opens it.

use crate::{Error, Result};

pub(super) async fn open(allow_software: bool) -> Result<(String, wgpu::Device, wgpu::Queue)> {
    let missing = || Error::Gpu("none is available here. Use the CPU back end.".to_owned());
    // Without this check, wgpu panics in a browser that has no `navigator.gpu`.
    if cfg!(target_arch = "wasm32") && !wgpu::util::is_browser_webgpu_supported().await {
        return Err(missing());
    }
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::HighPerformance,
        ..Default::default()
    };
    let adapter = instance.request_adapter(&options).await.map_err(|_| missing())?;
    let info = adapter.get_info();
    let software = info.device_type == wgpu::DeviceType::Cpu;
    if software && !allow_software {
        return Err(missing());
    }
    let (device, queue) = request_device(&adapter).await?;
    let name = if info.name.is_empty() { "WebGPU" } else { &info.name };
    Ok((if software { format!("{name}, in software") } else { name.to_owned() }, device, queue))
}

/// A device with WebGPU's default limits and no optional features.
pub async fn request_device(adapter: &wgpu::Adapter) -> Result<(wgpu::Device, wgpu::Queue)> {
    adapter.request_device(&Default::default()).await.map_err(|error| Error::Gpu(error.to_string()))
}

//! Dense networks: their kernels, their losses and the methods built on them.

mod dense_kernels;
mod layout_kernels;
mod losses;
mod methods;
mod saliency;
#[path = "../support/mod.rs"]
mod support;

use lowland::Matrix;
use lowland::compute::Device;
use lowland::graph::Cache;
use lowland::job::Job;
use lowland::methods::{Mapper, Method, Placement, Preset, Settings, Training};
use pollster::block_on;

fn quick(method: Method) -> Settings {
    Settings { method, preset: Preset::Quick, ..Settings::default() }
}

fn fit(device: &Device, data: &Matrix, settings: &Settings) -> lowland::Result<Mapper> {
    let mut cache = Cache::default();
    block_on(lowland::methods::fit(&mut Training::new(device, data, settings, &mut cache), Job::unwatched()))
}

fn place(device: &Device, mapper: &Mapper, rows: &Matrix) -> Placement {
    block_on(mapper.place(device, rows, Job::unwatched())).unwrap()
}

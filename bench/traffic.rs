//! Counts what one step of each method asks of a GPU. Dispatches are the same on any adapter. Readbacks follow the
//! clock, so a faster one makes fewer.

use lowland::Matrix;
use lowland::compute::{Backend, Device};
use lowland::graph::Cache;
use lowland::job::Job;
use lowland::methods::{Method, Preset, Settings, Training, fit};
use lowland::random::Random;
use pollster::block_on;

fn main() -> lowland::Result<()> {
    let (device, mut random) = (block_on(Device::open(Backend::Gpu))?, Random::new(0, "rows"));
    let (data, mut cache) = (Matrix::from_fn(2000, 30, |_, _| random.normal()), Cache::default());
    println!("A step on the {}:\n", device.description());
    println!(
        "| Method | Dispatches | Bytes uploaded | Bytes read back | Readbacks |\n| --- | --- | --- | --- | --- |"
    );
    for method in Method::ALL.into_iter().filter(|&method| method != Method::Pca) {
        let epochs = if matches!(method, Method::Umap | Method::Tsne) { 200 } else { 12 };
        // The first fit fills the cache, and the difference of the others leaves out all but the steps.
        let mut totals = Vec::new();
        for epochs in [1, epochs, 2 * epochs] {
            let settings =
                Settings { method, preset: Preset::Quick, epochs: Some(epochs), ..Settings::default() };
            let (mut training, before) =
                (Training::new(&device, &data, &settings, &mut cache), device.traffic());
            block_on(fit(&mut training, Job::unwatched()))?;
            let (after, steps) =
                (device.traffic(), training.checkpoint.map_or(0, |checkpoint| checkpoint.step) as u64);
            totals.push([
                steps,
                after.dispatches - before.dispatches,
                after.bytes_uploaded - before.bytes_uploaded,
                after.bytes_read - before.bytes_read,
                after.readbacks - before.readbacks,
            ]);
        }
        let [steps, dispatches, uploaded, read, readbacks] =
            [0, 1, 2, 3, 4].map(|at| totals[2][at] as f64 - totals[1][at] as f64);
        println!(
            "| {} | {:.1} | {:.0} | {:.0} | {:.2} |",
            method.title(),
            dispatches / steps,
            uploaded / steps,
            read / steps,
            readbacks / steps
        );
    }
    Ok(())
}

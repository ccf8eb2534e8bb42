//! Times the neighbour search for `bench/analysis.py`, which the command line has no command for.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    use std::path::PathBuf;
    use std::time::Instant;

    use clap::Parser;
    use lowland::Matrix;
    use lowland::compute::{Backend, Device};
    use lowland::graph::Cache;
    use lowland::job::Job;
    use lowland::methods::Metric;
    use pollster::block_on;

    #[derive(Parser)]
    struct Arguments {
        /// A float32 .npy matrix
        data: PathBuf,
        /// Where to leave the reduced rows and the neighbours, as raw arrays
        folder: PathBuf,
        #[arg(long, default_value_t = 15)]
        k: usize,
        #[arg(long, value_enum, default_value_t)]
        metric: Metric,
        #[arg(long, value_enum, default_value_t)]
        backend: Backend,
    }

    let Arguments { data, folder, k, metric, backend } = Arguments::parse();
    let file = npyz::NpyFile::new(std::io::BufReader::new(std::fs::File::open(data)?))?;
    let data = Matrix::new(file.shape()[0] as usize, file.shape()[1] as usize, file.into_vec()?);
    let (device, mut cache, job) = (block_on(Device::open(backend))?, Cache::default(), Job::unwatched());

    let start = Instant::now();
    let reduced = block_on(cache.reduced(&device, &data, metric, job))?;
    let reducing = start.elapsed().as_secs_f64();
    let partition = block_on(cache.partition(&device, &data, metric, job))?;
    let partitioning = start.elapsed().as_secs_f64() - reducing;
    let graph = block_on(cache.neighbours(&device, &data, metric, k, job))?;
    let searching = start.elapsed().as_secs_f64() - reducing - partitioning;

    std::fs::write(folder.join("rows.f32"), bytemuck::cast_slice(&reduced.rows.values))?;
    std::fs::write(folder.join("neighbours.u32"), bytemuck::cast_slice(&graph.indices))?;
    let cells =
        partition.map_or("all".to_owned(), |cells| format!("{} of {}", cells.probes, cells.centres.rows));
    println!(
        "{}",
        serde_json::json!({"reduce": reducing, "partition": partitioning, "search": searching, "cells": cells})
    );
    Ok(())
}

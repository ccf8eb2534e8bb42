//! How strongly each row is tied to each of its neighbours.

use super::Neighbours;
use crate::Result;
use crate::compute::Device;
use crate::compute::kernels::{Affinity, Falloff};
use crate::job::Job;

/// One weight for each entry of `neighbours`.
pub async fn affinities(
    device: &Device,
    neighbours: &Neighbours,
    falloff: Falloff,
    job: Job<'_>,
) -> Result<Vec<f32>> {
    let (k, total) = (neighbours.k.max(1), neighbours.distances.len());
    let part_values = if device.is_gpu() { 1 << 23 } else { 1 << 17 };
    let mut all = Vec::with_capacity(total);
    for part in neighbours.distances.chunks(part_values / k * k) {
        let weights = &device.zeros(part.len());
        device.run(Affinity { distances: &device.upload(part), k, falloff, weights });
        all.extend(device.read(weights).await?);
        job.checkpoint(all.len(), total).await?;
    }
    Ok(all)
}

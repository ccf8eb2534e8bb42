//! A neighbour graph whose edges run both ways.

use rayon::prelude::*;

use super::{Neighbours, affinities};
use crate::Result;
use crate::compute::Device;
use crate::compute::kernels::{Edge, Falloff};
use crate::job::{self, Job};

/// Edges between two checkpoints.
const PART_EDGES: usize = 1 << 18;

#[derive(Debug, Clone, PartialEq)]
pub struct Graph {
    /// Where each row's edges start, and where the last row's end.
    pub starts: Vec<u32>,
    pub edges: Vec<Edge>,
}

impl Graph {
    /// UMAP's graph: an edge's weight is the chance that either of its rows holds the other for a neighbour.
    pub async fn fuzzy(device: &Device, neighbours: &Neighbours, job: Job<'_>) -> Result<Self> {
        let weights = affinities(device, neighbours, Falloff::Fuzzy, job.part(0.0, 0.5)).await?;
        Self::symmetric(neighbours, &weights, |a, b| a + b - a * b, job.part(0.5, 1.0)).await
    }

    /// `join` makes an edge's weight from those of its two directions, of which one may be zero.
    pub async fn symmetric(
        neighbours: &Neighbours,
        weights: &[f32],
        join: impl Fn(f32, f32) -> f32,
        job: Job<'_>,
    ) -> Result<Self> {
        let (rows, k) = (neighbours.rows(), neighbours.k);
        let inward = Self::reversed(neighbours, weights, job.part(0.0, 0.4)).await?;
        let mut graph = Self { starts: vec![0], edges: Vec::with_capacity(2 * weights.len()) };
        for part in job::parts(rows, PART_EDGES / k.max(1)) {
            let lists = part.clone().into_par_iter().map(|row| {
                let outward = neighbours.of(row).iter().zip(&weights[row * k..]);
                let mut list: Vec<_> = outward.map(|(&to, &weight)| Edge { to, weight }).collect();
                list.extend_from_slice(inward.of(row));
                list.sort_unstable_by_key(|edge| edge.to);
                list
            });
            for list in lists.collect::<Vec<_>>() {
                graph.edges.extend(list.chunk_by(|a, b| a.to == b.to).map(|both| Edge {
                    to: both[0].to,
                    weight: join(both[0].weight, both.get(1).map_or(0.0, |back| back.weight)),
                }));
                graph.starts.push(graph.edges.len() as u32);
            }
            job.part(0.4, 1.0).checkpoint(part.end, rows).await?;
        }
        Ok(graph)
    }

    /// An edge from each row to those that hold it for a neighbour.
    async fn reversed(neighbours: &Neighbours, weights: &[f32], job: Job<'_>) -> Result<Self> {
        let mut starts = vec![0; neighbours.rows() + 1];
        neighbours.indices.iter().for_each(|&to| starts[to as usize + 1] += 1);
        (0..neighbours.rows()).for_each(|row| starts[row + 1] += starts[row]);
        let (mut next, mut edges) = (starts.clone(), bytemuck::zeroed_vec(weights.len()));
        for part in job::parts(weights.len(), PART_EDGES) {
            for at in part.clone() {
                let place = &mut next[neighbours.indices[at] as usize];
                edges[*place as usize] = Edge { to: (at / neighbours.k) as u32, weight: weights[at] };
                *place += 1;
            }
            job.checkpoint(part.end, weights.len()).await?;
        }
        Ok(Self { starts, edges })
    }

    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn of(&self, row: usize) -> &[Edge] {
        &self.edges[self.starts[row] as usize..self.starts[row + 1] as usize]
    }

    /// The summed weight of each row's edges.
    pub fn strengths(&self) -> Vec<f32> {
        (0..self.rows()).map(|row| self.of(row).iter().map(|edge| edge.weight).sum()).collect()
    }
}

//! A neighbour graph whose edges run both ways.

use rayon::prelude::*;

use super::{Neighbours, affinities};
use crate::Result;
use crate::compute::Device;
use crate::compute::kernels::{Edge, Falloff};
use crate::job::Job;

#[derive(Debug, Clone, PartialEq)]
pub struct Graph {
    /// Where each row's edges start, and where the last row's end.
    pub starts: Vec<u32>,
    pub edges: Vec<Edge>,
}

impl Graph {
    /// UMAP's graph: an edge's weight is the chance that either of its rows holds the other for a neighbour.
    pub async fn fuzzy(device: &Device, neighbours: &Neighbours, job: Job<'_>) -> Result<Self> {
        let weights = affinities(device, neighbours, Falloff::Fuzzy, job).await?;
        Ok(Self::symmetric(neighbours, &weights, |a, b| a + b - a * b))
    }

    /// `join` makes an edge's weight from those of its two directions, of which one may be zero.
    pub fn symmetric(
        neighbours: &Neighbours,
        weights: &[f32],
        join: impl Fn(f32, f32) -> f32 + Sync,
    ) -> Self {
        let mut lists: Vec<Vec<Edge>> = vec![Vec::new(); neighbours.rows()];
        for (at, (&to, &weight)) in neighbours.indices.iter().zip(weights).enumerate() {
            lists[to as usize].push(Edge { to: (at / neighbours.k) as u32, weight });
        }
        lists.par_iter_mut().zip(weights.par_chunks(neighbours.k)).enumerate().for_each(
            |(row, (list, weights))| {
                list.extend(neighbours.of(row).iter().zip(weights).map(|(&to, &weight)| Edge { to, weight }));
                list.sort_unstable_by_key(|edge| edge.to);
                let joined = list.chunk_by(|a, b| a.to == b.to).map(|both| Edge {
                    to: both[0].to,
                    weight: join(both[0].weight, both.get(1).map_or(0.0, |back| back.weight)),
                });
                *list = joined.collect();
            },
        );
        let ends = lists.iter().scan(0, |end, list| {
            *end += list.len() as u32;
            Some(*end)
        });
        Self { starts: std::iter::once(0).chain(ends).collect(), edges: lists.concat() }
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

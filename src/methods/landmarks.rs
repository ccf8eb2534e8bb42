//! Places rows on a UMAP or t-SNE map by their nearest training rows, which the model must therefore hold.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;

use rayon::prelude::*;

use super::{Rule, Training};
use crate::compute::kernels::Found;
use crate::compute::{Buffer, Device};
use crate::graph::{Partition, Reduced, Searcher};
use crate::job::Job;
use crate::plane::{self, Point};
use crate::random::mix;
use crate::{Matrix, Result};

const NEIGHBOURS: usize = 10;
/// A row this near a training row is that row, computed on another device. Rows have a total variance of 1.
const SAME_ROW: f32 = 1e-9;

#[derive(Debug)]
pub struct Landmarks {
    pub rows: Matrix,
    pub positions: Matrix,
    /// A training row for each hash of a row, which spares the search.
    by_hash: HashMap<u32, usize>,
    partition: OnceCell<Option<Rc<Partition>>>,
}

impl Landmarks {
    pub(super) fn new(rows: Matrix, positions: Matrix) -> Self {
        let by_hash = (0..rows.rows).rev().map(|row| (hash(rows.row(row)), row)).collect();
        Self { rows, positions, by_hash, partition: OnceCell::new() }
    }

    pub(super) async fn rule(
        training: &mut Training<'_>,
        space: &Reduced,
        positions: &Buffer,
    ) -> Result<Rule> {
        let Training { device, data, settings, .. } = *training;
        let positions = Matrix::new(space.rows.rows, 2, device.read(positions).await?);
        let partition = training.cache.partition(device, data, settings.metric, Job::unwatched()).await?;
        Ok(Rule::Landmarks(Self { partition: partition.into(), ..Self::new(space.rows.clone(), positions) }))
    }

    pub(super) async fn place(&self, device: &Device, rows: &Matrix, job: Job<'_>) -> Result<Matrix> {
        let (mut placed, mut new) = (Matrix::zeros(rows.rows, 2), Vec::new());
        for (at, row) in rows.iter_rows().enumerate() {
            match self.by_hash.get(&hash(row)).filter(|&&known| self.rows.row(known) == row) {
                Some(&known) => placed.row_mut(at).copy_from_slice(self.positions.row(known)),
                None => new.push(at),
            }
        }
        if new.is_empty() {
            return Ok(placed);
        }
        if self.partition.get().is_none() {
            let partition = Partition::build(device, &self.rows, job).await?;
            self.partition.set(partition.map(Rc::new)).ok();
        }
        let searcher = Searcher::new(device, &self.rows, self.partition.get().and_then(Option::as_deref));
        let k = NEIGHBOURS.min(self.rows.rows);
        let lists = searcher.search(&rows.select_rows(new.iter().copied()), k, job).await?;
        let positions = self.positions.values.as_chunks().0;
        let places: Vec<_> =
            lists.par_chunks(k).with_min_len(256).map(|list| among(list, positions)).collect();
        for (at, place) in new.into_iter().zip(places) {
            placed.row_mut(at).copy_from_slice(&place);
        }
        Ok(placed)
    }
}

fn hash(row: &[f32]) -> u32 {
    row.iter().fold(0, |hash, value| mix(hash ^ value.to_bits()))
}

/// The weighted geometric median of the neighbours' places. A mean would fall between clusters.
fn among(neighbours: &[Found], positions: &[Point]) -> Point {
    let nearest = neighbours[0].squared_distance;
    if nearest < SAME_ROW {
        return positions[neighbours[0].index as usize];
    }
    let places = neighbours.iter().map(|found| positions[found.index as usize]);
    let weights = neighbours.iter().map(|found| (nearest / found.squared_distance).powi(3));
    (0..12).fold(plane::middle(places.clone()), |[x, y], _| {
        let sums = places.clone().zip(weights.clone()).fold([0.0; 3], |sums, ([to_x, to_y], weight)| {
            let pull = weight / (0.01 + (x - to_x).powi(2) + (y - to_y).powi(2)).sqrt();
            [sums[0] + pull * to_x, sums[1] + pull * to_y, sums[2] + pull]
        });
        [sums[0] / sums[2], sums[1] / sums[2]]
    })
}

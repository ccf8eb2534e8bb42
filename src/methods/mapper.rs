//! What a method leaves: a frozen rule that takes prepared rows to positions.

use super::Familiar;
use super::landmarks::Landmarks;
use crate::compute::Device;
use crate::graph::{Basis, Reduced, kmeans};
use crate::job::{self, Job, Within};
use crate::nn::Network;
use crate::{Error, Matrix, Result, Tensors};

/// Values placed between checkpoints.
const PART_VALUES: usize = 1 << 20;

#[derive(Debug)]
pub struct Mapper {
    pub basis: Basis,
    pub(super) familiar: Familiar,
    pub(super) rule: Rule,
}

#[derive(Debug)]
pub(super) enum Rule {
    Network { encoder: Network, decoder: Option<Network>, centres: Option<Matrix> },
    Landmarks(Landmarks),
}

/// Where some rows land.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Placement {
    #[serde(with = "crate::pool::raw")]
    pub positions: Vec<[f32; 2]>,
    /// Empty unless the method makes clusters.
    #[serde(with = "crate::pool::raw")]
    pub clusters: Vec<u32>,
    /// Whether each row is unlike everything in training.
    pub unfamiliar: Vec<bool>,
}

impl Placement {
    pub fn append(&mut self, other: Self) {
        self.positions.extend(other.positions);
        self.clusters.extend(other.clusters);
        self.unfamiliar.extend(other.unfamiliar);
    }

    pub fn slice(&self, rows: std::ops::Range<usize>) -> Self {
        Self {
            positions: self.positions[rows.clone()].to_vec(),
            clusters: self.clusters.get(rows.clone()).unwrap_or_default().to_vec(),
            unfamiliar: self.unfamiliar[rows].to_vec(),
        }
    }
}

impl Mapper {
    /// A row's result does not depend on the other rows.
    pub async fn place(&self, device: &Device, rows: &Matrix, job: Job<'_>) -> Result<Placement> {
        let (reduced, residuals) = self.basis.apply_with_residuals(device, rows, job).await?;
        self.place_reduced(device, &reduced, &residuals, job).await
    }

    /// [`Self::place`] for rows that have passed the basis already.
    pub async fn place_training_rows(
        &self,
        device: &Device,
        space: &Reduced,
        job: Job<'_>,
    ) -> Result<Placement> {
        let Reduced { rows, residuals, .. } = space;
        let (mut all, size) = (Placement::default(), (PART_VALUES / rows.columns.max(64)).max(256));
        for part in job::parts(rows.rows, size) {
            job.checkpoint(part.start, rows.rows).await?;
            all.append(
                self.place_reduced(
                    device,
                    &rows.select_rows(part.clone()),
                    &residuals[part],
                    Job::new(&Within(job)),
                )
                .await?,
            );
        }
        Ok(all)
    }

    async fn place_reduced(
        &self,
        device: &Device,
        reduced: &Matrix,
        residuals: &[f32],
        job: Job<'_>,
    ) -> Result<Placement> {
        let positions = match &self.rule {
            Rule::Network { encoder, .. } => encoder.apply(device, reduced, job).await?,
            Rule::Landmarks(landmarks) => landmarks.place(device, reduced, job).await?,
        };
        if !positions.is_finite() {
            return Err(Error::Diverged);
        }
        Ok(Placement {
            clusters: self.centres().map_or(Vec::new(), |centres| kmeans::assign(centres, &positions)),
            unfamiliar: self.familiar.flag(reduced, residuals),
            positions: bytemuck::cast_slice(&positions.values).to_vec(),
        })
    }

    /// The network after the basis. UMAP and t-SNE have none: they hold their training rows instead.
    pub fn encoder(&self) -> Option<&Network> {
        match &self.rule {
            Rule::Network { encoder, .. } => Some(encoder),
            Rule::Landmarks(_) => None,
        }
    }

    pub fn decoder(&self) -> Option<&Network> {
        match &self.rule {
            Rule::Network { decoder, .. } => decoder.as_ref(),
            Rule::Landmarks(_) => None,
        }
    }

    pub fn centres(&self) -> Option<&Matrix> {
        match &self.rule {
            Rule::Network { centres, .. } => centres.as_ref(),
            Rule::Landmarks(_) => None,
        }
    }

    /// The prepared row that an autoencoder imagines at a place on its map.
    pub async fn decode(&self, position: [f32; 2]) -> Result<Vec<f32>> {
        let decoder =
            self.decoder().ok_or(Error::input("Only an autoencoder can decode a place on its map."))?;
        Ok(self.basis.restore(
            &decoder
                .apply(&Device::cpu(), &Matrix::new(1, 2, position.into()), Job::unwatched())
                .await?
                .values,
        ))
    }

    pub fn to_tensors(&self) -> Tensors {
        let mut tensors = self.basis.to_tensors();
        self.familiar.store(&mut tensors);
        match &self.rule {
            Rule::Network { encoder, decoder, centres } => {
                encoder.store("encoder", &mut tensors);
                decoder.iter().for_each(|decoder| decoder.store("decoder", &mut tensors));
                tensors.extend(centres.clone().map(|centres| ("centres".to_owned(), centres)));
            }
            Rule::Landmarks(Landmarks { rows, positions, .. }) => {
                tensors.insert("landmarks.rows".to_owned(), rows.clone());
                tensors.insert("landmarks.positions".to_owned(), positions.clone());
            }
        }
        tensors
    }

    pub fn from_tensors(mut tensors: Tensors) -> Result<Self> {
        let basis = Basis::from_tensors(&mut tensors)?;
        let width = basis.outputs();
        let familiar = Familiar::take(width, &mut tensors)?;
        let [encoder, decoder] = [("encoder", width, 2), ("decoder", 2, width)]
            .map(|(name, inputs, outputs)| Network::take(name, inputs, outputs, &mut tensors));
        let mut take = |name: &str, columns: usize| match tensors.remove(name) {
            Some(tensor) if tensor.columns != columns || tensor.rows == 0 => Err(Error::damaged_model(name)),
            tensor => Ok(tensor),
        };
        let rule = match (encoder?, take("landmarks.rows", width)?, take("landmarks.positions", 2)?) {
            (Some(encoder), ..) => Rule::Network { encoder, decoder: decoder?, centres: take("centres", 2)? },
            (None, Some(rows), Some(positions)) if rows.rows == positions.rows => {
                Rule::Landmarks(Landmarks::new(rows, positions))
            }
            _ => return Err(Error::damaged_model("encoder")),
        };
        Ok(Self { basis, familiar, rule })
    }
}

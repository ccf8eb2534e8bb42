//! What a user chooses before a run.

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    #[default]
    NeuralSne,
    Autoencoder,
    DcKmeans,
    SalientSne,
    Umap,
    Tsne,
    Pca,
}

impl Method {
    pub const ALL: [Self; 7] = [
        Self::NeuralSne,
        Self::Autoencoder,
        Self::DcKmeans,
        Self::SalientSne,
        Self::Umap,
        Self::Tsne,
        Self::Pca,
    ];

    /// The name as it is printed in papers and shown in the page.
    pub fn title(self) -> &'static str {
        match self {
            Self::NeuralSne => "neural-sne",
            Self::Autoencoder => "Autoencoder",
            Self::DcKmeans => "DC-KMeans",
            Self::SalientSne => "salient-SNE",
            Self::Umap => "UMAP",
            Self::Tsne => "t-SNE",
            Self::Pca => "PCA",
        }
    }
}

/// How much work a run does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Preset {
    Quick,
    #[default]
    Standard,
    Best,
    /// The published settings of the autoencoder, DC-KMeans and salient-SNE; `standard` for other methods.
    Paper,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Metric {
    #[default]
    Euclidean,
    Cosine,
}

/// `None` leaves the choice to the method, which makes it from the data and the preset.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(clap::Args))]
#[serde(default)]
pub struct Settings {
    /// How to make the map
    #[cfg_attr(not(target_arch = "wasm32"), arg(long, value_enum, default_value_t))]
    pub method: Method,
    /// How much work to do
    #[cfg_attr(not(target_arch = "wasm32"), arg(long, value_enum, default_value_t))]
    pub preset: Preset,
    /// One seed on one device always gives the same map
    #[cfg_attr(not(target_arch = "wasm32"), arg(long, default_value_t))]
    pub seed: u32,
    /// How rows are compared
    #[cfg_attr(not(target_arch = "wasm32"), arg(long, value_enum, default_value_t))]
    pub metric: Metric,
    /// Passes over the data (UMAP and t-SNE: iterations)
    #[cfg_attr(not(target_arch = "wasm32"), arg(long))]
    pub epochs: Option<usize>,
    /// Number of clusters for DC-KMeans, and for salient-SNE without labels
    #[cfg_attr(not(target_arch = "wasm32"), arg(long))]
    pub clusters: Option<usize>,
    /// Sizes of a network's hidden layers, such as 256,128,64
    #[cfg_attr(not(target_arch = "wasm32"), arg(long, value_delimiter = ','))]
    pub layers: Option<Vec<usize>>,
    /// Rows in each training step of a network
    #[cfg_attr(not(target_arch = "wasm32"), arg(long))]
    pub batch: Option<usize>,
    /// Step size of the optimiser
    #[cfg_attr(not(target_arch = "wasm32"), arg(long))]
    pub learning_rate: Option<f32>,
    /// neural-sne: from 0 (local detail) to 1 (global arrangement) [default: 0.5]
    #[cfg_attr(not(target_arch = "wasm32"), arg(long))]
    pub balance: Option<f32>,
    /// neural-sne and UMAP: neighbours of each row
    #[cfg_attr(not(target_arch = "wasm32"), arg(long))]
    pub neighbours: Option<usize>,
    /// UMAP: how tightly points may pack
    #[cfg_attr(not(target_arch = "wasm32"), arg(long))]
    pub min_dist: Option<f32>,
    /// UMAP: the scale of the map
    #[cfg_attr(not(target_arch = "wasm32"), arg(long))]
    pub spread: Option<f32>,
    /// t-SNE and salient-SNE: the effective number of neighbours
    #[cfg_attr(not(target_arch = "wasm32"), arg(long))]
    pub perplexity: Option<f32>,
}

impl Settings {
    /// Refuses values that no method can work with.
    pub fn check(&self) -> Result<()> {
        let count = |value: Option<usize>| value.map(|value| value as f64);
        let real = |value: Option<f32>| value.map(f64::from);
        let layers =
            self.layers.iter().flatten().map(|&size| ("A layer's size", Some(size as f64), 1.0, 4096.0));
        let limits = [
            ("The number of epochs", count(self.epochs), 1.0, 100_000.0),
            ("The number of clusters", count(self.clusters), 1.0, 256.0),
            ("The number of layers", count(self.layers.as_ref().map(Vec::len)), 0.0, 16.0),
            ("The batch size", count(self.batch), 2.0, 4096.0),
            ("The learning rate", real(self.learning_rate), 1e-9, 1e7),
            ("The balance", real(self.balance), 0.0, 1.0),
            ("The number of neighbours", count(self.neighbours), 2.0, 200.0),
            ("The minimum distance", real(self.min_dist), 0.0, real(self.spread).unwrap_or(1.0)),
            ("The spread", real(self.spread), 0.1, 10.0),
            ("The perplexity", real(self.perplexity), 2.0, 100.0),
        ];
        for (name, value, low, high) in limits.into_iter().chain(layers) {
            if let Some(value) = value.filter(|value| !(low..=high).contains(value)) {
                return Err(Error::input(format!(
                    "{name} must be from {low} to {high}, not {}.",
                    value as f32
                )));
            }
        }
        Ok(())
    }
}

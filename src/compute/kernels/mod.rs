//! One file a kernel: its arguments, its dispatch of the shader of the same name, and its CPU twin.

mod affinity;
mod cluster_pull;
mod corank;
mod cross_entropy;
mod dense_backward;
mod dense_forward;
mod dense_update;
mod distances;
mod gather;
mod nearest;
mod pair_distances;
mod pair_gradient;
mod pair_survey;
mod product;
mod rank;
mod squared_error;
mod stack;
mod tsne_grid;
mod tsne_move;
mod tsne_repel;
mod umap_step;

pub use affinity::{Affinity, Falloff};
pub use cluster_pull::{ClusterPull, ClusterWeights};
pub use corank::{Corank, RANK_BINS};
pub use cross_entropy::CrossEntropy;
pub use dense_backward::DenseBackward;
pub use dense_forward::DenseForward;
pub use dense_update::{AdamStep, DenseUpdate};
pub use distances::Distances;
pub use gather::Gather;
pub use nearest::{Cells, Found, Nearest};
pub use pair_distances::PairDistances;
pub use pair_gradient::PairGradient;
pub use pair_survey::{PAIR_MULTIPLE, PairSurvey, PairWeights, Survey, ZOOM};
pub use product::{Factor, Product};
pub use rank::Rank;
pub use squared_error::SquaredError;
pub use stack::{Activation, Level, MOST_STACKED, Stack};
pub use tsne_grid::{Frame, TsneFrame, TsneLevel, TsneSplat, pyramid_len};
pub use tsne_move::{Edge, TsneMove, TsnePace};
pub use tsne_repel::TsneRepel;
pub use umap_step::{UMAP_SLOTS, UmapForces, UmapStep};

use super::Shader;

/// Every compute shader, so that tests can compile each in a browser.
pub const SHADERS: &[&Shader] = &[
    &affinity::SHADER,
    &cluster_pull::SHADER,
    &corank::SHADER,
    &cross_entropy::SHADER,
    &dense_backward::SHADER,
    &dense_forward::SHADER,
    &dense_update::SHADER,
    &distances::SHADER,
    &gather::SHADER,
    &nearest::SHADER,
    &pair_distances::SHADER,
    &pair_gradient::SHADER,
    &pair_survey::SHADER,
    &product::SHADER,
    &rank::SHADER,
    &squared_error::SHADER,
    &tsne_grid::FRAME,
    &tsne_grid::LEVEL,
    &tsne_grid::SPLAT,
    &tsne_move::SHADER,
    &tsne_repel::SHADER,
    &umap_step::SHADER,
];

//! One file a kernel: its arguments, its dispatch of the shader of the same name, and its CPU twin.

mod affinity;
mod corank;
mod dense_backward;
mod dense_forward;
mod dense_update;
mod distances;
mod gather;
mod nearest;
mod product;
mod rank;

pub use affinity::{Affinity, Falloff};
pub use corank::{Corank, RANK_BINS};
pub use dense_backward::DenseBackward;
pub use dense_forward::{Activation, DenseForward, DenseShape};
pub use dense_update::{AdamStep, DenseUpdate};
pub use distances::Distances;
pub use gather::Gather;
pub use nearest::{Cells, Found, Nearest};
pub use product::{Factor, Product};
pub use rank::Rank;

use super::Shader;

/// Every compute shader, so that tests can compile each in a browser.
#[rustfmt::skip]
pub const SHADERS: &[&Shader] = &[
    &affinity::SHADER,
    &corank::SHADER,
    &dense_backward::SHADER,
    &dense_forward::SHADER,
    &dense_update::SHADER,
    &distances::SHADER,
    &gather::SHADER,
    &nearest::SHADER,
    &product::SHADER,
    &rank::SHADER,
];

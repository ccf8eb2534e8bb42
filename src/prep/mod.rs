//! From files to the matrix that a method sees: compensate, transform, gate, sample and scale.

mod adjustments;
mod channels;
mod counts;
mod defaults;
mod gates;
mod prepared;
mod reading;
mod recipe;
mod sample;
mod sifting;
mod transform;
mod values;
mod workspace;

pub use adjustments::Adjustments;
pub use defaults::default_recipe;
pub use gates::{Axis, Gate, Shape};
pub use prepared::{Inputs, Prepared};
pub use reading::Chunk;
pub use recipe::{Channel, Compensation, Counts, Recipe, Sampling};
pub use sample::Sample;
pub use transform::{Logicle, Transform};
pub use workspace::Workspace;

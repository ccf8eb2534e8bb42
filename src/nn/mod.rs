//! Dense networks and their training.

mod batches;
mod early_stopping;
mod network;
mod pass;
mod trainer;

pub use batches::{Batches, Draw, Shuffled};
pub use early_stopping::EarlyStopping;
pub use network::{Layer, Network};
pub use pass::Pass;
pub use trainer::{Standing, Trainer};

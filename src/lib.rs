//! Lowland turns high-dimensional data into a 2-D map.
//!
//! Data flows one way: `io -> prep -> methods -> analysis -> engine`, and from there to the page or the command line.

pub mod analysis;
pub mod bulk;
pub mod compute;
pub mod engine;
pub mod error;
pub mod figure;
pub mod graph;
pub mod io;
pub mod job;
pub mod matrix;
pub mod methods;
pub mod model;
pub mod nn;
pub mod plane;
pub mod pool;
pub mod prep;
pub mod random;
pub mod statistics;

pub use bulk::Bulk;
pub use error::{Error, Result};
pub use matrix::{Matrix, Tensors};

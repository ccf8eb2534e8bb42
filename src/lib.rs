//! Lowland turns high-dimensional data into a 2-D map.
//!
//! Data flows one way: `io -> prep -> methods -> analysis -> engine -> ui`.

pub mod analysis;
pub mod compute;
pub mod engine;
pub mod error;
pub mod figure;
pub mod graph;
pub mod job;
pub mod matrix;
pub mod methods;
pub mod random;

pub use error::{Error, Result};
pub use matrix::Matrix;

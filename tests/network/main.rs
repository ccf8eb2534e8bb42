//! Dense networks: their kernels, their losses and the methods built on them.

mod dense_kernels;
#[path = "../support/mod.rs"]
mod support;

//! The ways to make a map: one file a method, holding its loss and schedule.

mod settings;

pub use settings::{Method, Metric, Preset, Settings};

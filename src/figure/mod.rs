//! Charts, written once for canvas, SVG and PNG.

mod palette;

pub use palette::{Rgb, Theme};

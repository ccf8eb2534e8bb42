//! Pictures of a map, drawn by the same code for the page's canvas, for SVG and for PNG.

mod colouring;
mod palette;
mod scene;
mod svg;

pub use colouring::{Shading, Values};
pub use palette::{Rgb, Theme};
pub use scene::{Scene, View};
pub use svg::{Figure, to_svg};

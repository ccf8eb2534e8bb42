//! What the kernels' CPU twins share.

mod math;
mod product;
mod shortlists;
mod sparse;
mod strip;
mod view;

pub use math::{Sigmoid, exp, ln, opaque, squared_distance, squared_distance_by};
pub use product::{Segment, Sink, Store, multiply};
pub use shortlists::Shortlists;
pub use view::View;

/// Evaluates `$body` compiled for the best instruction set of this processor, with `$simd` as its token. Only
/// code that is inlined into the body gains: mark its functions `#[inline(always)]`, and use it inside a
/// rayon closure, not around one.
macro_rules! with_simd {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $body)
    };
}
pub(crate) use with_simd;

//! Questions about a finished map: how faithful it is, what drives it, and which groups it holds.

pub mod quality;

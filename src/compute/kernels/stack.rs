//! Consecutive layers of a network, as the dense kernels take them.
//!
//! A dispatch costs more than a narrow layer's arithmetic. So all layers keep their weights in one buffer and their
//! values in another, and one dispatch runs several of them.

use bytemuck::{Pod, Zeroable};

use super::AdamStep;
use super::product::TILE;
use crate::compute::uniform;

/// The levels of a stack must fit in a uniform.
pub const MOST_STACKED: usize = 13;

/// The numbers are those of `shaders/stack.wgsl`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Activation {
    Linear = 0,
    Relu = 1,
    Silu = 2,
}

/// A network's input, or the output of one layer.
#[derive(Debug, Clone, Copy)]
pub struct Level {
    pub width: usize,
    pub activation: Activation,
    /// Where its rows start among the values, the slopes and the gradients.
    pub values: usize,
    /// Where the weights that lead to it start: a row for each unit of the level below, and then the bias.
    pub weights: usize,
}

/// A batch of `rows` in the layers between some levels.
#[derive(Debug, Clone, Copy)]
pub struct Stack<'a> {
    pub rows: usize,
    pub levels: &'a [Level],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Settings {
    /// Workgroups side by side. With one, a workgroup can take its rows through all the layers.
    pub across: u32,
    pub keeps_slopes: u32,
    pub step: AdamStep,
}

impl<'a> Stack<'a> {
    /// Each layer's level below and level above.
    pub(super) fn layers(self) -> impl DoubleEndedIterator<Item = (Level, Level)> + 'a {
        self.levels.windows(2).map(|pair| (pair[0], pair[1]))
    }

    /// The settings and the workgroups with which rows pass through, if a single layer makes `width` columns.
    pub(super) fn passage(self, width: usize) -> (Settings, usize) {
        let across = if self.levels.len() == 2 { width.div_ceil(TILE) } else { 1 };
        (Settings { across: across as u32, ..Settings::zeroed() }, self.rows.div_ceil(TILE) * across)
    }

    pub(super) fn parameters(self, settings: Settings) -> Vec<u8> {
        let levels = self.levels.iter().flat_map(|level| {
            uniform([level.width, level.activation as usize, level.values, level.weights].map(|n| n as u32))
        });
        [uniform([self.rows as u32, self.levels.len() as u32 - 1]), uniform(settings), levels.collect()]
            .concat()
    }
}

use crate::compute::cpu::{Store, View, multiply};
use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader, uniform};

pub const SHADER: Shader = shader!("product", "tiled_product");

/// The side of a workgroup's share of a product.
pub(super) const TILE: usize = 32;

/// The workgroups that `shaders/tiled_product.wgsl` needs for a result of this shape.
pub(super) fn tiles(rows: usize, columns: usize) -> usize {
    rows.div_ceil(TILE) * columns.div_ceil(TILE)
}

/// A row-major matrix that enters a product as it is or transposed.
#[derive(Clone, Copy)]
pub enum Factor<'a> {
    Plain(&'a Buffer),
    Transposed(&'a Buffer),
}

impl<'a> Factor<'a> {
    fn buffer(self) -> &'a Buffer {
        let (Self::Plain(buffer) | Self::Transposed(buffer)) = self;
        buffer
    }

    fn steps(self, rows: usize, columns: usize) -> [usize; 2] {
        match self {
            Self::Plain(_) => [columns, 1],
            Self::Transposed(_) => [1, rows],
        }
    }

    fn view(self, values: &[f32], rows: usize, columns: usize) -> View<'_> {
        match self {
            Self::Plain(_) => View::new(values, rows, columns),
            Self::Transposed(_) => View::new(values, columns, rows).transposed(),
        }
    }
}

/// `output` (rows x columns) becomes, or with `accumulate` grows by, `left` (rows x depth) times `right`
/// (depth x columns). A row's result does not depend on the other rows. The CPU twin is quickest with a depth
/// of at most a few thousand, so accumulate a deeper product in parts.
pub struct Product<'a> {
    pub left: Factor<'a>,
    pub right: Factor<'a>,
    pub rows: usize,
    pub depth: usize,
    pub columns: usize,
    pub accumulate: bool,
    pub output: &'a Buffer,
}

impl Kernel for Product<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        let shape = [self.rows, self.columns, self.depth, self.accumulate.into()];
        let [left_row, left_depth] = self.left.steps(self.rows, self.depth);
        let [right_depth, right_column] = self.right.steps(self.depth, self.columns);
        let steps = [left_row, left_depth, right_depth, right_column];
        Dispatch {
            shader: &SHADER,
            parameters: uniform([shape, steps].map(|numbers| numbers.map(|n| n as u32))),
            reads: vec![self.left.buffer().storage(), self.right.buffer().storage()],
            writes: vec![self.output.storage()],
            workgroups: tiles(self.rows, self.columns),
        }
    }

    fn run_on_cpu(&self) {
        multiply(
            self.left.view(&self.left.buffer().host(), self.rows, self.depth),
            self.right.view(&self.right.buffer().host(), self.depth, self.columns),
            &Store { accumulate: self.accumulate },
            [&mut self.output.host_mut()],
        );
    }
}

//! Principal components by subspace iteration. No covariance matrix is formed, so the work is linear in width.

use nalgebra::DMatrix;

use crate::compute::kernels::{Factor, Product};
use crate::compute::{Buffer, Device};
use crate::job::Job;
use crate::random::Random;
use crate::{Matrix, Result};

/// Directions followed beyond those wanted, which hastens convergence.
const SPARE: usize = 14;

/// Centred rows on a device, in parts.
pub(super) struct Sample {
    pub columns: usize,
    pub parts: Vec<Buffer>,
}

impl Sample {
    /// The leading axes as the columns of a matrix, and the sum of squares along all of them together.
    pub async fn principal_axes(
        &self,
        device: &Device,
        count: usize,
        rounds: usize,
        job: Job<'_>,
    ) -> Result<(Matrix, f64)> {
        let width = self.columns.min(count + SPARE);
        let rounds = if width == self.columns { 1 } else { rounds };
        let mut random = Random::new(0, "components");
        let mut images = DMatrix::from_fn(self.columns, width, |_, _| f64::from(random.normal()));
        let mut directions = DMatrix::zeros(0, 0);
        for round in 0..rounds {
            directions = images.qr().q();
            let [from, to] = [round, round + 1].map(|round| round as f32 / rounds as f32);
            images = self.scatter(device, &directions, job.part(from, to)).await?;
        }
        let (rotation, squares) = leading_eigenvectors(directions.tr_mul(&images), count);
        let axes = directions * rotation;
        // An axis has no sign of its own: its largest loading is made positive.
        let signs: Vec<_> = axes.column_iter().map(|axis| axis[axis.iamax()].signum()).collect();
        let axes = Matrix::from_fn(self.columns, count, |row, axis| (axes[(row, axis)] * signs[axis]) as f32);
        Ok((axes, squares))
    }

    /// XᵀX times `directions`.
    async fn scatter(
        &self,
        device: &Device,
        directions: &DMatrix<f64>,
        job: Job<'_>,
    ) -> Result<DMatrix<f64>> {
        let (columns, width) = directions.shape();
        let directions = Matrix::from_fn(columns, width, |row, column| directions[(row, column)] as f32);
        let directions = device.upload(&directions.values);
        let scores = device.zeros(self.parts[0].len() / columns * width);
        let images = device.zeros(columns * width);
        for (done, part) in self.parts.iter().enumerate() {
            let rows = part.len() / columns;
            device.run(Product {
                left: Factor::Plain(part),
                right: Factor::Plain(&directions),
                rows,
                depth: columns,
                columns: width,
                accumulate: false,
                output: &scores,
            });
            device.run(Product {
                left: Factor::Transposed(part),
                right: Factor::Plain(&scores),
                rows: columns,
                depth: rows,
                columns: width,
                accumulate: true,
                output: &images,
            });
            device.submit();
            job.checkpoint(done + 1, self.parts.len()).await?;
        }
        Ok(DMatrix::from_row_iterator(columns, width, device.read(&images).await?.into_iter().map(f64::from)))
    }
}

/// The eigenvectors of the `count` largest eigenvalues of a symmetric matrix, and the sum of those values.
pub(super) fn leading_eigenvectors(matrix: DMatrix<f64>, count: usize) -> (DMatrix<f64>, f64) {
    let eigen = matrix.symmetric_eigen();
    let mut order: Vec<_> = (0..eigen.eigenvalues.len()).collect();
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    order.truncate(count);
    (eigen.eigenvectors.select_columns(&order), order.iter().map(|&at| eigen.eigenvalues[at]).sum())
}

//! A dense table of numbers in memory.

/// Row-major `f32` values.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Matrix {
    pub rows: usize,
    pub columns: usize,
    #[serde(with = "crate::pool::raw")]
    pub values: Vec<f32>,
}

/// The named matrices of a saved model.
pub type Tensors = std::collections::BTreeMap<String, Matrix>;

impl Matrix {
    pub fn new(rows: usize, columns: usize, values: Vec<f32>) -> Self {
        assert_eq!(values.len(), rows * columns, "a {rows} x {columns} matrix");
        Self { rows, columns, values }
    }

    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self::new(rows, columns, vec![0.0; rows * columns])
    }

    pub fn from_fn(rows: usize, columns: usize, mut value: impl FnMut(usize, usize) -> f32) -> Self {
        let mut values = Vec::with_capacity(rows * columns);
        (0..rows).for_each(|row| values.extend((0..columns).map(|column| value(row, column))));
        Self::new(rows, columns, values)
    }

    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.columns..][..self.columns]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[row * self.columns..][..self.columns]
    }

    pub fn iter_rows(&self) -> impl ExactSizeIterator<Item = &[f32]> + Clone {
        (0..self.rows).map(|row| self.row(row))
    }

    /// A copy of the given rows, in the given order.
    pub fn select_rows(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        let mut selected = Self { columns: self.columns, ..Self::default() };
        for row in rows {
            selected.values.extend_from_slice(self.row(row));
            selected.rows += 1;
        }
        selected
    }

    /// Adds the rows of `other` below these.
    pub fn append(&mut self, other: &Self) {
        assert_eq!(self.columns, other.columns);
        self.values.extend_from_slice(&other.values);
        self.rows += other.rows;
    }

    pub fn transposed(&self) -> Self {
        Self::from_fn(self.columns, self.rows, |row, column| self.values[column * self.columns + row])
    }

    pub fn times(&self, factor: f32) -> Self {
        Self::new(self.rows, self.columns, self.values.iter().map(|value| value * factor).collect())
    }

    pub fn is_finite(&self) -> bool {
        self.values.iter().fold(true, |all, value| all & value.is_finite())
    }

    /// The mean row and the size of each group. An empty group's mean is zero.
    pub fn group_means(&self, group_of: &[u32], groups: usize) -> (Self, Vec<usize>) {
        let (mut sums, mut sizes) = (Self::zeros(groups, self.columns), vec![0; groups]);
        for (row, &group) in self.iter_rows().zip(group_of) {
            sizes[group as usize] += 1;
            sums.row_mut(group as usize).iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
        }
        for (group, &size) in sizes.iter().enumerate() {
            sums.row_mut(group).iter_mut().for_each(|sum| *sum /= size.max(1) as f32);
        }
        (sums, sizes)
    }

    /// Summed in `f64`, so that data far from the origin keeps its digits.
    pub fn column_means(&self) -> Vec<f64> {
        let mut sums = vec![0.0; self.columns];
        for row in self.iter_rows() {
            sums.iter_mut().zip(row).for_each(|(sum, &value)| *sum += f64::from(value));
        }
        sums.iter().map(|sum| sum / self.rows.max(1) as f64).collect()
    }
}

//! Summaries of a list of numbers.

/// The value with this share of the others below it, or NaN if there is none. It reorders `values`.
pub fn quantile(values: &mut [f32], share: f32) -> f32 {
    let Some(last) = values.len().checked_sub(1) else { return f32::NAN };
    *values.select_nth_unstable_by((last as f64 * f64::from(share)).round() as usize, f32::total_cmp).1
}

/// The quantiles of the finite values, taken from at most some 100,000 that are evenly spaced.
pub fn quantiles<const N: usize>(values: &[f32], shares: [f32; N]) -> [f32; N] {
    let spaced = values.iter().step_by(values.len() / 100_000 + 1);
    let mut finite: Vec<_> = spaced.copied().filter(|value| value.is_finite()).collect();
    shares.map(|share| quantile(&mut finite, share))
}

/// Running sums of each column's finite values.
pub struct Moments {
    /// A value of each column. Sums of offsets from it keep their digits far from the origin.
    anchors: Vec<f32>,
    /// The counts, the sums and the sums of squares.
    sums: [Vec<f64>; 3],
}

impl Moments {
    pub fn around(rows: &crate::Matrix) -> Self {
        let anchor =
            |at| rows.iter_rows().map(|row| row[at]).find(|value: &f32| value.is_finite()).unwrap_or(0.0);
        Self {
            anchors: (0..rows.columns).map(anchor).collect(),
            sums: [0; 3].map(|_| vec![0.0; rows.columns]),
        }
    }

    /// Not inlined, since a browser optimises a function only between its calls.
    #[inline(never)]
    pub fn add(&mut self, row: &[f32]) {
        let [counts, sums, squares] = self.sums.each_mut().map(|sums| &mut sums[..row.len()]);
        for (at, (value, anchor)) in row.iter().zip(&self.anchors[..row.len()]).enumerate() {
            let (known, offset) =
                if value.abs() <= f32::MAX { (1.0_f32, value - anchor) } else { (0.0, 0.0) };
            counts[at] += f64::from(known);
            sums[at] += f64::from(offset);
            squares[at] += f64::from(offset) * f64::from(offset);
        }
    }

    pub fn mean_and_deviation(&self, column: usize) -> (f64, f64) {
        let [count, sum, square] = self.sums.each_ref().map(|sums| sums[column]);
        let (shift, square) = (sum / count.max(1.0), square / count.max(1.0));
        (f64::from(self.anchors[column]) + shift, (square - shift * shift).max(0.0).sqrt())
    }
}

//! A file's rows, which are read in chunks as often as they are needed.

use std::cell::OnceCell;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::fcs::Cytometry;
use super::{Labels, Source, Sparse, names};
use crate::{Matrix, Result};

pub(super) const MOST_COLUMNS: u64 = 1_000_000;
pub(super) const MOST_ROWS: u64 = 2_000_000_000;
const CHUNK_VALUES: usize = 1 << 20;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Column {
    pub name: String,
    pub marker: Option<String>,
    /// Already taken from each value, so that `f32` keeps the digits of data far from zero.
    pub origin: f64,
}

impl Column {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// For a file that does not name its columns.
    pub fn numbered(count: usize) -> Vec<Self> {
        (1..=count).map(|number| Self::named(format!("column {number}"))).collect()
    }
}

/// The origin for a column that begins with these values.
pub(super) fn origin_of(values: impl Iterator<Item = f64>) -> f64 {
    let finite = values.filter(|value| value.is_finite()).take(1000);
    let (low, high) =
        finite.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
    if high > low && low.abs() > 1000.0 * (high - low) { low } else { 0.0 }
}

/// Each row is a grey picture, stored line by line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageShape {
    pub width: usize,
    pub height: usize,
}

/// What the format says about the values, and so how they are prepared by default.
#[derive(Debug, Clone)]
pub enum Kind {
    Table,
    Array,
    Images(ImageShape),
    Expression,
    Cytometry(Box<Cytometry>),
}

pub(super) trait Rows {
    fn dense(&self, rows: Range<usize>) -> Result<Matrix>;

    fn stays_in_file(&self) -> bool {
        false
    }

    fn sparse(&self, rows: Range<usize>) -> Result<Sparse> {
        Ok(Sparse::from_dense(&self.dense(rows)?))
    }
}

impl Rows for Matrix {
    fn dense(&self, rows: Range<usize>) -> Result<Matrix> {
        Ok(self.select_rows(rows))
    }
}

pub struct Dataset {
    pub source: Source,
    pub kind: Kind,
    pub rows: usize,
    /// The numeric columns.
    pub columns: Vec<Column>,
    pub labels: Vec<Labels>,
    pub ids: Option<Labels>,
    /// The layer that was asked for.
    pub layer: Option<String>,
    /// Other matrices in the file that could be read instead.
    pub layers: Vec<String>,
    /// Sentences about what was odd in the file.
    pub notes: Vec<String>,
    /// How many genes each cell has, once a pass over the file has counted them.
    pub detected: OnceCell<Vec<u32>>,
    pub(super) values: Box<dyn Rows>,
}

impl Dataset {
    pub(super) fn new(
        source: &Source,
        kind: Kind,
        rows: usize,
        columns: Vec<Column>,
        values: impl Rows + 'static,
    ) -> Self {
        let (labels, layers, notes) = Default::default();
        Self {
            source: source.clone(),
            kind,
            rows,
            columns,
            labels,
            ids: None,
            layer: None,
            layers,
            notes,
            detected: OnceCell::new(),
            values: Box::new(values),
        }
    }

    /// Sorts a table's text columns into the rows' IDs and their labels.
    pub(super) fn with_texts(mut self, mut texts: Vec<Labels>) -> Self {
        let is_unique = |text: &Labels| text.names.len() == self.rows && self.rows > 1;
        let named = texts
            .iter()
            .position(|text| names::is_id(&text.title) && (is_unique(text) || !names::is_label(&text.title)));
        let ids = named.or(texts.iter().position(|text| is_unique(text) && !names::is_label(&text.title)));
        self.ids = ids.filter(|_| !self.columns.is_empty() || texts.len() > 1).map(|at| texts.remove(at));
        Self { labels: texts, ..self }
    }

    pub fn name(&self) -> &str {
        &self.source.name
    }

    pub fn cytometry(&self) -> Option<&Cytometry> {
        if let Kind::Cytometry(cytometry) = &self.kind { Some(cytometry) } else { None }
    }

    /// Whether opening it again reads little more than a header.
    pub fn stays_in_its_file(&self) -> bool {
        self.values.stays_in_file() && self.source.made_from::<Vec<u8>>().is_none()
    }

    /// Runs of rows that are quick to handle and small in memory.
    pub fn chunks(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        crate::job::parts(self.rows, (CHUNK_VALUES / self.columns.len().max(16)).max(256))
    }

    /// Each value less its column's origin. A missing value is NaN.
    pub fn read(&self, rows: Range<usize>) -> Result<Matrix> {
        self.values.dense(rows)
    }

    pub fn read_sparse(&self, rows: Range<usize>) -> Result<Sparse> {
        self.values.sparse(rows)
    }

    /// All values of one column, less its origin.
    pub fn read_column(&self, column: usize) -> Result<Vec<f32>> {
        let mut values = Vec::with_capacity(self.rows);
        for chunk in self.chunks() {
            values.extend(self.read(chunk)?.iter_rows().map(|row| row[column]));
        }
        Ok(values)
    }

    /// All values of one column.
    pub fn column(&self, column: usize) -> Result<Vec<f64>> {
        Ok(self
            .read_column(column)?
            .into_iter()
            .map(|value| f64::from(value) + self.columns[column].origin)
            .collect())
    }
}

/// Refuses the sizes that only a damaged header claims.
pub(super) fn check_shape(source: &Source, rows: u64, columns: u64) -> Result<(usize, usize)> {
    if rows > MOST_ROWS || columns > MOST_COLUMNS || columns == 0 {
        return Err(source.error(format!(
            "it claims {rows} rows of {columns} columns. Lowland reads up to {MOST_ROWS} rows, of 1 to {MOST_COLUMNS} columns."
        )));
    }
    Ok((rows as usize, columns as usize))
}

//! How much of each dye's light reaches each detector.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::Keywords;
use crate::Result;
use crate::io::{Column, Dataset, names};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Spillover {
    pub channels: Vec<String>,
    /// A row for each dye, and a column for each detector.
    pub values: Vec<f64>,
}

impl Spillover {
    /// An error is the end of a sentence.
    pub(super) fn from_keywords(
        keywords: &Keywords,
        columns: &[Column],
    ) -> std::result::Result<Option<Self>, String> {
        let Some(text) =
            ["$SPILLOVER", "SPILL", "$SPILL", "SPILLOVER"].iter().find_map(|name| keywords.get(name))
        else {
            return Ok(None);
        };
        let fields: Vec<_> = text.trim_end_matches(',').split(',').map(str::trim).collect();
        let size: usize =
            fields[0].parse().ok().filter(|&size| size <= columns.len()).ok_or("its size is wrong")?;
        let values =
            fields.iter().skip(1 + size).map(|field| field.parse().ok()).collect::<Option<Vec<f64>>>();
        let values = values
            .filter(|values| values.len() == size * size)
            .ok_or("it has too many or too few numbers")?;
        if values.iter().enumerate().all(|(at, &value)| value == f64::from(at % (size + 1) == 0)) {
            return Ok(None);
        }
        // Some instruments give the channels' numbers for their names.
        let name = |field: &&str| {
            let named = columns.iter().find(|column| column.name == *field);
            let numbered = || columns.get(field.parse::<usize>().ok()?.checked_sub(1)?);
            named.or_else(numbered).map_or((*field).to_owned(), |column| column.name.clone())
        };
        let spillover = Self { channels: fields[1..=size].iter().map(name).collect(), values };
        spillover.inverse().ok_or("it has no inverse")?;
        Ok(Some(spillover))
    }

    /// A square table whose columns are named after the detectors, in fractions or in percent.
    pub fn from_table(table: &Dataset) -> Result<Self> {
        let numbered_rows = table.columns.len() == table.rows + 1 && names::is_id(&table.columns[0].name);
        let columns = usize::from(numbered_rows)..table.columns.len();
        let size = columns.len();
        if table.rows != size {
            return Err(table
                .source
                .error(format!("a spillover matrix is square, but this is {} by {size}.", table.rows)));
        }
        // FlowJo writes "FITC-A :: CD3".
        let detector = |name: &str| name.split("::").next().unwrap_or(name).trim().to_owned();
        let channels: Vec<_> =
            table.columns[columns.clone()].iter().map(|column| detector(&column.name)).collect();
        let dyes = table.ids.iter().chain(&table.labels).next();
        let row_of = |name: &String| {
            (0..size)
                .find(|&row| dyes.and_then(|dyes| dyes.of(row)).is_some_and(|dye| detector(dye) == *name))
        };
        let rows = channels.iter().map(row_of).collect::<Option<Vec<_>>>().unwrap_or((0..size).collect());
        let matrix = table.read(0..size)?;
        let cell = |row: usize, column: usize| f64::from(matrix.row(rows[row])[columns.start + column]);
        let unit = [1.0, 100.0]
            .into_iter()
            .find(|unit| (0..size).all(|at| (cell(at, at) / unit - 1.0).abs() < 1e-3));
        let unit = unit.ok_or(
            table.source.error("a spillover matrix has 1 or 100 all along its diagonal, and this does not."),
        )?;
        let spillover =
            Self { channels, values: (0..size * size).map(|at| cell(at / size, at % size) / unit).collect() };
        spillover.inverse().ok_or(table.source.error("this spillover matrix has no inverse."))?;
        Ok(spillover)
    }

    /// Row-major. An event's values times this are its compensated values.
    pub fn inverse(&self) -> Option<Vec<f32>> {
        let size = self.channels.len();
        // Read by columns, the matrix and its inverse are both transposed.
        let matrix = (self.values.len() == size * size)
            .then(|| DMatrix::from_column_slice(size, size, &self.values))?;
        let inverse: Vec<_> = matrix.try_inverse()?.iter().map(|&value| value as f32).collect();
        inverse.iter().all(|value| value.abs() < 1e6).then_some(inverse)
    }
}

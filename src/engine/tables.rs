//! Writes matrices and CSV, a chunk at a time.

use std::io::Write;

use rayon::prelude::*;

use super::{Engine, Input, read_datasets};
use crate::io::{names, npy};
use crate::job::Job;
use crate::{Error, Matrix, Result};

/// A cell of text as CSV. A spreadsheet would run one that begins like a formula, so that gets an apostrophe.
pub(super) fn text_cell(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    let guard = if is_formula && !text.parse::<f64>().is_ok_and(f64::is_finite) { "'" } else { "" };
    if text.contains([',', ';', '\t', '"', '\n', '\r']) {
        format!("\"{guard}{}\"", text.replace('"', "\"\""))
    } else {
        format!("{guard}{text}")
    }
}

pub(super) fn text_line<T: AsRef<str>>(cells: impl IntoIterator<Item = T>) -> Vec<u8> {
    (cells.into_iter().map(|cell| text_cell(cell.as_ref())).collect::<Vec<_>>().join(",") + "\n").into_bytes()
}

/// A matrix as NPY or CSV. With origins it has double precision.
struct MatrixFile<'a> {
    engine: &'a Engine,
    npy: bool,
}

impl<'a> MatrixFile<'a> {
    fn begin(engine: &'a Engine, npy: bool, rows: usize, titles: &[String], wide: bool) -> Self {
        let file = Self { engine, npy };
        file.send(if npy { npy::header(rows, titles.len(), wide) } else { text_line(titles) }, false);
        file
    }

    fn send(&self, bytes: Vec<u8>, last: bool) {
        self.engine.send_file(if self.npy { "matrix.npy" } else { "matrix.csv" }, bytes, last);
    }

    fn rows(&self, rows: &Matrix, origins: Option<&[f64]>) {
        let whole =
            |at: usize, value: f32| origins.map(|origins| f64::from(value) + origins[at % rows.columns]);
        let lines = rows.values.par_chunks(1024 * rows.columns).map(|values| {
            let mut text = Vec::new();
            for (at, &value) in values.iter().enumerate() {
                match whole(at, value).filter(|&whole| whole != f64::from(value)) {
                    _ if value.is_nan() => Ok(()),
                    Some(whole) => write!(text, "{whole}"),
                    None => write!(text, "{value}"),
                }
                .ok();
                text.push(if (at + 1) % rows.columns == 0 { b'\n' } else { b',' });
            }
            text
        });
        let doubles = rows.values.iter().enumerate().filter_map(|(at, &value)| whole(at, value));
        let bytes = match (self.npy, origins) {
            (true, None) => bytemuck::cast_slice(&rows.values).to_vec(),
            (true, Some(_)) => doubles.flat_map(f64::to_le_bytes).collect(),
            (false, _) => lines.collect::<Vec<_>>().concat(),
        };
        self.send(bytes, false);
    }
}

impl Engine {
    pub(super) async fn convert(&self, npy: bool, job: Job<'_>) -> Result<()> {
        let loaded = self.loaded()?;
        let (data, recipe) = (&loaded.data.prepared, &loaded.data.prepared.recipe);
        let origins: Vec<_> = recipe.embedded().iter().map(|channel| channel.origin).collect();
        if origins.is_empty() {
            return Err(Error::input("No column is chosen to be embedded."));
        }
        let wide = !recipe.standardise && origins.iter().any(|&origin| origin != 0.0);
        let file = MatrixFile::begin(self, npy, data.rows(), &recipe.embedded_titles(), wide);
        for chunk in data.chunks() {
            job.phase("Writing", 0.0, 1.0).checkpoint(chunk.rows.start, data.rows()).await?;
            let rows = if loaded.fitted.rows == data.rows() {
                loaded.fitted.select_rows(chunk.rows)
            } else {
                data.embedded(&chunk)?.0
            };
            file.rows(&rows, wide.then_some(&origins));
        }
        file.send(Vec::new(), true);
        Ok(())
    }

    pub(super) async fn convert_raw(
        &self,
        files: &[Input],
        layer: Option<&str>,
        npy: bool,
        job: Job<'_>,
    ) -> Result<()> {
        let sources: Vec<_> = files.iter().map(|input| input.source.clone()).collect();
        let datasets = read_datasets(&sources, layer, job.part(0.0, 0.3)).await?;
        let first = datasets.first().ok_or(Error::input("None of these files holds data."))?;
        let titles: Vec<_> = first.columns.iter().map(|column| column.name.clone()).collect();
        if titles.is_empty() {
            return Err(first.source.error("it has no columns of numbers."));
        }
        let (rows, mut done) = (datasets.iter().map(|dataset| dataset.rows).sum(), 0);
        let wide = datasets.iter().flat_map(|dataset| &dataset.columns).any(|column| column.origin != 0.0);
        let file = MatrixFile::begin(self, npy, rows, &titles, wide);
        for dataset in &datasets {
            if !dataset.columns.iter().map(|column| &column.name).eq(&titles) {
                return Err(dataset.source.error(format!(
                    "its columns are not those of {}: {}.",
                    first.name(),
                    names::list(&titles)
                )));
            }
            let origins: Vec<_> = dataset.columns.iter().map(|column| column.origin).collect();
            for chunk in dataset.chunks() {
                done += chunk.len();
                file.rows(&dataset.read(chunk)?, wide.then_some(&origins));
                job.phase("Writing", 0.3, 1.0).checkpoint(done, rows).await?;
            }
        }
        file.send(Vec::new(), true);
        Ok(())
    }
}

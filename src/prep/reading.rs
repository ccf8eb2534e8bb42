//! Reads the kept rows of [`Prepared`] files, a chunk at a time.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::values::Wanted;
use super::{Channel, Prepared};
use crate::io::Source;
use crate::job::Job;
use crate::pool::{self, Errand, Line, Pool};
use crate::{Error, Matrix, Result};

/// A run of one file's rows.
#[derive(Serialize, Deserialize)]
pub struct Chunk {
    pub sample: usize,
    /// In the file.
    pub span: Range<usize>,
    /// The kept rows of the span, as the file numbers them.
    #[serde(with = "pool::raw")]
    pub kept: Vec<u32>,
    /// The same rows, among all that are asked for.
    pub rows: Range<usize>,
}

impl Prepared {
    pub fn chunks(&self) -> impl Iterator<Item = Chunk> {
        self.chunks_with(None)
    }

    /// Counts also those that keep no row.
    pub fn chunk_count(&self) -> usize {
        self.spans().count()
    }

    /// All runs of the files' rows, each with its sample's number.
    pub(super) fn spans(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.samples
            .iter()
            .zip(0..)
            .flat_map(|(sample, at)| sample.dataset.chunks().map(move |span| (at, span)))
    }

    /// The chunks of some rising `rows`, or of all.
    fn chunks_with(&self, rows: Option<&[u32]>) -> impl Iterator<Item = Chunk> {
        self.spans().filter_map(move |(at, span)| {
            let (sample, start) = (&self.samples[at], self.rows_of(at).start);
            let ends = [span.start, span.end].map(|end| start + sample.kept_before(end));
            let [first, end] =
                ends.map(|end| rows.map_or(end, |rows| rows.partition_point(|&row| (row as usize) < end)));
            let in_file =
                |place: usize| sample.file_row(rows.map_or(place, |rows| rows[place] as usize) - start);
            let kept: Vec<_> = (first..end).map(|place| in_file(place) as u32).collect();
            let span = *kept.first()? as usize..*kept.last()? as usize + 1;
            Some(Chunk { sample: at, span, kept, rows: first..end })
        })
    }

    /// All the files if helpers can open them again at little cost, or else none.
    pub fn files_to_share(&self) -> Vec<&Source> {
        let datasets = self.inputs.datasets.iter();
        let can_share =
            datasets.clone().all(|dataset| dataset.stays_in_its_file() && dataset.layer == self.recipe.layer);
        datasets.filter(|_| can_share).map(|dataset| &dataset.source).collect()
    }

    /// `channels` need not be the recipe's.
    fn read(&self, chunk: &Chunk, channels: &[&Channel]) -> Result<Matrix> {
        let sample = &self.samples[chunk.sample];
        let column = |channel: &Channel| match self.recipe.channels.element_offset(channel) {
            Some(own) => sample.columns[own],
            None => sample.dataset.columns.iter().position(|column| column.name == channel.name),
        };
        let wanted = channels.iter().map(|channel| Wanted {
            column: column(channel),
            transform: channel.transform,
            origin: channel.origin,
        });
        sample.read(chunk.span.clone(), &chunk.kept, &wanted.collect::<Vec<_>>())
    }

    /// A chunk's rows as a method sees them, and how many values were missing.
    pub fn embedded(&self, chunk: &Chunk) -> Result<(Matrix, usize)> {
        let mut values = self.read(chunk, &self.recipe.embedded())?;
        let missing = self.recipe.finish(&mut values);
        Ok((values, missing))
    }

    /// Hands the transformed values of some rising `rows`, or of all, to `take`. A missing value is NaN.
    pub async fn read_chunks(
        &self,
        rows: Option<&[u32]>,
        channels: &[&Channel],
        job: Job<'_>,
        take: impl AsyncFnMut(Chunk, Matrix) -> Result<()>,
    ) -> Result<()> {
        let mut pool = Pool::new(job, self.chunk_count().min(rows.map_or(usize::MAX, <[u32]>::len)));
        let places: Option<Vec<_>> =
            channels.iter().map(|channel| self.recipe.channels.element_offset(channel)).collect();
        // Values that are only copied take longer to send than to read.
        let copies = rows.is_none_or(|rows| rows.len() == self.rows())
            && channels.len() == self.recipe.channels.len()
            && channels.iter().all(|channel| channel.transform == super::Transform::Linear)
            && self.recipe.counts.is_none();
        let files = self.files_to_share();
        if let Some(places) = places.filter(|_| !files.is_empty() && !copies) {
            pool.hire(Errand::Read, &files, || (self.recipe.to_json(), places));
        }
        pool.run(self.chunks_with(rows), async |chunk| self.read(chunk, channels), take).await
    }

    /// A helper's side of [`Self::read_chunks`], for the recipe's channels at these places.
    pub async fn assist(&self, line: &dyn Line, places: &[usize]) -> Option<()> {
        let channels: Vec<_> = places.iter().map(|&at| &self.recipe.channels[at]).collect();
        pool::serve(line, async |chunk| self.read(chunk, &channels)).await
    }

    /// All that [`Self::read_chunks`] hands over, as one matrix.
    pub async fn gather(&self, rows: Option<&[u32]>, channels: &[&Channel], job: Job<'_>) -> Result<Matrix> {
        let count = rows.map_or(self.rows(), <[u32]>::len);
        let mut all = Matrix { rows: 0, columns: channels.len(), values: Vec::new() };
        if channels.is_empty() {
            return Ok(Matrix::zeros(count, 0));
        }
        let reserved =
            count.checked_mul(channels.len()).and_then(|len| all.values.try_reserve_exact(len).ok());
        reserved.ok_or(Error::input(format!(
            "There is not enough memory for {count} rows of {} columns.",
            channels.len()
        )))?;
        let append = async |_, values| {
            all.append(&values);
            Ok(())
        };
        self.read_chunks(rows, channels, job, append).await?;
        Ok(all)
    }

    /// Some rising `rows` as a method sees them.
    pub async fn gather_embedded(&self, rows: &[u32], job: Job<'_>) -> Result<Matrix> {
        let places: Option<Vec<_>> = rows.iter().map(|row| self.measured.0.binary_search(row).ok()).collect();
        if let Some((places, measured)) = places.zip(self.measured.1.upgrade()) {
            return Ok(measured.select_rows(places));
        }
        let mut values = self.gather(Some(rows), &self.recipe.embedded(), job).await?;
        self.recipe.finish(&mut values);
        Ok(values)
    }
}

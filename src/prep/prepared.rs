//! Files under a recipe. Their kept rows are numbered file after file, and are read in chunks on demand.

use std::ops::Range;
use std::rc::Rc;

use super::sample::Wanted;
use super::{Channel, Recipe, Sample};
use crate::io::{Dataset, Labels, names};
use crate::job::Job;
use crate::methods::UNLABELLED;
use crate::random::Random;
use crate::{Error, Matrix, Result};

/// The rows of a fit are held in memory, so very wide data fits on fewer.
const MOST_FITTED_VALUES: usize = if cfg!(target_arch = "wasm32") { 100_000_000 } else { 400_000_000 };

#[derive(Clone, Default)]
pub struct Inputs {
    pub datasets: Vec<Rc<Dataset>>,
    /// Labels from other files, with a code for each row of each dataset in turn.
    pub labels: Vec<Rc<Labels>>,
}

pub struct Prepared {
    pub recipe: Recipe,
    pub inputs: Inputs,
    pub samples: Vec<Sample>,
    /// Each sample's first row, and the number of all rows.
    starts: Vec<usize>,
}

/// A run of one file's rows.
pub struct Chunk {
    pub sample: usize,
    /// In the file.
    pub span: Range<usize>,
    /// The kept rows of the span, as the file numbers them.
    pub kept: Vec<u32>,
    /// The same rows, among all that are kept.
    pub rows: Range<usize>,
}

impl Prepared {
    /// Keeps the recipe's means and deviations, as a model needs.
    pub async fn frozen(inputs: Inputs, recipe: Recipe, job: Job<'_>) -> Result<Self> {
        recipe.check()?;
        let (mut samples, mut starts, files) = (Vec::new(), vec![0], inputs.datasets.len() as f32);
        for (at, dataset) in inputs.datasets.iter().enumerate() {
            let job = job.phase("Gating", at as f32 / files, (at + 1) as f32 / files);
            samples.push(Sample::bind(dataset.clone(), &recipe, job).await?);
            starts.push(starts[at] + samples[at].rows());
        }
        if starts[samples.len()] >= u32::MAX as usize {
            return Err(Error::input("The files have more than four billion rows together."));
        }
        Ok(Self { recipe, inputs, samples, starts })
    }

    pub fn rows(&self) -> usize {
        self.starts[self.samples.len()]
    }

    pub fn has_rows_of(&self, other: &Self) -> bool {
        let same = |(own, other): (&Sample, &Sample)| {
            Rc::ptr_eq(&own.dataset, &other.dataset) && own.kept == other.kept
        };
        self.starts == other.starts && self.samples.iter().zip(&other.samples).all(same)
    }

    pub fn rows_of(&self, sample: usize) -> Range<usize> {
        self.starts[sample]..self.starts[sample + 1]
    }

    /// A row's sample, and its number in that file.
    pub fn locate(&self, row: usize) -> (usize, usize) {
        let sample = self.starts.partition_point(|&start| start <= row) - 1;
        (sample, self.samples[sample].file_row(row - self.starts[sample]))
    }

    /// The rising numbers of the rows that a fit learns from.
    pub fn fitted_rows(&self) -> Vec<u32> {
        let (sampling, sizes) = (&self.recipe.sampling, self.samples.iter().map(Sample::rows));
        let wanted = sampling.rows.min(MOST_FITTED_VALUES / self.recipe.embedded().len().max(1));
        let mut random = Random::new(sampling.seed.into(), "sampling");
        let mut rows = Vec::new();
        for (size, &start) in sizes.zip(&self.starts) {
            let before = |row: usize| (row as u64 * wanted as u64 / self.rows().max(1) as u64) as usize;
            let count = if sampling.equally {
                wanted.div_ceil(self.samples.len())
            } else {
                before(start + size) - before(start)
            };
            rows.extend(random.sample(size, count).into_iter().map(|row| (start + row) as u32));
        }
        rows
    }

    /// Measures each embedded channel on `rows` and freezes the result in the recipe. Returns those rows, ready
    /// for a method, and how many of their values were missing.
    pub async fn measure(&mut self, rows: &[u32], job: Job<'_>) -> Result<(Matrix, usize)> {
        let mut values = self.gather(Some(rows), &self.recipe.embedded(), job).await?;
        let first: Vec<_> = (0..values.columns)
            .map(|at| values.iter_rows().map(|row| row[at]).find(|value| value.is_finite()).unwrap_or(0.0))
            .collect();
        let [mut counts, mut sums, mut squares] = [0; 3].map(|_| vec![0.0; values.columns]);
        for row in values.iter_rows() {
            for ((((value, first), count), sum), square) in
                row.iter().zip(&first).zip(&mut counts).zip(&mut sums).zip(&mut squares)
            {
                let (known, offset) =
                    if value.is_finite() { (1.0, f64::from(value - first)) } else { (0.0, 0.0) };
                (*count, *sum, *square) = (*count + known, *sum + offset, *square + offset * offset);
            }
        }
        for (at, channel) in self.recipe.channels.iter_mut().filter(|channel| channel.embed).enumerate() {
            let count: f64 = f64::max(counts[at], 1.0);
            channel.mean = f64::from(first[at]) + sums[at] / count;
            channel.deviation = (squares[at] / count - (sums[at] / count).powi(2)).max(0.0).sqrt();
        }
        let missing = self.recipe.finish(&mut values);
        Ok((values, missing))
    }

    pub fn chunks(&self) -> impl Iterator<Item = Chunk> {
        (0..self.samples.len()).flat_map(|sample| self.chunks_of(sample))
    }

    pub fn chunks_of(&self, at: usize) -> impl Iterator<Item = Chunk> {
        let (sample, start) = (&self.samples[at], self.starts[at]);
        let chunks = sample.dataset.chunks().map(move |span| {
            let own = sample.kept_before(span.start)..sample.kept_before(span.end);
            let kept = own.clone().map(|row| sample.file_row(row) as u32).collect();
            Chunk { sample: at, span, kept, rows: start + own.start..start + own.end }
        });
        chunks.filter(|chunk| !chunk.kept.is_empty())
    }

    /// What to read from a sample for these channels, which need not be the recipe's.
    fn wanted(&self, sample: usize, channels: &[&Channel]) -> Vec<Wanted> {
        let sample = &self.samples[sample];
        let column = |channel: &Channel| match self.recipe.channels.element_offset(channel) {
            Some(own) => sample.columns[own],
            None => sample.dataset.columns.iter().position(|column| column.name == channel.name),
        };
        channels
            .iter()
            .map(|channel| Wanted {
                column: column(channel),
                transform: channel.transform,
                origin: channel.origin,
            })
            .collect()
    }

    /// A chunk's rows as a method sees them, and how many values were missing.
    pub fn embedded(&self, chunk: &Chunk) -> Result<(Matrix, usize)> {
        let wanted = self.wanted(chunk.sample, &self.recipe.embedded());
        let mut values = self.samples[chunk.sample].read(chunk.span.clone(), &chunk.kept, &wanted)?;
        let missing = self.recipe.finish(&mut values);
        Ok((values, missing))
    }

    /// Transformed values of some rising `rows`, or of all. A missing value is NaN.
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
        for mut chunk in self.chunks() {
            if let Some(rows) = rows {
                let own = rows[all.rows..].iter().take_while(|&&row| (row as usize) < chunk.rows.end);
                chunk.kept = own.map(|&row| chunk.kept[row as usize - chunk.rows.start]).collect();
            }
            if let (Some(&first), Some(&last)) = (chunk.kept.first(), chunk.kept.last()) {
                let (span, wanted) = (first as usize..last as usize + 1, self.wanted(chunk.sample, channels));
                all.append(&self.samples[chunk.sample].read(span, &chunk.kept, &wanted)?);
                job.checkpoint(all.rows, count).await?;
            }
        }
        Ok(all)
    }

    /// Some rising `rows` as a method sees them.
    pub async fn gather_embedded(&self, rows: &[u32], job: Job<'_>) -> Result<Matrix> {
        let mut values = self.gather(Some(rows), &self.recipe.embedded(), job).await?;
        self.recipe.finish(&mut values);
        Ok(values)
    }

    /// The recipe's channel of this name or else, since a recipe lists only chosen genes, the file's column.
    pub fn channel(&self, name: &str) -> Result<std::borrow::Cow<'_, Channel>> {
        let mut columns = self.samples.iter().flat_map(|sample| &sample.dataset.columns);
        match self.recipe.find(name) {
            Some(at) => Ok(std::borrow::Cow::Borrowed(&self.recipe.channels[at])),
            None if columns.any(|column| column.name == name) => {
                Ok(std::borrow::Cow::Owned(Channel { name: name.to_owned(), ..Channel::default() }))
            }
            None => Err(Error::input(format!(
                "There is no column \"{name}\". The columns are: {}.",
                names::list(&self.recipe.titles())
            ))),
        }
    }

    /// How many rows pass each of the recipe's gates.
    pub fn gate_counts(&self) -> Vec<usize> {
        (0..self.recipe.gates.len())
            .map(|gate| self.samples.iter().map(|sample| sample.gate_counts[gate]).sum())
            .collect()
    }

    /// The titles of the labels, the likeliest to be wanted first.
    pub fn label_titles(&self) -> Vec<String> {
        let mut titles: Vec<_> = self.inputs.labels.iter().map(|labels| labels.title.clone()).collect();
        let telling = |labels: &&Labels| labels.names.len() > 1;
        let mut own: Vec<_> = self
            .samples
            .iter()
            .flat_map(|sample| sample.gate_labels.iter().filter(telling).chain(&sample.dataset.labels))
            .collect();
        own.sort_by_key(|labels| {
            (!names::is_label(&labels.title), !names::has_word(&labels.title, "label labels type gate"))
        });
        let numeric =
            self.recipe.channels.iter().filter(|channel| !channel.embed && names::is_label(&channel.name));
        for title in own.iter().map(|labels| &labels.title).chain(numeric.map(|channel| &channel.name)) {
            if !titles.contains(title) {
                titles.push(title.clone());
            }
        }
        titles
    }

    /// The labels of this title that are stored as text, and the code at which a sample's file begins in them.
    pub fn text_labels(&self, sample: usize, title: &str) -> Option<(&Labels, usize)> {
        let is_it = |labels: &&Labels| labels.title.eq_ignore_ascii_case(title);
        let first = self.samples[..sample].iter().map(|earlier| earlier.dataset.rows).sum();
        let Sample { gate_labels, dataset, .. } = &self.samples[sample];
        let attached = self.inputs.labels.iter().map(Rc::as_ref).find(is_it).map(|labels| (labels, first));
        attached.or(gate_labels
            .iter()
            .chain(&dataset.labels)
            .chain(&dataset.ids)
            .find(is_it)
            .map(|labels| (labels, 0)))
    }

    /// The kept rows' labels of this title, or the values of this column as labels.
    pub fn labels(&self, title: &str) -> Result<Labels> {
        let kept = |labels: &Labels, sample: &Sample, first: usize| {
            let codes = (0..sample.rows()).map(|at| labels.codes[first + sample.file_row(at)]).collect();
            Labels { title: String::new(), names: labels.names.clone(), codes }
        };
        let (mut parts, channel) = (Vec::new(), self.recipe.find(title));
        for (at, sample) in self.samples.iter().enumerate() {
            parts.push(
                match (self.text_labels(at, title), channel.and_then(|channel| sample.columns[channel])) {
                    (Some((labels, first)), _) => Some(kept(labels, sample, first)),
                    (_, Some(column)) => {
                        Some(kept(&Labels::from_numbers(title, &sample.dataset.column(column)?), sample, 0))
                    }
                    _ => None,
                },
            );
        }
        if parts.iter().all(Option::is_none) {
            return Err(Error::input(format!(
                "There are no labels \"{title}\". The labels are: {}.",
                names::list(&self.label_titles())
            )));
        }
        let none = |sample: &Sample| Labels { codes: vec![UNLABELLED; sample.rows()], ..Labels::default() };
        Ok(Labels::joined(
            title,
            parts.into_iter().zip(&self.samples).map(|(part, sample)| part.unwrap_or_else(|| none(sample))),
        )
        .tidied())
    }

    /// Each kept row's file.
    pub fn files(&self) -> Labels {
        let codes = self
            .samples
            .iter()
            .zip(0..)
            .flat_map(|(sample, code)| std::iter::repeat_n(code, sample.rows()))
            .collect();
        Labels {
            title: "File".to_owned(),
            names: self.samples.iter().map(|sample| sample.dataset.name().to_owned()).collect(),
            codes,
        }
    }
}

//! Files under a recipe. Their kept rows are numbered file after file, and are read in chunks on demand.

use std::ops::Range;
use std::rc::{Rc, Weak};

use super::{Channel, Recipe, Sample};
use crate::io::{Dataset, Labels, names};
use crate::job::Job;
use crate::methods::UNLABELLED;
use crate::random::Random;
use crate::statistics::Moments;
use crate::{Error, Matrix, Result};

/// The rows of a fit are held in memory, so very wide data fits on fewer.
const MOST_FITTED_VALUES: usize = if cfg!(target_arch = "wasm32") { 100_000_000 } else { 400_000_000 };

const MEASURED_ROWS: usize = 4096;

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
    /// The rows of [`Self::measure`], for as long as its caller keeps them.
    pub(super) measured: (Vec<u32>, Weak<Matrix>),
}

impl Prepared {
    /// Keeps the recipe's means and deviations, as a model needs.
    pub async fn frozen(inputs: Inputs, recipe: Recipe, job: Job<'_>) -> Result<Self> {
        recipe.check()?;
        let mut prepared = Self::ungated(inputs.datasets.clone(), recipe)?;
        prepared.sift(job.phase("Gating", 0.0, 1.0)).await?;
        let sizes = || prepared.samples.iter().map(Sample::rows);
        if sizes().map(|rows| rows as u64).sum::<u64>() >= u32::MAX.into() {
            return Err(Error::input("The files have more than four billion rows together."));
        }
        let starts = (0..=prepared.samples.len()).map(|at| sizes().take(at).sum()).collect();
        Ok(Self { inputs, starts, ..prepared })
    }

    /// For a helper, which is told which rows to read.
    pub fn ungated(datasets: Vec<Rc<Dataset>>, recipe: Recipe) -> Result<Self> {
        let samples =
            datasets.iter().map(|dataset| Sample::bind(dataset.clone(), &recipe)).collect::<Result<_>>()?;
        let starts =
            (0..=datasets.len()).map(|at| datasets[..at].iter().map(|dataset| dataset.rows).sum()).collect();
        Ok(Self {
            recipe,
            inputs: Inputs { datasets, labels: Vec::new() },
            samples,
            starts,
            measured: Default::default(),
        })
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
    pub async fn measure(&mut self, rows: &[u32], job: Job<'_>) -> Result<(Rc<Matrix>, usize)> {
        let mut values = self.gather(Some(rows), &self.recipe.embedded(), job).await?;
        let mut moments = Moments::around(&values);
        for part in values.values.chunks(MEASURED_ROWS * values.columns.max(1)) {
            part.chunks_exact(values.columns).for_each(|row| moments.add(row));
            job.checkpoint(1, 1).await?;
        }
        for (at, channel) in self.recipe.channels.iter_mut().filter(|channel| channel.embed).enumerate() {
            (channel.mean, channel.deviation) = moments.mean_and_deviation(at);
        }
        let missing = self.recipe.finish(&mut values);
        let values = Rc::new(values);
        self.measured = (rows.to_vec(), Rc::downgrade(&values));
        Ok((values, missing))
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

//! One file under a recipe: which column is which channel, its compensation, and the rows that pass its gates.

use std::collections::HashMap;
use std::rc::Rc;

use super::channels::{detector, marker};
use super::counts::tally;
use super::values::Wanted;
use super::{Channel, Compensation, Counts, Recipe, Transform, gates};
use crate::Result;
use crate::io::{Column, Dataset, Kind, Labels, names};
use crate::job::Job;
use crate::methods::UNLABELLED;

/// Each channel's column: by its marker, then by its name. An error is a clause that says what is amiss.
pub(super) fn find_columns(
    channels: &[Channel],
    columns: &[Column],
) -> Vec<std::result::Result<usize, String>> {
    let mut by_key = HashMap::<String, Vec<usize>>::new();
    for (at, column) in columns.iter().enumerate() {
        for name in marker(column).into_iter().chain([detector(&column.name)]) {
            by_key.entry(names::key(name)).or_default().push(at);
        }
    }
    let find = |channel: &Channel| {
        let [titled, named] = [channel.title(), &channel.name]
            .map(|name| by_key.get(&names::key(detector(name))).map_or(&[][..], Vec::as_slice));
        let exact = |list: &[usize]| list.iter().copied().find(|&at| columns[at].name == channel.name);
        let same_detector = titled.iter().copied().find(|at| named.contains(at));
        match exact(titled)
            .or(same_detector.filter(|_| channel.marker.is_some()))
            .or((titled.len() == 1).then(|| titled[0]))
        {
            Some(at) => Ok(at),
            None if titled.len() > 1 => Err(format!("several columns could be {}", channel.title())),
            None => match exact(named).or(named.first().copied()).map(|at| (at, marker(&columns[at]))) {
                Some((at, None)) => Ok(at),
                Some((_, Some(other))) => {
                    Err(format!("{} holds {other} instead of {}", channel.name, channel.title()))
                }
                None => Err(format!("{} is missing", channel.title())),
            },
        }
    };
    channels.iter().map(find).collect()
}

/// Which columns count towards a cell's total.
pub(super) fn gene_columns(dataset: &Dataset) -> Vec<bool> {
    let is_aside =
        |name: &str| matches!(dataset.kind, Kind::Table) && (names::is_id(name) || names::is_label(name));
    dataset.columns.iter().map(|column| column.marker.is_none() && !is_aside(&column.name)).collect()
}

pub struct Sample {
    pub dataset: Rc<Dataset>,
    /// The column of each of the recipe's channels.
    pub columns: Vec<Option<usize>>,
    /// Columns, and the inverse of their spillover matrix.
    pub unmixing: Option<(Vec<usize>, Vec<f32>)>,
    /// The rows that pass the filter, if there is one.
    pub(super) kept: Option<Vec<u32>>,
    /// The innermost final gate that each row lies in.
    pub(super) gate_labels: Option<Labels>,
    /// How many rows pass each gate.
    pub(super) gate_counts: Vec<usize>,
    pub(super) counts: Option<(Counts, Vec<bool>)>,
}

impl Sample {
    pub(super) fn bind(dataset: Rc<Dataset>, recipe: &Recipe) -> Result<Self> {
        let found = find_columns(&recipe.channels, &dataset.columns);
        let causes = found
            .iter()
            .zip(&recipe.channels)
            .filter(|(_, channel)| channel.embed)
            .filter_map(|(found, _)| found.clone().err());
        let causes: Vec<_> = causes.collect();
        let unnamed = matches!(dataset.kind, Kind::Array | Kind::Images(_));
        let embedded = recipe.embedded().len();
        let mut columns: Vec<_> = found.into_iter().map(|found| found.ok()).collect();
        if unnamed && ![recipe.channels.len(), embedded].contains(&dataset.columns.len()) {
            return Err(dataset
                .source
                .error(format!("it has {} columns, but {embedded} are needed.", dataset.columns.len())));
        } else if unnamed
            && !causes.is_empty()
            && recipe.channels.iter().all(|channel| channel.transform == Transform::Linear)
        {
            // An array has no names, so its columns are taken in order.
            let (all, mut next) = (dataset.columns.len() > embedded, 0..);
            columns = recipe
                .channels
                .iter()
                .map(|channel| (all || channel.embed).then(|| next.next()).flatten())
                .collect();
        } else if !causes.is_empty() {
            return Err(dataset.source.error(format!("{}.", names::list(&causes))));
        }
        if recipe.counts.is_some()
            && !super::counts::are_counts(&dataset.read(0..dataset.rows.min(20))?)
            && matches!(dataset.kind, Kind::Expression)
        {
            return Err(dataset
                .source
                .error("its values are already normalised, but raw counts are needed."));
        }
        let counts = recipe.counts.clone().map(|counts| (counts, gene_columns(&dataset)));
        let unmixing = unmixing(&dataset, &recipe.compensation)?;
        Ok(Self {
            dataset,
            columns,
            unmixing,
            kept: None,
            gate_labels: None,
            gate_counts: Vec::new(),
            counts,
        })
    }

    /// Applies the gates, and leaves out cells with too few genes.
    pub(super) async fn sift(&mut self, recipe: &Recipe, job: Job<'_>) -> Result<()> {
        if recipe.gates.is_empty() && recipe.counts.is_none() {
            return Ok(());
        }
        let gates = &recipe.gates;
        let axes =
            gates.iter().flat_map(|gate| [&gate.x, &gate.y].map(|axis| (gate, axis))).map(|(gate, axis)| {
                let channel = recipe.find(&axis.channel);
                let column = channel.and_then(|channel| self.columns[channel]);
                let missing = self.dataset.source.error(format!(
                    "it has no channel {}, which the gate \"{}\" needs.",
                    axis.channel, gate.name
                ));
                let origin = channel.map_or(0.0, |channel| recipe.channels[channel].origin);
                Ok(Wanted { column: Some(column.ok_or(missing)?), transform: axis.transform, origin })
            });
        let axes = axes.collect::<Result<Vec<_>>>()?;
        let filter = gates.iter().position(|gate| Some(&gate.name) == recipe.filter.as_ref());
        let leaves: Vec<_> = (0..gates.len())
            .filter(|&at| !gates.iter().any(|other| other.parent.as_ref() == Some(&gates[at].name)))
            .collect();
        let (mut kept, mut codes, mut counts) = (Vec::new(), Vec::new(), vec![0; gates.len()]);
        for chunk in self.dataset.chunks() {
            let rows: Vec<_> = (chunk.start as u32..chunk.end as u32).collect();
            let passed = if gates.is_empty() {
                Vec::new()
            } else {
                gates::apply(gates, &self.read(chunk.clone(), &rows, &axes)?)
            };
            counts
                .iter_mut()
                .zip(&passed)
                .for_each(|(count, rows)| *count += rows.iter().filter(|&&passes| passes).count());
            let detected = match (&self.counts, self.dataset.detected.get()) {
                (None, _) => Vec::new(),
                (_, Some(known)) => known[chunk.clone()].to_vec(),
                (Some((_, genes)), None) => {
                    let cells = self.dataset.read_sparse(chunk.clone())?;
                    (0..cells.rows()).map(|at| tally(cells.row(at), genes).0).collect()
                }
            };
            let has_genes = |at: usize| {
                self.counts.as_ref().is_none_or(|(counts, _)| detected[at] as usize >= counts.fewest_genes)
            };
            kept.extend(
                rows.iter()
                    .enumerate()
                    .filter(|&(at, _)| filter.is_none_or(|gate| passed[gate][at]) && has_genes(at))
                    .map(|(_, row)| row),
            );
            codes.extend((0..rows.len()).map(|at| {
                leaves.iter().rposition(|&gate| passed[gate][at]).map_or(UNLABELLED, |leaf| leaf as u32)
            }));
            job.checkpoint(chunk.end, self.dataset.rows).await?;
        }
        let names: Vec<_> = leaves.iter().map(|&gate| gates[gate].name.clone()).collect();
        self.gate_labels = (!names.is_empty()).then(|| Labels { title: "Gate".to_owned(), names, codes });
        (self.kept, self.gate_counts) = ((kept.len() < self.dataset.rows).then_some(kept), counts);
        Ok(())
    }

    /// How many rows are kept.
    pub fn rows(&self) -> usize {
        self.kept.as_ref().map_or(self.dataset.rows, Vec::len)
    }

    /// The file's row that is the `at`th of those kept.
    pub fn file_row(&self, at: usize) -> usize {
        self.kept.as_ref().map_or(at, |kept| kept[at] as usize)
    }

    /// How many kept rows come before a row of the file.
    pub(super) fn kept_before(&self, row: usize) -> usize {
        self.kept.as_ref().map_or(row, |kept| kept.partition_point(|&kept| (kept as usize) < row))
    }
}

/// A file whose channels FlowJo has marked as compensated is never compensated again.
fn unmixing(dataset: &Dataset, compensation: &Compensation) -> Result<Option<(Vec<usize>, Vec<f32>)>> {
    let matrix = match compensation {
        Compensation::None => None,
        Compensation::File => dataset.cytometry().and_then(|cytometry| cytometry.spillover.as_ref()),
        Compensation::Matrix(matrix) => Some(matrix),
    };
    let done = dataset.columns.iter().any(|column| detector(&column.name) != column.name);
    let Some(matrix) = matrix.filter(|_| !done) else { return Ok(None) };
    let column = |name: &String| {
        let (all, key) = (&dataset.columns, names::key(detector(name)));
        let alike = |column: &Column| {
            names::key(&column.name) == key || marker(column).is_some_and(|marker| names::key(marker) == key)
        };
        let found = all.iter().position(|column| column.name == *name).or(all.iter().position(alike));
        found.ok_or(
            dataset
                .source
                .error(format!("the spillover matrix has the channel {name}, but the file does not.")),
        )
    };
    let inverse = matrix.inverse().ok_or(dataset.source.error("the spillover matrix has no inverse."))?;
    Ok(Some((matrix.channels.iter().map(column).collect::<Result<_>>()?, inverse)))
}

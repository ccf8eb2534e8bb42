//! One file under a recipe: which column is which channel, its compensation, and the rows that pass its gates.

use std::collections::HashMap;
use std::rc::Rc;

use super::channels::{detector, marker};
use super::{Channel, Compensation, Counts, Recipe, Transform};
use crate::Result;
use crate::io::{Column, Dataset, Kind, Labels, names};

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

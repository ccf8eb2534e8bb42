//! Says in sentences what was read and what is done to it.

use std::collections::HashSet;
use std::rc::Rc;

use super::run::Data;
use super::{DataSummary, Engine, FileSummary};
use crate::io::{Kind, names};
use crate::prep::{Compensation, Prepared, Transform};

/// With commas between thousands.
pub(super) fn count(number: usize, noun: &str) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{} {noun}{}", groups.join(","), if number == 1 { "" } else { "s" })
}

pub(super) fn missing_values(missing: usize, among: &str) -> Option<String> {
    (missing > 0).then(|| {
        format!("Filled in {}{among} with the column's mean.", count(missing, "missing or infinite value"))
    })
}

impl Engine {
    /// `fitted` is the number of rows that a fit would learn from.
    pub(super) fn describe(
        &self,
        prepared: Prepared,
        fitted: Option<usize>,
        missing: usize,
        notes: &[String],
    ) -> Rc<Data> {
        let (recipe, first) = (&prepared.recipe, &prepared.samples[0].dataset);
        let mut columns = recipe.titles();
        let used: HashSet<_> = prepared.samples[0].columns.iter().flatten().collect();
        let others = first
            .columns
            .iter()
            .enumerate()
            .filter(|(at, _)| !used.contains(at) && !matches!(first.kind, Kind::Cytometry(_)));
        columns.extend(others.map(|(_, column)| column.name.clone()));

        let sampled = fitted.filter(|&fitted| fitted < prepared.rows());
        let mut steps = steps(&prepared);
        steps.extend(sampled.map(|fitted| {
            let how = if recipe.sampling.equally { "equally from each file" } else { "at random" };
            format!(
                "The map learns from {}, drawn {how} with seed {}, and then all rows are placed.",
                count(fitted, "row"),
                recipe.sampling.seed
            )
        }));
        let mut warnings = notes.to_vec();
        for dataset in &prepared.inputs.datasets {
            warnings.extend(dataset.notes.iter().map(|note| format!("{}: {note}", dataset.name())));
        }
        warnings
            .extend(missing_values(missing, if sampled.is_some() { " among the sampled rows" } else { "" }));
        let files = prepared.samples.iter().map(|sample| FileSummary {
            name: sample.dataset.name().to_owned(),
            rows: sample.dataset.rows,
            kept: sample.rows(),
        });
        // A new recipe that keeps the same rows keeps their number, so that selections still link.
        let known = self
            .runs
            .borrow()
            .values()
            .filter_map(|run| run.data.clone())
            .chain(self.loaded().ok().map(|loaded| loaded.data.clone()))
            .collect::<Vec<_>>();
        let summary = DataSummary {
            id: known
                .iter()
                .find(|data| data.prepared.has_rows_of(&prepared))
                .map_or_else(|| self.new_id(), |data| data.summary.id),
            files: files.collect(),
            rows: prepared.rows(),
            recipe: recipe.clone(),
            columns,
            labels: prepared.label_titles(),
            layers: first.layers.clone(),
            cytometry: prepared.samples.iter().all(|sample| sample.dataset.cytometry().is_some()),
            gate_counts: prepared.gate_counts(),
            steps,
            warnings,
        };
        Rc::new(Data { prepared, summary, latest_column: Default::default() })
    }
}

fn steps(prepared: &Prepared) -> Vec<String> {
    let (recipe, first, files) = (&prepared.recipe, &prepared.samples[0].dataset, prepared.samples.len());
    let read: usize = prepared.samples.iter().map(|sample| sample.dataset.rows).sum();
    let mut steps = vec![format!(
        "Read {} of {} from {}.",
        count(read, "row"),
        count(first.columns.len(), "numeric column"),
        count(files, "file")
    )];
    let compensated = prepared.samples.iter().filter(|sample| sample.unmixing.is_some()).count();
    steps.extend(match (&recipe.compensation, compensated) {
        (_, 0) => first.cytometry().map(|_| "No compensation is applied.".to_owned()),
        (Compensation::Matrix(_), _) => Some(format!("Compensated {} with the supplied spillover matrix.", count(compensated, "file"))),
        _ if compensated == files => Some("Each file is compensated with its own spillover matrix.".to_owned()),
        _ => Some(format!("Compensated {compensated} of {files} files with their own spillover matrix; the others have none to apply.")),
    });
    if let Some(counts) = &recipe.counts {
        steps.push(format!("Counts are scaled to {} a cell, and ln(1 + x) is taken.", counts.total));
        if prepared.rows() < read && recipe.filter.is_none() {
            steps.push(format!(
                "Left out {} with fewer than {}.",
                count(read - prepared.rows(), "cell"),
                count(counts.fewest_genes, "gene")
            ));
        }
    } else if matches!(first.kind, Kind::Expression) {
        steps.push("The values are not raw counts, so they are not normalised again.".to_owned());
    }
    let (embedded, mut transforms) = (recipe.embedded(), Vec::new());
    for channel in embedded.iter().filter(|channel| channel.transform != Transform::Linear) {
        transforms.extend((!transforms.contains(&channel.transform)).then_some(channel.transform));
    }
    for transform in transforms {
        let own: Vec<_> = embedded
            .iter()
            .filter(|channel| channel.transform == transform)
            .map(|channel| channel.title())
            .collect();
        steps.push(format!(
            "Transformed by {transform}: {}.",
            if own.len() == embedded.len() { "all embedded columns".to_owned() } else { names::list(&own) }
        ));
    }
    steps.extend(
        recipe
            .filter
            .as_ref()
            .map(|gate| format!("The gate \"{gate}\" keeps {}.", count(prepared.rows(), "row"))),
    );
    steps.push(match recipe.image {
        Some(image) => format!("Embedding pictures of {} × {} pixels.", image.width, image.height),
        None if recipe.counts.is_some() || matches!(first.kind, Kind::Expression) => {
            format!(
                "Embedding {}, chosen among those seen in 3 cells by how much they vary.",
                count(embedded.len(), "gene")
            )
        }
        None if matches!(first.kind, Kind::Array) => {
            format!("Embedding {}.", count(embedded.len(), "column"))
        }
        None => format!(
            "Embedding {}: {}.",
            count(embedded.len(), "column"),
            names::list(&recipe.embedded_titles())
        ),
    });
    let mut left_out: Vec<_> =
        recipe.channels.iter().filter(|channel| !channel.embed).map(|channel| channel.title()).collect();
    if matches!(first.kind, Kind::Table) {
        let texts: Vec<_> = first
            .ids
            .iter()
            .chain(&first.labels)
            .map(|text| &*text.title)
            .filter(|title| recipe.find(title).is_none())
            .collect();
        left_out.extend(texts);
    }
    steps.extend((!left_out.is_empty()).then(|| format!("Not embedded: {}.", names::list(&left_out))));
    steps.extend(
        recipe.standardise.then(|| "Each column is standardised to mean 0 and variance 1.".to_owned()),
    );
    steps
}

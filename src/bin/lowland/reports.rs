//! What the commands print on standard output, for people or as JSON.

use std::io::Write;
use std::rc::Rc;

use lowland::engine::{Input, Saliency, Scores, read_datasets};
use lowland::io::names;
use lowland::job::Job;
use lowland::prep::default_recipe;
use lowland::{Error, Result};
use pollster::block_on;
use serde_json::json;

/// A reader that has gone, as after `| head`, is no failure.
fn print(text: impl std::fmt::Display) {
    writeln!(std::io::stdout(), "{text}").ok();
}

pub fn inspect(inputs: &[Input], layer: Option<&str>, as_json: bool) -> Result<()> {
    let sources: Vec<_> = inputs.iter().map(|input| input.source.clone()).collect();
    let mut datasets = block_on(read_datasets(&sources, layer, Job::unwatched()))?;
    let dataset = Rc::new(
        datasets.pop().filter(|_| datasets.is_empty()).ok_or(Error::input("Inspect one file at a time."))?,
    );
    let (recipe, _) = block_on(default_recipe(std::slice::from_ref(&dataset), Job::unwatched()))?;
    let channels: std::collections::HashMap<_, _> =
        recipe.embedded().into_iter().map(|channel| (&channel.name, channel)).collect();
    let columns = dataset.columns.iter().map(|column| (column, channels.get(&column.name)));
    let labels: Vec<_> = dataset.labels.iter().map(|labels| &labels.title).collect();
    if as_json {
        let columns = columns.map(|(column, channel)| {
            json!({"name": column.name, "marker": column.marker, "embedded": channel.is_some(), "transform": channel.map(|channel| channel.transform)})
        });
        let cytometry = dataset.cytometry();
        print(json!({
            "rows": dataset.rows,
            "columns": columns.collect::<Vec<_>>(),
            "labels": labels,
            "id": dataset.ids.as_ref().map(|ids| &ids.title),
            "layers": dataset.layers,
            "standardised": recipe.standardise,
            "normalised": recipe.counts.is_some(),
            "notes": dataset.notes,
            "fcs_version": cytometry.map(|cytometry| &cytometry.version),
            "spillover": cytometry.and_then(|cytometry| cytometry.spillover.as_ref()),
            "keywords": cytometry.map(|cytometry| &cytometry.keywords.0),
        }));
        return Ok(());
    }
    print(format!(
        "{}: {} rows, {} numeric columns, {} embedded",
        dataset.name(),
        dataset.rows,
        dataset.columns.len(),
        channels.len()
    ));
    for (column, channel) in columns.take(100) {
        let treatment = channel.map_or("not embedded".to_owned(), |channel| channel.transform.to_string());
        print(format!(
            "  {:<24} {:<24} {treatment}",
            column.name,
            column.marker.as_deref().unwrap_or_default()
        ));
    }
    print(format!("Labels: {}\nLayers: {}", names::list(&labels), names::list(&dataset.layers)));
    dataset.notes.iter().for_each(print);
    Ok(())
}

pub fn scores(scores: &Scores, as_json: bool) {
    let mean = scores.measures.iter().sum::<f64>() / 8.0;
    let measures = Scores::MEASURES.into_iter().zip(scores.measures).chain([("avg", mean)]);
    if as_json {
        let mut all = json!({"n": scores.n, "k": scores.k});
        measures.for_each(|(name, value)| all[name] = value.into());
        return print(all);
    }
    print(format!("N = {}, K = {}", scores.n, scores.k));
    measures.for_each(|(name, value)| print(format!("{name:<4} {value:.4}")));
}

pub fn saliency(Saliency { features, saliency, integrated_gradients, .. }: &Saliency, as_json: bool) {
    if as_json {
        return print(
            json!({"features": features, "saliency": saliency.0, "integrated_gradients": integrated_gradients.0}),
        );
    }
    let mut order: Vec<_> = (0..features.len()).collect();
    order.sort_by(|&a, &b| integrated_gradients[b].abs().total_cmp(&integrated_gradients[a].abs()));
    print(format!("{:<24} {:>12} {:>22}", "feature", "saliency", "integrated gradients"));
    order.iter().take(25).for_each(|&at| {
        print(format!("{:<24} {:>+12.4} {:>22.4}", features[at], saliency[at], integrated_gradients[at]))
    });
}

//! The recipe that suits some files, judged by their format, their columns' names and their first rows.

use std::rc::Rc;

use super::sample::find_columns;
use super::{Channel, Recipe, channels, counts};
use crate::io::{Column, Dataset, ImageShape, Kind, names};
use crate::job::Job;
use crate::{Matrix, Result};

/// Columns are in unlike units if one's spread is this many times another's.
const UNLIKE: f64 = 4.0;

/// Also returns sentences about the channels that some files lack.
pub async fn default_recipe(datasets: &[Rc<Dataset>], job: Job<'_>) -> Result<(Recipe, Vec<String>)> {
    let first = &datasets[0];
    let head = first.read(first.chunks().next().unwrap_or_default())?;
    let job = job.phase("Reading", 0.0, 1.0);
    job.checkpoint(0, 1).await?;
    let plain = |embed: &dyn Fn(&Column) -> bool| -> Vec<_> {
        let channel = |column: &Column| Channel {
            name: column.name.clone(),
            marker: column.marker.clone(),
            embed: embed(column),
            origin: column.origin,
            ..Channel::default()
        };
        first.columns.iter().map(channel).collect()
    };
    let mut recipe = Recipe::default();
    match &first.kind {
        Kind::Cytometry(cytometry) => {
            (recipe.channels, recipe.compensation) = channels::defaults(&first.columns, cytometry, &head)
        }
        Kind::Images(shape) => (recipe.channels, recipe.image) = (plain(&|_| true), Some(*shape)),
        Kind::Array => (recipe.channels, recipe.image) = (plain(&|_| true), square_image(&head)),
        Kind::Expression => recipe.channels = plain(&|column| column.marker.is_none()),
        Kind::Table => recipe.channels = table_channels(plain(&|_| true), &head),
    }
    let notes = leave_out_mismatches(&mut recipe, datasets);
    let embedded: Vec<_> = (0..head.columns).filter(|&at| recipe.channels[at].embed).collect();
    let head = Matrix::from_fn(head.rows, embedded.len(), |row, at| head.row(row)[embedded[at]]);
    job.checkpoint(0, 1).await?;
    let is_table = matches!(first.kind, Kind::Table);
    if is_table && let Some(shape) = square_image(&head) {
        recipe.channels.retain(|channel| channel.embed);
        recipe.image = Some(shape);
    } else if matches!(first.kind, Kind::Expression) || is_table && looks_like_gene_counts(&recipe, &head) {
        counts::choose(&mut recipe, datasets, &head, job).await?;
    } else if is_table {
        recipe.standardise = has_unlike_units(&recipe, &head);
    }
    Ok((recipe, notes))
}

/// A channel is embedded only if every file has it.
fn leave_out_mismatches(recipe: &mut Recipe, datasets: &[Rc<Dataset>]) -> Vec<String> {
    let (mut notes, wanted) = (Vec::new(), recipe.embedded().len());
    for dataset in &datasets[1..] {
        let (found, mut causes) = (find_columns(&recipe.channels, &dataset.columns), Vec::new());
        // Files that share little are not one panel, and binding them will say so.
        if 2 * recipe
            .channels
            .iter()
            .zip(&found)
            .filter(|(channel, found)| channel.embed && found.is_ok())
            .count()
            <= wanted
        {
            continue;
        }
        for (channel, found) in recipe.channels.iter_mut().zip(&found) {
            if let (true, Err(cause)) = (channel.embed, found) {
                channel.embed = false;
                causes.push(cause.clone());
            }
        }
        if !causes.is_empty() {
            notes.push(format!(
                "In {}, {}. These are left out for all files.",
                dataset.name(),
                names::list(&causes)
            ));
        }
        let extra = (0..dataset.columns.len()).filter(|&at| !found.contains(&Ok(at)));
        let extra: Vec<_> = extra
            .map(|at| channels::marker(&dataset.columns[at]).unwrap_or(&dataset.columns[at].name))
            .collect();
        if !extra.is_empty() {
            notes.push(format!(
                "{} also has {}, which {} lacks.",
                dataset.name(),
                names::list(&extra),
                datasets[0].name()
            ));
        }
    }
    notes
}

fn column(head: &Matrix, at: usize) -> impl Iterator<Item = f64> + Clone {
    head.iter_rows().map(move |row| f64::from(row[at])).filter(|value| value.is_finite())
}

fn table_channels(mut channels: Vec<Channel>, head: &Matrix) -> Vec<Channel> {
    let exported =
        channels.iter().any(|channel| ["fsca", "eventlength"].contains(&&*names::key(&channel.name)));
    for (at, channel) in channels.iter_mut().enumerate() {
        let (name, values) = (&channel.name, column(head, at));
        let whole = values.clone().all(|value| value.fract() == 0.0);
        let counts_rows =
            head.rows >= 5 && whole && values.clone().zip(values.clone().skip(1)).all(|(a, b)| b == a + 1.0);
        let names_rows = whole && (names::is_id(name) || names::is_label(name))
            || names::key(name) == "id"
            || names::has_word(name, "date timestamp datetime");
        let is_aside = exported && (channels::is_bookkeeping(name) || channels::is_housekeeping(name));
        channel.embed = !(counts_rows && values.count() > 0 || names_rows || names::is_map(name) || is_aside);
    }
    // A table of nothing but coordinates is meant to be read as it is.
    if !channels.iter().any(|channel| channel.embed) {
        channels.iter_mut().for_each(|channel| channel.embed = names::is_map(&channel.name));
    }
    channels
}

/// Pixels are a square number of columns, many of which reach the same top.
fn square_image(head: &Matrix) -> Option<ImageShape> {
    let (side, top) = (head.columns.isqrt(), head.values.iter().fold(0.0_f32, |top, &value| top.max(value)));
    let bright = || {
        (0..head.columns).filter(|&at| column(head, at).any(|value| value >= 0.97 * f64::from(top))).count()
    };
    let is_image = side >= 8
        && side * side == head.columns
        && [1.0, 16.0, 255.0].contains(&top)
        && 3 * bright() > head.columns;
    is_image.then_some(ImageShape { width: side, height: side })
}

fn looks_like_gene_counts(recipe: &Recipe, head: &Matrix) -> bool {
    let zeros = head.values.iter().filter(|&&value| value == 0.0).count();
    let varied = head.values.iter().any(|&value| value > 4.0);
    head.columns >= 100
        && counts::are_counts(head)
        && 3 * zeros > head.values.len()
        && varied
        && !share_a_stem(recipe)
}

/// Whether the columns are called x1, x2, x3 or the like.
fn share_a_stem(recipe: &Recipe) -> bool {
    let stem = |channel: &Channel| channel.name.replace(|letter: char| letter.is_ascii_digit(), "");
    recipe.embedded().windows(2).all(|pair| stem(pair[0]) == stem(pair[1]))
}

fn has_unlike_units(recipe: &Recipe, head: &Matrix) -> bool {
    let deviation = |at: usize| {
        let (values, count) = (column(head, at), column(head, at).count() as f64);
        let mean = values.clone().sum::<f64>() / count;
        (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt()
    };
    let deviations = (0..head.columns).map(deviation).filter(|&deviation| deviation > 0.0);
    let (least, most) =
        deviations.fold((f64::MAX, 0.0_f64), |(least, most), own| (least.min(own), most.max(own)));
    let named =
        |word: &str| recipe.embedded().iter().filter(|channel| names::has_word(&channel.name, word)).count();
    let logarithmic = head.values.iter().all(|value| value.abs() < 16.0 || value.is_nan());
    let transformed_markers = logarithmic && (named("cd") >= 2 || head.columns >= 30);
    most > UNLIKE * least && !transformed_markers && named("pc pca") < head.columns
}

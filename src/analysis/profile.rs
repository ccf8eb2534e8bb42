//! What sets each group of rows apart, and how much of each file it makes up.

use serde::Serialize;

use crate::io::Labels;
use crate::job::Job;
use crate::prep::Prepared;
use crate::random::Random;
use crate::{Error, Result, statistics};

const MOST_GROUPS: usize = 300;
const SAMPLE_VALUES: usize = 10_000_000;
const MOST_ROWS_PER_GROUP: usize = 5000;
/// Of wider data, only the groups' top features are listed.
const MOST_FEATURES: usize = 60;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Profile {
    pub features: Vec<String>,
    pub groups: Vec<Group>,
    pub files: Vec<(String, usize)>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Group {
    pub name: String,
    /// Its rows in each file.
    pub counts: Vec<usize>,
    pub medians: Vec<f32>,
    /// Its mean less that of all other rows, in standard deviations of all rows.
    pub contrasts: Vec<f32>,
    /// The features of the highest contrast.
    pub markers: Vec<String>,
}

/// For each group, and last for the rows in none, its rows in each file.
pub fn counts(data: &Prepared, groups: &Labels) -> Vec<Vec<usize>> {
    let mut counts = vec![vec![0; data.samples.len()]; groups.names.len() + 1];
    let files = (0..data.samples.len()).flat_map(|sample| data.rows_of(sample).map(move |_| sample));
    files
        .zip(&groups.codes)
        .for_each(|(sample, &code)| counts[(code as usize).min(groups.names.len())][sample] += 1);
    counts
}

/// Medians and contrasts come from a seeded sample of each group.
pub async fn profile(data: &Prepared, groups: &Labels, job: Job<'_>) -> Result<Profile> {
    let (named, channels, titles) =
        (groups.names.len(), data.recipe.embedded(), data.recipe.embedded_titles());
    if named > MOST_GROUPS {
        return Err(Error::input(format!(
            "{} has {named} groups. At most {MOST_GROUPS} can be compared.",
            groups.title
        )));
    }
    let counts = counts(data, groups);
    let sizes: Vec<usize> = counts.iter().map(|counts| counts.iter().sum()).collect();
    let quota = (SAMPLE_VALUES / channels.len().max(1) / (named + 1)).clamp(20, MOST_ROWS_PER_GROUP);
    let (mut random, group_of) =
        (Random::new(0, "profile"), |row: u32| (groups.codes[row as usize] as usize).min(named));
    let rows: Vec<_> =
        (0..data.rows() as u32).filter(|&row| random.below(sizes[group_of(row)]) < quota).collect();
    let values = data.gather(Some(&rows), &channels, job.part(0.0, 0.9)).await?;
    let mut members = vec![Vec::new(); named + 1];
    rows.iter().enumerate().for_each(|(at, &row)| members[group_of(row)].push(at));

    let (mut medians, mut contrasts) = (vec![Vec::new(); named], vec![Vec::new(); named]);
    for feature in 0..channels.len() {
        job.part(0.9, 1.0).checkpoint(feature, channels.len()).await?;
        let own = |members: &Vec<usize>| {
            members.iter().map(|&at| values.row(at)[feature]).filter(|value| value.is_finite()).collect()
        };
        let mut lists: Vec<Vec<f32>> = members.iter().map(own).collect();
        let mean_of = |list: &[f32], term: &dyn Fn(f64) -> f64| {
            list.iter().map(|&value| term(value.into())).sum::<f64>() / list.len().max(1) as f64
        };
        let overall = |term: &dyn Fn(f64) -> f64| {
            lists.iter().zip(&sizes).map(|(list, &size)| mean_of(list, term) * size as f64).sum::<f64>()
                / data.rows() as f64
        };
        let mean = overall(&|value| value);
        let spread = overall(&|value| (value - mean).powi(2)).sqrt().max(1e-30);
        for group in 0..named {
            let others = (1.0 - sizes[group] as f64 / data.rows() as f64).max(1e-9);
            contrasts[group].push((mean_of(&lists[group], &|value| value - mean) / others / spread) as f32);
            let median = statistics::quantile(&mut lists[group], 0.5);
            medians[group].push(if median.is_nan() { 0.0 } else { median });
        }
    }
    let ranked = |contrasts: &Vec<f32>| {
        let mut order: Vec<_> = (0..contrasts.len()).collect();
        order.sort_by(|&a, &b| contrasts[b].total_cmp(&contrasts[a]));
        order
    };
    let rankings: Vec<_> = contrasts.iter().map(ranked).collect();
    let mut shown: Vec<_> = (0..channels.len()).collect();
    if shown.len() > MOST_FEATURES {
        let mut seen = std::collections::HashSet::new();
        let tops =
            rankings.iter().flat_map(|order| order.iter().take((MOST_FEATURES / named).max(1)).copied());
        shown = tops.filter(|&feature| seen.insert(feature)).collect();
    }
    let pick = |values: &[f32]| shown.iter().map(|&feature| values[feature]).collect();
    let group = |at: usize| Group {
        name: groups.names[at].clone(),
        counts: counts[at].clone(),
        medians: pick(&medians[at]),
        contrasts: pick(&contrasts[at]),
        markers: rankings[at]
            .iter()
            .take(2)
            .filter(|&&top| contrasts[at][top] > 0.3)
            .map(|&top| titles[top].clone())
            .collect(),
    };
    Ok(Profile {
        features: shown.iter().map(|&feature| titles[feature].clone()).collect(),
        groups: (0..named).map(group).collect(),
        files: data.samples.iter().map(|sample| (sample.dataset.name().to_owned(), sample.rows())).collect(),
    })
}

//! Single-cell defaults: which cells and genes to keep, and whether to normalise. One sparse pass decides.

use std::rc::Rc;

use super::sample::find_columns;
use super::{Counts, Recipe};
use crate::io::Dataset;
use crate::job::Job;
use crate::{Matrix, Result};

const VARIABLE_GENES: usize = 2000;
const FEWEST_CELLS: f64 = 3.0;
/// Genes are compared with this many others of like mean.
const BIN_GENES: usize = 400;

pub(super) fn are_counts(head: &Matrix) -> bool {
    head.values.iter().all(|value| *value >= 0.0 && value.fract() == 0.0 || value.is_nan())
}

/// A gene's cells, and the sums of its values and their squares.
#[derive(Clone, Copy, Default)]
struct Moments([f64; 3]);

pub(super) async fn choose(
    recipe: &mut Recipe,
    datasets: &[Rc<Dataset>],
    head: &Matrix,
    job: Job<'_>,
) -> Result<()> {
    let raw = are_counts(head);
    // A whole transcriptome has empty droplets to leave out; a chosen panel does not.
    let fewest_genes = if recipe.channels.len() >= 10_000 { 200 } else { 1 };
    let (mut genes, mut totals) = (vec![Moments::default(); recipe.channels.len()], Vec::new());
    let (mut done, all) = (0, datasets.iter().map(|dataset| dataset.rows).sum());
    for dataset in datasets {
        let (counted, mut detected) = (super::sample::gene_columns(dataset), Vec::new());
        let mut gene_of = vec![None; dataset.columns.len()];
        for (gene, column) in find_columns(&recipe.channels, &dataset.columns).into_iter().enumerate() {
            column
                .into_iter()
                .filter(|&column| counted[column])
                .for_each(|column| gene_of[column] = Some(gene as u32));
        }
        for chunk in dataset.chunks() {
            let cells = dataset.read_sparse(chunk)?;
            for cell in 0..cells.rows() {
                let (count, total) = tally(cells.row(cell), &counted);
                if !raw || count as usize >= fewest_genes {
                    add_cell(&mut genes, &gene_of, cells.row(cell), if raw { total } else { 1.0 });
                    totals.push(total);
                }
                detected.push(count);
            }
            done += cells.rows();
            job.phase("Choosing genes", 0.0, 1.0).checkpoint(done, all).await?;
        }
        dataset.detected.set(detected).ok();
    }
    if raw {
        totals.sort_by(f32::total_cmp);
        let middle =
            [totals.len().saturating_sub(1) / 2, totals.len() / 2].map(|at| *totals.get(at).unwrap_or(&1.0));
        recipe.counts = Some(Counts { total: middle[0].midpoint(middle[1]), fewest_genes });
    }
    let seen =
        (0..genes.len()).filter(|&gene| recipe.channels[gene].embed && genes[gene].0[0] >= FEWEST_CELLS);
    let seen: Vec<_> = seen.collect();
    if !seen.is_empty() {
        let chosen = most_variable(seen, &genes, totals.len() as f64);
        recipe.channels = chosen.into_iter().map(|gene| recipe.channels[gene].clone()).collect();
    }
    Ok(())
}

/// How many genes a cell has, and the sum of their counts.
#[inline(never)]
pub(super) fn tally(entries: impl Iterator<Item = (usize, f32)>, genes: &[bool]) -> (u32, f32) {
    let counted = entries.filter(|&(column, value)| genes[column] & (value > 0.0));
    counted.fold((0, 0.0), |(count, total), (_, value)| (count + 1, total + value))
}

#[inline(never)]
fn add_cell(
    genes: &mut [Moments],
    gene_of: &[Option<u32>],
    entries: impl Iterator<Item = (usize, f32)>,
    divisor: f32,
) {
    for (column, value) in entries.filter(|&(_, value)| value != 0.0 && value.is_finite()) {
        if let Some(gene) = gene_of[column] {
            let (Moments([cells, sum, square]), value) =
                (&mut genes[gene as usize], f64::from(value / divisor));
            (*cells, *sum, *square) = (*cells + 1.0, *sum + value, *square + value * value);
        }
    }
}

/// Seurat's rule: a gene's dispersion, as a z-score among the genes of like mean.
fn most_variable(mut candidates: Vec<usize>, genes: &[Moments], cells: f64) -> Vec<usize> {
    let mean = |gene: usize| genes[gene].0[1] / cells;
    let dispersion = |gene: usize| {
        ((genes[gene].0[2] / cells - mean(gene).powi(2)).max(1e-30) / mean(gene).abs().max(1e-30)).ln()
    };
    candidates.sort_by(|&a, &b| mean(a).total_cmp(&mean(b)));
    let mut scored = Vec::new();
    for bin in candidates.chunks(candidates.len().div_ceil(candidates.len().div_ceil(BIN_GENES))) {
        let centre = bin.iter().map(|&gene| dispersion(gene)).sum::<f64>() / bin.len() as f64;
        let spread = (bin.iter().map(|&gene| (dispersion(gene) - centre).powi(2)).sum::<f64>()
            / bin.len() as f64)
            .sqrt();
        scored.extend(bin.iter().map(|&gene| ((dispersion(gene) - centre) / spread.max(1e-9), gene)));
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut chosen: Vec<_> = scored.iter().take(VARIABLE_GENES).map(|&(_, gene)| gene).collect();
    chosen.sort_unstable();
    chosen
}

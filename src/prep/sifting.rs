//! Decides which rows of [`Prepared`] files are kept: it applies the gates, and leaves out cells with too few genes.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::counts::tally;
use super::values::Wanted;
use super::{Prepared, Sample, gates};
use crate::Result;
use crate::io::Labels;
use crate::job::Job;
use crate::methods::UNLABELLED;
use crate::pool::{self, Errand, Line, Pool};

/// A sample's number, and a run of its file's rows.
type Part = (usize, Range<usize>);

#[derive(Clone, Serialize, Deserialize)]
struct Sifted {
    #[serde(with = "pool::raw")]
    kept: Vec<u32>,
    /// For each row, the last of the final gates that it passes.
    #[serde(with = "pool::raw")]
    codes: Vec<u32>,
    /// How many rows pass each gate.
    counts: Vec<usize>,
}

impl Prepared {
    pub(super) async fn sift(&mut self, job: Job<'_>) -> Result<()> {
        let gates = &self.recipe.gates;
        if gates.is_empty() && self.recipe.counts.is_none() {
            return Ok(());
        }
        let (mut pool, files) = (Pool::new(job, self.chunk_count()), self.files_to_share());
        let must_read =
            !gates.is_empty() || self.inputs.datasets.iter().any(|own| own.detected.get().is_none());
        if must_read && !files.is_empty() {
            pool.hire(Errand::Sift, &files, || self.recipe.to_json());
        }
        let none = Sifted { kept: Vec::new(), codes: Vec::new(), counts: vec![0; gates.len()] };
        let mut all = vec![none; self.samples.len()];
        let add = async |(sample, _): Part, part: Sifted| {
            let Sifted { kept, codes, counts } = &mut all[sample];
            kept.extend(part.kept);
            codes.extend(part.codes);
            counts.iter_mut().zip(part.counts).for_each(|(sum, count)| *sum += count);
            Ok(())
        };
        pool.run(self.spans(), async |part| self.sift_part(part), add).await?;

        let names: Vec<_> = gates::leaves(gates).into_iter().map(|gate| gates[gate].name.clone()).collect();
        for (sample, Sifted { kept, codes, counts }) in self.samples.iter_mut().zip(all) {
            sample.gate_labels =
                (!names.is_empty()).then(|| Labels { title: "Gate".to_owned(), names: names.clone(), codes });
            (sample.kept, sample.gate_counts) = ((kept.len() < sample.dataset.rows).then_some(kept), counts);
        }
        Ok(())
    }

    /// A helper's side of the sifting.
    pub async fn assist_in_sifting(&self, line: &dyn Line) -> Option<()> {
        pool::serve(line, async |part| self.sift_part(part)).await
    }

    fn sift_part(&self, (sample, span): &Part) -> Result<Sifted> {
        let (sample, gates) = (&self.samples[*sample], &self.recipe.gates);
        let rows: Vec<_> = (span.start as u32..span.end as u32).collect();
        let passed = if gates.is_empty() {
            Vec::new()
        } else {
            gates::apply(gates, &sample.read(span.clone(), &rows, &self.gate_axes(sample)?)?)
        };
        let filter = gates.iter().position(|gate| Some(&gate.name) == self.recipe.filter.as_ref());
        let (has_genes, leaves) = (has_genes(sample, span.clone())?, gates::leaves(gates));
        let is_kept = |&at: &usize| has_genes[at] && filter.is_none_or(|gate| passed[gate][at]);
        let code = |at: usize| leaves.iter().rposition(|&gate| passed[gate][at]);
        Ok(Sifted {
            kept: (0..rows.len()).filter(is_kept).map(|at| rows[at]).collect(),
            codes: (0..rows.len()).map(|at| code(at).map_or(UNLABELLED, |leaf| leaf as u32)).collect(),
            counts: passed.iter().map(|rows| rows.iter().filter(|&&passes| passes).count()).collect(),
        })
    }

    /// Each gate's x and y in turn.
    fn gate_axes(&self, sample: &Sample) -> Result<Vec<Wanted>> {
        let axes = self.recipe.gates.iter().flat_map(|gate| [(gate, &gate.x), (gate, &gate.y)]);
        let wanted = axes.map(|(gate, axis)| {
            let channel =
                self.recipe.find(&axis.channel).filter(|&channel| sample.columns[channel].is_some());
            let channel = channel.ok_or_else(|| {
                let cause =
                    format!("it has no channel {}, which the gate \"{}\" needs.", axis.channel, gate.name);
                sample.dataset.source.error(cause)
            })?;
            let origin = self.recipe.channels[channel].origin;
            Ok(Wanted { column: sample.columns[channel], transform: axis.transform, origin })
        });
        wanted.collect()
    }
}

/// Whether each row has enough genes, which any row has that is not a cell's counts.
fn has_genes(sample: &Sample, span: Range<usize>) -> Result<Vec<bool>> {
    let Some((counts, genes)) = &sample.counts else { return Ok(vec![true; span.len()]) };
    let is_enough = |detected: u32| detected as usize >= counts.fewest_genes;
    if let Some(known) = sample.dataset.detected.get() {
        return Ok(known[span].iter().copied().map(is_enough).collect());
    }
    let cells = sample.dataset.read_sparse(span)?;
    Ok((0..cells.rows()).map(|at| is_enough(tally(cells.row(at), genes).0)).collect())
}

//! The tasks that judge a map: its quality and its saliency.

use std::rc::Rc;

use super::run::Run;
use super::{Engine, Field, Reply, Saliency, Scores, Selection};
use crate::analysis::quality;
use crate::analysis::saliency::{Attribution, explain};
use crate::graph::Cache;
use crate::io::names;
use crate::job::Job;
use crate::methods::Mapper;
use crate::random::Random;
use crate::{Bulk, Error, Matrix, Result};

const MOST_MODELS: usize = 20;
const EXPLAINING: &str = "Explaining";
/// Rows of a group that start a path, and rows among which the target is sought.
const STARTS: usize = 48;
const TARGETS: usize = 400;
const PAIR_STARTS: usize = 12;
const MOST_CLASSES: usize = 12;

fn members(codes: &[u32], code: usize, most: usize) -> Vec<u32> {
    let all: Vec<_> = (0..codes.len() as u32).filter(|&row| codes[row as usize] as usize == code).collect();
    Random::new(0, "members").sample(all.len(), most).into_iter().map(|at| all[at]).collect()
}

impl Run {
    async fn selected(&self, selection: &Selection, most: usize, job: Job<'_>) -> Result<Matrix> {
        let data = &self.data()?.prepared;
        let rows = match selection {
            Selection::Row(row) => Vec::from_iter(Some(*row).filter(|&row| (row as usize) < data.rows())),
            Selection::Category { field, name } => {
                let labels = self.labels(field)?;
                let code = labels.names.iter().position(|own| own == name);
                let code = code.or(labels.names.iter().position(|own| own.eq_ignore_ascii_case(name)));
                let missing = Error::input(format!(
                    "There is no group \"{name}\". The groups are: {}.",
                    names::list(&labels.names)
                ));
                members(&labels.codes, code.ok_or(missing)?, most)
            }
        };
        data.gather_embedded(&rows, job.phase(EXPLAINING, 0.0, 0.0)).await
    }

    /// Chains the attributions through the recipe's scaling, so that they speak of the user's columns.
    fn saliency(&self, attributions: &[Attribution]) -> Result<Saliency> {
        let recipe = &self.model()?.about.recipe;
        let factors: Vec<_> =
            recipe.embedded().iter().map(|channel| recipe.scaling(channel).0 as f32).collect();
        Ok(Saliency {
            features: recipe.embedded_titles(),
            image: recipe.image.filter(|_| factors.len() == recipe.channels.len()),
            saliency: attributions
                .iter()
                .flat_map(|own| own.saliency.iter().zip(&factors))
                .map(|(value, factor)| value * factor)
                .collect(),
            changes: attributions
                .iter()
                .flat_map(|own| own.changes.iter().zip(&factors))
                .map(|(value, factor)| value / factor)
                .collect(),
            integrated_gradients: attributions
                .iter()
                .flat_map(|own| own.integrated_gradients.iter().copied())
                .collect(),
        })
    }
}

impl Engine {
    pub(super) async fn score(
        &self,
        run: &Run,
        k: usize,
        sample: Option<usize>,
        job: Job<'_>,
    ) -> Result<Reply> {
        let data = &run.data()?.prepared;
        let n = sample.unwrap_or(usize::MAX).min(data.rows());
        quality::check_size(n, k)?;
        let (rows, job) = (quality::sample_rows(data.rows(), n), job.phase("Scoring", 0.0, 1.0));
        let values = data.gather_embedded(&rows, job.part(0.0, 0.05)).await?;
        let map = Matrix::from_fn(n, 2, |at, axis| run.placement.positions[rows[at] as usize][axis]);
        let quality = quality::score(&self.device(), &values, &map, k, job.part(0.05, 1.0)).await?;
        Ok(Reply::Scores(Box::new(Scores {
            n,
            k,
            measures: quality.measures,
            rows: Bulk(rows),
            trustworthiness: Bulk(quality.trustworthiness),
            continuity: Bulk(quality.continuity),
            edges: quality.edges,
            coranking: Bulk(quality.coranking),
            rnx: quality.rnx,
        })))
    }

    /// The networks beyond the run's own, trained if they are not there yet, and the rest of the job.
    async fn ensemble<'a>(
        &self,
        run: &Run,
        models: usize,
        job: Job<'a>,
    ) -> Result<(Vec<Rc<Mapper>>, Job<'a>)> {
        if !(1..=MOST_MODELS).contains(&models) {
            return Err(Error::input(format!(
                "An ensemble has from 1 to {MOST_MODELS} models, not {models}."
            )));
        }
        let have = run.ensemble.borrow().len() + 1;
        let wanted = if run.model()?.mapper.encoder().is_some() { models.saturating_sub(have) } else { 0 };
        if wanted > 0 {
            let (data, mut cache) = (&run.data()?.prepared, Cache::default());
            let rows = data.fitted_rows();
            let matrix = data.gather_embedded(&rows, job.phase(EXPLAINING, 0.0, 0.0)).await?;
            for at in 0..wanted {
                let job = job.part(0.9 * at as f32 / wanted as f32, 0.9 * (at + 1) as f32 / wanted as f32);
                let mapper = self.refit(run, &mut cache, &rows, &matrix, (have + at) as u32, job).await?;
                run.ensemble.borrow_mut().push(Rc::new(mapper));
            }
        }
        let others = run.ensemble.borrow().iter().take(models - 1).cloned().collect();
        Ok((others, job.phase(EXPLAINING, if wanted > 0 { 0.9 } else { 0.0 }, 1.0)))
    }

    pub(super) async fn explain(
        &self,
        run: &Run,
        from: &Selection,
        to: &Selection,
        models: usize,
        job: Job<'_>,
    ) -> Result<Reply> {
        let (from, to) = (run.selected(from, STARTS, job).await?, run.selected(to, TARGETS, job).await?);
        let (others, job) = self.ensemble(run, models, job).await?;
        let mappers: Vec<_> =
            std::iter::once(&run.model()?.mapper).chain(others.iter().map(Rc::as_ref)).collect();
        Ok(Reply::Saliency(run.saliency(&[explain(&mappers, &from, &to, job).await?])?))
    }

    pub(super) async fn explain_pairs(
        &self,
        run: &Run,
        field: &Field,
        models: usize,
        job: Job<'_>,
    ) -> Result<Reply> {
        let (labels, data) = (run.labels(field)?, &run.data()?.prepared);
        let mut sizes = vec![0_usize; labels.names.len()];
        labels
            .codes
            .iter()
            .for_each(|&code| sizes.get_mut(code as usize).into_iter().for_each(|size| *size += 1));
        let mut classes: Vec<_> = (0..sizes.len()).filter(|&class| sizes[class] > 0).collect();
        classes.sort_by_key(|&class| std::cmp::Reverse(sizes[class]));
        classes.truncate(MOST_CLASSES);
        classes.sort_unstable();
        // All classes are read in one pass over the files.
        let mut rows: Vec<_> =
            classes.iter().flat_map(|&class| members(&labels.codes, class, TARGETS / 4)).collect();
        rows.sort_unstable();
        let values = data.gather_embedded(&rows, job.phase(EXPLAINING, 0.0, 0.0)).await?;
        let of_class = |&class: &usize| {
            values
                .select_rows((0..rows.len()).filter(|&at| labels.codes[rows[at] as usize] as usize == class))
        };
        let groups: Vec<_> = classes.iter().map(of_class).collect();
        let (others, job) = self.ensemble(run, models, job).await?;
        let mappers: Vec<_> =
            std::iter::once(&run.model()?.mapper).chain(others.iter().map(Rc::as_ref)).collect();
        let (mut pairs, all) = (Vec::new(), (groups.len() * groups.len()) as f32);
        for (a, from) in groups.iter().enumerate() {
            let from = from.select_rows((0..from.rows).step_by(from.rows.div_ceil(PAIR_STARTS)));
            for (b, to) in groups.iter().enumerate() {
                let job = job.part(pairs.len() as f32 / all, (pairs.len() + 1) as f32 / all);
                pairs.push(if a == b {
                    Attribution::zeros(to.columns)
                } else {
                    explain(&mappers, &from, to, job).await?
                });
            }
        }
        Ok(Reply::ClassPairs {
            classes: classes.iter().map(|&class| labels.names[class].clone()).collect(),
            pairs: run.saliency(&pairs)?,
        })
    }
}

//! Places all rows of some files on a map. In a browser, other workers take some of the files.

use super::{Engine, Placed};
use crate::job::Job;
use crate::methods::{Mapper, Placement};
use crate::model::Model;
use crate::prep::Prepared;
use crate::{Bulk, Matrix, Result};

const PART_VALUES: usize = 1 << 20;
/// With fewer rows, starting a worker takes longer than the work.
const FEWEST_ROWS_TO_SHARE: usize = 200_000;

impl Engine {
    pub(super) async fn place_matrix(
        &self,
        mapper: &Mapper,
        rows: &Matrix,
        job: Job<'_>,
    ) -> Result<Placement> {
        let (mut all, size) = (Placement::default(), (PART_VALUES / rows.columns.max(64)).max(256));
        for start in (0..rows.rows).step_by(size) {
            job.checkpoint(start, rows.rows).await?;
            all.append(
                mapper
                    .place(
                        &self.device(),
                        &rows.select_rows(start..rows.rows.min(start + size)),
                        Job::unwatched(),
                    )
                    .await?,
            );
        }
        Ok(all)
    }

    /// Also returns how many values were missing.
    ///
    /// The engine works from the first file on, and its helpers from the last. It never waits for them, so one that
    /// is slow or dies costs nothing.
    pub(super) async fn place_files(
        &self,
        model: &Model,
        data: &Prepared,
        job: Job<'_>,
    ) -> Result<(Placement, usize)> {
        // Other formats take longer to open again than to place.
        let divides =
            data.samples.len() > 1 && data.samples.iter().all(|sample| sample.dataset.cytometry().is_some());
        let files: Vec<_> = data.samples.iter().map(|sample| &sample.dataset.source).collect();
        let is_worth_it = divides && data.rows() >= FEWEST_ROWS_TO_SHARE && !self.device().is_gpu();
        let helpers = is_worth_it.then(|| self.watch.shell.share(model, &files)).flatten();

        let (mut all, mut missing) = (Placement::default(), 0);
        all.positions.reserve_exact(data.rows());
        for file in 0..files.len() {
            let (mut own, mut filled) = (Placement::default(), 0);
            for chunk in data.chunks_of(file) {
                job.checkpoint(chunk.rows.start, data.rows()).await?;
                if let Some(placed) = helpers.as_ref().and_then(|helpers| helpers.take(file)) {
                    (own, filled) = placed.into_parts();
                    break;
                }
                let (rows, count) = data.embedded(&chunk)?;
                own.append(model.mapper.place(&self.device(), &rows, Job::unwatched()).await?);
                filled += count;
            }
            all.append(own);
            missing += filled;
        }
        Ok((all, missing))
    }
}

impl Placed {
    pub(super) fn new((placement, missing): (Placement, usize)) -> Self {
        Self {
            positions: Bulk(placement.positions.into_flattened()),
            clusters: Bulk(placement.clusters),
            unfamiliar: placement.unfamiliar.into_iter().map(u8::from).collect(),
            missing,
        }
    }

    fn into_parts(self) -> (Placement, usize) {
        let unfamiliar = self.unfamiliar.iter().map(|&flag| flag != 0).collect();
        (
            Placement {
                positions: self.positions.as_chunks().0.to_vec(),
                clusters: self.clusters.0,
                unfamiliar,
            },
            self.missing,
        )
    }
}

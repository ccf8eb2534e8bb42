//! Places all rows of some files on a map.

use serde::{Deserialize, Serialize};

use super::Engine;
use crate::compute::Device;
use crate::io::Source;
use crate::job::{Job, Within};
use crate::methods::{Mapper, Placement};
use crate::model::Model;
use crate::pool::{self, Errand, Line, Pool, Raw};
use crate::prep::{Chunk, Prepared};
use crate::{Matrix, Result};

#[derive(Serialize, Deserialize)]
struct Part {
    chunk: Chunk,
    /// What [`Prepared::embedded`] gives, if a helper cannot read that itself.
    rows: Option<(Matrix, usize)>,
}

impl Part {
    async fn place(&self, mapper: &Mapper, data: &Prepared, job: Job<'_>) -> Result<(Placement, usize)> {
        let (rows, missing) = match &self.rows {
            Some(given) => given,
            None => &data.embedded(&self.chunk)?,
        };
        Ok((mapper.place(&Device::cpu(), rows, job).await?, *missing))
    }
}

pub(super) async fn assist(line: &dyn Line, model: Vec<u8>, data: &Prepared) -> Option<()> {
    let (model, _) = Model::read(&Source::new("model", model)).ok()?;
    pool::serve(line, async |part: &Part| part.place(&model.mapper, data, Job::unwatched()).await).await
}

impl Engine {
    /// Hands each chunk's placement to `take`, in order, and returns how many values were missing.
    pub(super) async fn place_chunks(
        &self,
        model: &Model,
        data: &Prepared,
        job: Job<'_>,
        mut take: impl FnMut(Chunk, Placement) -> Result<()>,
    ) -> Result<usize> {
        let (device, mut missing) = (self.device(), 0);
        let within = Within(job);
        if device.is_gpu() {
            let place = async |chunk, mut rows| {
                missing += data.recipe.finish(&mut rows);
                take(chunk, model.mapper.place(&device, &rows, Job::new(&within)).await?)
            };
            data.read_chunks(None, &data.recipe.embedded(), job, place).await?;
            return Ok(missing);
        }
        let (files, mut pool) = (data.files_to_share(), Pool::new(job, data.chunk_count()));
        pool.hire(Errand::Place, &files, || (data.recipe.to_json(), Raw(model.to_bytes(&[]))));
        // A chunk that cannot be read goes without its rows, and fails in its turn.
        let parts = data.chunks().map(|chunk| Part {
            rows: files.is_empty().then(|| data.embedded(&chunk).ok()).flatten(),
            chunk,
        });
        let work = async |part: &Part| part.place(&model.mapper, data, Job::new(&within)).await;
        pool.run(parts, work, async |part, (placement, filled)| {
            missing += filled;
            take(part.chunk, placement)
        })
        .await?;
        Ok(missing)
    }

    /// Also returns how many values were missing.
    pub(super) async fn place_files(
        &self,
        model: &Model,
        data: &Prepared,
        job: Job<'_>,
    ) -> Result<(Placement, usize)> {
        let mut all = Placement::default();
        all.positions.reserve_exact(data.rows());
        let keep = |_, placement| {
            all.append(placement);
            Ok(())
        };
        let missing = self.place_chunks(model, data, job, keep).await?;
        Ok((all, missing))
    }
}

//! What a helper in the [`pool`] does for the engine.

use std::rc::Rc;

use super::{placing, read_datasets};
use crate::analysis::quality;
use crate::io::{self, Source};
use crate::job::Job;
use crate::pool::{self, Errand, Line};
use crate::prep::{Prepared, Recipe};
use crate::{graph, methods};

/// Serves one errand, until its line closes.
pub async fn assist(line: &dyn Line, files: &[Source]) -> Option<()> {
    match pool::receive(line).await? {
        Errand::ParseTable => io::assist_with_table(line).await,
        Errand::ParseEntries => io::assist_with_entries(line).await,
        Errand::Search => graph::assist(line).await,
        Errand::TrainInDuet => methods::assist_in_duet(line).await,
        Errand::TrainOnHalf => methods::assist_with_half(line).await,
        Errand::Score => quality::assist(line).await,
        Errand::Sift => {
            reopen(&pool::receive::<String>(line).await?, files).await?.assist_in_sifting(line).await
        }
        Errand::Read => {
            let (recipe, channels): (String, Vec<usize>) = pool::receive(line).await?;
            reopen(&recipe, files).await?.assist(line, &channels).await
        }
        Errand::Place => {
            let (recipe, model): (String, pool::Raw<u8>) = pool::receive(line).await?;
            placing::assist(line, model.0, &reopen(&recipe, files).await?).await
        }
    }
}

async fn reopen(recipe: &str, files: &[Source]) -> Option<Prepared> {
    let recipe: Recipe = serde_json::from_str(recipe).ok()?;
    let datasets = read_datasets(files, recipe.layer.as_deref(), Job::unwatched()).await.ok()?;
    Prepared::ungated(datasets.into_iter().map(Rc::new).collect(), recipe).ok()
}

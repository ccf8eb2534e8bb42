//! Divides work among helpers that share no memory with the engine, as a browser's workers do.
//!
//! A helper gets a brief, and then parts to answer. The engine works through parts too, and what a helper has
//! not answered in time, the engine does itself. So a slow, failing or dead helper changes no result.

use std::collections::VecDeque;
use std::future::Future;
use std::pin::Pin;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use web_time::Instant;

use crate::Result;
use crate::io::Source;
use crate::job::Job;

/// With fewer parts, the work is done before a helper is ready.
const FEWEST_PARTS: usize = 5;
/// Parts that a helper holds, so that it has work while the engine is busy with its own.
const PARTS_HELD: usize = 3;
/// For all copies of a brief together.
const MOST_BRIEF_BYTES: usize = 1 << 28;

/// One end of a connection between the engine and a helper. Dropping it closes both.
pub trait Line {
    fn send(&self, message: &[u8]);
    /// The next message, if it has arrived.
    fn take(&self) -> Option<Vec<u8>>;
    /// The next message, or `None` once the line is closed or patience has run out.
    fn wait(&self, patience: Option<Duration>) -> Pin<Box<dyn Future<Output = Option<Vec<u8>>> + '_>>;
}

/// The first message on a line. `engine::assist` says who serves each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Errand {
    ParseTable,
    ParseEntries,
    Sift,
    Read,
    Place,
    Search,
    TrainInDuet,
    TrainOnHalf,
    Score,
}

struct Helper {
    line: Box<dyn Line>,
    is_ready: bool,
    /// The numbers of its unanswered parts.
    held: VecDeque<usize>,
}

/// Work in `parts` parts, each of a few dozen milliseconds.
pub struct Pool<'a> {
    job: Job<'a>,
    parts: usize,
    most_helpers: usize,
    helpers: Vec<Helper>,
}

impl<'a> Pool<'a> {
    pub fn new(job: Job<'a>, parts: usize) -> Self {
        Self {
            job,
            parts,
            most_helpers: if parts < FEWEST_PARTS { 0 } else { parts / 2 },
            helpers: Vec::new(),
        }
    }

    /// For [`Self::run_both`].
    pub fn for_two(job: Job<'a>) -> Self {
        Self { most_helpers: 1, ..Self::new(job, 2) }
    }

    /// Takes on helpers if there are any and the work is worth it. Each may read `files`.
    pub fn hire<Brief: Serialize>(
        &mut self,
        errand: Errand,
        files: &[&Source],
        brief: impl FnOnce() -> Brief,
    ) {
        let mut lines =
            if self.most_helpers == 0 { Vec::new() } else { self.job.monitor.hire(self.most_helpers, files) };
        if lines.is_empty() {
            return;
        }
        let brief = encode(&brief());
        lines.truncate(MOST_BRIEF_BYTES / brief.len().max(1));
        for line in lines {
            line.send(&encode(&errand));
            line.send(&brief);
            self.helpers.push(Helper { line, is_ready: false, held: VecDeque::new() });
        }
    }

    /// Two parts of one size. The engine waits for the helper no longer than the second part would take itself.
    pub async fn run_both<Part: Serialize, Outcome: DeserializeOwned>(
        &mut self,
        [first, second]: [Part; 2],
        mut work: impl FnMut(&Part) -> Outcome,
    ) -> [Outcome; 2] {
        // A helper is ready again once its late answer has come.
        let helper = self
            .helpers
            .first_mut()
            .and_then(|helper| (helper.is_ready || helper.line.take().is_some()).then_some(helper));
        helper.iter().for_each(|helper| helper.line.send(&encode(&second)));
        let (start, own) = (Instant::now(), work(&first));
        let Some(helper) = helper else { return [own, work(&second)] };
        let answer = helper.line.wait(Some(start.elapsed())).await;
        helper.is_ready = answer.is_some();
        [own, answer.and_then(|answer| decode(&answer)?).unwrap_or_else(|| work(&second))]
    }

    /// Hands each part with its outcome to `take`, in order. `work` is what the helpers do.
    pub async fn run<Part: Serialize, Outcome: DeserializeOwned>(
        mut self,
        parts: impl IntoIterator<Item = Part>,
        work: impl AsyncFn(&Part) -> Result<Outcome>,
        mut take: impl AsyncFnMut(Part, Outcome) -> Result<()>,
    ) -> Result<()> {
        let (mut parts, room) = (parts.into_iter().fuse(), 2 * PARTS_HELD * (self.helpers.len() + 1));
        // The parts from number `taken` on that have been begun.
        let (mut begun, mut taken) = (VecDeque::<(Part, Option<Result<Outcome>>)>::new(), 0);
        loop {
            self.job.checkpoint(taken, self.parts).await?;
            for helper in &mut self.helpers {
                while let Some(answer) = helper.line.take() {
                    helper.is_ready = true;
                    let slot =
                        helper.held.pop_front().and_then(|part| begun.get_mut(part.checked_sub(taken)?));
                    if let Some((_, outcome @ None)) = slot {
                        *outcome = decode::<Option<Outcome>>(&answer).flatten().map(Ok);
                    }
                }
                while helper.is_ready && helper.held.len() < PARTS_HELD && begun.len() < room {
                    let Some(part) = parts.next() else { break };
                    helper.line.send(&encode(&part));
                    helper.held.push_back(taken + begun.len());
                    begun.push_back((part, None));
                }
            }
            if begun.front().is_none_or(|(_, outcome)| outcome.is_none()) {
                if begun.len() < room {
                    begun.extend(parts.next().map(|part| (part, None)));
                }
                // The helpers work forwards, so the last open part is the one least likely to be done twice.
                let Some((part, outcome)) = begun.iter_mut().rfind(|(_, outcome)| outcome.is_none()) else {
                    return Ok(());
                };
                *outcome = Some(work(part).await);
            }
            while let Some((part, Some(outcome))) = begun.pop_front_if(|(_, outcome)| outcome.is_some()) {
                take(part, outcome?).await?;
                taken += 1;
            }
        }
    }
}

/// For a helper: the errand, and then the brief.
pub async fn receive<T: DeserializeOwned>(line: &dyn Line) -> Option<T> {
    decode(&line.wait(None).await?)
}

/// For a helper: says that it is ready, and answers parts until the line closes. The engine repeats a part that
/// failed, and so meets the error itself.
pub async fn serve<Part: DeserializeOwned, Outcome: Serialize>(
    line: &dyn Line,
    mut work: impl AsyncFnMut(&Part) -> Result<Outcome>,
) -> Option<()> {
    line.send(&[]);
    loop {
        line.send(&encode(&work(&receive(line).await?).await.ok()));
    }
}

fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(message).expect("messages hold only plain data")
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}

/// For `#[serde(with)]`: a list of numbers as its bytes, which is many times quicker.
pub mod raw {
    use bytemuck::Pod;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<T: Pod, S: Serializer>(values: &[T], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytemuck::cast_slice(values))
    }

    pub fn deserialize<'de, T: Pod, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
        <&[u8]>::deserialize(deserializer).map(bytemuck::pod_collect_to_vec)
    }
}

/// A list that travels by [`raw`].
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Raw<T: bytemuck::Pod>(#[serde(with = "raw")] pub Vec<T>);

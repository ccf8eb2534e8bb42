//! How long work reports progress and is paused or stopped.
//!
//! Algorithms are `async` and call [`Job::checkpoint`] every few dozen milliseconds of work. In a worker that
//! is the only moment at which a message from the page can arrive.

use std::future::Future;
use std::ops::Range;
use std::pin::Pin;

use serde::{Deserialize, Serialize};

use crate::io::Source;
use crate::pool::Line;
use crate::{Error, Matrix, Result};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// What is being done, in the user's words, such as "Finding neighbours".
    pub phase: String,
    /// How much of the whole job is done, from 0 to 1.
    pub fraction: f32,
}

/// One point of a loss curve.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Loss {
    /// Losses of different phases are not comparable, so each has its own curve.
    pub phase: String,
    pub step: usize,
    pub training: Option<f32>,
    pub validation: Option<f32>,
}

/// The shell's side of a job. The defaults ignore everything and never stop.
pub trait Monitor {
    fn progress(&self, _progress: Progress) {}

    fn loss(&self, _loss: Loss) {}

    /// Something that the user should know, as a sentence.
    fn notice(&self, _sentence: &str) {}

    /// Whether a snapshot is due. Making one costs time, so the monitor sets the pace.
    fn wants_snapshot(&self) -> bool {
        false
    }

    /// The forming map: `positions` holds x and y of the training rows numbered in `rows`.
    fn snapshot(&self, _rows: &[u32], _positions: &Matrix) {}

    /// Lines to at most `most` helpers that can read `files`. A shell that has threads needs none.
    fn hire(&self, _most: usize, _files: &[&Source]) -> Vec<Box<dyn Line>> {
        Vec::new()
    }

    /// Lets the shell handle messages and waits while it is paused. Resolves to whether to go on.
    fn proceed(&self) -> Pin<Box<dyn Future<Output = bool> + '_>> {
        Box::pin(std::future::ready(true))
    }

    /// [`Self::proceed`] without the pause.
    fn listen(&self) -> Pin<Box<dyn Future<Output = bool> + '_>> {
        self.proceed()
    }
}

struct Unwatched;
impl Monitor for Unwatched {}

/// For work within one part of a job: it can be stopped, but neither pauses, shows progress nor hires.
pub struct Within<'a>(pub Job<'a>);

impl Monitor for Within<'_> {
    fn proceed(&self) -> Pin<Box<dyn Future<Output = bool> + '_>> {
        self.0.monitor.listen()
    }
}

/// `0..len` in runs of `size`, to be done between checkpoints.
pub fn parts(len: usize, size: usize) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
    let size = size.max(1);
    (0..len).step_by(size).map(move |start| start..len.min(start + size))
}

/// A share of a job's progress bar, with the means to report on it.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub monitor: &'a dyn Monitor,
    phase: &'a str,
    start: f32,
    width: f32,
}

impl<'a> Job<'a> {
    pub fn new(monitor: &'a dyn Monitor) -> Self {
        Self { monitor, phase: "Starting", start: 0.0, width: 1.0 }
    }

    /// A job that nobody watches or stops.
    pub fn unwatched() -> Self {
        Self::new(&Unwatched)
    }

    /// The part of this job from `from` to `to`, both between 0 and 1.
    pub fn part(self, from: f32, to: f32) -> Self {
        Self { start: self.start + self.width * from, width: self.width * (to - from), ..self }
    }

    /// [`Self::part`] under a new name.
    pub fn phase(self, phase: &'a str, from: f32, to: f32) -> Self {
        Self { phase, ..self.part(from, to) }
    }

    /// Reports that `done` of `total` units are finished. Fails with [`Error::Stopped`] if the user stopped.
    pub async fn checkpoint(&self, done: usize, total: usize) -> Result<()> {
        let fraction = self.start + self.width * (done as f32 / total.max(1) as f32).min(1.0);
        self.monitor.progress(Progress { phase: self.phase.to_owned(), fraction });
        if self.monitor.proceed().await { Ok(()) } else { Err(Error::Stopped) }
    }

    pub fn loss(&self, step: usize, training: Option<f32>, validation: Option<f32>) {
        self.monitor.loss(Loss { phase: self.phase.to_owned(), step, training, validation });
    }
}

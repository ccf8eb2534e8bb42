//! The engine's side of a job: it throttles events, estimates the time left, and pauses or stops the work.

use std::cell::{Cell, RefCell};
use std::future::Future;
use std::pin::Pin;
use std::rc::Rc;
use std::time::Duration;

use futures_channel::oneshot;
use web_time::Instant;

use super::Event;
use crate::io::Source;
use crate::job::{Job, Loss, Monitor, Progress};
use crate::pool::Line;
use crate::{Bulk, Matrix};

const PROGRESS_PERIOD: Duration = Duration::from_millis(100);
const SNAPSHOT_PERIOD: Duration = Duration::from_millis(100);
/// Snapshots may take at most one part in this many of a job's time.
const SNAPSHOT_SHARE: u32 = 12;
const BREATH_PERIOD: Duration = Duration::from_millis(30);

/// What the engine needs from the worker or the command line.
pub trait Shell {
    fn emit(&self, event: Event);

    /// Whether anyone looks at a forming map.
    fn shows_snapshots(&self) -> bool {
        false
    }

    /// See [`Monitor::hire`].
    fn hire(&self, _most: usize, _files: &[&Source]) -> Vec<Box<dyn Line>> {
        Vec::new()
    }

    /// Resolves once waiting messages have been delivered.
    fn breathe(&self) -> Pin<Box<dyn Future<Output = ()> + '_>> {
        Box::pin(std::future::ready(()))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pace {
    Running,
    Paused,
    /// Paused, but allowed past one checkpoint.
    Stepping,
    Stopped,
}

pub(super) struct Watch {
    pub shell: Rc<dyn Shell>,
    pace: Cell<Pace>,
    wake: Cell<Option<oneshot::Sender<()>>>,
    /// Resolves when the job that was sent last has ended.
    queue: Cell<Option<oneshot::Receiver<()>>>,
    clock: RefCell<Clock>,
    /// The map row of each training row. Empty while a network trains that is not to be shown.
    pub training_rows: RefCell<Rc<[u32]>>,
}

struct Clock {
    /// Moved forward by pauses, like `phase_start`.
    start: Instant,
    phase: String,
    phase_start: (Instant, f32),
    next_progress: Instant,
    next_snapshot: Instant,
    snapshot_asked: Instant,
    next_breath: Instant,
}

impl Clock {
    fn new() -> Self {
        let now = Instant::now();
        Self {
            start: now,
            phase: String::new(),
            phase_start: (now, 0.0),
            next_progress: now,
            next_snapshot: now,
            snapshot_asked: now,
            next_breath: now,
        }
    }

    /// Phases run at very different rates, so only the current one's rate is trusted, once it is known.
    fn seconds_left(&self, fraction: f32) -> Option<f32> {
        let (since, from) = self.phase_start;
        let seconds = since.elapsed().as_secs_f32();
        (seconds > 0.5 && fraction > from).then(|| seconds * (1.0 - fraction) / (fraction - from))
    }
}

/// The right to run a job. The next job starts when this is dropped.
pub(super) struct Turn<'a> {
    pub job: Job<'a>,
    _ended: oneshot::Sender<()>,
}

impl Watch {
    pub fn new(shell: Rc<dyn Shell>) -> Self {
        Self {
            shell,
            pace: Cell::new(Pace::Running),
            wake: Cell::default(),
            queue: Cell::default(),
            clock: RefCell::new(Clock::new()),
            training_rows: RefCell::default(),
        }
    }

    /// Waits for the jobs that were sent earlier.
    pub async fn turn(&self) -> Turn<'_> {
        let (ended, waiter) = oneshot::channel();
        if let Some(previous) = self.queue.replace(Some(waiter)) {
            previous.await.ok();
        }
        self.pace.set(Pace::Running);
        self.clock.replace(Clock::new());
        Turn { job: Job::new(self), _ended: ended }
    }

    /// A stop stands until the job ends or [`Self::take_stop`] answers it.
    pub fn set_pace(&self, pace: Pace) {
        if self.pace.get() != Pace::Stopped {
            self.pace.set(pace);
        }
        self.wake.take();
    }

    /// Whether the user stopped the job. Its remaining parts then run as usual.
    pub fn take_stop(&self) -> bool {
        let stopped = self.pace.get() == Pace::Stopped;
        if stopped {
            self.pace.set(Pace::Running);
        }
        stopped
    }

    /// How long the job has worked, pauses aside.
    pub fn seconds(&self) -> f32 {
        self.clock.borrow().start.elapsed().as_secs_f32()
    }

    async fn breathe(&self) {
        if Instant::now() >= self.clock.borrow().next_breath {
            self.shell.breathe().await;
            self.clock.borrow_mut().next_breath = Instant::now() + BREATH_PERIOD;
        }
    }

    async fn wait_while_paused(&self) {
        while self.pace.get() == Pace::Paused {
            let (wake, woken) = oneshot::channel();
            self.wake.set(Some(wake));
            let paused = Instant::now();
            woken.await.ok();
            let mut clock = self.clock.borrow_mut();
            clock.start += paused.elapsed();
            clock.phase_start.0 += paused.elapsed();
        }
    }
}

/// For a question's long work. It shows nothing and cannot be stopped, but it lets a task and its controls through.
pub(super) struct Aside<'a>(pub &'a Watch);

impl Monitor for Aside<'_> {
    fn hire(&self, most: usize, files: &[&Source]) -> Vec<Box<dyn Line>> {
        self.0.hire(most, files)
    }

    fn proceed(&self) -> Pin<Box<dyn Future<Output = bool> + '_>> {
        Box::pin(async {
            self.0.breathe().await;
            true
        })
    }
}

impl Monitor for Watch {
    fn progress(&self, Progress { phase, fraction }: Progress) {
        let now = Instant::now();
        let mut clock = self.clock.borrow_mut();
        if phase != clock.phase {
            clock.phase.clone_from(&phase);
            clock.phase_start = (now, fraction);
        } else if now < clock.next_progress && self.pace.get() == Pace::Running {
            return;
        }
        clock.next_progress = now + PROGRESS_PERIOD;
        self.shell.emit(Event::Progress { phase, fraction, seconds_left: clock.seconds_left(fraction) });
    }

    fn loss(&self, loss: Loss) {
        self.shell.emit(Event::Loss(loss));
    }

    fn notice(&self, sentence: &str) {
        self.shell.emit(Event::Notice(sentence.to_owned()));
    }

    fn wants_snapshot(&self) -> bool {
        let mut clock = self.clock.borrow_mut();
        clock.snapshot_asked = Instant::now();
        self.shell.shows_snapshots()
            && !self.training_rows.borrow().is_empty()
            && (clock.snapshot_asked >= clock.next_snapshot || self.pace.get() == Pace::Paused)
    }

    fn snapshot(&self, rows: &[u32], positions: &Matrix) {
        let map_rows = self.training_rows.borrow();
        let rows = rows.iter().map(|&row| map_rows[row as usize]).collect();
        self.shell.emit(Event::Snapshot { rows, positions: Bulk(positions.values.clone()) });
        let mut clock = self.clock.borrow_mut();
        let cost = clock.snapshot_asked.elapsed();
        // A map moves fastest at first.
        let period = (clock.phase_start.0.elapsed() / 25).clamp(SNAPSHOT_PERIOD, 4 * SNAPSHOT_PERIOD);
        clock.next_snapshot = Instant::now() + period.max(cost * SNAPSHOT_SHARE);
    }

    fn hire(&self, most: usize, files: &[&Source]) -> Vec<Box<dyn Line>> {
        self.shell.hire(most, files)
    }

    fn proceed(&self) -> Pin<Box<dyn Future<Output = bool> + '_>> {
        Box::pin(async {
            self.breathe().await;
            self.wait_while_paused().await;
            if self.pace.get() == Pace::Stepping {
                self.pace.set(Pace::Paused);
            }
            self.pace.get() != Pace::Stopped
        })
    }

    fn listen(&self) -> Pin<Box<dyn Future<Output = bool> + '_>> {
        Box::pin(async {
            self.breathe().await;
            self.pace.get() != Pace::Stopped
        })
    }
}

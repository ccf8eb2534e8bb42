//! Two cores on one network, without shared memory.
//!
//! A long training is held back by the noise of its batches more than by its number of steps. So two copies of the
//! network each take half of a round's steps, and then go on from between their ends. The result is the same whether
//! a thread, a helper or the engine itself takes the second half.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::course::Exercise;
use super::pupil::{Lesson, Loss};
use crate::compute::{Buffer, Device};
use crate::nn::Standing;
use crate::pool::{self, Line, Pool};
use crate::{Matrix, Result};

/// Few enough that the copies do not drift apart, and enough to be worth a message.
const ROUND_STEPS: usize = 48;
/// The mean of two moves is less noisy than either, so the weights go this many times as far.
const BOLDNESS: f32 = 1.4;

/// On the CPU only.
pub(super) struct Duet<'a, L> {
    pub lesson: Lesson<'a, L>,
    /// A copy for another thread, if there is one.
    second: Option<Lesson<'a, L>>,
    pool: Pool<'a>,
    losses: Buffer,
}

/// A lesson that is lent to another thread.
struct Lent<'l, 'a, L>(&'l mut Lesson<'a, L>);
// SAFETY: on the CPU a lesson alone owns every count and cell in its buffers, and only reads what it borrows.
unsafe impl<L: Loss> Send for Lent<'_, '_, L> {}

impl<L: Loss> Lent<'_, '_, L> {
    fn take(self, half: &Half) -> (Standing, f32) {
        half.run(self.0)
    }
}

#[derive(Serialize, Deserialize)]
struct Half {
    start: Standing,
    steps: Range<usize>,
    caution: f32,
}

impl Half {
    /// Where the steps lead, and the sum of their losses.
    fn run(&self, lesson: &mut Lesson<'_, impl Loss>) -> (Standing, f32) {
        lesson.pupil.trainer.set_standing(&self.start);
        lesson.pupil.losses.host_mut().fill(0.0);
        self.steps.clone().for_each(|step| lesson.loss.teach(&mut lesson.pupil, step, self.caution));
        (lesson.pupil.trainer.standing(), lesson.pupil.losses.host().iter().sum())
    }
}

/// A helper's side of [`Duet`].
pub(super) async fn assist(line: &dyn Line, mut lesson: Lesson<'_, impl Loss>) -> Option<()> {
    pool::serve(line, async |half: &Half| Ok(half.run(&mut lesson))).await
}

impl<'a, L: Loss> Duet<'a, L> {
    /// `make` gives a new lesson each time. A helper in `pool` must have made the same.
    pub async fn new(make: impl AsyncFn() -> Result<Lesson<'a, L>>, pool: Pool<'a>) -> Result<Self> {
        let lesson = make().await?;
        assert!(!lesson.pupil.trainer.pass.device.is_gpu());
        let second = if rayon::current_num_threads() > 1 { Some(make().await?) } else { None };
        Ok(Self { lesson, second, pool, losses: Device::cpu().zeros(1) })
    }

    async fn round(&mut self, steps: Range<usize>, caution: f32) {
        let (start, middle) = (self.lesson.pupil.trainer.standing(), steps.start.midpoint(steps.end));
        let halves = [steps.start..middle, middle..steps.end].map(|steps| Half {
            start: start.clone(),
            steps,
            caution,
        });
        let [(first, first_loss), (second, second_loss)] = match &mut self.second {
            Some(second) => {
                let (first, second) = (Lent(&mut self.lesson), Lent(second));
                rayon::join(|| first.take(&halves[0]), || second.take(&halves[1])).into()
            }
            None => self.pool.run_both(halves, |half| half.run(&mut self.lesson)).await,
        };
        self.lesson.pupil.trainer.set_standing(&start.towards([&first, &second], BOLDNESS));
        self.losses.host_mut()[0] += first_loss + second_loss;
    }
}

impl<L: Loss> Exercise for Duet<'_, L> {
    const LARGEST: f32 = Lesson::<L>::LARGEST;
    const STRIDE: usize = ROUND_STEPS;

    fn state(&self) -> Vec<&Buffer> {
        self.lesson.state()
    }

    fn forget_momentum(&mut self) {
        self.lesson.forget_momentum();
    }

    fn losses(&self) -> Option<&Buffer> {
        Some(&self.losses)
    }

    async fn run(&mut self, mut steps: Range<usize>, caution: f32) {
        while !steps.is_empty() {
            let end = (steps.start + 1).next_multiple_of(ROUND_STEPS).min(steps.end);
            self.round(std::mem::replace(&mut steps.start, end)..end, caution).await;
        }
    }

    async fn preview(&self) -> Result<(Vec<u32>, Matrix)> {
        self.lesson.preview().await
    }
}

//! The loop that every method runs: it reports, shows the forming map, stops on request and survives failure.
//!
//! How many steps pass between reports follows the clock. Nothing that changes the result does: checkpoints
//! fall on fixed steps.

use std::ops::Range;
use std::time::Duration;

use web_time::Instant;

use crate::compute::{Buffer, Device};
use crate::job::Job;

use crate::{Error, Matrix, Result};

/// The work between two looks at the user's wishes.
const SPELL: Duration = Duration::from_millis(40);
const CHECKPOINTS: usize = 12;
const LOSS_POINTS: usize = 150;
/// Each recovery divides the rate by this.
const CAUTION: f32 = 8.0;
const MOST_RECOVERIES: i32 = 12;

/// A method's state on a device, and its steps.
pub(super) trait Exercise {
    /// Values beyond this, though finite, mean that training has run away.
    const LARGEST: f32;
    /// It is interrupted only at multiples of this many steps.
    const STRIDE: usize = 1;

    /// All that training needs in order to go on.
    fn state(&self) -> Vec<&Buffer>;
    /// Called after the state was overwritten.
    fn forget_momentum(&mut self) {}
    /// A buffer whose sum grows by the loss at each step.
    fn losses(&self) -> Option<&Buffer> {
        None
    }
    /// `caution` multiplies the rate.
    async fn run(&mut self, steps: Range<usize>, caution: f32);
    /// Some rows, and their present positions.
    async fn preview(&self) -> Result<(Vec<u32>, Matrix)>;
}

/// The state of a training before a step.
#[derive(Debug, Clone)]
pub struct Checkpoint {
    pub step: usize,
    recoveries: i32,
    state: Vec<Vec<f32>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Trained,
    /// An earlier attempt had already passed these steps.
    Skipped,
    Stopped,
}

pub(super) struct Course<'a> {
    device: &'a Device,
    saved: &'a mut Option<Checkpoint>,
    spell: usize,
}

impl<'a> Course<'a> {
    pub fn new(device: &'a Device, saved: &'a mut Option<Checkpoint>) -> Self {
        Self { device, saved, spell: 1 }
    }

    /// Runs `steps`, which lie in `phase`. Steps are numbered through all phases of a method.
    pub async fn run<E: Exercise>(
        &mut self,
        exercise: &mut E,
        steps: Range<usize>,
        phase: Range<usize>,
        job: Job<'_>,
    ) -> Result<Outcome> {
        let mut step = steps.start;
        if self.saved.as_ref().is_some_and(|saved| saved.step > step) {
            step = self.restore(exercise);
            if step >= steps.end {
                return Ok(Outcome::Skipped);
            }
        } else if !self.save(exercise, step).await? {
            return Err(Error::Diverged);
        }
        let (mut loss, mut counted) = (0.0, 0);
        let mut stopped = false;
        while step < steps.end && !stopped {
            let interval = phase.len().div_ceil(CHECKPOINTS).next_multiple_of(E::STRIDE);
            let checkpoint = (step + 1).next_multiple_of(interval).min(steps.end);
            let end = checkpoint.min((step + self.spell).next_multiple_of(E::STRIDE));
            loss += self.spend(exercise, step..end).await?;
            (counted, step) = (counted + end - step, end);
            if job.monitor.listen().await && job.monitor.wants_snapshot() {
                let (rows, positions) = exercise.preview().await?;
                if positions.is_finite() {
                    job.monitor.snapshot(&rows, &positions);
                }
            }
            stopped = job.checkpoint(step - phase.start, phase.len()).await.is_err();
            if (step == checkpoint || stopped) && !self.save(exercise, step).await? {
                let saved = self.saved.as_mut().expect("the first step was saved");
                saved.recoveries += 1;
                if saved.recoveries > MOST_RECOVERIES {
                    return Err(Error::Diverged);
                }
                job.monitor.notice("Training diverged, so it went back and lowered its learning rate.");
                (step, loss, counted) = (self.restore(exercise), 0.0, 0);
            } else if counted * LOSS_POINTS >= phase.len() || step == steps.end {
                if exercise.losses().is_some() && loss.is_finite() {
                    job.loss(step, Some(loss / counted as f32), None);
                }
                (loss, counted) = (0.0, 0);
            }
        }
        Ok(if stopped { Outcome::Stopped } else { Outcome::Trained })
    }

    /// Runs a spell, waits for it and returns the sum of its losses.
    async fn spend(&mut self, exercise: &mut impl Exercise, steps: Range<usize>) -> Result<f32> {
        let start = Instant::now();
        let caution = CAUTION.powi(-self.saved.as_ref().map_or(0, |saved| saved.recoveries));
        exercise.run(steps.clone(), caution).await;
        let mut loss = 0.0;
        if let Some(losses) = exercise.losses() {
            loss = self.device.read(losses).await?.iter().sum();
            self.device.write(losses, 0, &vec![0.0; losses.len()]);
        } else {
            self.device.finish().await?;
        }
        // A wait for a GPU can take 100 ms whatever it waits for, so its spells are longer.
        let wanted = if self.device.is_gpu() { 4 * SPELL } else { SPELL };
        let fitting =
            steps.len() as f32 * wanted.div_duration_f32(start.elapsed().max(Duration::from_micros(10)));
        if steps.len() >= self.spell {
            self.spell = (fitting as usize).clamp(1, 4 * self.spell);
        }
        Ok(loss)
    }

    /// Returns whether the state was sound. If not, the earlier checkpoint stands.
    async fn save<E: Exercise>(&mut self, exercise: &E, step: usize) -> Result<bool> {
        let pending: Vec<_> = exercise.state().into_iter().map(|buffer| self.device.read(buffer)).collect();
        let mut state = Vec::new();
        for values in pending {
            state.push(values.await?);
        }
        let sound = state
            .iter()
            .all(|values| values.iter().fold(true, |all, value| all & (value.abs() < E::LARGEST)));
        if sound {
            let recoveries = self.saved.as_ref().map_or(0, |saved| saved.recoveries);
            *self.saved = Some(Checkpoint { step, recoveries, state });
        }
        Ok(sound)
    }

    fn restore(&self, exercise: &mut impl Exercise) -> usize {
        let saved = self.saved.as_ref().expect("there is a checkpoint");
        for (buffer, values) in exercise.state().into_iter().zip(&saved.state) {
            self.device.write(buffer, 0, values);
        }
        exercise.forget_momentum();
        saved.step
    }
}

/// The rows that stand for a layout while it forms: at most some 100,000.
pub(super) async fn preview_layout(device: &Device, positions: &Buffer) -> Result<(Vec<u32>, Matrix)> {
    let all = Matrix::new(positions.len() / 2, 2, device.read(positions).await?);
    let rows = (0..all.rows).step_by(all.rows / 100_000 + 1);
    Ok((rows.clone().map(|row| row as u32).collect(), all.select_rows(rows)))
}

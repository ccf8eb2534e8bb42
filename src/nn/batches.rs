//! Which rows each training step sees. Their numbers go to the device many steps at a time, and the rows are
//! gathered there.

use crate::compute::{Buffer, Device, Table};
use crate::random::Random;

/// An upload ends a GPU's submit. On the CPU it costs nothing, and a duet skips steps.
const GPU_STEPS_PER_UPLOAD: usize = 64;

/// Chooses a step's rows. The choice depends on the step alone, so that training can resume anywhere.
pub trait Draw {
    fn draw(&mut self, step: usize, rows: &mut [u32]);
}

pub struct Batches<'a> {
    draw: Box<dyn Draw + 'a>,
    pub size: usize,
    pub indices: Buffer<u32>,
    uploaded: Option<usize>,
}

impl<'a> Batches<'a> {
    pub fn new(device: &Device, size: usize, draw: impl Draw + 'a) -> Self {
        let steps = if device.is_gpu() { GPU_STEPS_PER_UPLOAD } else { 1 };
        Self { draw: Box::new(draw), size, indices: device.zeros(size * steps), uploaded: None }
    }

    /// Copies the step's rows to `output`, and returns where their numbers start in `indices`.
    pub fn gather(&mut self, device: &Device, table: &Table, step: usize, output: &Buffer) -> usize {
        let steps = self.indices.len() / self.size;
        let upload = step / steps;
        if self.uploaded.replace(upload) != Some(upload) {
            let mut rows = vec![0; self.indices.len()];
            for (rows, step) in rows.chunks_exact_mut(self.size).zip(upload * steps..) {
                self.draw.draw(step, rows);
            }
            device.write(&self.indices, 0, &rows);
        }
        let start = step % steps * self.size;
        table.gather(device, &self.indices, start, self.size, output);
        start
    }
}

/// Each of some rows once an epoch, in a new order each time.
pub struct Shuffled {
    rows: Vec<u32>,
    seed: u32,
    epoch: Option<usize>,
    order: Vec<u32>,
}

impl Shuffled {
    pub fn new(rows: Vec<u32>, seed: u32) -> Self {
        Self { order: rows.clone(), rows, seed, epoch: None }
    }
}

impl Draw for Shuffled {
    fn draw(&mut self, step: usize, rows: &mut [u32]) {
        let first = step as u64 * rows.len() as u64;
        for (row, at) in rows.iter_mut().zip(first..) {
            let epoch = at / self.rows.len() as u64;
            if self.epoch.replace(epoch as usize) != Some(epoch as usize) {
                self.order.copy_from_slice(&self.rows);
                Random::new(epoch << 32 | u64::from(self.seed), "epoch").shuffle(&mut self.order);
            }
            *row = self.order[(at % self.rows.len() as u64) as usize];
        }
    }
}

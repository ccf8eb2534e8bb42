use crate::compute::cpu::{exp, ln};
use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader, uniform};

pub const SHADER: Shader = shader!("cross_entropy");

/// The mean softmax loss of a batch whose rows are numbered in `indices`, from `start` on.
pub struct CrossEntropy<'a> {
    pub classes: usize,
    pub logits: &'a Buffer,
    pub labels: &'a Buffer<u32>,
    pub indices: &'a Buffer<u32>,
    pub start: usize,
    pub gradient: &'a Buffer,
    pub losses: &'a Buffer,
}

impl Kernel for CrossEntropy<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        Dispatch {
            shader: &SHADER,
            parameters: uniform([self.losses.len(), self.classes, self.start].map(|n| n as u32)),
            reads: vec![self.logits.storage(), self.labels.storage(), self.indices.storage()],
            writes: vec![self.gradient.storage(), self.losses.storage()],
            workgroups: self.losses.len().div_ceil(64),
        }
    }

    fn run_on_cpu(&self) {
        let (logits, labels, indices) = (self.logits.host(), self.labels.host(), self.indices.host());
        let (mut gradient, mut losses) = (self.gradient.host_mut(), self.losses.host_mut());
        let share = (losses.len() as f32).recip();
        let rows = logits.chunks_exact(self.classes).zip(gradient.chunks_exact_mut(self.classes));
        for ((loss, (logits, gradient)), &row) in losses.iter_mut().zip(rows).zip(&indices[self.start..]) {
            let label = labels[row as usize] as usize;
            let largest = logits.iter().copied().fold(f32::MIN, f32::max);
            gradient
                .iter_mut()
                .zip(logits)
                .for_each(|(odds, logit)| *odds = exp((logit - largest).max(-30.0)));
            let sum: f32 = gradient.iter().sum();
            gradient.iter_mut().for_each(|odds| *odds *= share / sum);
            gradient[label] -= share;
            *loss += share * (ln(sum) + largest - logits[label]);
        }
    }
}

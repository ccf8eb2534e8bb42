//! Seeded random numbers. A draw is a pure function of a key and a counter, so results do not depend on
//! the number of threads, and `shaders/common.wgsl` draws the same numbers.

/// Scrambles 32 bits, one to one.
#[inline(always)]
pub fn mix(mut bits: u32) -> u32 {
    bits = (bits ^ (bits >> 16)).wrapping_mul(0x7feb_352d);
    bits = (bits ^ (bits >> 15)).wrapping_mul(0x846c_a68b);
    bits ^ (bits >> 16)
}

/// The `counter`th draw under `key`.
#[inline(always)]
pub fn draw(key: u32, counter: u32) -> u32 {
    mix(mix(counter.wrapping_add(0x9e37_79b9)) ^ key)
}

/// A sequence of draws.
#[derive(Debug, Clone)]
pub struct Random {
    key: u32,
    counter: u32,
}

impl Random {
    /// Each `purpose` has its own sequence, so adding draws in one place changes no other.
    pub fn new(seed: u64, purpose: &str) -> Self {
        let key =
            purpose.bytes().fold(draw(seed as u32, (seed >> 32) as u32), |key, byte| draw(key, byte.into()));
        Self { key, counter: 0 }
    }

    pub fn bits(&mut self) -> u32 {
        self.counter = self.counter.wrapping_add(1);
        draw(self.key, self.counter)
    }

    /// Uniform in `0..bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        ((u64::from(self.bits()) * bound as u64) >> 32) as usize
    }

    /// Uniform in `[0, 1)`.
    pub fn uniform(&mut self) -> f32 {
        (self.bits() >> 8) as f32 / (1 << 24) as f32
    }

    /// Standard normal.
    pub fn normal(&mut self) -> f32 {
        let radius = (-2.0 * (1.0 - self.uniform()).ln()).sqrt();
        radius * (std::f32::consts::TAU * self.uniform()).cos()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    /// `count` distinct numbers of `0..total` in rising order; all of them if there are no more.
    pub fn sample(&mut self, total: usize, count: usize) -> Vec<usize> {
        let mut chosen = Vec::with_capacity(count.min(total));
        for item in 0..total {
            if self.below(total - item) < count - chosen.len() {
                chosen.push(item);
            }
        }
        chosen
    }
}

use rayon::prelude::*;

use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader, uniform};

pub const SHADER: Shader = shader!("rank");

/// Values of one digit of the CPU's radix sort. Three digits cover a key.
const RADIX: usize = 1 << 11;

/// Ranks each of `count` lines of squared distances, which lie `stride` apart. Line `i` belongs to point
/// `first_query + i`, whose own rank is 0. Ties go to the lower index.
pub struct Rank<'a> {
    pub distances: &'a Buffer,
    pub first_query: usize,
    /// At most 65,535.
    pub count: usize,
    pub points: usize,
    pub stride: usize,
    /// As long as `distances`. Only a GPU needs it.
    pub scratch: &'a Buffer<[u32; 2]>,
    pub ranks: &'a Buffer<u32>,
}

impl Kernel for Rank<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        let buckets = (self.points / 16).next_power_of_two().min(1024);
        Dispatch {
            shader: &SHADER,
            parameters: uniform([self.first_query, self.points, self.stride, buckets].map(|n| n as u32)),
            reads: vec![self.distances.storage()],
            writes: vec![self.scratch.storage(), self.ranks.storage()],
            workgroups: self.count,
        }
    }

    fn run_on_cpu(&self) {
        let Self { first_query, count, points, stride, .. } = *self;
        let (distances, mut ranks) = (self.distances.host(), self.ranks.host_mut());
        let lines = ranks[..count * stride].par_chunks_mut(stride).zip(distances.par_chunks(stride));
        lines.enumerate().with_min_len(4).for_each_init(
            || [vec![0; points], vec![0; points]],
            |scratch, (line, (ranks, distances))| {
                rank(&distances[..points], first_query + line, scratch, &mut ranks[..points]);
            },
        );
    }
}

/// A stable radix sort, whose last pass writes each point's place instead of moving it.
fn rank(distances: &[f32], own: usize, [first, second]: &mut [Vec<u64>; 2], ranks: &mut [u32]) {
    let digit = |key: u32, pass: usize| (key >> (11 * pass)) as usize % RADIX;
    for (key, distance) in ranks.iter_mut().zip(distances) {
        *key = distance.to_bits() + 1;
    }
    ranks[own] = 0;
    let mut cursors = [[0_u32; RADIX]; 3];
    for &key in ranks.iter() {
        for (pass, cursors) in cursors.iter_mut().enumerate() {
            cursors[digit(key, pass)] += 1;
        }
    }
    for cursors in &mut cursors {
        cursors.iter_mut().fold(0, |start, cursor| start + std::mem::replace(cursor, start));
    }
    let mut place = |key: u32, pass: usize| {
        let cursor = &mut cursors[pass][digit(key, pass)];
        *cursor += 1;
        *cursor as usize - 1
    };
    for (point, &key) in ranks.iter().enumerate() {
        first[place(key, 0)] = (point as u64) << 32 | u64::from(key);
    }
    for &entry in first.iter() {
        second[place(entry as u32, 1)] = entry;
    }
    for &entry in second.iter() {
        ranks[(entry >> 32) as usize] = place(entry as u32, 2) as u32;
    }
}

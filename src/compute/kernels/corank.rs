use rayon::prelude::*;

use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader, uniform};

pub const SHADER: Shader = shader!("corank");

/// The side of the binned co-ranking matrix: what fits in a workgroup's memory.
pub const RANK_BINS: usize = 52;

/// Compares lines of ranks in the data with the same lines in the map.
pub struct Corank<'a> {
    pub data_ranks: &'a Buffer<u32>,
    pub map_ranks: &'a Buffer<u32>,
    pub points: usize,
    pub stride: usize,
    pub k: usize,
    /// The bin of each rank.
    pub bin_of: &'a Buffer<u32>,
    /// For each line, the sums that T, C, En and Ev penalise, then their mirrored forms.
    pub errors: &'a Buffer<[f32; 8]>,
    /// Grows by the pairs in each bin of the data (a line of [`RANK_BINS`]) and bin of the map.
    pub counts: &'a Buffer<u32>,
}

impl Kernel for Corank<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        Dispatch {
            shader: &SHADER,
            parameters: uniform([self.points, self.stride, self.k].map(|n| n as u32)),
            reads: vec![self.data_ranks.storage(), self.map_ranks.storage(), self.bin_of.storage()],
            writes: vec![self.errors.storage(), self.counts.storage()],
            workgroups: self.errors.len(),
        }
    }

    fn run_on_cpu(&self) {
        let (points, stride, k) = (self.points as u32, self.stride, self.k as u32);
        let (data_ranks, map_ranks) = (self.data_ranks.host(), self.map_ranks.host());
        let (bin_of, mut errors) = (self.bin_of.host(), self.errors.host_mut());
        let (bin_of, lines) = (&*bin_of, data_ranks.par_chunks(stride).zip(map_ranks.par_chunks(stride)));
        let in_the_middle = |rank: u32| rank.wrapping_sub(k + 1) < points - 2 * k - 1;
        let tallies = errors.par_iter_mut().zip(lines).with_min_len(4).fold(
            || vec![0; RANK_BINS * RANK_BINS],
            |mut counts, (errors, (data_ranks, map_ranks))| {
                let mut sums = [[0.0; 4]; 2];
                for (&in_data, &in_map) in data_ranks[..points as usize].iter().zip(map_ranks) {
                    if !(in_the_middle(in_data) && in_the_middle(in_map)) {
                        if in_data == 0 {
                            continue;
                        }
                        add_errors(&mut sums[0], in_data, in_map, k);
                        add_errors(&mut sums[1], points - in_map, points - in_data, k);
                    }
                    counts
                        [bin_of[in_data as usize] as usize * RANK_BINS + bin_of[in_map as usize] as usize] +=
                        1;
                }
                *errors = std::array::from_fn(|at| sums[at / 4][at % 4] as f32);
                counts
            },
        );
        for tally in tallies.collect::<Vec<Vec<u32>>>() {
            self.counts.host_mut().iter_mut().zip(tally).for_each(|(count, more)| *count += more);
        }
    }
}

fn add_errors(sums: &mut [f64; 4], in_data: u32, in_map: u32, k: u32) {
    for (measure, (near, other)) in [(in_map, in_data), (in_data, in_map)].into_iter().enumerate() {
        if near <= k {
            sums[measure] += f64::from(other.saturating_sub(k));
            sums[measure + 2] += f64::from(other.abs_diff(near)) / f64::from(near);
        }
    }
}

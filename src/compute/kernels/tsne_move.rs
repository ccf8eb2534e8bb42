use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::Frame;
use crate::compute::cpu::with_simd;
use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader, uniform};

pub const SHADER: Shader = shader!("tsne_move", "tsne_grid");

const LANES: usize = 8;
const LONGEST_STEP: f32 = 5.0;

#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Edge {
    pub to: u32,
    pub weight: f32,
}

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TsnePace {
    pub exaggeration: f32,
    pub rate: f32,
    pub momentum: f32,
}

/// One step of t-SNE's descent, with momentum and a gain for each coordinate.
pub struct TsneMove<'a> {
    pub pace: TsnePace,
    /// Where each row's edges start, and where the last row's end.
    pub starts: &'a Buffer<u32>,
    pub edges: &'a Buffer<Edge>,
    pub frame: &'a Buffer<Frame>,
    pub repulsion: &'a Buffer<[f32; 4]>,
    pub before: &'a Buffer,
    /// Each point's velocity, and its gains less one, so that zeros are the start.
    pub motion: &'a Buffer<[f32; 4]>,
    pub after: &'a Buffer,
}

impl Kernel for TsneMove<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        let Self { starts, edges, frame, repulsion, before, .. } = self;
        Dispatch {
            shader: &SHADER,
            parameters: [uniform(self.motion.len() as u32), uniform(self.pace)].concat(),
            reads: vec![
                starts.storage(),
                edges.storage(),
                frame.storage(),
                repulsion.storage(),
                before.storage(),
            ],
            writes: vec![self.motion.storage(), self.after.storage()],
            workgroups: self.motion.len().div_ceil(64),
        }
    }

    fn run_on_cpu(&self) {
        let (starts, edges, before) = (self.starts.host(), self.edges.host(), self.before.host());
        let (repulsion, mut motion, mut after) =
            (self.repulsion.host(), self.motion.host_mut(), self.after.host_mut());
        let (starts, edges, before, repulsion) = (&*starts, &*edges, before.as_chunks::<2>().0, &*repulsion);
        let (TsnePace { exaggeration, rate, momentum }, normaliser) =
            (self.pace, self.frame.host()[0].normaliser);
        let points = motion.par_iter_mut().zip(after.as_chunks_mut::<2>().0).enumerate().with_min_len(256);
        points.for_each(|(row, (motion, after))| {
            let edges = &edges[starts[row] as usize..starts[row + 1] as usize];
            let pull = with_simd!(_ => attraction(before[row], edges, before));
            for axis in 0..2 {
                let gradient = exaggeration * pull[axis] - repulsion[row][axis] / normaliser;
                let gain = motion[2 + axis] + 1.0;
                let gain = if gradient * motion[axis] < 0.0 { gain + 0.2 } else { gain * 0.8 + 0.01 };
                (motion[axis], motion[2 + axis]) =
                    (momentum * motion[axis] - rate * gain * gradient, gain - 1.0);
            }
            let brake =
                LONGEST_STEP / (motion[0] * motion[0] + motion[1] * motion[1]).sqrt().max(LONGEST_STEP);
            for axis in 0..2 {
                motion[axis] *= brake;
                after[axis] = before[row][axis] + motion[axis];
            }
        });
    }
}

#[inline(always)]
fn attraction([x, y]: [f32; 2], edges: &[Edge], points: &[[f32; 2]]) -> [f32; 2] {
    let mut sums = [[0.0; LANES]; 2];
    let mut add = |lane: usize, edge: &Edge| {
        let [other_x, other_y] = points[(edge.to as usize).min(points.len() - 1)];
        let (dx, dy) = (x - other_x, y - other_y);
        let force = edge.weight / (1.0 + dx * dx + dy * dy);
        sums[0][lane] += force * dx;
        sums[1][lane] += force * dy;
    };
    let (groups, rest) = edges.as_chunks::<LANES>();
    for group in groups {
        (0..LANES).for_each(|lane| add(lane, &group[lane]));
    }
    rest.iter().for_each(|edge| add(0, edge));
    sums.map(|lanes| lanes.iter().sum())
}

use bytemuck::{Pod, Zeroable};

use crate::compute::{Buffer, Dispatch, Kernel, Shader, shader, uniform};

pub const SHADER: Shader = shader!("cluster_pull", "group_sum");

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ClusterWeights {
    /// Of ‖cov(codes) − I‖².
    pub whitening: f32,
    /// Of the mean squared distance from a code to its centre.
    pub pull: f32,
    /// Of this batch in the centres' running means.
    pub follow: f32,
}

/// DC-KMeans's terms on at most 4,096 codes and 256 centres. It adds to `gradient`, and moves each centre
/// towards its codes. A centre that has lost its codes starts again on a code of the batch.
pub struct ClusterPull<'a> {
    pub weights: ClusterWeights,
    pub codes: &'a Buffer,
    pub gradient: &'a Buffer,
    /// x, y and the running share of the rows, for each centre.
    pub centres: &'a Buffer,
    pub losses: &'a Buffer,
}

impl Kernel for ClusterPull<'_> {
    fn dispatch(&self) -> Dispatch<'_> {
        let shape = [self.losses.len() as u32, self.centres.len() as u32 / 3];
        Dispatch {
            shader: &SHADER,
            parameters: [uniform(shape), uniform(self.weights)].concat(),
            reads: vec![self.codes.storage()],
            writes: vec![self.gradient.storage(), self.centres.storage(), self.losses.storage()],
            workgroups: 1,
        }
    }

    fn run_on_cpu(&self) {
        let ClusterWeights { whitening, pull, follow } = self.weights;
        let (codes, mut gradient) = (self.codes.host(), self.gradient.host_mut());
        let (mut centres, mut losses) = (self.centres.host_mut(), self.losses.host_mut());
        let (codes, centres) = (codes.as_chunks::<2>().0, centres.as_chunks_mut::<3>().0);
        let share = (codes.len() as f32).recip();
        let mean = [0, 1].map(|axis| share * codes.iter().map(|code| code[axis]).sum::<f32>());
        let [xx, xy, yy] = [(0, 0), (0, 1), (1, 1)].map(|(a, b)| {
            let products = codes.iter().map(|code| (code[a] - mean[a]) * (code[b] - mean[b]));
            share * products.sum::<f32>() - f32::from(a == b)
        });
        let penalty = whitening * (xx * xx + 2.0 * xy * xy + yy * yy);

        let mut members = vec![[0.0; 3]; centres.len()];
        for ((&[x, y], gradient), loss) in codes.iter().zip(gradient.as_chunks_mut::<2>().0).zip(&mut *losses)
        {
            let (mut home, mut square) = (0, f32::MAX);
            for (cluster, centre) in centres.iter().enumerate() {
                let to_this = (x - centre[0]).powi(2) + (y - centre[1]).powi(2);
                (home, square) = if to_this < square { (cluster, to_this) } else { (home, square) };
            }
            let (dx, dy) = (x - mean[0], y - mean[1]);
            gradient[0] +=
                share * (4.0 * whitening * (xx * dx + xy * dy) + 2.0 * pull * (x - centres[home][0]));
            gradient[1] +=
                share * (4.0 * whitening * (xy * dx + yy * dy) + 2.0 * pull * (y - centres[home][1]));
            *loss += share * (penalty + pull * square);
            members[home] = [members[home][0] + x, members[home][1] + y, members[home][2] + 1.0];
        }
        if follow == 0.0 {
            return;
        }
        for (cluster, (centre, members)) in centres.iter_mut().zip(members).enumerate() {
            let before = [centre[0] * centre[2], centre[1] * centre[2], centre[2]];
            let [x, y, weight] = [0, 1, 2].map(|at| before[at] + follow * (members[at] * share - before[at]));
            let [new_x, new_y] = codes[cluster % codes.len()];
            *centre = if weight < 1e-5 { [new_x, new_y, 1e-3] } else { [x / weight, y / weight, weight] };
        }
    }
}

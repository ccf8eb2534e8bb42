use lowland::compute::Device;
use lowland::compute::kernels::Falloff;
use lowland::graph::{Neighbours, affinities};
use lowland::job::Job;
use pollster::block_on;

use crate::support::{assert_close, noise};
use crate::{changed, devices};

#[test]
fn affinities_reach_their_goal_on_both_back_ends_at_any_scale() {
    for (rows, k, scale) in [(5, 4, 1.0), (67, 15, 1e-9), (130, 91, 1e9)] {
        let data = changed(&noise(rows, 5, 1), |value| value * scale);
        let graph = block_on(Neighbours::find(&Device::cpu(), &data, None, k, Job::unwatched())).unwrap();
        let on_both = |falloff| {
            let [cpu, gpu] =
                devices().map(|on| block_on(affinities(&on, &graph, falloff, Job::unwatched())).unwrap());
            assert_close(&gpu, &cpu, 1e-3);
            cpu
        };
        let perplexity = k as f32 / 3.0;
        for row in on_both(Falloff::Perplexity(perplexity)).chunks(k) {
            let entropy = -row.iter().map(|p| p * p.ln()).sum::<f32>();
            assert_close(&[row.iter().sum::<f32>() * perplexity, entropy.exp()], &[perplexity; 2], 1e-3);
        }
        for row in on_both(Falloff::Fuzzy).chunks(k) {
            assert_close(&[row[0], row.iter().sum()], &[1.0, (k as f32 + 1.0).log2()], 1e-3);
        }
    }
}

#[test]
fn copies_of_a_row_share_its_probability_evenly() {
    let graph = Neighbours { k: 4, indices: vec![0; 4], distances: vec![0.0; 4] };
    for device in devices() {
        let weights = block_on(affinities(&device, &graph, Falloff::Perplexity(2.0), Job::unwatched()));
        assert_close(&weights.unwrap(), &[0.25; 4], 1e-6);
    }
}

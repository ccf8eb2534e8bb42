//! The nearest points found so far, in order, for each of some queries.
//!
//! Read as an `f64`, the bits of a [`Found`] order by distance and then by index. So a list does not depend on the
//! order of the search, and takes a point with a vector minimum and maximum, where a search would mispredict.

use fearless_simd::prelude::*;

use crate::compute::kernels::Found;

/// Lists are whole numbers of the widest vector, and each follows one vector of zeros.
const WIDEST: usize = if cfg!(target_arch = "wasm32") { 2 } else { 8 };

pub struct Shortlists {
    keys: Vec<f64>,
    k: usize,
    stride: usize,
}

impl Shortlists {
    pub fn new(lists: &[Found], k: usize) -> Self {
        let stride = WIDEST + k.next_multiple_of(WIDEST);
        let mut keys = vec![0.0; lists.len() / k * stride];
        for (keys, list) in keys.chunks_exact_mut(stride).zip(lists.chunks_exact(k)) {
            for (key, &found) in keys[WIDEST..].iter_mut().zip(list) {
                *key = bytemuck::cast(found);
            }
        }
        Self { keys, k, stride }
    }

    pub fn write(&self, lists: &mut [Found]) {
        for (keys, list) in self.keys.chunks_exact(self.stride).zip(lists.chunks_exact_mut(self.k)) {
            list.copy_from_slice(bytemuck::cast_slice(&keys[WIDEST..][..self.k]));
        }
    }

    /// The squared distance beyond which no point enters a list.
    #[inline(always)]
    pub fn bound(&self, query: usize) -> f32 {
        bytemuck::cast::<_, Found>(self.keys[query * self.stride + WIDEST + self.k - 1]).squared_distance
    }

    #[inline(always)]
    pub fn offer<S: Simd>(&mut self, simd: S, query: usize, found: Found) {
        let (lanes, keys) = (S::f64s::LEN, &mut self.keys[query * self.stride..][..self.stride]);
        let new = S::f64s::splat(simd, bytemuck::cast::<_, f64>(found));
        let mut end = keys.len();
        while end > WIDEST {
            let part = &mut keys[end - lanes - 1..end];
            let before = S::f64s::from_slice(simd, &part[..lanes]);
            before.max(S::f64s::from_slice(simd, &part[1..]).min(new)).store_slice(&mut part[1..]);
            end -= lanes;
        }
    }
}

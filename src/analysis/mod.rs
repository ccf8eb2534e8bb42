//! Questions about a finished map: how faithful it is, what drives it, and which groups it holds.

pub mod dbscan;
pub mod leiden;
pub mod populations;
pub mod profile;
pub mod quality;
pub mod saliency;

use crate::methods::UNLABELLED;

/// Numbers the groups from 0 by falling size, and returns how many there are.
pub fn number_by_size(codes: &mut [u32]) -> usize {
    let mut sizes = std::collections::BTreeMap::<u32, usize>::new();
    codes.iter().filter(|&&code| code != UNLABELLED).for_each(|&code| *sizes.entry(code).or_default() += 1);
    let mut order: Vec<_> = sizes.into_iter().collect();
    order.sort_by_key(|&(_, size)| std::cmp::Reverse(size));
    let places: std::collections::BTreeMap<_, _> = order.iter().map(|&(code, _)| code).zip(0..).collect();
    codes.iter_mut().for_each(|code| *code = *places.get(code).unwrap_or(&UNLABELLED));
    order.len()
}

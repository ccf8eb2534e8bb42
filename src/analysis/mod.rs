//! Questions about a finished map: how faithful it is, what drives it, and which groups it holds.

pub mod dbscan;
pub mod leiden;
pub mod populations;
pub mod profile;
pub mod quality;
pub mod saliency;

use crate::methods::UNLABELLED;

/// Numbers the groups from 0 by falling size, and returns how many there are. No code exceeds the number of rows.
pub fn number_by_size(codes: &mut [u32]) -> usize {
    let groups = codes.iter().filter(|&&code| code != UNLABELLED).max().map_or(0, |&last| last as usize + 1);
    let (mut sizes, mut places) = (vec![0_usize; groups], vec![UNLABELLED; groups]);
    codes.iter().filter(|&&code| code != UNLABELLED).for_each(|&code| sizes[code as usize] += 1);
    let mut order: Vec<_> = (0..groups).filter(|&code| sizes[code] > 0).collect();
    order.sort_by_key(|&code| std::cmp::Reverse(sizes[code]));
    order.iter().zip(0..).for_each(|(&code, place)| places[code] = place);
    codes.iter_mut().for_each(|code| *code = *places.get(*code as usize).unwrap_or(&UNLABELLED));
    order.len()
}

//! Random numbers by name. Every sample has a 64-bit *key*, hashed from its parent's, which seeds a
//! stream of its own. So a sample can be drawn again, and two actions can share their luck.

use rand_core::Rng;

use crate::number::dither::GOLDEN;
use crate::random::{GOLDEN_64, Random};

/// The key of a branch.
#[inline(never)]
pub(crate) fn next_key(parent: u64, branch: u64) -> u64 {
    hash(parent, branch)
}

/// MurmurHash3's finaliser, of two words.
#[inline]
pub(crate) fn hash(parent: u64, branch: u64) -> u64 {
    let key = parent ^ branch.wrapping_add(1).wrapping_mul(GOLDEN_64);
    let key = (key ^ key >> 33).wrapping_mul(0xff51_afd7_ed55_8ccd);
    let key = (key ^ key >> 33).wrapping_mul(0xc4ce_b9fe_1a85_ec53);
    key ^ key >> 33
}

/// Like [`next_key`], at half the cost, for a parent that is well mixed already.
#[inline]
pub(super) fn mix(parent: u64, branch: u64) -> u64 {
    let round = |hash: u64| {
        let product = hash.wrapping_mul(GOLDEN_64);
        product ^ product >> 32
    };
    round(round(parent ^ branch))
}

/// The key of the decision after the `last`, from the user's generator if there is one.
pub(super) fn decision_key(last: u64, generator: &mut Option<impl Rng>) -> u64 {
    next_key(generator.as_mut().map_or(last, Rng::next_u64), u64::MAX - 1)
}

/// The random numbers of a key. It is well mixed already, so this is quicker than seeding.
#[inline]
pub(super) fn stream(key: u64) -> Random {
    let more = key.wrapping_mul(GOLDEN_64);
    Random { state: [key as u32 | 1, (key >> 32) as u32, more as u32, (more >> 32) as u32] }
}

/// The random numbers of one of a node's leaves. A leaf needs no key of its own, so two products of
/// 32 bits will do, where [`mix`] and [`stream`] take nine.
#[inline]
pub(super) fn leaf_stream(parent: u64, leaf: u32) -> Random {
    let product = |bits: u32| {
        let product = u64::from(bits) * u64::from(GOLDEN);
        (product as u32, (product >> 32) as u32)
    };
    let counter = leaf.wrapping_mul(GOLDEN).wrapping_add(parent as u32);
    let (low, high) = product(counter);
    let folded = low ^ high ^ (parent >> 32) as u32;
    let (low, high) = product(folded);
    Random { state: [low ^ high, folded, counter | 1, low] }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Pearson's statistic for the top four bits of two draws. Its mean is 255, and its standard
    /// deviation 22.6.
    fn statistic(pairs: impl Iterator<Item = (u32, u32)>) -> f64 {
        let mut cells = [0.0; 256];
        pairs.for_each(|(a, b)| cells[(a >> 28 << 4 | b >> 28) as usize] += 1.0);
        let expected = cells.iter().sum::<f64>() / 256.0;
        cells.iter().map(|count| (count - expected).powi(2) / expected).sum()
    }

    #[test]
    fn the_draws_of_leaves_are_even_and_independent() {
        let draw = |parent: u32, leaf, skipped| {
            let mut random = leaf_stream(next_key(0, parent.into()), leaf);
            (0..=skipped).fold(0, |_, _| random.bits())
        };
        let places = (0..3).flat_map(|leaf| (0..3).map(move |skipped| (leaf, skipped)));
        for (one, other) in places.clone().flat_map(|a| places.clone().map(move |b| (a, b))) {
            // Many narrow nodes, and then one wide one. Each with the draws' top bits, and their last.
            for [parents, leaves, shift] in [[1_u32, 0, 0], [0, 3, 0], [1, 0, 28], [0, 3, 28]] {
                let at = |n: u32, (leaf, skipped): (u32, u32)| {
                    draw(n * parents, n * leaves + leaf, skipped) << shift
                };
                let statistic = statistic((0..100_000).map(|n| (at(n, one), at(n, other))));
                assert!(
                    one == other || (160.0..350.0).contains(&statistic),
                    "{one:?} {other:?} {statistic}"
                );
            }
        }
    }
}

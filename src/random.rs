//! The library's generator. One seed gives the same draws on every target.

use core::convert::Infallible;

use rand_core::{Rng, TryRng, utils};

use crate::Real;
use crate::number::dither::GOLDEN;
use crate::number::kernels;

/// 2⁶⁴ over the golden ratio.
pub(crate) const GOLDEN_64: u64 = 0x9e37_79b9_7f4a_7c15;

/// A xoshiro128++ generator (Blackman and Vigna 2021): 16 bytes of state, and not for secrets.
// Not `rand_xoshiro`'s, whose state takes 55 instructions to set on a Cortex-M4F. A planner sets it
// for every sample.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Random {
    /// Never all 0.
    pub(crate) state: [u32; 4],
}

impl Random {
    /// Nearby seeds give unrelated streams.
    pub fn new(mut seed: u64) -> Self {
        // SplitMix64, whose outputs are all different.
        let mut state = [0; 4];
        for half in state.as_chunks_mut().0 {
            seed = seed.wrapping_add(GOLDEN_64);
            let bits = (seed ^ seed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
            let bits = bits ^ bits >> 31;
            *half = [bits as u32, (bits >> 32) as u32];
        }
        Self { state }
    }

    /// 32 random bits.
    #[inline]
    pub fn bits(&mut self) -> u32 {
        let state = &mut self.state;
        let bits = state[0].wrapping_add(state[3]).rotate_left(7).wrapping_add(state[0]);
        let shifted = state[1] << 9;
        state[2] ^= state[0];
        state[3] ^= state[1];
        state[1] ^= state[2];
        state[0] ^= state[3];
        state[2] ^= shifted;
        state[3] = state[3].rotate_left(11);
        bits
    }

    /// A hashed counter, in place of [`bits`](Self::bits), for a quarter of its instructions on a
    /// Cortex-M0. Only its high bits are good, and it repeats after 2³² draws.
    #[inline(always)]
    pub(crate) fn quick_bits(&mut self) -> u32 {
        let [count, ..] = &mut self.state;
        *count = count.wrapping_add(GOLDEN);
        (*count ^ *count >> 16).wrapping_mul(GOLDEN)
    }

    /// A multiple of 2⁻²⁴ in [0, 1), the same in `f32` and `f64`.
    #[inline]
    pub fn uniform<T: Real>(&mut self) -> T {
        Draw::uniform(self)
    }

    /// A number below `count`, or 0 if that is 0. The bias is under `count` / 2³².
    #[inline]
    pub fn below(&mut self, count: u32) -> u32 {
        Draw::below(self, count)
    }

    /// An index drawn in proportion to `weights`, or `None` if none is positive.
    pub fn choose<T: Real>(&mut self, weights: &[T]) -> Option<usize> {
        Draw::choose(self, weights)
    }
}

impl TryRng for Random {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.bits())
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        utils::next_u64_via_u32(self)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        utils::fill_bytes_via_next_word(bytes, || self.try_next_u32())
    }
}

/// In an agent's or a planner's type, says that it draws from the `seed` in its settings.
///
/// `with_generator` puts a generator of your own in this place. The type has no values, so the
/// choice costs nothing until it is made.
#[derive(Clone, Copy, Debug)]
pub enum Seeded {}

impl TryRng for Seeded {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        match *self {}
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        match *self {}
    }

    fn try_fill_bytes(&mut self, _: &mut [u8]) -> Result<(), Infallible> {
        match *self {}
    }
}

/// The draws of [`Random`], from any generator.
pub(crate) trait Draw: Rng {
    #[inline]
    fn uniform<T: Real>(&mut self) -> T {
        T::from_u32(self.next_u32() >> 8) * T::power_of_two(-24)
    }

    #[inline]
    fn below(&mut self, count: u32) -> u32 {
        ((u64::from(self.next_u32()) * u64::from(count)) >> 32) as u32
    }

    fn choose<T: Real>(&mut self, weights: &[T]) -> Option<usize> {
        let mut left = self.uniform::<T>() * kernels::sum(weights);
        let mut chosen = None;
        for (index, &weight) in weights.iter().enumerate().filter(|(_, w)| **w > T::ZERO) {
            chosen = Some(index);
            left -= weight;
            if left < T::ZERO {
                break;
            }
        }
        chosen
    }
}

impl<G: Rng> Draw for G {}

#[cfg(test)]
mod tests {
    use rand_core::SeedableRng;

    use super::*;

    #[test]
    fn the_draws_are_those_of_rand_xoshiro() {
        for seed in [0, 1, 12_345, u64::MAX, GOLDEN_64.wrapping_neg()] {
            let mut ours = Random::new(seed);
            let mut theirs = rand_xoshiro::Xoshiro128PlusPlus::seed_from_u64(seed);
            assert!((0..1000).all(|_| ours.next_u64() == theirs.next_u64()));
            let mut bytes = [[0; 11]; 2];
            ours.fill_bytes(&mut bytes[0]);
            theirs.fill_bytes(&mut bytes[1]);
            assert_eq!(bytes[0], bytes[1]);
        }
    }
}

//! The library's generator. One seed gives the same draws on every target.

use core::convert::Infallible;

use rand_core::{Rng, SeedableRng, TryRng};
use rand_xoshiro::Xoshiro128PlusPlus;

use crate::Real;
use crate::number::kernels;

/// A xoshiro128++ generator: 16 bytes of state, and not for secrets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Random(Xoshiro128PlusPlus);

impl Random {
    /// Nearby seeds give unrelated streams.
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro128PlusPlus::seed_from_u64(seed))
    }

    /// The state, for a snapshot.
    pub(crate) fn state(&self) -> [u32; 4] {
        bytemuck::cast(self.0.state())
    }

    #[inline(always)]
    pub(crate) fn from_state(state: [u32; 4]) -> Self {
        Self(Xoshiro128PlusPlus::from_seed(bytemuck::cast(state)))
    }

    /// 32 random bits.
    #[inline]
    pub fn bits(&mut self) -> u32 {
        self.0.next_u32()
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
        self.0.try_next_u32()
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.0.try_next_u64()
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.0.try_fill_bytes(bytes)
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

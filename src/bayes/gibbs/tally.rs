//! One state's estimate, its standard error by batch means, and its split R̂.

use bytemuck::{Pod, Zeroable};

use crate::Real;

/// Independent runs from different starts.
pub const CHAINS: u32 = 4;
/// The batches that each chain counts.
pub const BATCHES_PER_CHAIN: u32 = 8;
const BATCHES_PER_HALF: u32 = BATCHES_PER_CHAIN / 2;
pub const BATCHES: u32 = CHAINS * BATCHES_PER_CHAIN;
pub const HALVES: u32 = 2 * CHAINS;

/// The open batch's sum and its rounding error; the open half chain's sum of batch means; the
/// mean of all batches; and the squared deviations of batches and of half chains.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Tally<T>([T; 6]);

impl<T: Real> Tally<T> {
    /// Kahan's summation, since a plain `f32` sum stalls.
    #[inline]
    pub fn add(&mut self, probability: T) {
        let [sum, excess, ..] = &mut self.0;
        let term = probability - *excess;
        let next = *sum + term;
        (*sum, *excess) = (next, (next - *sum) - term);
    }

    /// Ends the `batch`th batch, counting from 1, by Welford's recurrence.
    pub fn close(&mut self, batch: u32, sweeps: u32) {
        let [sum, excess, half_sum, mean, batch_squares, half_squares] = &mut self.0;
        let value = *sum / T::from_u32(sweeps);
        (*sum, *excess) = (T::ZERO, T::ZERO);
        let step = value - *mean;
        *mean += step / T::from_u32(batch);
        *batch_squares += step * (value - *mean);
        *half_sum += value;
        if batch.is_multiple_of(BATCHES_PER_HALF) {
            let halves = batch / BATCHES_PER_HALF;
            let deviation = *half_sum / T::from_u32(BATCHES_PER_HALF) - *mean;
            *half_sum = T::ZERO;
            if halves > 1 {
                *half_squares +=
                    deviation * deviation * T::from_u32(halves) / T::from_u32(halves - 1);
            }
        }
    }

    pub fn mean(&self) -> T {
        self.0[3].smaller(T::ONE)
    }

    /// Half chains reveal slow drift that batches hide, so the wider spread counts. Rounding
    /// shows in neither, as it is the same in each batch of `sweeps`, so it is added.
    pub fn standard_error(&self, sweeps: u32) -> T {
        let [.., batch_squares, half_squares] = self.0;
        let of_batches = batch_squares / T::from_u32(BATCHES * (BATCHES - 1));
        let roundings = T::from_u32(4) + T::from_u32(sweeps) * T::ROUNDOFF;
        of_batches.larger(half_squares / T::from_u32(HALVES * (HALVES - 1))).sqrt()
            + roundings * T::ROUNDOFF * self.mean()
    }

    /// R̂² − 1 for the state's indicator: the variance between half chains over that within them.
    pub fn disagreement(&self) -> T {
        let (mean, half_squares) = (self.mean(), self.0[5]);
        let within = mean * (T::ONE - mean) - half_squares / T::from_u32(HALVES);
        half_squares / T::from_u32(HALVES - 1) / within.larger(T::from_f32(1e-7))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Random;

    #[test]
    fn a_hundred_million_sweeps_give_the_mean_and_error_of_f64() {
        let (sweeps, mut random) = (100_000_000 / BATCHES, Random::new(1));
        let (mut narrow, mut wide) = ([Tally::<f32>::zeroed(); 3], [Tally::<f64>::zeroed(); 3]);
        for batch in 1..=BATCHES {
            for _ in 0..sweeps {
                // A steady state, a rare one, and one that varies.
                let probabilities = [0.64, 3e-8, random.uniform::<f32>()];
                for ((narrow, wide), p) in narrow.iter_mut().zip(&mut wide).zip(probabilities) {
                    narrow.add(p);
                    wide.add(p.into());
                }
            }
            narrow.iter_mut().for_each(|tally| tally.close(batch, sweeps));
            wide.iter_mut().for_each(|tally| tally.close(batch, sweeps));
        }
        for (narrow, wide) in narrow.iter().zip(wide) {
            let (mean, error) =
                (f64::from(narrow.mean()), f64::from(narrow.standard_error(sweeps)));
            assert!((mean - wide.mean()).abs() <= error.min(3e-7 * mean), "{narrow:?} {wide:?}");
            assert!(error <= 1.01 * wide.standard_error(sweeps) + 3e-7 * mean, "{narrow:?}");
            assert!(narrow.disagreement() < 1e-6);
        }
    }

    #[test]
    fn the_error_covers_the_rounding_of_the_longest_batch() {
        let (sweeps, steady) = (u32::MAX / 10, [0.64f32, 0.1, 0.999, 3e-8]);
        let mut tallies = [Tally::zeroed(); 4];
        for _ in 0..sweeps {
            tallies.iter_mut().zip(steady).for_each(|(tally, p)| tally.add(p));
        }
        for (mut tally, p) in tallies.into_iter().zip(steady) {
            tally.close(1, sweeps);
            let error = tally.standard_error(sweeps);
            assert!((tally.mean() - p).abs() <= error && error <= 2e-6 * p, "{tally:?}");
        }
    }
}

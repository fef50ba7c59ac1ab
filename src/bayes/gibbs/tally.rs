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

    /// Half chains reveal slow drift that batches hide, so the wider spread counts.
    pub fn standard_error(&self) -> T {
        let [.., batch_squares, half_squares] = self.0;
        let of_batches = batch_squares / T::from_u32(BATCHES * (BATCHES - 1));
        of_batches.larger(half_squares / T::from_u32(HALVES * (HALVES - 1))).sqrt()
    }

    /// R̂² − 1 for the state's indicator: the variance between half chains over that within them.
    pub fn disagreement(&self) -> T {
        let (mean, half_squares) = (self.mean(), self.0[5]);
        let within = mean * (T::ONE - mean) - half_squares / T::from_u32(HALVES);
        half_squares / T::from_u32(HALVES - 1) / within.larger(T::from_f32(1e-7))
    }
}

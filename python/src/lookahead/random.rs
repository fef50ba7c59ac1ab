//! The library's generator, as a simulator draws from it.

use pyo3::prelude::*;
use surmise_host::error;
use surmise_host::math::ln;

use crate::bounded::{whole, within};
use crate::failure::Result;

/// A uniform number has so many values, so further weights could not be told apart.
const MOST_WEIGHTS: usize = 1 << 24;

/// The library's generator, which has the same draws as `surmise_random` in C. Not for secrets.
///
/// A planner lends one to each callback. Make your own to drive the same simulator as the plant.
#[pyclass(module = "surmise")]
pub struct Random(pub surmise::Random);

#[pymethods]
impl Random {
    #[new]
    fn new(seed: &Bound<PyAny>) -> Result<Self> {
        let seed = within(("seed", "a whole number"), seed, seed.extract().ok(), 0..=u64::MAX)?;
        Ok(Self(surmise::Random::new(seed)))
    }

    /// 32 random bits, as `surmise_random_bits` gives.
    fn bits(&mut self) -> u32 {
        self.0.bits()
    }

    /// A whole number from 0 to `count` - 1, as `surmise_random_below` gives.
    fn below(&mut self, count: &Bound<PyAny>) -> Result<u32> {
        Ok(self.0.below(whole("count", count, 1..=u32::MAX)?))
    }

    /// A number from `low` up to `high`. By default it is what `surmise_random_uniform` gives.
    #[pyo3(signature = (low = 0.0, high = 1.0))]
    fn uniform(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.0.uniform::<f64>()
    }

    /// An index into `weights`, drawn in proportion to them with one uniform number.
    fn choose(&mut self, weights: &Bound<PyAny>) -> Result<usize> {
        let numbers = weights.try_iter()?.map(|weight| weight?.extract());
        let numbers: Vec<f32> = numbers.take(MOST_WEIGHTS + 1).collect::<PyResult<_>>()?;
        if numbers.len() > MOST_WEIGHTS {
            return Err(error!("limit", "there are more than {MOST_WEIGHTS} weights").into());
        }
        let are_sound =
            numbers.iter().all(|&weight| weight >= 0.0) && numbers.iter().sum::<f32>().is_finite();
        let refusal = || {
            error!("usage", "weights must be finite, not negative and not all 0, not {weights:?}")
        };
        Ok(self.0.choose(&numbers).filter(|_| are_sound).ok_or_else(refusal)?)
    }

    /// A Gaussian number, by Marsaglia's polar method. The C library has no such call.
    #[pyo3(signature = (mean = 0.0, deviation = 1.0))]
    fn normal(&mut self, mean: f64, deviation: f64) -> f64 {
        loop {
            let (x, y) = (self.uniform(-1.0, 1.0), self.uniform(-1.0, 1.0));
            let square = x * x + y * y;
            if square > 0.0 && square < 1.0 {
                return mean + deviation * x * (-2.0 * ln(square) / square).sqrt();
            }
        }
    }
}

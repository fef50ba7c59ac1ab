//! Guaranteed bounds for layered networks too dense for a junction tree.
//!
//! Every variable has the states 0 (`no`) and 1 (`yes`). Intervals are rounded outwards, so they
//! hold for the parameters as stored.
//!
//! ```
//! use surmise::bounds::{Layered, Link, NoisyOr};
//!
//! let mut network = Layered::<4, 3>::new(Link::NoisyOr);
//! let (belt, bearing) = (network.add_cause(0.02)?, network.add_cause(0.01)?);
//! let squeal = network.add_effect(0.001, &[belt, bearing], &[0.8, 0.5])?;
//! let heat = network.add_effect(0.01, &[bearing], &[0.9])?;
//!
//! let mut memory = [0; NoisyOr::<f32>::memory_words(2, 2, 2, 2)];
//! let mut diagnosis = NoisyOr::new(network.view(), &mut memory)?;
//! diagnosis.observe(squeal, 1)?;
//! diagnosis.observe(heat, 1)?;
//! diagnosis.run(surmise::UNLIMITED)?;
//!
//! let mut likeliest = [0];
//! diagnosis.rank(&mut likeliest)?;
//! assert!(likeliest == [bearing] && diagnosis.posterior(bearing)?.low() > 0.96);
//! # Ok::<(), surmise::Error>(())
//! ```

mod answer;
mod builder;
mod deviation;
#[cfg(feature = "ffi")]
mod draft;
mod engine;
mod interval;
mod layout;
mod network;
mod newton;
mod noisy_or;
mod rounding;
mod sigmoid;
mod work;

pub use answer::Bounded;
pub use builder::Layered;
pub use deviation::LargeDeviation;
#[cfg(feature = "ffi")]
pub(crate) use draft::LayeredDraft;
pub use engine::Bounds;
pub use layout::Link;
pub use network::LayeredView;
pub use noisy_or::NoisyOr;
pub use sigmoid::Sigmoid;

#[doc(hidden)]
pub mod internal {
    pub use super::deviation::{Transfer, deviation_work};
    pub use super::engine::{HANDLE_WORDS, Method};
    pub use super::layout::{Sizes, VERSION, Writer};
    pub use super::noisy_or::DEFAULT_WORK_LIMIT;
    pub use super::sigmoid::sigmoid_work;
}

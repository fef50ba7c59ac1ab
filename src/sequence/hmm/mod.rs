//! Hidden Markov models with discrete symbols.
//!
//! A step is an action and the symbol seen after it. A model without actions takes action 0, and
//! emits its first symbol from the start state; one with actions moves before every symbol.
//!
//! ```
//! use surmise::sequence::hmm::{Filter, Hmm};
//!
//! // A machine that is sound or worn, and quiet or noisy.
//! let model = Hmm::<2, 2>::new([1.0, 0.0], [[0.9, 0.1], [0.0, 1.0]], [[0.8, 0.2], [0.1, 0.9]])?;
//! let mut memory = [0; Filter::<f32>::memory_words(2)];
//! let mut filter = Filter::new(model.view(), &mut memory)?;
//! for symbol in [0, 1, 1, 1] {
//!     filter.update(0, symbol)?;
//! }
//! assert!(filter.probability(1)? > 0.9);
//! # Ok::<(), surmise::Error>(())
//! ```

mod baum_welch;
mod counts;
mod filter;
mod layout;
mod matrix;
mod model;
mod passes;
mod recursion;
mod survey;
mod trellis;

pub use baum_welch::BaumWelch;
pub use filter::Filter;
pub use model::{Hmm, HmmView};
pub use trellis::Trellis;

#[doc(hidden)]
pub mod internal {
    pub use super::layout::*;
    pub use super::model::VERSION;
}

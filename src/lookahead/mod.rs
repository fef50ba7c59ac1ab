//! Choosing an action with a simulator in place of a model.
//!
//! States are opaque bytes, so the cost does not depend on how many there are. A call to
//! [`Simulator::step`] costs a few units of a budget. If part of the state is hidden, see
//! [`Outcome::observing`].
//!
//! ```
//! use surmise::lookahead::{Outcome, Simulator, SparseSampling, SparseSettings};
//! use surmise::{ALL_ACTIONS, Progress, Random, Result, Word};
//!
//! /// Action 0 sells at once. Action 1 waits, and the price usually rises.
//! struct Market;
//!
//! impl Simulator for Market {
//!     fn step(&mut self, price: &mut [u8], action: u32, random: &mut Random) -> Result<Outcome> {
//!         if action == 0 {
//!             return Ok(Outcome::terminal(f32::from(price[0])));
//!         }
//!         price[0] += random.below(4) as u8;
//!         Ok(Outcome::new(0.0))
//!     }
//! }
//!
//! let mut settings = SparseSettings::new(1, 2, 0.9);
//! (settings.depth, settings.width) = (3, 8);
//! let mut memory = [0 as Word; SparseSampling::<f32>::memory_words(1, 2, 3)];
//! let mut planner = SparseSampling::new(&settings, &mut memory)?;
//! for (price, best) in [(2, 1), (100, 0)] {
//!     planner.start(&[price], ALL_ACTIONS, None)?;
//!     while planner.run(&mut Market, 50)? == Progress::Pending {}
//!     assert_eq!(planner.decision()?.action, best);
//! }
//! # Ok::<(), surmise::Error>(())
//! ```

pub(crate) mod keys;
mod leaves;
mod rollout;
mod root;
pub(crate) mod sampler;
mod scenarios;
mod search;
pub(crate) mod simulator;
mod sparse_sampling;
mod stack;
mod stillness;
mod sum;
mod uct;
mod uct_choice;
mod uct_pool;

pub use simulator::{Outcome, Simulator};
pub use sparse_sampling::{SparseSampling, SparseSettings};
pub use uct::{Uct, UctSettings};

//! Probabilistic reasoning, planning and learning for controllers, with no heap.
//!
//! Nothing here allocates, panics or recurses. A model is a checked view of an
//! image in flash, or of a fixed-capacity owner. An algorithm borrows a model and
//! a block of [`Word`]s, and works in slices of a size that the caller chooses.
//!
//! ```
//! use surmise::mdp::{Mdp, Solver};
//! use surmise::{Progress, Word};
//!
//! // In state 0, action 0 pays 1 for ever, and action 1 pays 5 and ends.
//! let mut mdp = Mdp::<2, 2, 2>::new(2, 2, 0.9)?;
//! mdp.add(0, 0, 1.0, &[0], &[1.0])?;
//! mdp.add(0, 1, 5.0, &[1], &[1.0])?;
//!
//! let mut memory = [0 as Word; Solver::<f32>::memory_words(2)];
//! let mut solver = Solver::new(mdp.view()?, &mut memory)?;
//! while solver.run(100)? == Progress::Pending {
//!     // The rest of the control loop goes here.
//! }
//! assert_eq!(solver.action(0)?, 0);
//! assert!((solver.value(0)? - 10.0).abs() <= solver.error_bound()?);
//! # Ok::<(), surmise::Error>(())
//! ```

#![no_std]
#![warn(missing_docs)]
#![cfg_attr(
    not(test),
    warn(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)
)]

#[cfg(test)]
extern crate std;

mod column;
mod decision;
mod error;
mod image;
mod memory;
mod number;
mod random;
mod trace;
mod work;

pub mod agents;
pub mod bayes;
pub mod bounds;
pub mod classify;
pub mod healthy;
pub mod lookahead;
pub mod mdp;
pub mod pomdp;
pub mod sequence;
pub mod snapshot;

#[cfg(feature = "ffi")]
mod ffi;

pub use decision::{ALL_ACTIONS, Decision, Reason};
pub use error::{Error, Result};
pub use image::{Image, ImageCheck, Names};
pub use memory::Word;
pub use number::fine::to_q16;
pub use number::logarithm::CERTAIN_Q16;
pub use number::real::Real;
pub use rand_core;
pub use random::{Random, Seeded};
pub use work::budget::{Progress, UNLIMITED};

/// What the sibling crates need. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::column::{Column, SliceColumn};
    pub use crate::memory::{Arena, words_for};
    pub use crate::number::fine::{Fine, Packed, RowSum};
    pub use crate::number::logarithm::{Log, LongLog};
    pub use crate::number::logarithm_tables;
    pub use crate::number::real::sealed::Arithmetic;
    pub use crate::number::wide::Wide;
    pub use crate::work::budget::Budget;

    pub mod image {
        pub use crate::image::*;
    }

    pub mod kernels {
        pub use crate::number::kernels::*;
    }
}

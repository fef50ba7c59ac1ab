//! Narrowing the variational bounds, when there are too many positive findings to be exact.
//!
//! First come [`hybrid`] bounds, with a few findings exact. Then rounds of [`split`]ting on causes,
//! each two or three times as long as the last, close the gap as far as the work allows.

mod hybrid;
mod leaf;
mod node;
mod refiner;
mod split;

pub use refiner::Refiner;

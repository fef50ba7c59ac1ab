//! The exact probability that k findings are all on, by a recurrence over their subsets.
//!
//! A table holds, for each subset S, the probability A[S] that the causes so far have switched on
//! just those findings. A link of probability q to finding i *fires* on a table by
//!
//! A[S ∪ {i}] += q·A[S], then A[S] *= 1 − q, for each S without i.
//!
//! Each leak fires once. A cause of probability p turns A into (1 − p)·A + p·B, where B is A with
//! the cause's links fired. The answer is A[all], after (arcs + causes)·2ᵏ steps. Nothing is ever
//! subtracted, so unlike Quickscore (Heckerman 1989) it does not cancel.

mod recurrence;
mod tables;

pub use recurrence::{Recurrence, fits, numbers};

//! Bounds for two-layer noisy-OR networks.
//!
//! Cause j is on (dⱼ = 1) with its prior probability. Finding i is then on with log probability
//!
//! f(xᵢ) = ln(1 − exp(−xᵢ)), where xᵢ = wᵢ₀ + Σ wᵢⱼ·dⱼ,
//!
//! and w = −ln(1 − q) is the weight of a leak or a link of probability q. Negative findings only
//! change the priors ([`absorb`]). What is left, a [`case`], is to sum Π exp f(xᵢ) over the causes,
//! for the k positive findings. There are three parts:
//!
//! | part | gives | costs |
//! |---|---|---|
//! | [`variational`] | an upper and a lower bound | a few dozen passes over the findings' arcs |
//! | [`exact`] | the answer | (arcs + causes)·2ᵏ, and three tables of 2ᵏ numbers |
//! | [`refine`] | ever narrower bounds, from the other two | as much as it is given |
//!
//! Each leaves its bounds in [`shares`], which narrows the answer by them, and [`schedule`] decides
//! which runs next. Every interval holds under rounding, for the model as stored.

mod absorb;
mod case;
mod exact;
mod goal;
mod refine;
mod schedule;
mod scratch;
mod shares;
mod variational;

pub use goal::DEFAULT_WORK_LIMIT;
pub use schedule::NoisyOr;

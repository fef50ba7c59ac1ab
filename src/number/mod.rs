//! Numbers, and loops over them.
//!
//! [`Real`](real::Real) is the float that a model is stored in. [`Weight`](weight::Weight) is any
//! form in which its probabilities are multiplied and summed.

pub mod dither;
pub mod fine;
pub mod fixed;
pub mod kernels;
pub mod logarithm;
pub mod logarithm_tables;
pub mod real;
pub mod score;
pub mod signed_float;
pub mod soft_float;
pub mod weight;
pub mod wide;
pub mod widening;

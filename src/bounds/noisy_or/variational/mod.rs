//! The variational bounds (Jaakkola and Jordan 1999).
//!
//! Each replaces a finding's f(x) by a function that is linear in the causes. The findings then
//! only *tilt* the causes' logits, and the sum over all states is a product over the causes:
//!
//! ln bound = constant + Σ constantᵢ + Σ ln(1 + exp(logitⱼ + tiltⱼ)).
//!
//! Any choice of the parameters gives a valid bound, so only this last sum needs care in rounding.

mod lower;
mod product;
mod rounds;
mod upper;

pub use lower::Lower;
pub use product::Product;
pub use rounds::Rounds;
pub use upper::{BASE, LOG_SLOPES, SLOPE, Tangent, Upper, conjugate};

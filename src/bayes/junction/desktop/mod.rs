//! Kernels for a desktop, which has vector registers, and room for a kernel for each small shape.
//! They give the bits of [the chips' kernels](super::kernels), and have the same two contracts.

#![allow(unsafe_code)]

macro_rules! inlined {
    ($($function:item)*) => { $(#[inline(always)] $function)* };
}

mod four;
mod marginal;
mod shapes;
mod steps;
mod wide;

pub(super) use marginal::usual_marginal;
pub(super) use steps::{is_supported, single_blocks, whole_blocks};

//! Derived readings: the product or the difference of two raw values.

use bytemuck::{Pod, Zeroable};

use crate::number::signed_float::{difference, product};

/// How a derived value comes from two raw ones. Images hold its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// The first times the second.
    Product = 0,
    /// The first less the second.
    Difference = 1,
}

impl Operator {
    /// The derived value, with the same bits on every target and no float helper. It is NaN, no
    /// reading, if either is.
    pub fn apply(self, left: f32, right: f32) -> f32 {
        match self {
            Self::Product => product(left, right),
            Self::Difference => difference(left, right),
        }
    }
}

/// A derived reading, as an image has it.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Derivation {
    pub variable: u32,
    /// An [`Operator`].
    pub operator: u32,
    pub operands: [u32; 2],
}

impl Derivation {
    pub fn is_product(&self) -> bool {
        self.operator == Operator::Product as u32
    }

    pub fn value(&self, [left, right]: [f32; 2]) -> f32 {
        if self.is_product() { Operator::Product } else { Operator::Difference }.apply(left, right)
    }
}

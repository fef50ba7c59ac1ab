//! A state, as a linear agent sees it.

use crate::error::require;
use crate::{Error, Real, Result};

/// The features of one state. Those not listed are 0.
#[derive(Clone, Copy, Debug)]
pub struct Features<'a, T = f32> {
    /// `None` for 0, 1, 2 and so on.
    indices: Option<&'a [u32]>,
    /// `None` for all ones.
    values: Option<&'a [T]>,
}

impl<'a, T: Real> Features<'a, T> {
    /// These features are 1, as from [`tile_code`](crate::agents::tile_code).
    pub fn binary(indices: &'a [u32]) -> Self {
        Self { indices: Some(indices), values: None }
    }

    /// The values of features 0, 1, 2 and so on.
    pub fn dense(values: &'a [T]) -> Self {
        Self { indices: None, values: Some(values) }
    }

    /// Some features, and the value of each.
    pub fn sparse(indices: &'a [u32], values: &'a [T]) -> Self {
        Self { indices: Some(indices), values: Some(values) }
    }

    pub(super) fn len(&self) -> usize {
        self.indices.map_or(0, <[u32]>::len).max(self.values.map_or(0, <[T]>::len))
    }

    /// Each index, with its value.
    #[inline]
    pub(super) fn iter(&self) -> impl Iterator<Item = (usize, T)> {
        (0..self.len()).map(|place| {
            let index = self.indices.and_then(|indices| indices.get(place));
            let value = self.values.and_then(|values| values.get(place));
            (index.map_or(place, |&index| index as usize), value.copied().unwrap_or(T::ONE))
        })
    }

    /// Checks them against the agent's number of `features`, and returns their squared length.
    pub(super) fn check(&self, features: usize) -> Result<T> {
        let lengths_agree = self.indices.zip(self.values).is_none_or(|(i, v)| i.len() == v.len());
        require(lengths_agree, Error::BadArgument)?;
        let mut squares = T::ZERO;
        for (index, value) in self.iter() {
            require(index < features, Error::OutOfRange)?;
            squares += value * value;
        }
        require(squares.is_finite(), Error::NotFinite).map(|()| squares)
    }
}

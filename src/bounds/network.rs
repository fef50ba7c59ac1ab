//! A checked view of a layered network.

use super::layout::{Link, Sizes, VERSION};
use crate::error::{At, require};
use crate::image::{Kind, Reader};
use crate::{Error, Image, Real, Result};

/// An effect's leak or bias, and its arcs.
#[derive(Clone, Copy)]
pub(super) struct Effect<'a, T> {
    pub base: T,
    pub parents: &'a [u32],
    pub weights: &'a [T],
}

impl<T: Real> Effect<'_, T> {
    /// An arc's parent, and its probability or weight.
    #[inline]
    pub fn arc(&self, index: usize) -> Result<(usize, T)> {
        Ok((*self.parents.at(index)? as usize, *self.weights.at(index)?))
    }

    /// The probability or weight of the arc from `parent`, in logarithmic time.
    pub fn weight_of(&self, parent: u32) -> Result<T> {
        self.weights.at(self.parents.partition_point(|&other| other < parent)).copied()
    }
}

/// A network of two-state causes and effects whose indices and numbers have been checked.
#[derive(Clone, Copy, Debug)]
pub struct LayeredView<'a, T = f32> {
    pub(super) link: Link,
    pub(super) ends: &'a [u32],
    pub(super) parents: &'a [u32],
    pub(super) bases: &'a [T],
    pub(super) weights: &'a [T],
    pub(super) units: &'a [u32],
    pub(super) variables: &'a [u32],
}

impl<'a> LayeredView<'a> {
    /// Checks an image, in linear time.
    pub fn from_image(image: Image<'a>) -> Result<Self> {
        let (structure, numbers) = image.contents(Kind::Layered, VERSION)?;
        Self::from_parts(structure, numbers)
    }
}

impl<'a, T: Real> LayeredView<'a, T> {
    #[doc(hidden)]
    pub fn from_parts(structure: &'a [u32], numbers: &'a [T]) -> Result<Self> {
        let (mut structure, mut numbers) = (Reader::new(structure), Reader::new(numbers));
        let sizes = Sizes::from_words(structure.array()?)?;
        let ([ends, parents, units, variables], [bases, weights]) = sizes.lengths();
        let view = Self {
            link: sizes.link,
            ends: structure.take(ends)?,
            parents: structure.take(parents)?,
            units: structure.take(units)?,
            variables: structure.take(variables)?,
            bases: numbers.take(bases)?,
            weights: numbers.take(weights)?,
        };
        view.check().map_err(|_| Error::DamagedImage).map(|()| view)
    }

    fn check(&self) -> Result<()> {
        let (priors, bases) =
            self.bases.split_at_checked(self.causes() as usize).ok_or(Error::OutOfRange)?;
        Link::NoisyOr.check(priors)?;
        self.link.check(bases)?;
        self.link.check(self.weights)?;
        require(
            self.ends.last().map_or(0, |&end| end as usize) == self.parents.len(),
            Error::BadArgument,
        )?;
        for unit in priors.len()..self.bases.len() {
            let parents = self.effect(unit)?.parents;
            let earlier = parents.last().is_none_or(|&last| (last as usize) < unit);
            require(earlier && parents.is_sorted_by(|a, b| a < b), Error::Cycle)?;
        }
        require(self.units.is_empty() || self.units.len() == self.bases.len(), Error::BadArgument)?;
        for (variable, &unit) in (0..).zip(self.units) {
            require(*self.variables.at(unit as usize)? == variable, Error::BadArgument)?;
        }
        Ok(())
    }

    /// How the effects depend on their parents.
    pub fn link(&self) -> Link {
        self.link
    }

    /// The number of variables that have a prior instead of parents.
    pub fn causes(&self) -> u32 {
        (self.bases.len() - self.ends.len()) as u32
    }

    /// The number of other variables.
    pub fn effects(&self) -> u32 {
        self.ends.len() as u32
    }

    /// Whether every parent is a cause. Takes linear time.
    pub fn has_two_layers(&self) -> bool {
        self.parents.iter().all(|&parent| parent < self.causes())
    }

    pub(super) fn unit_of(&self, variable: u32) -> Result<usize> {
        require((variable as usize) < self.bases.len(), Error::OutOfRange)?;
        Ok(*self.units.get(variable as usize).unwrap_or(&variable) as usize)
    }

    pub(super) fn variable_of(&self, unit: usize) -> u32 {
        self.variables.get(unit).map_or(unit as u32, |&variable| variable)
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn effect(&self, unit: usize) -> Result<Effect<'a, T>> {
        let index = unit.wrapping_sub(self.causes() as usize);
        let first = self.ends.get(index.wrapping_sub(1)).map_or(0, |&end| end as usize);
        let arcs = first..*self.ends.at(index)? as usize;
        Ok(Effect {
            base: *self.bases.at(unit)?,
            parents: self.parents.at(arcs.clone())?,
            weights: self.weights.at(arcs)?,
        })
    }
}

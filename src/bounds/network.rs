//! A checked view of a layered network.
//!
//! Inside, variables are *units*: the causes first, then the effects, parents before children.
//! Structure: the link; the numbers of causes, effects, arcs and renumbered variables; where each
//! effect's arcs end; the arcs' parents, rising within an effect; then, unless units and variables
//! are numbered alike, each variable's unit and each unit's variable. Numbers: each unit's prior,
//! leak or bias; then the arcs' probabilities or weights.

use crate::error::{At, require};
use crate::image::{Kind, Reader};
use crate::{Error, Image, Real, Result};

/// The version of the layout.
pub const VERSION: u16 = 1;

/// How an effect depends on its parents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Link {
    /// Each parent that is on, and a leak, switches the effect on with its own probability.
    NoisyOr = 0,
    /// The effect is on with probability 1/(1 + exp(−z)), where z is a bias plus the weights of
    /// the parents that are on.
    Sigmoid = 1,
}

impl Link {
    pub(crate) fn from_code(code: u32) -> Option<Self> {
        [Self::NoisyOr, Self::Sigmoid].get(code as usize).copied()
    }

    #[inline(never)]
    pub(super) fn check<T: Real>(self, numbers: &[T]) -> Result<()> {
        match self {
            Self::NoisyOr => {
                require(numbers.iter().all(|p| p.is_probability()), Error::BadProbability)
            }
            Self::Sigmoid => require(numbers.iter().all(|w| w.is_finite()), Error::NotFinite),
        }
    }
}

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
        let [link, causes, effects, arcs, renumbered] = structure.array()?;
        let view = Self {
            link: Link::from_code(link).ok_or(Error::NewerFormat)?,
            ends: structure.take(effects as usize)?,
            parents: structure.take(arcs as usize)?,
            units: structure.take(renumbered as usize)?,
            variables: structure.take(renumbered as usize)?,
            bases: numbers.take(causes.saturating_add(effects) as usize)?,
            weights: numbers.take(arcs as usize)?,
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

    #[inline]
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

//! The stored layout of a layered network, and its one writer.
//!
//! Inside, variables are *units*: the causes first, then the effects, parents before children.
//!
//! - Structure: the [`Sizes`]; where each effect's arcs end; the arcs' parents, rising within an
//!   effect; then, unless units and variables are numbered alike, each variable's unit and each
//!   unit's variable.
//! - Numbers: each unit's prior, leak or bias; then the arcs' probabilities or weights.

use crate::error::{At, OrRefuse, require};
use crate::number::kernels;
use crate::{Error, Real, Result};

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

/// The first words of the structure.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Sizes {
    pub link: Link,
    pub causes: usize,
    pub effects: usize,
    pub arcs: usize,
    /// The number of variables if they are not numbered as units, and otherwise 0.
    pub renumbered: usize,
}

impl Sizes {
    pub(super) const WORDS: usize = 5;

    /// Those of a network with no variables.
    pub const fn empty(link: Link) -> Self {
        Self { link, causes: 0, effects: 0, arcs: 0, renumbered: 0 }
    }

    pub(super) fn from_words([link, causes, effects, arcs, renumbered]: [u32; 5]) -> Result<Self> {
        let link = Link::from_code(link).or_refuse(Error::NewerFormat)?;
        let (causes, effects) = (causes as usize, effects as usize);
        Ok(Self { link, causes, effects, arcs: arcs as usize, renumbered: renumbered as usize })
    }

    pub(super) fn words(&self) -> [u32; Self::WORDS] {
        [self.link as usize, self.causes, self.effects, self.arcs, self.renumbered]
            .map(|size| size as u32)
    }

    /// The lengths of the structure's arrays, and of the numbers', in their order.
    pub(super) fn lengths(&self) -> ([usize; 4], [usize; 2]) {
        let &Self { causes, effects, arcs, renumbered, .. } = self;
        ([effects, arcs, renumbered, renumbered], [causes.saturating_add(effects), arcs])
    }

    /// The lengths of the structure and of the numbers.
    pub fn totals(&self) -> (usize, usize) {
        let (structure, [bases, weights]) = self.lengths();
        (
            structure.into_iter().fold(Self::WORDS, usize::saturating_add),
            bases.saturating_add(weights),
        )
    }
}

/// Adds variables to a network's arrays, wherever they are kept. A refusal changes nothing.
#[derive(Debug)]
pub struct Writer<'w, T> {
    /// What the arrays hold so far.
    pub(super) used: &'w mut Sizes,
    pub(super) ends: &'w mut [u32],
    pub(super) parents: &'w mut [u32],
    pub(super) numbering: [&'w mut [u32]; 2],
    pub(super) bases: &'w mut [T],
    pub(super) weights: &'w mut [T],
}

impl<'w, T: Real> Writer<'w, T> {
    /// Lays out a network of the sizes in `room`, of which `used` has been written.
    pub fn new(
        room: &Sizes,
        used: &'w mut Sizes,
        mut structure: &'w mut [u32],
        mut numbers: &'w mut [T],
    ) -> Result<Self> {
        let ([ends, parents, units, variables], [bases, weights]) = room.lengths();
        let mut words = |count| structure.split_off_mut(..count).or_refuse(Error::TooLittleMemory);
        let mut numbers = |count| numbers.split_off_mut(..count).or_refuse(Error::TooLittleMemory);
        kernels::copy(words(Sizes::WORDS)?, &room.words());
        Ok(Self {
            used,
            ends: words(ends)?,
            parents: words(parents)?,
            numbering: [words(units)?, words(variables)?],
            bases: numbers(bases)?,
            weights: numbers(weights)?,
        })
    }

    /// Adds a unit that is on with probability `prior`, and returns it.
    pub fn add_cause(&mut self, prior: T) -> Result<u32> {
        require(prior.is_probability(), Error::BadProbability)?;
        require(self.used.effects == 0, Error::OutOfOrder)?;
        require(self.used.causes < self.bases.len(), Error::Full)?;
        *self.bases.at_mut(self.used.causes)? = prior;
        self.used.causes += 1;
        Ok(self.used.causes as u32 - 1)
    }

    /// Adds an effect of earlier units, and returns it. Takes linear time if they are in order.
    pub fn add_effect(&mut self, base: T, parents: &[u32], weights: &[T]) -> Result<u32> {
        let Sizes { link, causes, effects, arcs: first, .. } = *self.used;
        let (unit, end) = (causes + effects, first + parents.len());
        require(parents.len() == weights.len(), Error::BadArgument)?;
        require(!parents.contains(&(unit as u32)), Error::Cycle)?;
        require(parents.iter().all(|&parent| (parent as usize) < unit), Error::OutOfRange)?;
        if !parents.is_sorted_by(|a, b| a < b) {
            for (index, parent) in parents.iter().enumerate() {
                require(!parents.at(..index)?.contains(parent), Error::Duplicate)?;
            }
        }
        link.check(&[base])?;
        link.check(weights)?;
        let fits = unit < self.bases.len() && effects < self.ends.len();
        require(fits && end <= self.parents.len(), Error::Full)?;

        // An insertion sort keeps the parents rising.
        for (mut place, (&parent, &weight)) in (first..).zip(parents.iter().zip(weights)) {
            while place > first && *self.parents.at(place - 1)? > parent {
                *self.parents.at_mut(place)? = *self.parents.at(place - 1)?;
                *self.weights.at_mut(place)? = *self.weights.at(place - 1)?;
                place -= 1;
            }
            (*self.parents.at_mut(place)?, *self.weights.at_mut(place)?) = (parent, weight);
        }
        (*self.ends.at_mut(effects)?, *self.bases.at_mut(unit)?) = (end as u32, base);
        (self.used.effects, self.used.arcs) = (effects + 1, end);
        Ok(unit as u32)
    }

    /// Gives each variable's unit, and each unit's variable, if there is room for them.
    pub fn renumber(&mut self, units: &[u32], variables: &[u32]) {
        kernels::copy(self.numbering[0], units);
        kernels::copy(self.numbering[1], variables);
    }
}

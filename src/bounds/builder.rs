//! Defining a layered network on the device.

use core::marker::PhantomData;

use heapless::Vec;

use super::{LayeredView, Link};
use crate::column::Column;
use crate::error::{At, require};
use crate::{Error, Real, Result};

/// The arrays of a network under construction, wherever they are kept.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct LayeredColumns<T, Ends, Parents, Bases, Weights> {
    pub link: Link,
    pub ends: Ends,
    pub parents: Parents,
    pub bases: Bases,
    pub weights: Weights,
    pub number: PhantomData<T>,
}

impl<T: Real, E: Column<u32>, P: Column<u32>, B: Column<T>, W: Column<T>>
    LayeredColumns<T, E, P, B, W>
{
    /// See [`Layered::add_cause`].
    pub fn add_cause(&mut self, prior: T) -> Result<u32> {
        require(prior.is_probability(), Error::BadProbability)?;
        require(self.ends.items().is_empty(), Error::OutOfOrder)?;
        self.bases.append(prior)?;
        Ok(self.bases.items().len() as u32 - 1)
    }

    /// See [`Layered::add_effect`].
    pub fn add_effect(&mut self, base: T, parents: &[u32], weights: &[T]) -> Result<u32> {
        let variable = self.bases.items().len() as u32;
        require(parents.len() == weights.len(), Error::BadArgument)?;
        require(!parents.contains(&variable), Error::Cycle)?;
        require(parents.iter().all(|&parent| parent < variable), Error::OutOfRange)?;
        if !parents.is_sorted_by(|a, b| a < b) {
            for (index, parent) in parents.iter().enumerate() {
                require(!parents.at(..index)?.contains(parent), Error::Duplicate)?;
            }
        }
        self.link.check(&[base])?;
        self.link.check(weights)?;
        let fits = self.bases.room() > 0 && self.ends.room() > 0;
        require(fits && self.parents.room() >= parents.len(), Error::Full)?;

        let first = self.parents.items().len();
        for (&parent, &weight) in parents.iter().zip(weights) {
            self.parents.append(parent)?;
            self.weights.append(weight)?;
            // An insertion sort keeps the parents rising.
            let (parents, weights) = (self.parents.items_mut(), self.weights.items_mut());
            let mut place = parents.len() - 1;
            while place > first && *parents.at(place - 1)? > parent {
                *parents.at_mut(place)? = *parents.at(place - 1)?;
                *weights.at_mut(place)? = *weights.at(place - 1)?;
                place -= 1;
            }
            (*parents.at_mut(place)?, *weights.at_mut(place)?) = (parent, weight);
        }
        self.ends.append(self.parents.items().len() as u32)?;
        self.bases.append(base).map(|()| variable)
    }
}

/// A layered network that owns its arrays: at most `VARS` variables and `ARCS` arcs. Each `add`
/// returns the new variable's index, counting from 0.
#[derive(Clone, Debug)]
pub struct Layered<const VARS: usize, const ARCS: usize, T = f32> {
    #[allow(clippy::type_complexity)]
    columns: LayeredColumns<T, Vec<u32, VARS>, Vec<u32, ARCS>, Vec<T, VARS>, Vec<T, ARCS>>,
}

impl<const VARS: usize, const ARCS: usize, T: Real> Layered<VARS, ARCS, T> {
    /// A network with no variables.
    pub fn new(link: Link) -> Self {
        let (ends, parents, bases, weights) = Default::default();
        Self {
            columns: LayeredColumns { link, ends, parents, bases, weights, number: PhantomData },
        }
    }

    /// Adds a variable that is on with probability `prior`. All causes come before any effect.
    pub fn add_cause(&mut self, prior: T) -> Result<u32> {
        self.columns.add_cause(prior)
    }

    /// Adds an effect of earlier variables. For noisy-OR, `base` is the leak and `weights` are
    /// the links' probabilities; for sigmoid, `base` is the bias.
    pub fn add_effect(&mut self, base: T, parents: &[u32], weights: &[T]) -> Result<u32> {
        self.columns.add_effect(base, parents, weights)
    }

    /// The view that algorithms read.
    pub fn view(&self) -> LayeredView<'_, T> {
        let LayeredColumns { link, ends, parents, bases, weights, .. } = &self.columns;
        LayeredView { link: *link, ends, parents, bases, weights, units: &[], variables: &[] }
    }
}

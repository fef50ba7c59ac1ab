//! Defining a layered network on the device.

use super::layout::{Link, Sizes, Writer};
use super::network::LayeredView;
use crate::{Real, Result};

/// A layered network that owns its arrays: at most `VARS` variables and `ARCS` arcs. Each `add`
/// returns the new variable's index, counting from 0.
#[derive(Clone, Debug)]
pub struct Layered<const VARS: usize, const ARCS: usize, T = f32> {
    used: Sizes,
    ends: [u32; VARS],
    parents: [u32; ARCS],
    bases: [T; VARS],
    weights: [T; ARCS],
}

impl<const VARS: usize, const ARCS: usize, T: Real> Layered<VARS, ARCS, T> {
    /// A network with no variables.
    pub fn new(link: Link) -> Self {
        let (bases, weights) = ([T::ZERO; VARS], [T::ZERO; ARCS]);
        Self { used: Sizes::empty(link), ends: [0; VARS], parents: [0; ARCS], bases, weights }
    }

    fn writer(&mut self) -> Writer<'_, T> {
        let Self { used, ends, parents, bases, weights } = self;
        Writer { used, ends, parents, numbering: Default::default(), bases, weights }
    }

    /// Adds a variable that is on with probability `prior`. All causes come before any effect.
    pub fn add_cause(&mut self, prior: T) -> Result<u32> {
        self.writer().add_cause(prior)
    }

    /// Adds an effect of earlier variables. For noisy-OR, `base` is the leak and `weights` are
    /// the links' probabilities; for sigmoid, `base` is the bias.
    pub fn add_effect(&mut self, base: T, parents: &[u32], weights: &[T]) -> Result<u32> {
        self.writer().add_effect(base, parents, weights)
    }

    /// The view that algorithms read.
    pub fn view(&self) -> LayeredView<'_, T> {
        let ([ends, parents, ..], [bases, weights]) = self.used.lengths();
        LayeredView {
            link: self.used.link,
            ends: self.ends.get(..ends).unwrap_or_default(),
            parents: self.parents.get(..parents).unwrap_or_default(),
            bases: self.bases.get(..bases).unwrap_or_default(),
            weights: self.weights.get(..weights).unwrap_or_default(),
            units: &[],
            variables: &[],
        }
    }
}

//! The state of one Markov chain, and its moves, a variable at a time.

use core::mem::swap;

use super::factor::{self, UNOBSERVED};
use crate::bayes::NetworkView;
use crate::bayes::separation::Children;
use crate::error::At;
use crate::wide::Wide;
use crate::{Error, Random, Real, Result};

/// Which variables a jump redraws, besides those whose parents it changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jump {
    /// All of them, from their tables, so that any possible state can be reached.
    Restart,
    /// About this many, uniformly, so that rare states are tried too.
    Pivots(u32),
}

#[derive(Debug)]
pub struct Chain<'a, T> {
    pub network: NetworkView<'a, T>,
    pub children: Children<'a>,
    pub random: Random,
    pub evidence: &'a mut [u16],
    /// The work of evaluating a variable's children that lead to evidence; 0 if it has none.
    pub loads: &'a mut [u32],
    pub states: &'a mut [u16],
    pub proposal: &'a mut [u16],
    pub weights: &'a mut [Wide<T>],
    /// The distribution that the last variable was drawn from.
    pub conditional: &'a mut [T],
    /// What a zero in a table counts as: above zero while a possible state is being sought.
    pub zero: Wide<T>,
    /// The Metropolis–Hastings ratio of the jump so far.
    pub ratio: Wide<T>,
}

impl<T: Real> Chain<'_, T> {
    #[inline]
    pub fn reading(&self, variable: u32) -> Result<Option<u16>> {
        Ok(Some(*self.evidence.at(variable as usize)?).filter(|&state| state != UNOBSERVED))
    }

    /// Whether the variable is observed, or an ancestor of one that is. The others do not
    /// affect the chain, and are drawn straight from their tables.
    #[inline]
    pub fn bears_on_evidence(&self, variable: u32) -> Result<bool> {
        Ok(*self.loads.at(variable as usize)? > 0 || self.reading(variable)?.is_some())
    }

    /// The variable's table entry in an assignment.
    #[inline]
    pub fn factor(&self, variable: u32, states: &[u16]) -> Result<Wide<T>> {
        let (family, state) = (self.network.family(variable)?, *states.at(variable as usize)?);
        let probability = factor::probability(&self.network, &family, state.into(), states)?;
        Ok(if probability.is_zero() { self.zero } else { probability })
    }

    /// Draws the variable's state in proportion to `weight`, which sees each state in place.
    #[inline(always)]
    fn draw(&mut self, variable: u32, weight: impl Fn(&Self) -> Result<Wide<T>>) -> Result<&[T]> {
        let (count, mut total) = (self.network.states(variable)? as usize, Wide::ZERO);
        for state in 0..count {
            *self.states.at_mut(variable as usize)? = state as u16;
            let weight = weight(self)?;
            *self.weights.at_mut(state)? = weight;
            total += weight;
        }
        if total.is_zero() {
            return Err(Error::NotFinite);
        }
        let conditional = self.conditional.at_mut(..count)?;
        for (probability, &weight) in conditional.iter_mut().zip(&*self.weights) {
            *probability = (weight / total).narrow();
        }
        let state = self.random.choose(conditional).ok_or(Error::NotFinite)?;
        *self.states.at_mut(variable as usize)? = state as u16;
        Ok(conditional)
    }

    /// Gives a variable its first state: from its table, or else any that the table allows.
    pub fn start(&mut self, variable: u32, dispersed: bool) -> Result<()> {
        if let Some(state) = self.reading(variable)? {
            *self.states.at_mut(variable as usize)? = state;
            return Ok(());
        }
        let weight = |chain: &Self| {
            let factor = chain.factor(variable, chain.states)?;
            Ok(if dispersed && !factor.is_zero() { Wide::ONE } else { factor })
        };
        self.draw(variable, weight).map(drop)
    }

    /// The Gibbs step: draws from the variable's own table times its children's.
    pub fn resample(&mut self, variable: u32) -> Result<&[T]> {
        let has_load = *self.loads.at(variable as usize)? > 0;
        let children = if has_load { self.children.of(variable)? } else { &[] };
        self.draw(variable, |chain| {
            let mut weight = chain.factor(variable, chain.states)?;
            for &child in children {
                if !weight.is_zero() && chain.bears_on_evidence(child)? {
                    weight *= chain.factor(child, chain.states)?;
                }
            }
            Ok(weight)
        })
    }

    /// Extends a jump to this variable. A variable redrawn from its table cancels out of the
    /// ratio, so tied variables move together.
    pub fn propose(&mut self, variable: u32, jump: Jump) -> Result<()> {
        let index = variable as usize;
        *self.proposal.at_mut(index)? = *self.states.at(index)?;
        if self.ratio.is_zero() || !self.bears_on_evidence(variable)? {
            return Ok(());
        }
        let is_free = self.reading(variable)?.is_none();
        let differs =
            |&parent: &u32| self.proposal.get(parent as usize) != self.states.get(parent as usize);
        let disturbed = self.network.parents(variable)?.iter().any(differs);
        let is_pivot = is_free
            && matches!(jump, Jump::Pivots(count) if self.random.below(self.network.variables()) < count);
        if is_pivot {
            *self.proposal.at_mut(index)? =
                self.random.below(self.network.states(variable)?) as u16;
        } else if is_free && (disturbed || jump == Jump::Restart) {
            swap(&mut self.states, &mut self.proposal);
            let drawn = self.start(variable, false);
            swap(&mut self.states, &mut self.proposal);
            return drawn;
        }
        if is_pivot || disturbed {
            self.ratio *=
                self.factor(variable, self.proposal)? / self.factor(variable, self.states)?;
        }
        Ok(())
    }

    /// Accepts or refuses the jump, and says which.
    pub fn settle(&mut self) -> bool {
        // The draw is never 0, which would accept a jump of any ratio.
        let accepted = T::ONE - self.random.uniform::<T>() <= self.ratio.narrow();
        if accepted {
            swap(&mut self.states, &mut self.proposal);
        }
        self.ratio = Wide::ONE;
        accepted
    }
}

//! The state of one Markov chain, and its moves, a variable at a time. Each move can pause, and is
//! then called again.

use core::mem::swap;
use core::ops::Range;

use rand_core::Rng;

use super::factor::{self, Partial};
use super::tally::Tally;
use crate::bayes::children::Children;
use crate::bayes::network::NetworkView;
use crate::bayes::readings::store::{Reading, Readings};
use crate::error::{At, require};
use crate::number::wide::Wide;
use crate::random::Draw;
use crate::work::budget::{Budget, Flow};
use crate::{Error, Real, Result};

/// Which variables a jump redraws, besides those whose parents it changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jump {
    /// All of them, from their tables, so that any possible state can be reached.
    Restart,
    /// About this many, uniformly, so that rare states are tried too.
    Pivots(u32),
}

/// How far the move of one variable has come, and what the moves of a pass share.
#[derive(Clone, Copy, Debug)]
pub struct Move<T> {
    /// The parents or states that are done; in a draw, the states weighed and then those passed.
    pub done: u32,
    /// The tables that are in `weight`.
    factors: u32,
    weight: Wide<T>,
    total: Wide<T>,
    /// What is left of a draw's uniform number.
    left: T,
    gate: Partial<T>,
    change: Change,
    /// What a zero in a table counts as: above zero while a possible state is being sought.
    pub zero: Wide<T>,
    /// The Metropolis–Hastings ratio of the jump so far.
    pub ratio: Wide<T>,
}

impl<T: Real> Move<T> {
    pub const NEW: Self = Self {
        done: 0,
        factors: 0,
        weight: Wide::ONE,
        total: Wide::ZERO,
        left: T::ZERO,
        gate: Partial::NEW,
        change: Change::Unknown,
        zero: Wide::ZERO,
        ratio: Wide::ONE,
    };
}

/// What a jump does to a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Change {
    Unknown,
    Redraw,
    /// Its table entry changes, and the new one is being found; then the old.
    Gain,
    Loss,
}

#[derive(Debug)]
pub struct Chain<'a, T, G> {
    pub network: NetworkView<'a, T>,
    pub children: Children<'a>,
    /// Where each variable's states start, among those of all.
    pub first_states: &'a [u32],
    pub random: G,
    pub readings: Readings<'a, T>,
    /// 1 for each variable with an observed descendant.
    pub ancestors: &'a mut [u8],
    pub states: &'a mut [u16],
    pub proposal: &'a mut [u16],
    pub weights: &'a mut [Wide<T>],
    /// Each move leaves it ready for the next.
    pub at: Move<T>,
}

impl<'a, T: Real, G: Rng> Chain<'a, T, G> {
    pub fn with_generator<H>(self, random: H) -> Chain<'a, T, H> {
        let Self {
            network,
            children,
            first_states,
            readings,
            ancestors,
            states,
            proposal,
            weights,
            at,
            ..
        } = self;
        Chain {
            network,
            children,
            first_states,
            random,
            readings,
            ancestors,
            states,
            proposal,
            weights,
            at,
        }
    }

    pub fn place_of(&self, variable: u32) -> Result<Range<usize>> {
        let first = *self.first_states.at(variable as usize)? as usize;
        Ok(first..first + self.network.states(variable)? as usize)
    }

    /// The state that was observed, if one was.
    #[inline]
    pub fn reading(&self, variable: u32) -> Result<Option<u16>> {
        Ok(Some(self.readings.in_use(variable)?)
            .filter(|&seen| seen != Reading::NONE)
            .map(|seen| seen.0))
    }

    /// Whether the variable is observed, or an ancestor of one that is. The others do not
    /// affect the chain, and are drawn straight from their tables.
    #[inline]
    pub fn bears_on_evidence(&self, variable: u32) -> Result<bool> {
        Ok(*self.ancestors.at(variable as usize)? > 0 || self.reading(variable)?.is_some())
    }

    pub fn unmark(&mut self, variable: u32) -> Result<()> {
        self.ancestors.at_mut(variable as usize).map(|mark| *mark = 0)
    }

    /// The variable's table entry in the current states, or in the proposal.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn factor(&mut self, variable: u32, proposed: bool, budget: &mut Budget) -> Flow<Wide<T>> {
        let states = if proposed { &*self.proposal } else { &*self.states };
        let (family, state) = (self.network.family(variable)?, *states.at(variable as usize)?);
        let entry = (state.into(), states);
        let probability =
            factor::probability(&self.network, &family, entry, &mut self.at.gate, budget)?;
        Ok(if probability.is_zero() { self.at.zero } else { probability })
    }

    /// Weighs each state by the variable's table, times those of the `children` that matter.
    /// If `dispersed`, all possible states weigh the same.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn weigh(
        &mut self,
        variable: u32,
        children: &[u32],
        dispersed: bool,
        budget: &mut Budget,
    ) -> Flow {
        let count = self.network.states(variable)?;
        while self.at.done < count {
            *self.states.at_mut(variable as usize)? = self.at.done as u16;
            if self.at.factors == 0 {
                let own = self.factor(variable, false, budget)?;
                self.at.weight = if dispersed && !own.is_zero() { Wide::ONE } else { own };
                self.at.factors = 1;
            }
            for &child in children.at(self.at.factors as usize - 1..)? {
                if self.at.weight.is_zero() {
                    break;
                } else if self.bears_on_evidence(child)? {
                    let factor = self.factor(child, false, budget)?;
                    self.at.weight *= factor;
                } else {
                    budget.pay(1)?;
                }
                self.at.factors += 1;
            }
            let at = &mut self.at;
            *self.weights.at_mut(at.done as usize)? = at.weight;
            at.total += at.weight;
            (at.done, at.factors) = (at.done + 1, 0);
            if at.done == count {
                require(!at.total.is_zero(), Error::NotFinite)?;
                at.left = self.random.uniform();
            }
        }
        Ok(())
    }

    /// Draws a state in proportion to the weights, and adds each one's probability to its tally,
    /// if there are `tallies`.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn draw(&mut self, variable: u32, tallies: &mut [Tally<T>], budget: &mut Budget) -> Flow {
        let (count, at) = (self.network.states(variable)?, &mut self.at);
        let chosen = self.states.at_mut(variable as usize)?;
        for state in at.done - count..count {
            budget.pay(2)?;
            let probability = (*self.weights.at(state as usize)? / at.total).narrow();
            if let Some(tally) = tallies.get_mut(state as usize) {
                tally.add(probability);
            }
            // What rounding leaves over goes to the last possible state.
            if at.left >= T::ZERO && probability > T::ZERO {
                *chosen = state as u16;
            }
            at.left -= probability;
            at.done += 1;
        }
        (at.done, at.total) = (0, Wide::ZERO);
        Ok(())
    }

    /// Gives a variable its first state: from its table, or else any that the table allows.
    pub fn start(&mut self, variable: u32, dispersed: bool, budget: &mut Budget) -> Flow {
        if let Some(state) = self.reading(variable)? {
            *self.states.at_mut(variable as usize)? = state;
            return Ok(());
        }
        self.weigh(variable, &[], dispersed, budget)?;
        self.draw(variable, &mut [], budget)
    }

    /// The Gibbs step: draws from the variable's own table times its children's.
    #[inline(always)]
    pub fn resample(
        &mut self,
        variable: u32,
        tallies: &mut [Tally<T>],
        budget: &mut Budget,
    ) -> Flow {
        let is_ancestor = *self.ancestors.at(variable as usize)? > 0;
        let children = if is_ancestor { self.children.of(variable)? } else { &[] };
        self.weigh(variable, children, false, budget)?;
        self.draw(variable, tallies, budget)
    }

    /// Marks the variable's parents as ancestors of the evidence.
    pub fn mark_parents(&mut self, variable: u32, budget: &mut Budget) -> Flow {
        for &parent in self.network.parents(variable)?.at(self.at.done as usize..)? {
            budget.pay(1)?;
            *self.ancestors.at_mut(parent as usize)? = 1;
            self.at.done += 1;
        }
        self.at.done = 0;
        Ok(())
    }

    /// Whether the jump so far has changed one of the variable's parents.
    #[inline(always)]
    fn is_disturbed(&mut self, variable: u32, budget: &mut Budget) -> Flow<bool> {
        let mut differs = false;
        for &parent in self.network.parents(variable)?.at(self.at.done as usize..)? {
            budget.pay(1)?;
            differs = self.proposal.get(parent as usize) != self.states.get(parent as usize);
            if differs {
                break;
            }
            self.at.done += 1;
        }
        self.at.done = 0;
        Ok(differs)
    }

    /// Extends a jump to this variable. A variable redrawn from its table cancels out of the
    /// ratio, so tied variables move together.
    pub fn propose(&mut self, variable: u32, jump: Jump, budget: &mut Budget) -> Flow {
        let index = variable as usize;
        if self.at.change == Change::Unknown {
            *self.proposal.at_mut(index)? = *self.states.at(index)?;
            if self.at.ratio.is_zero() || !self.bears_on_evidence(variable)? {
                return Ok(());
            }
            let is_free = self.reading(variable)?.is_none();
            let disturbed = self.is_disturbed(variable, budget)?;
            let is_pivot = is_free
                && matches!(jump, Jump::Pivots(count) if self.random.below(self.network.variables()) < count);
            if is_pivot {
                *self.proposal.at_mut(index)? =
                    self.random.below(self.network.states(variable)?) as u16;
                self.at.change = Change::Gain;
            } else if is_free && (disturbed || jump == Jump::Restart) {
                self.at.change = Change::Redraw;
            } else if disturbed {
                self.at.change = Change::Gain;
            }
        }
        if self.at.change == Change::Redraw {
            swap(&mut self.states, &mut self.proposal);
            let drawn = self.start(variable, false, budget);
            swap(&mut self.states, &mut self.proposal);
            drawn?;
        }
        if self.at.change == Change::Gain {
            self.at.weight = self.factor(variable, true, budget)?;
            self.at.change = Change::Loss;
        }
        if self.at.change == Change::Loss {
            let old = self.factor(variable, false, budget)?;
            self.at.ratio *= self.at.weight / old;
        }
        self.at.change = Change::Unknown;
        Ok(())
    }

    /// Accepts or refuses the jump, and says which.
    pub fn settle(&mut self) -> bool {
        // The draw is never 0, which would accept a jump of any ratio.
        let accepted = T::ONE - self.random.uniform::<T>() <= self.at.ratio.narrow();
        if accepted {
            swap(&mut self.states, &mut self.proposal);
        }
        self.at.ratio = Wide::ONE;
        accepted
    }
}

//! One variable's update: from the messages that reach it to those that it sends.

use super::{Polytree, UNOBSERVED};
use crate::bayes::NetworkView;
use crate::bayes::junction::WIDE_COST;
use crate::bayes::network::Family;
use crate::budget::Budget;
use crate::error::At;
use crate::wide::Wide;
use crate::{Progress, Real, Result};

pub(super) const PI: usize = 0;
pub(super) const LAMBDA: usize = 1;

/// The next block of an update.
#[derive(Clone, Copy, Debug)]
pub(super) enum Phase {
    Start,
    /// Multiplying this child's λ into the variable's.
    Hear(u32),
    /// Weighing this row of a table or a sigmoid.
    Row(usize),
    /// Joining this parent's draw to a noisy gate; its rows start at the second index.
    Join(usize, usize),
    /// Sending λ to the parent before this one, whose rows end at the second index.
    Blame(usize, usize),
    /// Sending π to the child before this one.
    Tell(u32),
}

/// A block multiplies each entry into both π and λ.
const ENTRY_COST: u32 = 2 * WIDE_COST;

impl<T: Real> Polytree<'_, T> {
    /// The work units in a run.
    pub fn work(network: &NetworkView<T>) -> Result<u64> {
        let mut entries = 0;
        for variable in 0..network.variables() {
            let family = network.family(variable)?;
            let (mut rows, mut draws) = (1u64, 0);
            for &parent in family.parents {
                let states = u64::from(network.states(parent)?);
                (rows, draws) = (rows.saturating_mul(states), draws + 2 * states);
            }
            // The parents hear and tell this child, and it has three blocks of its own.
            let gate = if family.gate.is_noisy() { draws + 2 } else { rows };
            entries += draws + (3 + gate) * family.states as u64;
        }
        Ok(2 * entries * u64::from(ENTRY_COST))
    }

    pub(super) fn update(&mut self, variable: u32, budget: &mut Budget) -> Result<Progress> {
        let family = self.network.family(variable)?;
        let (own, children) = (self.links.own_messages(variable)?, self.links.children(variable)?);
        loop {
            if !budget.spend(self.cost(&family)?.saturating_mul(ENTRY_COST)) {
                return Ok(Progress::Pending);
            }
            self.phase = match self.phase {
                Phase::Start => {
                    let [_, reading] = *self.readings.at(variable as usize)?;
                    for (state, belief) in
                        (0..).zip(self.messages.at_mut(own..own + family.states)?)
                    {
                        let is_allowed = reading == UNOBSERVED || reading == state;
                        *belief = [Wide::ZERO, if is_allowed { Wide::ONE } else { Wide::ZERO }];
                    }
                    Phase::Hear(0)
                }
                Phase::Hear(child) if child < children => {
                    self.exchange(
                        own,
                        self.links.child_messages(variable, child)?,
                        family.states,
                        LAMBDA,
                    )?;
                    Phase::Hear(child + 1)
                }
                Phase::Hear(_) => self.open_gate(&family)?,
                Phase::Row(row) => {
                    self.weigh_row(&family, own, row)?.unwrap_or(Phase::Tell(children))
                }
                Phase::Join(parent, first) => self.join(&family, own, parent, first)?,
                Phase::Blame(0, _) => Phase::Tell(children),
                Phase::Blame(after, end) => self.blame(&family, after - 1, end)?,
                Phase::Tell(0) => {
                    // π now has every child's λ in it, so the belief is π times the reading.
                    let [_, reading] = *self.readings.at(variable as usize)?;
                    for (state, belief) in
                        (0..).zip(self.messages.at_mut(own..own + family.states)?)
                    {
                        belief[LAMBDA] = if reading == UNOBSERVED || reading == state {
                            Wide::ONE
                        } else {
                            Wide::ZERO
                        };
                    }
                    self.phase = Phase::Start;
                    return Ok(Progress::Done);
                }
                Phase::Tell(after) => {
                    self.exchange(
                        own,
                        self.links.child_messages(variable, after - 1)?,
                        family.states,
                        PI,
                    )?;
                    Phase::Tell(after - 1)
                }
            };
        }
    }

    /// The entries that the next block goes through.
    fn cost(&self, family: &Family<T>) -> Result<u32> {
        let parent = match self.phase {
            Phase::Join(parent, _) => family.parents.get(parent),
            Phase::Blame(after, _) => family.parents.get(after.wrapping_sub(1)),
            _ => None,
        };
        Ok(family.states as u32 * parent.map_or(Ok(1), |&parent| self.network.states(parent))?)
    }

    /// The π sent to a child is the variable's own π times the reading and the other children's
    /// λ. Hearing the children in order gathers the earlier ones in the variable's λ, and
    /// telling them in reverse gathers the later ones in its π. So nothing is divided.
    fn exchange(&mut self, own: usize, arc: usize, states: usize, gathered: usize) -> Result<()> {
        for state in 0..states {
            let others = *self.messages.at(own + state)?.at(gathered)?;
            let [pi, lambda] = self.messages.at_mut(arc + state)?;
            *pi = if gathered == LAMBDA { others } else { *pi * others };
            let product = others * *lambda;
            *self.messages.at_mut(own + state)?.at_mut(gathered)? = product;
        }
        Ok(())
    }
}

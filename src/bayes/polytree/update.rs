//! One variable's update: from the messages that reach it to those that it sends.

use core::ops::Range;

use super::{Polytree, UNOBSERVED};
use crate::bayes::NetworkView;
use crate::bayes::junction::WIDE_COST;
use crate::bayes::network::Family;
use crate::error::At;
use crate::number::wide::Wide;
use crate::work::budget::{Budget, Flow};
use crate::{Real, Result};

pub(super) const PI: usize = 0;
pub(super) const LAMBDA: usize = 1;

/// A part of an update. Each goes through some entries, and can pause between any two.
#[derive(Clone, Copy, Debug)]
pub(super) enum Phase {
    Start,
    /// Multiplying this child's λ into the variable's.
    Hear(u32),
    Open,
    /// Weighing this row of a table or a sigmoid.
    Row(usize),
    /// Joining this parent's draw to a noisy gate; its rows start at the second index.
    Join(usize, usize),
    /// Turning the best of all draws into the variable's π.
    Joined,
    /// Preparing to send λ to this parent, whose rows end at the second index; then sending it.
    Compare(usize, usize),
    Blame(usize, usize),
    /// Sending π to this child.
    Tell(u32),
    End,
}

/// A phase multiplies each entry into both π and λ.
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
            // The parents hear and tell this child, and it has three phases of its own.
            let gate =
                if family.gate.is_noisy() { draws + family.parents.len() as u64 + 1 } else { rows };
            entries += draws + (3 + gate) * family.states as u64;
        }
        Ok(2 * entries * u64::from(ENTRY_COST) + u64::from(network.variables()))
    }

    /// If `ends_tree`, all the evidence in the variable's tree has reached it, and is weighed.
    pub(super) fn update(&mut self, variable: u32, ends_tree: bool, budget: &mut Budget) -> Flow {
        let family = self.network.family(variable)?;
        let (own, children) = (self.links.own_messages(variable)?, self.links.children(variable)?);
        let [_, reading] = *self.readings.at(variable as usize)?;
        let indicator = |state: usize| {
            if reading == UNOBSERVED || usize::from(reading) == state {
                Wide::ONE
            } else {
                Wide::ZERO
            }
        };
        let hear = |child| if child < children { Phase::Hear(child) } else { Phase::Open };
        let tell = |after: u32| after.checked_sub(1).map_or(Phase::End, Phase::Tell);
        let blame = |after: usize, end| {
            after.checked_sub(1).map_or(tell(children), |parent| Phase::Compare(parent, end))
        };
        let join = |parent, first| {
            if parent < family.parents.len() { Phase::Join(parent, first) } else { Phase::Joined }
        };
        loop {
            let rows = self.rows(&family)?;
            let count = rows * family.states;
            let end = self.entry + budget.piece(count - self.entry, ENTRY_COST as usize);
            let entries = self.entry..end;
            budget.pay((entries.len() as u32).saturating_mul(ENTRY_COST))?;
            let next = match self.phase {
                Phase::Start => {
                    for state in entries {
                        *self.messages.at_mut(own + state)? = [Wide::ZERO, indicator(state)];
                    }
                    hear(0)
                }
                Phase::Hear(child) => {
                    self.exchange(
                        own,
                        self.links.child_messages(variable, child)?,
                        entries,
                        LAMBDA,
                    )?;
                    hear(child + 1)
                }
                Phase::Open if family.gate.is_noisy() => {
                    self.start_with_leak(&family, entries).map(|()| join(0, 0))?
                }
                Phase::Open => self.open_table(&family, entries).map(|()| Phase::Row(0))?,
                Phase::Row(row) => {
                    self.weigh_row(&family, own, row, entries)?;
                    let is_last = end == count && !self.next_row(&family, row)?;
                    if is_last { tell(children) } else { Phase::Row(row + 1) }
                }
                Phase::Join(parent, first) => {
                    self.join(&family, parent, (first, rows), entries)?;
                    join(parent + 1, first + count)
                }
                Phase::Joined => {
                    self.end_joining(&family, own, entries)?;
                    blame(family.parents.len(), family.numbers.len() - family.states)
                }
                Phase::Compare(parent, end) => {
                    self.compare(&family, parent, entries).map(|()| Phase::Blame(parent, end))?
                }
                Phase::Blame(parent, end) => {
                    self.blame(&family, parent, (end - count, rows), entries)?;
                    blame(parent, end - count)
                }
                Phase::Tell(child) => {
                    self.exchange(own, self.links.child_messages(variable, child)?, entries, PI)?;
                    tell(child)
                }
                Phase::End => {
                    // π now has every child's λ in it, so the belief is π times the reading.
                    let [mut total, _] = self.sums_so_far();
                    for state in entries {
                        let [pi, lambda] = self.messages.at_mut(own + state)?;
                        *lambda = indicator(state);
                        if ends_tree && !lambda.is_zero() {
                            total += *pi;
                        }
                    }
                    self.sums[0] = total;
                    if ends_tree && end == count {
                        self.evidence *= total;
                    }
                    Phase::Start
                }
            };
            self.entry = end;
            if end == count {
                (self.phase, self.entry) = (next, 0);
                if matches!(next, Phase::Start) {
                    return Ok(());
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn sums_so_far(&self) -> [Wide<T>; 2] {
        let so_far = |sum| if self.entry == 0 { Wide::ZERO } else { sum };
        [so_far(self.sums[0]), so_far(self.sums[1])]
    }

    /// How many entries the phase has for each of the variable's states.
    fn rows(&self, family: &Family<T>) -> Result<usize> {
        let (Phase::Join(parent, _) | Phase::Blame(parent, _)) = self.phase else { return Ok(1) };
        Ok(self.network.states(*family.parents.at(parent)?)? as usize)
    }

    /// The π sent to a child is the variable's own π times the reading and the other children's
    /// λ. Hearing the children in order gathers the earlier ones in the variable's λ, and
    /// telling them in reverse gathers the later ones in its π. So nothing is divided.
    fn exchange(
        &mut self,
        own: usize,
        arc: usize,
        states: Range<usize>,
        gathered: usize,
    ) -> Result<()> {
        for state in states {
            let others = *self.messages.at(own + state)?.at(gathered)?;
            let [pi, lambda] = self.messages.at_mut(arc + state)?;
            *pi = if gathered == LAMBDA { others } else { *pi * others };
            let product = others * *lambda;
            *self.messages.at_mut(own + state)?.at_mut(gathered)? = product;
        }
        Ok(())
    }
}

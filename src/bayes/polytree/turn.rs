//! One family's turn, an entry at a time, for any gate and any weights.
//!
//! Each combination of the members' states weighs P(child | parents) times every member's message.
//! That weight is added to the sum for the state of each member that is being sent to.

use super::message::Message;
use super::tree::{Place, Tree};
use crate::bayes::gate::{Draws, Gate};
use crate::bayes::network::Family;
use crate::error::At;
use crate::number::weight::Weight;
use crate::work::budget::{Budget, Flow};
use crate::{Real, Result};

/// The multiply-adds for one entry of a noisy gate, in one sweep.
pub const NOISY_ENTRY: usize = 4;

/// Pays for a block, or pauses.
pub fn pay(budget: &mut Budget, units: usize) -> Flow {
    budget.pay_in_a_call(units as u32)
}

/// How far a turn has come. Most counts have 32 bits, so that a C handle has room on a desktop.
#[derive(Clone, Copy, Debug)]
pub struct Cursor<T, W> {
    /// Everything added to any sum so far.
    pub total: W,
    /// The row of the table or gate, and the child's state or its rank, that are next.
    pub row: usize,
    column: u32,
    is_summed: bool,
    /// The inner member's states that have been updated.
    updated: u32,
    /// In a table: the product of the parents' messages, a sigmoid's sum of weights, and the sum of
    /// the row's entries so far.
    row_weight: W,
    logit: T,
    row_total: W,
    /// In a noisy gate: the parents that this sweep has passed, and the states of the next.
    parent: u32,
    parent_state: u32,
    is_returning: bool,
    /// The draws of those parents, and of those states.
    passed: Draws<W>,
    own: Draws<W>,
}

impl<T: Real, W: Weight<T>> Cursor<T, W> {
    pub const START: Self = Self {
        total: W::ZERO,
        row: 0,
        column: 0,
        is_summed: false,
        updated: 0,
        row_weight: W::ZERO,
        logit: T::ZERO,
        row_total: W::ZERO,
        parent: 0,
        parent_state: 0,
        is_returning: false,
        passed: Draws { fall_short: W::ZERO, reach: W::ZERO },
        own: Draws { fall_short: W::ZERO, reach: W::ZERO },
    };
}

/// A change to one of the inner member's states: to its message, its sum and what the family sent
/// it, given the total of the sums.
pub type Update<W> = fn([&mut W; 3], &W);

/// A turn has one [`sum`](Self::sum) and one [`update`](Self::update). After a pause, either goes on
/// from where it was, or does nothing if it had ended.
pub struct Turn<'s, 'a, T, W> {
    pub tree: &'s mut Tree<'a, T, W>,
    pub at: &'s mut Cursor<T, W>,
    pub family: Family<'a, T>,
    pub child: u32,
    pub place: Place,
    pub is_inward: bool,
}

impl<T: Real, W: Message<T>> Turn<'_, '_, T, W> {
    /// Adds to the sums of the inner member alone, or in the outward pass, of all the others.
    pub fn sum(&mut self, budget: &mut Budget) -> Flow {
        while !self.at.is_summed {
            if self.family.gate.is_noisy() {
                pay(budget, NOISY_ENTRY * W::COST)?;
                self.sum_noisy_entry()?;
            } else {
                pay(budget, (1 + self.family.parents.len()) * W::COST)?;
                self.sum_entry()?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    pub fn update(&mut self, update: Update<W>, budget: &mut Budget) -> Flow {
        while let (inner, state) =
            (self.tree.places.at_mut(self.place.inner as usize)?, self.at.updated as usize)
            && state < inner.states as usize
        {
            pay(budget, W::COST)?;
            let [message, sum] = self.tree.cells.at_mut(inner.first_cell as usize + state)?;
            let sent = match self.place.is_root {
                0 => self.tree.sent.at_mut(self.place.first_sent as usize + state)?,
                _ => &mut { W::ZERO },
            };
            update([message, sum, sent], &self.at.total);
            inner.suits_kernel &= u8::from(message.is_plain());
            self.at.updated += 1;
        }
        Ok(())
    }

    #[inline(never)]
    fn cell(&mut self, member: u32, state: usize) -> Result<&mut [W; 2]> {
        self.tree.cells.at_mut(self.tree.places.at(member as usize)?.first_cell as usize + state)
    }

    #[inline(never)]
    fn send(&mut self, member: u32, state: usize, weight: W) -> Result<()> {
        // Outward, a weight is part of a belief, and one too small for a float is no loss.
        if (member == self.place.inner) == self.is_inward && (self.is_inward || weight.is_plain()) {
            self.at.total = self.at.total + weight;
            let [_, sum] = self.cell(member, state)?;
            *sum = *sum + weight;
        }
        Ok(())
    }

    /// Does one entry of a table, or of the table that a sigmoid stands for.
    #[inline(never)]
    fn sum_entry(&mut self) -> Result<()> {
        let (Family { states, gate, numbers, .. }, state) = (self.family, self.at.column as usize);
        if state == 0 {
            (self.at.row_weight, self.at.row_total, self.at.logit) = (W::ONE, W::ZERO, T::ZERO);
            self.visit_parents()?;
        }
        let probability = match (gate, numbers) {
            (Gate::Sigmoid, &[.., bias]) => W::sigmoid(state, W::add_logits(self.at.logit, bias)),
            _ => W::new(*numbers.at(self.at.row * states + state)?),
        };
        let weight = probability * self.at.row_weight * self.cell(self.child, state)?[0];
        (self.at.row_total, self.at.column) = (self.at.row_total + weight, self.at.column + 1);
        self.send(self.child, state, weight)?;
        if self.at.column as usize == states {
            let rows = self.visit_parents()?;
            (self.at.row, self.at.column) = (self.at.row + 1, 0);
            self.at.is_summed = self.at.row == rows;
        }
        Ok(())
    }

    /// At the start of a row, takes the parents' messages, and at its end, sends them its total.
    /// Their states are the digits of the row's index. Returns the number of rows.
    #[inline(never)]
    fn visit_parents(&mut self) -> Result<usize> {
        let (mut rows, mut first_weight) = (1, self.family.numbers.len() - 1);
        for &parent in self.family.parents.iter().rev() {
            let states = self.tree.network.states(parent)? as usize;
            let state = self.at.row / rows.max(1) % states.max(1);
            (rows, first_weight) = (rows * states, first_weight.wrapping_sub(states));
            if self.at.column > 0 {
                self.send(parent, state, self.at.row_total)?;
                continue;
            }
            self.at.row_weight = self.cell(parent, state)?[0] * self.at.row_weight;
            if self.family.gate == Gate::Sigmoid {
                let weight = *self.family.numbers.at(first_weight + state)?;
                self.at.logit = W::add_logits(self.at.logit, weight);
            }
        }
        Ok(rows)
    }

    /// Does one entry of a noisy gate.
    ///
    /// For each of the child's states, a sweep out through the parents gathers their [`Draws`], and
    /// keeps those before each. The sweep back joins those after each, which makes all the draws
    /// but the parent's own. So the time is linear in the gate's rows.
    #[inline(never)]
    fn sum_noisy_entry(&mut self) -> Result<()> {
        let state = self.family.gate.weakest_first(self.at.column as usize, self.family.states);
        if self.at.row == 0 {
            let fall_short =
                if self.at.is_returning { W::ONE } else { self.cell(self.child, state)?[0] };
            self.at.passed = Draws { fall_short, reach: W::ZERO };
        }
        self.sweep_row(state)?;
        if self.at.parent as usize <= self.family.parents.len() {
            return Ok(());
        }
        let (reach, is_turning) = (self.at.passed.reach, !self.at.is_returning);
        if is_turning {
            self.send(self.child, state, reach)?;
        }
        // If the state has no chance, or no parent is to hear of it, the way back would add nothing.
        let is_for_child = self.is_inward && self.place.inner == self.child;
        let at = &mut *self.at;
        (at.row, at.parent, at.is_returning) =
            (0, 0, is_turning && !is_for_child && !reach.is_zero());
        at.column += u32::from(!at.is_returning);
        at.is_summed = at.column as usize == self.family.states;
        Ok(())
    }

    /// The scratch has each row's chance of a draw weaker than `state`, and then, for each parent
    /// and the leak, the draws of the others.
    fn sweep_row(&mut self, state: usize) -> Result<()> {
        let Family { states, gate, parents, numbers, .. } = self.family;
        let is_returning = self.at.is_returning;
        let in_turn = |done, count: usize| if is_returning { count - 1 - done } else { done };
        let rows = numbers.len() / states.max(1);
        let (row, index) =
            (in_turn(self.at.row, rows), in_turn(self.at.parent as usize, parents.len() + 1));
        // The leak is like a last parent, with one certain state.
        let (mut message, mut parent_states, mut parent_state) = (W::ONE, 1, 0);
        if let Some(&parent) = parents.get(index) {
            parent_states = self.tree.network.states(parent)? as usize;
            parent_state = in_turn(self.at.parent_state as usize, parent_states);
            message = self.cell(parent, parent_state)?[0];
        }
        let probability = |state| numbers.at(row * states + state).map(|&p| W::new(p));
        let (at, weaker) = (&mut *self.at, self.tree.sent.at_mut(row)?);
        if at.column == 0 {
            *weaker = W::ZERO;
        } else if !is_returning {
            *weaker = *weaker + probability(gate.weakest_first(at.column as usize - 1, states))?;
        }
        let draw = Draws { fall_short: message * *weaker, reach: message * probability(state)? };

        let kept = self.tree.sent.at_mut(rows..)?.as_chunks_mut().0.at_mut(index)?;
        let mut others = Draws { fall_short: kept[0], reach: kept[1] };
        if at.parent_state == 0 {
            others = if is_returning { others.and(&at.passed) } else { at.passed };
            (*kept, at.own) = ([others.fall_short, others.reach], draw);
        } else {
            at.own = at.own.or(&draw);
        }
        (at.row, at.parent_state) = (at.row + 1, at.parent_state + 1);
        if at.parent_state as usize == parent_states {
            (at.passed, at.parent, at.parent_state) = (at.passed.and(&at.own), at.parent + 1, 0);
        }
        match parents.get(index) {
            Some(&parent) if is_returning => {
                self.send(parent, parent_state, others.and(&draw).reach)
            }
            _ => Ok(()),
        }
    }
}

//! Normalising an output under a budget, for the runs that go on to use it.

use super::JunctionTree;
use super::pass::{WIDE_COST, pay};
use super::plan::Output;
use super::tables::ratio;
use crate::Real;
use crate::error::At;
use crate::work::budget::{Budget, Flow};

/// A marginal with no more states than this is one block.
const FEW_STATES: usize = 16;

impl<T: Real> JunctionTree<'_, T> {
    /// Goes through an output twice: first into the pass's sum, and then to give each call an
    /// entry's index and share of that. After the last, it is ready for another output.
    #[inline(never)]
    pub(super) fn next_share(
        &mut self,
        output: &Output,
        budget: &mut Budget,
    ) -> Flow<Option<(usize, T)>> {
        loop {
            let done = self.pass.at.part;
            if done == 2 * output.size {
                self.pass.at.part = 0;
                return Ok(None);
            }
            pay(budget, WIDE_COST)?;
            self.pass.at.part += 1;
            let index = done.checked_sub(output.size).unwrap_or(done) as usize;
            let (entry, sum) = (self.output_entry(output, index)?, &mut self.pass.sum);
            if done >= output.size {
                return Ok(Some((index, ratio(entry, *sum))));
            }
            *sum = if done == 0 { entry } else { *sum + entry };
        }
    }

    /// Like [`marginal`](Self::marginal), but gives the states to `visit` once each, over as
    /// many calls as it takes. It may leave out those that have no chance.
    pub(super) fn visit_marginal(
        &mut self,
        variable: u32,
        budget: &mut Budget,
        mut visit: impl FnMut(usize, T),
    ) -> Flow {
        let slot = self.plan.slot(variable)?;
        if let Some(few) = [T::ZERO; FEW_STATES].get_mut(..slot.states.into()) {
            pay(budget, u32::from(slot.states) * WIDE_COST)?;
            self.marginal(variable, few)?;
            few.iter().enumerate().for_each(|(state, &probability)| visit(state, probability));
            return Ok(());
        }
        if let Some(state) = self.certain_state(variable, slot)? {
            pay(budget, WIDE_COST)?;
            visit(state, T::ONE);
            return Ok(());
        }
        let output = self.plan.outputs()?.at(slot.output as usize)?;
        if self.plan.header.conditioned == 0 {
            while let Some((index, share)) = self.next_share(output, budget)? {
                visit(self.plan.state_at(slot, index)?, share);
            }
            return Ok(());
        }
        // The totals are means of shares already.
        for index in self.pass.at.part as usize..output.size as usize {
            pay(budget, WIDE_COST)?;
            let total = *self.tables.cells.at(output.total as usize + index)?;
            visit(self.plan.state_at(slot, index)?, total);
            self.pass.at.part += 1;
        }
        self.pass.at.part = 0;
        Ok(())
    }
}

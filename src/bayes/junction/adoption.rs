//! The start of a run: putting the latest readings to use, a block at a time.

use super::JunctionTree;
use super::kernels::Position;
use super::pass::{Stage, pay};
use super::plan::flag;
use super::readings::{Readings, SOFT, UNCHANGED};
use super::tables::{Form, Spread};
use crate::error::At;
use crate::number::kernels;
use crate::work::budget::{Budget, Flow, Stop};
use crate::{Real, Result, UNLIMITED};

/// The readings, or the weights of a likelihood, in a block.
pub(super) const BLOCK: u32 = 256;

impl<T: Real> JunctionTree<'_, T> {
    /// Starts a run, unless one has started, and chooses the forms to try.
    #[inline(always)]
    pub(super) fn begin(&mut self) -> Result<()> {
        if self.pass.stage == Stage::Idle {
            self.readings.check()?;
            let careful = if self.can_scale { Form::Scaled } else { Form::Wide };
            let first = if self.plan.has(flag::BOUNDED) { Form::Plain } else { careful };
            let pass = &mut self.pass;
            (pass.stage, pass.forms) = (Stage::Adopt, [first, careful]);
            (pass.at, pass.output) = (Position::default(), 0);
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn adopt_readings(&mut self, budget: &mut Budget) -> Flow {
        self.begin()?;
        let Readings { all, changed, .. } = &mut self.readings;
        while changed.start < changed.end {
            let end = changed.end.min(changed.start + BLOCK);
            pay(budget, end - changed.start)?;
            for reading in all.at_mut(changed.start as usize..end as usize)? {
                reading.in_use = reading.latest;
            }
            changed.start = end;
        }
        *changed = UNCHANGED;
        self.likelihood_adopter.map_or(Ok(()), |adopt| adopt(self, budget))
    }

    /// Takes the soft readings too, and rules out the forms that they do not allow.
    pub(super) fn adopt_likelihoods(tree: &mut JunctionTree<T>, budget: &mut Budget) -> Flow {
        let JunctionTree { plan, readings, pass, .. } = tree;
        let (in_use, latest) = readings.likelihoods.split_at_mut(readings.likelihoods.len() / 2);
        let Position { step: variable, block: done, .. } = &mut pass.at;
        while *variable < plan.variables() {
            if readings.all.at(*variable as usize)?.in_use != SOFT {
                budget.pay(1)?;
                *variable += 1;
                continue;
            }
            let place = Readings::<T>::place(plan.slot(*variable)?);
            let start = place.start + *done as usize;
            let end = place.end.min(start + BLOCK as usize);
            pay(budget, (end - start) as u32)?;
            let weights = latest.at(start..end)?;
            kernels::copy(in_use.at_mut(start..end)?, weights);
            let [first, careful] = &mut pass.forms;
            if !Spread::EMPTY.including(weights).is_in_window::<T>() {
                *careful = Form::Wide;
            }
            if *first != Form::Plain || weights.iter().any(|&weight| weight > T::ONE) {
                *first = *careful;
            }
            (*variable, *done) =
                if end < place.end { (*variable, *done + BLOCK) } else { (*variable + 1, 0) };
        }
        Ok(())
    }

    /// A run must have the readings that it began with, so this comes before any changes.
    #[cold]
    #[inline(never)]
    pub(super) fn finish_adopting(&mut self) {
        if let Err(Stop::Failed(error)) = (self.driver)(self, &mut Budget::new(UNLIMITED)) {
            self.pass.stage = Stage::Failed(error);
        }
    }
}

//! The proof, made once, that a plan's steps stay inside their tables.

use super::plan::{MAX_LOOPS, NONE, Operand, PlanView, Slot, Step, flag, kernel_index, role, run};
use crate::bayes::network::MAX_STATES;
use crate::error::{At, require};
use crate::{Error, Real, Result};

fn holds(condition: bool) -> Result<()> {
    require(condition, Error::DamagedImage)
}

/// `reach`, and `turns − 1` strides further.
#[inline(never)]
fn extended(reach: u32, turns: u32, stride: u32) -> Result<u32> {
    let span = turns.checked_sub(1).and_then(|more| more.checked_mul(stride));
    span.and_then(|span| span.checked_add(reach)).ok_or(Error::DamagedImage)
}

impl<T: Real> PlanView<'_, T> {
    pub(super) fn check(&self) -> Result<()> {
        let header = self.header;
        holds(header.flags < 2 * flag::EXPLAINS && header.cells < Operand::LIMIT)?;
        holds((1..=header.steps).contains(&header.forward_steps))?;
        holds((1..=MAX_STATES as u32).contains(&header.widest))?;
        holds(3 * header.widest as usize - 1 <= self.numbers.len())?;
        holds(header.conditioned == 0 || !self.has(flag::INCREMENTAL))?;
        holds(self.numbers.iter().all(|&number| number >= T::ZERO && number.is_finite()))?;
        for (index, slot) in (0..).zip(self.slots) {
            self.check_slot(index, slot)?;
        }
        for (index, step) in (0..).zip(self.steps) {
            holds(step.end > index && step.end <= header.steps)?;
            self.check_step(step)?;
        }
        for output in self.outputs()? {
            holds(output.size == self.size(self.steps.at(output.step as usize)?)?)?;
            holds(output.total.saturating_add(output.size) <= header.cells)?;
        }
        Ok(())
    }

    fn check_slot(&self, index: u32, slot: &Slot) -> Result<()> {
        let possible = u32::from(slot.possible);
        holds((1..=slot.states).contains(&slot.possible))?;
        holds(u32::from(slot.states) <= self.header.widest)?;
        holds(slot.role <= role::REQUIRED)?;
        holds(self.state_at(slot, usize::from(slot.possible) - 1)? < slot.states.into())?;
        if index >= self.header.variables {
            holds(slot.role == role::REQUIRED && self.slot(slot.place)?.possible == slot.possible)?;
        } else if slot.role == role::OPTIONAL {
            holds(slot.place.saturating_add(possible) <= self.header.likelihoods)?;
        }
        if slot.output != NONE {
            let output = self.outputs()?.at(slot.output as usize)?;
            holds(output.variable == index && output.size == possible)?;
        }
        Ok(())
    }

    fn check_step(&self, step: &Step) -> Result<()> {
        holds(step.run <= run::BOTH && usize::from(step.loops) <= MAX_LOOPS)?;
        holds(step.width > 0 && step.rows > 0 && step.terms > 0)?;
        holds(step.kernel == kernel_index(step.run, step.width))?;
        let (mut left, mut right) = (0, 0);
        for offsets in self.block_offsets(step)? {
            (left, right) = (left.max(offsets.left), right.max(offsets.right));
        }
        let mut left =
            u32::from(left) + u32::from(if step.run == run::RIGHT { 1 } else { step.width });
        let mut right = u32::from(right) + u32::from(step.width);
        let mut blocks = 1;
        for outer in self.loops(step)? {
            left = extended(left, outer.turns, outer.left)?;
            right = extended(right, outer.turns, outer.right)?;
            blocks = extended(blocks, outer.turns, blocks)?;
        }
        holds(step.out.saturating_add(self.size(step)?) <= self.header.cells)?;
        self.check_operand(step.left, left)?;
        self.check_operand(step.right, right)
    }

    /// The cells from the first that a step writes to the last.
    pub(super) fn size(&self, step: &Step) -> Result<u32> {
        let block = u32::from(step.rows) * step.row_width() as u32;
        self.loops(step)?
            .iter()
            .try_fold(block, |size, outer| extended(size, outer.turns, outer.out))
    }

    /// Checks that the operand has `reach` entries, whatever the readings.
    fn check_operand(&self, operand: Operand, mut reach: u32) -> Result<()> {
        let (first, length) = match operand.kind() {
            Operand::CELLS => (operand.index(), self.header.cells as usize),
            Operand::NUMBERS => (operand.index(), self.numbers.len()),
            Operand::READING => (0, self.slots.at(operand.index())?.possible.into()),
            _ => {
                let (first, strides) = self.slice(operand)?;
                holds(strides.len() <= MAX_LOOPS)?;
                for &[slot, stride] in strides {
                    let slot = self.slots.at(slot as usize)?;
                    holds(slot.role == role::REQUIRED)?;
                    reach = extended(reach, slot.possible.into(), stride)?;
                }
                (first as usize, self.numbers.len())
            }
        };
        holds(first.saturating_add(reach as usize) <= length)
    }
}

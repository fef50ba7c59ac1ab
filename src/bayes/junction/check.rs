//! The proof, made once, that a plan's steps stay inside their tables.

use super::plan::{
    INTEGER_OFFSET_LIMIT, INTEGER_PLAN_VERSION, Loop, MAX_LOOPS, NONE, Operand, Output,
    PLAN_VERSION, PlanHeader, PlanView, RESCALED, Slot, Step, extended, flag, kernel_index, role,
    run,
};
use crate::bayes::network::MAX_STATES;
use crate::bayes::readings::cuts::StoredCuts;
use crate::error::{At, require};
use crate::image::{Kind, Reader};
use crate::{Error, Image, Real, Result};

fn holds(condition: bool) -> Result<()> {
    require(condition, Error::DamagedImage)
}

impl<'a> PlanView<'a> {
    /// Checks the image of a compiled network, in linear time.
    pub fn from_image(image: Image<'a>) -> Result<Self> {
        let version = image.version().clamp(1, PLAN_VERSION);
        let (structure, numbers) = image.contents(Kind::JunctionPlan, version)?;
        let mut plan = Self::from_parts(structure, numbers)?;
        plan.cuts = StoredCuts::new(image);
        Ok(plan)
    }

    /// Likewise for an integer plan.
    pub(super) fn from_integer_image(image: Image<'a>) -> Result<Self> {
        let (structure, numbers) = image.contents(Kind::IntegerPlan, INTEGER_PLAN_VERSION)?;
        // Any bits are a logarithm, so the numbers need no check.
        let mut plan = Self::with_any_numbers(structure, numbers)?;
        plan.cuts = StoredCuts::new(image);
        holds(plan.offsets.iter().all(|at| at.left | at.right < INTEGER_OFFSET_LIMIT))?;
        holds(plan.has(flag::INTEGER) && !plan.has(flag::BOUNDED)).map(|()| plan)
    }
}

impl<'a, T: Real> PlanView<'a, T> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn from_parts(structure: &'a [u32], numbers: &'a [T]) -> Result<Self> {
        holds(numbers.iter().all(|number| number.is_up_to(T::MAX)))?;
        Self::with_any_numbers(structure, numbers)
    }

    /// Each `init` has a copy, since sharing one would cost every program stack and flash.
    #[inline(always)]
    pub(super) fn with_any_numbers(structure: &'a [u32], numbers: &'a [T]) -> Result<Self> {
        let mut reader = Reader::new(structure);
        let header: &PlanHeader = reader.records(1)?.at(0)?;
        let plan = Self {
            header,
            slots: reader.records(header.variables.saturating_add(header.conditioned) as usize)?,
            steps: reader.records(header.steps as usize)?,
            offsets: reader.records(header.offsets as usize)?,
            rest: reader.rest(),
            numbers,
            cuts: StoredCuts::default(),
        };
        reader.records::<Output>(header.outputs as usize)?;
        reader.records::<Loop>(header.loops as usize)?;
        plan.check().map_err(|_| Error::DamagedImage).map(|()| plan)
    }

    #[inline(always)]
    fn check(&self) -> Result<()> {
        let header = self.header;
        holds(header.cells < Operand::LIMIT)?;
        holds((1..=header.steps).contains(&header.forward_steps))?;
        holds((1..=MAX_STATES as u32).contains(&header.widest))?;
        holds(3 * header.widest as usize - 1 <= self.numbers.len())?;
        holds(header.conditioned == 0 || !self.has(flag::INCREMENTAL))?;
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

    #[inline(always)]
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
        holds(step.run <= run::BOTH && usize::from(step.loops % RESCALED) <= MAX_LOOPS)?;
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
            left = extended(left, outer.turns, outer.left);
            right = extended(right, outer.turns, outer.right);
            blocks = extended(blocks, outer.turns, blocks);
        }
        holds(blocks < u32::MAX)?;
        holds(step.out.saturating_add(self.size(step)?) <= self.header.cells)?;
        self.check_operand(step.left, left)?;
        self.check_operand(step.right, right)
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
                    reach = extended(reach, slot.possible.into(), stride);
                }
                (first as usize, self.numbers.len())
            }
        };
        holds(reach < u32::MAX && first.saturating_add(reach as usize) <= length)
    }
}

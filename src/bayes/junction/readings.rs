//! The evidence, twice: as it is now, and as it was when the run began.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::plan::{Operand, PlanView, Slot, role};
use crate::error::{At, require};
use crate::number::kernels;
use crate::{Error, Real, Result};

/// A variable has no reading.
pub(super) const UNOBSERVED: u16 = u16::MAX;
/// Its reading is a likelihood.
pub(super) const SOFT: u16 = u16::MAX - 1;
/// Its reading is a state that is never possible.
pub(super) const IMPOSSIBLE: u16 = u16::MAX - 2;

/// An empty range that any variable widens at both ends.
pub(super) const UNCHANGED: Range<u32> = Range { start: u32::MAX, end: 0 };

/// An index among the variable's possible states, or one of the three values above.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Reading {
    pub latest: u16,
    pub in_use: u16,
}

#[derive(Debug)]
pub(super) struct Readings<'a, T> {
    /// One for each slot.
    pub all: &'a mut [Reading],
    /// Those in use, then the latest; empty until enabled.
    pub likelihoods: &'a mut [T],
    /// Holds every variable whose reading has changed since the run began.
    pub changed: Range<u32>,
    /// The required variables with no reading.
    missing: u32,
    impossible: u32,
}

impl<'a, T: Real> Readings<'a, T> {
    pub fn new(plan: &PlanView<T>, all: &'a mut [Reading]) -> Self {
        let mut missing = 0;
        for (index, (reading, slot)) in (0..).zip(all.iter_mut().zip(plan.slots)) {
            *reading = Reading { latest: UNOBSERVED, in_use: UNOBSERVED };
            missing += u32::from(slot.role == role::REQUIRED && index < plan.variables());
        }
        Self { all, likelihoods: &mut [], changed: UNCHANGED, missing, impossible: 0 }
    }

    /// Takes over another's latest readings.
    pub fn copy_from(&mut self, other: &Readings<T>, variables: u32) {
        kernels::copy(self.all, other.all);
        kernels::copy(self.likelihoods, other.likelihoods);
        (self.changed, self.missing, self.impossible) =
            (0..variables, other.missing, other.impossible);
    }

    /// Notes that a variable's latest reading is no longer what it was `before`.
    #[inline(always)]
    pub fn note_change(&mut self, variable: u32, slot: &Slot, before: u16, after: u16) {
        self.recount(slot, before, after);
        self.changed = self.changed.start.min(variable)..self.changed.end.max(variable + 1);
    }

    #[inline(always)]
    fn recount(&mut self, slot: &Slot, before: u16, after: u16) {
        let required = u32::from(slot.role == role::REQUIRED);
        match before {
            UNOBSERVED => self.missing -= required,
            IMPOSSIBLE => self.impossible -= 1,
            _ => {}
        }
        match after {
            UNOBSERVED => self.missing += required,
            IMPOSSIBLE => self.impossible += 1,
            _ => {}
        }
    }

    /// Where a variable's likelihood in use is; the latest is half the array further on.
    pub fn place(slot: &Slot) -> Range<usize> {
        slot.place as usize..slot.place as usize + usize::from(slot.possible)
    }

    /// Checks that the latest readings can be put to use, which `table` relies on.
    #[inline(always)]
    pub fn check(&self) -> Result<()> {
        require(self.missing == 0, Error::MissingReading)?;
        require(self.impossible == 0, Error::ImpossibleEvidence)
    }

    /// A table that is not in the cells, from its first entry on.
    #[inline(never)]
    pub fn table<'s>(&'s self, plan: &PlanView<'s, T>, operand: Operand) -> Result<&'s [T]> {
        let mut first = operand.index();
        if operand.kind() == Operand::READING {
            let widest = plan.header.widest as usize;
            first = match self.all.at(first)?.in_use {
                UNOBSERVED => 2 * widest - 1,
                SOFT => return self.likelihoods.at(plan.slots.at(first)?.place as usize..),
                index => (widest - 1).wrapping_sub(index.into()),
            };
        } else if operand.kind() == Operand::SLICE {
            let (start, strides) = plan.slice(operand)?;
            first = start as usize;
            for &[slot, stride] in strides {
                first += usize::from(self.all.at(slot as usize)?.in_use) * stride as usize;
            }
        }
        plan.numbers.at(first..)
    }

    /// Moves the conditioned variables to their first combination of states, or their next,
    /// and says whether there was one. A variable with a reading keeps to it.
    pub fn condition(&mut self, plan: &PlanView<T>, from_start: bool) -> Result<bool> {
        for index in plan.variables() as usize..plan.slots.len() {
            let slot = plan.slots.at(index)?;
            let observed = self.all.at(slot.place as usize)?.in_use;
            let (first, end) = if observed < slot.possible {
                (observed, observed + 1)
            } else {
                (0, slot.possible)
            };
            let current = &mut self.all.at_mut(index)?.in_use;
            if !from_start && *current + 1 < end {
                *current += 1;
                return Ok(true);
            }
            *current = first;
        }
        Ok(from_start)
    }
}

//! Where a step's tables are, with no index checks: [`PlanView::check`] has made them all. A step or
//! an operand that is given to a [`Machine`] must be its checked plan's own.

#![allow(unsafe_code)]

use core::slice;

use super::evidence;
use super::plan::{Offsets, Operand, PlanView, Step};
use crate::bayes::readings::store::{Reading, Readings};
use crate::error::require;
use crate::{Error, Real, Result};

/// Where each kind of operand starts, and the other things that a step needs.
pub(super) struct Machine<'a, T> {
    /// The cells and the numbers, by [`Operand::kind`].
    bases: [*mut T; 2],
    /// The indicator of state 0; those of later states start earlier.
    one_hot: *const T,
    ones: *const T,
    offsets: *const Offsets,
    pool: *const u32,
    pub plan: &'a PlanView<'a, T>,
    readings: &'a Readings<'a, T>,
}

impl<'a, T: Real> Machine<'a, T> {
    #[inline(always)]
    pub fn new(
        plan: &'a PlanView<T>,
        readings: &'a Readings<T>,
        cells: &'a mut [T],
    ) -> Result<Self> {
        require(cells.len() == plan.header.cells as usize, Error::TooLittleMemory)?;
        let (numbers, widest) = (plan.numbers.as_ptr(), plan.header.widest as usize);
        Ok(Self {
            bases: [cells.as_mut_ptr(), numbers.cast_mut()],
            one_hot: numbers.wrapping_add(widest - 1),
            ones: numbers.wrapping_add(2 * widest - 1),
            offsets: plan.offsets.as_ptr(),
            pool: plan.pool_start(),
            plan,
            readings,
        })
    }

    #[cfg(not(target_os = "none"))]
    pub fn cells(&self) -> *mut T {
        self.bases[0]
    }

    /// A step's result.
    #[inline(always)]
    pub fn out(&self, step: &Step) -> *mut T {
        self.bases[0].wrapping_add(step.out as usize)
    }

    /// Those of a step's block.
    #[inline(always)]
    pub fn offsets(&self, step: &Step) -> *const Offsets {
        self.offsets.wrapping_add(step.first_offset as usize)
    }

    /// An operand's first entry.
    #[inline(always)]
    pub unsafe fn table(&self, operand: Operand) -> *const T {
        match self.bases.get(operand.kind() as usize) {
            // SAFETY: the check found the operand to start inside the cells or the numbers.
            Some(base) => unsafe { base.add(operand.index()) },
            // SAFETY: it is the same operand.
            None => unsafe { self.table_for_readings(operand) },
        }
    }

    #[cfg_attr(target_os = "none", cold, inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    unsafe fn table_for_readings(&self, operand: Operand) -> *const T {
        // SAFETY: the check found each slot that an operand names, and each slot has a reading.
        let reading = |slot: usize| unsafe { self.readings.pairs.get_unchecked(slot) }.in_use;
        if operand.kind() == Operand::READING {
            return match reading(operand.index()) {
                Reading::NONE => self.ones,
                reading => match reading.state() {
                    // SAFETY: an index is below `widest`, and `widest − 1` zeros come before the one.
                    Some(index) => unsafe { self.one_hot.sub(index) },
                    None => self.likelihood(operand),
                },
            };
        }
        // SAFETY: the check found the record in the pool, and the slice inside the numbers for
        // every possible state. A run starts only if each required slot has such a state.
        unsafe {
            let record = self.pool.add(operand.index()).cast::<[u32; 2]>();
            let [first, count] = *record;
            let mut table = self.bases[1].add(first as usize);
            for &[slot, stride] in slice::from_raw_parts(record.add(1), count as usize) {
                table = table.add(usize::from(reading(slot as usize).0) * stride as usize);
            }
            table
        }
    }

    #[inline(never)]
    fn likelihood(&self, operand: Operand) -> *const T {
        evidence::table(self.plan, self.readings, operand).map_or(self.ones, <[T]>::as_ptr)
    }
}

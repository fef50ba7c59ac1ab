//! How a plan's steps see the readings. A reading here is an index among the possible states.

use super::plan::{Operand, PlanView};
use crate::bayes::readings::store::{Reading, Readings};
use crate::error::At;
use crate::{Real, Result};

/// A table that is not in the cells, from its first entry on.
#[inline(never)]
pub(super) fn table<'s, T: Real>(
    plan: &PlanView<'s, T>,
    readings: &'s Readings<T>,
    operand: Operand,
) -> Result<&'s [T]> {
    let mut first = operand.index();
    if operand.kind() == Operand::READING {
        let widest = plan.header.widest as usize;
        first = match readings.in_use(first as u32)? {
            Reading::NONE => 2 * widest - 1,
            Reading(index) if usize::from(index) < widest => widest - 1 - usize::from(index),
            soft => return readings.likelihood(soft, plan.slots.at(first)?.place as usize),
        };
    } else if operand.kind() == Operand::SLICE {
        let (start, strides) = plan.slice(operand)?;
        first = start as usize;
        for &[slot, stride] in strides {
            first += usize::from(readings.in_use(slot)?.0) * stride as usize;
        }
    }
    plan.numbers.at(first..)
}

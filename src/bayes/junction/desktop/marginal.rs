//! The marginal that is nearly always asked for. The general one's tests and loops would take a sixth
//! of a small network's time.

use core::array::from_fn;

use crate::Real;
use crate::bayes::junction::run::{Run, Stage};
use crate::bayes::junction::tables::Form;

/// Writes what `JunctionTree::marginal` would, for plain floats and up to four states that are all possible.
#[inline(always)]
pub(in crate::bayes::junction) fn usual_marginal<T: Real>(
    run: &Run<T>,
    variable: u32,
    out: &mut [T],
) -> Option<()> {
    let Run { plan, readings, tables, marks, pass, .. } = run;
    let slot = plan.slots.get(variable as usize)?;
    let is_plain = tables.form < Form::Wide && !readings.has_likelihoods();
    let is_asked = slot.queried != 0 && marks.focus.is_none();
    (matches!(pass.stage, Stage::Done) && is_plain && is_asked && slot.possible == slot.states)
        .then_some(())?;
    // The outputs come first among these, and the check found a slot's to be one of them, or none.
    let [_, _, total, _] = *plan.rest.as_chunks().0.get(slot.output as usize)?;
    let reading = readings.pairs.get(variable as usize)?.in_use.0.into();
    let cells = tables.cells.get(total as usize..)?;
    match slot.states {
        2 => shares::<T, 2>(reading, cells, out),
        3 => shares::<T, 3>(reading, cells, out),
        4 => shares::<T, 4>(reading, cells, out),
        _ => None,
    }
}

#[inline(always)]
fn shares<T: Real, const STATES: usize>(reading: usize, cells: &[T], out: &mut [T]) -> Option<()> {
    let (cells, out) = (cells.first_chunk::<STATES>()?, out.first_chunk_mut::<STATES>()?);
    *out = if reading < STATES {
        from_fn(|state| if state == reading { T::ONE } else { T::ZERO })
    } else {
        let sum = cells.iter().copied().reduce(|sum, cell| sum + cell)?;
        cells.map(|cell| cell / sum)
    };
    Some(())
}

//! Doing only what is asked for, and in an incremental plan, only what has changed.
//!
//! A changed reading makes stale every step that reads it, directly or not. A run then
//! redoes the stale steps that the outputs in focus read: the messages on the path between.

use super::block::{Position, pay};
use super::marks::{bit, flip};
use super::plan::{NONE, flag};
use super::run::{Run, Stage};
use super::tables::{Form, far_from_underflow};
use crate::error::{At, require};
use crate::work::budget::{Budget, Flow};
use crate::{Error, Real};

/// The readings that are compared in a block.
const READINGS: u32 = 128;
/// The outputs that are passed over, or the links that are followed, in a block.
const LOOKS: u32 = 16;

/// Makes a run's next move, once there is a focus.
pub(super) fn proceed<T: Real>(run: &mut Run<T>, budget: &mut Budget) -> Flow {
    match run.pass.stage {
        Stage::Idle | Stage::Adopt if run.plan.has(flag::INCREMENTAL) => note_changes(run, budget),
        Stage::Invalidate => invalidate(run, budget),
        Stage::Refresh => refresh(run, budget),
        Stage::Backward if run.pass.at.step < run.plan.header.steps => next_branch(run, budget),
        _ => (run.engine.proceed)(run, budget),
    }
}

/// Does the next backward step if it leads to an output in focus, and skips its branch if not.
fn next_branch<T: Real>(run: &mut Run<T>, budget: &mut Budget) -> Flow {
    let (step, outputs) = (run.pass.at.step, run.plan.outputs()?);
    let wanted = loop {
        match outputs.get(run.pass.output as usize) {
            None => break NONE,
            Some(output) if output.step >= step && run.marks.wants(run.pass.output) => {
                break output.step;
            }
            Some(_) => pass_over_output(run, budget)?,
        }
    };
    let branch_end = run.plan.steps.at(step as usize)?.end;
    if wanted < branch_end {
        return (run.engine.advance)(run, step + 1, budget);
    }
    pay(budget, 1)?;
    run.pass.at.step = if wanted == NONE { run.plan.header.steps } else { branch_end };
    Ok(())
}

fn pass_over_output<T: Real>(run: &mut Run<T>, budget: &mut Budget) -> Flow {
    if run.pass.output % LOOKS == LOOKS - 1 {
        pay(budget, LOOKS)?;
    }
    run.pass.output += 1;
    Ok(())
}

/// Puts the variables whose readings have changed on the stack, and adopts the readings.
fn note_changes<T: Real>(run: &mut Run<T>, budget: &mut Budget) -> Flow {
    run.begin()?;
    let changed = run.readings.changed();
    for start in (changed.start.max(run.pass.output)..changed.end).step_by(READINGS as usize) {
        let end = changed.end.min(start + READINGS);
        pay(budget, end - start)?;
        for (variable, reading) in
            (start..).zip(run.readings.pairs.at(start as usize..end as usize)?)
        {
            if reading.in_use != reading.latest {
                run.marks.note_stale(&run.plan, run.plan.header.steps + variable)?;
            }
        }
        run.pass.output = end;
    }
    run.adopt_readings(budget)?;
    (run.pass.stage, run.pass.at) = (Stage::Invalidate, Position::default());
    Ok(())
}

/// Goes up the stack, to which it adds each reader that was fresh. The pass's step and block
/// count the entries and the readers that are done.
fn invalidate<T: Real>(run: &mut Run<T>, budget: &mut Budget) -> Flow {
    let plan = run.plan;
    let starts = plan.pool(plan.header.links as usize)?.at(2 * plan.steps.len()..)?;
    let (pool, mut looks) = (plan.pool(0)?, 0);
    while run.pass.at.step < run.marks.depth {
        if looks % LOOKS == 0 {
            pay(budget, LOOKS)?;
        }
        looks += 1;
        let ((fresh, stack), at) = (run.marks.steps(&plan)?, &mut run.pass.at);
        let source = *stack.at(at.step as usize)? as usize;
        let next = starts.at(source)?.saturating_add(at.block);
        if next >= *starts.at(source + 1)? {
            (at.step, at.block) = (at.step + 1, 0);
            continue;
        }
        at.block += 1;
        let reader = *pool.at(next as usize)?;
        if bit(fresh, reader) {
            flip(fresh, reader)?;
            run.marks.note_stale(&plan, reader)?;
        }
    }
    begin_refresh(run);
    Ok(())
}

/// Kept messages must share a form. Once wide they stay so until P(evidence) is well clear
/// of the limit, so that readings near it do not redo everything each time.
fn begin_refresh<T: Real>(run: &mut Run<T>) {
    let last = run.pass.evidence;
    let is_small = last.is_zero() || last.exponent() < far_from_underflow::<T>() / 2;
    let stays_wide = run.tables.form == Form::Wide && is_small && !run.pass.starts_in_range;
    let first = run.tables.forms[0];
    refresh_in(run, if stays_wide || first != Form::Plain { first.max(Form::Wide) } else { first });
}

fn refresh_in<T: Real>(run: &mut Run<T>, form: Form) {
    if form != run.tables.form {
        run.marks.discard_messages(&run.plan);
    }
    run.restart(form, Stage::Refresh);
    run.pass.output = run.marks.focus.as_ref().map_or(0, |focus| focus.start);
    run.marks.depth = 0;
}

/// One move of a depth-first walk from each output in focus to the stale steps behind it.
fn refresh<T: Real>(run: &mut Run<T>, budget: &mut Budget) -> Flow {
    let outputs = run.plan.outputs()?;
    let focus = run.marks.focus.clone().unwrap_or(0..outputs.len() as u32);
    let root = run.plan.header.forward_steps - 1;
    let (depth, output) = (run.marks.depth as usize, run.pass.output);
    let is_wanted = output < focus.end && run.marks.wants(output);
    let (fresh, stack) = run.marks.steps(&run.plan)?;
    let waiting = stack.get(depth.wrapping_sub(1)).copied();
    let needed = match waiting {
        Some(step) => {
            let sources = run.plan.pool(run.plan.header.links as usize)?.as_chunks::<2>().0;
            let sources = sources.at(step as usize)?;
            sources.iter().copied().find(|&source| source != NONE && !bit(fresh, source))
        }
        None if is_wanted => Some(outputs.at(output as usize)?.step),
        None => focus.is_empty().then_some(root),
    };
    if let Some(step) = needed.filter(|&step| !bit(fresh, step)) {
        pay(budget, 1)?;
        *stack.at_mut(depth)? = step;
        run.marks.depth += 1;
    } else if let Some(step) = waiting {
        run.pass.at.step = step;
        (run.engine.advance)(run, step + 1, budget)?;
        if run.pass.at.step > step {
            flip(run.marks.steps(&run.plan)?.0, step)?;
            run.marks.depth -= 1;
        }
    } else if output < focus.end {
        pass_over_output(run, budget)?;
    } else {
        // Every output sums to P(evidence), so the root is seldom needed.
        let evidence = match outputs.at(focus.start as usize..focus.end as usize)?.first() {
            Some(output) => (run.engine.next_share)(run, output, budget).map(|_| run.pass.sum)?,
            None => run.load(run.plan.steps.at(root as usize)?.out as usize)?,
        };
        // Kept messages are never rescaled, so only the plan's own scale is left to undo.
        let evidence = evidence.shifted(run.pass.weight.exponent());
        if run.may_have_underflowed(evidence) {
            refresh_in(run, Form::Wide);
        } else {
            (run.pass.evidence, run.pass.stage, run.pass.at.part) = (evidence, Stage::Done, 0);
            require(!evidence.is_zero(), Error::ImpossibleEvidence)?;
        }
    }
    Ok(())
}

//! Doing only what is asked for, and in an incremental plan, only what has changed.
//!
//! A changed reading makes stale every step that reads it, directly or not. A run then
//! redoes the stale steps that the outputs in focus read: the messages on the path between.

use core::ops::Range;

use super::JunctionTree;
use super::adoption::BLOCK;
use super::kernels::Position;
use super::pass::{Stage, pay};
use super::plan::{NONE, PlanView, flag};
use super::readings::SOFT;
use super::tables::{Form, far_from_underflow};
use crate::error::{At, require};
use crate::work::budget::{Budget, Flow};
use crate::{Error, Real, Result};

/// The outputs that are passed over, or the links that are followed, in a block.
const LOOKS: u32 = 16;

/// Laid out as `PlanHeader::marks` says.
#[derive(Debug)]
pub(super) struct Marks<'a> {
    words: &'a mut [u32],
    /// Holds the outputs in focus, unless all are.
    pub focus: Option<Range<u32>>,
    /// The entries on the stack: steps that wait to be redone, or before that, steps and variables
    /// whose readers are to be made stale. Those of an abandoned run are taken as the second kind.
    depth: u32,
}

fn bit(words: &[u32], index: u32) -> bool {
    words.get(index as usize / 32).is_some_and(|word| word >> (index % 32) & 1 != 0)
}

fn flip(words: &mut [u32], index: u32) -> Result<()> {
    *words.at_mut(index as usize / 32)? ^= 1 << (index % 32);
    Ok(())
}

impl<'a> Marks<'a> {
    /// `words` are zero: no step is fresh.
    pub fn new(words: &'a mut [u32]) -> Self {
        Self { words, focus: None, depth: 0 }
    }

    #[inline(always)]
    pub fn wants(&self, output: u32) -> bool {
        self.focus.is_none() || bit(self.words, output)
    }

    pub fn set_focus(&mut self, outputs: Option<impl Iterator<Item = u32>>) -> Result<()> {
        if let Some(old) = self.focus.take() {
            self.words.at_mut(old.start as usize / 32..old.end.div_ceil(32) as usize)?.fill(0);
        }
        let Some(outputs) = outputs else { return Ok(()) };
        let (mut first, mut end) = (NONE, 0);
        for output in outputs {
            if !bit(self.words, output) {
                flip(self.words, output)?;
            }
            (first, end) = (first.min(output), end.max(output + 1));
        }
        self.focus = Some(first.min(end)..end);
        Ok(())
    }

    /// A bit for each fresh step, and the stack.
    fn steps<T: Real>(&mut self, plan: &PlanView<T>) -> Result<(&mut [u32], &mut [u32])> {
        let rest = self.words.at_mut(plan.header.outputs.div_ceil(32) as usize..)?;
        rest.split_at_mut_checked(plan.header.steps.div_ceil(32) as usize).ok_or(Error::OutOfRange)
    }

    /// Notes that a step's readers are stale, or counting on from the steps, a variable's.
    #[inline]
    fn note_stale<T: Real>(&mut self, plan: &PlanView<T>, source: u32) -> Result<()> {
        let depth = self.depth as usize;
        let (fresh, stack) = self.steps(plan)?;
        if let Some(slot) = stack.get_mut(depth) {
            *slot = source;
            self.depth += 1;
        } else {
            // With so much stale, little is lost.
            fresh.fill(0);
            self.depth = 0;
        }
        Ok(())
    }
}

impl<T: Real> JunctionTree<'_, T> {
    /// The driver once there is a focus.
    pub(super) fn proceed_in_focus(tree: &mut JunctionTree<T>, budget: &mut Budget) -> Flow {
        match tree.pass.stage {
            Stage::Idle | Stage::Adopt if tree.plan.has(flag::INCREMENTAL) => {
                tree.note_changes(budget)
            }
            Stage::Invalidate => tree.invalidate(budget),
            Stage::Refresh => tree.refresh(budget),
            Stage::Backward if tree.pass.at.step < tree.plan.header.steps => {
                tree.next_branch(budget)
            }
            _ => Self::proceed(tree, budget),
        }
    }

    /// Does the next backward step if it leads to an output in focus, and skips its branch if not.
    fn next_branch(&mut self, budget: &mut Budget) -> Flow {
        let (step, outputs) = (self.pass.at.step, self.plan.outputs()?);
        let wanted = loop {
            match outputs.get(self.pass.output as usize) {
                None => break NONE,
                Some(output) if output.step >= step && self.marks.wants(self.pass.output) => {
                    break output.step;
                }
                Some(_) => self.pass_over_output(budget)?,
            }
        };
        let branch_end = self.plan.steps.at(step as usize)?.end;
        if wanted < branch_end {
            return self.advance(step + 1, budget);
        }
        pay(budget, 1)?;
        self.pass.at.step = if wanted == NONE { self.plan.header.steps } else { branch_end };
        Ok(())
    }

    fn pass_over_output(&mut self, budget: &mut Budget) -> Flow {
        if self.pass.output % LOOKS == LOOKS - 1 {
            pay(budget, LOOKS)?;
        }
        self.pass.output += 1;
        Ok(())
    }

    /// Puts the variables whose readings have changed on the stack, and adopts the readings.
    fn note_changes(&mut self, budget: &mut Budget) -> Flow {
        self.begin()?;
        let changed = self.readings.changed.clone();
        for start in (changed.start.max(self.pass.output)..changed.end).step_by(BLOCK as usize / 2)
        {
            let end = changed.end.min(start + BLOCK / 2);
            pay(budget, end - start)?;
            for (variable, reading) in
                (start..).zip(self.readings.all.at(start as usize..end as usize)?)
            {
                if reading.in_use != reading.latest || reading.latest == SOFT {
                    self.marks.note_stale(&self.plan, self.plan.header.steps + variable)?;
                }
            }
            self.pass.output = end;
        }
        self.adopt_readings(budget)?;
        (self.pass.stage, self.pass.at) = (Stage::Invalidate, Position::default());
        Ok(())
    }

    /// Goes up the stack, to which it adds each reader that was fresh. The pass's step and block
    /// count the entries and the readers that are done.
    fn invalidate(&mut self, budget: &mut Budget) -> Flow {
        let plan = self.plan;
        let starts = plan.pool(plan.header.links as usize)?.at(2 * plan.steps.len()..)?;
        let (pool, mut looks) = (plan.pool(0)?, 0);
        while self.pass.at.step < self.marks.depth {
            if looks % LOOKS == 0 {
                pay(budget, LOOKS)?;
            }
            looks += 1;
            let ((fresh, stack), at) = (self.marks.steps(&plan)?, &mut self.pass.at);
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
                self.marks.note_stale(&plan, reader)?;
            }
        }
        self.begin_refresh();
        Ok(())
    }

    /// Kept messages must share a form. Once wide they stay so until P(evidence) is well clear
    /// of the limit, so that readings near it do not redo everything each time.
    fn begin_refresh(&mut self) {
        let last = self.pass.evidence;
        let is_small = last.is_zero() || last.exponent() < far_from_underflow::<T>() / 2;
        let stays_wide = self.tables.form == Form::Wide && is_small;
        self.refresh_in(if stays_wide || self.pass.forms[0] != Form::Plain {
            Form::Wide
        } else {
            Form::Plain
        });
    }

    fn refresh_in(&mut self, form: Form) {
        if form != self.tables.form {
            self.discard_messages();
        }
        self.restart(form, Stage::Refresh);
        self.pass.output = self.marks.focus.as_ref().map_or(0, |focus| focus.start);
        self.marks.depth = 0;
    }

    pub(super) fn discard_messages(&mut self) {
        if let Ok((fresh, _)) = self.marks.steps(&self.plan) {
            fresh.fill(0);
        }
    }

    /// One move of a depth-first walk from each output in focus to the stale steps behind it.
    fn refresh(&mut self, budget: &mut Budget) -> Flow {
        let outputs = self.plan.outputs()?;
        let focus = self.marks.focus.clone().unwrap_or(0..outputs.len() as u32);
        let root = self.plan.header.forward_steps - 1;
        let (depth, output) = (self.marks.depth as usize, self.pass.output);
        let is_wanted = output < focus.end && self.marks.wants(output);
        let (fresh, stack) = self.marks.steps(&self.plan)?;
        let waiting = stack.get(depth.wrapping_sub(1)).copied();
        let needed = match waiting {
            Some(step) => {
                let sources = self.plan.pool(self.plan.header.links as usize)?.as_chunks::<2>().0;
                let sources = sources.at(step as usize)?;
                sources.iter().copied().find(|&source| source != NONE && !bit(fresh, source))
            }
            None if is_wanted => Some(outputs.at(output as usize)?.step),
            None => focus.is_empty().then_some(root),
        };
        if let Some(step) = needed.filter(|&step| !bit(fresh, step)) {
            pay(budget, 1)?;
            *stack.at_mut(depth)? = step;
            self.marks.depth += 1;
        } else if let Some(step) = waiting {
            self.pass.at.step = step;
            self.advance(step + 1, budget)?;
            if self.pass.at.step > step {
                flip(self.marks.steps(&self.plan)?.0, step)?;
                self.marks.depth -= 1;
            }
        } else if output < focus.end {
            self.pass_over_output(budget)?;
        } else {
            // Every output sums to P(evidence), so the root is seldom needed.
            let evidence = match outputs.at(focus.start as usize..focus.end as usize)?.first() {
                Some(output) => self.next_share(output, budget).map(|_| self.pass.sum)?,
                None => self.tables.load(self.plan.steps.at(root as usize)?.out as usize)?,
            };
            if self.may_have_underflowed(evidence) {
                self.refresh_in(Form::Wide);
            } else {
                (self.pass.evidence, self.pass.stage, self.pass.at.part) =
                    (evidence, Stage::Done, 0);
                require(!evidence.is_zero(), Error::ImpossibleEvidence)?;
            }
        }
        Ok(())
    }
}

//! Doing only what is asked for, and in an incremental plan, only what has changed.
//!
//! A changed reading makes stale every step that reads it, directly or not. A run then
//! redoes the stale steps that the outputs in focus read: the messages on the path between.

use core::ops::Range;

use super::JunctionTree;
use super::pass::Stage;
use super::plan::{NONE, PlanView, flag};
use super::readings::SOFT;
use super::tables::{Form, far_from_underflow};
use crate::budget::Budget;
use crate::error::{At, require};
use crate::steps::{Flow, Stop};
use crate::{Error, Real, Result};

/// Laid out as `PlanHeader::marks` says.
#[derive(Debug)]
pub(super) struct Marks<'a> {
    words: &'a mut [u32],
    /// Holds the outputs in focus, unless all are.
    pub focus: Option<Range<u32>>,
    /// The steps waiting on the stack.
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

    /// Makes a variable's readers stale, in time linear in the steps that were fresh.
    fn invalidate<T: Real>(&mut self, plan: &PlanView<T>, variable: u32) -> Result<()> {
        let starts = plan.pool(plan.header.links as usize)?.at(2 * plan.steps.len()..)?;
        let (fresh, stack) = self.steps(plan)?;
        let (mut source, mut depth) = (plan.steps.len() + variable as usize, 0);
        loop {
            let readers = *starts.at(source)? as usize..*starts.at(source + 1)? as usize;
            for &reader in plan.pool(0)?.at(readers)? {
                if bit(fresh, reader) {
                    flip(fresh, reader)?;
                    *stack.at_mut(depth)? = reader;
                    depth += 1;
                }
            }
            if depth == 0 {
                return Ok(());
            }
            depth -= 1;
            source = *stack.at(depth)? as usize;
        }
    }
}

impl<T: Real> JunctionTree<'_, T> {
    /// The driver once there is a focus.
    pub(super) fn proceed_in_focus(tree: &mut JunctionTree<T>, budget: &mut Budget) -> Flow {
        match tree.pass.stage {
            Stage::Idle if tree.plan.has(flag::INCREMENTAL) => Ok(tree.begin_refresh()?),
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
                Some(_) => self.pass.output += 1,
            }
        };
        let branch_end = self.plan.steps.at(step as usize)?.end;
        if wanted < branch_end {
            return self.advance(step + 1, budget);
        }
        self.pass.at.step = branch_end;
        Ok(())
    }

    /// Kept messages must share a form. Once wide they stay so until P(evidence) is well clear
    /// of the limit, so that readings near it do not redo everything each time.
    fn begin_refresh(&mut self) -> Result<()> {
        for variable in self.readings.changed.clone() {
            let reading = self.readings.all.at(variable as usize)?;
            if reading.in_use != reading.latest || reading.latest == SOFT {
                self.marks.invalidate(&self.plan, variable)?;
            }
        }
        self.adopt_readings()?;
        let last = self.pass.evidence;
        let is_small = last.is_zero() || last.exponent() < far_from_underflow::<T>() / 2;
        let stays_wide = self.tables.form == Form::Wide && is_small;
        self.refresh_in(if stays_wide || self.pass.forms[0] != Form::Plain {
            Form::Wide
        } else {
            Form::Plain
        });
        Ok(())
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
            if !budget.spend(1) {
                return Err(Stop::Paused);
            }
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
            self.pass.output += 1;
        } else {
            // Every output sums to P(evidence), so the root is seldom needed.
            let evidence = match outputs.at(focus.start as usize..focus.end as usize)?.first() {
                Some(output) => self.output_sum(output)?,
                None => self.tables.load(self.plan.steps.at(root as usize)?.out as usize)?,
            };
            if self.may_have_underflowed(evidence) {
                self.refresh_in(Form::Wide);
            } else {
                (self.pass.evidence, self.pass.stage) = (evidence, Stage::Done);
                require(!evidence.is_zero(), Error::ImpossibleEvidence)?;
            }
        }
        Ok(())
    }
}

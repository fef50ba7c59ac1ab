//! A run in floats: plain if that is sure to be right, and otherwise scaled or wide.

use super::block::{Term, WIDE_COST, pay};
use super::plan::{NONE, Operand, Output, rescaled_range};
use super::run::{CHUNK, Engine, Run, Share, Stage, Task};
use super::tables::{Form, Spread, ratio, window};
use super::{evidence, kernels};
use crate::error::At;
use crate::number::kernels::{scale, vectorised};
use crate::number::wide::Wide;
use crate::work::budget::{Budget, Flow};
use crate::{Real, Result};

impl<T: Real> Engine<T> {
    pub const FLOATS: Self = Self {
        proceed: |run, budget| run.proceed(budget),
        advance: |run, end, budget| run.advance(end, budget),
        next_share: |run, output, budget| run.next_share(output, budget),
        posterior: |run, output, out| run.wide_posterior(output, out),
        // A weight of −0 would give a probability of −0.
        hold: T::abs,
        widen: Wide::new,
    };
}

impl<T: Real> Run<'_, T> {
    /// Makes the next move in floats.
    #[inline(always)]
    fn proceed(&mut self, budget: &mut Budget) -> Flow {
        let header = self.plan.header;
        match self.pass.stage {
            Stage::Forward if self.pass.at.step < header.forward_steps => {
                (self.engine.advance)(self, header.forward_steps, budget)
            }
            Stage::Forward => Ok(self.weigh_evidence()?),
            Stage::Backward if self.pass.at.step < header.steps => {
                (self.engine.advance)(self, header.steps, budget)
            }
            Stage::Backward => {
                (self.pass.output, self.pass.stage) = (0, Stage::Gather);
                if self.retries() { Ok(()) } else { self.gather(budget) }
            }
            Stage::Gather => self.gather(budget),
            _ => self.start(budget),
        }
    }

    /// The last forward step has left P(evidence), scaled.
    fn weigh_evidence(&mut self) -> Result<()> {
        let root =
            self.tables.load(self.plan.steps.at(self.pass.at.step as usize - 1)?.out as usize)?;
        self.pass.weight *= root;
        if self.retries() {
            return Ok(());
        }
        self.pass.stage = Stage::Backward;
        if root.is_zero() { self.next_combination(false) } else { Ok(()) }
    }

    /// Starts again in a more careful form if the plain one may have lost anything, and says so.
    #[inline(never)]
    fn retries(&mut self) -> bool {
        let must = self.may_have_underflowed(self.pass.weight);
        if must {
            self.restart(self.tables.forms[1], Stage::Forward);
        }
        must
    }

    /// Adds one combination of conditioned states to the totals. Each total is the mean of the
    /// posteriors so far, weighted by their P(evidence), so it stays in range however small that is.
    #[inline(never)]
    fn gather(&mut self, budget: &mut Budget) -> Flow {
        let (before, weight) = (self.pass.evidence, self.pass.weight);
        let evidence = if before.is_zero() { weight } else { before + weight };
        if self.plan.header.conditioned > 0 {
            let (kept, share) = (ratio(before, evidence), ratio(weight, evidence));
            while let Some(output) = self.plan.outputs()?.get(self.pass.output as usize) {
                if !self.marks.wants(self.pass.output) {
                    pay(budget, 1)?;
                } else {
                    while let Some((index, posterior)) =
                        (self.engine.next_share)(self, output, budget)?
                    {
                        let mean = self.tables.cells.at_mut(output.total as usize + index)?;
                        *mean = if before.is_zero() {
                            posterior
                        } else if share < T::HALF {
                            // Over many light combinations, this form rounds far less.
                            *mean + (posterior - *mean) * share
                        } else {
                            // Here the form above would subtract nearly all of the mean, and lose
                            // the digits of a state that has just become rare.
                            *mean * kept + posterior * share
                        };
                    }
                }
                self.pass.output += 1;
            }
        }
        self.pass.evidence = evidence;
        Ok(self.next_combination(false)?)
    }

    /// Works on the steps before `end`, in the current form, as far as the next one to rescale.
    #[inline(always)]
    fn advance(&mut self, end: u32, budget: &mut Budget) -> Flow {
        match (self.tables.form, self.pass.task) {
            (Form::Wide, _) => self.sum_widely(budget),
            (_, Task::Multiply) => self.multiply(end, budget),
            _ => self.rescale(budget),
        }
    }

    #[inline(never)]
    fn sum_widely(&mut self, budget: &mut Budget) -> Flow {
        #[cfg(not(target_os = "none"))]
        self.sum_whole_blocks(budget)?;
        self.widely(budget, |so_far, product, _| {
            Ok(so_far.map_or(product, |so_far| so_far + product))
        })
    }

    #[inline(never)]
    fn multiply(&mut self, end: u32, budget: &mut Budget) -> Flow {
        let span = (&mut self.pass.at, end, self.tables.form == Form::Scaled);
        if kernels::multiply(&self.plan, &self.readings, self.tables.cells, span, budget)? {
            self.pass.task = Task::Measure(Spread::EMPTY);
        }
        Ok(())
    }

    /// Measures or shifts one chunk of the step's table.
    #[inline(never)]
    fn rescale(&mut self, budget: &mut Budget) -> Flow {
        let step = self.plan.steps.at(self.pass.at.step as usize)?;
        let (size, done) = (self.plan.size(step)? as usize, self.pass.at.block as usize);
        let end = size.min(done + CHUNK);
        let chunk = self.tables.cells.at_mut(step.out as usize + done..step.out as usize + end)?;
        pay(budget, chunk.len() as u32)?;
        vectorised(
            #[inline(always)]
            || match &mut self.pass.task {
                Task::Measure(spread) => *spread = spread.including(chunk),
                Task::Shift(shift) => scale(chunk, T::power_of_two((*shift).into())),
                Task::Multiply => {}
            },
        );
        self.pass.at.block = if end < size { end as u32 } else { 0 };
        let range = rescaled_range::<T>();
        let window = if self.tables.form == Form::Plain { -range..=range } else { window::<T>() };
        match self.pass.task {
            _ if end < size => {}
            Task::Measure(spread) if !spread.is_in(&window) => {
                let (shift, fits) = spread.shift::<T>(&window);
                (self.pass.task, self.pass.is_in_range) =
                    (Task::Shift(shift as i16), self.pass.is_in_range && fits);
                if !fits && self.tables.form == Form::Scaled {
                    self.restart(Form::Wide, Stage::Forward);
                } else if self.pass.stage == Stage::Forward {
                    // The backward steps' scales cancel when a marginal is normalised.
                    self.pass.weight *= Wide::power_of_two(-shift);
                }
            }
            _ => (self.pass.task, self.pass.at.step) = (Task::Multiply, self.pass.at.step + 1),
        }
        Ok(())
    }

    /// Does a block, or part of one, in the wide form. `combine` gets the cell's value so far, and a product.
    #[inline(always)]
    pub fn widely(
        &mut self,
        budget: &mut Budget,
        mut combine: impl FnMut(Option<Wide<T>>, Wide<T>, Term) -> Result<Wide<T>>,
    ) -> Flow {
        self.term_by_term(budget, |tables, step, [left, right], term| {
            let product = tables.entry(step.left, left, term.left)?
                * tables.entry(step.right, right, term.right)?;
            let cell = step.out as usize + term.out;
            let so_far = if term.adds { Some(tables.load(cell)?) } else { None };
            tables.store(cell, combine(so_far, product, term)?)
        })
    }

    #[inline(always)]
    fn next_share(&mut self, output: &Output, budget: &mut Budget) -> Flow<Share<T>> {
        while self.pass.at.part < 2 * output.size {
            pay(budget, WIDE_COST)?;
            let done = self.pass.at.part;
            self.pass.at.part += 1;
            let mut sum = self.pass.sum;
            let share = self.share(output, done, &mut sum)?;
            self.pass.sum = sum;
            if share.is_some() {
                return Ok(share);
            }
        }
        self.pass.at.part = 0;
        Ok(None)
    }

    #[inline(always)]
    fn wide_posterior(&self, output: &Output, out: &mut [T]) -> Result<()> {
        let mut sum = Wide::ZERO;
        for done in 0..2 * output.size {
            if let Some((index, share)) = self.share(output, done, &mut sum)? {
                *out.at_mut(index)? = share;
            }
        }
        Ok(())
    }

    /// An output is normalised in two rounds through its entries, each of which is times its
    /// variable's reading. The first round adds them to `sum`, and the second gives each one's index
    /// and share of that. This does the part after those `done`.
    #[inline(never)]
    fn share(&self, output: &Output, done: u32, sum: &mut Wide<T>) -> Result<Share<T>> {
        let index = done.checked_sub(output.size).unwrap_or(done) as usize;
        let mut entry =
            self.tables.load(self.plan.steps.at(output.step as usize)?.out as usize + index)?;
        if output.variable != NONE {
            let reading = Operand::new(Operand::READING, output.variable % Operand::LIMIT);
            entry *= Wide::new(*evidence::table(&self.plan, &self.readings, reading)?.at(index)?);
        }
        if done >= output.size {
            return Ok(Some((index, ratio(entry, *sum))));
        }
        *sum = if done == 0 { entry } else { *sum + entry };
        Ok(None)
    }
}

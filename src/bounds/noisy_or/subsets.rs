//! The exact probability that k findings are all on, in (arcs + causes)·2ᵏ steps.
//!
//! A table holds, for each subset, the probability that the causes so far have switched on just
//! those findings. Nothing is ever subtracted, so unlike Quickscore it does not cancel. A cause of
//! only one finding joins that finding's leak. For the posteriors of the others, a second table
//! runs backwards and meets the forward tables, which are rebuilt from as many checkpoints as fit.

use super::problem::{Finding, Problem};
use super::tables::{BLOCK, Tables};
use crate::bounds::FUNCTION;
use crate::bounds::interval::{LogSum, roundings, sigmoid};
use crate::error::At;
use crate::memory::{Arena, words_for};
use crate::number::weight::Weight;
use crate::number::wide::Wide;
use crate::work::budget::Flow;
use crate::work::steps::Steps;
use crate::{Error, Real, Result, Word};

/// The most findings that can be exact.
pub const MOST_EXACT: usize = 26;
const FORWARD: usize = 0;
const BACKWARD: usize = 1;
/// A table with the current cause on.
const FIRED: usize = 2;
const FIRST_CHECKPOINT: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct Recurrence<T> {
    /// The log of the bound, to which the recurrence adds its factor.
    pub total: LogSum<T>,
    /// False if the evidence is too rare for plain floats, and wide ones do not fit.
    pub is_solved: bool,
    /// The causes of two or more exact findings, their arcs to those, and how many are listed.
    shared: usize,
    shared_arcs: usize,
    listed: usize,
    /// The roundings that the leaks and the causes' probabilities have been through.
    error: T,
    has_subnormal_factor: bool,
    /// The probability that all are on.
    all_on: Wide<T>,
    /// The sum under way: its runs of [`BLOCK`] entries so far, and the rest.
    overlap: [Wide<T>; 2],
}

impl<T: Real> Recurrence<T> {
    pub const NEW: Self = Self {
        total: LogSum::ZERO,
        is_solved: false,
        shared: 0,
        shared_arcs: 0,
        listed: 0,
        error: T::ZERO,
        has_subnormal_factor: false,
        all_on: Wide::ZERO,
        overlap: [Wide::ZERO; 2],
    };

    /// Notes the error and the range of a cause's probabilities, and returns them.
    fn admit(&mut self, logit: T) -> [Wide<T>; 2] {
        let far = if logit.abs() > T::from_u32(60) { logit.abs() } else { T::ZERO };
        self.error += roundings::<T>(4) * (far + T::from_u32(4));
        self.check_range(off_and_on(logit))
    }

    fn check_range(&mut self, factors: [Wide<T>; 2]) -> [Wide<T>; 2] {
        self.has_subnormal_factor |=
            factors.iter().any(|factor| factor.exponent() <= -T::MAX_EXPONENT);
        factors
    }

    /// How many tables of `E` fit, and the causes between checkpoints.
    fn layout<E>(&self, scratch: &[Word], exact: usize) -> Option<(usize, usize)> {
        let words = scratch
            .len()
            .checked_sub(words_for::<u32>(self.shared) + words_for::<Wide<T>>(2 * exact))?;
        let checkpoints = ((words * size_of::<Word>() / size_of::<E>()) >> exact)
            .checked_sub(FIRST_CHECKPOINT)?;
        let stride = self.shared.div_ceil(checkpoints.saturating_add(1)).max(1);
        Some((FIRST_CHECKPOINT + self.shared.saturating_sub(1) / stride, stride))
    }
}

/// 1 − σ(logit) and σ(logit), neither of which underflows.
fn off_and_on<T: Real>(logit: T) -> [Wide<T>; 2] {
    [-logit, logit].map(|a| {
        if a >= T::from_i32(-60) {
            return Wide::new(sigmoid(a));
        }
        let whole = (a / T::LN_2).floor();
        Wide::scaled((a - whole * T::LN_2).exp(), whole.to_i32())
    })
}

/// The exponent that both tables start from. Mass is conserved, so they only shrink.
fn head_start<T: Real>() -> i32 {
    T::MAX_EXPONENT / 2 - 2
}

/// The recurrence's part of the scratch memory.
struct Workspace<'a, T, E> {
    shared: &'a mut [u32],
    /// For each finding, the chances that its leak and its own causes leave it off, and not.
    leaks: &'a mut [[Wide<T>; 2]],
    tables: Tables<'a, E>,
    stride: usize,
}

impl<'p, T: Real> Problem<'p, '_, T> {
    fn mask(&self, cause: usize) -> Result<u32> {
        Ok(self.causes.priors.at(cause)?.payload())
    }

    /// Marks each free cause with its findings among the first `exact`.
    pub fn survey(&mut self, steps: &mut Steps, exact: usize) -> Flow {
        if steps.is_live() {
            self.state.recurrence =
                Recurrence { total: self.state.recurrence.total, ..Recurrence::NEW };
        }
        steps.items(self.causes.priors.len(), 1, |cause| {
            self.causes.priors.at_mut(cause).map(|mask| *mask = T::ZERO)
        })?;
        self.each_finding_in(steps, 0..exact, 4, |this, finding| {
            for (cause, q) in finding.effect.arcs() {
                if q > T::ZERO && this.causes.is_free(cause)? {
                    let (mask, counts) = (this.mask(cause)?, &mut this.state.recurrence);
                    counts.shared += usize::from(mask.count_ones() == 1);
                    counts.shared_arcs +=
                        usize::from(mask.count_ones() == 1) + usize::from(mask != 0);
                    *this.causes.priors.at_mut(cause)? =
                        T::from_payload(mask | 1 << (finding.index % 32));
                }
            }
            Ok(())
        })
    }

    /// Whether plain tables surely fit, before a survey.
    pub fn has_room_for(&self, exact: usize) -> bool {
        let shared = (self.state.absorbed.arcs / 2).min(self.causes.tags.len());
        Recurrence::<T> { shared, ..Recurrence::NEW }.layout::<T>(self.scratch, exact).is_some()
    }

    /// About the work of the recurrence just surveyed, if it fits.
    pub fn recurrence_work(&self, exact: usize) -> Option<u64> {
        let counts = &self.state.recurrence;
        let (_, stride) = counts.layout::<T>(self.scratch, exact)?;
        let forward = (counts.shared_arcs + 2 * counts.shared + 3) as u64;
        let backward = forward * (stride as u64 + 1) / 2 + 4 * counts.shared as u64;
        Some(
            (forward + if self.goal.wants_posteriors { backward } else { 0 })
                .saturating_mul(1 << exact),
        )
    }

    /// Adds the log probability that the first `exact` findings are on to the total, and turns
    /// the logits in the tilts into posteriors.
    pub fn run_recurrence(&mut self, steps: &mut Steps, exact: usize) -> Flow {
        self.survey(steps, exact)?;
        if steps.is_live() && exact == 0 {
            self.state.recurrence.is_solved = true;
        }
        steps.when(!self.state.recurrence.is_solved, |steps| self.solve_with::<T>(steps, exact))?;
        steps.when(!self.state.recurrence.is_solved, |steps| {
            self.solve_with::<Wide<T>>(steps, exact)
        })?;
        self.each_cause(steps, FUNCTION, |this, cause, _| {
            if this.mask(cause)? == 0 {
                *this.causes.tilts.at_mut(cause)? = sigmoid(*this.causes.tilts.at(cause)?);
            }
            Ok(())
        })
    }

    fn solve_with<E: Weight<T>>(&mut self, steps: &mut Steps, exact: usize) -> Flow {
        let Some((count, stride)) = self.state.recurrence.layout::<E>(self.scratch, exact) else {
            return Ok(());
        };
        let scratch = core::mem::take(&mut self.scratch);
        let mut arena = Arena::new(scratch);
        let space = &mut Workspace {
            shared: arena.take_as_found(self.state.recurrence.shared)?,
            leaks: arena.take_as_found(exact)?,
            tables: Tables {
                entries: arena.take_as_found::<E>(count << exact)?,
                size: 1 << exact,
                // Starting on a table takes as long as this many entries, however few it has.
                cost: E::COST.max(16 >> exact.min(4)),
                block: BLOCK / E::COST,
            },
            stride,
        };
        let flow = self
            .gather(steps, space)
            .and_then(|()| self.go_forwards(steps, space))
            .and_then(|()| {
                steps.when(self.state.recurrence.is_solved && self.goal.wants_posteriors, |steps| {
                    self.each_finding_in(steps, 0..exact, 8 * FUNCTION, |this, finding| {
                        this.answer_for_own_causes(finding, space)
                    })?;
                    self.go_backwards(steps, space)
                })
            });
        self.scratch = scratch;
        flow
    }

    /// Lists the shared causes, and folds the others into the leaks.
    fn gather<E>(&mut self, steps: &mut Steps, space: &mut Workspace<T, E>) -> Flow {
        if steps.is_live() {
            (self.state.recurrence.listed, self.state.recurrence.error) = (0, T::ZERO);
        }
        self.each_cause(steps, FUNCTION, |this, cause, _| {
            if this.mask(cause)?.count_ones() > 1 {
                let recurrence = &mut this.state.recurrence;
                *space.shared.at_mut(recurrence.listed)? = cause as u32;
                recurrence.listed += 1;
                recurrence.admit(*this.causes.tilts.at(cause)?);
            }
            Ok(())
        })?;
        self.each_finding_in(steps, 0..space.leaks.len(), 6 * FUNCTION, |this, finding| {
            let leak = [T::ONE - finding.effect.base, finding.effect.base].map(Wide::new);
            let [mut off, mut on] = finding.piece.carry(leak, *space.leaks.at(finding.index)?);
            for (cause, q) in finding.effect.arcs().filter(|arc| arc.1 > T::ZERO) {
                let [absent, present] = match this.mask(cause)?.count_ones() {
                    0 if super::problem::is_on(*this.causes.tags.at(cause)?) => {
                        [Wide::ZERO, Wide::ONE]
                    }
                    1 => this.state.recurrence.admit(*this.causes.tilts.at(cause)?),
                    _ => continue,
                };
                on += off * present * Wide::new(q);
                off *= absent + present * Wide::new(T::ONE - q);
            }
            if finding.piece.is_last {
                this.state.recurrence.error += finding.error();
                this.state.recurrence.check_range([off, on]);
            }
            space.leaks.at_mut(finding.index).map(|leak| *leak = [off, on])
        })
    }

    /// The forward table before any shared cause.
    fn start_forward<E: Weight<T>>(steps: &mut Steps, space: &mut Workspace<T, E>) -> Flow {
        space.tables.start(
            steps,
            FORWARD,
            (0, E::from_wide(Wide::scaled(T::ONE, head_start::<T>()))),
        )?;
        steps.each(space.leaks.len(), |steps, bit| {
            let leak = space.leaks.at(bit)?.map(E::from_wide);
            space.tables.fire(steps, (FORWARD, 2 << (bit % 32)), (bit as u32, false), leak)
        })
    }

    /// Copies a table to `FIRED`, and there fires the links of the `index`th shared cause.
    fn fire_cause<E: Weight<T>>(
        &self,
        steps: &mut Steps,
        space: &mut Workspace<T, E>,
        table: usize,
        index: usize,
    ) -> Flow {
        let cause = *space.shared.at(index)?;
        let mask = self.mask(cause as usize)?;
        space.tables.copy(steps, FIRED, table)?;
        steps.each(mask.count_ones() as usize, |steps, skipped| {
            let bit =
                (0..skipped).fold(mask, |rest, _| rest & rest.wrapping_sub(1)).trailing_zeros();
            let effect = self.effect(bit as usize)?;
            let q = *effect
                .weights
                .at(effect.parents.binary_search(&cause).map_err(|_| Error::NotFound)?)?;
            let link = [T::ONE - q, q].map(|p| E::from_wide(Wide::new(p)));
            space.tables.fire(steps, (FIRED, space.tables.size), (bit, table == BACKWARD), link)
        })
    }

    fn mix_cause<E: Weight<T>>(
        &self,
        steps: &mut Steps,
        space: &mut Workspace<T, E>,
        table: usize,
        index: usize,
    ) -> Flow {
        let logit = *self.causes.tilts.at(*space.shared.at(index)? as usize)?;
        space.tables.mix(steps, [table, FIRED], off_and_on(logit).map(E::from_wide))
    }

    fn go_forwards<E: Weight<T>>(
        &mut self,
        steps: &mut Steps,
        space: &mut Workspace<T, E>,
    ) -> Flow {
        Self::start_forward(steps, space)?;
        steps.each(space.shared.len(), |steps, index| {
            let (checkpoint, offset) = (index / space.stride.max(1), index % space.stride.max(1));
            steps.when(checkpoint > 0 && offset == 0 && self.goal.wants_posteriors, |steps| {
                space.tables.copy(steps, FIRST_CHECKPOINT + checkpoint - 1, FORWARD)
            })?;
            self.fire_cause(steps, space, FORWARD, index)?;
            self.mix_cause(steps, space, FORWARD, index)
        })?;
        if steps.is_live() {
            let (size, recurrence) = (space.tables.size, &mut self.state.recurrence);
            recurrence.all_on = space.tables.entries.at(size - 1)?.widen();
            // Whatever underflowed must be negligible beside the answer.
            let lost = -T::MAX_EXPONENT
                + if recurrence.has_subnormal_factor { head_start::<T>() } else { 0 };
            let is_safe = recurrence.all_on.exponent() > lost + 24 - T::ROUNDOFF.exponent();
            recurrence.is_solved = !recurrence.all_on.is_zero() && (is_safe || E::COST > 1);
            // A posterior is a ratio of two passes, and one of them ends in a long sum.
            let operations =
                3 * recurrence.shared_arcs + 2 * recurrence.shared + 2 * space.leaks.len();
            let error = T::TWO * (recurrence.error + roundings(operations))
                + roundings(size.min(BLOCK) + size / BLOCK + 32);
            recurrence.total.widen(T::TWO * error);
            if recurrence.is_solved {
                recurrence
                    .total
                    .add((recurrence.all_on * Wide::scaled(T::ONE, -head_start::<T>())).ln());
            }
        }
        Ok(())
    }

    /// Either the cause fired, and the finding needed nothing else; or it did not, and the
    /// evidence says no more about it.
    fn answer_for_own_causes<E: Weight<T>>(
        &mut self,
        finding: Finding<T>,
        space: &Workspace<T, E>,
    ) -> Result<()> {
        let (bit, all_on) = (1 << (finding.index % 32), self.state.recurrence.all_on);
        let others_on =
            all_on + space.tables.entries.at(space.tables.size - 1 - bit as usize)?.widen();
        for (cause, q) in finding.effect.arcs() {
            if q > T::ZERO && self.mask(cause)? == bit {
                let tilt = self.causes.tilts.at_mut(cause)?;
                let [absent, present] = off_and_on(*tilt);
                let fired = (present * Wide::new(q) * others_on / all_on).narrow().smaller(T::ONE);
                let silent = present * Wide::new(T::ONE - q);
                *tilt = fired + (T::ONE - fired) * (silent / (absent + silent)).narrow();
            }
        }
        Ok(())
    }

    fn go_backwards<E: Weight<T>>(
        &mut self,
        steps: &mut Steps,
        space: &mut Workspace<T, E>,
    ) -> Flow {
        let unit = Wide::scaled(T::ONE, head_start::<T>());
        space.tables.start(steps, BACKWARD, (space.tables.size - 1, E::from_wide(unit)))?;
        steps.each(space.shared.len(), |steps, done| {
            let index = space.shared.len() - 1 - done;
            let (checkpoint, offset) = (index / space.stride.max(1), index % space.stride.max(1));
            steps.when(checkpoint == 0, |steps| Self::start_forward(steps, space))?;
            steps.when(checkpoint > 0, |steps| {
                space.tables.copy(steps, FORWARD, FIRST_CHECKPOINT + checkpoint - 1)
            })?;
            steps.each(offset, |steps, redone| {
                self.fire_cause(steps, space, FORWARD, index - offset + redone)?;
                self.mix_cause(steps, space, FORWARD, index - offset + redone)
            })?;

            self.fire_cause(steps, space, BACKWARD, index)?;
            let [runs, rest] = &mut self.state.recurrence.overlap;
            space.tables.pairwise(
                steps,
                [FORWARD, FIRED],
                #[inline(always)]
                |a, b, end| {
                    *rest += E::dot(a, b).widen();
                    if end.is_multiple_of(BLOCK) {
                        *runs += core::mem::replace(rest, Wide::ZERO);
                    }
                },
            )?;
            self.mix_cause(steps, space, BACKWARD, index)?;
            let (tilt, recurrence) = (
                self.causes.tilts.at_mut(*space.shared.at(index)? as usize)?,
                &mut self.state.recurrence,
            );
            let [runs, rest] = core::mem::replace(&mut recurrence.overlap, [Wide::ZERO; 2]);
            *tilt = (off_and_on(*tilt)[1] * (runs + rest) / (recurrence.all_on * unit)).narrow();
            Ok(())
        })
    }
}

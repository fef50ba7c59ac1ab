//! The recurrence, forwards for the evidence and backwards for the posteriors.
//!
//! A cause of only one exact finding joins that finding's leak. The others are *shared*. The
//! transposed recurrence gives, for each subset, the probability that the later shared causes
//! switch on the rest. Its overlap with the forward table before a cause gives that cause's
//! posterior. Those forward tables are rebuilt from as many checkpoints as fit.
//!
//! The tables are plain floats, and are redone in wide ones if the evidence is too rare for that.

use core::mem::replace;

use bytemuck::Zeroable;

use super::tables::{BLOCK, Notes, Operation, Tables};
use crate::bounds::noisy_or::case::Case;
use crate::bounds::noisy_or::scratch::carve;
use crate::bounds::noisy_or::shares::{Shares, Tilts};
use crate::bounds::rounding::{LogSum, roundings};
use crate::bounds::work::{FUNCTION, Work};
use crate::error::At;
use crate::number::wide::Wide;
use crate::trace::trace;
use crate::work::budget::Flow;
use crate::{Error, Real, Result};

/// The most findings that can be exact.
const MOST_EXACT: usize = 26;
/// The tables. `FIRED` is a copy with the cause in hand on.
const FORWARD: usize = 0;
const BACKWARD: usize = 1;
const FIRED: usize = 2;
const FIRST_CHECKPOINT: usize = 3;
/// Beyond this, the exponential of a logit is taken in two parts.
const FAR_LOGIT: u32 = 60;

/// The numbers in the leaks and the wide tables of so many exact findings.
pub const fn numbers(exact: usize) -> usize {
    4 * exact + ((2 * FIRST_CHECKPOINT) << if exact < 28 { exact } else { 28 })
}

/// Whether plain tables fit in `room` for so many numbers, with at most `shared` shared causes.
pub fn fits(causes: usize, shared: usize, exact: usize, room: usize) -> bool {
    causes + shared + 4 * exact + (FIRST_CHECKPOINT << (exact % 32)) <= room
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Zeroable)]
#[repr(u8)]
enum Phase {
    ClearMasks,
    Survey,
    Leaks,
    Rewind,
    Forward,
    SumOut,
    OwnCauses,
    StartBackward,
    StepBack,
    Backward,
}

#[derive(Clone, Copy, Debug, Zeroable)]
pub struct Recurrence<T> {
    phase: Phase,
    /// How many findings, from the first, are exact.
    exact: usize,
    /// The shared causes, and their arcs to those.
    shared: usize,
    shared_arcs: usize,
    /// The log of the bound, to which the recurrence adds its factor.
    total: LogSum<T>,
    /// The relative error of the leaks and of the causes' probabilities.
    error: T,
    is_wide: bool,
    /// How many shared causes the forward table has taken in, and how many it is to.
    reached: usize,
    target: usize,
    /// A[all], with the head start.
    all_on: Wide<T>,
    notes: Notes<T>,
}

/// The recurrence's arrays.
struct Space<'s, T> {
    /// For each cause, a bit for each exact finding that it can switch on.
    masks: &'s mut [u32],
    shared: &'s mut [u32],
    /// For each exact finding, the chances that its leak and its own causes leave it off, and not.
    leaks: &'s mut [[Wide<T>; 2]],
    tables: Tables<'s, T>,
    /// The shared causes between checkpoints.
    stride: usize,
}

/// The exponent that the tables start from. Mass is conserved, so their entries only shrink.
const fn head_start<T: Real>() -> i32 {
    T::MAX_EXPONENT / 2 - 2
}

/// The probabilities that a cause is off and on, neither of which underflows.
fn off_and_on<T: Real>(logit: T) -> [Wide<T>; 2] {
    let twos = if logit.abs() > T::from_u32(FAR_LOGIT) { (logit / T::LN_2).to_i32() } else { 0 };
    let odds = Wide::scaled((logit - T::from_i32(twos) * T::LN_2).exp(), twos);
    let off = Wide::ONE / (Wide::ONE + odds);
    [off, odds * off]
}

/// The probabilities that a link misses and hits.
#[cfg_attr(target_os = "none", inline(never))]
fn miss_and_hit<T: Real>(q: T) -> [Wide<T>; 2] {
    [Wide::new(T::ONE - q), Wide::new(q)]
}

impl<T: Real> Recurrence<T> {
    /// Starts on the first `exact` findings. `total` has the constants of the others.
    pub fn restart(&mut self, exact: usize, total: &LogSum<T>) {
        bytemuck::write_zeroes(self);
        (self.exact, self.total) = (exact, *total);
    }

    /// About the work of [`run`](Self::run), or `u64::MAX` if the tables do not fit.
    pub fn price(
        &mut self,
        work: &mut Work,
        case: &Case<T>,
        tilts: &Tilts<T>,
        wants_posteriors: bool,
        scratch: &mut [T],
    ) -> Flow<u64> {
        let Some(space) = self.prepare(work, case, tilts, scratch)? else { return Ok(u64::MAX) };
        let forward = (self.shared_arcs + 2 * self.shared + 3) as u32;
        let backward = (forward.saturating_mul(space.stride as u32 + 1) / 2)
            .saturating_add(4 * self.shared as u32);
        let passes = forward.saturating_add(if wants_posteriors { backward } else { 0 });
        Ok(u64::from(passes) * space.tables.size as u64)
    }

    /// Makes the sum over the causes the latest bound in `shares`. Returns false, with no change
    /// to them, if the tables that it needs do not fit.
    pub fn run(
        &mut self,
        work: &mut Work,
        case: &Case<T>,
        tilts: &Tilts<T>,
        shares: &mut Shares<T>,
        scratch: &mut [T],
    ) -> Flow<bool> {
        while let Some(space) = &mut self.prepare(work, case, tilts, scratch)? {
            if self.solve(work, case, tilts, shares, space)? {
                return Ok(true);
            }
            if replace(&mut self.is_wide, true) {
                break;
            }
            trace!("noisy-OR: the evidence is too rare for plain tables");
            (self.phase, self.reached) = (Phase::Rewind, 0);
        }
        Ok(false)
    }

    /// Lists the shared causes unless that is done, and lays out the arrays if they fit.
    fn prepare<'s>(
        &mut self,
        work: &mut Work,
        case: &Case<T>,
        tilts: &Tilts<T>,
        mut scratch: &'s mut [T],
    ) -> Flow<Option<Space<'s, T>>> {
        if self.exact > MOST_EXACT {
            return Ok(None);
        }
        let masks = carve(&mut scratch, case.states.len())?;
        if self.phase == Phase::ClearMasks {
            work.fill(masks, 0)?;
            self.phase = Phase::Survey;
        }
        if self.phase == Phase::Survey {
            let shared = bytemuck::try_cast_slice_mut(scratch).map_err(|_| Error::Misaligned)?;
            while let Some(index) = work.item(self.exact) {
                self.survey(work, case, tilts, index, masks, shared)?;
            }
            (self.phase, self.target) = (Phase::Leaks, self.shared);
        }

        let shared = carve(&mut scratch, self.shared)?;
        let Ok(leaks) = carve(&mut scratch, self.exact) else { return Ok(None) };
        let tables = Tables { numbers: scratch, size: 1 << self.exact, is_wide: self.is_wide };
        let Some(checkpoints) =
            (tables.numbers.len() / tables.width().max(1)).checked_sub(FIRST_CHECKPOINT)
        else {
            return Ok(None);
        };
        let stride = self.shared.div_ceil(checkpoints + 1);
        Ok(Some(Space { masks, shared, leaks, tables, stride }))
    }

    /// Marks a finding's free causes, and lists those that another finding has marked.
    fn survey(
        &mut self,
        work: &mut Work,
        case: &Case<T>,
        tilts: &Tilts<T>,
        index: usize,
        masks: &mut [u32],
        shared: &mut [u32],
    ) -> Flow {
        let finding = &case.finding(index)?;
        for arc in work.take(finding.arcs(), 10) {
            let arc = case.arc(finding, arc)?;
            if !arc.is_live() {
                continue;
            }
            let mask = masks.at_mut(arc.cause)?;
            if *mask == 0 {
                let logit = tilts.logit(case, arc.cause)?.abs();
                let far = if logit > T::from_u32(FAR_LOGIT) { logit } else { T::ZERO };
                self.error += roundings::<T>(4) * (far + T::TWO);
            } else if has_one_bit(*mask) {
                *shared.at_mut(self.shared)? = arc.cause as u32;
                (self.shared, self.shared_arcs) = (self.shared + 1, self.shared_arcs + 2);
            } else {
                self.shared_arcs += 1;
            }
            *mask |= 1 << (index % 32);
        }
        work.end_item(FUNCTION).map(|()| self.error += finding.error)
    }

    /// Returns false if the evidence is too rare for these tables.
    fn solve(
        &mut self,
        work: &mut Work,
        case: &Case<T>,
        tilts: &Tilts<T>,
        shares: &mut Shares<T>,
        space: &mut Space<T>,
    ) -> Flow<bool> {
        loop {
            self.phase = match self.phase {
                Phase::ClearMasks | Phase::Survey | Phase::Leaks => {
                    while let Some(index) = work.item(self.exact) {
                        gather_leak(work, case, tilts, index, space)?;
                    }
                    Phase::Rewind
                }
                Phase::Rewind => {
                    self.rewind(work, space)?;
                    Phase::Forward
                }
                Phase::Forward if self.reached < self.target => {
                    self.take_in(work, case, tilts, space, FORWARD, shares.are_wanted)?;
                    self.reached += 1;
                    Phase::Forward
                }
                Phase::Forward if self.target < self.shared => Phase::Backward,
                Phase::Forward => match self.read_evidence(space)? {
                    true => Phase::SumOut,
                    false => return Ok(false),
                },
                Phase::SumOut => {
                    shares.sum_out(work, case, tilts, &mut self.total)?;
                    if !shares.are_wanted {
                        return Ok(true);
                    }
                    Phase::OwnCauses
                }
                Phase::OwnCauses => {
                    while let Some(index) = work.item(self.exact) {
                        self.answer_own(work, case, tilts, index, shares, space)?;
                    }
                    Phase::StartBackward
                }
                Phase::StartBackward => {
                    let all = space.tables.size - 1;
                    space.tables.start(work, BACKWARD, all, head_start::<T>())?;
                    work.end_step(0)?;
                    Phase::StepBack
                }
                Phase::StepBack if self.target == 0 => return Ok(true),
                Phase::StepBack => {
                    self.target -= 1;
                    Phase::Rewind
                }
                Phase::Backward => {
                    let (cause, on) = self.take_in(work, case, tilts, space, BACKWARD, true)?;
                    let [runs, rest] = replace(&mut self.notes.overlap, [Wide::ZERO; 2]);
                    let whole = self.all_on * Wide::scaled(T::ONE, head_start::<T>());
                    shares.set(cause, tilts.bound, (on * (runs + rest) / whole).narrow())?;
                    Phase::StepBack
                }
            }
        }
    }

    /// Sets the forward table to the last checkpoint before the target, or else to the leaks.
    fn rewind(&mut self, work: &mut Work, space: &mut Space<T>) -> Flow {
        let (tables, stride) = (&mut space.tables, space.stride.max(1));
        let checkpoint = if self.target < self.shared { self.target / stride } else { 0 };
        if checkpoint > 0 {
            tables.copy(work, FORWARD, FIRST_CHECKPOINT + checkpoint - 1)?;
        } else {
            tables.start(work, FORWARD, 0, head_start::<T>())?;
            // The subsets with later findings are still empty.
            for (bit, leak) in space.leaks.iter().enumerate() {
                let subsets = 1 << (bit % 32);
                tables.apply(
                    work,
                    Operation::Fire,
                    [0, subsets, subsets],
                    leak,
                    &mut self.notes,
                )?;
            }
        }
        work.end_step(FUNCTION).map(|()| self.reached = checkpoint * stride)
    }

    /// Takes the shared cause that has been reached into a table. On the way back it leaves the
    /// overlap with that cause on. Returns the cause and its probability.
    fn take_in(
        &mut self,
        work: &mut Work,
        case: &Case<T>,
        tilts: &Tilts<T>,
        space: &mut Space<T>,
        table: usize,
        saves_checkpoints: bool,
    ) -> Flow<(usize, Wide<T>)> {
        let (cause, stride) = (*space.shared.at(self.reached)?, space.stride.max(1));
        let (tables, checkpoint) = (&mut space.tables, self.reached / stride);
        if saves_checkpoints
            && self.target == self.shared
            && checkpoint > 0
            && self.reached.is_multiple_of(stride)
        {
            tables.copy(work, FIRST_CHECKPOINT + checkpoint - 1, FORWARD)?;
        }
        tables.copy(work, FIRED, table)?;

        let (size, chances) = (tables.size, off_and_on(tilts.logit(case, cause as usize)?));
        let mut apply = |operation, pairs, factors: &_| {
            tables.apply(work, operation, pairs, factors, &mut self.notes)
        };
        let with_fired = |table: usize| [table * size, (FIRED - table) * size, size];
        let fire = if table == FORWARD { Operation::Fire } else { Operation::Mix };
        let mut mask = *space.masks.at(cause as usize)?;
        while mask != 0 {
            let bit = mask.trailing_zeros();
            let link = miss_and_hit(case.finding(bit as usize)?.effect.weight_of(cause)?);
            apply(fire, [FIRED * size, 1 << bit, size / 2], &link)?;
            mask &= mask - 1;
        }
        if table == BACKWARD {
            apply(Operation::Dot, with_fired(FORWARD), &chances)?;
        }
        apply(Operation::Mix, with_fired(table), &chances)?;
        work.end_step(4 * FUNCTION).map(|()| (cause as usize, chances[1]))
    }

    /// Adds ln A[all] to the total, unless underflow may have spoilt it.
    fn read_evidence(&mut self, space: &mut Space<T>) -> Result<bool> {
        let size = space.tables.size;
        self.all_on = space.tables.entry(size - 1)?;
        // Whatever underflowed must be negligible beside the answer.
        let lost =
            -T::MAX_EXPONENT + if self.notes.has_tiny_factor { head_start::<T>() } else { 0 };
        let is_safe = self.is_wide || self.all_on.exponent() > lost + 24 - T::ROUNDOFF.exponent();
        if self.all_on.is_zero() || !is_safe {
            return Ok(false);
        }
        // A posterior is a ratio of two passes, and one of them ends in a long sum.
        let one_pass =
            self.error + roundings(3 * self.shared_arcs + 2 * (self.shared + self.exact));
        let error = T::TWO * one_pass + roundings(size.min(BLOCK) + size / BLOCK + 32);
        let log = (self.all_on * Wide::scaled(T::ONE, -head_start::<T>())).ln();
        self.total.add(log, T::TWO * error);
        Ok(true)
    }

    /// The posteriors of the causes that joined a finding's leak. Either one fired, and the
    /// finding needed nothing else; or it did not, and the evidence says no more about it.
    fn answer_own(
        &self,
        work: &mut Work,
        case: &Case<T>,
        tilts: &Tilts<T>,
        index: usize,
        shares: &mut Shares<T>,
        space: &mut Space<T>,
    ) -> Flow {
        let finding = &case.finding(index)?;
        let bit = 1 << (index % 32);
        let others_on = self.all_on + space.tables.entry(space.tables.size - 1 - bit as usize)?;
        for arc in work.take(finding.arcs(), 8 * FUNCTION) {
            let arc = case.arc(finding, arc)?;
            if *space.masks.at(arc.cause)? == bit {
                let [absent, silent, fires] = outcomes(tilts.logit(case, arc.cause)?, arc.q);
                let fired = (fires * others_on / self.all_on).narrow().smaller(T::ONE);
                let otherwise = (silent / (absent + silent)).narrow();
                shares.set(arc.cause, tilts.bound, fired + (T::ONE - fired) * otherwise)?;
            }
        }
        work.end_item(FUNCTION)
    }
}

fn has_one_bit(mask: u32) -> bool {
    mask & mask.wrapping_sub(1) == 0
}

/// The probabilities that a cause is off, that it is on and its link misses, and that it hits.
fn outcomes<T: Real>(logit: T, q: T) -> [Wide<T>; 3] {
    let ([off, on], [miss, hit]) = (off_and_on(logit), miss_and_hit(q));
    [off, on * miss, on * hit]
}

/// Folds into a finding's leak the causes that are on, and those of no other exact finding.
fn gather_leak<T: Real>(
    work: &mut Work,
    case: &Case<T>,
    tilts: &Tilts<T>,
    index: usize,
    space: &mut Space<T>,
) -> Flow {
    let finding = &case.finding(index)?;
    let leak = space.leaks.at_mut(index)?;
    if work.once(FUNCTION) {
        *leak = miss_and_hit(finding.effect.base);
    }
    for arc in work.take(finding.arcs(), 6 * FUNCTION) {
        let arc = case.arc(finding, arc)?;
        let [miss, hit] = if arc.state.is_on() {
            miss_and_hit(arc.q)
        } else if *space.masks.at(arc.cause)? == 1 << (index % 32) {
            let [absent, silent, fires] = outcomes(tilts.logit(case, arc.cause)?, arc.q);
            [absent + silent, fires]
        } else {
            continue;
        };
        let [off, on] = *leak;
        *leak = [off * miss, on + off * hit];
    }
    work.end_item(0)
}

//! The arrays that the methods share, and the passes over them.

use core::ops::Range;

use super::{Goal, State};
use crate::bounds::FUNCTION;
use crate::bounds::engine::Case;
use crate::bounds::interval::roundings;
use crate::bounds::network::Effect;
use crate::bounds::newton::Newton;
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::work::budget::Flow;
use crate::work::steps::{Body, Piece, Prices, Steps};
use crate::{Error, Real, Result, Word};

/// The tag of a cause that is neither on nor off yet. Any other tag is twice the depth at which
/// the cause was decided, plus 1 if it is on. Depth 0 holds what the evidence decides, and the
/// causes of no positive finding.
pub const FREE: u8 = u8::MAX;

#[inline(always)]
pub fn is_on(tag: u8) -> bool {
    tag != FREE && tag & 1 == 1
}

/// w = −ln(1 − q), which is infinite for a certain link.
#[inline]
pub fn weight<T: Real>(q: T) -> T {
    -(-q).ln_1p()
}

/// f(x) = ln(1 − e⁻ˣ).
#[inline]
pub fn log_on<T: Real>(x: T) -> T {
    (-(-x).exp_m1()).abs().ln()
}

/// An entry for each cause.
#[derive(Debug)]
pub struct Causes<'a, T> {
    pub tags: &'a mut [u8],
    /// The log odds, given the negative findings.
    pub logits: &'a mut [T],
    /// What a bound adds to the logit; then their sum; then the posterior under that bound.
    pub tilts: &'a mut [T],
    /// While splitting, the probability of the logit. For subsets, a mask of exact findings.
    pub priors: &'a mut [T],
    /// The part of the upper bound that has the cause on, and of the lower with it off and on.
    pub upper_shares: &'a mut [T],
    pub lower_shares: &'a mut [[T; 2]],
}

impl<'a, T: Real> Causes<'a, T> {
    pub const fn memory_words(count: usize) -> usize {
        words_for::<u8>(count) + 4 * words_for::<T>(count) + words_for::<[T; 2]>(count)
    }

    pub fn new(count: usize, arena: &mut Arena<'a>) -> Result<Self> {
        Ok(Self {
            tags: arena.take(count)?,
            logits: arena.take(count)?,
            tilts: arena.take(count)?,
            priors: arena.take(count)?,
            upper_shares: arena.take(count)?,
            lower_shares: arena.take(count)?,
        })
    }

    #[inline(always)]
    pub fn is_free(&self, cause: usize) -> Result<bool> {
        Ok(*self.tags.at(cause)? == FREE)
    }

    /// The logit with its tilt.
    #[inline(always)]
    pub fn tilted(&self, cause: usize) -> Result<T> {
        Ok(*self.logits.at(cause)? + *self.tilts.at(cause)?)
    }
}

/// A piece of a positive finding's arcs, as a pass sees it.
#[derive(Clone, Copy)]
pub struct Finding<'a, T> {
    pub index: usize,
    /// It has only the arcs of the piece.
    pub effect: Effect<'a, T>,
    pub piece: Piece,
    /// How many arcs the whole finding has.
    arcs: usize,
    /// Where the piece starts among the arcs of all positive findings.
    pub first_arc: usize,
}

impl<T: Real> Finding<'_, T> {
    /// The relative error of a sum over all its arcs, or of the probability that they give.
    pub fn error(&self) -> T {
        roundings(4 * self.arcs + 24)
    }
}

/// What one piece of a finding leaves for the next.
#[derive(Clone, Copy, Debug)]
pub struct Carried<T> {
    pub sums: [T; 2],
    pub newton: Newton<T>,
    /// Whether an arc so far comes from a free cause, and whether one such is certain.
    pub has_free: bool,
    pub has_certain: bool,
    /// The loosest finding so far.
    pub loosest: u32,
}

impl<T: Real> Carried<T> {
    pub const NEW: Self = Self {
        sums: [T::ZERO; 2],
        newton: Newton::UNUSED,
        has_free: false,
        has_certain: false,
        loosest: 0,
    };
}

/// The positive findings of one run.
pub struct Problem<'p, 'a, T> {
    pub case: Case<'p, T>,
    pub causes: &'p mut Causes<'a, T>,
    /// For each finding: its unit and first arc; x₀, from the leak and the causes that are on;
    /// its slope in the upper bound; and its probability under the priors.
    pub places: &'p mut [[u32; 2]],
    pub bases: &'p mut [T],
    pub slopes: &'p mut [T],
    pub chances: &'p mut [T],
    /// The weights of the arcs, if there is room to keep them.
    weights: &'p mut [T],
    pub scratch: &'p mut [Word],
    pub goal: Goal<T>,
    pub state: &'p mut State<T>,
}

impl<'p, 'a, T: Real> Problem<'p, 'a, T> {
    pub const fn memory_words(positives: usize) -> usize {
        words_for::<[u32; 2]>(positives) + 3 * words_for::<T>(positives)
    }

    pub fn new(
        case: Case<'p, T>,
        causes: &'p mut Causes<'a, T>,
        pool: &'p mut [Word],
        goal: Goal<T>,
        state: &'p mut State<T>,
    ) -> Result<Self> {
        let (count, arcs) = (state.absorbed.positives, state.absorbed.arcs);
        let spare =
            pool.len().checked_sub(Self::memory_words(count)).ok_or(Error::TooLittleMemory)?;
        // Tables that make the answer exact come before the speed that kept weights give.
        let tables = super::NoisyOr::<T>::memory_words(causes.tags.len(), 0, 0, count)
            - super::NoisyOr::<T>::memory_words(causes.tags.len(), 0, 0, 0);
        let room = if tables <= spare { spare - tables } else { spare / 2 };
        let mut arena = Arena::new(pool);
        Ok(Self {
            case,
            causes,
            places: arena.take_as_found(count)?,
            bases: arena.take_as_found(count)?,
            slopes: arena.take_as_found(count)?,
            chances: arena.take_as_found(count)?,
            weights: arena.take_as_found(if words_for::<T>(arcs) <= room { arcs } else { 0 })?,
            scratch: arena.rest(),
            goal,
            state,
        })
    }

    pub fn list_findings(&mut self, steps: &mut Steps) -> Flow {
        let network = self.case.network;
        if steps.is_live() {
            self.state.absorbed.listed = [0, 0];
        }
        steps.items(network.effects() as usize, 2, |index| {
            let (unit, [count, arcs]) =
                (network.causes() as usize + index, &mut self.state.absorbed.listed);
            if self.case.reading(unit)? == Some(true) {
                *self.places.at_mut(*count as usize)? = [unit as u32, *arcs];
                (*count, *arcs) = (*count + 1, *arcs + network.effect(unit)?.parents.len() as u32);
            }
            Ok(())
        })?;
        self.each_finding(steps, 0, FUNCTION, |this, finding| {
            let slots = this.weights.iter_mut().skip(finding.first_arc);
            slots.zip(finding.effect.weights).for_each(|(slot, &q)| *slot = weight(q));
            *this.slopes.at_mut(finding.index)? = T::ONE;
            let (leaks, has_free) = (this.set_base(finding)? > T::ZERO, this.has_free(finding)?);
            this.state.absorbed.all_leak &= leaks || !finding.piece.is_last;
            require(leaks || has_free || !finding.piece.is_last, Error::ImpossibleEvidence)
        })
    }

    /// Whether a free cause can switch the finding on, by its arcs so far.
    pub fn has_free(&mut self, finding: Finding<T>) -> Result<bool> {
        let mut has_free = finding.piece.carry(false, self.state.carried.has_free);
        for (cause, q) in finding.effect.arcs() {
            if has_free {
                break;
            }
            has_free = q > T::ZERO && self.causes.is_free(cause)?;
        }
        self.state.carried.has_free = has_free;
        Ok(has_free)
    }

    /// A positive finding, with all its arcs.
    pub fn effect(&self, index: usize) -> Result<Effect<'p, T>> {
        self.case.network.effect(self.places.at(index)?[0] as usize)
    }

    /// The weight of a piece's `arc`th arc, whose probability is `q`.
    #[inline(always)]
    pub fn weight(&self, finding: &Finding<T>, arc: usize, q: T) -> T {
        self.weights.get(finding.first_arc + arc).map_or_else(|| weight(q), |&w| w)
    }

    /// Sums x₀ for the causes that are now on.
    pub fn set_base(&mut self, finding: Finding<T>) -> Result<T> {
        let mut base = if finding.piece.is_first() {
            weight(finding.effect.base).abs()
        } else {
            *self.bases.at(finding.index)?
        };
        for (arc, (cause, q)) in finding.effect.arcs().enumerate() {
            if is_on(*self.causes.tags.at(cause)?) {
                base += self.weight(&finding, arc, q);
            }
        }
        *self.bases.at_mut(finding.index)? = base;
        Ok(base)
    }

    /// Runs `body` on each piece of each finding from `first` on.
    #[inline(always)]
    pub fn each_finding(
        &mut self,
        steps: &mut Steps,
        first: usize,
        arc_cost: usize,
        mut body: impl FnMut(&mut Self, Finding<'p, T>) -> Result<()>,
    ) -> Flow {
        self.in_passes(steps, first, (arc_cost, &[]), |this, finding| {
            body(this, finding).map(|()| 1)
        })
    }

    /// Makes [`Steps::passes`] over each finding from `first` on, given what an arc costs in the
    /// first pass and in the others.
    #[inline(always)]
    pub fn in_passes(
        &mut self,
        steps: &mut Steps,
        first: usize,
        (arc_cost, later): (usize, &'static [u8]),
        mut body: impl FnMut(&mut Self, Finding<'p, T>) -> Result<usize>,
    ) -> Flow {
        let arc_cost = arc_cost + if self.weights.is_empty() { FUNCTION } else { 0 };
        let body = &mut |(this, finding): (&mut Self, _)| body(this, finding);
        self.shared_findings(steps, first..self.places.len(), (arc_cost, later), body)
    }

    /// Like [`each_finding`](Self::each_finding), for work that needs no weights.
    #[inline(always)]
    pub fn each_finding_in(
        &mut self,
        steps: &mut Steps,
        range: Range<usize>,
        arc_cost: usize,
        mut body: impl FnMut(&mut Self, Finding<'p, T>) -> Result<()>,
    ) -> Flow {
        let body = &mut |(this, finding): (&mut Self, _)| body(this, finding).map(|()| 1);
        self.shared_findings(steps, range, (arc_cost, &[]), body)
    }

    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn shared_findings(
        &mut self,
        steps: &mut Steps,
        range: Range<usize>,
        (item, later): (usize, &'static [u8]),
        body: &mut dyn for<'s> Body<(&'s mut Self, Finding<'p, T>), Result<usize>>,
    ) -> Flow {
        steps.each(range.len(), |steps, index| {
            let index = range.start + index;
            let (whole, first_arc) = (self.effect(index)?, self.places.at(index)?[1] as usize);
            let prices = Prices { item, ending: 4 * FUNCTION, later };
            let arcs = whole.parents.len();
            steps.passes(arcs, prices, |piece| {
                let (effect, first_arc) = (whole.cut(piece)?, first_arc + piece.start);
                body.call((self, Finding { index, effect, piece, arcs, first_arc }))
            })
        })
    }

    /// Runs `body` on each cause that the evidence leaves open, with its tag.
    #[inline(always)]
    pub fn each_cause(
        &mut self,
        steps: &mut Steps,
        cost: usize,
        mut body: impl FnMut(&mut Self, usize, u8) -> Result<()>,
    ) -> Flow {
        steps.items(self.causes.tags.len(), cost, |cause| match *self.causes.tags.at(cause)? {
            0 | 1 => Ok(()),
            tag => body(self, cause, tag),
        })
    }

    pub fn set_tilts(&mut self, steps: &mut Steps, value: T) -> Flow {
        let tilts = &mut *self.causes.tilts;
        steps
            .chunks(tilts.len(), (512, 1), |range| tilts.at_mut(range).map(|part| part.fill(value)))
    }
}

//! Variational bounds for two-layer sigmoid networks (Jaakkola and Jordan 1996).
//!
//! With z the input of an observed effect, negated if it is off, and σ the sigmoid:
//!
//! - ln σ(z) ≤ s·z − H(s) for any s in (0, 1). This is linear in the causes, so it only tilts
//!   their priors.
//! - ln σ(z) ≥ ln σ(e) + (z − e)/2 − c·(z² − e²) for any e, with c = tanh(e/2)/4e. Its mean is
//!   taken under independent causes, whose priors are tilted to suit.

use core::mem::take;

use super::answer::{Answer, Slot};
use super::engine::{Bounds, Evidence, Method, Shared, shared_words};
use super::interval::Interval;
use super::layout::Link;
use super::network::{Effect, LayeredView};
use super::newton::Newton;
use super::rounding::sigmoid;
use super::work::{FUNCTION, Work};
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::work::budget::Flow;
use crate::{Error, Real, Result, Word};

const MOST_SWEEPS: u32 = 40;
/// A sweep that moves no parameter further than this is the last.
const SETTLED: f32 = 1e-4;
/// The logit of s stays within this, where s and 1 − s are both precise.
const LARGEST_LOGIT: f32 = 80.0;

/// Bounds for a two-layer sigmoid network. They are tight when each weight is small.
pub type Sigmoid<'a, T = f32> = Bounds<'a, T, Variational<'a, T>>;

#[derive(Clone, Copy, Debug, Default)]
enum Phase {
    #[default]
    Start,
    OptimiseUpper,
    ClearTilts,
    TiltUpper,
    SumCauses,
    AddLower,
    Narrow,
}

#[derive(Debug)]
pub struct Variational<'a, T> {
    /// For each effect, the logit of s.
    logits: &'a mut [T],
    /// For each cause, its tilt in the upper bound and in the lower.
    upper_tilts: &'a mut [Interval<T>],
    lower_tilts: &'a mut [T],
    /// For each cause, its mean in the lower bound, and that bound's slope in the mean.
    means: &'a mut [Interval<T>],
    fields: &'a mut [Interval<T>],
    run: Run<T>,
}

/// How far a run has got.
#[derive(Debug, Default)]
struct Run<T> {
    phase: Phase,
    sweeps_done: u32,
    /// The log probability of the observed causes.
    given: Interval<T>,
    /// The findings' part of the upper bound, and the causes'. Many small terms round less when
    /// they are summed apart from the large ones.
    tangents: Interval<T>,
    cumulants: Interval<T>,
    upper: Interval<T>,
    lower: Interval<T>,
    last_lower: T,
    damping: T,
    movement: T,
    /// For the finding in hand: the search for the logit of its s; its input's mean and variance
    /// over the arcs so far; and the c of its lower bound.
    newton: Newton<T>,
    moments: [Interval<T>; 2],
    curvature: Interval<T>,
}

impl<'a, T: Real> Sigmoid<'a, T> {
    /// The memory needed for so many causes and effects.
    pub const fn memory_words(causes: usize, effects: usize) -> usize {
        shared_words::<T>(causes + effects, causes)
            + words_for::<T>(effects)
            + words_for::<T>(causes)
            + 3 * words_for::<Interval<T>>(causes)
    }

    /// The network must be sigmoid, with two layers.
    pub fn new(network: LayeredView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        require(network.link == Link::Sigmoid && network.has_two_layers(), Error::Unsupported)?;
        let (causes, effects) = (network.causes() as usize, network.effects() as usize);
        let arena = Arena::with_words(memory, Self::memory_words(causes, effects))?;
        let (shared, mut arena) = Shared::new(network, causes, arena)?;
        let (logits, run) = (arena.take(effects)?, Run::default());
        let (upper_tilts, lower_tilts) = (arena.take(causes)?, arena.take(causes)?);
        let (means, fields) = (arena.take(causes)?, arena.take(causes)?);
        Ok(Self::around(
            shared,
            Variational { logits, upper_tilts, lower_tilts, means, fields, run },
        ))
    }
}

fn exactly<T: Real>(value: T) -> Interval<T> {
    Interval::exactly(value)
}

/// A cause's prior, or its reading.
fn prior<T: Real>(evidence: &Evidence<T>, cause: usize) -> Result<T> {
    let prior = *evidence.network.bases.at(cause)?;
    Ok(evidence.reading(cause).map_or(prior, |is_on| T::from_u32(is_on.into())))
}

/// ln E exp(h·d), for a cause d with prior p.
fn cumulant<T: Real>(p: T, h: Interval<T>) -> Interval<T> {
    let (on, off) = (exactly(p), Interval::ONE - exactly(p));
    if p == T::ZERO || p == T::ONE {
        on * h
    } else if h.low() > T::ONE {
        h + (on + off * (-h).exp()).ln()
    } else if h.high() < -T::ONE {
        (off + on * h.exp()).ln()
    } else {
        (on * h.exp_m1()).ln_1p()
    }
}

/// An observed effect, with its index and the sign of its input.
struct Finding<'a, T> {
    index: usize,
    sign: T,
    effect: Effect<'a, T>,
}

fn finding_in_hand<'a, T: Real>(
    work: &mut Work,
    evidence: &Evidence<'a, T>,
) -> Flow<Option<Finding<'a, T>>> {
    let Some((unit, is_on)) = evidence.finding_in_hand(work)? else { return Ok(None) };
    let (index, effect) =
        (unit - evidence.network.causes() as usize, evidence.network.effect(unit)?);
    Ok(Some(Finding { index, sign: if is_on { T::ONE } else { -T::ONE }, effect }))
}

impl<T: Real> Method<T> for Variational<'_, T> {
    fn restart(&mut self) {
        self.run = Run { last_lower: T::NEG_INFINITY, damping: T::ONE, ..Run::default() };
    }

    fn advance(&mut self, work: &mut Work, evidence: &Evidence<T>, answer: &mut Answer<T>) -> Flow {
        loop {
            self.run.phase = match self.run.phase {
                Phase::Start => {
                    self.start(work, evidence, answer)?;
                    Phase::OptimiseUpper
                }
                Phase::OptimiseUpper => {
                    while let Some(finding) = finding_in_hand(work, evidence)? {
                        self.optimise_upper(work, evidence, &finding)?;
                    }
                    Phase::ClearTilts
                }
                Phase::ClearTilts => {
                    work.fill(self.upper_tilts, Interval::ZERO)?;
                    [self.run.tangents, self.run.cumulants, self.run.lower] = [Interval::ZERO; 3];
                    Phase::TiltUpper
                }
                Phase::TiltUpper => {
                    while let Some(finding) = finding_in_hand(work, evidence)? {
                        self.add_to_upper(work, &finding)?;
                    }
                    Phase::SumCauses
                }
                Phase::SumCauses => {
                    self.sum_over_causes(work, evidence)?;
                    Phase::AddLower
                }
                Phase::AddLower => {
                    while let Some(finding) = finding_in_hand(work, evidence)? {
                        self.add_to_lower(work, &finding)?;
                    }
                    self.narrow_evidence(answer);
                    Phase::Narrow
                }
                Phase::Narrow => {
                    for cause in work.take(self.means.len(), 12 * FUNCTION) {
                        let posterior = answer.causes.at_mut(cause)?;
                        self.narrow_posterior(prior(evidence, cause)?, cause, posterior)?;
                        self.move_mean(cause)?;
                    }
                    work.end_step(0)?;
                    (answer.is_ready, self.run.sweeps_done) = (true, self.run.sweeps_done + 1);
                    let is_moving = take(&mut self.run.movement) > T::from_f32(SETTLED);
                    if !is_moving || self.run.sweeps_done == MOST_SWEEPS {
                        return Ok(());
                    }
                    Phase::OptimiseUpper
                }
            }
        }
    }
}

impl<T: Real> Variational<'_, T> {
    fn start(&mut self, work: &mut Work, evidence: &Evidence<T>, answer: &mut Answer<T>) -> Flow {
        for cause in work.take(self.means.len(), FUNCTION) {
            if let Some(is_on) = evidence.reading(cause) {
                let (prior, given) =
                    (exactly(*evidence.network.bases.at(cause)?), &mut self.run.given);
                *given = *given + if is_on { prior.ln() } else { (-prior).ln_1p() };
                require(given.high().is_finite(), Error::ImpossibleEvidence)?;
            }
            *answer.causes.at_mut(cause)? = Slot::PROBABILITY;
            *self.upper_tilts.at_mut(cause)? = Interval::ZERO;
            *self.lower_tilts.at_mut(cause)? = T::ZERO;
        }
        // Each s starts at 0, which is what the tilts of zero stand for.
        work.fill(self.logits, T::NEG_INFINITY)
    }

    /// One step towards s = σ(−E z) under the tilted priors, where the bound is least: of
    /// Newton's method, or the last, which puts the root to use.
    fn optimise_upper(
        &mut self,
        work: &mut Work,
        evidence: &Evidence<T>,
        &Finding { index, sign, effect }: &Finding<T>,
    ) -> Flow {
        let (old_logit, largest) = (*self.logits.at(index)?, T::from_f32(LARGEST_LOGIT));
        if self.run.newton.is_idle() {
            let start = if old_logit.is_finite() { old_logit } else { T::ZERO };
            self.run.newton.start(start, -largest, largest);
        }
        let (logit, s) = (self.run.newton.x, sigmoid(self.run.newton.x));
        let change = (s - sigmoid(old_logit)) * sign;
        if self.run.newton.is_solved {
            for arc in work.take(effect.parents.len(), 4) {
                let (cause, weight) = effect.arc(arc)?;
                let tilt = self.upper_tilts.at_mut(cause)?;
                *tilt = exactly(tilt.low() + change * weight);
            }
            work.end_item(0)?;
            self.run.movement = self.run.movement.larger((logit - old_logit).abs());
            *self.logits.at_mut(index)? = logit;
            self.run.newton.end();
            return Ok(());
        }
        for arc in work.take(effect.parents.len(), FUNCTION) {
            let (cause, weight) = effect.arc(arc)?;
            let tilt = self.upper_tilts.at(cause)?.low() + change * weight;
            let t = tilted(prior(evidence, cause)?, tilt);
            let [mean, variance] = &mut self.run.moments;
            *mean = exactly(mean.low() + sign * weight * t);
            *variance = exactly(variance.low() + weight * weight * t * (T::ONE - t));
        }
        work.end_step(if self.run.newton.is_idle() { 8 * FUNCTION } else { 0 })?;
        let [mean, variance] = take(&mut self.run.moments).map(Interval::low);
        self.run
            .newton
            .step(sign * effect.base + mean + logit, T::ONE + variance * s * (T::ONE - s));
        Ok(())
    }

    fn add_to_upper(&mut self, work: &mut Work, finding: &Finding<T>) -> Flow {
        let &Finding { index, sign, effect } = finding;
        let s = exactly(sigmoid(*self.logits.at(index)?));
        for arc in work.take(effect.parents.len(), FUNCTION) {
            let (cause, weight) = effect.arc(arc)?;
            let tilt = self.upper_tilts.at_mut(cause)?;
            *tilt = *tilt + s * exactly(sign * weight);
        }
        work.end_item(8 * FUNCTION)?;
        let entropy = -(s * s.ln() + (Interval::ONE - s) * (-s).ln_1p());
        self.run.tangents = self.run.tangents + s * exactly(sign * effect.base) - entropy;
        Ok(())
    }

    /// The causes' part of each bound, and their means for the lower.
    fn sum_over_causes(&mut self, work: &mut Work, evidence: &Evidence<T>) -> Flow {
        for cause in work.take(self.means.len(), 17 * FUNCTION) {
            let (p, tilt) = (prior(evidence, cause)?, exactly(*self.lower_tilts.at(cause)?));
            self.run.cumulants = self.run.cumulants + cumulant(p, *self.upper_tilts.at(cause)?);
            let mean = exactly(p) * (tilt - cumulant(p, tilt)).exp();
            *self.means.at_mut(cause)? = mean.clamp(T::ZERO, T::ONE);
            *self.fields.at_mut(cause)? = Interval::ZERO;
            self.run.lower = self.run.lower - self.divergence(p, cause)?;
        }
        work.end_step(0)
    }

    /// KL(mean ‖ prior).
    fn divergence(&self, prior: T, cause: usize) -> Result<Interval<T>> {
        let tilt = exactly(*self.lower_tilts.at(cause)?);
        Ok(*self.means.at(cause)? * tilt - cumulant(prior, tilt))
    }

    /// Adds a finding's term to the lower bound, and that term's slopes to the fields.
    fn add_to_lower(&mut self, work: &mut Work, finding: &Finding<T>) -> Flow {
        let (&Finding { sign, effect, .. }, run) = (finding, &mut self.run);
        let [mean, variance] = &mut run.moments;
        for arc in work.take(effect.parents.len(), 50) {
            let (cause, weight) = effect.arc(arc)?;
            let (w, m) = (exactly(sign * weight), *self.means.at(cause)?);
            *mean = *mean + w * m;
            *variance = *variance + w * w * m * (Interval::ONE - m);
        }
        if work.once(24 * FUNCTION) {
            *mean = *mean + exactly(sign * effect.base);
            let square = *mean * *mean + *variance;
            let e = exactly(T::from_f32(1e-4).larger(square.middle().sqrt()));
            let c = -(-e).exp_m1() * e.sigmoid() * Interval::HALF * Interval::HALF / e;
            let term = e.ln_sigmoid() + (*mean - e) * Interval::HALF - c * (square - e * e);
            (run.lower, run.curvature) = (run.lower + term, c);
        }
        for arc in work.take(effect.parents.len(), 50) {
            let (cause, weight) = effect.arc(arc)?;
            let (w, field) = (exactly(sign * weight), self.fields.at_mut(cause)?);
            let others = *mean - w * *self.means.at(cause)?;
            *field = *field + w * (Interval::HALF - run.curvature * (w + others + others));
        }
        work.end_item(0).map(|()| run.moments = [Interval::ZERO; 2])
    }

    fn narrow_evidence(&mut self, answer: &mut Answer<T>) {
        let run = &mut self.run;
        run.upper = run.tangents + run.cumulants;
        answer.log_evidence.narrow_to(run.given + Interval::new(run.lower.low(), run.upper.high()));
        // The upper bound is much the closer of the two.
        answer.log_evidence.guess((run.given + run.upper).middle());
        // All means move at once, which can overshoot.
        if run.lower.high() < run.last_lower {
            run.damping *= T::HALF;
        }
        run.last_lower = run.lower.low();
    }

    /// Both bounds also hold with the cause clamped, which bounds its likelihood ratio.
    fn narrow_posterior(&self, p: T, cause: usize, posterior: &mut Slot<T>) -> Result<()> {
        if p == T::ZERO || p == T::ONE {
            posterior.narrow_to(exactly(p));
            return Ok(());
        }
        let (tilt, mean, field) =
            (*self.upper_tilts.at(cause)?, *self.means.at(cause)?, *self.fields.at(cause)?);
        let upper_off = self.run.upper - cumulant(p, tilt);
        let lower_off = self.run.lower + self.divergence(p, cause)? - mean * field;
        let on = Interval::new((lower_off + field).low(), (upper_off + tilt).high());
        let off = Interval::new(lower_off.low(), upper_off.high());
        posterior.narrow_to((exactly(p).ln() - (-exactly(p)).ln_1p() + (on - off)).sigmoid());
        posterior.guess(tilted(p, field.middle()));
        Ok(())
    }

    fn move_mean(&mut self, cause: usize) -> Result<()> {
        let tilt = self.lower_tilts.at_mut(cause)?;
        let step = self.run.damping * (self.fields.at(cause)?.middle() - *tilt);
        if (*tilt + step).is_finite() {
            *tilt += step;
            self.run.movement = self.run.movement.larger(step.abs());
        }
        Ok(())
    }
}

/// The mean of a cause whose odds are multiplied by exp(tilt).
fn tilted<T: Real>(prior: T, tilt: T) -> T {
    let largest = T::from_f32(LARGEST_LOGIT);
    let on = prior * tilt.smaller(largest).larger(-largest).exp();
    on / (T::ONE - prior + on)
}

/// The most work that a run can take.
pub fn sigmoid_work(causes: usize, effects: usize, arcs: usize) -> u64 {
    // Newton's method may take all its eight passes.
    let calls = 31 * causes as u64 + 15 * arcs as u64 + 41 * effects as u64;
    calls * u64::from(MOST_SWEEPS * FUNCTION)
}

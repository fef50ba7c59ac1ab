//! Variational bounds for two-layer sigmoid networks (Jaakkola and Jordan 1996).
//!
//! With z the input of an observed effect, negated if it is off, and σ the sigmoid:
//!
//! - ln σ(z) ≤ s·z − H(s) for any s in (0, 1). This is linear in the causes, so it only tilts
//!   their priors.
//! - ln σ(z) ≥ ln σ(e) + (z − e)/2 − c·(z² − e²) for any e, with c = tanh(e/2)/4e. Its mean is
//!   taken under independent causes, whose priors are tilted to suit.

use super::answer::{Answer, Slot};
use super::engine::{Case, Method, shared_words};
use super::interval::{Interval, sigmoid};
use super::network::Effect;
use super::newton::{APPLY_ROOT, NEWTON_PRICES, Newton, SEEK_ROOT};
use super::{Bounds, FUNCTION, LayeredView, Link};
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::work::budget::Flow;
use crate::work::steps::{Body, Piece, Prices, Steps};
use crate::{Error, Real, Result, Word};

const MOST_SWEEPS: usize = 40;
/// A sweep that moves no parameter further than this is the last.
const SETTLED: f32 = 1e-4;
/// The logit of s stays within this, where s and 1 − s are both precise.
const LARGEST_LOGIT: f32 = 80.0;

/// Bounds for a two-layer sigmoid network. They are tight when each weight is small.
pub type Sigmoid<'a, T = f32> = Bounds<'a, T, Variational<'a, T>>;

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
    /// The log probability of the observed causes.
    given: Interval<T>,
    upper: Interval<T>,
    lower: Interval<T>,
    last_lower: T,
    damping: T,
    movement: T,
    /// For the finding in hand: its logit, and its input's mean and variance over the arcs so far.
    newton: Newton<T>,
    moments: [Interval<T>; 2],
    /// The c of its lower bound.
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
        Self::around(network, causes, arena, |mut arena| {
            Ok(Variational {
                logits: arena.take(effects)?,
                upper_tilts: arena.take(causes)?,
                lower_tilts: arena.take(causes)?,
                means: arena.take(causes)?,
                fields: arena.take(causes)?,
                given: Interval::ZERO,
                upper: Interval::ZERO,
                lower: Interval::ZERO,
                last_lower: T::ZERO,
                damping: T::ONE,
                movement: T::ZERO,
                newton: Newton::UNUSED,
                moments: [Interval::ZERO; 2],
                curvature: Interval::ZERO,
            })
        })
    }
}

fn exactly<T: Real>(value: T) -> Interval<T> {
    Interval::exactly(value)
}

/// A cause's prior, or its reading.
fn prior<T: Real>(case: &Case<T>, cause: usize) -> Result<T> {
    let prior = *case.network.bases.at(cause)?;
    Ok(case.reading(cause)?.map_or(prior, |is_on| T::from_u32(is_on.into())))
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

/// A piece of an observed effect's arcs, with the effect's index and the sign of its input.
type Finding<'a, T> = (usize, T, Effect<'a, T>, Piece);

/// Makes [`Steps::passes`] over the arcs of each observed effect.
#[cfg_attr(target_os = "none", inline(never))]
#[cfg_attr(not(target_os = "none"), inline(always))]
fn each_finding<'a, T: Real>(
    steps: &mut Steps,
    case: &Case<'a, T>,
    prices: Prices,
    body: &mut dyn Body<Finding<'a, T>, Result<usize>>,
) -> Flow {
    steps.each(case.network.effects() as usize, |steps, index| {
        let unit = case.network.causes() as usize + index;
        let Some(is_on) = case.reading(unit)? else { return steps.pay(2) };
        let (effect, sign) = (case.network.effect(unit)?, if is_on { T::ONE } else { -T::ONE });
        steps.passes(effect.parents.len(), prices, |piece| {
            body.call((index, sign, effect.cut(piece)?, piece))
        })
    })
}

impl<T: Real> Method<T> for Variational<'_, T> {
    fn advance(&mut self, steps: &mut Steps, case: Case<T>, answer: &mut Answer<T>) -> Flow {
        self.start(steps, &case, answer)?;
        steps.repeat(|steps, sweep| {
            if steps.is_live() {
                self.movement = T::ZERO;
            }
            self.optimise_upper(steps, &case)?;
            self.evaluate_upper(steps, &case)?;
            self.evaluate_lower(steps, &case)?;
            if steps.is_live() {
                answer
                    .log_evidence
                    .narrow(self.given + Interval::new(self.lower.low(), self.upper.high()));
                // The upper bound is much the closer of the two.
                answer.log_evidence.guess((self.given + self.upper).middle());
                // All means move at once, which can overshoot.
                if self.lower.high() < self.last_lower {
                    self.damping *= T::HALF;
                }
                self.last_lower = self.lower.low();
            }
            steps.items(self.means.len(), 12 * FUNCTION, |cause| {
                self.narrow_posterior(prior(&case, cause)?, cause, answer.causes.at_mut(cause)?)?;
                self.move_mean(cause)
            })?;
            answer.is_ready = true;
            Ok(sweep + 1 < MOST_SWEEPS && self.movement > T::from_f32(SETTLED))
        })
    }
}

impl<T: Real> Variational<'_, T> {
    fn start(&mut self, steps: &mut Steps, case: &Case<T>, answer: &mut Answer<T>) -> Flow {
        if steps.is_live() {
            (self.given, self.last_lower, self.damping) = (Interval::ZERO, T::NEG_INFINITY, T::ONE);
        }
        steps.items(self.means.len(), FUNCTION, |cause| {
            if let Some(is_on) = case.reading(cause)? {
                let prior = exactly(*case.network.bases.at(cause)?);
                self.given = self.given + if is_on { prior.ln() } else { (-prior).ln_1p() };
                require(self.given.high().is_finite(), Error::ImpossibleEvidence)?;
            }
            *answer.causes.at_mut(cause)? = Slot::PROBABILITY;
            *self.upper_tilts.at_mut(cause)? = Interval::ZERO;
            *self.lower_tilts.at_mut(cause)? = T::ZERO;
            Ok(())
        })?;
        // No tilt goes with s = 0.
        steps.items(self.logits.len(), 1, |index| {
            self.logits.at_mut(index).map(|logit| *logit = T::NEG_INFINITY)
        })
    }

    /// Makes each s in turn σ(−E z) under the tilted priors. The bound is convex in s.
    fn optimise_upper(&mut self, steps: &mut Steps, case: &Case<T>) -> Flow {
        let largest = T::from_f32(LARGEST_LOGIT);
        let prices = Prices { item: FUNCTION, ending: 8 * FUNCTION, later: &NEWTON_PRICES };
        each_finding(steps, case, prices, &mut |(index, sign, effect, piece): Finding<T>| {
            let old_logit = *self.logits.at(index)?;
            if piece.pass == 0 && piece.is_first() {
                let start = if old_logit.is_finite() { old_logit } else { T::ZERO };
                self.newton = Newton::new(start, (-largest, largest));
            }
            let (logit, s) = (self.newton.x, sigmoid(self.newton.x));
            let change = (s - sigmoid(old_logit)) * sign;
            if piece.pass == APPLY_ROOT {
                for (cause, weight) in effect.arcs() {
                    let tilt = self.upper_tilts.at_mut(cause)?;
                    *tilt = exactly(tilt.low() + change * weight);
                }
                if piece.is_last {
                    self.movement = self.movement.larger((logit - old_logit).abs());
                    *self.logits.at_mut(index)? = logit;
                }
                return Ok(APPLY_ROOT + 1);
            }
            let [mut mean, mut variance] =
                piece.carry([sign * effect.base, T::ZERO], self.moments.map(Interval::low));
            for (cause, weight) in effect.arcs() {
                let tilt = self.upper_tilts.at(cause)?.low() + change * weight;
                let t = tilted(prior(case, cause)?, tilt);
                mean += sign * weight * t;
                variance += weight * weight * t * (T::ONE - t);
            }
            self.moments = [exactly(mean), exactly(variance)];
            let slope = T::ONE + variance * s * (T::ONE - s);
            let is_solved = piece.is_last && self.newton.step(mean + logit, slope);
            Ok(if is_solved { APPLY_ROOT } else { SEEK_ROOT })
        })
    }

    fn evaluate_upper(&mut self, steps: &mut Steps, case: &Case<T>) -> Flow {
        if steps.is_live() {
            self.upper = Interval::ZERO;
        }
        let causes = self.means.len();
        steps.items(causes, 1, |cause| {
            self.upper_tilts.at_mut(cause).map(|tilt| *tilt = Interval::ZERO)
        })?;
        let prices = Prices { item: FUNCTION, ending: 8 * FUNCTION, later: &[] };
        each_finding(steps, case, prices, &mut |(index, sign, effect, piece): Finding<T>| {
            let s = exactly(sigmoid(*self.logits.at(index)?));
            for (cause, weight) in effect.arcs() {
                let tilt = self.upper_tilts.at_mut(cause)?;
                *tilt = *tilt + s * exactly(sign * weight);
            }
            if piece.is_last {
                let entropy = -(s * s.ln() + (Interval::ONE - s) * (-s).ln_1p());
                self.upper = self.upper + s * exactly(sign * effect.base) - entropy;
            }
            Ok(1)
        })?;
        // Many small terms round less when they are summed apart from the large ones.
        if steps.is_live() {
            self.lower = Interval::ZERO;
        }
        steps.items(causes, 5 * FUNCTION, |cause| {
            self.lower = self.lower + cumulant(prior(case, cause)?, *self.upper_tilts.at(cause)?);
            Ok(())
        })?;
        if steps.is_live() {
            self.upper = self.upper + self.lower;
        }
        Ok(())
    }

    /// KL(mean ‖ prior).
    fn divergence(&self, prior: T, cause: usize) -> Result<Interval<T>> {
        let tilt = exactly(*self.lower_tilts.at(cause)?);
        Ok(*self.means.at(cause)? * tilt - cumulant(prior, tilt))
    }

    fn evaluate_lower(&mut self, steps: &mut Steps, case: &Case<T>) -> Flow {
        if steps.is_live() {
            self.lower = Interval::ZERO;
        }
        steps.items(self.means.len(), 12 * FUNCTION, |cause| {
            let (p, tilt) = (prior(case, cause)?, exactly(*self.lower_tilts.at(cause)?));
            let mean = exactly(p) * (tilt - cumulant(p, tilt)).exp();
            *self.means.at_mut(cause)? = mean.clamp(T::ZERO, T::ONE);
            *self.fields.at_mut(cause)? = Interval::ZERO;
            self.lower = self.lower - self.divergence(p, cause)?;
            Ok(())
        })?;
        let prices = Prices { item: 50, ending: 24 * FUNCTION, later: &[50] };
        each_finding(steps, case, prices, &mut |(_, sign, effect, piece): Finding<T>| {
            match piece.pass {
                0 => self.add_to_lower(sign, effect, piece)?,
                _ => self.add_to_fields(sign, effect)?,
            }
            Ok(piece.pass + 1)
        })
    }

    fn add_to_lower(&mut self, sign: T, effect: Effect<T>, piece: Piece) -> Result<()> {
        let [mut mean, mut variance] = piece.carry([Interval::ZERO; 2], self.moments);
        for (cause, weight) in effect.arcs() {
            let (w, m) = (exactly(sign * weight), *self.means.at(cause)?);
            mean = mean + w * m;
            variance = variance + w * w * m * (Interval::ONE - m);
        }
        if piece.is_last {
            mean = mean + exactly(sign * effect.base);
            let square = mean * mean + variance;
            let e = exactly(T::from_f32(1e-4).larger(square.middle().sqrt()));
            let c = -(-e).exp_m1() * e.sigmoid() * Interval::HALF * Interval::HALF / e;
            self.lower =
                self.lower + (e.ln_sigmoid() + (mean - e) * Interval::HALF - c * (square - e * e));
            self.curvature = c;
        }
        self.moments = [mean, variance];
        Ok(())
    }

    fn add_to_fields(&mut self, sign: T, effect: Effect<T>) -> Result<()> {
        let ([mean, _], c) = (self.moments, self.curvature);
        for (cause, weight) in effect.arcs() {
            let (w, field) = (exactly(sign * weight), self.fields.at_mut(cause)?);
            let others = mean - w * *self.means.at(cause)?;
            *field = *field + w * (Interval::HALF - c * (w + others + others));
        }
        Ok(())
    }

    /// Both bounds also hold with the cause clamped, which bounds its likelihood ratio.
    fn narrow_posterior(&self, p: T, cause: usize, posterior: &mut Slot<T>) -> Result<()> {
        if p == T::ZERO || p == T::ONE {
            posterior.narrow(exactly(p));
            return Ok(());
        }
        let (tilt, mean, field) =
            (*self.upper_tilts.at(cause)?, *self.means.at(cause)?, *self.fields.at(cause)?);
        let upper_off = self.upper - cumulant(p, tilt);
        let lower_off = self.lower + self.divergence(p, cause)? - mean * field;
        let on = Interval::new((lower_off + field).low(), (upper_off + tilt).high());
        let off = Interval::new(lower_off.low(), upper_off.high());
        posterior.narrow((exactly(p).ln() - (-exactly(p)).ln_1p() + (on - off)).sigmoid());
        posterior.guess(tilted(p, field.middle()));
        Ok(())
    }

    fn move_mean(&mut self, cause: usize) -> Result<()> {
        let tilt = self.lower_tilts.at_mut(cause)?;
        let step = self.damping * (self.fields.at(cause)?.middle() - *tilt);
        if (*tilt + step).is_finite() {
            *tilt += step;
            self.movement = self.movement.larger(step.abs());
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
    calls * (MOST_SWEEPS * FUNCTION) as u64
}

//! Hybrid bounds (Jaakkola and Jordan 1999): the findings that the upper bound fits worst are
//! treated exactly, under priors that the others have tilted.

use core::mem::take;

use bytemuck::Zeroable;

use crate::bounds::answer::Answer;
use crate::bounds::noisy_or::case::{Arc, Case, State};
use crate::bounds::noisy_or::exact::{self, Recurrence};
use crate::bounds::noisy_or::scratch::carve;
use crate::bounds::noisy_or::shares::{Bound, Shares, Tilts};
use crate::bounds::noisy_or::variational::{LOG_SLOPES, Lower, SLOPE, Tangent, Upper, conjugate};
use crate::bounds::rounding::{one_minus_exp, softplus_and_sigmoid};
use crate::bounds::work::{FUNCTION, Work};
use crate::error::At;
use crate::work::budget::Flow;
use crate::{Real, Result};

/// Past this many exact findings, splitting gains more for the same work.
const MOST_EXACT: usize = 10;
/// The bounds in their order, and whether each treats findings exactly. Those that do not are
/// cheap, and only improve the guess for the next.
const ROUNDS: [(Bound, bool); 8] = [
    (Bound::Upper, true),
    (Bound::Upper, true),
    (Bound::Upper, true),
    (Bound::Upper, true),
    (Bound::Lower, false),
    (Bound::Lower, false),
    (Bound::Lower, false),
    (Bound::Lower, true),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Zeroable)]
#[repr(u8)]
enum Phase {
    #[expect(dead_code, reason = "a run starts zeroed")]
    TiltByAll,
    MeasureSlack,
    MoveLoosestFirst,
    Tilt,
    Sum,
    Publish,
    StepSlopes,
    Finished,
}

#[derive(Debug, Zeroable)]
pub struct Hybrid<T> {
    phase: Phase,
    round: usize,
    /// How many findings, from the first, are exact.
    exact: usize,
    upper: Upper<T>,
    lower: Lower<T>,
    recurrence: Recurrence<T>,
    /// Over the arcs so far of the finding in hand: the log of the factor that its tangent gives
    /// the bound, and the probability that they switch it on.
    log_factor: T,
    chance: T,
    /// How far the loosest finding so far is from the place that it will take.
    loosest: usize,
}

impl<T: Real> Hybrid<T> {
    pub fn is_finished(&self) -> bool {
        self.phase == Phase::Finished
    }

    /// Goes on to the end of the next round.
    pub fn run(
        &mut self,
        work: &mut Work,
        case: &mut Case<T>,
        tangents: &mut [Tangent<T>],
        mut scratch: &mut [T],
        shares: &mut Shares<T>,
        answer: &mut Answer<T>,
    ) -> Flow {
        let causes = case.states.len();
        let tilts = carve(&mut scratch, causes)?;
        let (bound, is_hybrid) = *ROUNDS.at(self.round)?;
        loop {
            let exact = if is_hybrid { self.exact } else { 0 };
            self.phase = match self.phase {
                Phase::TiltByAll => {
                    self.upper.run(work, case, 0, 0, tangents, tilts)?;
                    let (shared, room) = (causes.min(case.arcs / 2), scratch.len());
                    let most = MOST_EXACT.min(tangents.len().saturating_sub(1));
                    let fits = |&exact: &usize| exact::fits(causes, shared, exact, room);
                    self.exact = (1..most + 1).take_while(fits).count();
                    if self.exact > 0 { Phase::MeasureSlack } else { Phase::Finished }
                }
                Phase::MeasureSlack => {
                    let slacks = carve(&mut &mut *scratch, tangents.len())?;
                    while let Some(index) = case.finding_in_hand(work, 0) {
                        *slacks.at_mut(index)? =
                            self.slack(work, case, index, *tangents.at(index)?, tilts)?;
                    }
                    Phase::MoveLoosestFirst
                }
                Phase::MoveLoosestFirst => {
                    let slacks = carve(&mut &mut *scratch, tangents.len())?;
                    self.move_loosest_first(work, case.findings, tangents, slacks)?;
                    Phase::Tilt
                }
                Phase::Tilt if bound == Bound::Upper => {
                    self.upper.run(work, case, exact, 0, tangents, tilts)?;
                    self.recurrence.restart(exact, &self.upper.total);
                    Phase::Sum
                }
                Phase::Tilt => {
                    let (guide, _) = *ROUNDS.at(self.round.wrapping_sub(1))?;
                    self.lower.run(work, case, exact, tangents, (shares, guide), tilts)?;
                    self.recurrence.restart(exact, &self.lower.total);
                    Phase::Sum
                }
                Phase::Sum => {
                    let tilts = &Tilts { bound, values: tilts };
                    let is_solved = self.recurrence.run(work, case, tilts, shares, scratch)?;
                    if is_solved { Phase::Publish } else { Phase::Finished }
                }
                Phase::Publish => {
                    shares.publish(work, case, answer)?;
                    Phase::StepSlopes
                }
                Phase::StepSlopes => {
                    if bound == Bound::Upper {
                        self.step_slopes(work, case, tangents, shares)?;
                    }
                    self.round += 1;
                    self.phase =
                        if self.round < ROUNDS.len() { Phase::Tilt } else { Phase::Finished };
                    return Ok(());
                }
                Phase::Finished => return Ok(()),
            }
        }
    }

    /// How far treating this finding alone exactly would lower the upper bound, in nats.
    fn slack(
        &mut self,
        work: &mut Work,
        case: &Case<T>,
        index: usize,
        [base, s]: Tangent<T>,
        tilts: &[T],
    ) -> Flow<T> {
        let finding = &case.finding(index)?;
        for arc in work.take(finding.arcs(), 4 * FUNCTION + case.weight_cost()) {
            let arc = case.arc(finding, arc)?;
            if arc.state == State::FREE {
                let tilted = arc.logit + *tilts.at(arc.cause)?;
                let own_tilt = if s > T::ZERO { s * case.weight(&arc) } else { s };
                let (without, posterior) = softplus_and_sigmoid(tilted - own_tilt);
                self.log_factor += softplus_and_sigmoid(tilted).0 - without;
                self.chance += (T::ONE - self.chance) * posterior * arc.q;
            }
        }
        work.end_item(6 * FUNCTION)?;
        let constant = if s > T::ZERO { s * base - conjugate(s) } else { s };
        let by_arcs = take(&mut self.chance);
        let chance = by_arcs + (T::ONE - by_arcs) * one_minus_exp(base);
        Ok(constant + take(&mut self.log_factor) - chance.ln())
    }

    /// A selection sort, as far as the exact findings.
    fn move_loosest_first(
        &mut self,
        work: &mut Work,
        findings: &mut [[u32; 2]],
        tangents: &mut [Tangent<T>],
        slacks: &mut [T],
    ) -> Flow {
        while let Some(place) = work.item(self.exact) {
            let rest = slacks.at(place..)?;
            for other in work.take(rest.len(), 3) {
                if rest.at(other)? > rest.at(self.loosest)? {
                    self.loosest = other;
                }
            }
            work.end_item(FUNCTION)?;
            let loosest = place + take(&mut self.loosest);
            exchange(findings, place, loosest)?;
            exchange(tangents, place, loosest)?;
            exchange(slacks, place, loosest)?;
        }
        Ok(())
    }

    /// Half a Newton step on all slopes at once, with the posteriors of the last upper bound.
    fn step_slopes(
        &mut self,
        work: &mut Work,
        case: &Case<T>,
        tangents: &mut [Tangent<T>],
        shares: &Shares<T>,
    ) -> Flow {
        let posterior = |arc: &Arc<T>, _| shares.posterior(arc.cause, Bound::Upper);
        let (low, high) = (T::from_i32(LOG_SLOPES.0), T::from_i32(LOG_SLOPES.1));
        while let Some(index) = case.finding_in_hand(work, self.exact) {
            let tangent = tangents.at_mut(index)?;
            if tangent[SLOPE] > T::ZERO {
                let (value, slope) = self.upper.gradient(work, case, index, *tangent, posterior)?;
                let step = T::HALF * (-T::ONE).larger(-value / slope).smaller(T::ONE);
                tangent[SLOPE] = (tangent[SLOPE].ln() + step).larger(low).smaller(high).exp();
                work.skip(1);
            } else {
                work.end_item(FUNCTION)?;
            }
        }
        Ok(())
    }
}

fn exchange<V: Copy>(items: &mut [V], a: usize, b: usize) -> Result<()> {
    let second = *items.at(b)?;
    *items.at_mut(b)? = core::mem::replace(items.at_mut(a)?, second);
    Ok(())
}

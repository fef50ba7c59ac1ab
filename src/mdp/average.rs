//! The average reward, by relative value iteration (Odoni 1969; Schweitzer 1971).
//!
//! For any h, with d = Th − h, the optimal gain and the greedy policy's lie in [min d, max d].
//! The same holds within any closed set of states, which gives a proof of a multichain model:
//! a set with low residuals that no action leaves, and one with high residuals that the
//! greedy policy never leaves. The search for them marks states in the spare table.

use super::bellman::only;
use super::certificate::{Certificate, Record};
use super::fault::Fault;
use super::shortcut::Shortcut;
use super::sweep::{Actions, Sweeper, Tables, as_integers};
use crate::error::At;
use crate::work::budget::{Budget, Flow};
use crate::{Error, Real};

/// The search for closed sets runs after this many sweeps, and at each doubling.
const FIRST_SEARCH: u32 = 32;

const NEITHER: u32 = 0;
const LOW: u32 = 1;
const HIGH: u32 = 2;

#[derive(Clone, Copy, Debug)]
enum Phase {
    Sweep,
    MarkResiduals,
    CloseSets,
    LookForBoth,
    WalkToCause,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Average<T> {
    phase: Phase,
    narrowest: Record<T>,
    pub fault: Fault,
}

impl<T: Real> Average<T> {
    pub fn new() -> Self {
        Self { phase: Phase::Sweep, narrowest: Record::NONE, fault: Fault::default() }
    }

    pub fn run(
        &mut self,
        sweeper: &mut Sweeper<T>,
        shortcut: &mut Shortcut<T>,
        certificate: &mut Certificate<T>,
        budget: &mut Budget,
    ) -> Flow {
        loop {
            self.phase = match self.phase {
                Phase::Sweep => {
                    shortcut.take_if_planned(sweeper, budget)?;
                    let round = sweeper.back_up_every_state(budget)?;
                    let (width, rounds) = (round.residuals.width(), sweeper.rounds);
                    certificate.gain = round.residuals.centre();
                    certificate.issue(T::HALF * width + T::TWO * round.noise)?;
                    let goal = certificate.goal(certificate.gain.abs());
                    // Above the noise, the width can stand still for long while news of a far
                    // reward spreads.
                    let wait = self.narrowest.wait(width, rounds);
                    let has_stalled =
                        width <= T::TWO * round.noise && wait >= self.narrowest.patience_in_noise();
                    if certificate.bound <= goal || has_stalled {
                        return Ok(certificate.require_tolerance()?);
                    }
                    shortcut.plan(round, goal);
                    let searches = rounds >= FIRST_SEARCH && rounds.is_power_of_two();
                    if searches { Phase::MarkResiduals } else { Phase::Sweep }
                }
                Phase::MarkResiduals => mark_residuals(sweeper, certificate.gain, budget)?,
                Phase::CloseSets => close_sets(sweeper, budget)?,
                Phase::LookForBoth => self.look_for_both(sweeper, budget)?,
                Phase::WalkToCause => {
                    self.fault.walk_to_cause(&sweeper.tables, &mut sweeper.pass, budget)?;
                    return Err(Error::Multichain.into());
                }
            };
        }
    }

    fn look_for_both(&mut self, sweeper: &mut Sweeper<T>, budget: &mut Budget) -> Flow<Phase> {
        let marks = as_integers(sweeper.tables.spare);
        sweeper.pass.each_state(budget, |state, _, _| {
            match *marks.at(state)? {
                LOW => self.fault.loser = Some(state as u32),
                HIGH => self.fault.winner = Some(state as u32),
                _ => {}
            }
            Ok(false)
        })?;
        if self.fault.loser.is_some() && self.fault.winner.is_some() {
            return Ok(Phase::WalkToCause);
        }
        self.fault = Fault::default();
        Ok(Phase::Sweep)
    }
}

/// Marks the states whose residuals are clearly below, or above, the `gain`.
fn mark_residuals<T: Real>(sweeper: &mut Sweeper<T>, gain: T, budget: &mut Budget) -> Flow<Phase> {
    let noise = sweeper.noise();
    let Sweeper { tables: Tables { model, values, spare, policy }, backup, actions, .. } = sweeper;
    let marks = as_integers(spare);
    sweeper.pass.each_state(budget, |state, scan, budget| {
        let (at, pair) = ((&**values, state), policy.at_mut(state)?);
        let choice = match *actions {
            Actions::Best => backup.best_of(model, at, model.own_pairs(state)?, scan, budget),
            Actions::Given => backup.best_of(model, at, only(*pair), scan, budget),
            Actions::Randomised { weights, .. } => backup.mixture(model, at, weights, scan, budget),
        }?;
        let (excess, noise) = (choice.score - gain, noise(choice.score.abs()));
        *pair = choice.pair;
        *marks.at_mut(state)? = match excess {
            _ if excess < -noise => LOW,
            _ if excess > noise => HIGH,
            _ => NEITHER,
        };
        Ok(false)
    })?;
    Ok(Phase::CloseSets)
}

/// Drops the states that can leave their set, until both sets are closed.
fn close_sets<T: Real>(sweeper: &mut Sweeper<T>, budget: &mut Budget) -> Flow<Phase> {
    let Sweeper { tables: Tables { model, spare, policy, .. }, actions, .. } = sweeper;
    let marks = as_integers(spare);
    let has_changed = sweeper.pass.each_state(budget, |state, scan, budget| {
        let mark = *marks.at(state)?;
        let pairs = if mark == NEITHER { 0..0 } else { model.own_pairs(state)? };
        while let Some(piece) = scan.next_piece(model, &pairs, budget)? {
            let may_take = match *actions {
                Actions::Best if mark == LOW => true,
                Actions::Best | Actions::Given => *policy.at(state)? == piece.pair,
                Actions::Randomised { weights, .. } => {
                    *weights.at(state * model.actions as usize + piece.row.action as usize)?
                        > T::ZERO
                }
            };
            if may_take && piece.row.outcomes().any(|(next, _)| marks.get(next) != Some(&mark)) {
                *marks.at_mut(state)? = NEITHER;
                return Ok(true);
            }
        }
        Ok(false)
    })?;
    Ok(if has_changed { Phase::CloseSets } else { Phase::LookForBoth })
}

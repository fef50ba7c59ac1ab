//! Sparse sampling when the state is hidden, and the simulator reports what is observed.
//!
//! A *scenario* is a stream of random numbers, which settles the hidden state and all later luck
//! (Somani, Ye, Hsu and Lee 2013). A node of the tree is a history of actions and observations, and
//! makes one choice for all the scenarios that give that history. No state is stored: to value an
//! action at a node, a *pass* replays every scenario from the root, and drops those that stray.
//!
//! A choice that is fitted to a few scenarios would in effect see their states. So they are split
//! in two halves, and each half is paid by the choices that suit the other (van Hasselt 2010).

use bytemuck::{Pod, Zeroable};

use super::root::{Root, Size};
use super::simulator::{Rollout, Rules, Sample, Simulator, next_key, stream};
use super::stillness::{self, Effect, fingerprint};
use super::sum;
use crate::decision::Mask;
use crate::error::At;
use crate::number::kernels;
use crate::{Progress, Random, Real, Result, Word};

/// What the controller sees after a step: the observation, above the mask of allowed actions.
type Sight = u64;
/// No mask is empty.
const NO_SIGHT: Sight = 0;
const HALVES: u32 = 2;

/// A node on the path from the root.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Node {
    sight: Sight,
    /// The action's children are searched from the highest sight down. This is the next one.
    next_child: Sight,
    action: u32,
    /// Not 0 if that is its only action.
    is_forced: u32,
}

/// For a node: the totals of its current action, and of its best so far. Each is, for each half,
/// what it earns by the choices that suit it, and by those that suit the other half.
pub(super) type Totals<T> = [[[T; 2]; 2]; 2];

/// What comes next.
#[derive(Clone, Copy, Debug)]
pub(super) enum Task<T> {
    /// The current scenario's step at this level.
    Replay(usize),
    RollOut(Rollout<T>),
    /// Finding the next pass.
    MoveOn,
}

#[derive(Debug)]
pub(super) struct Scenarios<'a, T> {
    nodes: &'a mut [Node],
    totals: &'a mut [Totals<T>],
    effects: &'a mut [Effect],
    pub task: Task<T>,
    /// The level of the node that this pass is for.
    level: usize,
    count: u32,
    scenario: u32,
    random: Random,
    /// The reward of the step that a rollout follows.
    reward: T,
    /// Each half's sum in this pass, with its carry.
    sums: [[T; 2]; 2],
    /// Each half's return after the root's first action.
    first: [T; 2],
}

/// The decision that is being made.
pub(super) struct Search<'b, 'a, T> {
    pub rules: &'b Rules<T>,
    pub root: &'b mut Root<'a, T>,
    pub root_state: &'b [Word],
    pub state: &'b mut [Word],
    pub key: u64,
    pub horizon: usize,
    pub rollout_steps: u32,
    pub common_numbers: bool,
}

impl<'a, T: Real> Scenarios<'a, T> {
    pub fn new(
        nodes: &'a mut [Node],
        totals: &'a mut [Totals<T>],
        effects: &'a mut [Effect],
    ) -> Self {
        Self {
            nodes,
            totals,
            effects,
            task: Task::MoveOn,
            level: 0,
            count: 0,
            scenario: 0,
            random: stream(0),
            reward: T::ZERO,
            sums: [[T::ZERO; 2]; 2],
            first: [T::ZERO; 2],
        }
    }

    /// Starts a tree of at least `count` scenarios, with the root's first action.
    pub fn begin(&mut self, count: u32, allowed: Mask, action: u32) -> Result<()> {
        self.count = count.saturating_add(1) / HALVES * HALVES;
        self.level = 0;
        self.nodes.at_mut(0)?.sight = allowed.bits().into();
        self.begin_pass(action)
    }

    fn begin_pass(&mut self, action: u32) -> Result<()> {
        let node = self.nodes.at_mut(self.level)?;
        (node.action, node.next_child) = (action, NO_SIGHT);
        (self.task, self.scenario, self.sums) = (Task::Replay(0), 0, [[T::ZERO; 2]; 2]);
        Ok(())
    }

    /// Does the next task, which is at most one call. After an error, the scenario starts again.
    pub fn advance(
        &mut self,
        search: &mut Search<T>,
        simulator: &mut impl Simulator<T>,
    ) -> Result<Progress> {
        let mut rollout = match core::mem::replace(&mut self.task, Task::Replay(0)) {
            Task::MoveOn => return self.move_on(search),
            Task::Replay(level) => match self.replay(search, simulator, level)? {
                Some(rollout) => rollout,
                None => return Ok(Progress::Pending),
            },
            Task::RollOut(mut rollout) => {
                rollout.step(search.rules, simulator, search.rules.state(search.state)?)?;
                rollout
            }
        };
        if rollout.goes_on() {
            self.task = Task::RollOut(rollout);
        } else {
            let value = rollout.value(simulator, search.rules.state(search.state)?)?;
            self.end_scenario(self.reward + search.rules.discount * value)?;
        }
        Ok(Progress::Pending)
    }

    /// Makes the scenario's step at `level`, and gives a rollout if that reaches a leaf.
    fn replay(
        &mut self,
        search: &mut Search<T>,
        simulator: &mut impl Simulator<T>,
        level: usize,
    ) -> Result<Option<Rollout<T>>> {
        let action = self.nodes.at(level)?.action;
        if level == 0 {
            kernels::copy(search.state, search.root_state);
            let action_part = if search.common_numbers { 0 } else { u64::from(action) << 32 };
            self.random = stream(next_key(search.key, action_part | u64::from(self.scenario)));
            simulator.sample_hidden(search.rules.state(search.state)?, &mut self.random)?;
        }
        let (is_replay, is_last) = (level < self.level, level + 1 == search.horizon);
        let before = (!is_replay && !is_last).then(|| fingerprint(search.state));
        let state = search.rules.state(search.state)?;
        let step = search.rules.sample(simulator, state, action, &mut self.random)?;
        if let Some(before) = before {
            let effect = stillness::effect(&step, [before, fingerprint(search.state)]);
            stillness::note(self.effects, action, effect);
        }
        let Sample { reward, allowed, observation } = step;
        let sight = allowed.map_or(NO_SIGHT, |allowed| {
            Sight::from(observation) << u32::BITS | Sight::from(allowed.bits())
        });
        if is_last {
            self.reward = reward;
            let key = next_key(search.key, !u64::from(self.scenario));
            return Ok(Some(Rollout::new(key, allowed, search.rollout_steps)));
        }
        let followed = if is_replay { self.nodes.at(level + 1)?.sight } else { NO_SIGHT };
        if is_replay && sight == followed {
            self.task = Task::Replay(level + 1);
            return Ok(None);
        }
        if !is_replay || sight < followed {
            let next_child = &mut self.nodes.at_mut(level)?.next_child;
            *next_child = sight.max(*next_child);
        }
        self.end_scenario(if is_replay { T::ZERO } else { reward }).map(|()| None)
    }

    fn end_scenario(&mut self, earned: T) -> Result<()> {
        let [total, carry] = self.sums.at_mut((self.scenario % HALVES) as usize)?;
        sum::add(total, carry, earned, self.scenario);
        self.scenario += 1;
        if self.scenario == self.count {
            self.totals.at_mut(self.level)?[0] = self.sums.map(|[total, _]| [total; 2]);
            self.task = Task::MoveOn;
        }
        Ok(())
    }

    /// Goes to the current action's next child, or else to the next action, or else up a level.
    fn move_on(&mut self, search: &mut Search<T>) -> Result<Progress> {
        let mask = |sight: Sight| Mask::new(sight as u32, search.rules.actions);
        let node = self.nodes.at_mut(self.level)?;
        let (action, allowed, is_forced) = (node.action, mask(node.sight)?, node.is_forced != 0);
        let child = core::mem::replace(&mut node.next_child, NO_SIGHT);
        if child != NO_SIGHT {
            self.level += 1;
            let (node, allowed) = (self.nodes.at_mut(self.level)?, mask(child)?);
            let repeats = stillness::repeats(self.effects, action, allowed);
            (node.sight, node.is_forced) = (child, repeats.into());
            self.totals.at_mut(self.level)?[1] = [[T::NEG_INFINITY; 2]; 2];
            let first = if repeats { action } else { allowed.first() };
            return self.begin_pass(first).map(|()| Progress::Pending);
        }

        let [current, best] = self.totals.at_mut(self.level)?;
        let next = if self.level == 0 {
            let size = Size { samples: HALVES, draws: self.count };
            for ((half, [_, total]), first) in (1..).zip(*current).zip(&mut self.first) {
                let value = total / T::from_u32(self.count / HALVES);
                if action == search.root.first(allowed) {
                    *first = value;
                }
                search.root.add(action, (value, *first), half, size)?;
            }
            search.root.after(allowed, action)
        } else {
            let ([even, odd], [best_even, best_odd]) = (*current, &mut *best);
            if even[0] > best_even[0] {
                (best_even[0], best_odd[1]) = (even[0], odd[1]);
            }
            if odd[0] > best_odd[0] {
                (best_odd[0], best_even[1]) = (odd[0], even[1]);
            }
            allowed.after(action).filter(|_| !is_forced)
        };
        if let Some(action) = next {
            return self.begin_pass(action).map(|()| Progress::Pending);
        }
        let (best, Some(above)) = (*best, self.level.checked_sub(1)) else {
            return Ok(Progress::Done);
        };
        let parent = self.totals.at_mut(above)?[0].as_flattened_mut();
        kernels::add_scaled(parent, search.rules.discount, best.as_flattened());
        (self.level, self.task) = (above, Task::MoveOn);
        Ok(Progress::Pending)
    }
}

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

use super::keys::next_key;
use super::rollout::Rollout;
use super::root::Root;
use super::search::Search;
use super::simulator::Simulator;
use super::stillness::{self, Effect, fingerprint};
use super::sum;
use crate::error::At;
use crate::memory::Arena;
use crate::number::kernels;
use crate::work::budget::{Budget, Flow};
use crate::{Real, Result, Word};

/// What the controller sees after a step: the observation, above the mask of allowed actions.
type Sight = u64;
/// No mask is empty.
const NO_SIGHT: Sight = 0;
const HALVES: u32 = 2;

// The work units in each kind of block, beyond the simulator's own.
const REPLAY: u32 = 2;
const MOVE_ON: u32 = 5;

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

/// What each half earns by the choices that suit it, and by those that suit the other half.
type Earnings<T> = [[T; 2]; HALVES as usize];
/// A node's earnings after its current action, and after its best so far.
pub(super) type Totals<T> = [Earnings<T>; 2];

/// What comes next.
#[derive(Clone, Copy, Debug, Default)]
enum Next {
    /// The current scenario's step at `replayed`.
    #[default]
    Replay,
    RollOut,
    /// Finding the next pass.
    MoveOn,
}

/// A pass over the scenarios.
#[derive(Debug, Default)]
struct Pass<T> {
    next: Next,
    scenario: u32,
    /// The steps that this scenario has made.
    replayed: usize,
    /// The reward of the last of them.
    reward: T,
    /// Each half's sum, with its carry.
    sums: [[T; 2]; HALVES as usize],
}

#[derive(Debug)]
pub(super) struct Scenarios<'a, T> {
    nodes: &'a mut [Node],
    totals: &'a mut [Totals<T>],
    effects: &'a mut [Effect],
    /// The level of the node that the pass is for.
    level: usize,
    pass: Pass<T>,
}

impl<'a, T: Real> Scenarios<'a, T> {
    pub fn new(depth: usize, actions: usize, arena: &mut Arena<'a>) -> Result<Self> {
        let (nodes, totals) = (arena.take(depth)?, arena.take(depth)?);
        Ok(Self { nodes, totals, effects: arena.take(actions)?, level: 0, pass: Pass::default() })
    }

    /// Starts a tree of at least `count` scenarios.
    pub fn begin(&mut self, root: &mut Root<T>, count: u32) -> Result<()> {
        (root.shape.samples, root.shape.draws) =
            (HALVES, count.saturating_add(1) / HALVES * HALVES);
        self.level = 0;
        self.begin_pass(root.first)
    }

    fn begin_pass(&mut self, action: u32) -> Result<()> {
        let node = self.nodes.at_mut(self.level)?;
        (node.action, node.next_child, self.pass) = (action, NO_SIGHT, Pass::default());
        Ok(())
    }

    /// Works until the root has every action's returns. `state` is room for a copy of the root's.
    pub fn search(
        &mut self,
        search: &mut Search<T>,
        simulator: &mut impl Simulator<T>,
        (root_state, state): (&[Word], &mut [Word]),
        budget: &mut Budget,
    ) -> Flow {
        loop {
            match self.pass.next {
                Next::Replay => {
                    let sampler = &search.sampler;
                    budget.pay(sampler.step_work(simulator) + REPLAY + 2 * sampler.hash_work())?;
                    if self.pass.replayed == 0 {
                        kernels::copy(state, root_state);
                    }
                    self.replay(search, simulator, state)?;
                }
                Next::RollOut => {
                    let Search { rollout, sampler, .. } = search;
                    rollout.finish(sampler, simulator, state, budget)?;
                    let earned = self.pass.reward + sampler.discount * rollout.total;
                    self.end_scenario(search, earned)?;
                }
                Next::MoveOn => {
                    budget.pay(MOVE_ON)?;
                    if !self.move_on(search)? {
                        return Ok(());
                    }
                }
            }
        }
    }

    /// After a failure of the simulator, makes the current scenario start again.
    pub fn retry(&mut self) {
        if !matches!(self.pass.next, Next::MoveOn) {
            (self.pass.next, self.pass.replayed) = (Next::Replay, 0);
        }
    }

    /// Makes the scenario's next step along the path.
    #[inline(never)]
    fn replay(
        &mut self,
        search: &mut Search<T>,
        simulator: &mut impl Simulator<T>,
        state: &mut [Word],
    ) -> Result<()> {
        let Pass { scenario, replayed: level, .. } = self.pass;
        let action = self.nodes.at(level)?.action;
        if level == 0 {
            search.sampler.seed(next_key(search.key, search.branch(action, scenario)));
            search.sampler.sample_hidden(simulator, state)?;
        }
        let (is_on_path, is_last) = (level < self.level, level + 1 == search.root.shape.depth);
        let before = (!is_on_path && !is_last).then(|| fingerprint(state));
        let step = search.sampler.step(simulator, state, action)?;
        if is_last {
            let key = next_key(search.key, !u64::from(scenario));
            search.rollout = Rollout::new(key, step.allowed, search.rollout_steps);
            (self.pass.next, self.pass.reward) = (Next::RollOut, step.reward);
            return Ok(());
        }
        if let Some(before) = before {
            let effect = stillness::effect(&step, [before, fingerprint(state)]);
            stillness::note(self.effects, action, effect);
        }
        let sight = match step.allowed {
            0 => NO_SIGHT,
            allowed => Sight::from(step.observation) << u32::BITS | Sight::from(allowed),
        };
        let followed = self.nodes.at(level + 1)?.sight;
        if is_on_path && sight == followed {
            self.pass.replayed += 1;
            return Ok(());
        }
        if !is_on_path || sight < followed {
            let next_child = &mut self.nodes.at_mut(level)?.next_child;
            *next_child = sight.max(*next_child);
        }
        self.end_scenario(search, if is_on_path { T::ZERO } else { step.reward })
    }

    /// Adds what a scenario earned at the pass's node, and goes on to the next.
    fn end_scenario(&mut self, search: &Search<T>, earned: T) -> Result<()> {
        let pass = &mut self.pass;
        let [total, carry] = pass.sums.at_mut((pass.scenario % HALVES) as usize)?;
        sum::add(total, carry, earned, pass.scenario);
        (pass.next, pass.scenario, pass.replayed) = (Next::Replay, pass.scenario + 1, 0);
        if pass.scenario == search.root.shape.draws {
            let ([[even, _], [odd, _]], [current, _]) =
                (pass.sums, self.totals.at_mut(self.level)?);
            (*current, pass.next) = ([[even; 2], [odd; 2]], Next::MoveOn);
        }
        Ok(())
    }

    /// Goes to the current action's next child, or else to the next action, or else up a level.
    /// Says whether there was anywhere to go.
    #[inline(never)]
    fn move_on(&mut self, search: &mut Search<T>) -> Result<bool> {
        let every_action = search.sampler.every_action;
        let node = self.nodes.at_mut(self.level)?;
        let (action, child) = (node.action, core::mem::replace(&mut node.next_child, NO_SIGHT));
        let next = if child != NO_SIGHT {
            self.level += 1;
            let allowed = every_action.with_bits(child as u32);
            let repeats = stillness::repeats(self.effects, action, allowed);
            let (node, [_, best]) =
                (self.nodes.at_mut(self.level)?, self.totals.at_mut(self.level)?);
            (node.sight, node.is_forced, *best) =
                (child, repeats.into(), [[T::NEG_INFINITY; 2]; 2]);
            if repeats { action } else { allowed.first() }
        } else if self.level == 0 {
            let (root, [current, _]) = (&mut search.root, self.totals.at(0)?);
            for (half, &[_, crossed]) in (1..).zip(current) {
                root.add(action, crossed / T::from_u32(root.shape.draws / HALVES), half, true)?;
            }
            let Some(next) = root.after(action) else { return Ok(false) };
            next
        } else {
            let [.., [parent, _], [current, best]] = self.totals.at_mut(..=self.level)? else {
                return Ok(false);
            };
            keep_better(best, current);
            match every_action.with_bits(node.sight as u32).at_or_after(action + 1) {
                Some(next) if node.is_forced == 0 => next,
                _ => {
                    let discount = search.sampler.discount;
                    kernels::add_scaled(parent.as_flattened_mut(), discount, best.as_flattened());
                    self.level -= 1;
                    return Ok(true);
                }
            }
        };
        self.begin_pass(next).map(|()| true)
    }
}

/// Each half keeps the action that suits it better, and the other half is paid by that choice.
fn keep_better<T: Real>([best_even, best_odd]: &mut Earnings<T>, [even, odd]: &Earnings<T>) {
    const SUITED: usize = 0;
    const CROSSED: usize = 1;
    if even[SUITED] > best_even[SUITED] {
        (best_even[SUITED], best_odd[CROSSED]) = (even[SUITED], odd[CROSSED]);
    }
    if odd[SUITED] > best_odd[SUITED] {
        (best_odd[SUITED], best_even[CROSSED]) = (odd[SUITED], even[CROSSED]);
    }
}

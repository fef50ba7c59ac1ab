//! UCT (Kocsis and Szepesvári 2006) in a fixed pool.
//!
//! Each simulation descends by the largest mean + c·√(ln n / n_a), and adds its return to the means
//! on its path. Nodes are found by a 64-bit hash of depth and state, so paths that meet share one.
//! Where the pool has no room, the rollout policy chooses. It beats sparse sampling when states
//! recur, or the horizon is long.

use bytemuck::{Pod, Zeroable};

use super::simulator::{Rollout, Rules, Simulator, next_key, policy_action};
use crate::budget::Budget;
use crate::decision::Mask;
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::trace::trace;
use crate::{Decision, Error, Progress, Random, Real, Reason, Result, Word, kernels};

/// The most places that are tried for a node.
const PROBES: usize = 8;
/// The key of a place with no node.
const FREE: u64 = 0;
/// The node of a step that has none.
const NO_NODE: u32 = u32::MAX;

/// The problem, and the size of the search.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct UctSettings<T = f32> {
    /// The size of a state. Equal states must have equal bytes, padding included.
    pub state_bytes: usize,
    /// The number of actions.
    pub actions: u32,
    /// In [0, 1].
    pub discount: T,
    /// The levels of choice. Default: 8.
    pub depth: u32,
    /// The size of the pool. Default: 256.
    pub nodes: u32,
    /// Simulations for one decision. Default: 1,000.
    pub simulations: u32,
    /// Steps of the rollout policy below the last level. Default: 0.
    pub rollout_steps: u32,
    /// The constant c, in units of return: about their spread. Default: 1.
    pub exploration: T,
    /// Default: 0.
    pub seed: u64,
}

impl<T: Real> UctSettings<T> {
    /// The defaults for a problem.
    pub fn new(state_bytes: usize, actions: u32, discount: T) -> Self {
        Self {
            state_bytes,
            actions,
            discount,
            depth: 8,
            nodes: 256,
            simulations: 1000,
            rollout_steps: 0,
            exploration: T::ONE,
            seed: 0,
        }
    }
}

/// A mean return, and its count as a payload.
type Edge<T> = [T; 2];

/// One step of the simulation in progress.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Visit {
    node: u32,
    action: u32,
}

/// Where the simulation in progress has got to.
#[derive(Clone, Copy, Debug)]
enum Phase<T> {
    AtRoot,
    InTree(Mask),
    AtLeaf(Rollout<T>),
}

/// Plans one decision at a time: [`start`](Self::start), [`run`](Self::run), then
/// [`decision`](Self::decision).
#[derive(Debug)]
pub struct Uct<'a, T = f32> {
    rules: Rules<T>,
    /// Node 0 is the root.
    keys: &'a mut [u64],
    edges: &'a mut [Edge<T>],
    path: &'a mut [Visit],
    rewards: &'a mut [T],
    root: &'a mut [Word],
    state: &'a mut [Word],
    allowed: Option<Mask>,
    phase: Phase<T>,
    /// The steps in `path`.
    level: usize,
    exploration: T,
    rollout_steps: u32,
    simulations: u32,
    finished: u32,
    /// The key of the latest decision.
    key: u64,
}

impl<'a, T: Real> Uct<'a, T> {
    /// The memory needed.
    pub const fn memory_words(
        state_bytes: usize,
        actions: usize,
        depth: usize,
        nodes: usize,
    ) -> usize {
        words_for::<u64>(nodes)
            + words_for::<Edge<T>>(nodes.saturating_mul(actions))
            + words_for::<Visit>(depth)
            + words_for::<T>(depth)
            + 2 * words_for::<u8>(state_bytes)
    }

    /// A planner with nothing to decide yet.
    pub fn new(settings: &UctSettings<T>, memory: &'a mut [Word]) -> Result<Self> {
        let UctSettings { state_bytes, actions, simulations, exploration, .. } = *settings;
        let rules = Rules::new(state_bytes, actions, settings.discount)?;
        let (depth, nodes) = (settings.depth as usize, settings.nodes as usize);
        require(depth > 0 && nodes > 0 && simulations > 0, Error::BadArgument)?;
        require(exploration >= T::ZERO && exploration.is_finite(), Error::BadArgument)?;
        let needed = Self::memory_words(state_bytes, actions as usize, depth, nodes);
        let mut arena = Arena::with_words(memory, needed)?;
        Ok(Self {
            rules,
            keys: arena.take(nodes)?,
            edges: arena.take(nodes * actions as usize)?,
            path: arena.take(depth)?,
            rewards: arena.take(depth)?,
            root: arena.take(words_for::<u8>(state_bytes))?,
            state: arena.take(words_for::<u8>(state_bytes))?,
            allowed: None,
            phase: Phase::AtRoot,
            level: 0,
            exploration,
            rollout_steps: settings.rollout_steps,
            simulations,
            finished: 0,
            key: settings.seed,
        })
    }

    /// Empties the pool, and begins a decision in a copy of `state`, among the `allowed` actions.
    pub fn start(&mut self, state: &[u8], allowed: u32) -> Result<()> {
        require(state.len() == self.rules.state_bytes, Error::BadArgument)?;
        self.allowed = Some(Mask::new(allowed, self.rules.actions)?);
        kernels::copy(self.rules.state(self.root)?, state);
        self.keys.fill(FREE);
        (self.phase, self.finished) = (Phase::AtRoot, 0);
        self.key = next_key(self.key, u64::MAX - 1);
        self.claim(0, !FREE)
    }

    fn edges_of(&self, node: u32) -> Result<&[Edge<T>]> {
        let actions = self.rules.actions as usize;
        self.edges.at(node as usize * actions..)?.at(..actions)
    }

    fn claim(&mut self, node: usize, key: u64) -> Result<()> {
        let actions = self.rules.actions as usize;
        self.edges.at_mut(node * actions..)?.at_mut(..actions)?.fill([T::ZERO; 2]);
        *self.keys.at_mut(node)? = key;
        Ok(())
    }

    /// The node of the current state, which is made if there is room.
    fn find_node(&mut self) -> Result<u32> {
        let first = next_key(0, self.level as u64);
        let key = self.state.iter().fold(first, |key, &word| next_key(key, word)) | 1;
        let nodes = self.keys.len();
        let home = (((key >> 32) * nodes as u64) >> 32) as usize;
        for node in (home..nodes).chain(0..home).take(PROBES) {
            match *self.keys.at(node)? {
                FREE => return self.claim(node, key).map(|()| node as u32),
                found if found == key => return Ok(node as u32),
                _ => {}
            }
        }
        Ok(NO_NODE)
    }

    /// The first untried action, or else the one with the highest upper confidence bound.
    fn select(&self, node: u32, allowed: Mask) -> Result<u32> {
        let edges = self.edges_of(node)?;
        let total =
            edges.iter().fold(0, |total: u32, edge| total.saturating_add(edge[1].payload()));
        let log_total = T::from_u32(total.max(1)).ln();
        let (mut chosen, mut highest) = (allowed.first(), T::NEG_INFINITY);
        for (action, &[mean, count]) in allowed.select(edges.iter().enumerate()) {
            if count.payload() == 0 {
                return Ok(action as u32);
            }
            let bound = mean + self.exploration * (log_total / T::from_u32(count.payload())).sqrt();
            if bound > highest {
                (chosen, highest) = (action as u32, bound);
            }
        }
        Ok(chosen)
    }

    /// Makes at most `budget` calls to the simulator's `step`, and at least one. After an error
    /// from the simulator, calling again retries the same simulation.
    pub fn run(&mut self, simulator: &mut impl Simulator<T>, budget: u32) -> Result<Progress> {
        let mut budget = Budget::new(budget);
        while self.finished < self.simulations {
            if !budget.spend(1) {
                return Ok(Progress::Pending);
            }
            self.advance(simulator)?;
        }
        Ok(Progress::Done)
    }

    fn advance(&mut self, simulator: &mut impl Simulator<T>) -> Result<()> {
        let mut phase = match core::mem::replace(&mut self.phase, Phase::AtRoot) {
            Phase::AtRoot => {
                kernels::copy(self.state, self.root);
                self.level = 0;
                self.descend(simulator, 0, self.allowed.ok_or(Error::NotReady)?)?
            }
            Phase::InTree(allowed) => {
                let node = self.find_node()?;
                self.descend(simulator, node, allowed)?
            }
            Phase::AtLeaf(mut rollout) => {
                rollout.step(&self.rules, simulator, self.rules.state(self.state)?)?;
                Phase::AtLeaf(rollout)
            }
        };
        if let Phase::AtLeaf(rollout) = &mut phase
            && let Some(value) = rollout.value(simulator, self.rules.state(self.state)?)?
        {
            return self.back_up(value);
        }
        self.phase = phase;
        Ok(())
    }

    fn descend(
        &mut self,
        simulator: &mut impl Simulator<T>,
        node: u32,
        allowed: Mask,
    ) -> Result<Phase<T>> {
        let chosen = (node != NO_NODE).then(|| self.select(node, allowed)).transpose()?;
        let key = next_key(self.key, u64::from(self.finished) << 32 | self.level as u64);
        let (state, mut random) = (self.rules.state(self.state)?, Random::new(key));
        if self.level == 0 {
            simulator.sample_hidden(state, &mut random)?;
        }
        let action = match chosen {
            Some(action) => action,
            None => policy_action(simulator, state, allowed, &mut random)?,
        };
        let (reward, allowed) = self.rules.step(simulator, state, action, &mut random)?;
        *self.path.at_mut(self.level)? = Visit { node, action };
        *self.rewards.at_mut(self.level)? = reward;
        self.level += 1;
        Ok(match allowed {
            Some(allowed) if self.level < self.path.len() => Phase::InTree(allowed),
            _ => Phase::AtLeaf(Rollout::new(key, allowed, self.rollout_steps)),
        })
    }

    fn back_up(&mut self, mut value: T) -> Result<()> {
        for (visit, &reward) in self.path.at(..self.level)?.iter().zip(&*self.rewards).rev() {
            value = reward + self.rules.discount * value;
            if visit.node != NO_NODE {
                let edge =
                    visit.node as usize * self.rules.actions as usize + visit.action as usize;
                let [mean, count] = self.edges.at_mut(edge)?;
                let samples = count.payload().saturating_add(1);
                let updated = *mean + (value - *mean) / T::from_u32(samples);
                require(updated.is_finite(), Error::NotFinite)?;
                (*mean, *count) = (updated, T::from_payload(samples));
            }
        }
        self.finished += 1;
        Ok(())
    }

    /// The most visited action so far. Ready after the first simulation.
    pub fn decision(&self) -> Result<Decision<T>> {
        let mut best: Option<Decision<T>> = None;
        for (action, &[value, count]) in self.edges_of(0)?.iter().enumerate() {
            let (action, visits) = (action as u32, count.payload());
            if visits > 0 && best.is_none_or(|best| (visits, value) > (best.visits, best.value)) {
                best = Some(Decision { action, reason: Reason::Exploiting, value, visits });
            }
        }
        trace!("UCT: action {}", best.map(|best| best.action));
        best.ok_or(Error::NotReady)
    }

    /// The mean return after an action that has been tried.
    pub fn value(&self, action: u32) -> Result<T> {
        let [mean, count] = *self.edges_of(0)?.at(action as usize)?;
        require(count.payload() > 0, Error::NotReady).map(|()| mean)
    }
}

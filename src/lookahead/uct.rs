//! UCT (Kocsis and Szepesvári 2006) in a fixed pool. It beats sparse sampling when states recur, or
//! the horizon is long.
//!
//! Simulation number t descends by the largest mean + c·√(ln t / n_a). Nodes are found by a 64-bit
//! hash of depth and state, so paths that meet share one. Trying a bad action must not count
//! against the choices that led to it, so a node passes up the value of its best action (Keller and
//! Helmert 2013).
//!
//! Once the simulator has reported an observation, a node is a history of actions and observations
//! (Silver and Veness 2010). Such nodes have few samples each, and the best of their means is mostly
//! luck. So a simulation explores only down to a random level, and a node learns only from the
//! returns of simulations that were greedy below it (after Feldman and Domshlak 2014).

use bytemuck::{Pod, Zeroable};
use rand_core::Rng;

use super::keys::{decision_key, mix, next_key};
use super::rollout::Rollout;
use super::sampler::{Sample, Sampler};
use super::simulator::{NO_OBSERVATION, Simulator};
use super::stillness::{self, Effect, fingerprint};
use super::uct_choice::{Choice, inverse_root};
use super::uct_pool::{Pool, REWARDS, ROOT};
use crate::decision::Mask;
use crate::error::{At, OrRefuse, require};
use crate::memory::{Arena, words_for};
use crate::number::kernels;
use crate::trace::trace;
use crate::work::budget::{Budget, Flow, progress};
use crate::{Decision, Error, Progress, Real, Reason, Result, Seeded, Word};

/// The node of a step that has none.
const NO_NODE: u32 = u32::MAX;
/// By default, c is this share of the spread of the returns met at a level, as in Hoeffding's bound.
const SPREAD_SHARE: f32 = core::f32::consts::FRAC_1_SQRT_2;
/// Only the first of so many equal parts of a search may discard a return; see `back_up`.
const EARLY_PART: u32 = 8;
/// With hidden state, an action needs so many returns before its children get nodes.
const RETURNS_TO_GROW: u32 = 4;

/// The actions that one block of work chooses among, and that one clears.
const ACTIONS_CHOSEN_AMONG: u32 = 8;
const ACTIONS_CLEARED: usize = 16;
/// The work units in a step up the path.
const BACK_UP: u32 = 2;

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
    /// The constant c, in units of return. Default: negative, which follows the spread of the
    /// returns met.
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
            exploration: -T::ONE,
            seed: 0,
        }
    }
}

/// One step of the simulation in progress.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Visit {
    effect: Effect,
    node: u32,
    action: u32,
}

/// A level's numbers, as they are kept.
type StoredTally<T> = [T; 4];

/// A level's numbers.
struct Tally<'a, T> {
    /// Of the simulation's step at this level.
    reward: &'a mut T,
    /// The best mean among the other actions of that step's node.
    rival: &'a mut T,
    /// The range of the returns from this level, in this decision.
    lowest: &'a mut T,
    highest: &'a mut T,
}

impl<'a, T> Tally<'a, T> {
    fn of([reward, rival, lowest, highest]: &'a mut StoredTally<T>) -> Self {
        Self { reward, rival, lowest, highest }
    }
}

/// What the simulation in progress does next.
#[derive(Debug)]
enum Phase<T> {
    Starting,
    /// Making a new node's actions untried, from this one on.
    Clearing(usize),
    Choosing(Choice<T>),
    Stepping,
    RollingOut(Rollout<T>),
    /// Taking a value up the path. The nodes on it learn only from a fair one.
    BackingUp {
        value: T,
        is_fair: bool,
    },
}

/// A tree, and how far its search has got.
#[derive(Debug)]
struct Tree<'a, T> {
    sampler: Sampler<T>,
    pool: Pool<'a, T>,
    path: &'a mut [Visit],
    tallies: &'a mut [StoredTally<T>],
    effects: &'a mut [Effect],
    root: &'a mut [Word],
    state: &'a mut [Word],
    root_allowed: Option<Mask>,
    allowed: Mask,
    phase: Phase<T>,
    /// The steps in `path`.
    level: usize,
    /// The deepest level at which this simulation explores.
    explored: usize,
    /// A hash of `state`.
    fingerprint: u64,
    /// A hash of the simulation's actions and observations.
    history: u64,
    /// Whether the simulator has ever reported an observation.
    is_hidden: bool,
    exploration: T,
    /// √(ln t), in simulation number t.
    root_log: T,
    rollout_steps: u32,
    simulations: u32,
    finished: u32,
    /// From the first simulation, in case the root has learned nothing yet.
    first: Option<Decision<T>>,
    /// The key of the latest decision.
    key: u64,
}

impl<T: Real> Tree<'_, T> {
    fn search(&mut self, simulator: &mut impl Simulator<T>, budget: &mut Budget) -> Flow {
        let sampler = &self.sampler;
        let start_work = 2 + sampler.copy_work() + sampler.hash_work();
        let choice_work = 1 + sampler.every_action.actions().min(ACTIONS_CHOSEN_AMONG) / 3;
        let step_work = sampler.rollout_work(simulator) + 1 + sampler.hash_work();
        while self.finished < self.simulations {
            match &mut self.phase {
                Phase::Starting => {
                    budget.pay(start_work)?;
                    self.begin(simulator)?;
                }
                &mut Phase::Clearing(done) => {
                    budget.pay(1)?;
                    self.clear(simulator, done)?;
                }
                Phase::Choosing(choice) => {
                    budget.pay(choice_work)?;
                    let edges = self.pool.edges(choice.node)?;
                    if choice.look(
                        edges,
                        self.allowed,
                        ACTIONS_CHOSEN_AMONG,
                        &mut self.sampler.random,
                    ) {
                        let Choice { node, action, rival, .. } = *choice;
                        self.choose(action, if node == REWARDS { T::NEG_INFINITY } else { rival })?;
                    }
                }
                Phase::Stepping => {
                    budget.pay(step_work)?;
                    self.step(simulator)?;
                }
                Phase::RollingOut(rollout) => {
                    rollout.finish(&mut self.sampler, simulator, self.state, budget)?;
                    self.phase = Phase::BackingUp { value: rollout.total, is_fair: true };
                }
                &mut Phase::BackingUp { value, is_fair } => {
                    budget.pay(BACK_UP)?;
                    self.back_up(value, is_fair)?;
                }
            }
        }
        Ok(())
    }

    fn begin(&mut self, simulator: &mut impl Simulator<T>) -> Result<()> {
        self.allowed = self.root_allowed.or_refuse(Error::NotReady)?;
        kernels::copy(self.state, self.root);
        self.sampler.seed(next_key(self.key, self.finished.into()));
        self.explored = if self.is_hidden {
            self.sampler.random.bits().trailing_zeros() as usize
        } else {
            usize::MAX
        };
        (self.level, self.history) = (0, self.key);
        let log =
            core::f32::consts::LN_2 * (u32::BITS - (self.finished | 1).leading_zeros()) as f32;
        self.root_log = T::from_f32(log) * inverse_root(log);
        self.sampler.sample_hidden(simulator, self.state)?;
        self.fingerprint = fingerprint(self.state);
        self.arrive(simulator, ROOT)
    }

    /// Begins the choice at the next level.
    fn arrive(&mut self, simulator: &mut impl Simulator<T>, node: u32) -> Result<()> {
        self.path.at_mut(self.level)?.node = node;
        self.phase = if node == NO_NODE {
            return self.guess(simulator, !self.is_hidden);
        } else if !self.pool.is_visited(node) {
            Phase::Clearing(0)
        } else if self.level > self.explored {
            Phase::Choosing(Choice::greedy(node))
        } else {
            let Tally { lowest, highest, .. } = Tally::of(self.tallies.at_mut(self.level)?);
            let weight = match self.exploration < T::ZERO {
                true => T::from_f32(SPREAD_SHARE) * (*highest - *lowest),
                false => self.exploration,
            };
            Phase::Choosing(Choice::exploring(node, weight * self.root_log))
        };
        Ok(())
    }

    fn clear(&mut self, simulator: &mut impl Simulator<T>, done: usize) -> Result<()> {
        let actions = self.sampler.every_action.actions() as usize;
        let end = actions.min(done.saturating_add(ACTIONS_CLEARED));
        self.pool.clear(self.path.at(self.level)?.node, done..end)?;
        self.phase = Phase::Clearing(end);
        if end == actions { self.guess(simulator, false) } else { Ok(()) }
    }

    /// Chooses with no returns to go by: by the rollout policy, or else `at_random`, or else by the
    /// rewards that each action has had anywhere, which keeps clear of actions that are ruinous.
    fn guess(&mut self, simulator: &mut impl Simulator<T>, at_random: bool) -> Result<()> {
        let action = match self.sampler.policy_action(simulator, self.state, self.allowed)? {
            Some(action) => action,
            None if at_random => self.allowed.draw(self.sampler.random.bits()),
            None => {
                self.phase = Phase::Choosing(Choice::exploring(REWARDS, T::ZERO));
                return Ok(());
            }
        };
        self.choose(action, T::NEG_INFINITY)
    }

    fn choose(&mut self, action: u32, rival: T) -> Result<()> {
        self.path.at_mut(self.level)?.action = action;
        *Tally::of(self.tallies.at_mut(self.level)?).rival = rival;
        self.phase = Phase::Stepping;
        Ok(())
    }

    fn step(&mut self, simulator: &mut impl Simulator<T>) -> Result<()> {
        let Visit { node, action, effect } = self.path.at_mut(self.level)?;
        let (node, action) = (*node, *action);
        let step = self.sampler.step(simulator, self.state, action)?;
        let before = core::mem::replace(&mut self.fingerprint, fingerprint(self.state));
        *effect = stillness::effect(&step, [before, self.fingerprint]);
        let Sample { reward, allowed, observation } = step;
        if observation != NO_OBSERVATION && !self.is_hidden {
            trace!("UCT: an observation, so the state is hidden");
            // The choices so far depended on the state, so the search starts again.
            (self.is_hidden, self.phase, self.finished) = (true, Phase::Starting, 0);
            return self.pool.forget_root();
        }
        *Tally::of(self.tallies.at_mut(self.level)?).reward = reward;
        self.level += 1;
        if allowed == 0 || self.level == self.path.len() {
            let key = self.sampler.random.bits().into();
            self.phase = Phase::RollingOut(Rollout::new(key, allowed, self.rollout_steps));
            return Ok(());
        }
        let allowed = self.allowed.with_bits(allowed);
        self.allowed = allowed;
        let (key, may_grow) = if !self.is_hidden {
            (mix(self.fingerprint, self.level as u64), true)
        } else if stillness::repeats(self.effects, action, allowed) {
            self.path.at_mut(self.level)?.node = NO_NODE;
            return self.choose(action, T::NEG_INFINITY);
        } else if node != NO_NODE {
            let seen = u64::from(observation) << 32 | u64::from(allowed.bits());
            self.history = mix(mix(self.history, action.into()), seen);
            (self.history, self.pool.edges(node)?.at(action as usize)?.visits() >= RETURNS_TO_GROW)
        } else {
            return self.arrive(simulator, NO_NODE);
        };
        let next = self.pool.find(key, may_grow);
        self.arrive(simulator, next.unwrap_or(NO_NODE))
    }

    /// Takes the value of the state after the path's last step to the state before it.
    fn back_up(&mut self, after: T, mut is_fair: bool) -> Result<()> {
        self.level -= 1;
        let Visit { node, action, effect } = *self.path.at(self.level)?;
        stillness::note(self.effects, action, effect);
        let Tally { reward, rival, lowest, highest } = Tally::of(self.tallies.at_mut(self.level)?);
        let mut value = *reward + self.sampler.discount * after;
        require(value.is_finite(), Error::NotFinite)?;
        // The first try of an action anywhere is blind. If it were ruinous it would spoil the means
        // above it for long, so early in a search they do not learn from it.
        let is_new = self.pool.add(REWARDS, action, *reward)?.0 == T::NEG_INFINITY;
        let is_early = self.finished < self.simulations / EARLY_PART;
        is_fair &= !(is_new && is_early && self.level > 0 && *rival == T::NEG_INFINITY);
        if is_fair && node != NO_NODE {
            (*lowest, *highest) = (lowest.smaller(value), highest.larger(value));
            let (before, mean) = self.pool.add(node, action, value)?;
            if self.is_hidden {
                is_fair = before >= *rival;
            } else {
                value = mean.larger(*rival);
            }
        }
        self.phase = Phase::BackingUp { value, is_fair };
        if self.level == 0 {
            self.first.get_or_insert(Decision {
                action,
                reason: Reason::Exploring,
                value,
                visits: 1,
            });
            (self.phase, self.finished) = (Phase::Starting, self.finished + 1);
        }
        Ok(())
    }
}

/// Plans one decision at a time: [`start`](Self::start), [`run`](Self::run), then
/// [`decision`](Self::decision).
#[derive(Debug)]
pub struct Uct<'a, T = f32, G = Seeded> {
    tree: Tree<'a, T>,
    generator: Option<G>,
}

impl<'a, T: Real> Uct<'a, T> {
    /// The memory needed.
    pub const fn memory_words(
        state_bytes: usize,
        actions: usize,
        depth: usize,
        nodes: usize,
    ) -> usize {
        Pool::<T>::memory_words(actions, nodes)
            + words_for::<Visit>(depth)
            + words_for::<StoredTally<T>>(depth)
            + words_for::<Effect>(actions)
            + 2 * words_for::<u8>(state_bytes)
    }

    /// A planner with nothing to decide yet.
    pub fn new(settings: &UctSettings<T>, memory: &'a mut [Word]) -> Result<Self> {
        let UctSettings { state_bytes, actions, simulations, exploration, .. } = *settings;
        let sampler = Sampler::new(state_bytes, actions, settings.discount)?;
        let (depth, nodes) = (settings.depth as usize, settings.nodes as usize);
        require(depth > 0 && nodes > 0 && simulations > 0, Error::BadArgument)?;
        require(exploration.is_finite(), Error::BadArgument)?;
        let needed = Self::memory_words(state_bytes, actions as usize, depth, nodes);
        let mut arena = Arena::with_words(memory, needed)?;
        let tree = Tree {
            allowed: sampler.every_action,
            sampler,
            pool: Pool::new(&mut arena, actions as usize, nodes, simulations)?,
            path: arena.take(depth)?,
            tallies: arena.take(depth)?,
            effects: arena.take(actions as usize)?,
            root: arena.take(words_for::<u8>(state_bytes))?,
            state: arena.take(words_for::<u8>(state_bytes))?,
            root_allowed: None,
            phase: Phase::Starting,
            level: 0,
            explored: 0,
            fingerprint: 0,
            history: 0,
            is_hidden: false,
            exploration,
            root_log: T::ZERO,
            rollout_steps: settings.rollout_steps,
            simulations,
            finished: 0,
            first: None,
            key: settings.seed,
        };
        Ok(Self { tree, generator: None })
    }

    /// Seeds each decision with one draw from `generator`, in place of the settings' `seed`. The
    /// simulator's streams follow from that draw, since they must be repeatable within a decision.
    pub fn with_generator<G: Rng>(self, generator: G) -> Uct<'a, T, G> {
        Uct { tree: self.tree, generator: Some(generator) }
    }
}

impl<T: Real, G: Rng> Uct<'_, T, G> {
    /// Empties the pool, and begins a decision in a copy of `state`, among the `allowed` actions.
    pub fn start(&mut self, state: &[u8], allowed: u32) -> Result<()> {
        let tree = &mut self.tree;
        require(state.len() == tree.sampler.state_bytes, Error::BadArgument)?;
        tree.root_allowed = Some(tree.sampler.every_action.restrict(allowed)?);
        kernels::copy(tree.sampler.bytes(tree.root), state);
        for tally in tree.tallies.iter_mut().map(Tally::of) {
            (*tally.lowest, *tally.highest) = (T::INFINITY, T::NEG_INFINITY);
        }
        (tree.phase, tree.finished, tree.first) = (Phase::Starting, 0, None);
        tree.key = decision_key(tree.key, &mut self.generator);
        tree.pool.empty()
    }

    /// Works for at most `budget` units, and at least one small block. A call to the simulator's
    /// `step` costs its [`work`](Simulator::work), and the search round it a few units more. After
    /// an error from the simulator, calling again retries the same simulation.
    pub fn run(&mut self, simulator: &mut impl Simulator<T>, budget: u32) -> Result<Progress> {
        let flow = self.tree.search(simulator, &mut Budget::new(budget));
        progress(flow).inspect_err(|_| self.tree.phase = Phase::Starting)
    }

    /// The action with the highest value so far. Ready after the first simulation.
    pub fn decision(&self) -> Result<Decision<T>> {
        let Tree { pool, first, .. } = &self.tree;
        let mut best = *first;
        if pool.is_visited(ROOT) {
            best = None;
            for (action, edge) in (0..).zip(pool.edges(ROOT)?) {
                let (value, visits) = (edge.value(), edge.visits());
                if visits > 0 && best.is_none_or(|best| value > best.value) {
                    best = Some(Decision { action, reason: Reason::Exploiting, value, visits });
                }
            }
        }
        trace!("UCT: action {}", best.map(|best| (best.action, best.reason, best.visits)));
        best.or_refuse(Error::NotReady)
    }

    /// The estimated return after an action that has been tried.
    pub fn value(&self, action: u32) -> Result<T> {
        let pool = &self.tree.pool;
        let edge = pool.edges(ROOT)?.at(action as usize)?;
        require(pool.is_visited(ROOT) && edge.visits() > 0, Error::NotReady).map(|()| edge.value())
    }
}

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

use super::choice::{Choice, inverse_root};
use super::pool::{Pool, REWARDS, ROOT};
use super::simulator::{
    NO_OBSERVATION, Rollout, Rules, Sample, Simulator, mix, next_key, policy_action, step_work,
    stream,
};
use super::stillness::{self, Effect, fingerprint};
use crate::decision::Mask;
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::number::kernels;
use crate::trace::trace;
use crate::work::budget::Budget;
use crate::{Decision, Error, Progress, Random, Real, Reason, Result, Word};

/// The node of a step that has none.
const NO_NODE: u32 = u32::MAX;
/// By default, c is this share of the spread of the returns met at a level, as in Hoeffding's bound.
const SPREAD_SHARE: f32 = core::f32::consts::FRAC_1_SQRT_2;
/// At most one simulation in so many serves only to find what actions pay.
const REHEARSAL_PARTS: u32 = 8;
/// An action has so many returns before histories that go on from it get nodes.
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

/// For one level: the step's reward, and the best mean among its node's other actions; then the
/// lowest and the highest return from that level in this decision.
type Tally<T> = [T; 4];

/// What the simulation in progress does next.
#[derive(Clone, Copy, Debug)]
enum Phase<T> {
    Starting,
    /// Making a new node's actions untried, from this one on.
    Clearing(usize),
    Choosing(Choice<T>),
    Stepping,
    RollingOut(Rollout<T>),
    /// Taking a value up the path, and whether the nodes on it should learn from that.
    BackingUp(T, bool),
}

/// Plans one decision at a time: [`start`](Self::start), [`run`](Self::run), then
/// [`decision`](Self::decision).
#[derive(Debug)]
pub struct Uct<'a, T = f32> {
    rules: Rules<T>,
    pool: Pool<'a, T>,
    path: &'a mut [Visit],
    tallies: &'a mut [Tally<T>],
    effects: &'a mut [Effect],
    root: &'a mut [Word],
    state: &'a mut [Word],
    root_allowed: Option<Mask>,
    allowed: Mask,
    phase: Phase<T>,
    random: Random,
    /// The steps in `path`.
    level: usize,
    /// The deepest level at which this simulation explores.
    explored: usize,
    /// That of `state`.
    fingerprint: u64,
    /// A hash of its actions and observations.
    history: u64,
    /// Whether the simulator has ever reported an observation.
    is_hidden: bool,
    exploration: T,
    /// √(ln t).
    urge: T,
    rollout_steps: u32,
    simulations: u32,
    finished: u32,
    /// From the first simulation, in case the root has learned nothing yet.
    first: Option<Decision<T>>,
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
        Pool::<T>::memory_words(actions, nodes)
            + words_for::<Visit>(depth)
            + words_for::<Tally<T>>(depth)
            + words_for::<Effect>(actions)
            + 2 * words_for::<u8>(state_bytes)
    }

    /// A planner with nothing to decide yet.
    pub fn new(settings: &UctSettings<T>, memory: &'a mut [Word]) -> Result<Self> {
        let UctSettings { state_bytes, actions, simulations, exploration, .. } = *settings;
        let rules = Rules::new(state_bytes, actions, settings.discount)?;
        let (depth, nodes) = (settings.depth as usize, settings.nodes as usize);
        require(depth > 0 && nodes > 0 && simulations > 0, Error::BadArgument)?;
        require(exploration.is_finite(), Error::BadArgument)?;
        let needed = Self::memory_words(state_bytes, actions as usize, depth, nodes);
        let mut arena = Arena::with_words(memory, needed)?;
        Ok(Self {
            rules,
            pool: Pool::new(&mut arena, actions as usize, nodes, simulations)?,
            path: arena.take(depth)?,
            tallies: arena.take(depth)?,
            effects: arena.take(actions as usize)?,
            root: arena.take(words_for::<u8>(state_bytes))?,
            state: arena.take(words_for::<u8>(state_bytes))?,
            root_allowed: None,
            allowed: Mask::new(1, actions)?,
            phase: Phase::Starting,
            random: stream(0),
            level: 0,
            explored: 0,
            fingerprint: 0,
            history: 0,
            is_hidden: false,
            exploration,
            urge: T::ZERO,
            rollout_steps: settings.rollout_steps,
            simulations,
            finished: 0,
            first: None,
            key: settings.seed,
        })
    }

    /// Empties the pool, and begins a decision in a copy of `state`, among the `allowed` actions.
    pub fn start(&mut self, state: &[u8], allowed: u32) -> Result<()> {
        require(state.len() == self.rules.state_bytes, Error::BadArgument)?;
        self.root_allowed = Some(Mask::new(allowed, self.rules.actions)?);
        kernels::copy(self.rules.state(self.root)?, state);
        self.tallies.fill([T::ZERO, T::ZERO, T::INFINITY, T::NEG_INFINITY]);
        (self.phase, self.finished, self.first) = (Phase::Starting, 0, None);
        self.key = next_key(self.key, u64::MAX - 1);
        self.pool.empty()
    }

    /// Works for at most `budget` units, and at least one small block. A call to the simulator's
    /// `step` costs its [`work`](Simulator::work), and the search round it a few units more. After
    /// an error from the simulator, calling again retries the same simulation.
    pub fn run(&mut self, simulator: &mut impl Simulator<T>, budget: u32) -> Result<Progress> {
        let progress = self.search(simulator, Budget::new(budget));
        if progress.is_err() {
            self.phase = Phase::Starting;
        }
        progress
    }

    #[inline(always)]
    fn search(
        &mut self,
        simulator: &mut impl Simulator<T>,
        mut budget: Budget,
    ) -> Result<Progress> {
        let (work, hash_work) = (step_work(simulator), self.rules.hash_work());
        let start_work = 2 + self.rules.copy_work() + hash_work;
        let choice_work = 1 + self.rules.actions.min(ACTIONS_CHOSEN_AMONG) / 3;
        let rollout_work = work + self.rules.rollout_work();
        while self.finished < self.simulations {
            match &mut self.phase {
                Phase::Starting if budget.spend(start_work) => self.begin(simulator)?,
                &mut Phase::Clearing(done) if budget.spend(1) => self.clear(simulator, done)?,
                Phase::Choosing(choice) if budget.spend(choice_work) => {
                    let edges = self.pool.edges(choice.node)?;
                    if choice.look(edges, self.allowed, ACTIONS_CHOSEN_AMONG, &mut self.random) {
                        let rival =
                            if choice.node == REWARDS { T::NEG_INFINITY } else { choice.rival };
                        let action = choice.action;
                        self.choose(action, rival)?;
                    }
                }
                Phase::Stepping if budget.spend(rollout_work + 1 + hash_work) => {
                    self.step(simulator)?
                }
                Phase::RollingOut(rollout) if budget.spend(rollout_work) => {
                    rollout.step(&self.rules, simulator, self.rules.state(self.state)?)?;
                    self.reach_leaf(simulator)?;
                }
                &mut Phase::BackingUp(value, is_fair) if budget.spend(BACK_UP) => {
                    self.back_up(value, is_fair)?
                }
                _ => return Ok(Progress::Pending),
            }
        }
        Ok(Progress::Done)
    }

    fn begin(&mut self, simulator: &mut impl Simulator<T>) -> Result<()> {
        self.allowed = self.root_allowed.ok_or(Error::NotReady)?;
        kernels::copy(self.state, self.root);
        self.random = stream(next_key(self.key, self.finished.into()));
        self.explored =
            if self.is_hidden { self.random.bits().trailing_zeros() as usize } else { usize::MAX };
        (self.level, self.history) = (0, self.key);
        let log =
            core::f32::consts::LN_2 * (u32::BITS - (self.finished | 1).leading_zeros()) as f32;
        self.urge = T::from_f32(log) * inverse_root(log);
        simulator.sample_hidden(self.rules.state(self.state)?, &mut self.random)?;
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
            let [.., lowest, highest] = *self.tallies.at(self.level)?;
            let weight = match self.exploration < T::ZERO {
                true => T::from_f32(SPREAD_SHARE) * (highest - lowest),
                false => self.exploration,
            };
            Phase::Choosing(Choice::exploring(node, weight * self.urge))
        };
        Ok(())
    }

    fn clear(&mut self, simulator: &mut impl Simulator<T>, done: usize) -> Result<()> {
        let actions = self.rules.actions as usize;
        let end = actions.min(done.saturating_add(ACTIONS_CLEARED));
        self.pool.clear(self.path.at(self.level)?.node, done..end)?;
        self.phase = Phase::Clearing(end);
        if end == actions { self.guess(simulator, false) } else { Ok(()) }
    }

    /// Chooses with no returns to go by: by the rollout policy, or else `at_random`, or else by the
    /// rewards that each action has had anywhere, which keeps clear of actions that are ruinous.
    fn guess(&mut self, simulator: &mut impl Simulator<T>, at_random: bool) -> Result<()> {
        let state = self.rules.state(self.state)?;
        let action = match policy_action(simulator, state, self.allowed, &mut self.random)? {
            Some(action) => action,
            None if at_random => self.allowed.draw(self.random.bits()),
            None => {
                self.phase = Phase::Choosing(Choice::exploring(REWARDS, T::ZERO));
                return Ok(());
            }
        };
        self.choose(action, T::NEG_INFINITY)
    }

    #[inline(always)]
    fn choose(&mut self, action: u32, rival: T) -> Result<()> {
        self.path.at_mut(self.level)?.action = action;
        self.tallies.at_mut(self.level)?[1] = rival;
        self.phase = Phase::Stepping;
        Ok(())
    }

    fn step(&mut self, simulator: &mut impl Simulator<T>) -> Result<()> {
        let Visit { node, action, effect } = self.path.at_mut(self.level)?;
        let (node, action, state) = (*node, *action, self.rules.state(self.state)?);
        let step = self.rules.sample(simulator, state, action, &mut self.random)?;
        let before = core::mem::replace(&mut self.fingerprint, fingerprint(self.state));
        *effect = stillness::effect(&step, [before, self.fingerprint]);
        let Sample { reward, allowed, observation } = step;
        if observation != NO_OBSERVATION && !self.is_hidden {
            // What has been learned so far saw the state.
            (self.is_hidden, self.phase, self.finished) = (true, Phase::Starting, 0);
            return self.pool.forget_root();
        }
        self.tallies.at_mut(self.level)?[0] = reward;
        self.level += 1;
        let Some(allowed) = allowed.filter(|_| self.level < self.path.len()) else {
            let key = self.random.bits().into();
            self.phase = Phase::RollingOut(Rollout::new(key, allowed, self.rollout_steps));
            return self.reach_leaf(simulator);
        };
        self.allowed = allowed;
        let (key, may_grow) = if !self.is_hidden {
            (mix(self.fingerprint, self.level as u64), true)
        } else if stillness::repeats(self.effects, action, allowed) {
            self.path.at_mut(self.level)?.node = NO_NODE;
            return self.choose(action, T::NEG_INFINITY);
        } else if node != NO_NODE {
            let seen = u64::from(observation) << 32 | u64::from(allowed.bits());
            self.history = mix(mix(self.history, action.into()), seen);
            let [_, returns] = self.pool.edges(node)?.at(action as usize)?;
            (self.history, returns.payload() >= RETURNS_TO_GROW)
        } else {
            return self.arrive(simulator, NO_NODE);
        };
        let next = self.pool.find(key, may_grow);
        self.arrive(simulator, next.unwrap_or(NO_NODE))
    }

    /// Starts back up the path, if the rollout has ended.
    fn reach_leaf(&mut self, simulator: &mut impl Simulator<T>) -> Result<()> {
        if let Phase::RollingOut(rollout) = &mut self.phase
            && !rollout.goes_on()
        {
            let value = rollout.value(simulator, self.rules.state(self.state)?)?;
            self.phase = Phase::BackingUp(value, true);
        }
        Ok(())
    }

    /// Takes the value of the state after the path's last step to the state before it.
    fn back_up(&mut self, after: T, mut is_fair: bool) -> Result<()> {
        self.level -= 1;
        let Visit { node, action, effect } = *self.path.at(self.level)?;
        stillness::note(self.effects, action, effect);
        let [reward, rival, lowest, highest] = self.tallies.at_mut(self.level)?;
        let mut value = *reward + self.rules.discount * after;
        require(value.is_finite(), Error::NotFinite)?;
        // A guess at an action that is altogether new may be ruinous, and would mark means for long.
        let is_new = self.pool.add(REWARDS, action, *reward)?.0 == T::NEG_INFINITY;
        let is_early = self.finished < self.simulations / REHEARSAL_PARTS;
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
        self.phase = Phase::BackingUp(value, is_fair);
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

    /// The action with the highest value so far. Ready after the first simulation.
    pub fn decision(&self) -> Result<Decision<T>> {
        if !self.pool.is_visited(ROOT) {
            return self.first.ok_or(Error::NotReady);
        }
        let mut best: Option<Decision<T>> = None;
        for (action, &[value, count]) in self.pool.edges(ROOT)?.iter().enumerate() {
            let (action, visits) = (action as u32, count.payload());
            if visits > 0 && best.is_none_or(|best| value > best.value) {
                best = Some(Decision { action, reason: Reason::Exploiting, value, visits });
            }
        }
        trace!("UCT: action {}", best.map(|best| best.action));
        best.ok_or(Error::NotReady)
    }

    /// The estimated return after an action that has been tried.
    pub fn value(&self, action: u32) -> Result<T> {
        let [mean, count] = *self.pool.edges(ROOT)?.at(action as usize)?;
        require(self.pool.is_visited(ROOT) && count.payload() > 0, Error::NotReady).map(|()| mean)
    }
}

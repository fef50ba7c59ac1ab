//! Sparse sampling (Kearns, Mansour and Ng 2002).
//!
//! Q_d(s, a) is the mean of r + g·V_{d+1}(s′) over C_d samples, V_d is the largest Q_d, and the
//! last level's V is a rollout or a leaf value. With A actions, no terminal states and no rollouts,
//! that makes Σ_d Π_{i≤d} A·C_i calls to the simulator. The tree is walked depth first with one
//! frame for each level, so memory is linear in the depth. Once the simulator has reported an
//! observation, the tree is one of [scenarios](super::scenarios) instead.

use bytemuck::{Pod, Zeroable};

use super::root::{Root, Score, Size};
use super::scenarios::{Node, Scenarios, Search, Task, Totals};
use super::simulator::{
    NO_OBSERVATION, Rollout, Rules, Sample, Simulator, mix, next_key, step_work, stream, was_drawn,
};
use super::stillness::Effect;
use super::sum;
use crate::decision::Mask;
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::number::kernels;
use crate::work::budget::Budget;
use crate::{Decision, Error, Progress, Real, Reason, Result, Word};

// The work units in each kind of block, beyond the simulator's own.
const DRAW: u32 = 2;
const FURTHER_LEAF: u32 = 1;
const BACK_UP: u32 = 1;
/// An action's last sample at the root.
const VERDICT: u32 = 3;
const SCENARIO_STEP: u32 = 2;
const MOVE_ON: u32 = 5;

/// The problem, and the shape of the tree.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SparseSettings<T = f32> {
    /// The size of a state.
    pub state_bytes: usize,
    /// The number of actions.
    pub actions: u32,
    /// In [0, 1].
    pub discount: T,
    /// The levels of choice. Default: 2.
    pub depth: u32,
    /// Samples of each action at each level. Default: 8.
    pub width: u32,
    /// Steps of the rollout policy below the last level. Default: 0.
    pub rollout_steps: u32,
    /// Give every action the same random numbers, which sharpens comparisons. Default: true.
    pub common_numbers: bool,
    /// Search to depth 1, 2 and so on, so that there is an answer early. Default: false.
    pub deepen: bool,
    /// The standard errors by which an action must beat the fallback. Default: 1.
    pub caution: T,
    /// Default: 0.
    pub seed: u64,
}

impl<T: Real> SparseSettings<T> {
    /// The defaults for a problem.
    pub fn new(state_bytes: usize, actions: u32, discount: T) -> Self {
        Self {
            state_bytes,
            actions,
            discount,
            depth: 2,
            width: 8,
            rollout_steps: 0,
            common_numbers: true,
            deepen: false,
            caution: T::ONE,
            seed: 0,
        }
    }
}

/// A node whose children are being sampled.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Frame {
    key: u64,
    allowed: u32,
    action: u32,
    sample: u32,
    width: u32,
}

/// For one frame: the current sample's reward; the current action's sum, with its carry; and the
/// best mean, or at the root, the first action's return in the current sample.
type Tally<T> = [T; 4];

impl Frame {
    /// Takes in a return below the root, and gives the node's value if that was its last.
    #[inline(always)]
    fn add<T: Real>(
        &mut self,
        tally: &mut Tally<T>,
        sampled: T,
        actions: u32,
    ) -> Result<Option<T>> {
        let [_, total, carry, best] = tally;
        self.sample += 1;
        sum::add(total, carry, sampled, self.sample);
        if self.sample < self.width {
            return Ok(None);
        }
        *best = best.larger(*total / T::from_u32(self.width));
        let Some(action) = Mask::new(self.allowed, actions)?.after(self.action) else {
            return Ok(Some(*best));
        };
        (self.action, self.sample, *total, *carry) = (action, 0, T::ZERO, T::ZERO);
        Ok(None)
    }
}

/// What the current frame's child needs next.
#[derive(Clone, Copy, Debug)]
enum Child<T> {
    Drawing,
    RollingOut(Rollout<T>),
    BackingUp(T),
    /// There is none, since the tree is one of scenarios.
    InScenarios,
}

/// Plans one decision at a time: [`start`](Self::start), [`run`](Self::run), then
/// [`decision`](Self::decision).
#[derive(Debug)]
pub struct SparseSampling<'a, T = f32> {
    rules: Rules<T>,
    frames: &'a mut [Frame],
    tallies: &'a mut [Tally<T>],
    /// A state for each frame, and one for a leaf.
    states: &'a mut [Word],
    root: Root<'a, T>,
    child: Child<T>,
    scenarios: Scenarios<'a, T>,
    /// Whether the simulator has ever reported an observation.
    is_hidden: bool,
    rollout_steps: u32,
    common_numbers: bool,
    deepen: bool,
    /// The key of the latest decision.
    key: u64,
    calls: u64,
    /// The frame that is being sampled.
    level: usize,
    /// The depth of the tree in progress.
    horizon: usize,
    /// The product of its widths.
    leaves: u32,
    outcome: Result<Progress>,
}

impl<'a, T: Real> SparseSampling<'a, T> {
    /// The memory needed.
    pub const fn memory_words(state_bytes: usize, actions: usize, depth: usize) -> usize {
        words_for::<Frame>(depth)
            + words_for::<Tally<T>>(depth)
            + words_for::<Node>(depth)
            + words_for::<Totals<T>>(depth)
            + words_for::<Word>(
                words_for::<u8>(state_bytes).saturating_mul(depth.saturating_add(1)),
            )
            + words_for::<Effect>(actions)
            + words_for::<Score<T>>(actions)
    }

    /// A planner with nothing to decide yet.
    pub fn new(settings: &SparseSettings<T>, memory: &'a mut [Word]) -> Result<Self> {
        let SparseSettings { state_bytes, actions, width, caution, .. } = *settings;
        let rules = Rules::new(state_bytes, actions, settings.discount)?;
        let depth = settings.depth as usize;
        let valid = depth > 0 && width > 0 && caution >= T::ZERO && caution.is_finite();
        require(valid, Error::BadArgument)?;
        let needed = Self::memory_words(state_bytes, actions as usize, depth);
        let mut arena = Arena::with_words(memory, needed)?;
        let frames = arena.take(depth)?;
        frames.fill(Frame { width, ..Frame::zeroed() });
        Ok(Self {
            rules,
            frames,
            tallies: arena.take(depth)?,
            states: arena.take(words_for::<u8>(state_bytes) * (depth + 1))?,
            root: Root::new(arena.take(actions as usize)?, caution),
            child: Child::Drawing,
            scenarios: Scenarios::new(
                arena.take(depth)?,
                arena.take(depth)?,
                arena.take(actions as usize)?,
            ),
            is_hidden: false,
            rollout_steps: settings.rollout_steps,
            common_numbers: settings.common_numbers,
            deepen: settings.deepen,
            key: settings.seed,
            calls: 0,
            level: 0,
            horizon: 0,
            leaves: 0,
            outcome: Err(Error::NotReady),
        })
    }

    /// Sets the samples of each action at one level, the root being 0, and abandons the decision
    /// in progress. Wide near the root and narrow below is usually best.
    pub fn set_width(&mut self, level: u32, width: u32) -> Result<()> {
        require(width > 0, Error::BadArgument)?;
        self.frames.at_mut(level as usize)?.width = width;
        (self.root.fallback, self.root.decision) = (None, None);
        self.outcome = Err(Error::NotReady);
        Ok(())
    }

    /// Begins a decision in a copy of `state`, among the `allowed` actions. The existing
    /// controller's `fallback` is the answer until another action is shown to be better.
    pub fn start(&mut self, state: &[u8], allowed: u32, fallback: Option<u32>) -> Result<()> {
        require(state.len() == self.rules.state_bytes, Error::BadArgument)?;
        let allowed = Mask::new(allowed, self.rules.actions)?;
        fallback.map_or(Ok(()), |action| allowed.require(action))?;
        kernels::copy(self.rules.state(self.states)?, state);
        (self.root.fallback, self.root.decision) = (fallback, None);
        self.key = next_key(self.key, u64::MAX - 1);
        (self.calls, self.outcome) = (0, Ok(Progress::Pending));
        self.frames.at_mut(0)?.allowed = allowed.bits();
        (self.horizon, self.leaves) = (0, 1);
        self.deepen_by(if self.deepen { 1 } else { self.frames.len() })
    }

    /// Begins a tree with so many more levels than the last.
    fn deepen_by(&mut self, levels: usize) -> Result<()> {
        for frame in self.frames.at(self.horizon..)?.at(..levels)? {
            self.leaves = self.leaves.saturating_mul(frame.width);
        }
        self.horizon += levels;
        self.begin_tree()
    }

    fn begin_tree(&mut self) -> Result<()> {
        let frame = self.frames.at_mut(0)?;
        let allowed = Mask::new(frame.allowed, self.rules.actions)?;
        (frame.key, frame.action, frame.sample) = (self.key, self.root.first(allowed), 0);
        // With one level there are no later choices.
        let is_hidden = self.is_hidden && self.horizon > 1;
        (self.level, self.child) = (0, if is_hidden { Child::InScenarios } else { Child::Drawing });
        self.root.begin_tree();
        self.scenarios.begin(self.leaves, allowed, frame.action)
    }

    fn end_tree(&mut self) -> Result<Progress> {
        self.root.end_tree();
        if self.horizon == self.frames.len() {
            return Ok(Progress::Done);
        }
        self.deepen_by(1).map(|()| Progress::Pending)
    }

    /// Works for at most `budget` units, and at least one small block. A call to the simulator's
    /// `step` costs its [`work`](Simulator::work), and the search round it a unit or a few more.
    /// After an error from the simulator, calling again retries the same sample.
    pub fn run(&mut self, simulator: &mut impl Simulator<T>, budget: u32) -> Result<Progress> {
        let (mut budget, work) = (Budget::new(budget), step_work(simulator));
        let copy_work = work + self.rules.copy_work();
        while self.outcome == Ok(Progress::Pending) {
            let cost = match (&self.child, &self.scenarios.task) {
                (Child::Drawing, _) => copy_work + DRAW,
                (Child::RollingOut(_), _) => work + self.rules.rollout_work(),
                (Child::BackingUp(_), _) if self.level == 0 => self.root_work()?,
                (Child::BackingUp(_), _) => BACK_UP,
                (Child::InScenarios, Task::MoveOn) => MOVE_ON,
                (Child::InScenarios, _) => work + SCENARIO_STEP + 2 * self.rules.hash_work(),
            };
            if !budget.spend(cost) {
                break;
            }
            match self.child {
                Child::Drawing => self.draw(simulator, &mut budget, copy_work + FURTHER_LEAF)?,
                Child::RollingOut(_) => self.roll_out(simulator)?,
                Child::BackingUp(value) => self.back_up(value)?,
                Child::InScenarios => self.advance_scenarios(simulator)?,
            }
        }
        self.outcome
    }

    #[inline(never)]
    fn advance_scenarios(&mut self, simulator: &mut impl Simulator<T>) -> Result<()> {
        let stride = words_for::<u8>(self.rules.state_bytes);
        let (root_state, state) =
            self.states.split_at_mut_checked(stride).ok_or(Error::OutOfRange)?;
        let is_moving_on = matches!(self.scenarios.task, Task::MoveOn);
        self.calls += u64::from(!is_moving_on);
        let mut search = Search {
            rules: &self.rules,
            root: &mut self.root,
            root_state,
            state,
            key: self.key,
            horizon: self.horizon,
            rollout_steps: self.rollout_steps,
            common_numbers: self.common_numbers,
        };
        match self.scenarios.advance(&mut search, simulator) {
            Ok(Progress::Pending) => {}
            Ok(Progress::Done) => self.outcome = self.end_tree(),
            Err(error) if is_moving_on => self.outcome = Err(error),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Draws the current frame's next child. If that is a leaf with a quick value, it goes on with
    /// more at `cost` each, since most calls are made here.
    #[inline(never)]
    fn draw(
        &mut self,
        simulator: &mut impl Simulator<T>,
        budget: &mut Budget,
        cost: u32,
    ) -> Result<()> {
        let (level, rules) = (self.level, self.rules);
        let stride = words_for::<u8>(rules.state_bytes);
        let (parent, child) = (self.states.at_mut(level * stride..)?.split_at_mut_checked(stride))
            .ok_or(Error::OutOfRange)?;
        let (parent, child) = (&*parent, child.at_mut(..stride)?);
        let (frame, tally) = (self.frames.at_mut(level)?, self.tallies.at_mut(level)?);
        let is_last = level + 1 == self.horizon;
        let is_quick = is_last && level > 0 && self.rollout_steps == 0;
        loop {
            self.calls += 1;
            kernels::copy(child, parent);
            let state = rules.state(child)?;
            let action_part = if self.common_numbers { 0 } else { u64::from(frame.action) << 32 };
            let key = mix(frame.key, action_part | u64::from(!frame.sample));
            let mut random = stream(key);
            if level == 0 {
                simulator.sample_hidden(state, &mut random)?;
            }
            let Sample { reward, allowed, observation } =
                rules.sample(simulator, state, frame.action, &mut random)?;
            if observation != NO_OBSERVATION {
                self.is_hidden = true;
                if self.horizon > 1 {
                    return self.begin_tree();
                }
            }
            let has_leaf = is_last && self.rollout_steps == 0 && allowed.is_some();
            let leaf = if has_leaf { simulator.leaf_value(state, &mut random)? } else { T::ZERO };
            require(leaf.is_finite(), Error::NotFinite)?;
            self.root.is_random |= was_drawn(&random, key);
            if !is_quick {
                tally[0] = reward;
                match allowed {
                    Some(allowed) if !is_last => return self.descend(key, allowed),
                    Some(_) if !has_leaf => {
                        self.child =
                            Child::RollingOut(Rollout::new(key, allowed, self.rollout_steps));
                    }
                    _ => self.child = Child::BackingUp(leaf),
                }
                return Ok(());
            }
            if let Some(value) = frame.add(tally, reward + rules.discount * leaf, rules.actions)? {
                (self.level, self.child) = (level - 1, Child::BackingUp(value));
                return Ok(());
            }
            if !budget.spend(cost) {
                return Ok(());
            }
        }
    }

    /// Makes the child that was just drawn the current frame.
    fn descend(&mut self, key: u64, allowed: Mask) -> Result<()> {
        self.level += 1;
        let frame = self.frames.at_mut(self.level)?;
        (frame.key, frame.allowed) = (key, allowed.bits());
        (frame.action, frame.sample) = (allowed.first(), 0);
        *self.tallies.at_mut(self.level)? = [T::ZERO, T::ZERO, T::ZERO, T::NEG_INFINITY];
        Ok(())
    }

    /// Makes a step of the child's rollout.
    #[inline(never)]
    fn roll_out(&mut self, simulator: &mut impl Simulator<T>) -> Result<()> {
        let Child::RollingOut(rollout) = &mut self.child else { return Ok(()) };
        let first = (self.level + 1) * words_for::<u8>(self.rules.state_bytes);
        let state = self.rules.state(self.states.at_mut(first..)?)?;
        self.calls += 1;
        let stepped = rollout.step(&self.rules, simulator, state);
        if stepped.is_ok() && rollout.goes_on() {
            return Ok(());
        }
        let value = stepped.and_then(|()| rollout.value(simulator, state));
        self.root.is_random |= rollout.is_random;
        self.child = value.map_or(Child::Drawing, Child::BackingUp);
        value.map(drop)
    }

    fn root_work(&self) -> Result<u32> {
        let root = self.frames.at(0)?;
        Ok(if root.sample + 1 == root.width { VERDICT } else { BACK_UP })
    }

    /// Gives a child's value to its parent.
    fn back_up(&mut self, value: T) -> Result<()> {
        let (frame, tally) = (self.frames.at_mut(self.level)?, self.tallies.at_mut(self.level)?);
        let sampled = tally[0] + self.rules.discount * value;
        self.child = Child::Drawing;
        if self.level == 0 {
            self.outcome = self.back_up_root(sampled);
        } else if let Some(value) = frame.add(tally, sampled, self.rules.actions)? {
            (self.level, self.child) = (self.level - 1, Child::BackingUp(value));
        }
        Ok(())
    }

    /// The root tries every action on one sample before the next, so that they are paired.
    fn back_up_root(&mut self, sampled: T) -> Result<Progress> {
        let (frame, [.., first]) = (self.frames.at_mut(0)?, self.tallies.at_mut(0)?);
        let allowed = Mask::new(frame.allowed, self.rules.actions)?;
        if frame.action == self.root.first(allowed) {
            *first = sampled;
        }
        let size = Size { samples: frame.width, draws: frame.width };
        self.root.add(frame.action, (sampled, *first), frame.sample + 1, size)?;
        if let Some(action) = self.root.after(allowed, frame.action) {
            frame.action = action;
            return Ok(Progress::Pending);
        }
        (frame.action, frame.sample) = (self.root.first(allowed), frame.sample + 1);
        if frame.sample < frame.width { Ok(Progress::Pending) } else { self.end_tree() }
    }

    /// The choice of the deepest finished tree. Before there is one: the fallback, with no
    /// visits, or else [`Error::NotReady`].
    pub fn decision(&self) -> Result<Decision<T>> {
        let unplanned =
            |action| Decision { action, reason: Reason::Deferring, value: T::ZERO, visits: 0 };
        self.root.decision.or(self.root.fallback.map(unplanned)).ok_or(Error::NotReady)
    }

    /// An allowed action's value in the deepest finished tree.
    pub fn value(&self, action: u32) -> Result<T> {
        require(self.root.decision.is_some(), Error::NotReady)?;
        Mask::new(self.frames.at(0)?.allowed, self.rules.actions)?.require(action)?;
        self.root.value(action)
    }

    /// The depth of the deepest finished tree, or 0.
    pub fn finished_depth(&self) -> u32 {
        let is_done = self.outcome == Ok(Progress::Done);
        self.root.decision.map_or(0, |_| self.horizon as u32 - u32::from(!is_done))
    }

    /// The calls to the simulator's `step` since [`start`](Self::start).
    pub fn calls(&self) -> u64 {
        self.calls
    }
}

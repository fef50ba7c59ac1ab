//! Sparse sampling (Kearns, Mansour and Ng 2002).
//!
//! Q_d(s, a) is the mean of r + g·V_{d+1}(s′) over C_d samples, V_d is the largest Q_d, and the
//! last level's V is a rollout or a leaf value. With A actions, no terminal states and no rollouts,
//! that makes Σ_d Π_{i≤d} A·C_i calls to the simulator. The tree is walked depth first with one
//! frame for each level, so memory is linear in the depth.

use bytemuck::{Pod, Zeroable};

use super::root::{Root, Score};
use super::simulator::{Rollout, Rules, Simulator, next_key};
use crate::budget::Budget;
use crate::decision::Mask;
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::{Decision, Error, Progress, Random, Real, Reason, Result, Word, kernels};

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

/// For one frame: the current sample's reward, the current action's sum, and the best mean.
type Tally<T> = [T; 3];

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
    rollout: Option<Rollout<T>>,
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
    outcome: Result<Progress>,
}

impl<'a, T: Real> SparseSampling<'a, T> {
    /// The memory needed.
    pub const fn memory_words(state_bytes: usize, actions: usize, depth: usize) -> usize {
        words_for::<Frame>(depth)
            + words_for::<Tally<T>>(depth)
            + words_for::<Word>(
                words_for::<u8>(state_bytes).saturating_mul(depth.saturating_add(1)),
            )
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
            root: Root {
                scores: arena.take(actions as usize)?,
                fallback: None,
                caution,
                decision: None,
            },
            rollout: None,
            rollout_steps: settings.rollout_steps,
            common_numbers: settings.common_numbers,
            deepen: settings.deepen,
            key: settings.seed,
            calls: 0,
            level: 0,
            horizon: 0,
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
        (self.calls, self.rollout, self.outcome) = (0, None, Ok(Progress::Pending));
        self.begin_tree(if self.deepen { 1 } else { self.frames.len() }, allowed)
    }

    fn begin_tree(&mut self, horizon: usize, allowed: Mask) -> Result<()> {
        self.horizon = horizon;
        self.root.clear();
        self.enter(0, self.key, allowed)
    }

    fn enter(&mut self, level: usize, key: u64, allowed: Mask) -> Result<()> {
        let frame = self.frames.at_mut(level)?;
        *frame =
            Frame { key, allowed: allowed.bits(), action: allowed.first(), sample: 0, ..*frame };
        *self.tallies.at_mut(level)? = [T::ZERO, T::ZERO, T::NEG_INFINITY];
        self.level = level;
        Ok(())
    }

    /// Makes at most `budget` calls to the simulator's `step`, and at least one. After an error
    /// from the simulator, calling again retries the same sample.
    pub fn run(&mut self, simulator: &mut impl Simulator<T>, budget: u32) -> Result<Progress> {
        let mut budget = Budget::new(budget);
        while self.outcome == Ok(Progress::Pending) && budget.spend(1) {
            if let Some(value) = self.sample(simulator)? {
                self.outcome = self.back_up(value);
            }
        }
        self.outcome
    }

    /// Makes one call. If that settles the value of the current frame's child, returns it.
    fn sample(&mut self, simulator: &mut impl Simulator<T>) -> Result<Option<T>> {
        let (level, stride) = (self.level, words_for::<u8>(self.rules.state_bytes));
        let (parent, child) = (self.states.at_mut(level * stride..)?.split_at_mut_checked(stride))
            .ok_or(Error::OutOfRange)?;
        self.calls += 1;
        let mut rollout = if let Some(mut rollout) = self.rollout.take() {
            rollout.step(&self.rules, simulator, self.rules.state(child)?)?;
            rollout
        } else {
            kernels::copy(child, parent);
            let (frame, child) = (*self.frames.at(level)?, self.rules.state(child)?);
            let action_part = if self.common_numbers { 0 } else { u64::from(frame.action) << 32 };
            let key = next_key(frame.key, action_part | u64::from(frame.sample));
            let mut random = Random::new(key);
            if level == 0 {
                simulator.sample_hidden(child, &mut random)?;
            }
            let (reward, allowed) = self.rules.step(simulator, child, frame.action, &mut random)?;
            self.tallies.at_mut(level)?[0] = reward;
            if let Some(allowed) = allowed.filter(|_| level + 1 < self.horizon) {
                return self.enter(level + 1, key, allowed).map(|()| None);
            }
            Rollout::new(key, allowed, self.rollout_steps)
        };
        let value = rollout.value(simulator, self.rules.state(child)?)?;
        self.rollout = value.is_none().then_some(rollout);
        Ok(value)
    }

    /// Gives a child's value to its parent, and so on up through every frame that this finishes.
    fn back_up(&mut self, mut value: T) -> Result<Progress> {
        loop {
            let frame = self.frames.at_mut(self.level)?;
            let [reward, sum, best] = self.tallies.at_mut(self.level)?;
            let allowed = Mask::new(frame.allowed, self.rules.actions)?;
            let sampled = *reward + self.rules.discount * value;
            if self.level == 0 {
                return self.back_up_root(allowed, sampled);
            }
            *sum += sampled;
            frame.sample += 1;
            if frame.sample < frame.width {
                return Ok(Progress::Pending);
            }
            *best = best.larger(*sum / T::from_u32(frame.width));
            if let Some(action) = allowed.after(frame.action) {
                (frame.action, frame.sample, *sum) = (action, 0, T::ZERO);
                return Ok(Progress::Pending);
            }
            value = *best;
            self.level -= 1;
        }
    }

    /// The root tries every action on one sample before the next, so that they are paired.
    fn back_up_root(&mut self, allowed: Mask, sampled: T) -> Result<Progress> {
        let frame = self.frames.at_mut(0)?;
        self.root.record(frame.action, sampled)?;
        if let Some(action) = allowed.after(frame.action) {
            frame.action = action;
            return Ok(Progress::Pending);
        }
        (frame.action, frame.sample) = (allowed.first(), frame.sample + 1);
        self.root.close_sample(allowed, frame.sample)?;
        if frame.sample < frame.width {
            return Ok(Progress::Pending);
        }
        self.root.close_tree(allowed, frame.width)?;
        if self.horizon == self.frames.len() {
            return Ok(Progress::Done);
        }
        self.begin_tree(self.horizon + 1, allowed).map(|()| Progress::Pending)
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

//! Sparse sampling (Kearns, Mansour and Ng 2002).
//!
//! ```text
//! Q_d(s, a) = the mean of r + g·V_{d+1}(s′) over C_d samples (r, s′) of the action
//! V_d(s)    = max Q_d(s, ·), or at the depth H, a rollout or a leaf value
//! ```
//!
//! **Guarantee.** For any ε there are an H and a C, which do not depend on the number of states, at
//! which taking the best Q_0 is within ε of optimal. Practical widths are far smaller.
//!
//! **Cost.** With A actions, no terminal states and no rollouts, Σ_d Π_{i≤d} A·C_i calls to the
//! simulator. The tree is walked depth first, on a stack with a frame for each level, so memory is
//! linear in H.
//!
//! The [root](super::root) compares its actions with a fallback. Once the simulator has reported an
//! observation, the tree is one of [scenarios](super::scenarios) instead.

use rand_core::Rng;

use super::keys::{decision_key, mix};
use super::leaves::{self, End};
use super::rollout::Rollout;
use super::root::{Root, StoredScore};
use super::sampler::Sampler;
use super::scenarios::{Node, Scenarios, Totals};
use super::search::Search;
use super::simulator::{NO_OBSERVATION, Simulator};
use super::stack::{Frame, Stack, States, Tally};
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::number::kernels;
use crate::trace::trace;
use crate::work::budget::{Budget, Flow, progress};
use crate::{Decision, Error, Progress, Real, Result, Seeded, Word};

// The work units in each kind of block, beyond the simulator's own.
const DEEPEN: u32 = 1;
const DRAW: u32 = 2;
const BACK_UP: u32 = 1;
/// An action's last sample at the root.
const VERDICT: u32 = 3;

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

/// The step that comes next.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Next {
    /// There is no decision to make.
    Idle,
    Deepen,
    BeginTree,
    Draw,
    DrawLeaves,
    RollOut,
    BackUp,
    SearchScenarios,
    EndTree,
    Done,
}

/// A tree, and how far its search has got.
// In this order the busiest fields are the nearest, which makes a chip's instructions shorter.
#[derive(Debug)]
#[repr(C)]
struct Tree<'a, T> {
    next: Next,
    /// Whether to search each depth on the way to the last.
    is_iterative: bool,
    /// Whether the simulator has ever reported an observation.
    is_hidden: bool,
    /// The product of the tree's widths.
    leaves: u32,
    /// The value of the top frame's child, once it is known.
    child_value: T,
    stack: Stack<'a, T>,
    states: States<'a>,
    search: Search<'a, T>,
    scenarios: Scenarios<'a, T>,
}

impl<T: Real> Tree<'_, T> {
    fn search(&mut self, simulator: &mut impl Simulator<T>, budget: &mut Budget) -> Flow {
        loop {
            match self.next {
                Next::Deepen => self.deepen(budget)?,
                Next::BeginTree => self.begin_tree()?,
                Next::Draw => self.draw(simulator, budget)?,
                Next::DrawLeaves => self.draw_leaves(simulator, budget)?,
                Next::RollOut => self.roll_out(simulator, budget)?,
                Next::BackUp => self.back_up(budget)?,
                Next::SearchScenarios => self.search_scenarios(simulator, budget)?,
                Next::EndTree => self.end_tree(),
                Next::Idle => require(false, Error::NotReady)?,
                Next::Done => return Ok(()),
            }
        }
    }

    /// Gives the tree one more level.
    #[inline(never)]
    fn deepen(&mut self, budget: &mut Budget) -> Flow {
        budget.pay(DEEPEN)?;
        let depth = &mut self.search.root.shape.depth;
        self.leaves = self.leaves.saturating_mul(self.stack.frames.at(*depth)?.width);
        *depth += 1;
        if self.is_iterative || *depth == self.stack.frames.len() {
            self.next = Next::BeginTree;
        }
        Ok(())
    }

    fn begin_tree(&mut self) -> Result<()> {
        let Search { root, key, .. } = &mut self.search;
        // With one level there are no later choices, from which to hide the state.
        if self.is_hidden && root.shape.depth > 1 {
            trace!("sparse sampling: the state is hidden, so the tree is of scenarios");
            self.next = Next::SearchScenarios;
            return self.scenarios.begin(root, self.leaves);
        }
        let width = self.stack.frames.at(0)?.width;
        (root.shape.samples, root.shape.draws, self.next) = (width, width, Next::Draw);
        self.stack.open(0, *key, root.allowed.bits(), root.first)
    }

    /// Samples a child of the top frame, and pushes it unless it is a leaf.
    #[inline(never)]
    fn draw(&mut self, simulator: &mut impl Simulator<T>, budget: &mut Budget) -> Flow {
        let (level, search) = (self.stack.level, &mut self.search);
        budget.pay(search.draw_work + DRAW)?;
        let (parent, child) = self.states.parent_and_child(level)?;
        kernels::copy(child, parent);
        let top = self.stack.top()?;
        let key = mix(top.frame.key, search.branch(top.frame.action, !top.frame.samples));
        search.sampler.seed(key);
        if level == 0 {
            search.sampler.sample_hidden(simulator, child)?;
        }
        let step = search.sampler.step(simulator, child, top.frame.action)?;
        *top.reward = step.reward;

        let levels_below = search.root.shape.depth - (level + 1);
        self.is_hidden |= step.observation != NO_OBSERVATION;
        self.next = if self.is_hidden && search.root.shape.depth > 1 {
            Next::BeginTree
        } else if step.allowed == 0 {
            self.child_value = T::ZERO;
            Next::BackUp
        } else if levels_below > 0 {
            self.stack.open(level + 1, key, step.allowed, step.allowed.trailing_zeros())?;
            let has_leaves = levels_below == 1 && search.rollout_steps == 0;
            if has_leaves && !search.root.watches_luck() { Next::DrawLeaves } else { Next::Draw }
        } else if search.rollout_steps > 0 {
            search.rollout = Rollout::new(key, step.allowed, search.rollout_steps);
            Next::RollOut
        } else {
            self.child_value = search.sampler.leaf_value(simulator, child)?;
            Next::BackUp
        };
        Ok(())
    }

    /// Samples the top frame's [`leaves`], and pops it after the last.
    #[inline(never)]
    fn draw_leaves(&mut self, simulator: &mut impl Simulator<T>, budget: &mut Budget) -> Flow {
        let states = self.states.parent_and_child(self.stack.level)?;
        match leaves::draw(self.stack.top()?, states, &mut self.search, simulator, budget)? {
            End::LastAction => self.pop()?,
            End::Budget => {}
            End::Observation => (self.is_hidden, self.next) = (true, Next::BeginTree),
        }
        Ok(())
    }

    fn roll_out(&mut self, simulator: &mut impl Simulator<T>, budget: &mut Budget) -> Flow {
        let Search { rollout, sampler, .. } = &mut self.search;
        let leaf = self.states.words.at_mut((self.stack.level + 1) * self.states.stride..)?;
        rollout.finish(sampler, simulator, leaf, budget)?;
        (self.child_value, self.next) = (rollout.total, Next::BackUp);
        Ok(())
    }

    /// Gives a child's value to the top frame, and pops that if it was the last child.
    #[inline(never)]
    fn back_up(&mut self, budget: &mut Budget) -> Flow {
        let Search { sampler, root, .. } = &mut self.search;
        let (is_root, mut top) = (self.stack.level == 0, self.stack.top()?);
        let sampled = *top.reward + sampler.discount * self.child_value;
        let (count, width) = (top.frame.samples + 1, top.frame.width);
        budget.pay(if is_root && count == width { VERDICT } else { BACK_UP })?;
        self.next = Next::Draw;
        if is_root {
            // The root tries every action on one sample before the next, so that they are paired.
            root.add(top.frame.action, sampled, count, sampler.is_random())?;
            match root.after(top.frame.action) {
                Some(action) => top.frame.action = action,
                None if count == width => self.next = Next::EndTree,
                None => (top.frame.action, top.frame.samples) = (root.first, count),
            }
            return Ok(());
        }
        if top.add(sampled, sampler.every_action)? {
            self.pop()?;
        }
        Ok(())
    }

    #[inline]
    fn pop(&mut self) -> Result<()> {
        (self.child_value, self.next) = (*self.stack.top()?.best, Next::BackUp);
        self.stack.level -= 1;
        Ok(())
    }

    #[inline(never)]
    fn search_scenarios(&mut self, simulator: &mut impl Simulator<T>, budget: &mut Budget) -> Flow {
        let states = self.states.parent_and_child(0)?;
        self.scenarios.search(&mut self.search, simulator, states, budget)?;
        self.next = Next::EndTree;
        Ok(())
    }

    #[inline(never)]
    fn end_tree(&mut self) {
        self.search.root.end_tree();
        let is_last = self.search.root.shape.depth == self.stack.frames.len();
        self.next = if is_last { Next::Done } else { Next::Deepen };
    }

    /// After a failure, makes the sample in progress start again.
    fn retry(&mut self) {
        self.scenarios.retry();
        if self.next == Next::RollOut {
            self.next = Next::Draw;
        }
    }
}

/// Plans one decision at a time: [`start`](Self::start), [`run`](Self::run), then
/// [`decision`](Self::decision).
#[derive(Debug)]
pub struct SparseSampling<'a, T = f32, G = Seeded> {
    tree: Tree<'a, T>,
    generator: Option<G>,
}

impl<'a, T: Real> SparseSampling<'a, T> {
    /// The memory needed.
    pub const fn memory_words(state_bytes: usize, actions: usize, depth: usize) -> usize {
        // Each of these is whole words, and so is the effect that each action has.
        type Level<T> = (Frame, Tally<T>, Node, Totals<T>);
        let states = words_for::<u8>(state_bytes).saturating_mul(depth.saturating_add(1));
        words_for::<Level<T>>(depth)
            + words_for::<Word>(states.saturating_add(actions))
            + words_for::<StoredScore<T>>(actions)
    }

    /// A planner with nothing to decide yet.
    pub fn new(settings: &SparseSettings<T>, memory: &'a mut [Word]) -> Result<Self> {
        let SparseSettings { state_bytes, actions, width, caution, .. } = *settings;
        let sampler = Sampler::new(state_bytes, actions, settings.discount)?;
        let (depth, actions) = (settings.depth as usize, actions as usize);
        let valid =
            depth > 0 && width > 0 && caution >= T::ZERO && caution <= T::INFINITY.next_down();
        require(valid, Error::BadArgument)?;
        let mut arena = Arena::with_words(memory, Self::memory_words(state_bytes, actions, depth))?;
        let stride = words_for::<u8>(state_bytes);
        let tree = Tree {
            next: Next::Idle,
            is_iterative: settings.deepen,
            is_hidden: false,
            leaves: 0,
            child_value: T::ZERO,
            stack: Stack::new(depth, width, &mut arena)?,
            states: States { words: arena.take(stride * (depth + 1))?, stride },
            scenarios: Scenarios::new(depth, actions, &mut arena)?,
            search: Search {
                root: Root::new(arena.take(actions)?, caution, sampler.every_action),
                sampler,
                rollout: Rollout::default(),
                rollout_steps: settings.rollout_steps,
                own_luck: if settings.common_numbers { 0 } else { u32::MAX },
                draw_work: 0,
                key: settings.seed,
            },
        };
        Ok(Self { tree, generator: None })
    }

    /// Seeds each decision with one draw from `generator`, in place of the settings' `seed`. The
    /// simulator's streams follow from that draw, since they must be repeatable within a decision.
    pub fn with_generator<G: Rng>(self, generator: G) -> SparseSampling<'a, T, G> {
        SparseSampling { tree: self.tree, generator: Some(generator) }
    }
}

impl<T: Real, G: Rng> SparseSampling<'_, T, G> {
    /// Sets the samples of each action at one level, the root being 0, and abandons the decision
    /// in progress. Wide near the root and narrow below is usually best.
    pub fn set_width(&mut self, level: u32, width: u32) -> Result<()> {
        let Tree { stack, search, next, .. } = &mut self.tree;
        require(width > 0, Error::BadArgument)?;
        stack.frames.at_mut(level as usize)?.width = width;
        search.root.start(search.sampler.every_action, None);
        *next = Next::Idle;
        Ok(())
    }

    /// Begins a decision in a copy of `state`, among the `allowed` actions. The existing
    /// controller's `fallback` is the answer until another action is shown to be better.
    pub fn start(&mut self, state: &[u8], allowed: u32, fallback: Option<u32>) -> Result<()> {
        let Tree { search, states, next, leaves, .. } = &mut self.tree;
        require(state.len() == search.sampler.state_bytes, Error::BadArgument)?;
        let allowed = search.sampler.every_action.restrict(allowed)?;
        fallback.map_or(Ok(()), |action| allowed.require(action))?;
        kernels::copy(search.sampler.bytes(states.words), state);
        search.root.start(allowed, fallback);
        search.key = decision_key(search.key, &mut self.generator);
        (search.sampler.calls, *leaves, *next) = (0, 1, Next::Deepen);
        Ok(())
    }

    /// Works for at most `budget` units, and at least one small block. A call to the simulator's
    /// `step` costs its [`work`](Simulator::work), and the search round it a unit or a few more.
    /// After an error from the simulator, calling again retries the same sample.
    pub fn run(&mut self, simulator: &mut impl Simulator<T>, budget: u32) -> Result<Progress> {
        let Search { sampler, draw_work, .. } = &mut self.tree.search;
        *draw_work = sampler.step_work(simulator) + sampler.copy_work();
        let flow = self.tree.search(simulator, &mut Budget::new(budget));
        progress(flow).inspect_err(|_| self.tree.retry())
    }

    /// The choice of the deepest finished tree. Before there is one: the fallback, with no
    /// visits, or else [`Error::NotReady`].
    pub fn decision(&self) -> Result<Decision<T>> {
        self.tree.search.root.decision()
    }

    /// An allowed action's value in the deepest finished tree.
    pub fn value(&self, action: u32) -> Result<T> {
        self.tree.search.root.value(action)
    }

    /// The depth of the deepest finished tree, or 0.
    pub fn finished_depth(&self) -> u32 {
        self.tree.search.root.finished_depth as u32
    }

    /// The calls to the simulator's `step` since [`start`](Self::start).
    pub fn calls(&self) -> u64 {
        self.tree.search.sampler.calls
    }
}

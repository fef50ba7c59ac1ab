//! One decision by look-ahead, with an MDP as the simulator.

use surmise::lookahead::{SparseSampling, SparseSettings, Uct, UctSettings};
use surmise::{Progress, Real};

use super::Environment;
use super::environment::{Simulation, allocate, check_flag};
use crate::watch::checkpoint;
use crate::{Result, bail};

/// Some minutes of work.
const MOST_CALLS: f64 = 1e10;
const MOST_DEPTH: u32 = 10_000;
const MOST_NODES: u64 = 1 << 20;
/// Simulator calls between reports of progress.
const SLICE: u32 = 1 << 20;

pub enum Search {
    /// A width for each level; the last serves for those below it.
    Sparse { widths: Vec<u32>, common_numbers: bool },
    /// The exploration constant follows the spread of the returns, unless it is given.
    Uct { simulations: u32, exploration: Option<f64> },
}

pub struct PlanOptions {
    pub search: Search,
    pub discount: f64,
    pub start: u32,
    pub depth: u32,
    pub rollout_steps: u32,
    pub seed: u64,
}

/// Actions are numbered as in [`Environment::action_names`].
pub struct Plan {
    pub action: usize,
    /// `None` for an action that was never tried.
    pub values: Vec<Option<f64>>,
    pub calls: u64,
}

impl PlanOptions {
    fn width(widths: &[u32], level: u32) -> u32 {
        widths[(level as usize).min(widths.len() - 1)]
    }

    /// The calls to the simulator, if every state has every action and none is terminal.
    pub fn most_calls(&self, environment: &Environment) -> f64 {
        let rollout = f64::from(self.rollout_steps);
        match &self.search {
            Search::Uct { simulations, .. } => {
                f64::from(*simulations) * (f64::from(self.depth) + rollout)
            }
            Search::Sparse { widths, .. } => {
                let (mut calls, mut nodes) = (0.0, 1.0);
                for level in 0..self.depth {
                    nodes *= f64::from(environment.actions) * f64::from(Self::width(widths, level));
                    calls += nodes;
                }
                calls + if rollout > 0.0 { nodes * rollout } else { 0.0 }
            }
        }
    }

    fn check(&self, environment: &Environment) -> Result<()> {
        check_flag((0.0..=1.0).contains(&self.discount), "discount", "from 0 to 1")?;
        check_flag((1..=MOST_DEPTH).contains(&self.depth), "depth", "from 1 to 10,000")?;
        match &self.search {
            Search::Sparse { widths, .. } => {
                check_flag(!widths.is_empty() && !widths.contains(&0), "width", "at least 1")?;
                let fits_depth = widths.len() <= self.depth as usize;
                check_flag(fits_depth, "width", "no longer a list than --depth")?;
            }
            Search::Uct { simulations, exploration } => {
                check_flag(*simulations > 0, "simulations", "at least 1")?;
                let is_valid = exploration.is_none_or(|c| c >= 0.0 && c.is_finite());
                check_flag(is_valid, "exploration", "at least 0")?;
            }
        }
        let calls = self.most_calls(environment);
        if calls > MOST_CALLS {
            bail!(
                "limit",
                "this search could take {calls:.1e} simulator calls, past the limit of {MOST_CALLS:e}; make it shallower or narrower"
            );
        }
        Ok(())
    }
}

/// Plans, and tells `progress` the calls so far.
pub fn plan<T: Real>(
    environment: &Environment,
    options: &PlanOptions,
    progress: &dyn Fn(u64),
) -> Result<Plan> {
    options.check(environment)?;
    let PlanOptions { start, depth, rollout_steps, seed, .. } = *options;
    let (state, allowed) = (start.to_ne_bytes(), environment.mask(start));
    let (actions, discount) = (environment.actions, T::from_f64(options.discount));
    let available = environment.action_names(start).len();
    let mut simulator = Simulation { environment, calls: 0 };
    let (decision, values): (_, Vec<_>) = match &options.search {
        Search::Sparse { widths, common_numbers } => {
            let mut settings = SparseSettings::new(state.len(), actions, discount);
            (settings.depth, settings.rollout_steps) = (depth, rollout_steps);
            (settings.common_numbers, settings.seed) = (*common_numbers, seed);
            let words =
                SparseSampling::<T>::memory_words(state.len(), actions as usize, depth as usize);
            let mut memory = allocate(words)?;
            let mut planner = SparseSampling::new(&settings, &mut memory)?;
            (0..depth).try_for_each(|level| {
                planner.set_width(level, PlanOptions::width(widths, level))
            })?;
            planner.start(&state, allowed, None)?;
            while planner.run(&mut simulator, SLICE)? == Progress::Pending {
                checkpoint();
                progress(simulator.calls);
            }
            (planner.decision()?, (0..actions).map(|action| planner.value(action)).collect())
        }
        Search::Uct { simulations, exploration } => {
            let mut settings = UctSettings::new(state.len(), actions, discount);
            (settings.depth, settings.rollout_steps) = (depth, rollout_steps);
            (settings.simulations, settings.seed) = (*simulations, seed);
            settings.exploration = exploration.map_or(settings.exploration, T::from_f64);
            let reachable = u64::from(depth) * u64::from(environment.states().min(*simulations));
            let nodes = (2 * reachable).min(MOST_NODES) as usize;
            settings.nodes = nodes as u32;
            let words =
                Uct::<T>::memory_words(state.len(), actions as usize, depth as usize, nodes);
            let mut memory = allocate(words)?;
            let mut planner = Uct::new(&settings, &mut memory)?;
            planner.start(&state, allowed)?;
            while planner.run(&mut simulator, SLICE)? == Progress::Pending {
                checkpoint();
                progress(simulator.calls);
            }
            (planner.decision()?, (0..actions).map(|action| planner.value(action)).collect())
        }
    };
    Ok(Plan {
        action: decision.action as usize % available,
        values: values[..available].iter().map(|value| value.ok().map(T::to_f64)).collect(),
        calls: simulator.calls,
    })
}

//! An MDP as something to act in.

use surmise::lookahead::{Outcome, Simulator};
use surmise::{Random, Real};

use crate::input::MAX_ENTRIES;
use crate::math::{Limit, max, min};
use crate::mdp::{Mdp, Transition};
use crate::{Result, bail, error};

/// The bit of a mask that stands for all further actions too.
const LAST_BIT: usize = 31;

/// A state's actions are numbered among those available there, so that a mask can express any
/// set. With more than 31, a number past the last wraps round.
pub struct Environment<'a> {
    mdp: &'a Mdp,
    /// For each state, each available action's transitions.
    choices: Vec<Vec<&'a [Transition]>>,
    /// The most actions in any state, or one more than the highest.
    pub actions: u32,
    /// The most next states of any pair.
    pub successors: u32,
    pub lowest_reward: f64,
    pub highest_reward: f64,
}

impl<'a> Environment<'a> {
    pub fn new(mdp: &'a Mdp) -> Self {
        let mut choices = vec![Vec::new(); mdp.states.len()];
        mdp.pairs().for_each(|pair| choices[pair[0].state as usize].push(pair));
        let distinct = |pair: &[Transition]| pair.chunk_by(|a, b| a.next == b.next).count();
        let rewards = || mdp.transitions.iter().map(|transition| transition.reward);
        Self {
            mdp,
            actions: choices.iter().map(Vec::len).max().unwrap_or(0) as u32,
            successors: mdp.pairs().map(distinct).max().unwrap_or(0) as u32,
            lowest_reward: rewards().fold(f64::INFINITY, min),
            highest_reward: rewards().fold(f64::NEG_INFINITY, max),
            choices,
        }
    }

    /// Makes terminal each state that no action leaves and that pays nothing, which is how many
    /// files end an episode.
    pub fn ending_at_sinks(mut self) -> Self {
        for pairs in &mut self.choices {
            if pairs.iter().copied().flatten().all(|t| t.next == t.state && t.reward == 0.0) {
                pairs.clear();
            }
        }
        self
    }

    /// Gives each action the model's own number in every state, as firmware does. One that is not
    /// available has no transitions.
    pub fn with_fixed_actions(mut self) -> Result<Self> {
        let actions = self.mdp.actions.len();
        if self.choices.len().saturating_mul(actions) > MAX_ENTRIES / 2 {
            bail!("limit", "a table of every state and action would be too large");
        }
        for (state, pairs) in self.choices.iter_mut().enumerate().filter(|own| !own.1.is_empty()) {
            let high = pairs.iter().filter(|pair| pair[0].action as usize >= LAST_BIT).count();
            if high != 0 && high != actions - LAST_BIT {
                let name = &self.mdp.states[state];
                bail!(
                    "unsupported",
                    "a mask has one bit for all actions from {LAST_BIT} up, and state {name:?} has only some of them"
                );
            }
            for pair in std::mem::replace(pairs, vec![&[]; actions]) {
                pairs[pair[0].action as usize] = pair;
            }
        }
        self.actions = actions as u32;
        Ok(self)
    }

    pub fn states(&self) -> u32 {
        self.choices.len() as u32
    }

    /// The available state–action pairs.
    pub fn pairs(&self) -> usize {
        self.choices.iter().flatten().filter(|pair| !pair.is_empty()).count()
    }

    /// The spread of rewards, with the 0 that follows an episode's end.
    pub fn reward_span(&self) -> f64 {
        self.highest_reward.at_least(0.0) - self.lowest_reward.at_most(0.0)
    }

    /// A state to act in, by name, or else the first.
    pub fn start(&self, name: Option<&str>) -> Result<u32> {
        let first = || Ok(self.mdp.occurring().iter().position(|&occurs| occurs).unwrap_or(0));
        let state = name.map_or_else(first, |name| self.mdp.find_start(name))?;
        if self.choices[state].is_empty() {
            let name = &self.mdp.states[state];
            bail!("no_answer", "{name:?} is terminal; give another --start");
        }
        Ok(state as u32)
    }

    /// 0 in a terminal state.
    pub fn mask(&self, state: u32) -> u32 {
        let pairs = self.choices[state as usize].iter().take(LAST_BIT + 1).enumerate();
        pairs.fold(0, |mask, (action, pair)| mask | u32::from(!pair.is_empty()) << action)
    }

    /// The names of a state's actions, in the order of their numbers.
    pub fn action_names(&self, state: u32) -> Vec<&'a str> {
        let name = |pair: &&[Transition]| self.mdp.actions[pair[0].action as usize].as_str();
        self.choices[state as usize].iter().map(name).collect()
    }

    /// Draws by inverting the distribution, so that equal random numbers give like outcomes.
    pub fn draw(&self, state: u32, action: u32, random: &mut Random) -> &'a Transition {
        let pairs = &self.choices[state as usize];
        let (pair, mut left) = (pairs[action as usize % pairs.len()], random.uniform::<f64>());
        let reached = pair.iter().find(|transition| {
            left -= transition.probability;
            left < 0.0
        });
        reached.unwrap_or(&pair[pair.len() - 1])
    }
}

/// An environment as the core's simulator, whose state is a `u32`.
pub(super) struct Simulation<'a> {
    pub environment: &'a Environment<'a>,
    pub calls: u64,
}

impl<T: Real> Simulator<T> for Simulation<'_> {
    fn step(
        &mut self,
        state: &mut [u8],
        action: u32,
        random: &mut Random,
    ) -> surmise::Result<Outcome<T>> {
        self.calls += 1;
        let transition = self.environment.draw(bytemuck::pod_read_unaligned(state), action, random);
        state.copy_from_slice(&transition.next.to_ne_bytes());
        let reward = T::from_f64(transition.reward);
        Ok(match self.environment.mask(transition.next) {
            0 => Outcome::terminal(reward),
            allowed => Outcome::allowing(reward, allowed),
        })
    }
}

/// Refuses a flag's value unless it is `valid`.
pub(super) fn check_flag(valid: bool, flag: &str, demand: &str) -> Result<()> {
    if valid { Ok(()) } else { Err(error!("usage", "--{flag} must be {demand}")) }
}

/// Zeroed memory for an agent or a planner, up to 2 GB.
pub fn allocate(words: usize) -> Result<Vec<surmise::Word>> {
    if words > 1 << 28 {
        bail!("limit", "this would take more than 2 GB of memory");
    }
    Ok(vec![0; words])
}

//! Small decision problems with exact answers, which share no code with the solvers.

use surmise::lookahead::{Outcome, Simulator};
use surmise::{ALL_ACTIONS, Random, Real, Result};

/// A next state, its probability and its reward.
pub type Branch = (u32, f64, f64);

/// A dense MDP, with a permanent mask for each state.
#[derive(Clone, Debug)]
pub struct World {
    pub states: u32,
    pub actions: u32,
    /// Each pair's branches, state by state.
    pub pairs: Vec<Vec<Branch>>,
    pub masks: Vec<u32>,
}

impl World {
    pub fn new(states: u32, actions: u32, mut pair: impl FnMut(u32, u32) -> Vec<Branch>) -> Self {
        let pairs = (0..states * actions).map(|i| pair(i / actions, i % actions)).collect();
        Self { states, actions, pairs, masks: vec![ALL_ACTIONS; states as usize] }
    }

    /// Flat Dirichlet weights on so many random successors, and a mean reward in [0, 1].
    pub fn random(states: u32, actions: u32, successors: u32, seed: u64) -> Self {
        let mut random = Random::new(seed);
        Self::new(states, actions, |_, _| {
            let reward = random.uniform();
            let mut draw = |_| (random.below(states), -(1.0 - random.uniform::<f64>()).ln());
            let weights: Vec<_> = (0..successors).map(&mut draw).collect();
            let total: f64 = weights.iter().map(|(_, weight)| weight).sum();
            weights.iter().map(|&(next, weight)| (next, weight / total, reward)).collect()
        })
    }

    /// Strehl and Littman's RiverSwim. Action 1 swims against the current.
    pub fn river_swim() -> Self {
        Self::new(6, 2, |state, action| match (state, action) {
            (0, 0) => vec![(0, 1.0, 5.0)],
            (_, 0) => vec![(state - 1, 1.0, 0.0)],
            (0, _) => vec![(0, 0.7, 0.0), (1, 0.3, 0.0)],
            (5, _) => vec![(4, 0.7, 0.0), (5, 0.3, 10_000.0)],
            _ => vec![(state - 1, 0.1, 0.0), (state, 0.6, 0.0), (state + 1, 0.3, 0.0)],
        })
    }

    /// Strehl and Littman's SixArms. State 0 is the hub.
    pub fn six_arms() -> Self {
        let doors = [1.0, 0.15, 0.1, 0.05, 0.03, 0.01];
        let pay = [50.0, 133.0, 300.0, 800.0, 1660.0, 6000.0];
        Self::new(7, 6, |room, action| match (room, doors[action as usize]) {
            (0, door) => vec![(0, 1.0 - door, 0.0), (action + 1, door, 0.0)],
            (1, _) if action != 4 => vec![(1, 1.0, pay[0])],
            (2.., _) if action + 1 == room => vec![(room, 1.0, pay[action as usize])],
            _ => vec![(0, 1.0, 0.0)],
        })
    }

    /// A combination lock of 20 states. A wrong action pays 0.01 and starts again.
    pub fn lock(seed: u64) -> Self {
        let combination = Random::new(seed).bits();
        Self::new(20, 2, |state, action| match (state, combination >> state & 1 == action) {
            (19, true) => vec![(19, 1.0, 1.0)],
            (_, true) => vec![(state + 1, 1.0, 0.0)],
            (_, false) => vec![(0, 1.0, 0.01)],
        })
    }

    /// One state, whose actions pay 1 with these chances, and otherwise 0.
    pub fn arms(chances: &[f64]) -> Self {
        Self::new(1, chances.len() as u32, |_, action| {
            vec![(0, chances[action as usize], 1.0), (0, 1.0 - chances[action as usize], 0.0)]
        })
    }

    /// A table with the columns that [`csv`](Self::csv) writes, and every action in every state.
    pub fn from_csv(text: &str) -> Self {
        let numbers = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect();
        let rows: Vec<Vec<f64>> = text.lines().skip(1).map(numbers).collect();
        let count = |column: usize| rows.iter().map(|row| row[column] as u32).max().unwrap() + 1;
        let mut world = Self::new(count(0), count(1), |_, _| Vec::new());
        for row in &rows {
            let pair = row[0] as usize * world.actions as usize + row[1] as usize;
            world.pairs[pair].push((row[2] as u32, row[3], row[4]));
        }
        world
    }

    /// The same world, with each reward changed.
    pub fn paying(mut self, change: impl Fn(f64) -> f64) -> Self {
        self.pairs.iter_mut().flatten().for_each(|branch| branch.2 = change(branch.2));
        self
    }

    /// A stock of up to 20, orders of 0, 3 or 6, and a demand uniform on 0 to 6.
    pub fn inventory() -> Self {
        Self::new(21, 3, |stock, action| {
            let (ordered, stock) = (3 * action, (stock + 3 * action).min(20));
            let branch = |demand: u32| {
                let left = stock.saturating_sub(demand);
                let profit = f64::from(2 * (stock - left) + 8 - ordered) - 0.1 * f64::from(left);
                (left, 1.0 / 7.0, profit / 20.0)
            };
            (0..7).map(branch).collect()
        })
    }

    pub fn branches(&self, state: u32, action: u32) -> &[Branch] {
        &self.pairs[(state * self.actions + action) as usize]
    }

    pub fn allowed(&self, state: u32) -> impl Iterator<Item = u32> {
        (0..self.actions).filter(move |action| self.masks[state as usize] >> action & 1 == 1)
    }

    /// The lowest and highest rewards, widened to include 0.
    pub fn reward_range(&self) -> (f64, f64) {
        self.pairs.iter().flatten().fold((0.0, 0.0), |(low, high), b| (b.2.min(low), b.2.max(high)))
    }

    /// A next state and a reward.
    pub fn draw(&self, state: u32, action: u32, random: &mut Random) -> (u32, f64) {
        let (branches, mut left) = (self.branches(state, action), random.uniform::<f64>());
        let reached = branches.iter().find(|branch| {
            left -= branch.1;
            left < 0.0
        });
        reached.or(branches.last()).map(|&(next, _, reward)| (next, reward)).unwrap()
    }

    /// Q*, by state and action, after so many plain backups from 0.
    pub fn action_values(&self, discount: f64, backups: u32) -> Vec<Vec<f64>> {
        let mut q = vec![vec![0.0; self.actions as usize]; self.states as usize];
        for _ in 0..backups {
            let values: Vec<_> = (0..self.states).map(|state| self.best(&q, state)).collect();
            for (entry, branches) in q.iter_mut().flatten().zip(&self.pairs) {
                let term = |&(next, p, r): &Branch| p * (r + discount * values[next as usize]);
                *entry = branches.iter().map(term).sum();
            }
        }
        q
    }

    /// Q* to about twelve digits.
    pub fn optimum(&self, discount: f64) -> Vec<Vec<f64>> {
        self.action_values(discount, (28.0 / (1.0 - discount)) as u32)
    }

    /// The largest value of an allowed action.
    pub fn best(&self, q: &[Vec<f64>], state: u32) -> f64 {
        self.allowed(state).map(|a| q[state as usize][a as usize]).fold(f64::MIN, f64::max)
    }

    /// The world as a model file.
    pub fn csv(&self) -> String {
        let mut text = "state,action,next_state,probability,reward\n".to_owned();
        for (state, action) in (0..self.states).flat_map(|s| self.allowed(s).map(move |a| (s, a))) {
            for (next, probability, reward) in self.branches(state, action) {
                text += &format!("{state},{action},{next},{probability},{reward}\n");
            }
        }
        text
    }
}

/// The state is a `u32`.
impl<T: Real> Simulator<T> for &World {
    fn step(&mut self, state: &mut [u8], action: u32, random: &mut Random) -> Result<Outcome<T>> {
        let (next, reward) =
            self.draw(u32::from_ne_bytes(state.try_into().unwrap()), action, random);
        state.copy_from_slice(&next.to_ne_bytes());
        Ok(Outcome::allowing(T::from_f64(reward), self.masks[next as usize]))
    }
}

//! The six problems on which the standard optimist is judged, at discount 0.95.

use std::fs;
use std::path::Path;

use surmise::agents::{Agent, ModelBased, Outlook, TERMINAL};
use surmise::{ALL_ACTIONS, Random};

use crate::experiments::{memory_for, model_settings};
use crate::read_json;
use crate::worlds::World;

/// A world, and what counts as success in it.
pub struct Problem {
    pub name: &'static str,
    /// What the standard optimist must reach when it is told the range of the rewards.
    pub target: f64,
    /// By seed, for a world that differs between runs.
    pub worlds: Vec<World>,
    pub starts: Vec<u32>,
    /// If there are any, the score is how often one is reached, and not the reward.
    pub goals: Vec<u32>,
    pub steps: u32,
}

impl Problem {
    /// The last two are read from the folder of public MDPs.
    pub fn all(folder: &Path) -> [Self; 6] {
        let plain = |name, target, worlds, starts: &[u32], steps| Self {
            name,
            target,
            worlds,
            starts: starts.into(),
            goals: Vec::new(),
            steps,
        };
        let arms = [[0.3, 0.2], [0.2, 0.3]].map(|chances| World::arms(&chances));
        [
            plain("RiverSwim", 3.0e6, vec![World::river_swim()], &[1, 2], 5000),
            plain("SixArms", 6e6, vec![World::six_arms()], &[0], 5000),
            plain("lock of 20", 4700.0, (0..20).map(World::lock).collect(), &[0], 5000),
            plain("arms", 5850.0, arms.into(), &[0], 20_000),
            Self::public("CliffWalking", folder, "cliffwalking.csv", 1400.0),
            Self::public("Taxi", folder, "taxi.csv", 1000.0),
        ]
    }

    fn public(name: &'static str, folder: &Path, file: &str, target: f64) -> Self {
        let world = World::from_csv(&fs::read_to_string(folder.join(file)).unwrap());
        let facts = read_json(folder.join("expected.json"));
        let states =
            |key: &str| serde_json::from_value(facts["models"][file][key].clone()).unwrap();
        let (starts, goals) = (states("start_states"), states("terminal_states"));
        Self { name, target, worlds: vec![world], starts, goals, steps: 20_000 }
    }

    /// The score of one run of the standard optimist.
    pub fn score(&self, is_told_the_range: bool, seed: u64) -> f64 {
        let world = &self.worlds[seed as usize % self.worlds.len()];
        let (mut settings, mut memory) = (model_settings(world, 0.95), memory_for(world));
        if !is_told_the_range {
            (settings.lowest_reward, settings.highest_reward) = (f32::NEG_INFINITY, f32::INFINITY);
        }
        let mut agent = ModelBased::new(&settings, &mut memory).unwrap();
        agent.set_outlook(Outlook::standard()).unwrap();
        let (mut random, mut state, mut earned, mut reached) =
            (Random::new(!seed), TERMINAL, 0.0, 0.0);
        for _ in 0..self.steps {
            if state == TERMINAL {
                state = self.starts[random.below(self.starts.len() as u32) as usize];
            }
            let action = agent.act(state, ALL_ACTIONS).unwrap().action;
            let (next, reward) = world.draw(state, action, &mut random);
            let next = if self.goals.contains(&next) { TERMINAL } else { next };
            agent.observe(state, action, reward as f32, next, ALL_ACTIONS).unwrap();
            (state, earned, reached) =
                (next, earned + reward, reached + f64::from(next == TERMINAL));
        }
        if self.goals.is_empty() { earned } else { reached }
    }
}

//! The experiments on agents. Tests run them small, and benchmarks in full.

use surmise::agents::{
    Agent, Axis, E3, E3Settings, Features, Linear, LinearSettings, ModelBased, ModelSettings,
    Outlook, PhasedQ, PhasedSettings, QLearning, QSettings, Rate, tile_code,
};
use surmise::{ALL_ACTIONS, Random, UNLIMITED, Word};

use crate::worlds::World;

/// A tabular agent and its settings.
#[derive(Clone, Copy, Debug)]
pub enum Learner {
    Q(Rate),
    Model(Outlook),
    E3 { known: u32, anytime: bool, mixing_time: u32, target: Option<f32> },
}

pub fn model_settings(world: &World, discount: f32) -> ModelSettings {
    let successors = world.pairs.iter().map(Vec::len).max().unwrap() as u32;
    let mut settings = ModelSettings::new(world.states, world.actions, successors, discount);
    let (lowest, highest) = world.reward_range();
    (settings.lowest_reward, settings.highest_reward) = (lowest as f32, highest as f32);
    settings
}

/// More than any agent needs for this world.
pub fn memory_for(world: &World) -> Vec<Word> {
    let (states, successors) = (world.states as usize, model_settings(world, 0.0).successors);
    let words = E3::<f32>::memory_words(states, world.actions as usize, successors as usize);
    vec![0; words + E3::<f32>::mixing_words(states)]
}

impl Learner {
    pub const fn e3(known: u32) -> Self {
        Self::E3 { known, anytime: false, mixing_time: 0, target: None }
    }

    pub const fn optimist(known: u32, bonus: f32) -> Self {
        Self::Model(Outlook::Optimistic { known, bonus })
    }

    pub fn build<'a>(
        self,
        world: &World,
        discount: f32,
        seed: u64,
        memory: &'a mut [Word],
    ) -> Box<dyn Agent + 'a> {
        let mut model = model_settings(world, discount);
        model.seed = seed;
        match self {
            Self::Q(rate) => {
                let mut settings = QSettings::new(world.states, world.actions, discount);
                settings.seed = seed;
                let mut agent = QLearning::new(&settings, memory).unwrap();
                agent.set_rate(rate).unwrap();
                Box::new(agent)
            }
            Self::Model(outlook) => {
                let mut agent = ModelBased::new(&model, memory).unwrap();
                agent.set_outlook(outlook).unwrap();
                Box::new(agent)
            }
            Self::E3 { known, anytime, mixing_time, target } => {
                let mut settings = E3Settings::new(model);
                (settings.known, settings.anytime) = (known, anytime);
                (settings.mixing_time, settings.target) = (mixing_time, target);
                Box::new(E3::new(&settings, memory).unwrap())
            }
        }
    }

    /// The total reward of one run at discount 0.95.
    pub fn total_reward(self, world: &World, mut start: u32, steps: u32, seed: u64) -> f64 {
        let mut memory = memory_for(world);
        let mut agent = self.build(world, 0.95, seed, &mut memory);
        live(agent.as_mut(), world, &mut start, steps, &mut Random::new(!seed))
    }
}

/// Lets an agent act and learn, and returns its total reward.
pub fn live(
    agent: &mut dyn Agent,
    world: &World,
    state: &mut u32,
    steps: u32,
    random: &mut Random,
) -> f64 {
    let mut total = 0.0;
    for _ in 0..steps {
        let action = agent.act(*state, world.masks[*state as usize]).unwrap().action;
        let (next, reward) = world.draw(*state, action, random);
        agent.observe(*state, action, reward as f32, next, world.masks[next as usize]).unwrap();
        (*state, total) = (next, total + reward);
    }
    total
}

/// Shows an agent so many samples of every allowed pair, in rounds.
pub fn show_samples(agent: &mut dyn Agent, world: &World, samples: u32, random: &mut Random) {
    for state in (0..samples).flat_map(|_| 0..world.states) {
        for action in world.allowed(state) {
            let (next, reward) = world.draw(state, action, random);
            agent.observe(state, action, reward as f32, next, world.masks[next as usize]).unwrap();
        }
    }
}

/// The largest error of any allowed pair's value.
pub fn largest_error(world: &World, exact: &[Vec<f64>], value: impl Fn(u32, u32) -> f32) -> f64 {
    let pairs = (0..world.states).flat_map(|s| world.allowed(s).map(move |a| (s, a)));
    pairs
        .map(|(s, a)| (f64::from(value(s, a)) - exact[s as usize][a as usize]).abs())
        .fold(0.0, f64::max)
}

/// A way to learn from samples of every pair.
#[derive(Clone, Copy, Debug)]
pub enum Sampling {
    Q(Rate),
    Phased,
    Indirect,
}

impl Sampling {
    /// The largest error in Q at discount 0.9, after so many samples of each pair.
    pub fn error(self, world: &World, exact: &[Vec<f64>], samples: u32, seed: u64) -> f64 {
        let (mut memory, mut random) = (memory_for(world), Random::new(seed));
        match self {
            Self::Q(rate) => {
                let mut agent = Learner::Q(rate).build(world, 0.9, seed, &mut memory);
                show_samples(agent.as_mut(), world, samples, &mut random);
                largest_error(world, exact, |s, a| agent.value(s, a).unwrap())
            }
            Self::Phased => {
                let mut settings = PhasedSettings::<f32>::new(world.states, world.actions, 0.9);
                (settings.samples, settings.seed) = (samples / settings.phases, seed);
                let mut agent = PhasedQ::new(&settings, &world.masks, &mut memory).unwrap();
                agent.run(&mut &*world, UNLIMITED).unwrap();
                largest_error(world, exact, |s, a| agent.value(s, a).unwrap())
            }
            Self::Indirect => {
                let mut settings = model_settings(world, 0.9);
                settings.budget = 3 * settings.actions * (settings.successors + 1);
                let mut agent = ModelBased::new(&settings, &mut memory).unwrap();
                show_samples(&mut agent, world, samples, &mut random);
                agent.run(UNLIMITED).unwrap();
                largest_error(world, exact, |s, a| agent.value(s, a).unwrap())
            }
        }
    }
}

/// Eight tilings of 9 × 9: with three actions, 7,776 bytes of weights.
pub const CAR_FEATURES: u32 = 8 * 9 * 9;

/// Settings for [`mountain_car`]. Weights of 0 are optimistic, so no random actions are needed.
pub fn car_settings() -> LinearSettings {
    let mut settings = LinearSettings::new(CAR_FEATURES, 3, 128, 1.0);
    settings.epsilon = 0.0;
    settings
}

/// The steps in each episode of Sutton and Barto's Mountain Car.
pub fn mountain_car(agent: &mut Linear, episodes: usize, random: &mut Random) -> Vec<u32> {
    let tiles = |point: [f32; 2]| {
        let (axes, mut indices) = ([Axis::new(-1.2, 0.5, 8), Axis::new(-0.07, 0.07, 8)], [0; 8]);
        tile_code(&axes, &point, CAR_FEATURES, &mut indices).unwrap();
        indices
    };
    let mut episode = |_| {
        let (mut position, mut speed) = (-0.6 + 0.2 * random.uniform::<f32>(), 0.0_f32);
        let mut now = tiles([position, speed]);
        let mut action = agent.act(&Features::binary(&now), ALL_ACTIONS).unwrap().action;
        for steps in 1..5000 {
            speed += 0.001 * (action as f32 - 1.0) - 0.0025 * (3.0 * position).cos();
            speed = speed.clamp(-0.07, 0.07);
            position += speed;
            if position >= 0.5 {
                agent.observe_end(&Features::binary(&now), action, -1.0).unwrap();
                return steps;
            } else if position < -1.2 {
                (position, speed) = (-1.2, 0.0);
            }
            let next = tiles([position, speed]);
            let (from, to) = (Features::binary(&now), Features::binary(&next));
            let next_action = agent.act(&to, ALL_ACTIONS).unwrap().action;
            agent.observe(&from, action, -1.0, &to, ALL_ACTIONS, next_action).unwrap();
            (now, action) = (next, next_action);
        }
        agent.time_out();
        5000
    };
    (0..episodes).map(&mut episode).collect()
}

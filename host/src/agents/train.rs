//! Independent runs of an agent, and their learning curve.

use rayon::prelude::*;
use surmise::agents::{
    Agent, E3, E3Settings, ModelBased, ModelSettings, Outlook, PhasedQ, PhasedSettings, QLearning,
    QSettings, Rate, TERMINAL,
};
use surmise::{Random, Real, UNLIMITED};

use super::environment::{Simulation, allocate, check_flag};
use super::{Environment, integer};
use crate::Result;
use crate::math::square;
use crate::stored::snapshot_bytes;
use crate::watch::checkpoint;

/// The points on a learning curve.
const CURVE_POINTS: u64 = 100;
/// The core's limit.
pub const MOST_SUCCESSORS: u32 = 2048;
/// The most tries that can be asked for, whatever the number of states.
const MOST_KNOWN: u32 = 2047;

/// An agent, with its own settings.
#[derive(Clone, Copy, Debug)]
pub enum Learner {
    Q {
        epsilon: f64,
        softmax: Option<f64>,
        rate: Rate<f64>,
        initial_value: f64,
    },
    /// Spends as many simulator calls as there are steps, and then only acts.
    Phased,
    Model {
        epsilon: f64,
    },
    Optimistic {
        known: u32,
        bonus: f64,
    },
    E3 {
        known: u32,
        anytime: bool,
        mixing_time: u32,
        target: Option<f64>,
    },
}

pub struct TrainOptions {
    pub learner: Learner,
    pub discount: f64,
    pub steps: u64,
    pub runs: u32,
    pub seed: u64,
    /// Each episode starts in one of these, at random.
    pub starts: Vec<u32>,
    /// An episode times out after so many steps.
    pub episode_steps: Option<u64>,
}

/// Means over the runs.
pub struct Training {
    pub mean_total_reward: f64,
    /// `None` with one run.
    pub standard_error: Option<f64>,
    /// A step, and the mean reward since the previous point.
    pub curve: Vec<(f64, f64)>,
}

impl TrainOptions {
    fn check(&self, environment: &Environment) -> Result<()> {
        let may_be_one = matches!(self.learner, Learner::Q { .. } | Learner::Phased);
        check_flag((0.0..=1.0).contains(&self.discount), "discount", "from 0 to 1")?;
        let is_below_one = (self.discount as f32) < 1.0;
        check_flag(may_be_one || is_below_one, "discount", "below 1 for this agent")?;
        check_flag(self.steps > 0, "steps", "at least 1")?;
        check_flag((1..=1_000_000).contains(&self.runs), "runs", "from 1 to 1,000,000")?;
        check_flag(self.episode_steps != Some(0), "episode-steps", "at least 1")?;
        if let Learner::Q { epsilon, .. } | Learner::Model { epsilon } = self.learner {
            check_flag((0.0..=1.0).contains(&epsilon), "random-actions", "from 0 to 1")?;
        }
        if let Learner::Optimistic { known, .. } | Learner::E3 { known, .. } = self.learner {
            let most = (u32::MAX / 4 / environment.states()).clamp(MOST_KNOWN, 500_000);
            check_flag((1..=most).contains(&known), "known", &format!("from 1 to {most}"))?;
        }
        match self.learner {
            Learner::Q { softmax, initial_value, .. } => {
                check_flag(softmax.is_none_or(|t| t > 0.0 && t.is_finite()), "softmax", "above 0")?;
                check_flag(initial_value.is_finite(), "initial-value", "a finite number")
            }
            Learner::Optimistic { bonus, .. } => {
                check_flag((0.0..=1000.0).contains(&bonus), "bonus", "from 0 to 1,000")
            }
            Learner::E3 { mixing_time, target, .. } => {
                let is_valid = mixing_time != 1 && mixing_time <= 1 << 16;
                check_flag(is_valid, "mixing-time", "from 2 to 65,536")?;
                check_flag(target.is_none_or(f64::is_finite), "target", "a finite number")
            }
            _ => Ok(()),
        }
    }

    /// One for each run.
    fn seeds(&self) -> impl Iterator<Item = u64> {
        let mut random = Random::new(self.seed);
        std::iter::repeat_with(move || u64::from(random.bits()) << 32 | u64::from(random.bits()))
    }

    /// The step that ends each stretch of the curve.
    fn stretch_ends(&self) -> impl Iterator<Item = u64> {
        let points = self.steps.min(CURVE_POINTS);
        (1..=points).map(move |point| {
            (u128::from(self.steps) * u128::from(point) / u128::from(points)) as u64
        })
    }
}

/// Trains in parallel, and calls `progress` after each run. The result does not depend on threads.
pub fn train<T: Real>(
    environment: &Environment,
    options: &TrainOptions,
    progress: &(dyn Fn() + Sync),
) -> Result<Training> {
    options.check(environment)?;
    let seeds: Vec<_> = options.seeds().take(options.runs as usize).collect();
    let one = |&seed: &u64| {
        let run = Run { environment, options, seed };
        run.with_agent::<T, _>(|mut actor| run.live(&mut actor)).inspect(|_| progress())
    };
    let runs: Vec<Vec<f64>> = seeds.par_iter().map(one).collect::<Result<_>>()?;

    let count = f64::from(options.runs);
    let totals: Vec<f64> = runs.iter().map(|run| run.iter().sum()).collect();
    let mean = totals.iter().sum::<f64>() / count;
    let squares: f64 = totals.iter().map(|total| square(total - mean)).sum();
    let (mut curve, mut start) = (Vec::new(), 0);
    for (stretch, end) in options.stretch_ends().enumerate() {
        let reward: f64 = runs.iter().map(|run| run[stretch]).sum();
        curve.push((end as f64, reward / count / (end - start) as f64));
        start = end;
    }
    Ok(Training {
        mean_total_reward: mean,
        standard_error: (options.runs > 1).then(|| (squares / (count * (count - 1.0))).sqrt()),
        curve,
    })
}

/// The snapshot of the first run's agent at its end. With `in_integers`, a Q-learner's table goes
/// into the agent for chips with no FPU.
pub fn snapshot(
    environment: &Environment,
    options: &TrainOptions,
    tag: u32,
    in_integers: bool,
) -> Result<Vec<u8>> {
    options.check(environment)?;
    let run = Run { environment, options, seed: options.seeds().next().unwrap_or(0) };
    run.with_agent::<f32, _>(|mut actor| {
        run.live(&mut actor)?;
        match &actor {
            Actor::Q(agent) if in_integers => {
                integer::snapshot(agent, environment, options.discount, tag)
            }
            Actor::Q(agent) => snapshot_bytes(agent, tag),
            Actor::Model(agent) => snapshot_bytes(agent, tag),
            Actor::E3(agent) => snapshot_bytes(agent, tag),
            Actor::Phased(agent) => snapshot_bytes(agent, tag),
        }
    })
}

struct Run<'a> {
    environment: &'a Environment<'a>,
    options: &'a TrainOptions,
    seed: u64,
}

/// An agent of any kind.
enum Actor<'a, T: Real> {
    Q(QLearning<'a, T>),
    Model(ModelBased<'a, T>),
    E3(E3<'a, T>),
    Phased(PhasedQ<'a, T>),
}

impl<T: Real> Actor<'_, T> {
    /// The agent, if it learns from steps; or else the one that has learned already.
    fn learner(&mut self) -> std::result::Result<&mut dyn Agent<T>, &PhasedQ<'_, T>> {
        match self {
            Self::Q(agent) => Ok(agent),
            Self::Model(agent) => Ok(agent),
            Self::E3(agent) => Ok(agent),
            Self::Phased(agent) => Err(agent),
        }
    }
}

impl Run<'_> {
    /// Makes the agent, and lends it to `then`.
    fn with_agent<T: Real, R>(&self, then: impl FnOnce(Actor<T>) -> Result<R>) -> Result<R> {
        let (states, actions) = (self.environment.states(), self.environment.actions);
        let successors = self.environment.successors.min(MOST_SUCCESSORS);
        let discount = T::from_f64(self.options.discount);
        let mut model = ModelSettings::new(states, actions, successors, discount);
        model.lowest_reward = T::from_f64(self.environment.lowest_reward);
        model.highest_reward = T::from_f64(self.environment.highest_reward);
        model.seed = self.seed;
        let [states, actions, successors] = [states, actions, successors].map(|n| n as usize);
        let model_memory = || allocate(ModelBased::<T>::memory_words(states, actions, successors));
        match self.options.learner {
            Learner::Q { epsilon, softmax, rate, initial_value } => {
                let mut settings = QSettings::new(model.states, model.actions, discount);
                (settings.epsilon, settings.seed) = (T::from_f64(epsilon), self.seed);
                settings.initial_value = T::from_f64(initial_value);
                let mut memory = allocate(QLearning::<T>::memory_words(states, actions))?;
                let mut agent = QLearning::new(&settings, &mut memory)?;
                let is_valid = agent.set_rate(narrow(rate)).is_ok();
                check_flag(is_valid, "rate", "in (0, 1], or a power in (0.5, 1]")?;
                softmax
                    .map_or(Ok(()), |temperature| agent.set_softmax(T::from_f64(temperature)))?;
                then(Actor::Q(agent))
            }
            Learner::Phased => {
                let mut settings = PhasedSettings::new(model.states, model.actions, discount);
                let rounds = self.options.steps / self.environment.pairs() as u64;
                let rounds = rounds.clamp(1, u32::MAX.into()) as u32;
                settings.phases = settings.phases.min(rounds);
                (settings.samples, settings.seed) = (rounds / settings.phases, self.seed);
                let masks: Vec<_> =
                    (0..model.states).map(|state| self.environment.mask(state)).collect();
                let mut memory = allocate(PhasedQ::<T>::memory_words(states, actions))?;
                let mut agent = PhasedQ::new(&settings, &masks, &mut memory)?;
                agent
                    .run(&mut Simulation { environment: self.environment, calls: 0 }, UNLIMITED)?;
                then(Actor::Phased(agent))
            }
            Learner::Model { epsilon } => {
                model.epsilon = T::from_f64(epsilon);
                then(Actor::Model(ModelBased::new(&model, &mut model_memory()?)?))
            }
            Learner::Optimistic { known, bonus } => {
                let mut memory = model_memory()?;
                let mut agent = ModelBased::new(&model, &mut memory)?;
                agent.set_outlook(Outlook::Optimistic { known, bonus: T::from_f64(bonus) })?;
                then(Actor::Model(agent))
            }
            Learner::E3 { known, anytime, mixing_time, target } => {
                let mut settings = E3Settings::new(model);
                (settings.known, settings.anytime) = (known, anytime);
                (settings.mixing_time, settings.target) = (mixing_time, target.map(T::from_f64));
                let words = E3::<T>::memory_words(states, actions, successors);
                let mut memory = allocate(words + E3::<T>::mixing_words(states))?;
                then(Actor::E3(E3::new(&settings, &mut memory)?))
            }
        }
    }

    /// The reward in each stretch of the curve.
    fn live<T: Real>(&self, actor: &mut Actor<T>) -> Result<Vec<f64>> {
        let (environment, starts) = (self.environment, &self.options.starts);
        let mut random = Random::new(!self.seed);
        let (mut state, mut age, mut step) = (TERMINAL, 0, 0);
        let mut stretch = |end: u64| {
            let mut total = 0.0;
            while step < end {
                checkpoint();
                if state == TERMINAL || Some(age) == self.options.episode_steps {
                    (state, age) = (starts[random.below(starts.len() as u32) as usize], 0);
                }
                let action = match actor.learner() {
                    Ok(agent) => agent.act(state, environment.mask(state))?.action,
                    Err(agent) => agent.act(state, environment.mask(state))?.action,
                };
                let transition = environment.draw(state, action, &mut random);
                let allowed = environment.mask(transition.next);
                let next = if allowed == 0 { TERMINAL } else { transition.next };
                if let Ok(agent) = actor.learner() {
                    agent.observe(state, action, T::from_f64(transition.reward), next, allowed)?;
                }
                (state, age, step, total) = (next, age + 1, step + 1, total + transition.reward);
            }
            Ok(total)
        };
        self.options.stretch_ends().map(&mut stretch).collect()
    }
}

fn narrow<T: Real>(rate: Rate<f64>) -> Rate<T> {
    match rate {
        Rate::Polynomial(power) => Rate::Polynomial(T::from_f64(power)),
        Rate::Constant(rate) => Rate::Constant(T::from_f64(rate)),
        Rate::Harmonic => Rate::Harmonic,
        _ => Rate::RescaledLinear,
    }
}

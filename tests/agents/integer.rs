//! Q-learning in integers, against exact values and against the agent in floats.

use surmise::agents::{
    Agent, Fallback, IntegerQ, IntegerQSettings, QLearning, QSettings, Rate, TERMINAL,
};
use surmise::snapshot::{Snapshot, Store};
use surmise::{ALL_ACTIONS, Error, Progress, Random, Reason, Result};
use surmise_testing::data;
use surmise_testing::exploration::Problem;
use surmise_testing::worlds::World;

use crate::{load, memory, q_learner, saved};

const ONE: i32 = 1 << 16;

fn q16(number: f64) -> i32 {
    (number * f64::from(ONE)).round() as i32
}

fn settings(states: u32, actions: u32, discount: f64, rewards: [f64; 2]) -> IntegerQSettings {
    IntegerQSettings::new(states, actions, q16(discount) as u32, rewards.map(q16))
}

pub fn learner(states: u32, actions: u32, discount: f64, rewards: [f64; 2]) -> IntegerQ<'static> {
    IntegerQ::new(&settings(states, actions, discount, rewards), memory()).unwrap()
}

fn value(agent: &IntegerQ, state: u32, action: u32) -> f64 {
    agent.value(state, action).unwrap() as f64 / f64::from(ONE)
}

/// Takes so many steps from state 0.
pub fn live(agent: &mut IntegerQ, world: &World, steps: u32, seed: u64) -> Result<()> {
    let (mut random, mut state) = (Random::new(seed), 0);
    (0..steps).try_for_each(|_| {
        let action = agent.act(state, ALL_ACTIONS)?.action;
        let (next, reward) = world.draw(state, action, &mut random);
        agent.observe(std::mem::replace(&mut state, next), action, q16(reward), next, ALL_ACTIONS)
    })
}

/// An agent in either arithmetic, with the default settings at discount 0.95.
enum Either<'a> {
    Float(QLearning<'a>),
    Integer(IntegerQ<'a>),
}

impl<'a> Either<'a> {
    fn new(is_integer: bool, world: &World, seed: u64, memory: &'a mut [u64]) -> Self {
        let mut float = QSettings::new(world.states, world.actions, 0.95);
        let mut integer = settings(world.states, world.actions, 0.95, world.reward_range().into());
        (float.seed, integer.seed) = (seed, seed);
        match is_integer {
            true => Self::Integer(IntegerQ::new(&integer, memory).unwrap()),
            false => Self::Float(QLearning::new(&float, memory).unwrap()),
        }
    }

    fn act(&mut self, state: u32) -> u32 {
        match self {
            Self::Float(agent) => agent.act(state, ALL_ACTIONS).unwrap().action,
            Self::Integer(agent) => agent.act(state, ALL_ACTIONS).unwrap().action,
        }
    }

    fn observe(&mut self, state: u32, action: u32, (next, reward): (u32, f64)) {
        match self {
            Self::Float(agent) => agent.observe(state, action, reward as f32, next, ALL_ACTIONS),
            Self::Integer(agent) => agent.observe(state, action, q16(reward), next, ALL_ACTIONS),
        }
        .unwrap();
    }

    fn value(&self, state: u32, action: u32) -> f64 {
        match self {
            Self::Float(agent) => agent.value(state, action).unwrap().into(),
            Self::Integer(agent) => value(agent, state, action),
        }
    }
}

/// The means over so many seeds, in floats and in integers.
fn means(name: &str, seeds: u64, measure: impl Fn(bool, u64) -> f64) -> [f64; 2] {
    let mean = |is_integer| (0..seeds).map(|seed| measure(is_integer, seed)).sum::<f64>();
    let [float, integer] = [false, true].map(|is_integer| mean(is_integer) / seeds as f64);
    println!("{name}: {float:.4} in floats, {integer:.4} in integers");
    [float, integer]
}

#[test]
fn it_earns_as_much_as_the_agent_in_floats() {
    for problem in Problem::all(&data!("mdp")) {
        let [float, integer] = means(problem.name, 100, |is_integer, seed| {
            let (world, mut memory) =
                (&problem.worlds[seed as usize % problem.worlds.len()], [0; 3003]);
            let mut agent = Either::new(is_integer, world, seed, &mut memory);
            let (mut random, mut state, mut score) = (Random::new(!seed), TERMINAL, 0.0);
            for _ in 0..problem.steps {
                if state == TERMINAL {
                    state = problem.starts[random.below(problem.starts.len() as u32) as usize];
                }
                let action = agent.act(state);
                let (next, reward) = world.draw(state, action, &mut random);
                let next = if problem.goals.contains(&next) { TERMINAL } else { next };
                agent.observe(std::mem::replace(&mut state, next), action, (next, reward));
                score += if problem.goals.is_empty() { reward } else { (next == TERMINAL).into() };
            }
            score
        });
        assert!(integer > 0.95 * float, "{}: {integer} against {float}", problem.name);
    }
}

#[test]
fn its_values_are_as_near_the_optimum() {
    for samples in [100, 1000, 10_000] {
        let [float, integer] = means(&format!("{samples} samples"), 10, |is_integer, seed| {
            let (world, mut random) = (World::random(20, 4, 5, seed), Random::new(seed));
            let mut agent = Either::new(is_integer, &world, seed, memory());
            let pairs = || (0..80).map(|pair| (pair / 4, pair % 4));
            for (state, action) in (0..samples).flat_map(|_| pairs()) {
                agent.observe(state, action, world.draw(state, action, &mut random));
            }
            let optimum = world.optimum(0.95);
            let error = |(s, a)| (agent.value(s, a) - optimum[s as usize][a as usize]).abs();
            pairs().map(error).fold(0.0, f64::max)
        });
        assert!(integer < 1.25 * float, "{samples}: {integer} against {float}");
    }
}

/// The tests have overflow checks on, and a value that wrapped would also leave its range.
#[test]
fn nothing_wraps_and_a_refusal_changes_nothing() {
    const REWARDS: [i32; 9] = [i32::MIN, -9_999_999, -ONE, -1, 0, 1, 77, 8191 * ONE, i32::MAX];
    const DISCOUNTS: [u32; 7] = [0, 1, 32_768, 62_259, 65_534, 65_535, 65_536];
    let (mut memory, mut diverged) = ([0; 200], 0);
    for seed in 0..1500 {
        let mut random = Random::new(seed);
        let mut pick = |count: usize| random.below(count as u32) as usize;
        let mut rewards = [REWARDS[pick(9)], REWARDS[pick(9)]];
        rewards.sort();
        let (discount, actions) = (DISCOUNTS[pick(7)], [1, 2, 4, 5, 40][pick(5)]);
        let mut settings = IntegerQSettings::new(2, actions, discount, rewards);
        settings.initial_value_q16 = [0, 0, -5, 1 << 47][pick(4)];
        let mut agent = IntegerQ::new(&settings, &mut memory).unwrap();
        agent
            .set_rate([Rate::RescaledLinear, Rate::Constant(65_536), Rate::Constant(1)][pick(3)])
            .unwrap();
        // Values start at the ends of their range, some of them after as many visits as there can be.
        let horizon =
            65_536_f64 / f64::from(65_536 - discount).max(16.0 * f64::from(discount / 65_536));
        let ends = rewards.map(|reward| (f64::from(reward) * horizon) as i64);
        let all = [ends[0], ends[1], 0, settings.initial_value_q16];
        let (lowest, highest) = (*all.iter().min().unwrap(), *all.iter().max().unwrap());
        let slack = 1 + (lowest.abs().max(highest) >> 11);
        agent.set_value(0, 0, ends[pick(2)], u32::MAX - 3).unwrap();
        agent.set_value(1, 0, ends[pick(2)], 1).unwrap();
        for step in 0..300 {
            let (state, allowed) = (pick(2) as u32, 1 | random_mask(seed + step));
            let action = agent.act(state, allowed).unwrap().action;
            assert!(action < actions && allowed >> action.min(31) & 1 == 1, "{seed}");
            let reward = if step % 50 == 0 { REWARDS[pick(9)] } else { rewards[pick(2)] };
            let before = (step % 50 < 2).then(|| saved(&agent));
            let outcome = agent.observe(state, action, reward, [0, 1, TERMINAL][pick(3)], allowed);
            let is_stated = (rewards[0]..=rewards[1]).contains(&reward);
            match outcome {
                Ok(()) => assert!(is_stated, "{seed}"),
                Err(Error::Diverged) if discount == 65_536 => diverged += 1,
                Err(error) => assert!(error == Error::BadArgument && !is_stated, "{seed}: {error}"),
            }
            assert!(outcome.is_ok() || before.is_none_or(|before| before == saved(&agent)));
            let slack = if discount == 65_536 { slack << 8 } else { slack };
            let value = agent.value(state, action).unwrap();
            assert!((lowest - slack..=highest + slack).contains(&value), "{seed}: {value}");
        }
    }
    assert!(diverged > 0);
}

fn random_mask(seed: u64) -> u32 {
    Random::new(seed).bits()
}

/// Action 0 pays 1 on 99% of tries, and action 1 always pays 0.985.
#[test]
fn small_steps_are_kept_in_old_age_even_beside_a_huge_penalty() {
    // With the wider range, the table's unit is 0.001, and a step is a 65,536th of its error.
    for (lowest, tolerance) in [(0.0, 0.005), (-30_000.0, 0.03)] {
        let (mut agent, mut random) = (learner(1, 2, 0.95, [lowest, 1.0]), Random::new(0));
        for _ in 0..10_000_000 {
            agent.observe(0, 0, ONE * i32::from(random.below(100) > 0), 0, 3).unwrap();
            agent.observe(0, 1, q16(0.985), 0, 3).unwrap();
        }
        let [better, worse] = [0, 1].map(|action| value(&agent, 0, action));
        assert!((better - 19.8).abs() < tolerance && better > worse, "{better}, {worse}");
    }
}

#[test]
fn a_reward_below_the_tables_unit_adds_up_over_a_long_horizon() {
    // The table's unit is 1/32, and the discount 1 − 1/1,024.
    for (reward, largest, tolerance) in
        [(1.0, 1.0, 0.002), (0.01, 30_000.0, 0.05), (-0.01, 30_000.0, 0.05)]
    {
        let mut agent = learner(1, 1, 1.0 - 1.0 / 1024.0, [-largest, largest]);
        (0..3_000_000).for_each(|_| agent.observe(0, 0, q16(reward), 0, 1).unwrap());
        let share = value(&agent, 0, 0) / (1024.0 * reward);
        assert!((share - 1.0).abs() < tolerance, "{reward}: {share}");
    }
}

#[test]
fn it_follows_a_drift_once_the_visits_have_stopped_counting() {
    let mut agent = learner(1, 1, 0.5, [0.0, 1.0]);
    agent.set_value(0, 0, 0, u32::MAX).unwrap();
    (0..65_536).for_each(|_| agent.observe(0, 0, ONE, TERMINAL, 0).unwrap());
    assert!((value(&agent, 0, 0) - (1.0 - (-1f64).exp())).abs() < 1e-4);
    assert_eq!(agent.visits(0, 0), Ok(u32::MAX));
}

/// All rewards are costs, so an action that was never tried looks best.
#[test]
fn a_watcher_trusts_only_what_it_has_seen() {
    let mut agent = learner(2, 3, 0.5, [-2.0, 0.0]);
    agent.set_epsilon(0).unwrap();
    for _ in 0..2000 {
        agent.observe(0, 1, -ONE, 0, ALL_ACTIONS).unwrap();
        agent.observe(1, 0, -2 * ONE, TERMINAL, 0).unwrap();
        agent.observe(1, 2, -ONE, TERMINAL, 0).unwrap();
    }
    assert!((value(&agent, 0, 1) + 2.0).abs() < 0.002);
    assert_eq!([0, 1].map(|state| agent.act(state, ALL_ACTIONS).unwrap().action), [1, 2]);
    assert_eq!(agent.act(0, 0b100).unwrap().action, 2);
    let mut deferred =
        |state, usual| agent.act_or_defer(state, ALL_ACTIONS, &Fallback::to(usual)).unwrap();
    assert_eq!((deferred(0, 0).action, deferred(0, 0).reason), (0, Reason::Deferring));
    assert_eq!((deferred(1, 0).action, deferred(1, 0).value), (2, (-ONE).into()));
}

#[test]
fn a_frozen_agent_learns_nothing_and_keeps_to_what_it_has_tried() {
    let mut agent = learner(1, 2, 0.5, [-1.0, 1.0]);
    agent.set_epsilon(0).unwrap();
    let tried = agent.act(0, 3).unwrap().action;
    agent.observe(0, tried, -ONE, TERMINAL, 0).unwrap();
    assert_ne!(agent.act(0, 3).unwrap().action, tried);
    agent.set_epsilon(65_536).unwrap();
    agent.freeze(true);
    let before = saved(&agent);
    for _ in 0..50 {
        assert_eq!(agent.act(0, 3).unwrap().action, tried);
        agent.observe(0, 1 - tried, ONE, 0, 3).unwrap();
    }
    assert_eq!(agent.observe(0, 0, 2 * ONE, 0, 3), Err(Error::BadArgument));
    assert_eq!(saved(&agent), before);
}

#[test]
fn a_state_is_worth_the_mean_over_its_masks() {
    let (mut agent, mut random) = (learner(2, 2, 1.0, [0.0, 1.0]), Random::new(0));
    agent.observe(1, 0, 0, TERMINAL, 0).and(agent.observe(1, 1, ONE, TERMINAL, 0)).unwrap();
    for _ in 0..1_000_000 {
        agent.observe(0, 0, 0, 1, if random.below(10) == 0 { 3 } else { 1 }).unwrap();
    }
    assert!((value(&agent, 0, 0) - 0.1).abs() < 0.01);
}

/// Each run of three ticks, by what was explored in each, is as common as if they were independent.
#[test]
fn exploring_is_even_and_has_no_pattern() {
    for (actions, allowed, epsilon) in [(4, 0b1101, 0.1), (4, 0b1111, 0.5), (9, 0b1_0001_0010, 0.5)]
    {
        let mut agent = learner(1, actions, 0.5, [0.0, 1.0]);
        agent.set_epsilon(q16(epsilon) as u32).unwrap();
        let outcome = |_| match agent.act(0, allowed).unwrap() {
            decision if decision.reason == Reason::Exploring => 1 + decision.action as usize,
            _ => 0,
        };
        let (outcomes, mut counts): (Vec<_>, _) =
            ((0..900_000).map(outcome).collect(), [0.0; 1000]);
        outcomes.chunks(3).for_each(|run| counts[100 * run[0] + 10 * run[1] + run[2]] += 1.0);
        let chance = |outcome: usize| match outcome {
            0 => 1.0 - epsilon,
            _ => {
                f64::from(allowed >> (outcome - 1) & 1) * epsilon / f64::from(allowed.count_ones())
            }
        };
        for (run, count) in counts.into_iter().enumerate() {
            let expected = 300_000.0 * chance(run / 100) * chance(run / 10 % 10) * chance(run % 10);
            assert!(
                (count - expected).abs() <= 4.5 * expected.sqrt(),
                "{run}: {count}, {expected}"
            );
        }
    }
}

#[test]
fn it_explores_with_the_callers_generator() {
    let actions = |seed| {
        let mut agent = learner(1, 4, 0.5, [0.0, 1.0]).with_generator(Random::new(seed));
        Vec::from_iter((0..200).map(|_| agent.act(0, ALL_ACTIONS).unwrap().action))
    };
    assert!(actions(1) == actions(1) && actions(1) != actions(2));
}

#[test]
fn a_snapshot_is_converted_to_another_range_and_refused_at_another_discount() {
    let mut agent = learner(1, 2, 0.5, [-100.0, 1.0]);
    agent
        .set_value(0, 0, q16(1.25).into(), 7)
        .and(agent.set_value(0, 1, q16(-150.0).into(), 9))
        .unwrap();
    let bytes = saved(&agent);
    for (lowest, expected) in [(-30_000.0, -150.0..=-150.0), (-1.0, -4.0..=-2.0)] {
        let mut other = learner(1, 2, 0.5, [lowest, 1.0]);
        load(&mut other, &bytes).unwrap();
        assert!(value(&other, 0, 0) == 1.25 && expected.contains(&value(&other, 0, 1)));
        assert_eq!(other.visits(0, 1), Ok(9));
    }
    assert_eq!(load(&mut learner(1, 2, 0.6, [-100.0, 1.0]), &bytes), Err(Error::WrongModel));
    assert_eq!(load(&mut q_learner(1, 2, 0.5), &bytes), Err(Error::WrongKind));
}

/// Each pair's value is kept equal to its visits, so a record from two ticks would show.
#[test]
fn a_save_while_learning_splits_no_pair() {
    let (mut agent, mut chunk, mut tick) = (learner(6, 2, 0.5, [0.0, 1.0]), [0; 3], 0);
    let slot = vec![0; agent.snapshot_bytes()];
    let mut store = Store::new([slot.clone(), slot], 0, &mut chunk).unwrap();
    while store.save(&agent).unwrap() == Progress::Pending {
        tick += 1;
        (0..12).for_each(|pair| agent.set_value(pair / 2, pair % 2, tick.into(), tick).unwrap());
    }
    store.load(&mut agent).unwrap();
    let visits = Vec::from_iter((0..12).map(|pair| agent.visits(pair / 2, pair % 2).unwrap()));
    assert!(visits[0] < visits[11]);
    assert!(
        (0..12).all(|pair| agent.value(pair / 2, pair % 2) == Ok(visits[pair as usize].into()))
    );
}

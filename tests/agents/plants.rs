//! Agents that count, on plants with many successors, varying masks, any rewards, and drift.

use surmise::agents::{Agent, E3, E3Settings, ModelSettings, TERMINAL};
use surmise::{ALL_ACTIONS, Error, Progress, Random, Reason, UNLIMITED};
use surmise_testing::assert_near;
use surmise_testing::experiments::{live, show_samples};
use surmise_testing::worlds::World;

use crate::{e3, model_based, optimist, q_learner, saved};

#[test]
fn slots_go_to_the_likeliest_successors_whatever_came_first() {
    // At discount 1/2, state 0 is worth the share of its samples that are in a slot and lead to a
    // state that pays 2. The likeliest do, and some rare ones and all the early ones do not.
    for (slots, seed) in
        [1, 2, 3, 5].into_iter().flat_map(|slots| [(slots, 0), (slots, 1), (slots, 2)])
    {
        let mut agent = model_based(&ModelSettings::new(40, 1, slots, 0.5));
        let mut random = Random::new(seed);
        for state in 1..40 {
            agent.observe(state, 0, if state <= slots { 2.0 } else { 0.0 }, TERMINAL, 0).unwrap();
        }
        for early in 0..300 * slots {
            agent.observe(0, 0, 0.0, 30 + early % slots, 1).unwrap();
        }
        for step in 0..800_000 {
            let next = if random.below(10) == 0 { 10 + random.below(20) } else { 1 + step % slots };
            agent.observe(0, 0, 0.0, next, 1).unwrap();
        }
        let value = agent.value(0, 0).unwrap();
        assert!((0.88..0.9).contains(&value), "{slots} slots, seed {seed}: {value}");
    }
}

#[test]
fn a_state_is_worth_the_mean_over_its_masks() {
    let mut random = Random::new(3);
    // Eight masks are told apart, however the actions are packed. Any more are sampled.
    for (actions, masks) in [(2, 3), (4, 8), (6, 8), (9, 8), (12, 8), (40, 8), (5, 20)] {
        let tolerance = if masks <= 8 { 2e-3 } else { 0.15 };
        let every = u32::MAX >> (32 - actions.min(32));
        let masks: Vec<u32> =
            (0..masks).map(|_| (random.bits() & random.bits() & every).max(1)).collect();
        let best = |mask: u32| if mask >> 31 == 1 { actions - 1 } else { mask.ilog2() };
        let pay = |action: u32| action as f32 / actions as f32;
        let settings = ModelSettings::new(2, actions, 1, 0.5);
        for agent in [&mut optimist(&settings) as &mut dyn Agent, &mut e3(&settings)] {
            let mut total = 0.0;
            for _ in 0..20_000 {
                let mask = masks[random.below(masks.len() as u32) as usize];
                agent.observe(0, 0, 0.0, 1, mask).unwrap();
                let action = agent.act(1, mask).unwrap().action;
                agent.observe(1, action, pay(action), TERMINAL, 0).unwrap();
                total += f64::from(pay(best(mask)));
            }
            agent.freeze(true);
            assert_near(2.0 * agent.value(0, 0).unwrap(), total / 20_000.0, tolerance, actions);
        }
    }
}

#[test]
fn with_no_stated_range_any_scale_or_offset_of_rewards_is_learned() {
    for (scale, offset) in
        [(1.0, 0.0), (1e-4, 0.0), (1e6, 0.0), (1.0, -50.0), (1.0, 100.0), (5.0, -5.0)]
    {
        let world = World::arms(&[0.2, 0.3, 0.1]).paying(|reward| scale * reward + offset);
        let regret = |seed| {
            let mut agent = optimist(&ModelSettings::new(1, 3, 1, 0.95));
            let earned = live(&mut agent, &world, &mut 0, 20_000, &mut Random::new(seed));
            0.3 - (earned / 20_000.0 - offset) / scale
        };
        let mean = (0..10).map(regret).sum::<f64>() / 10.0;
        assert!(mean < 0.01, "times {scale}, plus {offset}: {mean}");
    }
    let mut agent = optimist(&ModelSettings::new(1, 3, 1, 0.95));
    assert_eq!(agent.observe(0, 0, 1e30, 0, 1), Err(Error::NotFinite));
}

#[test]
fn forgetting_follows_a_plant_that_drifts() {
    // The action that was worse, and so is no longer tried, becomes the better.
    let world = |second: f64| {
        World::new(1, 2, move |_, action| vec![(0, 1.0, [0.5, second][action as usize])])
    };
    let settings = ModelSettings::new(1, 2, 1, 0.9);
    for visits in [0, 1500] {
        let (mut bold, mut e3, mut cautious) =
            (optimist(&settings), e3(&settings), model_based(&settings));
        bold.set_forgetting(visits).and(cautious.set_forgetting(visits)).unwrap();
        e3.set_forgetting(visits).unwrap();
        for (index, agent) in (0..).zip([&mut bold as &mut dyn Agent, &mut e3, &mut cautious]) {
            let mut random = Random::new(0);
            live(agent, &world(0.25), &mut 0, 100_000, &mut random);
            live(agent, &world(0.75), &mut 0, 5000, &mut random);
            let earned = live(agent, &world(0.75), &mut 0, 5000, &mut random) / 5000.0;
            assert_eq!(earned > 0.72, visits > 0, "agent {index} remembering {visits}: {earned}");
        }
    }
    assert_eq!(optimist(&settings).set_forgetting(3), Err(Error::BadArgument));
}

#[test]
fn forgetting_keeps_the_mean_of_a_rare_chance() {
    let mut agent = model_based(&ModelSettings::new(2, 1, 2, 0.5));
    agent.set_forgetting(64).and(agent.observe(1, 0, 2.0, TERMINAL, 0)).unwrap();
    let (mut random, mut total) = (Random::new(0), 0.0);
    for _ in 0..500_000 {
        agent.observe(0, 0, 0.0, if random.below(100) == 0 { 1 } else { TERMINAL }, 1).unwrap();
        total += f64::from(agent.value(0, 0).unwrap());
    }
    assert_near(total / 500_000.0, 0.01, 1e-3, "the chance");
}

#[test]
fn exploration_can_be_changed_after_init() {
    let world = World::arms(&[0.0, 1.0]);
    let exploring = |agent: &mut dyn Agent| {
        show_samples(agent, &world, 50, &mut Random::new(0));
        let reasons = (0..1000).map(|_| agent.act(0, ALL_ACTIONS).unwrap().reason);
        reasons.filter(|&reason| reason != Reason::Exploiting).count()
    };
    let settings = ModelSettings::new(1, 2, 1, 0.9);
    let (mut q, mut cautious, mut e3) =
        (q_learner(1, 2, 0.9), model_based(&settings), e3(&settings));
    q.set_softmax(1.0).unwrap();
    for (epsilon, known, expected) in [(0.0, 8, 0), (1.0, 200, 1000)] {
        q.set_epsilon(epsilon).and(cautious.set_epsilon(epsilon)).and(e3.set_known(known)).unwrap();
        let agents: [&mut dyn Agent; 3] = [&mut q, &mut cautious, &mut e3];
        assert_eq!(agents.map(exploring), [expected; 3]);
    }
    assert_eq!([q.set_epsilon(1.5), e3.set_known(0)], [Err(Error::BadArgument); 2]);
}

#[test]
fn slicing_a_backup_of_many_actions_and_slots_changes_no_bit() {
    let world = World::random(150, 3, 200, 1);
    let planned = |budget, mixing_time| {
        let mut settings = E3Settings::new(ModelSettings::new(150, 3, 150, 0.5));
        settings.mixing_time = mixing_time;
        let mut memory = vec![0; 40_000];
        let mut agent = E3::new(&settings, &mut memory).unwrap();
        show_samples(&mut agent, &world, 200, &mut Random::new(0));
        while agent.run(budget).unwrap() == Progress::Pending {}
        saved(&agent)
    };
    for mixing_time in [0, 4] {
        let whole = planned(UNLIMITED, mixing_time);
        assert!([0, 300].iter().all(|&budget| planned(budget, mixing_time) == whole));
    }
}

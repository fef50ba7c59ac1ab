//! What every tabular agent promises, and what each adds.

use surmise::agents::{
    Agent, E3, E3Settings, Fallback, ModelBased, ModelSettings, Outlook, PhasedQ, PhasedSettings,
    QLearning, QSettings, Rate, TERMINAL,
};
use surmise::mdp::{Mdp, Solver};
use surmise::snapshot::Snapshot;
use surmise::{ALL_ACTIONS, Error, Progress, Random, Reason, UNLIMITED};
use surmise_testing::experiments::{
    Learner, largest_error, live, memory_for, model_settings, show_samples,
};
use surmise_testing::worlds::World;
use surmise_testing::{assert_all_near, assert_near};

use crate::{e3, model_based, q_learner, saved};

const LEARNERS: [Learner; 6] = [
    Learner::Q(Rate::RescaledLinear),
    Learner::Model(Outlook::Cautious),
    Learner::optimist(200, 0.0),
    Learner::optimist(1, 0.3),
    Learner::e3(200),
    Learner::E3 { known: 200, anytime: false, mixing_time: 20, target: None },
];

/// A world in which each state's best action is forbidden.
fn masked_world(seed: u64) -> World {
    let mut world = World::random(6, 3, 4, seed);
    let q = world.optimum(0.8);
    for state in 0..6 {
        let best = (0..3).find(|&a| q[state as usize][a] == world.best(&q, state)).unwrap();
        world.masks[state as usize] = 0b111 ^ 1 << best;
    }
    world
}

#[test]
fn permanent_masks_give_the_restricted_optimum() {
    for seed in 0..4 {
        let world = masked_world(seed);
        let (exact, mut memory) = (world.optimum(0.8), memory_for(&world));
        for learner in &LEARNERS[..5] {
            let mut agent = learner.build(&world, 0.8, seed, &mut memory);
            let mut random = Random::new(!seed);
            for episode in 0..30_000 {
                live(agent.as_mut(), &world, &mut (episode % 6), 4, &mut random);
            }
            let decision = agent.act(0, world.masks[0]).unwrap();
            assert_ne!(decision.reason, Reason::Wandering);
            agent.freeze(true);
            for state in 0..6 {
                let decision = agent.act(state, world.masks[state as usize]).unwrap();
                let (best, what) =
                    (world.best(&exact, state), format!("{learner:?}, {seed}, {state}"));
                assert_near(exact[state as usize][decision.action as usize], best, 0.01, &what);
                assert_near(decision.value, best, 0.04, &what);
            }
        }
        let mut settings = PhasedSettings::new(6, 3, 0.8);
        settings.samples = 2000;
        let mut agent = PhasedQ::new(&settings, &world.masks, &mut memory).unwrap();
        while agent.run(&mut &world, 997).unwrap() == Progress::Pending {}
        assert!(largest_error(&world, &exact, |s, a| agent.value(s, a).unwrap()) < 0.04);
        assert!(world.allowed(0).any(|action| action == agent.act(0, ALL_ACTIONS).unwrap().action));
    }
}

#[test]
fn no_mask_is_ever_broken() {
    let (world, mut random) = (World::random(5, 40, 2, 1), Random::new(1));
    let mut memory = memory_for(&world);
    let mut check = |agent: &mut dyn Agent| {
        let (mut state, mut allowed) = (0, ALL_ACTIONS);
        for _ in 0..3000 {
            let action = agent.act(state, allowed).unwrap().action;
            assert!(action < 40 && allowed >> action.min(31) & 1 == 1);
            let (next, reward) = world.draw(state, action, &mut random);
            allowed = random.bits() & random.bits() & random.bits() | 1 << random.below(32);
            agent.observe(state, action, reward as f32, next, allowed).unwrap();
            state = next;
        }
    };
    for learner in LEARNERS {
        check(learner.build(&world, 0.9, 0, &mut memory).as_mut());
    }
    let mut softmax = q_learner(5, 40, 0.9);
    softmax.set_softmax(0.01).unwrap();
    check(&mut softmax);
}

fn refusals_change_nothing(agent: &mut (impl Agent + Snapshot), world: &World) {
    live(agent, world, &mut 0, 200, &mut Random::new(1));
    let (before, all) = (saved(agent), ALL_ACTIONS);
    for reward in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        assert_eq!(agent.observe(0, 0, reward, 1, 1), Err(Error::NotFinite));
    }
    for (state, action, next) in [(6, 0, 0), (0, 2, 0), (0, 0, 6), (TERMINAL, 0, 0)] {
        assert_eq!(agent.observe(state, action, 0.0, next, all), Err(Error::OutOfRange));
    }
    for empty in [0, 0b100] {
        assert_eq!(agent.observe(0, 0, 0.0, 1, empty), Err(Error::NoAction));
        assert_eq!(agent.act(0, empty), Err(Error::NoAction));
    }
    assert_eq!(agent.act(6, all), Err(Error::OutOfRange));
    assert_eq!(agent.act_or_defer(0, 1, &Fallback::new(1, 0, 0.0)), Err(Error::BadArgument));
    assert_eq!(agent.act_or_defer(0, 1, &Fallback::new(0, 0, f32::NAN)), Err(Error::BadArgument));
    assert_eq!(saved(agent), before);

    agent.freeze(true);
    live(agent, world, &mut 0, 200, &mut Random::new(2));
    assert_eq!(saved(agent), before);
}

#[test]
fn refused_calls_and_frozen_agents_change_nothing() {
    let world = World::river_swim();
    let model = model_settings(&world, 0.9);
    refusals_change_nothing(&mut q_learner(6, 2, 0.9), &world);
    refusals_change_nothing(&mut model_based(&model), &world);
    let mut agent = e3(&model);
    assert_eq!(agent.observe(0, 0, 10_001.0, 0, 1), Err(Error::BadArgument));
    refusals_change_nothing(&mut agent, &world);
}

#[test]
fn the_existing_controller_is_overruled_only_on_evidence() {
    let world = World::new(1, 2, |_, action| vec![(0, 1.0, 0.5 * f64::from(action))]);
    let mut memory = memory_for(&world);
    for learner in [LEARNERS[0], LEARNERS[1], Learner::e3(5)] {
        let mut agent = learner.build(&world, 0.0, 0, &mut memory);
        show_samples(agent.as_mut(), &world, 100, &mut Random::new(0));
        agent.freeze(true);
        let mut choose = |min_visits, margin| {
            let d = agent.act_or_defer(0, 3, &Fallback::new(0, min_visits, margin)).unwrap();
            (d.action, d.reason, d.value, d.visits)
        };
        assert_eq!(choose(100, 0.5), (1, Reason::Exploiting, 0.5, 100));
        assert_eq!(choose(101, 0.0), (0, Reason::Deferring, 0.0, 100));
        assert_eq!(choose(0, 0.6), (0, Reason::Deferring, 0.0, 100));
    }
}

#[test]
fn an_end_stops_the_bootstrap_and_a_time_out_does_not() {
    let world = World::new(2, 1, |_, _| vec![(0, 1.0, 1.0)]);
    let mut memory = memory_for(&world);
    for learner in [Learner::Q(Rate::Constant(1.0)), LEARNERS[1], Learner::e3(1)] {
        let mut agent = learner.build(&world, 0.5, 0, &mut memory);
        agent.observe(1, 0, 1.0, TERMINAL, 0).unwrap();
        agent.observe(0, 0, 1.0, 1, 1).unwrap();
        assert_eq!([agent.value(1, 0), agent.value(0, 0)], [Ok(1.0), Ok(1.5)], "{learner:?}");
    }
}

#[test]
fn a_warm_start_begins_at_the_solved_values_and_planning_keeps_them() {
    // State 2 is terminal. V(1) = 1 and V(0) = 0.5 + 0.5·(V(0)/4 + V(1)/2), which is 6/7.
    let mut mdp = Mdp::<3, 2, 4>::new(3, 2, 0.5).unwrap();
    mdp.add(0, 1, 0.5, &[0, 1, 2], &[0.25, 0.5, 0.25]).unwrap();
    mdp.add(1, 0, 1.0, &[2], &[1.0]).unwrap();
    let (mut solver_memory, world) = ([0; 16], World::new(3, 2, |_, _| vec![(0, 0.0, 1.0); 3]));
    let mut solver = Solver::new(mdp.view().unwrap(), &mut solver_memory).unwrap();
    let mut memory = memory_for(&World::river_swim());
    let refusal = LEARNERS[0].build(&world, 0.5, 0, &mut memory).warm_start(&solver, 400);
    assert_eq!(refusal, Err(Error::NotReady));
    solver.run(UNLIMITED).unwrap();
    for learner in [LEARNERS[0], LEARNERS[1], LEARNERS[2], LEARNERS[4]] {
        let mut agent = learner.build(&world, 0.5, 0, &mut memory);
        agent.warm_start(&solver, 400).unwrap();
        for _ in 0..20 {
            assert_near(agent.value(0, 1).unwrap(), 6.0 / 7.0, 1e-5, format!("{learner:?}"));
            agent.observe(1, 0, 1.0, TERMINAL, 0).unwrap();
        }
        assert_eq!([agent.visits(0, 1), agent.visits(0, 0)], [Ok(400), Ok(0)]);
        drop(agent);
        let refusal =
            learner.build(&World::river_swim(), 0.5, 0, &mut memory).warm_start(&solver, 1);
        assert_eq!(refusal, Err(Error::WrongModel));
    }
}

#[test]
fn each_rate_follows_its_formula() {
    type Formula = fn(f64) -> f64;
    let rates: [(Rate<f64>, Formula); 4] = [
        (Rate::RescaledLinear, |n| 1.0 / (1.0 + 0.1 * (n - 1.0))),
        (Rate::Harmonic, |n| 1.0 / n),
        (Rate::Polynomial(0.7), |n| n.powf(-0.7)),
        (Rate::Constant(0.25), |_| 0.25),
    ];
    for (rate, formula) in rates {
        let (mut settings, mut memory, mut expected) = (QSettings::new(1, 1, 0.9), [0; 8], 7.0);
        settings.initial_value = 7.0;
        let mut agent = QLearning::new(&settings, &mut memory).unwrap();
        agent.set_rate(rate).unwrap();
        for n in (1..30).map(f64::from) {
            agent.observe(0, 0, n.sin(), 0, 1).unwrap();
            expected += formula(n) * (n.sin() + 0.9 * expected - expected);
        }
        assert_near(agent.value(0, 0).unwrap(), expected, 1e-12, format!("{rate:?}"));
    }
}

#[test]
fn random_actions_come_with_the_stated_chances() {
    let (mut settings, mut memory) = (QSettings::new(1, 4, 0.9), [0; 8]);
    settings.epsilon = 0.3;
    let mut agent = QLearning::new(&settings, &mut memory).unwrap();
    for (action, weight) in (0..).zip([1.0_f32, 100.0, 2.0, 5.0]) {
        agent.set_value(0, action, 2.0 * weight.ln(), 1).unwrap();
    }
    let check = |agent: &mut QLearning, expected: [f64; 4]| {
        let mut shares = [0.0; 4];
        (0..100_000).for_each(|_| shares[agent.act(0, 0b1101).unwrap().action as usize] += 1e-5);
        assert_all_near(&shares, &expected, 0.006);
    };
    check(&mut agent, [0.1, 0.0, 0.1, 0.8]);
    agent.set_softmax(2.0).unwrap();
    check(&mut agent, [0.125, 0.0, 0.25, 0.625]);
}

#[test]
fn counts_give_the_exact_answer_for_their_frequencies_and_for_other_rewards() {
    let mut world = World::inventory();
    let (mut settings, mut memory) = (ModelSettings::new(21, 3, 7, 0.9), [0; 800]);
    settings.lowest_reward = -1.0;
    let other: Vec<f64> = (0..63).map(|pair| f64::from(pair % 5) - 2.0).collect();
    let mut agent = ModelBased::new(&settings, &mut memory).unwrap();
    for (pair, branches) in (0..).zip(&world.pairs) {
        branches.iter().for_each(|b| agent.observe(pair / 3, pair % 3, b.2, b.0, 7).unwrap());
    }
    let check = |agent: &mut ModelBased<f64>, world: &World| {
        while agent.run(50).unwrap() == Progress::Pending {}
        for (pair, &exact) in (0..).zip(world.optimum(0.9).iter().flatten()) {
            assert_near(agent.value(pair / 3, pair % 3).unwrap(), exact, 1e-9, pair);
        }
    };
    let observed = world.clone();
    check(&mut agent, &observed);
    world.pairs.iter_mut().zip(&other).for_each(|(pair, &r)| pair.iter_mut().for_each(|b| b.2 = r));
    agent.set_rewards(Some(&other)).unwrap();
    check(&mut agent, &world);
    agent.set_rewards(None).unwrap();
    check(&mut agent, &observed);
}

#[test]
fn too_few_slots_are_reported_and_bracket_the_answer() {
    let world = World::random(12, 2, 6, 3);
    let solve = |successors, outlook| {
        let (mut settings, mut memory) = (model_settings(&world, 0.9), memory_for(&world));
        settings.successors = successors;
        let mut agent = ModelBased::new(&settings, &mut memory).unwrap();
        show_samples(&mut agent, &world, 200, &mut Random::new(5));
        agent.set_outlook(outlook).unwrap();
        agent.run(UNLIMITED).unwrap();
        (agent.value(0, 0).unwrap(), agent.overflowed())
    };
    let (whole, none) = solve(6, Outlook::Cautious);
    let (low, some) = solve(3, Outlook::Cautious);
    let (high, _) = solve(3, Outlook::Optimistic { known: 1, bonus: 0.0 });
    assert!(none == 0 && some > 0);
    assert!(low < whole && whole < high && high - low < 0.3 * whole, "{low}, {whole}, {high}");
}

#[test]
fn e3_says_what_it_is_doing() {
    let lock = World::lock(1);
    let moods = |mixing_time, target| {
        let (mut memory, mut state, mut moods) = (memory_for(&lock), 0, Vec::new());
        let learner = Learner::E3 { known: 1, anytime: false, mixing_time, target };
        let mut agent = learner.build(&lock, 0.95, 0, &mut memory);
        let mut last = agent.act(0, 3).unwrap();
        for _ in 0..1500 {
            last = agent.act(state, 3).unwrap();
            moods.extend((!moods.contains(&last.reason)).then_some(last.reason));
            live(agent.as_mut(), &lock, &mut state, 1, &mut Random::new(0));
        }
        (moods, last.value)
    };
    use Reason::*;
    let (seen, value) = moods(0, None);
    assert_eq!(seen, [Wandering, Exploring, Exploiting]);
    assert_near(value, 20.0, 1e-4, "return");
    assert_eq!(moods(50, Some(2.0)), (vec![Wandering, Exploring, TargetUnreachable], 1.0));
    // Starting again for ever earns 0.2, which is enough here.
    assert_eq!(moods(0, Some(0.1)).0.last(), Some(&Exploiting));
    assert!(moods(0, Some(0.1)).1 < 1.0);
}

#[test]
fn ten_million_steps_overflow_no_counter() {
    let world = World::new(1, 1, |_, _| vec![(0, 1.0, 1.0)]);
    let mut memory = [0; 64];
    let mut settings = E3Settings::new(ModelSettings::new(2, 1, 2, 0.5));
    (settings.anytime, settings.model.budget) = (true, 18);
    let mut agent = E3::new(&settings, &mut memory).unwrap();
    for step in 0..10_000_000 {
        let next = if step % 4 == 0 { TERMINAL } else { 0 };
        agent.observe(0, 0, (step % 2) as f32, next, 1).unwrap();
    }
    assert!((1 << 19..1 << 20).contains(&agent.visits(0, 0).unwrap()));
    assert_near(agent.value(0, 0).unwrap(), 0.5 / (1.0 - 0.5 * 0.75), 1e-3, "value");

    let mut agent = QLearning::new(&QSettings::new(1, 1, 0.5), &mut memory).unwrap();
    agent.set_value(0, 0, 0.0, u32::MAX - 5_000_000).unwrap();
    live(&mut agent, &world, &mut 0, 10_000_000, &mut Random::new(0));
    assert_eq!(agent.visits(0, 0), Ok(u32::MAX));
    assert_near(agent.value(0, 0).unwrap(), 2.0, 0.01, "value");
}

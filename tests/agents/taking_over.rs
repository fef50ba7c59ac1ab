//! Shadowing, deferring, freezing, and plans that other settings would make stale.

use surmise::agents::{
    Agent, Fallback, Features, Linear, LinearSettings, ModelSettings, Outlook, QLearning,
    QSettings, Rate, TERMINAL, Target,
};
use surmise::mdp::{Mdp, Solver};
use surmise::{ALL_ACTIONS, Error, Random, Reason, UNLIMITED};
use surmise_testing::assert_near;
use surmise_testing::experiments::{Learner, live, memory_for, model_settings, show_samples};
use surmise_testing::worlds::World;

use crate::{e3, load, memory, model_based, saved};

const Q: Learner = Learner::Q(Rate::RescaledLinear);
const CAUTIOUS: Learner = Learner::Model(Outlook::Cautious);
const LEARNERS: [Learner; 4] = [Q, CAUTIOUS, Learner::optimist(1, 0.1), Learner::e3(8)];

/// A world of costs, whose masks say which two of four actions a controller ever takes.
fn watched_world(seed: u64) -> World {
    let mut world = World::random(6, 4, 4, seed).paying(|reward| reward - 2.0);
    world.masks = (0..6).map(|state| 0b0011 << (state % 3)).collect();
    world
}

/// Shows an agent the controller's steps, and tells it that every action is allowed.
fn shadow(agent: &mut dyn Agent, world: &World, is_asked: bool) {
    let mut random = Random::new(1);
    for state in (0..20_000).flat_map(|_| 0..world.states) {
        for action in world.allowed(state) {
            if is_asked {
                agent.act(state, ALL_ACTIONS).unwrap();
            }
            let (next, reward) = world.draw(state, action, &mut random);
            agent.observe(state, action, reward as f32, next, ALL_ACTIONS).unwrap();
        }
    }
}

#[test]
fn after_shadowing_a_frozen_agent_has_the_optimum_over_what_it_has_seen() {
    for (seed, is_asked) in [(0, false), (1, true)] {
        let world = watched_world(seed);
        let (exact, mut memory) = (world.optimum(0.8), memory_for(&world));
        for learner in LEARNERS {
            let mut agent = learner.build(&world, 0.8, seed, &mut memory);
            shadow(agent.as_mut(), &world, is_asked);
            agent.freeze(true);
            for state in 0..6 {
                let (decision, best) =
                    (agent.act(state, ALL_ACTIONS).unwrap(), world.best(&exact, state));
                let what = format!("{learner:?}, {state}");
                assert!(world.allowed(state).any(|action| action == decision.action), "{what}");
                assert_near(exact[state as usize][decision.action as usize], best, 0.002, &what);
                assert_near(decision.value, best, 0.005, &what);
            }
        }
    }
}

#[test]
fn put_in_charge_it_takes_an_unseen_action_only_at_random() {
    let world = watched_world(2);
    let mut memory = memory_for(&world);
    for (learner, is_asked) in [(Q, false), (Q, true), (CAUTIOUS, false)] {
        let mut agent = learner.build(&world, 0.8, 0, &mut memory);
        shadow(agent.as_mut(), &world, is_asked);
        let decisions: Vec<_> = (0..600).map(|i| agent.act(i % 6, ALL_ACTIONS).unwrap()).collect();
        let unseen: Vec<_> = decisions.iter().filter(|decision| decision.visits == 0).collect();
        assert!((10..60).contains(&unseen.len()), "{learner:?}");
        assert!(unseen.iter().all(|decision| decision.reason == Reason::Exploring));
    }
}

#[test]
fn an_agent_in_charge_still_tries_everything_though_it_is_sometimes_overruled() {
    let (world, mut random) = (World::lock(1), Random::new(0));
    let mut settings = QSettings::new(20, 2, 0.95);
    (settings.initial_value, settings.epsilon) = (20.0, 0.0);
    let (mut agent, mut state) = (QLearning::new(&settings, memory()).unwrap(), 0);
    for _ in 0..100 {
        live(&mut agent, &world, &mut state, 200, &mut random);
        let other = agent.act(state, 3).unwrap().action ^ 1;
        let (next, reward) = world.draw(state, other, &mut random);
        agent.observe(state, other, reward as f32, next, 3).unwrap();
        state = next;
    }
    assert!((0..40).all(|pair| agent.visits(pair / 2, pair % 2).unwrap() > 0));
}

#[test]
fn a_linear_agent_keeps_to_what_it_has_seen_with_these_features() {
    // Neighbouring states share a feature. The controller's action is 0 below 5, and 1 from there.
    let (features, usual) = (|state: u32| [state, state + 1], |state: u32| u32::from(state >= 5));
    for target in [Target::Sarsa, Target::QLearning] {
        let mut settings = LinearSettings::new(12, 3, 20, 0.9_f32);
        settings.target = target;
        let mut agent = Linear::new(&settings, memory()).unwrap();
        for (state, next) in (0..20_000).map(|step| (step % 10, (step + 1) % 10)) {
            let (from, to) = (features(state), features(next));
            let (from, to) = (Features::binary(&from), Features::binary(&to));
            agent.observe(&from, usual(state), -1.0, &to, ALL_ACTIONS, usual(next)).unwrap();
        }
        // An action that costs nothing leaves its weights at 0, and has still been seen.
        agent.observe_end(&Features::binary(&[11]), 2, 0.0).unwrap();
        agent.observe_end(&Features::binary(&[11]), 1, -1.0).unwrap();
        agent.freeze(true);
        assert_eq!(agent.act(&Features::binary(&[11]), ALL_ACTIONS).unwrap().action, 2);
        for state in 0..10 {
            let (indices, fallback) = (features(state), Fallback::to(usual(state)));
            let now = Features::binary(&indices);
            let decision = agent.act(&now, ALL_ACTIONS).unwrap();
            assert_eq!(decision.action, usual(state));
            assert_near(decision.value, -10.0, 1e-3, state);
            let deferred = agent.act_or_defer(&now, ALL_ACTIONS, &fallback).unwrap();
            assert_eq!(deferred.action, usual(state));
        }
    }
}

#[test]
fn by_default_only_a_better_action_with_twenty_tries_overrules() {
    let world = World::arms(&[0.0, 0.0, 0.0, 1.0]);
    let mut memory = memory_for(&world);
    for learner in LEARNERS {
        let mut agent = learner.build(&world, 0.9, 0, &mut memory);
        for _ in 0..100 {
            agent.observe(0, 0, 0.5, TERMINAL, 0).unwrap();
            agent.observe(0, 1, 0.25, TERMINAL, 0).unwrap();
        }
        // Action 3 is never tried, and must not hide action 2.
        for tries in 0..30 {
            let expected = if tries < 20 { 0 } else { 2 };
            for _ in 0..20 {
                let decision = agent.act_or_defer(0, ALL_ACTIONS, &Fallback::to(0)).unwrap();
                assert_eq!(decision.action, expected, "{learner:?}, {tries}");
            }
            agent.observe(0, 2, 0.75, TERMINAL, 0).unwrap();
        }
    }
}

/// Action 0 pays 0.1 and starts again. Action 1 moves on, and at the end pays 1 for ever.
fn chain(states: u32) -> World {
    World::new(states, 2, |state, action| match action {
        0 => vec![(0, 1.0, 0.1)],
        _ => vec![((state + 1).min(states - 1), 1.0, f64::from(state == states - 1))],
    })
}

/// Acts until the agent is ready, and returns the refusals before that.
fn waits_for_the_optimum(agent: &mut dyn Agent, world: &World, discount: f64) -> usize {
    agent.freeze(true);
    let refusals = (0..100_000).take_while(|_| agent.act(0, 3) == Err(Error::NotReady)).count();
    let exact = world.optimum(discount);
    for state in 0..world.states {
        let (decision, best) = (agent.act(state, 3).unwrap(), world.best(&exact, state));
        assert_eq!(exact[state as usize][decision.action as usize], best, "{discount}, {state}");
        assert_near(decision.value, best, 1e-3, state);
    }
    refusals
}

#[test]
fn a_load_at_another_discount_never_acts_on_the_old_plan() {
    let world = chain(40);
    let settings = |discount| model_settings(&world, discount);
    let (mut first, mut first_e3) = (model_based(&settings(0.5)), e3(&settings(0.5)));
    show_samples(&mut first, &world, 10, &mut Random::new(0));
    show_samples(&mut first_e3, &world, 10, &mut Random::new(0));
    for (discount, is_ready_at_once) in [(0.95, true), (0.9995, false)] {
        let (mut agent, mut e3) = (model_based(&settings(discount)), e3(&settings(discount)));
        load(&mut agent, &saved(&first)).and(load(&mut e3, &saved(&first_e3))).unwrap();
        for agent in [&mut agent as &mut dyn Agent, &mut e3] {
            let deferred = agent.act_or_defer(0, 3, &Fallback::new(0, 1, 0.0)).unwrap();
            assert_eq!(deferred.reason == Reason::Exploiting, is_ready_at_once);
            let refusals = waits_for_the_optimum(agent, &world, discount.into());
            assert_eq!(refusals == 0, is_ready_at_once);
        }
    }
}

#[test]
fn other_rewards_are_never_acted_on_with_the_old_plan() {
    let (world, mut homely) = (chain(40), chain(40).paying(|_| 0.0));
    homely.pairs[0][0].2 = 1.0;
    homely.pairs.iter_mut().skip(1).step_by(2).for_each(|onwards| onwards[0].2 = -1.0);
    let table: Vec<f32> = homely.pairs.iter().map(|pair| pair[0].2 as f32).collect();
    let mut agent = model_based(&model_settings(&world, 0.95));
    show_samples(&mut agent, &world, 10, &mut Random::new(0));
    agent.set_rewards(Some(table.leak())).unwrap();
    assert!(waits_for_the_optimum(&mut agent, &homely, 0.95) > 0);

    let mut plain = model_based(&model_settings(&world, 0.95));
    load(&mut plain, &saved(&agent)).unwrap();
    waits_for_the_optimum(&mut plain, &world, 0.95);
}

#[test]
fn a_warm_start_keeps_the_solved_policy_or_is_refused() {
    // Running hard pays a little more, but may wreck the machine, in one of two ways.
    for (risk, loss, successors, is_kept) in [
        (4e-3, 0.0, 3, true),
        (5e-4, 0.0, 3, true),
        (2e-5, -100.0, 3, true),
        (2e-5, -20.0, 3, true),
        (4e-3, 0.0, 1, true),
        (1e-7, -1e5, 3, false),
    ] {
        let mut mdp = Mdp::<3, 4, 6>::new(3, 2, 0.95).unwrap();
        mdp.add(0, 0, 0.5, &[0], &[1.0]).unwrap();
        mdp.add(0, 1, 0.52, &[1, 2, 0], &[risk / 2.0, risk / 2.0, 1.0 - risk]).unwrap();
        (1..3).for_each(|wreck| mdp.add(wreck, 0, loss, &[wreck], &[1.0]).unwrap());
        let mut solver = Solver::new(mdp.view().unwrap(), memory()).unwrap();
        solver.run(UNLIMITED).unwrap();
        for visits in [1, 100] {
            let mut agent = model_based(&ModelSettings::new(3, 2, successors, 0.95));
            let (before, outcome) = (saved(&agent), agent.warm_start(&solver, visits));
            if !is_kept {
                assert_eq!((outcome, saved(&agent)), (Err(Error::Full), before));
                continue;
            }
            outcome.and(agent.run(UNLIMITED)).unwrap();
            agent.freeze(true);
            let decision = agent.act(0, 3).unwrap();
            assert_eq!(Ok(decision.action), solver.action(0), "{risk}");
            assert_eq!(decision.visits, visits, "{risk}");
        }
    }
}

#[test]
fn steps_after_a_warm_start_weigh_as_its_visits_say() {
    let mut mdp = Mdp::<2, 1, 2>::new(2, 1, 0.5).unwrap();
    mdp.add(0, 0, 1.0, &[0, 1], &[0.3, 0.7]).unwrap();
    let mut solver = Solver::new(mdp.view().unwrap(), memory()).unwrap();
    solver.run(UNLIMITED).unwrap();
    let mut agent = model_based(&ModelSettings::new(2, 1, 2, 0.5));
    agent.warm_start(&solver, 5).unwrap();
    for steps in 1..3000 {
        agent.observe(0, 0, 1.0, 0, 1).and(agent.run(UNLIMITED)).unwrap();
        let staying = (1.5 + f64::from(steps)) / f64::from(5 + steps);
        assert_eq!(agent.visits(0, 0), Ok(5 + steps));
        assert_near(agent.value(0, 0).unwrap(), 1.0 / (1.0 - 0.5 * staying), 1e-4, steps);
    }
}

//! The published figures for exploration and for samples.

use surmise::agents::Rate;
use surmise::{ALL_ACTIONS, Random};
use surmise_testing::data;
use surmise_testing::experiments::{Learner, Sampling, live, memory_for};
use surmise_testing::exploration::Problem;
use surmise_testing::worlds::World;

fn mean(seeds: u64, measure: impl Fn(u64) -> f64) -> f64 {
    (0..seeds).map(measure).sum::<f64>() / seeds as f64
}

#[test]
fn directed_exploration_crosses_the_river_and_random_actions_do_not() {
    let river = World::river_swim();
    let earned = |agent: Learner| {
        mean(200, |seed| agent.total_reward(&river, 1 + seed as u32 % 2, 5000, seed))
    };
    assert!(earned(Learner::e3(16)) >= 2.9e6);
    assert!(earned(Learner::optimist(1, 0.1)) >= 3.05e6);
    assert!(earned(Learner::optimist(16, 0.0)) >= 2.9e6);
    assert!(earned(Learner::Q(Rate::RescaledLinear)) < 1e5);
}

#[test]
fn one_setting_meets_the_target_of_every_problem() {
    for problem in Problem::all(&data!("mdp")) {
        let seeds = if problem.goals.is_empty() { 100 } else { 2 };
        let [told, untold] =
            [true, false].map(|is_told| mean(seeds, |seed| problem.score(is_told, seed)));
        let name = problem.name;
        println!("{name}: {told}, {untold}");
        assert!(told >= problem.target && untold >= 0.9 * problem.target, "{name}");
    }
}

#[test]
fn a_bonus_finds_the_good_arms() {
    let arms = World::six_arms();
    assert!(mean(1000, |seed| Learner::optimist(1, 1.0).total_reward(&arms, 0, 5000, seed)) >= 8e6);
}

#[test]
fn e3_opens_the_lock_with_or_without_a_target() {
    let targeted = Learner::E3 { known: 1, anytime: false, mixing_time: 500, target: Some(0.8) };
    for agent in [Learner::e3(1), targeted] {
        assert!(mean(20, |seed| agent.total_reward(&World::lock(seed), 0, 5000, seed)) >= 4600.0);
    }
}

#[test]
fn anytime_e3_recovers_from_knowing_too_soon() {
    let river = World::river_swim();
    let end_optimal = |anytime, mixing_time| {
        let swims_up = |&seed: &u64| {
            let mut memory = memory_for(&river);
            let learner = Learner::E3 { known: 2, anytime, mixing_time, target: None };
            let mut agent = learner.build(&river, 0.95, seed, &mut memory);
            live(agent.as_mut(), &river, &mut 1, 70_000, &mut Random::new(seed));
            agent.freeze(true);
            (0..6).all(|state| agent.act(state, ALL_ACTIONS).unwrap().action == 1)
        };
        (0..20).filter(swims_up).count()
    };
    assert_eq!(end_optimal(true, 0), 20);
    assert!(end_optimal(false, 0) <= 15);
    // Two steps are too few to see the far bank, so only doubling the mixing time finds it.
    assert_eq!(end_optimal(true, 2), 20);
    assert_eq!(end_optimal(false, 2), 0);
}

#[test]
fn errors_fall_with_samples_as_in_independent_prototypes() {
    for (method, expected) in [
        (Sampling::Q(Rate::Harmonic), [4.8, 3.8]),
        (Sampling::Q(Rate::Polynomial(0.6)), [2.1, 0.22]),
        (Sampling::Q(Rate::RescaledLinear), [0.73, 0.10]),
        (Sampling::Phased, [0.53, 0.14]),
        (Sampling::Indirect, [0.069, 0.023]),
    ] {
        for (samples, expected) in [100, 1000].into_iter().zip(expected) {
            let error = mean(5, |seed| {
                let world = World::random(50, 4, 5, seed);
                method.error(&world, &world.optimum(0.9), samples, !seed)
            });
            assert!((0.3..1.3).contains(&(error / expected)), "{method:?}, {samples}: {error}");
        }
    }
}

#[test]
fn a_hundred_times_the_states_need_few_more_samples() {
    let error = |states| {
        mean(3, |seed| {
            let world = World::random(states, 4, 5, seed);
            Sampling::Indirect.error(&world, &world.optimum(0.9), 50, !seed)
        })
    };
    // Samples go as the square of the error, and ln 20,000 / ln 200 is 1.9.
    let growth = (error(5000) / error(50)).powi(2);
    assert!((1.0..4.0).contains(&growth), "{growth}");
}

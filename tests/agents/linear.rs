//! Linear agents and tile coding.

use std::collections::BTreeSet;

use surmise::agents::{Axis, Fallback, Features, Linear, LinearSettings, Target, tile_code};
use surmise::{Error, Random, Reason};
use surmise_testing::assert_near;
use surmise_testing::experiments::{CAR_FEATURES, car_settings, mountain_car};
use surmise_testing::worlds::World;

use crate::saved;

#[test]
fn sarsa_solves_mountain_car_with_8_kb_of_weights() {
    const { assert!(CAR_FEATURES * 3 * 4 <= 8192) };
    let late_steps = |seed| {
        let mut memory = [0; 1200];
        let mut agent = Linear::new(&car_settings(), &mut memory).unwrap();
        mountain_car(&mut agent, 500, &mut Random::new(seed))[400..].iter().sum::<u32>()
    };
    assert!((0..10).map(late_steps).sum::<u32>() <= 115 * 1000);
}

#[test]
fn one_feature_a_state_gives_the_textbooks_tabular_methods() {
    let world = World::random(5, 2, 3, 4);
    for target in [Target::Sarsa, Target::QLearning] {
        let (mut settings, mut memory) = (LinearSettings::new(5, 2, 10, 0.9), [0; 40]);
        (settings.target, settings.rate, settings.lambda, settings.epsilon) =
            (target, 0.25, 0.5, 0.4);
        let mut agent = Linear::new(&settings, &mut memory).unwrap();
        let (mut q, mut traces) = ([0.0_f64; 10], [0.0; 10]);
        let (mut state, mut action, mut random) = (0, 0, Random::new(0));
        for _ in 0..500 {
            let (next, reward) = world.draw(state, action, &mut random);
            let (from, to) = ([state], [next]);
            let (from, to) = (Features::binary(&from), Features::binary(&to));
            let next_action = agent.act(&to, 3).unwrap().action;
            agent.observe(&from, action, reward, &to, 3, next_action).unwrap();

            let (pair, row) = ((2 * state + action) as usize, 2 * next as usize);
            let taken = q[row + next_action as usize];
            let future = if target == Target::Sarsa { taken } else { q[row].max(q[row + 1]) };
            let error = reward + 0.9 * future - q[pair];
            traces[pair] = 1.0;
            for (value, trace) in q.iter_mut().zip(&mut traces) {
                *value += 0.25 * error * *trace;
                *trace *= if taken == future { 0.45 } else { 0.0 };
            }
            (state, action) = (next, next_action);
        }
        for (pair, expected) in (0..).zip(q) {
            let value = agent.value(&Features::sparse(&[pair / 2], &[1.0]), pair % 2).unwrap();
            assert_near(value, expected, 1e-9, format!("{target:?}"));
        }
    }
}

#[test]
fn divergence_is_reported_and_actions_stay_finite() {
    // Tsitsiklis and Van Roy's example: the value w leads to the value 2w, again and again.
    let (mut memory, from, to) = ([0; 8], Features::dense(&[1.0]), Features::dense(&[2.0]));
    let mut agent = Linear::new(&LinearSettings::new(1, 1, 1, 0.99_f32), &mut memory).unwrap();
    agent.warm_start(&from, 0, 1.0).unwrap();
    let mut outcomes = (0..1000).map(|_| agent.observe(&from, 0, 0.0, &to, 1, 0));
    assert_eq!(outcomes.find(Result::is_err), Some(Err(Error::Diverged)));
    let before = saved(&agent);
    assert_eq!(agent.observe(&from, 0, 0.0, &to, 1, 0), Err(Error::Diverged));
    assert_eq!(agent.observe_end(&from, 0, f32::NAN), Err(Error::NotFinite));
    assert_eq!(agent.observe_end(&Features::dense(&[f32::NAN]), 0, 0.0), Err(Error::NotFinite));
    assert_eq!(agent.observe_end(&Features::binary(&[1]), 0, 0.0), Err(Error::OutOfRange));
    assert_eq!(agent.observe_end(&Features::binary(&[0, 0]), 0, 0.0), Err(Error::Full));
    assert_eq!(agent.act(&from, 0), Err(Error::NoAction));
    assert_eq!(saved(&agent), before);
    assert!(agent.act(&to, 1).unwrap().value.is_finite());
}

#[test]
fn a_warm_start_sets_values_and_the_fallback_guards_them() {
    let (mut memory, state) = ([0; 8], Features::dense(&[3.0, -4.0]));
    let mut agent = Linear::new(&LinearSettings::new(2, 2, 2, 0.9_f32), &mut memory).unwrap();
    agent.warm_start(&state, 1, 25.0).unwrap();
    agent.freeze(true);
    let mut choose = |margin| agent.act_or_defer(&state, 3, &Fallback::new(0, 0, margin)).unwrap();
    assert_eq!((choose(25.0).action, choose(25.0).value), (1, 25.0));
    assert_eq!((choose(26.0).action, choose(26.0).reason), (0, Reason::Deferring));
}

#[test]
fn near_points_share_tiles_and_far_ones_do_not() {
    let axes = [Axis::new(0.0, 1.0, 100), Axis::new(-1.0, 1.0, 100)];
    for features in [8 * 101 * 101, 40_000] {
        let tiles = |point: [f32; 2]| {
            let mut indices = [0; 8];
            tile_code(&axes, &point, features, &mut indices).unwrap();
            assert!(indices.iter().all(|&index| index < features));
            BTreeSet::from(indices)
        };
        let shared = |x: f32| tiles([0.5003, 0.0]).intersection(&tiles([0.5003 + x, 0.0])).count();
        assert_eq!([0.0, 0.0025, 0.005, 0.0101].map(shared), [8, 6, 4, 0]);
        assert_eq!(tiles([7.0, 1e30]), tiles([1.0, 1.0]));
    }
    assert_eq!(tile_code(&axes, &[0.0, f32::NAN], 9, &mut [0]), Err(Error::NotFinite));
}

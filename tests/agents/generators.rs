//! Agents and planners that draw from the user's generator.

use surmise::agents::*;
use surmise::lookahead::{SparseSampling, SparseSettings, Uct, UctSettings};
use surmise::rand_core::Rng;
use surmise::{Random, UNLIMITED};
use surmise_testing::experiments::{live, model_settings};
use surmise_testing::worlds::World;

use crate::{load, memory, q_learner, saved};

/// What each object makes of the inventory problem, with this seed in its settings.
fn outcomes(seed: u64, generator: &mut dyn Rng) -> [Vec<f32>; 6] {
    let (world, actions) = (World::inventory(), 0..3);
    let twenty = |act: &mut dyn FnMut() -> u32| (0..20).map(|_| act() as f32).collect();
    let (mut q, mut model) = (QSettings::new(21, 3, 0.9_f32), model_settings(&world, 0.9));
    let (mut linear, mut phased) =
        (LinearSettings::new(1, 3, 1, 0.9_f32), PhasedSettings::new(21, 3, 0.9));
    let (mut sparse, mut uct) = (SparseSettings::new(4, 3, 0.9), UctSettings::new(4, 3, 0.9));
    [q.seed, model.seed, linear.seed, phased.seed, sparse.seed, uct.seed] = [seed; 6];
    [q.epsilon, model.epsilon, linear.epsilon] = [1.0; 3];

    let mut agent = QLearning::new(&q, memory()).unwrap().with_generator(&mut *generator);
    let q = twenty(&mut || agent.act(0, 7).unwrap().action);
    let mut agent = ModelBased::new(&model, memory()).unwrap().with_generator(&mut *generator);
    let model = twenty(&mut || agent.act(0, 7).unwrap().action);
    let mut agent = Linear::new(&linear, memory()).unwrap().with_generator(&mut *generator);
    let linear = twenty(&mut || agent.act(&Features::binary(&[0]), 7).unwrap().action);
    let mut agent = PhasedQ::new(&phased, &[], memory()).unwrap().with_generator(&mut *generator);
    agent.run(&mut &world, 1000).unwrap();
    let phased = actions.clone().map(|action| agent.value(0, action).unwrap()).collect();
    let mut tree = SparseSampling::new(&sparse, memory()).unwrap().with_generator(&mut *generator);
    tree.start(&[0; 4], 7, None).and(tree.run(&mut &world, UNLIMITED)).unwrap();
    let sparse = actions.clone().map(|action| tree.value(action).unwrap()).collect();
    let mut tree = Uct::new(&uct, memory()).unwrap().with_generator(generator);
    tree.start(&[0; 4], 7).and(tree.run(&mut &world, UNLIMITED)).unwrap();
    [q, model, linear, phased, sparse, actions.map(|action| tree.value(action).unwrap()).collect()]
}

#[test]
fn all_luck_comes_from_the_generator_and_none_from_the_seed() {
    let [first, reseeded, other] =
        [(0, 1), (5, 1), (0, 2)].map(|(seed, own)| outcomes(seed, &mut Random::new(own)));
    assert_eq!(first, reseeded);
    first.iter().zip(&other).for_each(|(first, other)| assert_ne!(first, other));
}

#[test]
fn a_snapshot_has_what_was_learned_and_nothing_of_the_generator() {
    let (river, mut generator) = (World::river_swim(), Random::new(3));
    let new = || q_learner(6, 2, 0.9);
    let (mut own, mut seeded) = (new().with_generator(&mut generator), new());
    live(&mut own, &river, &mut 0, 100, &mut Random::new(0));
    let bytes = saved(&own);
    load(&mut seeded, &bytes).and(load(&mut own, &bytes)).unwrap();
    assert_eq!((saved(&seeded), seeded.visits(0, 0)), (bytes, own.visits(0, 0)));
    // Each of the 100 ticks drew once, and the load put nothing back.
    let mut expected = Random::new(3);
    (0..100).for_each(|_| _ = expected.bits());
    assert_eq!(generator, expected);
}

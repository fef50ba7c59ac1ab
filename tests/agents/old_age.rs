//! Agents in 32 bits, after as many steps as days of running bring, against 64 bits.

use surmise::agents::{
    Agent, Features, Linear, LinearSettings, ModelBased, ModelSettings, PhasedQ, PhasedSettings,
    QLearning, QSettings, Rate, TERMINAL,
};
use surmise::lookahead::{Outcome, Simulator};
use surmise::{ALL_ACTIONS, Random, Real, Result, UNLIMITED};
use surmise_testing::assert_near;

use crate::memory;

/// 1 on 99% of tries, and otherwise 0: many small steps up, and a few large ones down.
fn reward<T: Real>(random: &mut Random) -> T {
    T::from_u32((random.below(100) > 0).into())
}

fn q_value<T: Real>(discount: f32, rate: Rate<T>, visits: u32, steps: u32) -> f64 {
    let (settings, mut random) = (QSettings::new(1, 1, T::from_f32(discount)), Random::new(0));
    let mut agent = QLearning::new(&settings, memory()).unwrap();
    agent.set_rate(rate).and(agent.set_value(0, 0, T::ZERO, visits)).unwrap();
    (0..steps).for_each(|_| agent.observe(0, 0, reward(&mut random), 0, 1).unwrap());
    agent.value(0, 0).unwrap().to_f64()
}

#[test]
fn q_learning_keeps_pace_for_a_hundred_million_steps() {
    for discount in [0.95, 0.999] {
        let wide = q_value::<f64>(discount, Rate::RescaledLinear, 0, 100_000_000);
        assert_near(wide, 0.99 / (1.0 - f64::from(discount)), 1e-3, discount);
        let narrow = q_value::<f32>(discount, Rate::RescaledLinear, 0, 100_000_000);
        assert_near(narrow, wide, 5e-5, discount);
    }
}

#[test]
fn so_does_a_small_constant_rate_once_the_visits_have_stopped_counting() {
    let wide = q_value::<f64>(0.95, Rate::Constant(1e-5), u32::MAX, 20_000_000);
    let narrow = q_value::<f32>(0.95, Rate::Constant(1e-5), u32::MAX, 20_000_000);
    assert_near(narrow, wide, 5e-5, "value");
}

#[test]
fn a_counting_agents_mean_keeps_pace_through_many_halvings() {
    fn mean<T: Real>() -> f64 {
        let mut agent = ModelBased::new(&ModelSettings::new(1, 1, 1, T::HALF), memory()).unwrap();
        let mut random = Random::new(0);
        (0..10_000_000)
            .for_each(|_| agent.observe(0, 0, reward(&mut random), TERMINAL, 0).unwrap());
        agent.value(0, 0).unwrap().to_f64()
    }
    assert_near(mean::<f32>(), mean::<f64>(), 5e-5, "mean");
}

#[test]
fn linear_weights_keep_pace_at_a_small_rate() {
    fn value<T: Real>() -> f64 {
        let mut settings = LinearSettings::new(2, 1, 2, T::from_f32(0.99));
        (settings.rate, settings.lambda) = (T::from_f32(1e-4), T::ZERO);
        let (mut agent, mut random) = (Linear::new(&settings, memory()).unwrap(), Random::new(0));
        let state = Features::binary(&[0, 1]);
        for _ in 0..10_000_000 {
            agent.observe(&state, 0, reward(&mut random), &state, ALL_ACTIONS, 0).unwrap();
        }
        agent.value(&state, 0).unwrap().to_f64()
    }
    assert_near(value::<f32>(), value::<f64>(), 1e-4, "value");
}

#[test]
fn a_phase_of_fifty_million_samples_loses_none() {
    struct Steady;
    impl Simulator<f32> for Steady {
        fn step(&mut self, _: &mut [u8], _: u32, _: &mut Random) -> Result<Outcome> {
            Ok(Outcome::terminal(0.3))
        }
    }
    let mut settings = PhasedSettings::new(1, 1, 0.5);
    (settings.samples, settings.phases) = (50_000_000, 1);
    let mut agent = PhasedQ::new(&settings, &[], memory()).unwrap();
    agent.run(&mut Steady, UNLIMITED).unwrap();
    assert_near(agent.value(0, 0).unwrap(), 0.3, 1e-6, "mean");
}

//! Sparse sampling and UCT.

use surmise::lookahead::{Outcome, Simulator, SparseSampling, SparseSettings, Uct, UctSettings};
use surmise::{ALL_ACTIONS, Error, Progress, Random, Reason, Result, UNLIMITED};
use surmise_testing::assert_near;
use surmise_testing::worlds::World;

/// A walk on a ring of any size, which counts its calls and can fail on one.
struct Ring {
    states: u64,
    calls: u64,
    failing_call: u64,
}

impl Ring {
    fn new(states: u64) -> Self {
        Self { states, calls: 0, failing_call: 0 }
    }
}

impl Simulator for Ring {
    fn step(&mut self, state: &mut [u8], action: u32, random: &mut Random) -> Result<Outcome> {
        let jump = u64::from(random.bits()) << 8 | u64::from(action);
        let next = (u64::from_ne_bytes(state.try_into().unwrap()) + jump) % self.states;
        state.copy_from_slice(&next.to_ne_bytes());
        self.calls += 1;
        if self.calls == self.failing_call {
            return Err(Error::CallbackFailed);
        }
        Ok(Outcome::new((next % 7) as f32))
    }
}

fn sparse<T: surmise::Real>(settings: &SparseSettings<T>) -> SparseSampling<'static, T> {
    let SparseSettings { state_bytes, actions, depth, .. } = *settings;
    let words = SparseSampling::<T>::memory_words(state_bytes, actions as usize, depth as usize);
    SparseSampling::new(settings, vec![0; words].leak()).unwrap()
}

fn ring_settings() -> SparseSettings {
    let mut settings = SparseSettings::new(8, 3, 0.9);
    (settings.depth, settings.width) = (3, 5);
    settings
}

#[test]
fn the_calls_are_as_predicted_whatever_the_number_of_states() {
    for states in [100, 1_000_000_000_000] {
        for (widths, rollout_steps, deepen, expected) in [
            ([5, 5, 5], 0, false, 15 + 225 + 3375),
            ([16, 4, 1], 0, false, 48 + 576 + 1728),
            ([2, 1, 1], 10, false, 6 + 18 + 54 * 11),
            ([5, 5, 5], 0, true, 15 + 240 + 3615),
        ] {
            let (mut settings, mut ring) = (ring_settings(), Ring::new(states));
            (settings.rollout_steps, settings.deepen) = (rollout_steps, deepen);
            let mut planner = sparse(&settings);
            (0..).zip(widths).for_each(|(level, width)| planner.set_width(level, width).unwrap());
            planner.start(&[0; 8], ALL_ACTIONS, None).unwrap();
            assert_eq!(planner.run(&mut ring, UNLIMITED), Ok(Progress::Done));
            assert_eq!((ring.calls, planner.calls()), (expected, expected));
        }
    }
}

#[test]
fn in_a_certain_world_both_planners_find_the_exact_values() {
    for seed in 0..10 {
        let mut world = World::random(9, 3, 1, seed);
        (0..9).for_each(|state| world.masks[state] = [7, 5, 6][(state + seed as usize) % 3]);
        let exact = world.action_values(0.9, 4);
        let mut settings = SparseSettings::new(4, 3, 0.9);
        (settings.depth, settings.width) = (4, 2);
        let mut planner = sparse(&settings);
        planner.start(&[0; 4], world.masks[0], None).unwrap();
        planner.run(&mut &world, UNLIMITED).unwrap();
        for action in world.allowed(0) {
            assert_near(planner.value(action).unwrap(), exact[0][action as usize], 1e-12, seed);
        }

        let (mut settings, mut memory) = (UctSettings::new(4, 3, 0.9), [0; 2000]);
        (settings.depth, settings.simulations, settings.exploration) = (4, 20_000, 0.5);
        let mut planner = Uct::new(&settings, &mut memory).unwrap();
        planner.start(&[0; 4], world.masks[0]).unwrap();
        planner.run(&mut &world, UNLIMITED).unwrap();
        assert_near(planner.decision().unwrap().value, world.best(&exact, 0), 0.01, seed);
    }
}

/// Notes every step, so that a recursive version can replay them.
struct Recorder<'a>(&'a World, Vec<(u32, u32, u32, f64)>);

impl Simulator<f64> for Recorder<'_> {
    fn step(&mut self, state: &mut [u8], action: u32, random: &mut Random) -> Result<Outcome<f64>> {
        let from = u32::from_ne_bytes(state.try_into().unwrap());
        let (next, reward) = self.0.draw(from, action, random);
        state.copy_from_slice(&next.to_ne_bytes());
        self.1.push((from, action, next, reward));
        Ok(if next == 0 { Outcome::terminal(reward) } else { Outcome::new(reward) })
    }

    fn leaf_value(&mut self, state: &[u8], _: &mut Random) -> Result<f64> {
        Ok(state[0].into())
    }
}

#[test]
fn the_frames_equal_the_recursion_bit_for_bit() {
    type Steps = std::vec::IntoIter<(u32, u32, u32, f64)>;
    fn sample(steps: &mut Steps, state: u32, action: u32, depth: u32) -> f64 {
        let (from, taken, next, reward) = steps.next().unwrap();
        assert_eq!((from, taken), (state, action));
        let mut mean = |a| (0..4).map(|_| sample(steps, next, a, depth - 1)).sum::<f64>() / 4.0;
        let future = match (next, depth) {
            (0, _) => 0.0,
            (_, 1) => next.into(),
            _ => (0..3).map(&mut mean).fold(f64::MIN, f64::max),
        };
        reward + 0.9 * future
    }
    let (world, mut settings) = (World::inventory(), SparseSettings::new(4, 3, 0.9));
    (settings.depth, settings.width) = (3, 4);
    let (mut planner, mut recorder) = (sparse(&settings), Recorder(&world, Vec::new()));
    planner.start(&4_u32.to_ne_bytes(), ALL_ACTIONS, None).unwrap();
    planner.run(&mut recorder, UNLIMITED).unwrap();
    let (mut steps, mut sums) = (recorder.1.into_iter(), [0.0; 3]);
    (0..12).for_each(|turn| sums[turn % 3] += sample(&mut steps, 4, turn as u32 % 3, 3));
    assert_eq!([0, 1, 2].map(|action| planner.value(action).unwrap()), sums.map(|sum| sum / 4.0));
    assert_eq!(steps.len(), 0);
}

#[test]
fn regret_on_the_inventory_is_small_within_3615_calls() {
    let (world, mut settings) = (World::inventory(), SparseSettings::new(4, 3, 0.9_f32));
    (settings.depth, settings.width) = (3, 5);
    let (exact, mut planner) = (world.optimum(0.9), sparse(&settings));
    let (mut settings, mut memory) = (UctSettings::new(4, 3, 0.9_f32), [0; 1100]);
    (settings.depth, settings.simulations, settings.exploration) = (3, 1205, 0.5);
    let mut uct = Uct::new(&settings, &mut memory).unwrap();
    let mut regrets = [0.0; 2];
    for stock in (0..21_u32).cycle().take(1050) {
        planner.start(&stock.to_ne_bytes(), ALL_ACTIONS, None).unwrap();
        uct.start(&stock.to_ne_bytes(), ALL_ACTIONS).unwrap();
        assert_eq!(
            [planner.run(&mut &world, 3615), uct.run(&mut &world, 3615)],
            [Ok(Progress::Done); 2]
        );
        for (regret, decision) in regrets.iter_mut().zip([planner.decision(), uct.decision()]) {
            let value = exact[stock as usize][decision.unwrap().action as usize];
            *regret += (world.best(&exact, stock) - value) / 1050.0;
        }
    }
    assert!(regrets.iter().all(|&regret| regret <= 0.002), "{regrets:?}");
}

#[test]
fn slicing_and_retrying_after_a_failure_change_no_bits() {
    let decide = |budget: u32, failing_call| {
        let (mut settings, mut memory) = (UctSettings::new(8, 3, 0.9), [0; 200]);
        (settings.nodes, settings.simulations, settings.rollout_steps) = (20, 50, 2);
        let mut uct = Uct::new(&settings, &mut memory).unwrap();
        let mut settings = ring_settings();
        (settings.width, settings.rollout_steps) = (2, 2);
        let mut planner = sparse(&settings);
        planner.start(&[0; 8], 5, None).and(uct.start(&[0; 8], 5)).unwrap();
        let runs: [&mut dyn FnMut(&mut Ring) -> _; 2] =
            [&mut |ring| planner.run(ring, budget), &mut |ring| uct.run(ring, budget)];
        for run in runs {
            let (mut ring, mut failures) = (Ring { failing_call, ..Ring::new(100) }, 0);
            loop {
                let (before, outcome) = (ring.calls, run(&mut ring));
                assert!(ring.calls - before <= budget.into());
                failures += u32::from(outcome == Err(Error::CallbackFailed));
                if outcome == Ok(Progress::Done) {
                    break assert_eq!(failures, u32::from(failing_call > 0));
                }
            }
        }
        (planner.decision().unwrap(), uct.decision().unwrap())
    };
    let whole = decide(UNLIMITED, 0);
    (1..40).for_each(|call| assert_eq!(decide(call, call.into()), whole));
}

#[test]
fn deepening_answers_with_the_last_finished_tree() {
    let (mut shallow, mut deep) = (ring_settings(), ring_settings());
    (shallow.depth, deep.deepen) = (2, true);
    let (mut shallow, mut deep, mut ring) = (sparse(&shallow), sparse(&deep), Ring::new(100));
    assert_eq!(deep.run(&mut ring, 1), Err(Error::NotReady));
    shallow.start(&[0; 8], 7, None).and(deep.start(&[0; 8], 7, None)).unwrap();
    assert_eq!(
        (deep.run(&mut ring, 14), deep.decision()),
        (Ok(Progress::Pending), Err(Error::NotReady))
    );
    deep.run(&mut ring, 1000).and(shallow.run(&mut ring, UNLIMITED)).unwrap();
    assert_eq!((deep.finished_depth(), deep.decision()), (2, shallow.decision()));
}

/// A hidden coin. Action 0 earns nothing; action 1 earns an edge, plus or minus 1 by the coin.
struct Bet(f32);

impl Simulator for Bet {
    fn step(&mut self, coin: &mut [u8], action: u32, _: &mut Random) -> Result<Outcome> {
        Ok(Outcome::new(action as f32 * (self.0 + 2.0 * f32::from(coin[0]) - 1.0)))
    }

    fn sample_hidden(&mut self, coin: &mut [u8], random: &mut Random) -> Result<()> {
        coin[0] = random.below(2) as u8;
        Ok(())
    }

    fn rollout_action(&mut self, _: &[u8], _: u32, _: &mut Random) -> Result<Option<u32>> {
        Ok(Some(u32::from(self.0 > 5.0) * 2))
    }
}

#[test]
fn the_fallback_stands_until_a_gain_is_clear() {
    let mut settings = SparseSettings::new(1, 2, 1.0);
    (settings.depth, settings.width, settings.rollout_steps, settings.caution) = (1, 100, 3, 2.0);
    let mut planner = sparse(&settings);
    let mut bets = |edge| {
        let mut bet = |_| {
            planner.start(&[1], 3, Some(0)).unwrap();
            assert_eq!(
                planner.decision().map(|d| (d.action, d.reason)),
                Ok((0, Reason::Deferring))
            );
            planner.run(&mut Bet(edge), UNLIMITED).unwrap();
            planner.decision().unwrap().action
        };
        (0..400).map(&mut bet).sum::<u32>()
    };
    // Two standard errors are passed by luck about one time in 40.
    assert!((1..25).contains(&bets(0.0)));
    assert_eq!(bets(0.7), 400);

    planner.start(&[1], 3, None).unwrap();
    assert_eq!(planner.run(&mut Bet(f32::NAN), UNLIMITED), Err(Error::NotFinite));
    assert_eq!(planner.run(&mut Bet(9.0), UNLIMITED), Err(Error::OutOfRange));
    assert_eq!(planner.start(&[1], 4, None), Err(Error::NoAction));
    assert_eq!(planner.start(&[1], 1, Some(1)), Err(Error::BadArgument));
}

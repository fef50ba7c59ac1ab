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

/// Counts its calls.
struct Counted<'a>(&'a World, u32);

impl Simulator for Counted<'_> {
    fn step(&mut self, state: &mut [u8], action: u32, random: &mut Random) -> Result<Outcome> {
        self.1 += 1;
        self.0.step(state, action, random)
    }
}

#[test]
fn regret_on_the_inventory_is_small_within_3615_calls() {
    let (world, mut settings) = (World::inventory(), SparseSettings::new(4, 3, 0.9_f32));
    (settings.depth, settings.width) = (3, 5);
    let (exact, mut planner) = (world.optimum(0.9), sparse(&settings));
    let (mut settings, mut memory) = (UctSettings::new(4, 3, 0.9_f32), [0; 1100]);
    (settings.depth, settings.simulations) = (3, 1205);
    let mut uct = Uct::new(&settings, &mut memory).unwrap();
    let mut regrets = [0.0; 2];
    for stock in (0..21_u32).cycle().take(1050) {
        planner.start(&stock.to_ne_bytes(), ALL_ACTIONS, None).unwrap();
        uct.start(&stock.to_ne_bytes(), ALL_ACTIONS).unwrap();
        let mut counted = [(); 2].map(|()| Counted(&world, 0));
        planner.run(&mut counted[0], UNLIMITED).and(uct.run(&mut counted[1], UNLIMITED)).unwrap();
        assert_eq!(counted.map(|counted| counted.1), [3615; 2]);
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
    assert_eq!(deep.run(&mut ring, 14), Ok(Progress::Pending));
    assert_eq!(deep.decision(), Err(Error::NotReady));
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
            let at_first = planner.decision().unwrap();
            assert_eq!((at_first.action, at_first.reason), (0, Reason::Deferring));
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

fn uct(settings: &UctSettings) -> Uct<'static> {
    let UctSettings { state_bytes, actions, depth, nodes, .. } = *settings;
    let words =
        Uct::<f32>::memory_words(state_bytes, actions as usize, depth as usize, nodes as usize);
    Uct::new(settings, vec![0; words].leak()).unwrap()
}

/// A simulator whose state is one byte, made of a closure.
struct Closure<F>(F);

impl<F: FnMut(&mut u8, u32, &mut Random) -> Outcome> Simulator for Closure<F> {
    fn step(&mut self, state: &mut [u8], action: u32, random: &mut Random) -> Result<Outcome> {
        Ok(self.0(&mut state[0], action, random))
    }
}

#[test]
fn uct_decides_alike_at_every_scale_and_offset_of_reward() {
    let world = World::inventory();
    let exact = world.optimum(0.9);
    for (scale, offset) in [(1.0, 0.0), (1e-9, 0.0), (1e9, 0.0), (1.0, 1e3), (0.01, -10.0)] {
        let mut shop = Closure(|stock: &mut u8, action, random: &mut Random| {
            let (next, reward) = world.draw((*stock).into(), action, random);
            *stock = next as u8;
            Outcome::new(scale * reward as f32 + offset)
        });
        let (mut planner, mut regret) = (uct(&UctSettings::new(1, 3, 0.9)), 0.0);
        for stock in (0..21).cycle().take(210) {
            planner.start(&[stock], ALL_ACTIONS).and(planner.run(&mut shop, UNLIMITED)).unwrap();
            let value = exact[usize::from(stock)][planner.decision().unwrap().action as usize];
            regret += (world.best(&exact, stock.into()) - value) / 210.0;
        }
        assert!(regret < 0.002, "{regret} at {scale}, {offset}");
    }
}

#[test]
fn uct_is_not_misled_by_a_ruinous_action() {
    // Action 0 is ruinous, 1 pays a little, and 2 pays well on its third use.
    let mut ladder = Closure(|rung: &mut u8, action, _: &mut Random| {
        *rung = if action == 2 { *rung % 3 + 1 } else { 0 };
        Outcome::new([-1e6, 1.0, if *rung == 3 { 6.0 } else { 0.0 }][action as usize])
    });
    let mut settings = UctSettings::new(1, 3, 0.95);
    settings.depth = 6;
    let mut planner = uct(&settings);
    let climbs = (0..50).filter(|_| {
        planner.start(&[0], ALL_ACTIONS).and(planner.run(&mut ladder, UNLIMITED)).unwrap();
        planner.decision().unwrap().action == 2
    });
    assert_eq!(climbs.count(), 50);
}

/// How often each action is chosen in 1,000 decisions. The fallback, 1, pays 1; action 0 pays 1.1,
/// but loses `loss` with chance `risk`; action 2, if it is allowed, pays 1.05.
fn choices(depth: u32, width: u32, (risk, loss): (f32, f32), allowed: u32) -> [u32; 3] {
    let mut gamble = Closure(|time: &mut u8, action, random: &mut Random| {
        let is_disaster = random.uniform::<f32>() < risk;
        *time += 1;
        let rewards = [if is_disaster { -loss } else { 1.1 }, 1.0, 1.05];
        Outcome::allowing(rewards[action as usize], 2)
    });
    let mut settings = SparseSettings::new(1, 3, 0.9);
    (settings.depth, settings.width) = (depth, width);
    let (mut planner, mut counts) = (sparse(&settings), [0; 3]);
    for _ in 0..1000 {
        planner.start(&[0], allowed, Some(1)).and(planner.run(&mut gamble, UNLIMITED)).unwrap();
        counts[planner.decision().unwrap().action as usize] += 1;
    }
    counts
}

#[test]
fn caution_holds_against_rare_disasters_of_any_size() {
    for (depth, width) in [(1, 1), (1, 2), (2, 4), (1, 8), (3, 8), (1, 32)] {
        assert_eq!(choices(depth, width, (0.0, 0.0), 3), [1000, 0, 0]);
        for danger @ (risk, _) in [(0.1, 10.0), (0.02, 100.0), (0.01, 1e6)] {
            // The first disaster takes this long to meet, 199 times in 200.
            let unwarned = (5.3 / (risk * width as f32)) as u32 + 1;
            assert!(choices(depth, width, danger, 3)[0] <= unwarned, "{width} {risk}");
            assert!(choices(depth, width, danger, 7)[2] >= 1000 - unwarned, "{width} {risk}");
        }
    }
    // A risk that is worth taking is still taken.
    assert!(choices(1, 8, (1e-4, 5.0), 3)[0] > 950);
}

#[test]
fn caution_does_not_mistake_changing_states_for_luck() {
    let mut settings = SparseSettings::new(1, 2, 0.9);
    (settings.depth, settings.width) = (1, 1);
    let mut planner = sparse(&settings);
    let mut certain = Closure(|gain: &mut u8, action, _: &mut Random| {
        Outcome::terminal(action as f32 * f32::from(*gain))
    });
    for gain in [1, 200, 1, 100, 2] {
        planner.start(&[gain], 3, Some(0)).and(planner.run(&mut certain, UNLIMITED)).unwrap();
        assert_eq!(planner.decision().unwrap().action, 1);
    }
}

#[test]
fn means_stay_right_in_very_long_searches() {
    // The rewards rise slowly, so that a mean which has stalled is left behind.
    const SAMPLES: u32 = 100_000_000;
    let reward = |count: u32| 1000.0 + count as f32 / SAMPLES as f32;
    let rising = || {
        let mut count = 0;
        Closure(move |_: &mut u8, _, _: &mut Random| {
            count += 1;
            Outcome::terminal(reward(count))
        })
    };
    let mut settings = UctSettings::new(1, 1, 1.0);
    (settings.nodes, settings.simulations) = (1, SAMPLES);
    let mut planner = uct(&settings);
    planner.start(&[0], 1).and(planner.run(&mut rising(), UNLIMITED)).unwrap();
    // The nth return has weight n.
    assert_near(planner.value(0).unwrap(), 1000.0 + 2.0 / 3.0, 2e-7, "UCT");
    assert_eq!(planner.decision().unwrap().visits, SAMPLES);

    let mut settings = SparseSettings::new(1, 1, 1.0);
    (settings.depth, settings.width) = (1, SAMPLES);
    let mut planner = sparse(&settings);
    planner.start(&[0], 1, None).and(planner.run(&mut rising(), UNLIMITED)).unwrap();
    assert_near(planner.value(0).unwrap(), 1000.5, 2e-7, "sparse sampling");
}

/// A prize of 1 is in one of four boxes, and the wrong box costs 1. Actions 0 to 3 open one, which
/// ends the game. Action 4 peeks for 0.1, and 5 shuffles, which shows one of `noise` sights.
struct Boxes {
    noise: u32,
    calls: u64,
    failing_call: u64,
}

impl Simulator for Boxes {
    fn step(&mut self, prize: &mut [u8], action: u32, random: &mut Random) -> Result<Outcome> {
        self.calls += 1;
        if self.calls == self.failing_call {
            return Err(Error::CallbackFailed);
        }
        Ok(match action {
            0..4 => Outcome::terminal(if u32::from(prize[0]) == action { 1.0 } else { -1.0 }),
            4 => Outcome::new(-0.1).observing(prize[0].into()),
            _ => {
                prize[0] = random.below(4) as u8;
                let outcome = Outcome::new(0.0);
                if self.noise == 0 { outcome } else { outcome.observing(random.below(self.noise)) }
            }
        })
    }

    fn sample_hidden(&mut self, prize: &mut [u8], random: &mut Random) -> Result<()> {
        prize[0] = random.below(4) as u8;
        Ok(())
    }
}

/// For sparse sampling and UCT: the choice, and the values of peeking and of shuffling.
fn open_boxes(noise: u32, budget: u32, failing_call: u64) -> [(u32, f32, f32); 2] {
    let mut settings = SparseSettings::new(1, 6, 1.0);
    settings.width = 12;
    let mut planner = sparse(&settings);
    let mut settings = UctSettings::new(1, 6, 1.0);
    (settings.depth, settings.simulations) = (2, 3000);
    let mut tree = uct(&settings);
    planner.start(&[0], ALL_ACTIONS, None).and(tree.start(&[0], ALL_ACTIONS)).unwrap();
    let runs: [&mut dyn FnMut(&mut Boxes) -> _; 2] =
        [&mut |boxes| planner.run(boxes, budget), &mut |boxes| tree.run(boxes, budget)];
    for run in runs {
        let mut boxes = Boxes { noise, calls: 0, failing_call };
        while run(&mut boxes) != Ok(Progress::Done) {}
    }
    [
        (planner.decision().unwrap().action, planner.value(4).unwrap(), planner.value(5).unwrap()),
        (tree.decision().unwrap().action, tree.value(4).unwrap(), tree.value(5).unwrap()),
    ]
}

#[test]
fn later_choices_depend_only_on_what_was_observed() {
    // Seeing the prize after a shuffle would be worth 1. The truth is 0, however many the sights.
    for noise in [0, 2, 1_000_000] {
        for (action, peeking, shuffling) in open_boxes(noise, UNLIMITED, 0) {
            assert_eq!(action, 4);
            assert!((0.8..0.901).contains(&peeking) && shuffling < 0.1, "{peeking} {shuffling}");
        }
    }
}

#[test]
fn slicing_and_retrying_change_no_bits_with_hidden_state() {
    let whole = open_boxes(2, UNLIMITED, 0);
    (1..40).for_each(|turn| assert_eq!(open_boxes(2, turn, u64::from(turn * turn)), whole));
}

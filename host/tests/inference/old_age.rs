//! Filters and counts in 32 bits, after millions of ticks, against doubles or exact arithmetic.

use std::array::from_fn;

use surmise::bayes::adapt::Counts;
use surmise::bayes::dynamic::{self, DynamicView};
use surmise::sequence::hmm::{self, BaumWelch, Hmm, Trellis};
use surmise::{Random, UNLIMITED};
use surmise_host::bayes::dynamic::Dynamic;
use surmise_testing::networks::{network, variable};
use surmise_testing::{assert_all_near, assert_near};

use crate::adaptive_image;

/// A part that wears out faster under load, and is sometimes repaired. Its state is 2·wear + load.
/// The load changes often, so its rounding errors would swamp the hazards.
struct Plant {
    load: [[f64; 2]; 2],
    /// By the last wear, and then the last load.
    wear: [[[f64; 3]; 2]; 3],
    /// By the wear.
    sensor: [[f64; 3]; 3],
}

impl Plant {
    fn new(hazard: f64, sensor: [[f64; 3]; 3]) -> Self {
        let by_load = |row: &dyn Fn(f64) -> [f64; 3]| [row(hazard), row(3.0 * hazard)];
        let wear = [
            by_load(&|h| [1.0 - 1.1 * h, h, 0.1 * h]),
            by_load(&|h| [0.0, 1.0 - 2.0 * h, 2.0 * h]),
            by_load(&|_| [hazard / 2.0, 0.0, 1.0 - hazard / 2.0]),
        ];
        Self { load: [[0.9, 0.1], [0.3, 0.7]], wear, sensor }
    }

    const START: [f64; 6] = [0.25, 0.25, 0.15, 0.15, 0.1, 0.1];

    fn transition(&self, from: usize, to: usize) -> f64 {
        self.wear[from / 2][from % 2][to / 2] * self.load[from % 2][to % 2]
    }

    fn hmm(&self) -> Hmm<6, 3> {
        let transition = from_fn(|from| from_fn(|to| self.transition(from, to) as f32));
        let emission = from_fn(|state| self.sensor[state / 2].map(|p| p as f32));
        Hmm::new(Self::START.map(|p| p as f32), transition, emission).unwrap()
    }

    fn two_slices(&self) -> Dynamic {
        let variables = [
            variable("wear_0", 3, &[], &[0.5, 0.3, 0.2]),
            variable("load_0", 2, &[], &[0.5, 0.5]),
            variable("sensor_0", 3, &[0], self.sensor.as_flattened()),
            variable("wear_t", 3, &[0, 1], self.wear.as_flattened().as_flattened()),
            variable("load_t", 2, &[1], self.load.as_flattened()),
            variable("sensor_t", 3, &[3], self.sensor.as_flattened()),
        ];
        Dynamic::find(&network(variables)).unwrap()
    }

    /// The chance of each wear after so many ticks with one reading or none, and the log likelihood.
    fn truth(&self, ticks: u32, reading: Option<usize>) -> ([f64; 3], f64) {
        let likelihood =
            |state: usize| reading.map_or(1.0, |reading| self.sensor[state / 2][reading]);
        let mut belief: [f64; 6] = from_fn(|state| Self::START[state] * likelihood(state));
        let mut log_likelihood = 0.0;
        for _ in 1..ticks {
            let total: f64 = belief.iter().sum();
            log_likelihood += total.ln();
            let into =
                |to| (0..6).map(|from| belief[from] * self.transition(from, to)).sum::<f64>();
            belief = from_fn(|to| into(to) * likelihood(to) / total);
        }
        let total: f64 = belief.iter().sum();
        let wear = [0, 2, 4].map(|state| (belief[state] + belief[state + 1]) / total);
        (wear, log_likelihood + total.ln())
    }
}

/// Reading 0 is equally likely in every state, though the rest of each row rounds differently.
const BLANK: [[f64; 3]; 3] = [[0.9, 0.09, 0.01], [0.9, 0.02, 0.08], [0.9, 0.047, 0.053]];
/// Reading 0 is the absence of very rare alarms.
const QUIET: [[f64; 3]; 3] =
    [[1.0 - 2e-8, 1e-8, 1e-8], [1.0 - 1e-7, 7e-8, 3e-8], [1.0 - 5e-7, 1e-7, 4e-7]];
const TICKS: u32 = 500_000;
/// Far below what 32 bits drift by over so many ticks, which is 0.001 to 0.1.
const TOLERANCE: f64 = 1e-6;

#[test]
fn a_two_slice_filter_follows_rare_hazards() {
    for (hazard, sensor, reading) in
        [(1e-6, BLANK, None), (1e-9, BLANK, Some(0)), (1e-7, QUIET, Some(0))]
    {
        let plant = Plant::new(hazard, sensor);
        let (structure, numbers, work) = plant.two_slices().parts::<f32>().unwrap();
        let view = DynamicView::from_parts(&structure, &numbers).unwrap();
        let mut memory = vec![0; view.memory_words()];
        let mut filter = dynamic::Filter::new(view, &mut memory).unwrap();
        let (ticks, mut log_likelihood) = (if reading.is_some() { TICKS } else { 1 }, 0.0);
        for _ in 0..ticks {
            reading.inspect(|&state| filter.observe(2, state as u32).unwrap());
            assert_eq!(filter.advance(work as u32), Ok(surmise::Progress::Done), "the stated work");
            log_likelihood += f64::from(filter.log_evidence().unwrap());
        }
        let wear = match reading {
            Some(_) => filter.marginal(0),
            None => filter.predict(TICKS - 1, UNLIMITED).and_then(|_| filter.forecast(0)),
        };
        let truth = plant.truth(TICKS, reading);
        assert_all_near(wear.unwrap(), &truth.0, TOLERANCE);
        assert_near(log_likelihood, truth.1, TOLERANCE, hazard);
    }
}

#[test]
fn an_hmm_is_filtered_and_smoothed_through_rare_hazards() {
    for (hazard, sensor) in [(1e-6, BLANK), (1e-9, BLANK), (1e-7, QUIET)] {
        let (plant, ticks) = (Plant::new(hazard, sensor), TICKS);
        let (model, truth) = (plant.hmm(), plant.truth(ticks, Some(0)));
        let mut small = [0; hmm::Filter::<f32>::memory_words(6)];
        let mut large = vec![0; Trellis::<f32>::memory_words(6, ticks as usize)];
        let mut filter = hmm::Filter::new(model.view(), &mut small).unwrap();
        let mut trellis = Trellis::new(model.view(), ticks as usize, &mut large).unwrap();
        (0..ticks).for_each(|_| filter.update(0, 0).and(trellis.push(0, 0)).unwrap());
        trellis.smooth(UNLIMITED).unwrap();
        let check = |chance: &dyn Fn(u32) -> surmise::Result<f32>, expected: [f64; 3]| {
            let wear = [0, 2, 4].map(|state| chance(state).unwrap() + chance(state + 1).unwrap());
            assert_all_near(&wear, &expected, TOLERANCE);
        };
        check(&|state| filter.probability(state), truth.0);
        check(&|state| trellis.posterior(ticks as usize - 1, state), truth.0);
        if sensor == BLANK {
            check(&|state| trellis.posterior(0, state), [0.5, 0.3, 0.2]);
        }
        assert_near(filter.log_likelihood(), truth.1, TOLERANCE, hazard);
        assert_near(trellis.log_probability().unwrap(), truth.1, TOLERANCE, hazard);
    }
}

#[test]
fn an_hmm_is_right_after_a_hundred_million_ticks() {
    // A seal fails for good, and then once in 10⁸ ticks it raises an alarm, which never comes.
    let (hazard, alarm, ticks) = (3e-9f32, 1e-8f32, 100_000_000);
    let model = Hmm::<2, 2>::new([0.5; 2], [[1.0, hazard], [0.0, 1.0]], [[1.0, 0.0], [1.0, alarm]])
        .unwrap();
    let mut memory = [0; hmm::Filter::<f32>::memory_words(2)];
    let mut filter = hmm::Filter::new(model.view(), &mut memory).unwrap();
    (0..ticks).for_each(|_| filter.update(0, 0).unwrap());
    let [failures, alarms] = [hazard, alarm].map(|rate| f64::from(rate) * f64::from(ticks));
    let sound = 0.5 * (-failures).exp();
    let failed =
        0.5 * (-alarms).exp() + failures * (sound - 0.5 * (-alarms).exp()) / (alarms - failures);
    assert_near(filter.probability(1).unwrap(), failed / (sound + failed), 1e-5, "belief");
    assert_near(filter.log_likelihood(), (sound + failed).ln(), 1e-5, "log likelihood");
}

#[test]
fn a_long_quiet_sequence_has_its_small_log_probability() {
    // The states soon forget each other, so only the rarity of the alarms needs care.
    let model = Hmm::<2, 2>::new([0.5; 2], [[0.9, 0.1], [0.3, 0.7]], [[1.0, 1e-8]; 2]).unwrap();
    let mut memory = vec![0; Trellis::<f32>::memory_words(2, TICKS as usize)];
    let mut trellis = Trellis::new(model.view(), TICKS as usize, &mut memory).unwrap();
    (0..TICKS).for_each(|_| trellis.push(0, 0).unwrap());
    let log_probability = trellis.score(UNLIMITED).and_then(|_| trellis.log_probability());
    assert_near(log_probability.unwrap(), -1e-8 * f64::from(TICKS), TOLERANCE, "no alarm");
}

#[test]
fn viterbi_weighs_a_hazard_that_a_float_rounds_away() {
    // Staying sound for 10⁶ ticks has chance e^−0.02, which makes it the less likely path.
    let model = Hmm::<2, 1>::new([0.503, 0.497], [[1.0, 2e-8], [0.0, 1.0]], [[1.0]; 2]).unwrap();
    let mut memory = vec![0; Trellis::<f32>::memory_words(2, 1_000_000)];
    let mut trellis = Trellis::new(model.view(), 1_000_000, &mut memory).unwrap();
    (0..1_000_000).for_each(|_| trellis.push(0, 0).unwrap());
    assert_eq!(trellis.decode(UNLIMITED).and_then(|_| trellis.state(0)), Ok(1));
    assert_near(trellis.log_probability().unwrap(), 0.497f64.ln(), TOLERANCE, "the path");
}

#[test]
fn baum_welch_counts_a_hundred_million_steps() {
    /// The model after one update on so many copies of a sequence, and the log likelihood of each.
    fn trained(copies: u32) -> Vec<f32> {
        let model =
            Hmm::<2, 2>::new([0.6, 0.4], [[0.9, 0.1], [0.2, 0.8]], [[0.8, 0.2], [0.3, 0.7]])
                .unwrap();
        let mut memory = [0; BaumWelch::<f32>::memory_words(2, 2, 0, 100)];
        let mut trainer = BaumWelch::new(model.view(), 100, &mut memory).unwrap();
        for _ in 0..copies {
            (0..100).for_each(|step| trainer.push(0, u32::from(step % 17 > 12)).unwrap());
            trainer.run(UNLIMITED).unwrap();
        }
        let each = trainer.update().unwrap() / copies as f32;
        let model = trainer.model().unwrap();
        [model.start(), model.transitions(0).unwrap(), model.emissions(0).unwrap(), &[each]]
            .concat()
    }
    for (old, young) in trained(1_000_000).into_iter().zip(trained(1)) {
        assert_near(old, young, 1e-5, "a million copies");
    }
}

#[test]
fn adapting_counts_match_doubles_with_and_without_forgetting() {
    let image = adaptive_image([variable("fault", 2, &[], &[0.7, 0.3])]);
    for (retention, cases) in [(1.0, 100_000_000), (0.999_999_9, 30_000_000), (0.999_99, 400_000)] {
        let (mut memory, mut random) = ([0; Counts::memory_words(2)], Random::new(1));
        let mut counts = Counts::new(&image, 10.0, retention, &mut memory).unwrap();
        let (mut truth, mut table) = ([7.0, 3.0], [0.0; 2]);
        for case in 0..cases {
            let state = u32::from(random.below(10) < if case < cases / 4 * 3 { 1 } else { 8 });
            counts.learn(&[state]).unwrap();
            truth = truth.map(|count| count * f64::from(retention));
            truth[state as usize] += 1.0;
        }
        counts.table(0, &mut table).unwrap();
        assert_near(table[1], truth[1] / (truth[0] + truth[1]), 3e-4, retention);
    }
}

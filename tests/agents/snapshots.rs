//! Saving, losing power and loading.

use std::cell::{Cell, RefCell};

use surmise::agents::{Agent, E3, E3Settings, Linear, Outlook, PhasedQ, PhasedSettings, QLearning};
use surmise::internal::image::checksum;
use surmise::snapshot::{Medium, Snapshot, Store};
use surmise::{Error, Progress, Random, Result, UNLIMITED};
use surmise_testing::experiments::{car_settings, live, model_settings, mountain_car};
use surmise_testing::worlds::World;

use crate::{integer, load, memory, model_based, q_learner, saved};

/// Flash that is erased before a save, and fails once it has moved so many bytes.
struct Flash {
    slots: RefCell<[Vec<u8>; 2]>,
    power: Cell<usize>,
}

impl Flash {
    fn new() -> Self {
        Self { slots: [vec![0xff; 512], vec![0xff; 512]].into(), power: usize::MAX.into() }
    }

    fn draw(&self, bytes: usize) -> Result<()> {
        self.power.set(self.power.get().checked_sub(bytes).ok_or(Error::NotReady)?);
        Ok(())
    }

    fn save(&self, agent: &impl Snapshot, power: usize) -> Result<()> {
        let mut chunk = [0; 5];
        let mut store = Store::new(self, 9, &mut chunk)?;
        self.power.set(power);
        let outcome =
            std::iter::repeat_with(|| store.save(agent)).find(|p| *p != Ok(Progress::Pending));
        self.power.set(usize::MAX);
        outcome.unwrap().map(drop)
    }

    fn load(&self, agent: &mut impl Snapshot) -> Result<()> {
        Store::new(self, 9, &mut [0; 3])?.load(agent)
    }
}

impl Medium for &Flash {
    fn slot_bytes(&self) -> usize {
        512
    }

    fn read(&mut self, slot: u32, offset: usize, bytes: &mut [u8]) -> Result<()> {
        bytes.copy_from_slice(&self.slots.borrow()[slot as usize][offset..][..bytes.len()]);
        self.draw(bytes.len())
    }

    fn write(&mut self, slot: u32, offset: usize, bytes: &[u8]) -> Result<()> {
        let slot = &mut self.slots.borrow_mut()[slot as usize];
        if offset == 0 {
            slot.fill(0xff);
        }
        (offset..)
            .zip(bytes)
            .try_for_each(|(place, byte)| self.draw(1).map(|()| slot[place] &= byte))
    }
}

fn q_agent(steps: u32) -> QLearning<'static> {
    let mut agent = q_learner(6, 2, 0.9);
    live(&mut agent, &World::river_swim(), &mut 0, steps, &mut Random::new(0));
    agent
}

/// Checks that a fresh object, once loaded, goes on as the first does. Then changes each word of
/// the snapshot, with the CRC repaired: it is refused whole, or loads and still works.
fn resumes<S: Snapshot>(make: impl Fn() -> S, work: impl Fn(&mut S, u64) -> Result<()>) {
    let (mut first, mut second) = (make(), make());
    work(&mut first, 1).unwrap();
    let bytes = saved(&first);
    load(&mut second, &bytes).unwrap();
    work(&mut first, 2).and(work(&mut second, 2)).unwrap();
    assert_eq!(saved(&first), saved(&second));
    assert_ne!(saved(&first), bytes);

    let words: Vec<u32> =
        bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let (last, mut refused) = (words.len() - 1, 0);
    for place in (0..last).filter(|place| *place < 150 || place % 97 == 0) {
        for word in [u32::MAX, f32::MAX.to_bits(), words[place] ^ 1] {
            let mut changed = words.clone();
            changed[place] = word;
            changed[last] = checksum(&changed[..last]);
            let before = saved(&second);
            if load(&mut second, bytemuck::cast_slice(&changed)).is_ok() {
                let outcome = work(&mut second, 0);
                assert!(
                    matches!(outcome, Ok(()) | Err(Error::NotFinite | Error::NotReady)),
                    "{place}"
                );
            } else {
                assert_eq!(saved(&second), before);
                refused += 1;
            }
        }
    }
    assert!(refused > 40);
}

#[test]
fn every_agent_goes_on_with_the_same_bits() {
    fn swim(agent: &mut impl Agent, seed: u64) -> Result<()> {
        let (river, mut random, mut state) = (World::river_swim(), Random::new(seed), 0);
        for _ in 0..20 + 700 * seed {
            let action = agent.act(state, 3)?.action;
            let (next, reward) = river.draw(state, action, &mut random);
            agent.observe(state, action, reward as f32, next, 3)?;
            state = next;
        }
        Ok(())
    }
    let river = World::river_swim();
    let mut model = model_settings(&river, 0.95);
    // Less than a sweep a tick, so that a save falls in the middle of one.
    model.budget = 70;
    resumes(|| q_agent(0), swim);
    resumes(|| model_based(&model), swim);
    for mixing_time in [0, 9] {
        let mut settings = E3Settings::new(model);
        (settings.anytime, settings.mixing_time) = (true, mixing_time);
        resumes(|| E3::new(&settings, memory()).unwrap(), swim);
    }
    resumes(
        || PhasedQ::new(&PhasedSettings::new(6, 2, 0.9), &[], memory()).unwrap(),
        |agent, _| agent.run(&mut &river, 1001).map(drop),
    );
    resumes(
        || Linear::new(&car_settings(), memory()).unwrap(),
        |agent, seed| {
            mountain_car(agent, seed as usize, &mut Random::new(seed));
            agent.act(&surmise::agents::Features::binary(&[0, 1]), 7).map(drop)
        },
    );
}

#[test]
fn so_does_the_agent_in_integers() {
    let river = World::river_swim();
    resumes(
        || integer::learner(6, 2, 0.9, [0.0, 10_000.0]),
        |agent, seed| integer::live(agent, &river, 20 + 700 * seed as u32, seed),
    );
}

#[test]
fn a_save_cut_off_at_any_byte_leaves_the_previous_one() {
    let agents = [10, 20, 30].map(q_agent);
    let mut loaded = q_agent(0);
    // A save writes whole chunks of 20 bytes, and then reads the snapshot back.
    let length = agents[2].snapshot_bytes();
    let enough = length.next_multiple_of(20) + length;
    for power in 0..=enough {
        let flash = Flash::new();
        agents[..2].iter().for_each(|agent| flash.save(agent, usize::MAX).unwrap());
        // Being cut off twice must not cost both slots.
        let finished = flash.save(&agents[2], power).or_else(|_| flash.save(&agents[2], power));
        assert_eq!(finished.is_ok(), power == enough);
        flash.load(&mut loaded).unwrap();
        assert_eq!(saved(&loaded), saved(&agents[if power >= length { 2 } else { 1 }]));
    }
}

#[test]
fn a_load_in_mid_save_fails_the_next_chunk() {
    let (mut agent, flash, mut chunk) = (q_agent(50), Flash::new(), [0; 4]);
    let mut store = Store::new(&flash, 9, &mut chunk).unwrap();
    assert_eq!(store.save(&agent), Ok(Progress::Pending));
    load(&mut agent, &saved(&q_agent(70))).unwrap();
    assert_eq!(store.save(&agent), Err(Error::SaveInterrupted));
    assert_eq!(flash.load(&mut q_agent(0)), Err(Error::DamagedSnapshot));
    while store.save(&agent).unwrap() == Progress::Pending {}
    flash.load(&mut q_agent(0)).unwrap();
}

#[test]
fn another_models_snapshot_is_refused() {
    let flash = Flash::new();
    assert_eq!(flash.load(&mut q_agent(0)), Err(Error::NotFound));
    flash.save(&q_agent(50), usize::MAX).unwrap();
    for (states, actions, discount) in [(4, 3, 0.9), (6, 2, 0.8)] {
        assert_eq!(flash.load(&mut q_learner(states, actions, discount)), Err(Error::WrongModel));
    }
    let settings = model_settings(&World::river_swim(), 0.9);
    assert_eq!(flash.load(&mut model_based(&settings)), Err(Error::WrongKind));
    let other_tag = Store::new(&flash, 8, &mut [0]).unwrap().load(&mut q_agent(0));
    assert_eq!(other_tag, Err(Error::WrongModel));
    assert_eq!(flash.save(&q_learner(60, 2, 0.9), usize::MAX), Err(Error::TooLittleMemory));
}

#[test]
fn a_failing_read_never_leaves_half_a_snapshot() {
    let flash = Flash::new();
    flash.save(&q_agent(50), usize::MAX).unwrap();
    let mut untouched = 0;
    for power in (0..).step_by(12) {
        let mut agent = q_agent(5);
        flash.power.set(power);
        let Err(error) = flash.load(&mut agent) else { break };
        assert_eq!(error, Error::CallbackFailed);
        let is_new = (0..12).all(|pair| agent.visits(pair / 2, pair % 2) == Ok(0));
        assert!(is_new || saved(&agent) == saved(&q_agent(5)));
        untouched += u32::from(!is_new);
    }
    assert!(untouched > 0);
}

#[test]
fn counts_load_under_another_outlook_and_are_planned_again() {
    let river = World::river_swim();
    let make = || model_based(&model_settings(&river, 0.95));
    let (mut bold, mut cautious) = (make(), make());
    bold.set_outlook(Outlook::Optimistic { known: 1, bonus: 1.0 }).unwrap();
    live(&mut bold, &river, &mut 0, 500, &mut Random::new(0));
    bold.run(UNLIMITED).unwrap();
    load(&mut cautious, &saved(&bold)).unwrap();
    bold.set_outlook(Outlook::Cautious).unwrap();
    bold.run(UNLIMITED).and(cautious.run(UNLIMITED)).unwrap();
    assert_eq!(cautious.value(0, 1), bold.value(0, 1));
}

//! The store on NOR flash that keeps the rules of `embedded-storage`, and has real faults.

use std::ops::Range;

use surmise::agents::{Agent, Outlook, QLearning};
use surmise::bayes::adapt::Counts;
use surmise::bayes::dynamic::{DynamicView, Filter};
use surmise::classify::{Events, NaiveBayes};
use surmise::snapshot::embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_read, check_write,
};
use surmise::snapshot::{NorSlots, Snapshot, Store};
use surmise::{Error, Image, Progress, Random, Result, UNLIMITED};
use surmise_testing::experiments::{live, model_settings};
use surmise_testing::worlds::World;
use surmise_testing::{assert_near, read_image, repository};

use crate::{e3, memory, model_based, q_learner, saved};

const PAGE: usize = 256;
const RANGE: Range<u32> = 512..512 + 2 * 4096;

#[derive(Clone, Copy, PartialEq)]
enum Cell {
    Erased,
    Written(u8),
    /// Half written or half erased. It fails its check on every read.
    Torn,
}

/// Flash that is read and programmed in units of so many bytes.
struct Chip<const UNIT: usize> {
    cells: Vec<Cell>,
    /// The units and pages that can be changed before the power fails.
    power: usize,
    /// A cell that no longer programs.
    worn: Option<usize>,
    erases: Vec<u32>,
    writes: u32,
}

impl<const UNIT: usize> Chip<UNIT> {
    fn new() -> Self {
        let cells = vec![Cell::Written(0x55); RANGE.end as usize];
        let erases = vec![0; cells.len() / PAGE];
        Self { cells, erases, power: usize::MAX, worn: None, writes: 0 }
    }

    fn change(&mut self, cells: Range<usize>, to: impl Fn(usize) -> Cell) -> Outcome {
        assert!(cells.start >= RANGE.start as usize);
        let is_cut = self.power == 0;
        self.power = self.power.saturating_sub(1);
        cells.for_each(|place| self.cells[place] = if is_cut { Cell::Torn } else { to(place) });
        if is_cut { Err(NorFlashErrorKind::Other) } else { Ok(()) }
    }

    fn store(&mut self, chunk_words: usize) -> Result<Store<'static, NorSlots<&mut Self>>> {
        Store::new(NorSlots::new(self, RANGE)?, 0, vec![0; chunk_words].leak())
    }

    fn save(&mut self, agent: &impl Snapshot) -> Result<()> {
        let mut store = self.store(16)?;
        while store.save(agent)? == Progress::Pending {}
        Ok(())
    }
}

type Outcome = std::result::Result<(), NorFlashErrorKind>;

impl<const UNIT: usize> ErrorType for Chip<UNIT> {
    type Error = NorFlashErrorKind;
}

impl<const UNIT: usize> ReadNorFlash for Chip<UNIT> {
    const READ_SIZE: usize = UNIT;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Outcome {
        check_read(self, offset, bytes.len()).unwrap();
        for (byte, cell) in bytes.iter_mut().zip(&self.cells[offset as usize..]) {
            *byte = match *cell {
                Cell::Erased => 0xff,
                Cell::Written(byte) => byte,
                Cell::Torn => return Err(NorFlashErrorKind::Other),
            };
        }
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.cells.len()
    }
}

impl<const UNIT: usize> NorFlash for Chip<UNIT> {
    const WRITE_SIZE: usize = UNIT;
    const ERASE_SIZE: usize = PAGE;

    fn erase(&mut self, from: u32, to: u32) -> Outcome {
        check_erase(self, from, to).unwrap();
        (from as usize..to as usize).step_by(PAGE).try_for_each(|page| {
            self.erases[page / PAGE] += 1;
            self.change(page..page + PAGE, |_| Cell::Erased)
        })
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Outcome {
        check_write(self, offset, bytes.len()).unwrap();
        let (start, worn) = (offset as usize, self.worn);
        assert!(self.cells[start..][..bytes.len()].iter().all(|&cell| cell == Cell::Erased));
        self.writes += 1;
        let byte = |place| if Some(place) == worn { 0xff } else { bytes[place - start] };
        (start..start + bytes.len())
            .step_by(UNIT)
            .try_for_each(|unit| self.change(unit..unit + UNIT, |place| Cell::Written(byte(place))))
    }
}

fn q_agent(states: u32, steps: u32) -> QLearning<'static> {
    let mut agent = q_learner(states, 3, 0.9);
    live(&mut agent, &World::random(states, 3, 2, 0), &mut 0, steps, &mut Random::new(0));
    agent
}

fn loaded<const UNIT: usize>(chip: &mut Chip<UNIT>, states: u32) -> Vec<u8> {
    let mut agent = q_agent(states, 0);
    chip.store(16).unwrap().load(&mut agent).unwrap();
    saved(&agent)
}

#[test]
fn a_cut_in_any_erase_or_write_leaves_the_previous_snapshot() {
    fn check<const UNIT: usize>(states: u32) {
        let agents = [10, 20, 30, 40].map(|steps| q_agent(states, steps));
        for power in 0.. {
            let mut chip = Chip::<UNIT>::new();
            chip.save(&agents[0]).and(chip.save(&agents[1])).unwrap();
            chip.power = power;
            let is_saved = chip.save(&agents[2]).is_ok();
            chip.power = usize::MAX;
            // A cut in the padding leaves a whole snapshot.
            let found = loaded(&mut chip, states);
            assert!(found == saved(&agents[2]) || (!is_saved && found == saved(&agents[1])));
            chip.save(&agents[3]).unwrap();
            assert_eq!(loaded(&mut chip, states), saved(&agents[3]));
            if is_saved {
                return assert!(power > 4);
            }
        }
    }
    for states in [1, 2, 3, 20] {
        check::<1>(states);
        check::<8>(states);
        check::<32>(states);
    }
}

#[test]
fn a_worn_slot_never_costs_the_sound_one_and_is_not_erased_without_end() {
    let (mut chip, old, new) = (Chip::<8>::new(), q_agent(5, 10), q_agent(5, 20));
    chip.save(&old).unwrap();
    chip.worn = Some(RANGE.start as usize + 4096 + 16);
    let mut store = chip.store(16).unwrap();
    for _ in 0..100_000 {
        assert!(matches!(store.save(&new), Ok(Progress::Pending) | Err(Error::WornMedium)));
    }
    assert!((3..20).contains(chip.erases.iter().max().unwrap()));
    assert_eq!(loaded(&mut chip, 5), saved(&old));
}

#[test]
fn a_range_or_chunk_that_does_not_suit_the_flash_is_refused() {
    let mut chip = Chip::<32>::new();
    assert_eq!(chip.store(12).err(), Some(Error::Misaligned));
    for (range, error) in
        [(4..516, Error::Misaligned), (0..256, Error::Misaligned), (0..1 << 20, Error::OutOfRange)]
    {
        assert_eq!(NorSlots::new(&mut chip, range).err(), Some(error));
    }
}

/// Saves with a call in every tick, from the agent's first, and checks each snapshot.
fn saves_while_learning<A: Agent + Snapshot>(
    make: impl Fn() -> A,
    chunk_words: usize,
    period: u32,
) {
    let world = World::random(12, 2, 5, 1).paying(|reward| reward - 2.0);
    let (mut agent, mut chip, mut random, mut state) =
        (make(), Chip::<4>::new(), Random::new(0), 0);
    let visits =
        |agent: &A| Vec::from_iter((0..24).map(|pair| agent.visits(pair / 2, pair % 2).unwrap()));
    let (mut store, mut before) = (chip.store(chunk_words).unwrap(), visits(&agent));
    let (mut saves, mut calls) = (0, 0);
    while saves < 20 {
        calls += 1;
        if store.save(&agent).unwrap() == Progress::Done {
            let mut copy = make();
            store.load(&mut copy).unwrap();
            let (kept, after) = (visits(&copy), visits(&agent));
            assert!((0..24).all(|pair| (before[pair]..=after[pair]).contains(&kept[pair])));
            // Every step costs, so a pair saved with visits and no reward would look free.
            copy.freeze(true);
            let tried = (0..24).filter(|&pair| kept[pair as usize] > 0);
            tried.for_each(|pair| assert!(copy.value(pair / 2, pair % 2).unwrap() <= -1.0));
            (saves, before) = (saves + 1, after);
        }
        live(&mut agent, &world, &mut state, u32::from(calls % period == 0), &mut random);
    }
    assert!(chip.erases.iter().all(|&erases| erases <= 11));
    assert!(chunk_words < 16 || chip.writes <= calls / 2);
}

#[test]
fn a_save_finishes_while_the_agent_learns() {
    let mut settings =
        model_settings(&World::random(12, 2, 5, 1).paying(|reward| reward - 2.0), 0.9);
    settings.successors = 3;
    for (chunk_words, period) in [(16, 1), (16, 4), (1, 1), (3, 7)] {
        saves_while_learning(|| q_learner(12, 2, 0.9), chunk_words, period);
        saves_while_learning(|| model_based(&settings), chunk_words, period);
        saves_while_learning(|| e3(&settings), chunk_words, period);
    }
}

/// Saves with a call in every tick, and says whether what loads is the object of one tick.
fn is_saved_at_one_tick<S: Snapshot>(make: impl Fn() -> S, tick: impl Fn(&mut S, u32)) -> bool {
    let (mut object, mut copy, mut chip) = (make(), make(), Chip::<4>::new());
    let (mut store, mut history) = (chip.store(2).unwrap(), Vec::new());
    while {
        tick(&mut object, history.len() as u32);
        history.push(saved(&object));
        store.save(&object).unwrap() == Progress::Pending
    } {
        assert!(history.len() <= object.snapshot_bytes() / 4);
    }
    store.load(&mut copy).unwrap();
    assert!(chip.erases.iter().all(|&erases| erases <= 2));
    assert_ne!(saved(&copy), saved(&make()));
    history.contains(&saved(&copy))
}

#[test]
fn so_do_saves_of_beliefs_and_counts() {
    let images = repository("ffi-tests/releases/0.1/images");
    let image = |name: &str| &*read_image(images.join(name).with_extension("smi")).leak();
    let two_slices = DynamicView::from_image(Image::new(image("dynamic")).unwrap()).unwrap();
    assert!(is_saved_at_one_tick(
        || Filter::new(two_slices, memory()).unwrap(),
        |filter, tick| _ = filter.observe(2, tick % 2).and(filter.advance(UNLIMITED)).unwrap(),
    ));
    assert!(is_saved_at_one_tick(
        || NaiveBayes::new(Events::Bernoulli, 2, 30, memory()).unwrap(),
        |learner, tick| learner.learn(format!("word w{tick}"), tick % 2).unwrap(),
    ));
    // Each row of a table stands by itself, so no call need write them all.
    assert!(!is_saved_at_one_tick(
        || Counts::new(image("adaptive"), 10.0, 1.0, memory()).unwrap(),
        |counts, tick| counts.learn(&[tick % 2; 5]).unwrap(),
    ));
}

#[test]
fn a_plan_that_was_settled_when_its_save_began_is_not_taken_for_settled() {
    let (world, mut chip) = (World::arms(&[0.0, 1.0]), Chip::<4>::new());
    let make = || model_based(&model_settings(&world, 0.9));
    let (mut agent, mut copy, mut store) = (make(), make(), chip.store(28).unwrap());
    agent.set_outlook(Outlook::Cautious).unwrap();
    agent.observe(0, 0, 0.0, 0, 3).and(agent.run(UNLIMITED)).unwrap();
    assert_eq!(store.save(&agent), Ok(Progress::Pending));
    agent.observe(0, 1, 1.0, 0, 3).unwrap();
    while store.save(&agent).unwrap() == Progress::Pending {}
    store.load(&mut copy).and(copy.run(UNLIMITED)).unwrap();
    assert_near(copy.value(0, 1).unwrap(), 10.0, 1e-4, "value");
}

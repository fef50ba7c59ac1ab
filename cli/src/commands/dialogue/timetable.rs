//! A simulated caller who wants a train, heard through a recogniser that errs. The task follows
//! TOOT; every probability here is our own.

use std::collections::HashMap;

use surmise::Random;
use surmise_host::input::{Source, Table, find_name};
use surmise_host::math::{square, whole_power};
use surmise_host::output::csv_text;
use surmise_host::watch::checkpoint;
use surmise_host::{Result, bail};

/// The columns of the state: six bits, and one that sets the first turn apart.
pub const STATE: [&str; 7] = ["greeted", "ac", "ap", "dc", "dd", "dh", "confirmed"];
/// The first five ask for one slot each: arrival city, a.m. or p.m., departure city, day and hour.
pub const ACTIONS: [&str; 9] =
    ["AskAC", "AskAP", "AskDC", "AskDD", "AskDH", "AskAll", "ConfirmAll", "Close", "SayGreeting"];

const SLOTS: usize = 5;
const ASK_ALL: usize = 5;
const CONFIRM: usize = 6;
const CLOSE: usize = 7;
const GREET: usize = 8;
const MOST_TURNS: u32 = 30;

/// An action for some states, by their names. Elsewhere the logging policy acts.
pub type Policy = HashMap<String, usize>;

/// Reads the CSV `state,action`.
pub fn read_policy(source: &Source) -> Result<Policy> {
    let table = Table::requiring(source, &["state", "action"])?;
    let (state, action, mut policy) =
        (table.holds_names(table.column("state")?), table.column("action")?, Policy::default());
    table.for_each_row(|row| {
        let (key, name) = (row.name(state)?.replace(' ', ""), row.name(action)?);
        if key.split(',').count() != STATE.len() || key.split(',').any(|b| b != "0" && b != "1") {
            bail!("model", "the state {key:?} is not the bits {}", STATE.join(","));
        }
        if name == "as_logged" {
            return Ok(());
        }
        if policy.insert(key, find_name("action", name, &ACTIONS)?).is_some() {
            bail!("model", "this state already has an action");
        }
        Ok(())
    })?;
    Ok(policy)
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Slot {
    #[default]
    Empty,
    Right,
    Wrong,
}

#[derive(Default)]
struct Call {
    slots: [Slot; SLOTS],
    confirmed: bool,
    distress: u32,
    turn: u32,
}

impl Call {
    fn empty_slots(&self) -> Vec<usize> {
        (0..SLOTS).filter(|&slot| self.slots[slot] == Slot::Empty).collect()
    }

    fn state(&self) -> Vec<&'static str> {
        let held = self.slots.map(|slot| slot != Slot::Empty);
        let bits = [self.turn > 0].into_iter().chain(held).chain([self.confirmed]);
        bits.map(|bit| if bit { "1" } else { "0" }).collect()
    }

    /// A sensible manager that acts at random one time in five.
    fn logging_action(&self, random: &mut Random) -> usize {
        let empty = self.empty_slots();
        if self.turn == 0 {
            GREET
        } else if random.uniform::<f64>() < 0.2 {
            random.below(GREET as u32) as usize
        } else if self.confirmed {
            CLOSE
        } else if empty.is_empty() {
            CONFIRM
        } else {
            empty.get(random.below(empty.len() as u32 + 1) as usize).copied().unwrap_or(ASK_ALL)
        }
    }

    /// The caller says a slot, which is rejected or misheard, each with probability `error`.
    /// Returns whether it was rejected.
    fn hear(&mut self, slot: usize, error: f64, random: &mut Random) -> bool {
        let draw = random.uniform::<f64>();
        if draw >= error {
            self.slots[slot] = if draw < 2.0 * error { Slot::Wrong } else { Slot::Right };
        }
        draw < error
    }

    /// One turn. Returns the final reward if the call ends.
    fn take(&mut self, action: usize, random: &mut Random) -> Option<f64> {
        let (empty, mut is_distressing) = (self.empty_slots(), false);
        match action {
            CLOSE => return Some(if self.slots == [Slot::Right; SLOTS] { 1.0 } else { -1.0 }),
            GREET | ASK_ALL => {
                is_distressing = empty.is_empty();
                for slot in empty {
                    let is_spoken =
                        random.uniform::<f64>() < if action == GREET { 0.3 } else { 0.6 };
                    is_distressing |= is_spoken && self.hear(slot, 0.2, random);
                }
            }
            CONFIRM => {
                for slot in &mut self.slots {
                    if *slot == Slot::Wrong && random.uniform::<f64>() < 0.9 {
                        (*slot, is_distressing) = (Slot::Empty, true);
                    }
                }
                self.confirmed = self.empty_slots().is_empty();
            }
            slot => is_distressing = !empty.contains(&slot) || self.hear(slot, 0.1, random),
        }
        self.distress += u32::from(is_distressing);
        self.turn += 1;
        let hangs_up = random.uniform::<f64>() < 0.02 * f64::from(self.distress);
        (hangs_up || self.turn == MOST_TURNS).then_some(-1.0)
    }
}

/// Simulated calls.
pub struct Calls {
    /// The log, as a CSV file.
    pub csv: String,
    /// For each call, its turns and its final reward.
    pub endings: Vec<(u32, f64)>,
}

impl Calls {
    pub fn simulate(count: u32, policy: &Policy, seed: u64) -> Self {
        let (mut random, mut endings) = (Random::new(seed), Vec::new());
        let others = ["filled", "distress", "action", "reward", "source"];
        let mut csv = csv_text([[&["dialogue", "turn"][..], &STATE, &others].concat()]);
        for dialogue in 0..count {
            checkpoint();
            let (mut call, mut ending) = (Call::default(), None);
            while ending.is_none() {
                let (state, turn, distress) = (call.state().join(","), call.turn, call.distress);
                let filled = SLOTS - call.empty_slots().len();
                let action =
                    policy.get(&state).copied().unwrap_or_else(|| call.logging_action(&mut random));
                ending = call.take(action, &mut random);
                let (action, reward) = (ACTIONS[action], ending.unwrap_or(0.0));
                csv += &format!(
                    "{dialogue},{turn},{state},{filled},{distress},{action},{reward},simulated\n"
                );
                endings.extend(ending.map(|reward| (turn + 1, reward)));
            }
        }
        Self { csv, endings }
    }

    /// The mean discounted return, and its standard error.
    pub fn mean_return(&self, discount: f64) -> (f64, f64) {
        let returns = || {
            self.endings.iter().map(|&(turns, reward)| reward * whole_power(discount, turns - 1))
        };
        let count = self.endings.len() as f64;
        let mean = returns().sum::<f64>() / count;
        let squares: f64 = returns().map(|earned| square(earned - mean)).sum();
        (mean, (squares / (count * (count - 1.0))).sqrt())
    }
}

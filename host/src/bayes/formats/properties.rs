//! What a format has no place for travels in a variable's properties: cut points with their unit,
//! range and formula, a saved finding, and names and an order that the format cannot keep.

use itertools::Itertools;

use crate::bayes::readings::{Cuts, Formula, Operator};
use crate::bayes::{Network, Variable};
use crate::input::Tick;
use crate::{Result, bail, error};

const NAME: &str = "surmise_name";
pub const STATES: &str = "surmise_states";
pub const CUTS: &str = "surmise_cuts";
pub const UNIT: &str = "surmise_unit";
const RANGE: &str = "surmise_range";
/// Two names, with one of the [`SIGNS`] between spaces.
const FORMULA: &str = "surmise_formula";
const SIGNS: [(Operator, &str); 2] = [(Operator::Product, "*"), (Operator::Difference, "-")];
/// How long a tick is. It belongs to the network, and travels with its first variable.
const TICK: &str = "surmise_tick";
/// The number of the state that the variable was saved in.
pub const FINDING: &str = "surmise_finding";
/// The variable's number, where the format dictates another order.
pub const INDEX: &str = "surmise_index";

/// Keys and values. In a value, `~` and two hexadecimal digits stand for an ASCII character.
#[derive(Default)]
pub struct Properties(pub Vec<(&'static str, String)>);

/// Stands for no character. Readers trim a value, so this guards a name that is empty, or that has a
/// wide space at an end.
const NOTHING: &str = "~00";

pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if character.is_ascii_control() || " \"\\;=~".contains(character) {
            escaped += &format!("~{:02X}", character as u32);
        } else {
            escaped.push(character);
        }
    }
    let is_safe = !escaped.is_empty() && escaped.trim() == escaped;
    if is_safe { escaped } else { format!("{NOTHING}{escaped}{NOTHING}") }
}

fn unescape(text: &str) -> String {
    let mut parts = text.split('~');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(0) => plain += &part[2..],
            Some(code @ 1..128) => {
                plain.extend([code as char].into_iter().chain(part[2..].chars()))
            }
            _ => plain.extend(["~", part]),
        }
    }
    plain
}

fn numbers(text: &str) -> Option<Vec<f32>> {
    text.split_whitespace().map(|word| word.trim_end_matches(',').parse().ok()).collect()
}

fn spell_formula(Formula { operator, operands: [left, right] }: &Formula) -> String {
    format!("{} {} {}", escape(left), SIGNS[*operator as usize].1, escape(right))
}

fn read_formula(text: &str) -> Option<Formula> {
    let (left, sign, right) = text.split_ascii_whitespace().collect_tuple()?;
    let operator = SIGNS.iter().find(|known| known.1 == sign)?.0;
    Some(Formula { operator, operands: [left, right].map(unescape) })
}

impl Properties {
    /// Keeps a property if it is one of ours.
    pub fn set(&mut self, key: &str, value: &str) {
        let keys = [NAME, STATES, CUTS, UNIT, RANGE, FORMULA, TICK, FINDING, INDEX];
        let ours = keys.into_iter().find(|ours| ours.eq_ignore_ascii_case(key.trim()));
        self.0.extend(ours.map(|key| (key, value.trim().to_owned())));
    }

    /// Like [`set`](Self::set), for `key = value` with or without quotes.
    pub fn set_from(&mut self, text: &str) {
        let text = text.trim().trim_matches('"');
        if let Some((key, value)) = text.split_once(['=', ' ']) {
            self.set(key, value.trim_start_matches(['=', ' ', '"']));
        }
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().rfind(|property| property.0 == key).map(|property| property.1.as_str())
    }

    pub fn index(&self) -> Option<usize> {
        self.get(INDEX)?.parse().ok()
    }

    pub fn tick(&self) -> Option<Result<Tick>> {
        self.get(TICK).map(|text| unescape(text).parse())
    }

    /// The saved finding of a variable with these states.
    pub fn finding(&self, variable: &Variable) -> Option<Result<usize>> {
        let state = self.get(FINDING)?.parse().ok().filter(|&state| state < variable.states.len());
        Some(
            state.ok_or_else(|| {
                error!("model", "{FINDING} of {} must number a state", variable.name)
            }),
        )
    }

    /// Records a node's name, if a format spells it otherwise.
    pub fn keep_name(&mut self, name: &str, spelled: &str) {
        self.0.extend((name != spelled).then(|| (NAME, escape(name))));
    }

    /// Records all else about a variable, whose states a format spells so.
    pub fn keep_variable(&mut self, network: &Network, index: usize, spelled: &[String]) {
        let Variable { states, cuts, .. } = &network.variables()[index];
        if states != spelled {
            self.0.push((STATES, states.iter().map(|state| escape(state)).join(" ")));
        }
        if let Some(Cuts { points, unit, range, formula }) = cuts {
            self.0.push((CUTS, points.iter().join(" ")));
            self.0.extend((!unit.is_empty()).then(|| (UNIT, escape(unit))));
            self.0.extend(range.map(|range| (RANGE, range.iter().join(" "))));
            self.0.extend(formula.as_ref().map(|formula| (FORMULA, spell_formula(formula))));
        }
        self.0.extend(network.tick().filter(|_| index == 0).map(|tick| (TICK, tick.to_string())));
        let finding = network.saved_findings().iter().find(|finding| finding.0 == index);
        self.0.extend(finding.map(|finding| (FINDING, finding.1.to_string())));
    }

    pub fn apply(&self, variable: &mut Variable) -> Result<()> {
        let count = variable.states.len();
        if let Some(name) = self.get(NAME) {
            variable.name = unescape(name);
        }
        let refuse = |key, need| error!("model", "{key} of {} must list {need}", variable.name);
        if let Some(states) = self.get(STATES) {
            variable.states = states.split(' ').map(unescape).collect();
            if variable.states.len() != count {
                return Err(refuse(STATES, format!("{count} states")));
            }
        }
        if let Some(cuts) = self.get(CUTS) {
            let points = numbers(cuts)
                .filter(|points| Cuts::are_points_for(points, count))
                .ok_or_else(|| refuse(CUTS, format!("{} rising numbers", count - 1)))?;
            let range = self.get(RANGE).map(|text| {
                let ends = numbers(text).and_then(|ends| ends.try_into().ok());
                ends.ok_or_else(|| refuse(RANGE, "the lowest and the highest value".into()))
            });
            let formula = self.get(FORMULA).map(|text| {
                let need = "two variables, as in `a * b` or `a - b`, with the spaces";
                read_formula(text).ok_or_else(|| refuse(FORMULA, need.into()))
            });
            let unit = unescape(self.get(UNIT).unwrap_or_default());
            let (range, formula) = (range.transpose()?, formula.transpose()?);
            variable.cuts = Some(Cuts { points, unit, range, formula });
        } else if let Some(key) = [RANGE, FORMULA].into_iter().find(|key| self.get(key).is_some()) {
            bail!("model", "{} has {key}, which needs cut points in {CUTS}", variable.name);
        }
        Ok(())
    }
}

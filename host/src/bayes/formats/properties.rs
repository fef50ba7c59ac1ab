//! What a format has no place for travels in a variable's properties: cut points, a unit, and
//! names and an order that the format cannot keep.

use itertools::Itertools;

use crate::bayes::readings::Cuts;
use crate::bayes::{Network, Variable};
use crate::input::{NameList, Tick};
use crate::{Result, error};

const NAME: &str = "surmise_name";
const STATES: &str = "surmise_states";
pub const CUTS: &str = "surmise_cuts";
const UNIT: &str = "surmise_unit";
/// How long a tick is. It belongs to the network, and travels with its first variable.
const TICK: &str = "surmise_tick";
/// The variable's number, where the format dictates another order.
pub const INDEX: &str = "surmise_index";

/// Keys and values. In a value, `~` and two hexadecimal digits stand for an ASCII character.
#[derive(Default)]
pub struct Properties(pub Vec<(&'static str, String)>);

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if character.is_ascii_control() || " \"\\;=~".contains(character) {
            escaped += &format!("~{:02X}", character as u32);
        } else {
            escaped.push(character);
        }
    }
    escaped
}

fn unescape(text: &str) -> String {
    let mut parts = text.split('~');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(code @ 1..128) => {
                plain.extend([code as char].into_iter().chain(part[2..].chars()))
            }
            _ => plain.extend(["~", part]),
        }
    }
    plain
}

impl Properties {
    /// Keeps a property if it is one of ours.
    pub fn set(&mut self, key: &str, value: &str) {
        let keys = [NAME, STATES, CUTS, UNIT, TICK, INDEX];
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
            let points: Option<Vec<f32>> =
                cuts.split_whitespace().map(|p| p.trim_end_matches(',').parse().ok()).collect();
            let points = points
                .filter(|p| p.len() + 1 == count && p.iter().all(|p| p.is_finite()))
                .filter(|points| points.is_sorted_by(|a, b| a < b))
                .ok_or_else(|| refuse(CUTS, format!("{} rising numbers", count - 1)))?;
            variable.cuts =
                Some(Cuts { points, unit: unescape(self.get(UNIT).unwrap_or_default()) });
        }
        Ok(())
    }
}

/// A variable as a format can spell it.
pub struct Spelled {
    pub name: String,
    pub states: Vec<String>,
    pub properties: Properties,
}

/// The network's name, for formats that need one.
pub fn title(network: &Network) -> &str {
    if network.name().is_empty() { "unknown" } else { network.name() }
}

/// Whether this is a name in C, which every format takes.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Whether this can stand between quotes, or in an element, and come back the same.
pub fn is_plain_text(name: &str) -> bool {
    !name.is_empty()
        && name.trim() == name
        && !name.contains(|c: char| c.is_control() || "\"\\".contains(c))
}

/// The nearest thing to `name` for which [`is_identifier`] holds.
pub fn identifier(name: &str) -> String {
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if is_identifier(&plain) { plain } else { format!("x{plain}") }
}

/// Keeps the names that are `allowed`, and gives the others distinct identifiers.
fn respell(names: &[String], allowed: fn(&str) -> bool) -> Vec<String> {
    let mut taken: NameList = names.iter().filter(|name| allowed(name)).collect();
    let spell = |(index, name): (usize, &String)| {
        if allowed(name) {
            return name.clone();
        }
        let mut spelled = identifier(name);
        while taken.get(&spelled).is_some() {
            spelled += &format!("_{index}");
        }
        taken.insert(&spelled);
        spelled
    };
    names.iter().enumerate().map(spell).collect()
}

/// Spells each variable, given which names of variables and of states the format allows.
pub fn spell(
    network: &Network,
    as_name: fn(&str) -> bool,
    as_state: fn(&str) -> bool,
) -> Vec<Spelled> {
    let spell = |(variable, name): (&Variable, String)| {
        let (states, mut properties) = (respell(&variable.states, as_state), Vec::new());
        if name != variable.name {
            properties.push((NAME, escape(&variable.name)));
        }
        if states != variable.states {
            properties.push((STATES, variable.states.iter().map(|state| escape(state)).join(" ")));
        }
        if let Some(Cuts { points, unit }) = &variable.cuts {
            properties.push((CUTS, points.iter().join(" ")));
            properties.extend((!unit.is_empty()).then(|| (UNIT, escape(unit))));
        }
        let tick = network.tick().filter(|_| variable.name == network.names()[0]);
        properties.extend(tick.map(|tick| (TICK, tick.to_string())));
        Spelled { name, states, properties: Properties(properties) }
    };
    network.variables().iter().zip(respell(network.names(), as_name)).map(spell).collect()
}

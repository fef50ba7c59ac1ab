//! Which columns of an MDP's table hold what.

use std::borrow::Cow;

use itertools::Itertools;

use crate::input::{Input, Row, Table, identity, is_headed, place_of};
use crate::mdp::{Mdp, StateVariable};
use crate::{Result, error};

/// Each column's proper name, and then the others that it goes by.
pub(crate) const STATE: &[&str] = &[
    "state",
    "s",
    "from",
    "from_state",
    "state_from",
    "idstatefrom",
    "idstate",
    "current_state",
    "start_state",
    "source_state",
    "source",
    "src",
    "obs",
];
pub(crate) const ACTION: &[&str] = &["action", "a", "idaction", "act", "decision", "control"];
pub(super) const NEXT_STATE: &[&str] = &[
    "next_state",
    "next",
    "s'",
    "state'",
    "s_next",
    "next_s",
    "state_next",
    "s_prime",
    "sp",
    "s2",
    "to",
    "to_state",
    "state_to",
    "idstateto",
    "new_state",
    "end_state",
    "target_state",
    "target",
    "destination",
    "dest",
    "dst",
    "successor",
    "next_obs",
];
pub(crate) const PROBABILITY: &[&str] =
    &["probability", "p", "prob", "pr", "proba", "transition_probability", "transition_prob"];
pub(super) const REWARD: &[&str] =
    &["reward", "r", "rew", "rewards", "immediate_reward", "payoff", "profit", "utility"];
pub(super) const COST: &[&str] = &["cost", "c", "costs", "immediate_cost"];
pub(super) const DONE: &[&str] = &["done", "terminated", "terminal", "is_done", "is_terminal"];

/// What may stand between `state` and a variable's name in a heading.
const JOINTS: [char; 5] = ['.', '_', ':', '/', ' '];

/// Advice for a table that has every column but those of its states.
const HEADING_VARIABLES: &str =
    "if a state is several variables, head their columns state.NAME and next_state.NAME";

/// Stands for a comma within a value, while values are joined by commas.
const INNER_COMMA: &str = "\0";

/// A heading such as `next_state.battery (%)`.
struct Part<'a> {
    is_next: bool,
    /// All that comes before the variable.
    stem: &'a str,
    variable: &'a str,
}

impl<'a> Part<'a> {
    fn of(heading: &'a str) -> Option<Self> {
        let with_unit = heading.strip_suffix([')', ']']).and_then(|h| h.rsplit_once(['(', '[']));
        let bare = with_unit.map_or(heading, |parts| parts.0).trim_end();
        let after = |names: &[&str], is_next| {
            let is_stem = |&at: &usize| names.iter().any(|name| is_headed(&bare[..at], name));
            let at = bare.rmatch_indices(JOINTS).map(|joint| joint.0).find(is_stem)?;
            let variable = bare[at..].trim_start_matches(JOINTS);
            let stem = &bare[..bare.len() - variable.len()];
            (!variable.is_empty()).then_some(Self { is_next, stem, variable })
        };
        // The proper names go first, or `state.to_go` would be the variable `go` of `state_to`.
        let stems =
            [(&NEXT_STATE[..1], true), (&STATE[..1], false), (NEXT_STATE, true), (STATE, false)];
        stems.into_iter().find_map(|(names, is_next)| after(names, is_next))
    }

    /// Whether it can be nothing else, as `state_tax` or `source.current` could.
    fn is_sure(&self) -> bool {
        let is_proper = [STATE[0], NEXT_STATE[0]].iter().any(|name| is_headed(self.stem, name));
        is_proper && self.stem.ends_with('.')
    }
}

pub(super) fn is_part_of_state(heading: &str) -> bool {
    Part::of(heading).is_some_and(|part| part.is_sure())
}

/// Where a row has a state: in one column, or in one for each variable.
pub struct StateColumns {
    /// Empty if one column holds the state's name.
    pub variables: Vec<String>,
    pub columns: Vec<usize>,
}

impl StateColumns {
    fn named(table: &Table, names: &[&str]) -> Result<Self> {
        let columns = vec![table.holds_names(table.required_among(names)?)];
        Ok(Self { variables: Vec::new(), columns })
    }

    /// The columns of the state and of the next state, if the table has variables.
    fn by_variables(table: &Table) -> Result<Option<[Self; 2]>> {
        let headings = table.headings();
        let parts = (0..headings.len()).filter_map(|at| Some((at, Part::of(&headings[at])?)));
        let (next, now): (Vec<_>, Vec<_>) = parts.partition(|(_, part)| part.is_next);
        let next_names: Vec<_> = next.iter().map(|(_, part)| part.variable).collect();
        let with_next = |(column, part): &(usize, Part)| {
            Some([*column, next[place_of(part.variable, &next_names)?].0])
        };
        let (mut variables, mut pairs) = (Vec::new(), Vec::new());
        for (own, pair) in now.iter().filter_map(|own| Some((own, with_next(own)?))) {
            variables.push(own.1.variable.to_owned());
            pairs.push(pair);
        }
        let is_paired = |column: usize| pairs.as_flattened().contains(&column);
        let all = || now.iter().chain(&next);
        let has_stem = |stem| all().any(|(column, part)| is_paired(*column) && part.stem == stem);
        let lone =
            all().find(|(at, part)| !is_paired(*at) && (part.is_sure() || has_stem(part.stem)));
        let twice = pairs.iter().duplicates_by(|pair| pair[1]).next().map(|pair| pair[0]);
        let is_twice = |at: usize| headings.iter().filter(|&h| *h == headings[at]).count() > 1;
        if let Some(column) = twice.or(lone.map(|lone| lone.0).filter(|&at| is_twice(at))) {
            let heading = &headings[column];
            return Err(table.at_header(error!("syntax", "the column {heading:?} appears twice")));
        }
        if let Some((column, part)) = lone {
            let stem = if part.is_next { STATE[0] } else { NEXT_STATE[0] };
            return Err(table.at_header(error!(
                "syntax",
                "the header has the column {:?}, but no column \"{stem}.{}\"",
                headings[*column],
                part.variable
            )));
        }
        let side = |side: usize| Self {
            variables: variables.clone(),
            columns: pairs.iter().map(|pair| table.holds_names(pair[side])).collect(),
        };
        Ok((!pairs.is_empty()).then(|| [side(0), side(1)]))
    }

    /// The columns of a policy's states, for a model with these variables.
    pub fn of_policy(table: &Table, variables: &[&str]) -> Result<Self> {
        let heads = |heading: &String, variable: &str| {
            let part = Part::of(heading).filter(|part| !part.is_next);
            part.is_some_and(|part| place_of(part.variable, &[variable]).is_some())
        };
        let column = |variable: &&str| {
            let with_stem = table.headings().iter().position(|heading| heads(heading, variable));
            with_stem.or_else(|| table.find_column(variable))
        };
        let columns: Vec<_> = variables.iter().filter_map(column).collect();
        if !columns.is_empty() && columns.len() == variables.len() {
            let columns = columns.into_iter().map(|column| table.holds_names(column)).collect();
            return Ok(Self { variables: variables.iter().map(|&v| v.into()).collect(), columns });
        }
        match variables.iter().find(|variable| column(variable).is_none()) {
            Some(missing) if table.column_among(STATE)?.is_none() => {
                Err(table
                    .at_header(error!("syntax", "the header has no column \"state.{missing}\"")))
            }
            _ => Self::named(table, STATE),
        }
    }

    /// A row's state in a model that has been read.
    pub fn find(&self, row: &Row, table: &Table, mdp: &Mdp) -> Result<usize> {
        if self.variables.is_empty() {
            return mdp.find_state(row.name(self.columns[0])?);
        }
        let place = |(variable, &column): (&StateVariable, &usize)| {
            let text = row.name(column)?;
            variable.find(text).or_else(|error| {
                let number = table.read_number(column, text).ok();
                number.and_then(|number| variable.find(&number.value.to_string()).ok()).ok_or(error)
            })
        };
        let places = mdp.variables.iter().zip(&self.columns).map(place);
        places.process_results(|places| mdp.state_at(places))
    }

    pub fn is_empty_in(&self, row: &Row) -> bool {
        self.columns.iter().all(|&column| row.text(column).is_empty())
    }

    /// A row's state as one text, from which [`values_of`] gives the values back.
    #[inline]
    pub fn spell<'a>(&self, row: &'a Row, buffer: &'a mut String) -> Result<&'a str> {
        if self.variables.is_empty() {
            return row.name(self.columns[0]);
        }
        self.join(row, buffer)
    }

    fn join<'a>(&self, row: &Row, buffer: &'a mut String) -> Result<&'a str> {
        buffer.clear();
        for &column in &self.columns {
            match row.name(column)? {
                value if value.bytes().any(|byte| byte == b',') => {
                    buffer.push_str(&value.replace(',', INNER_COMMA))
                }
                value => buffer.push_str(value),
            }
            buffer.push(',');
        }
        Ok(&buffer[..buffer.len() - 1])
    }
}

pub(super) fn values_of(spelling: &str) -> impl Iterator<Item = Cow<'_, str>> {
    spelling.split(',').map(|value| match value.contains(INNER_COMMA) {
        true => value.replace(INNER_COMMA, ",").into(),
        false => value.into(),
    })
}

pub struct Columns {
    pub state: StateColumns,
    pub action: usize,
    pub next: StateColumns,
    pub probability: usize,
    reward: usize,
    pub is_cost: bool,
    done: Option<usize>,
}

impl Columns {
    /// Columns that name the states come before columns for variables, if a table has both.
    pub fn find(input: &Input) -> Result<(Table<'_>, Self)> {
        let earned = &[REWARD, COST].concat();
        let (table, [state, next]) =
            match Table::requiring_any(input, &[STATE, ACTION, NEXT_STATE, PROBABILITY, earned]) {
                Ok(table) => {
                    let state = StateColumns::named(&table, STATE)?;
                    let next = StateColumns::named(&table, NEXT_STATE)?;
                    (table, [state, next])
                }
                Err(error) => {
                    let table = Table::requiring_any(input, &[ACTION, PROBABILITY, earned]);
                    let has_variables =
                        |table: Table| table.headings().iter().any(|h| is_part_of_state(h));
                    if table.is_err() && !Table::open(input).is_ok_and(has_variables) {
                        return Err(error);
                    }
                    let table = table?;
                    let error = error.reworded(|cause| format!("{cause}; {HEADING_VARIABLES}"));
                    let states = StateColumns::by_variables(&table)?.ok_or(error)?;
                    (table, states)
                }
            };
        let reward = table.column_among(REWARD)?;
        let columns = Self {
            state,
            action: table.holds_names(table.required_among(ACTION)?),
            next,
            probability: table.required_among(PROBABILITY)?,
            reward: reward.map_or_else(|| table.required_among(COST), Ok)?,
            is_cost: reward.is_none(),
            done: table.column_among(DONE)?,
        };
        Ok((table, columns))
    }

    /// Minus infinity marks an action that is not available.
    pub fn reward(&self, row: &Row) -> Result<f64> {
        let sign = if self.is_cost { -1.0 } else { 1.0 };
        match sign * row.any_number(self.reward)?.value {
            reward if reward < f64::INFINITY => Ok(reward + 0.0),
            _ => row.number(self.reward),
        }
    }

    pub fn is_done(&self, row: &Row) -> Result<bool> {
        let Some(text) = self.done.map(|column| row.text(column)) else { return Ok(false) };
        let meaning = |word: &str| {
            let is_among = |all: &[&str]| all.iter().any(|own| own.eq_ignore_ascii_case(word));
            let is_true = is_among(&["true", "t", "yes", "y", "1"]);
            (is_true || is_among(&["false", "f", "no", "n", "0", ""])).then_some(is_true)
        };
        let flag = meaning(text).or_else(|| meaning(&identity(text)));
        flag.ok_or_else(|| error!("syntax", "the done flag {text:?} is not true or false"))
    }
}

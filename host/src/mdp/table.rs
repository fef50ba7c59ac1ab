//! The CSV `state,action,next_state,probability,reward`.

use super::{Mdp, Transition};
use crate::input::{NameList, Source, Table, normalize_row, second_spelling};
use crate::output::csv_text;
use crate::{Error, Result};

pub(super) const COLUMNS: [&str; 5] = ["state", "action", "next_state", "probability", "reward"];

/// The names in each column, numbered as they appear.
#[derive(Default)]
pub(super) struct Names {
    states: NameList,
    actions: NameList,
    targets: NameList,
}

/// The final number for each number in [`Names`].
pub(super) struct Numbers {
    pub states: Vec<u32>,
    pub actions: Vec<u32>,
    pub targets: Vec<u32>,
}

impl Names {
    /// Visits each row's transition, and its offset.
    pub fn for_each_transition(
        &mut self,
        table: &Table,
        mut visit: impl FnMut(Transition, usize),
    ) -> Result<()> {
        let [state, action, next, probability, reward] = COLUMNS.map(|name| table.column(name));
        let (state, action, next, probability, reward) =
            (state?, action?, next?, probability?, reward?);
        table.for_each_row(|row| {
            let transition = Transition {
                state: self.states.insert(row.name(state)?) as u32,
                action: self.actions.insert(row.name(action)?) as u32,
                next: self.targets.insert(row.name(next)?) as u32,
                probability: row.number(probability)?,
                reward: row.number(reward)?,
            };
            if transition.probability < 0.0 {
                let cause = format!("the probability {} is negative", row.text(probability));
                return Err(Error::new("model", cause));
            }
            visit(transition, row.offset());
            Ok(())
        })
    }

    /// An MDP with the final names and no transitions yet, and perhaps a warning.
    pub fn finish(self) -> (Mdp, Numbers, Option<String>) {
        let Self { mut states, actions, targets } = self;
        let places: Vec<_> = targets.iter().map(|name| states.insert(name)).collect();
        drop(targets);
        let slip = second_spelling("the states", &states)
            .or_else(|| second_spelling("the actions", &actions));
        let warning = slip.map(|(_, warning)| warning);
        let ((states, state_numbers), (actions, action_numbers)) =
            (renumber(states), renumber(actions));
        let targets = places.into_iter().map(|place| state_numbers[place]).collect();
        let numbers = Numbers { states: state_numbers, actions: action_numbers, targets };
        (Mdp { states, actions, ..Mdp::default() }, numbers, warning)
    }
}

pub fn read(source: &Source) -> Result<Mdp> {
    let table = Table::requiring(source, &COLUMNS)?;
    let (mut names, mut transitions) = (Names::default(), Vec::new());
    names.for_each_transition(&table, |transition, _| transitions.push(transition))?;
    if transitions.is_empty() {
        return Err(table.at_header(Error::new("syntax", "there are no rows below the header")));
    }
    let (Mdp { states, actions, .. }, numbers, warning) = names.finish();
    warning.into_iter().for_each(|warning| source.warn(warning));
    for t in &mut transitions {
        t.state = numbers.states[t.state as usize];
        t.action = numbers.actions[t.action as usize];
        t.next = numbers.targets[t.next as usize];
    }
    transitions.sort_by_key(|t| (t.state, t.action, t.next));

    let mut row = Vec::new();
    for pair in transitions.chunk_by_mut(|a, b| (a.state, a.action) == (b.state, b.action)) {
        row.clear();
        row.extend(pair.iter().map(|t| t.probability));
        let names = (&states[pair[0].state as usize], &actions[pair[0].action as usize]);
        let describe = || format!("state {}, action {}", names.0, names.1);
        if let Err(error) = normalize_row(&mut row, source.options().normalize, describe) {
            // Lines are not kept, so find the pair's first row again.
            let (state, action) = (table.column(COLUMNS[0])?, table.column(COLUMNS[1])?);
            let is_pair =
                |row: &crate::input::Row| row.text(state) == names.0 && row.text(action) == names.1;
            table.for_each_row(|row| if is_pair(row) { Err(error.clone()) } else { Ok(()) })?;
        }
        pair.iter_mut().zip(&row).for_each(|(t, &p)| t.probability = p);
    }
    transitions.retain(|t| t.probability > 0.0);
    Ok(Mdp { states, actions, transitions, ..Mdp::default() })
}

pub fn write(mdp: &Mdp) -> String {
    let row = |t: &Transition| {
        let state = |state: u32| mdp.states[state as usize].clone();
        let action = mdp.actions[t.action as usize].clone();
        [state(t.state), action, state(t.next), t.probability.to_string(), t.reward.to_string()]
    };
    csv_text([COLUMNS.map(String::from)].into_iter().chain(mdp.transitions.iter().map(row)))
}

/// Names that are exactly 0 to n − 1 keep those numbers. Gives each old number's new one.
fn renumber(names: NameList) -> (NameList, Vec<u32>) {
    let own_number = |name: &String| {
        name.parse::<u32>().ok().filter(|n| (*n as usize) < names.len() && n.to_string() == *name)
    };
    match names.iter().map(own_number).collect() {
        Some(numbers) => ((0..names.len()).map(|n| n.to_string()).collect(), numbers),
        None => {
            let numbers = (0..names.len() as u32).collect();
            (names, numbers)
        }
    }
}

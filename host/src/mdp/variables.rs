//! States that are made of variables, and finding states by what users type.

use itertools::Itertools;

use super::{Mdp, Solution, StateVariable, Transition};
use crate::input::{NameList, find_name, place_of};
use crate::{Result, bail};

/// Every combination has a name and a number, at some 150 bytes each, whether it occurs or not.
const MOST_UNUSED: u128 = 1 << 22;

/// Pairs of words that firmware holds as 0 and 1.
const FLAGS: [[&str; 2]; 3] = [["false", "true"], ["no", "yes"], ["off", "on"]];

impl StateVariable {
    /// If these values are such a pair of words, the one that firmware holds as 1.
    pub fn word_for_on(values: &[String]) -> Option<&'static str> {
        let is_flag = |pair: &[&str; 2]| {
            values.iter().map(|name| name.to_lowercase()).sorted().eq(pair.iter().copied())
        };
        FLAGS.into_iter().find(is_flag).map(|[_, on]| on)
    }

    /// The name of every combination of values, of which about so many occur.
    pub fn combine(variables: &[Self], occurring: usize) -> Result<NameList> {
        let counts = || variables.iter().map(|variable| variable.values.len());
        let product =
            counts().fold(1, |product: u128, count| product.saturating_mul(count as u128));
        if product > MOST_UNUSED + occurring as u128 {
            bail!(
                "limit",
                "the variables have {} combinations, and over {MOST_UNUSED} of them never occur",
                counts().join(" × ")
            );
        }
        let combinations = variables.iter().map(|v| &v.values).multi_cartesian_product();
        let names: NameList = combinations.map(|values| values.iter().join(",")).collect();
        if names.len() as u128 != product {
            bail!(
                "ambiguous",
                "two states have the same name, since their values hold commas; rename those"
            );
        }
        Ok(names)
    }

    /// The place of a value, in any spelling.
    pub fn find(&self, value: &str) -> Result<usize> {
        find_name(&format!("value of {}", self.name), value.trim(), &self.values)
    }
}

impl Mdp {
    /// How many states are combinations of the variables. They come first. At most one state
    /// follows them: `done`, for the rows that end an episode.
    pub fn combinations(&self) -> usize {
        let counts = self.variables.iter().map(|variable| variable.values.len());
        counts.product1().unwrap_or(0)
    }

    /// The place of each variable's value in a state, if the state is a combination.
    pub fn places(&self, state: usize) -> Option<Vec<usize>> {
        let (mut places, mut rest) = (vec![0; self.variables.len()], state);
        for (place, variable) in places.iter_mut().zip(&self.variables).rev() {
            (*place, rest) = (rest % variable.values.len(), rest / variable.values.len());
        }
        (state < self.combinations()).then_some(places)
    }

    /// The number of the state in which each variable has the value at that place.
    pub fn state_at(&self, places: impl IntoIterator<Item = usize>) -> usize {
        let digits = self.variables.iter().zip(places);
        digits.fold(0, |number, (variable, place)| number * variable.values.len() + place)
    }

    /// For each state, whether the model has it: whether it is not [`unused`](Self::unused).
    pub fn occurring(&self) -> Vec<bool> {
        let mut occurs = vec![true; self.states.len()];
        self.unused.iter().for_each(|&state| occurs[state as usize] = false);
        occurs
    }

    /// Solves a copy that has only the states which occur. Under the average reward, each of the
    /// others would be a terminal state with an average of its own.
    pub(super) fn without_unused(
        &self,
        solve: impl FnOnce(&Self) -> Result<Solution>,
    ) -> Result<Solution> {
        let kept: Vec<_> = self.occurring().into_iter().positions(|occurs| occurs).collect();
        let place = |state: u32| state - self.unused.partition_point(|&own| own < state) as u32;
        let moved =
            |t: &Transition| Transition { state: place(t.state), next: place(t.next), ..*t };
        let solution = solve(&Self {
            states: kept.iter().map(|&state| &self.states[state]).collect(),
            actions: self.actions.clone(),
            transitions: self.transitions.iter().map(moved).collect(),
            ..Self::default()
        })?;
        fn spread<T: Copy + Default>(items: &[T], kept: &[usize], count: usize) -> Vec<T> {
            let mut all = vec![T::default(); count];
            kept.iter().zip(items).for_each(|(&state, &item)| all[state] = item);
            all
        }
        Ok(Solution {
            values: spread(&solution.values, &kept, self.states.len()),
            policy: spread(&solution.policy, &kept, self.states.len()),
            errors: spread(&solution.errors, &kept, self.states.len()),
            ..solution
        })
    }

    /// The headings of a state's columns in a table, for a stem such as `next_state`.
    pub fn state_headings(&self, stem: &str) -> Vec<String> {
        match self.variables.is_empty() {
            true => vec![stem.to_owned()],
            false => self.variables.iter().map(|v| format!("{stem}.{}", v.name)).collect(),
        }
    }

    /// A state's cells under those headings. They are empty if it is no combination.
    pub fn state_cells(&self, state: usize) -> Vec<&str> {
        match self.places(state) {
            _ if self.variables.is_empty() => vec![&self.states[state]],
            Some(places) => self.variables.iter().zip(places).map(|(v, p)| &*v.values[p]).collect(),
            None => vec![""; self.variables.len()],
        }
    }

    /// The place of a variable, with or without `state.` before its name.
    pub fn find_variable(&self, name: &str) -> Result<usize> {
        let names: Vec<_> = self.variables.iter().map(|variable| &variable.name).collect();
        match place_of(name, &self.state_headings("state")) {
            Some(place) if !names.is_empty() => Ok(place),
            _ => find_name("variable", name.trim(), &names),
        }
    }

    /// A state by its name. One that is made of variables may be `32,0` or `hour=0,battery=32`.
    pub fn find_state(&self, name: &str) -> Result<usize> {
        let name = name.trim();
        if self.variables.is_empty() {
            return self.states.find("state", name);
        }
        let others = &self.states[self.combinations()..];
        let other = || Some(self.combinations() + place_of(name, others)?);
        if let Some(state) = self.states.get(name).or_else(other) {
            return Ok(state);
        }
        let inside = name.strip_prefix(['(', '[']).and_then(|rest| rest.strip_suffix([')', ']']));
        let parts: Vec<_> = inside.unwrap_or(name).split(',').collect();
        let mut places = vec![None; self.variables.len()];
        let is_whole = parts.len() == places.len();
        for (position, part) in parts.iter().enumerate().filter(|_| is_whole) {
            let (variable, value) = match part.split_once('=') {
                Some((variable, value)) => (self.find_variable(variable)?, value),
                None => (position, *part),
            };
            places[variable] = Some(self.variables[variable].find(value)?);
        }
        if places.contains(&None) {
            let names = self.variables.iter().map(|variable| &variable.name).join(",");
            bail!(
                "unknown_name",
                "unknown state {name:?}; a state has one value for each of {names}, as in {}",
                self.states[0]
            );
        }
        Ok(self.state_at(places.into_iter().flatten()))
    }

    /// Like [`find_state`](Self::find_state), for a state that the process can be in.
    pub fn find_start(&self, name: &str) -> Result<usize> {
        let state = self.find_state(name)?;
        if self.unused.binary_search(&(state as u32)).is_ok() {
            bail!(
                "unknown_name",
                "no row starts from state {:?} or leads to it",
                self.states[state]
            );
        }
        Ok(state)
    }
}

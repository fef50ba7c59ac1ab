//! States and actions that are named by whole numbers keep those numbers, since that is how
//! firmware looks them up.

use std::borrow::Cow;

use itertools::Itertools;

use super::{Mdp, Solution, Transition};
use crate::input::{NameList, Settled, could_be_number, whole_number};
use crate::{ReadOptions, Result, Spelling, bail};

/// An image has room for each number up to the highest, at some 13 bytes each, used or not.
const MOST_UNUSED: u64 = 1 << 20;

/// For each name, the number that it asks for, if it is one. Where `1` and `1.0` stand among
/// fractions, or `1,0` among coordinates, they are not counts, and no name asks.
fn own_numbers(names: &[String]) -> Vec<Option<u64>> {
    let numbers: Vec<_> = names.iter().map(|name| whole_number(name)).collect();
    let is_fraction = |(name, number): (&String, &Option<u64>)| {
        number.is_none() && name.contains(['.', ',']) && could_be_number(name)
    };
    let are_distinct = numbers.iter().flatten().sorted_unstable().is_sorted_by(|a, b| a < b);
    let are_counts = are_distinct && !names.iter().zip(&numbers).any(is_fraction);
    if are_counts { numbers } else { vec![None; names.len()] }
}

/// Puts the whole numbers first, rising, and leaves the other names in their order. `3.0`, as
/// pandas writes it, becomes `3`.
pub(crate) fn in_order(settled: Settled, options: &ReadOptions) -> Settled {
    let own = own_numbers(&settled.names);
    if own.iter().all(Option::is_none) {
        return settled;
    }
    let mut order: Vec<_> = (0..own.len()).collect();
    order.sort_by_key(|&old| (own[old].is_none(), own[old]));
    let (mut names, mut places) = (NameList::default(), vec![0; own.len()]);
    for &old in &order {
        let name = &settled.names[old];
        let has_point = name.contains('.') && options.spelling != Some(Spelling::Exact);
        let plain = own[old].filter(|_| has_point).map(|number| number.to_string());
        places[old] = names.insert(plain.as_ref().unwrap_or(name)) as u32;
    }
    Settled {
        names,
        numbers: settled.numbers.iter().map(|&old| places[old as usize]).collect(),
        offsets: order.iter().map(|&old| settled.offsets[old]).collect(),
    }
}

/// The numbers that an image gives to a list of names.
pub(super) struct Numbering {
    /// By number. An unused number's name is empty.
    pub names: Vec<String>,
    /// For each name, in the model's order.
    pub numbers: Vec<u32>,
}

impl Numbering {
    fn new(what: &str, names: &[String], renumber: bool) -> Result<Self> {
        let numbers = Self::numbers(what, names, renumber)?;
        let end = numbers.iter().max().map_or(0, |&highest| highest as usize + 1);
        let unnamed = Self { names: vec![String::new(); end], numbers };
        Ok(Self { names: unnamed.spread(names, String::new()), ..unnamed })
    }

    /// Other names come after the highest number. With `renumber`, all count from 0.
    fn numbers(what: &str, names: &[String], renumber: bool) -> Result<Vec<u32>> {
        let own = if renumber { vec![None; names.len()] } else { own_numbers(names) };
        let highest = own.iter().flatten().max();
        let mut end = highest.map_or(0, |highest| highest.saturating_add(1));
        let unused = end - own.iter().flatten().count() as u64;
        if let Some(highest) = highest.filter(|_| unused > MOST_UNUSED) {
            bail!(
                "limit",
                "{what} {highest} keeps its number in an image, which would leave more than \
                 {MOST_UNUSED} numbers unused; --renumber counts from 0, with a macro for each name"
            );
        }
        let mut next = || {
            end += 1;
            end - 1
        };
        Ok(own.iter().map(|own| own.unwrap_or_else(&mut next) as u32).collect())
    }

    /// Moves each name's item to its number.
    fn spread<T: Clone>(&self, items: &[T], unused: T) -> Vec<T> {
        let mut spread = vec![unused; self.names.len()];
        for (item, &number) in items.iter().zip(&self.numbers) {
            spread[number as usize] = item.clone();
        }
        spread
    }

    /// For each number, the place of its name in the model, if it is used.
    pub fn places(&self) -> Vec<Option<u32>> {
        self.spread(&Vec::from_iter((0..self.numbers.len() as u32).map(Some)), None)
    }

    fn unused(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.names).filter(|(_, name)| name.is_empty()).map(|(number, _)| number)
    }

    /// With its number for the name of each that is unused, since these must be distinct.
    fn name_list(&self) -> NameList {
        let named = (0u32..).zip(&self.names);
        named.map(|(n, name)| if name.is_empty() { n.to_string() } else { name.clone() }).collect()
    }
}

/// A model's states and actions, as firmware numbers them.
pub(super) struct ImageNumbers {
    pub states: Numbering,
    pub actions: Numbering,
}

impl Mdp {
    /// Numbers the states and then the actions by `number`, which is told whether they count from 0.
    fn number_both<N>(
        &self,
        renumber: bool,
        number: fn(&str, &[String], bool) -> Result<N>,
    ) -> Result<[N; 2]> {
        let renumber = renumber || self.is_numbered_by_place;
        // Combinations of variables are numbered by their places, whatever their values are.
        let states = number("state", &self.states, renumber || !self.variables.is_empty())?;
        Ok([states, number("action", &self.actions, renumber)?])
    }

    /// The number that an image gives to each state, and to each action.
    pub fn numbers_in_image(&self, renumber: bool) -> Result<[Vec<u32>; 2]> {
        self.number_both(renumber, Numbering::numbers)
    }
}

impl ImageNumbers {
    pub fn new(mdp: &Mdp, renumber: bool) -> Result<Self> {
        mdp.number_both(renumber, Numbering::new).map(|[states, actions]| Self { states, actions })
    }

    /// An unused state is terminal. That would give it an average of its own, so `for_average` it
    /// leads into the model instead.
    pub fn model<'a>(&self, mdp: &'a Mdp, for_average: bool) -> Cow<'a, Mdp> {
        let (states, actions) = (&self.states.numbers, &self.actions.numbers);
        let is_same =
            [states, actions].iter().all(|own| own.iter().copied().eq(0..own.len() as u32));
        if is_same && (!for_average || mdp.unused.is_empty()) {
            return Cow::Borrowed(mdp);
        }
        let renumber = |t: &Transition| Transition {
            state: states[t.state as usize],
            action: actions[t.action as usize],
            next: states[t.next as usize],
            ..*t
        };
        let mut transitions: Vec<_> = mdp.transitions.iter().map(renumber).collect();
        if let Some(&first) = transitions.first().filter(|_| for_average) {
            let lead_in = |state| Transition { state, probability: 1.0, ..first };
            transitions.extend(self.states.unused().chain(mdp.unused.iter().copied()).map(lead_in));
        }
        transitions.sort_by_key(|t| (t.state, t.action, t.next));
        let (states, actions) = (self.states.name_list(), self.actions.name_list());
        let (discount, is_cost) = (mdp.discount, mdp.is_cost);
        Cow::Owned(Mdp { states, actions, transitions, discount, is_cost, ..Mdp::default() })
    }

    /// An unused state has no action, and is worth 0.
    pub fn solution(&self, solution: &Solution) -> Solution {
        let policy = |policy: &Vec<Option<u32>>| {
            let number = |action: &Option<u32>| Some(self.actions.numbers[(*action)? as usize]);
            self.states.spread(&policy.iter().map(number).collect::<Vec<_>>(), None)
        };
        Solution {
            values: self.states.spread(&solution.values, 0.0),
            policy: policy(&solution.policy),
            schedule: solution.schedule.iter().map(policy).collect(),
            ..solution.clone()
        }
    }
}

//! Finding the states that the zeros and the known readings rule out, by arc consistency.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::factors::{Factor, Planner};
use crate::Result;

/// A variable's possible states, in order.
pub(super) type Domain = SmallVec<[u16; 8]>;

/// A state stays only while each `relevant` factor has a non-zero entry with it and with
/// possible states of the factor's other variables.
pub(super) fn possible_states(
    planner: &Planner,
    relevant: &[bool],
    known: &[(usize, usize)],
) -> Result<Vec<Domain>> {
    let mut domains: Vec<Domain> =
        planner.states.iter().map(|&n| (0..n as u16).collect()).collect();
    for &(variable, state) in known {
        domains[variable].retain(|possible| usize::from(*possible) == state);
        if domains[variable].is_empty() {
            return Err(surmise::Error::ImpossibleEvidence.into());
        }
    }
    let can_prune = |factor: &Factor| factor.has_zero && relevant[factor.owner];
    let mut is_waiting: Vec<_> = planner.factors.iter().map(can_prune).collect();
    let mut waiting: VecDeque<_> =
        (0..is_waiting.len()).filter(|&index| is_waiting[index]).collect();
    while let Some(index) = waiting.pop_front() {
        let factor = &planner.factors[index];
        if let Some(supported) = supports(factor, &planner.states, &domains) {
            let mut supported = supported.into_iter();
            for &variable in &factor.scope {
                let domain = &mut domains[variable as usize];
                let before = domain.len();
                domain.retain(|_| supported.next() == Some(true));
                if domain.is_empty() {
                    return Err(surmise::Error::ImpossibleEvidence.into());
                }
                if domain.len() == before {
                    continue;
                }
                for other in planner.factors_of[variable as usize].iter().map(|&f| f as usize) {
                    if !is_waiting[other] && can_prune(&planner.factors[other]) {
                        is_waiting[other] = true;
                        waiting.push_back(other);
                    }
                }
            }
        }
        is_waiting[index] = false;
    }
    Ok(domains)
}

/// For each possible state of each of the factor's variables in turn, whether some entry
/// supports it. `None` as soon as all are supported.
fn supports(factor: &Factor, states: &[usize], domains: &[Domain]) -> Option<SmallVec<[bool; 64]>> {
    let (&child, parents) = factor.scope.split_last()?;
    let count = |variable: &u32| domains[*variable as usize].len();
    let first_of_child: usize = parents.iter().map(count).sum();
    let mut unsupported = first_of_child + count(&child);
    let mut supported = SmallVec::from_elem(false, unsupported);
    let mut digits = SmallVec::<[usize; 16]>::from_elem(0, parents.len());
    loop {
        let row = parents.iter().zip(&digits).fold(0, |row, (&parent, &digit)| {
            row * states[parent as usize] + usize::from(domains[parent as usize][digit])
        });
        let row = &factor.values[row * states[child as usize]..];
        let mut support = |index: usize| {
            unsupported -= usize::from(!std::mem::replace(&mut supported[index], true))
        };
        let mut is_possible = false;
        for (index, &state) in domains[child as usize].iter().enumerate() {
            if row[usize::from(state)] != 0.0 {
                support(first_of_child + index);
                is_possible = true;
            }
        }
        let mut first = 0;
        for (parent, digit) in parents.iter().zip(&digits).filter(|_| is_possible) {
            support(first + digit);
            first += count(parent);
        }
        if unsupported == 0 {
            return None;
        }
        let Some(place) = (0..parents.len()).rfind(|&i| digits[i] + 1 < count(&parents[i])) else {
            return Some(supported);
        };
        digits[place] += 1;
        digits[place + 1..].fill(0);
    }
}

//! Finding the states that the zeros and the known readings rule out, by arc consistency.

use std::collections::VecDeque;
use std::iter::zip;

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
    let can_prune = |factor: &Factor| !factor.support.is_empty() && relevant[factor.owner];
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
    const BITS: usize = u64::BITS as usize;
    let (&child, parents) = factor.scope.split_last()?;
    let domain = |variable: u32| &domains[variable as usize][..];
    let words = states[child as usize].div_ceil(BITS);
    let mut allowed = SmallVec::<[u64; 2]>::from_elem(0, words);
    for &state in domain(child) {
        allowed[usize::from(state) / BITS] |= 1 << (usize::from(state) % BITS);
    }
    let mut unseen = allowed.clone();
    // With no parents there is one row, as if the last had one state.
    let (last, last_states, outer) = match parents.split_last() {
        Some((&last, outer)) => (domain(last), states[last as usize], outer),
        None => (&[0][..], 1, parents),
    };
    let first_of_last: usize = outer.iter().map(|&parent| domain(parent).len()).sum();
    let mut supported = SmallVec::<[bool; 64]>::from_elem(false, first_of_last + last.len());
    let mut digits = SmallVec::<[usize; 16]>::from_elem(0, outer.len());
    loop {
        let first_row = zip(outer, &digits).fold(0, |row, (&parent, &digit)| {
            row * states[parent as usize] + usize::from(domain(parent)[digit])
        });
        let rows = &factor.support[first_row * last_states * words..];
        let mut is_possible = false;
        for (word, (&allowed, unseen)) in zip(&allowed, &mut unseen).enumerate() {
            for (&state, is_supported) in zip(last, &mut supported[first_of_last..]) {
                let entries = rows[usize::from(state) * words + word] & allowed;
                *unseen &= !entries;
                *is_supported |= entries != 0;
                is_possible |= entries != 0;
            }
        }
        let mut first = 0;
        for (&parent, digit) in zip(outer, &digits) {
            supported[first + digit] |= is_possible;
            first += domain(parent).len();
        }
        if unseen.iter().all(|&word| word == 0) && !supported.contains(&false) {
            return None;
        }
        let Some(place) = (0..outer.len()).rfind(|&i| digits[i] + 1 < domain(outer[i]).len())
        else {
            break;
        };
        digits[place] += 1;
        digits[place + 1..].fill(0);
    }
    supported.truncate(if parents.is_empty() { 0 } else { supported.len() });
    let is_seen = |state: usize| unseen[state / BITS] >> (state % BITS) & 1 == 0;
    supported.extend(domain(child).iter().map(|&state| is_seen(state.into())));
    Some(supported)
}

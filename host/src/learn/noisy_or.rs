//! A diagnosis network's links and leaks, from cases in which the causes are labelled.
//!
//! Each effect is fitted alone. EM shares the credit for each case in which it was on among the
//! causes that were present; the likelihood has one maximum. Links that do not earn their BIC
//! penalty are dropped.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Column, Data, MISSING, Prior};
use crate::bayes::{Gate, Network, Variable};
use crate::input::{find_name, place_of, sides};
use crate::math::{Limit, ln};
use crate::output::csv_text;
use crate::watch::checkpoint;
use crate::{Error, Result, bail};

const OFF_WORDS: [&str; 19] = [
    "no", "n", "false", "0", "-1", "-", "off", "absent", "none", "ok", "normal", "good",
    "negative", "neg", "healthy", "inactive", "nein", "non", "falsch",
];
const ON_WORDS: [&str; 17] = [
    "yes", "y", "true", "t", "+", "on", "present", "positive", "pos", "abnormal", "bad", "fault",
    "faulty", "failed", "broken", "active", "alarm",
];
const MOST_ITERATIONS: usize = 5_000;

/// The state that means "present", as told by `--off`, by the states' names, or for a cut column by
/// being the higher. How common a state is tells nothing.
fn on_state(column: &Column, off_states: &[String]) -> Result<usize> {
    let Column { name, states, cuts, .. } = column;
    if states.len() != 2 {
        let cause =
            format!("--noisy-or needs two states in each column, and {name} has {}", states.len());
        return Err(Error::new("unsupported", cause));
    }
    let only = |is_meant: &dyn Fn(&String) -> bool| match [&states[0], &states[1]].map(is_meant) {
        [true, false] => Some(0),
        [false, true] => Some(1),
        _ => None,
    };
    let is_among = |state: &str, words: &[&str]| place_of(state, words).is_some();
    let for_column =
        off_states.iter().filter_map(|flag| sides(flag).find(|parts| is_among(name, &[parts.0])));
    let mut own = for_column.map(|flag| find_name(&format!("state of {name}:"), flag.1, states));
    let off = own
        .next_back()
        .transpose()?
        .or_else(|| only(&|state| place_of(state, off_states).is_some()))
        .or_else(|| only(&|state| is_among(state, &OFF_WORDS)))
        .or_else(|| only(&|state| is_among(state, &ON_WORDS)).map(|on| 1 - on))
        .or(cuts.as_ref().map(|_| 0));
    off.map(|off| 1 - off).ok_or_else(|| {
        let cause = format!(
            "it cannot be told whether {:?} or {:?} means that {name} is off; name that state, as in --off {:?}",
            states[0],
            states[1],
            format!("{name}={}", states[0])
        );
        Error::new("ambiguous", cause)
    })
}

/// For each set of causes that were present together, the cases with the effect off and on.
type Tally = Vec<(Vec<usize>, [f64; 2])>;

/// The chance that none of these causes fires. The leak is the last strength.
fn all_fail(strengths: &[f64], present: &[usize]) -> f64 {
    present.iter().map(|&cause| 1.0 - strengths[cause]).product()
}

fn log_likelihood(tally: &Tally, strengths: &[f64]) -> f64 {
    let term = |(present, counts): &(Vec<usize>, [f64; 2])| {
        let off = all_fail(strengths, present);
        super::fit::log_likelihood(counts, &[off, 1.0 - off])
    };
    tally.iter().map(term).sum()
}

/// Improves the strengths that are not 0. `extra` is the prior's count of firing, and of not.
fn maximise(tally: &Tally, strengths: &mut [f64], extra: f64, iterations: usize) {
    checkpoint();
    for _ in 0..iterations {
        let (mut fired, mut chances) =
            (vec![extra; strengths.len()], vec![2.0 * extra; strengths.len()]);
        for (present, [off, on]) in tally {
            let credit = on / (1.0 - all_fail(strengths, present)).at_least(f64::MIN_POSITIVE);
            for &cause in present {
                fired[cause] += credit * strengths[cause];
                chances[cause] += off + on;
            }
        }
        let mut change: f64 = 0.0;
        for (cause, strength) in strengths.iter_mut().enumerate().filter(|own| *own.1 > 0.0) {
            let new = if chances[cause] > 0.0 {
                (fired[cause] / chances[cause]).at_most(1.0)
            } else {
                0.0
            };
            change = change.at_least((new - std::mem::replace(strength, new)).abs());
        }
        if change < 1e-9 {
            return;
        }
    }
}

/// Drops links, least useful first. The leak takes up each one's share of the cases.
fn prune(tally: &Tally, strengths: &mut Vec<f64>, extra: f64) {
    let cases: f64 = tally.iter().map(|(_, [off, on])| off + on).sum();
    let mut causes: Vec<_> = (0..strengths.len() - 1).collect();
    causes.sort_by(|&a, &b| strengths[a].total_cmp(&strengths[b]));
    for cause in causes {
        let mut fewer = strengths.clone();
        fewer[cause] = 0.0;
        maximise(tally, &mut fewer, extra, 20);
        if log_likelihood(tally, strengths) - log_likelihood(tally, &fewer) < 0.5 * ln(cases) {
            *strengths = fewer;
        }
    }
}

/// Fits a gate to each column that has candidate parents, and gives the log-likelihood of the cells
/// whose families are complete.
pub(super) fn fit(
    data: &Data,
    off_states: &[String],
    candidates: &[Vec<usize>],
    prior: Prior,
    prunes: bool,
) -> Result<(Network, f64)> {
    let on: Vec<_> =
        data.columns.iter().map(|column| on_state(column, off_states)).collect::<Result<_>>()?;
    let extra = match prior {
        Prior::None => 0.0,
        Prior::Laplace => 1.0,
        Prior::Bdeu(cases) => cases / 4.0,
    };
    let (mut variables, mut total) = (Vec::new(), 0.0);
    for (effect, (column, causes)) in data.columns.iter().zip(candidates).enumerate() {
        let cell = |column: usize, row: usize| data.columns[column].cells[row];
        let mut tally = BTreeMap::<_, [f64; 2]>::new();
        let has_family =
            |&row: &usize| causes.iter().chain([&effect]).all(|&c| cell(c, row) != MISSING);
        for row in (0..data.rows()).filter(has_family) {
            let is_on = |column: usize| usize::from(cell(column, row)) == on[column];
            let present = causes.iter().positions(|&cause| is_on(cause));
            let present: Vec<_> = present.chain([causes.len()]).collect();
            tally.entry(present).or_default()[usize::from(is_on(effect))] += 1.0;
        }
        if tally.is_empty() {
            bail!("model", "no row has {} and all its causes", column.name);
        }
        let (tally, mut strengths): (Tally, _) =
            (tally.into_iter().collect(), vec![0.5; causes.len() + 1]);
        maximise(&tally, &mut strengths, extra, MOST_ITERATIONS);
        if prunes {
            prune(&tally, &mut strengths, extra);
            maximise(&tally, &mut strengths, extra, MOST_ITERATIONS);
        }
        total += log_likelihood(&tally, &strengths);

        let row = |strength: f64| {
            if on[effect] == 1 { [1.0 - strength, strength] } else { [strength, 1.0 - strength] }
        };
        let links = causes.iter().copied().zip(strengths.iter().copied());
        let links: Vec<_> = links.filter(|link| link.1 > 0.0 || !prunes).collect();
        let rows = links.iter().flat_map(|&(cause, strength)| {
            [0, 1].map(|state| if state == on[cause] { strength } else { 0.0 })
        });
        let numbers = rows.chain([strengths[causes.len()]]).flat_map(row).collect();
        let gate = [Gate::NoisyMin, Gate::NoisyMax][on[effect]];
        let gate = if causes.is_empty() { Gate::Table } else { gate };
        let parents = links.iter().map(|link| link.0).collect();
        variables.push(Variable { gate, ..column.variable(parents, numbers) });
    }
    Ok((Network::new("learned", variables)?, total))
}

/// A learned noisy-OR network as `cause,effect,probability`, where an empty cause is a prior or a leak.
pub fn links_csv(network: &Network, data: &Data, off_states: &[String]) -> Result<String> {
    let mut rows = vec![["cause", "effect", "probability"].map(String::from)];
    for (index, variable) in network.variables().iter().enumerate() {
        let on = on_state(&data.columns[index], off_states)?;
        let strengths =
            variable.numbers.chunks(4).map(|rows| rows.iter().skip(on).step_by(2).sum::<f64>());
        let causes = variable.parents.iter().map(|&parent| network.names()[parent].as_str());
        for (cause, strength) in causes.chain([""]).zip(strengths) {
            rows.push([cause.to_owned(), variable.name.clone(), strength.to_string()]);
        }
    }
    Ok(csv_text(rows))
}

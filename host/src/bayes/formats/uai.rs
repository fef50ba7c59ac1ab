//! The format of the UAI competitions, and its evidence files. Variables and states have only
//! numbers; the child is last in its scope, and changes fastest.

use surmise::bayes::internal::MAX_STATES;

use super::tokens::{Dialect, Tokens};
use super::{joined, numbers};
use crate::bayes::{Network, Variable};
use crate::input::{Source, normalize_row};
use crate::{Error, Result};

fn index_below(tokens: &mut Tokens, what: &str, count: usize) -> Result<usize> {
    let index = tokens.count(&format!("a {what}'s number"))?;
    if index >= count {
        return Err(
            tokens.error(format!("there is no {what} {index}; the {count} are numbered from 0"))
        );
    }
    Ok(index)
}

fn expect_end(tokens: &mut Tokens) -> Result<()> {
    if tokens.at_end() { Ok(()) } else { Err(tokens.expected("the end of the file")) }
}

pub fn read(source: &Source) -> Result<Network> {
    let tokens = &mut Tokens::new(source, Dialect::Uai);
    if tokens.keyword("MARKOV") {
        let cause = "this is a Markov network, and only BAYES files are supported";
        return Err(Error::new("unsupported", cause).at_line(source.line_at(tokens.start() - 1)));
    }
    if !tokens.keyword("BAYES") {
        return Err(tokens.expected("\"BAYES\""));
    }
    let count = tokens.count("the number of variables")?;
    let sizes: Vec<_> = (0..count).map(|_| state_count(tokens)).collect::<Result<_>>()?;
    let functions = tokens.count("the number of tables")?;
    if functions != count {
        return Err(tokens.error(format!("{count} variables need {count} tables, not {functions}")));
    }

    let (mut parents, mut children) = (vec![None; count], Vec::new());
    for _ in 0..count {
        let length = tokens.count("the size of a scope")?;
        let mut scope: Vec<_> =
            (0..length).map(|_| index_below(tokens, "variable", count)).collect::<Result<_>>()?;
        let child = scope.pop().ok_or_else(|| tokens.error("this scope is empty"))?;
        if parents[child].replace(scope).is_some() {
            return Err(tokens.error(format!(
                "variable {child} is last in two scopes; each must end with its own child"
            )));
        }
        children.push(child);
    }
    let parents: Vec<Vec<usize>> = parents.into_iter().flatten().collect();

    let (mut tables, mut offsets) = (vec![Vec::new(); count], vec![0; count]);
    for child in children {
        offsets[child] = tokens.start();
        let needed =
            parents[child].iter().fold(sizes[child], |n, &parent| n.saturating_mul(sizes[parent]));
        let length = tokens.count("the size of a table")?;
        if length != needed {
            return Err(tokens.error(format!(
                "the table of variable {child} needs {needed} entries, not {length}"
            )));
        }
        tables[child] = (0..length).map(|_| tokens.number()).collect::<Result<_>>()?;
    }
    expect_end(tokens)?;

    let variable = |(index, (parents, table)): (usize, _)| {
        let states = (0..sizes[index]).map(|state| state.to_string()).collect();
        Variable::new(index.to_string(), states, parents, table)
    };
    let mut variables: Vec<_> = parents.into_iter().zip(tables).enumerate().map(variable).collect();
    let locate = |index: usize, error| source.locate(offsets[index], error);
    match far_row(&variables).filter(|_| !source.options().normalize) {
        Some((index, sum)) => source.warn(format!(
            "line {}: a row of variable {index} sums to {}, not 1, so the tables are used as written; {}",
            source.line_at(offsets[index]),
            sum as f32,
            likely_cause(&variables)
        )),
        None => {
            for (index, variable) in variables.iter_mut().enumerate() {
                for row in variable.numbers.chunks_mut(sizes[index]) {
                    normalize_row(row, true, || format!("a row of variable {index}")).map_err(|e| locate(index, e))?;
                }
            }
        }
    }
    Network::located("", variables, locate)
}

fn state_count(tokens: &mut Tokens) -> Result<usize> {
    let states = tokens.count("a number of states")?;
    if !(1..=MAX_STATES).contains(&states) {
        return Err(
            tokens.error(format!("a variable has from 1 to {MAX_STATES} states, not {states}"))
        );
    }
    Ok(states)
}

fn is_near_one(sum: f64) -> bool {
    normalize_row(&mut [sum], false, String::new).is_ok()
}

/// The first variable with a row that is no distribution, and that row's sum.
fn far_row(variables: &[Variable]) -> Option<(usize, f64)> {
    variables.iter().enumerate().find_map(|(index, variable)| {
        let mut sums = variable.numbers.chunks(variable.states.len()).map(|row| row.iter().sum());
        sums.find(|&sum| !is_near_one(sum)).map(|sum| (index, sum))
    })
}

fn likely_cause(variables: &[Variable]) -> &'static str {
    let columns_sum_to_one = |variable: &Variable| {
        let rows = variable.numbers.len() / variable.states.len();
        (0..rows).all(|row| is_near_one(variable.numbers[row..].iter().step_by(rows).sum()))
    };
    if variables.iter().all(columns_sum_to_one) {
        "the columns do sum to 1, so the child was probably written slowest, as pgmpy does, and \
         the answers will be wrong: export it as BIF instead"
    } else {
        "evidence has probably been folded into them, and it counts towards the log evidence"
    }
}

pub fn write(network: &Network) -> Result<String> {
    let (variables, count) = (network.variables(), network.variables().len());
    let sizes = joined(variables.iter().map(|variable| variable.states.len()), " ");
    let mut text = format!("BAYES\n{count}\n{sizes}\n{count}\n");
    for (index, Variable { parents, .. }) in variables.iter().enumerate() {
        text += &format!("{} {}\n", parents.len() + 1, joined(parents.iter().chain([&index]), " "));
    }
    for index in 0..count {
        let table = network.table(index)?;
        text += &format!("\n{}\n", table.len());
        text.extend(
            table.chunks(network.states(index)).map(|row| format!(" {}\n", numbers(row, " "))),
        );
    }
    Ok(text)
}

/// The (variable, state) pairs of an `.evid` file: a count, then that many pairs of numbers.
/// Files of the 2010 competition start with a count of cases, which must be 1.
pub fn read_evidence(source: &Source, network: &Network) -> Result<Vec<(usize, usize)>> {
    let (tokens, mut words) = (&mut Tokens::new(source, Dialect::Uai), 0);
    while !tokens.at_end() {
        tokens.count("a whole number")?;
        words += 1;
    }
    let tokens = &mut Tokens::new(source, Dialect::Uai);
    let mut count = tokens.count("the number of readings")?;
    if count == 1 && words % 2 == 0 {
        count = tokens.count("the number of readings")?;
    }
    let (mut evidence, mut seen) = (Vec::new(), vec![None; network.variables().len()]);
    for _ in 0..count {
        let variable = index_below(tokens, "variable", seen.len())?;
        let state = index_below(tokens, "state", network.states(variable))?;
        match seen[variable].replace(state) {
            None => evidence.push((variable, state)),
            Some(earlier) if earlier == state => {}
            Some(_) => {
                return Err(tokens.error(format!("variable {variable} has two different readings")));
            }
        }
    }
    expect_end(tokens).map(|()| evidence)
}

/// The text of an `.evid` file.
pub fn write_evidence(evidence: &[(usize, usize)]) -> String {
    let pairs = evidence.iter().map(|(variable, state)| format!(" {variable} {state}"));
    format!("{}{}\n", evidence.len(), pairs.collect::<String>())
}

//! The format of the UAI competitions, and its evidence files. Variables and states have only
//! numbers; the child is last in its scope, and changes fastest.

use itertools::Itertools;
use surmise::bayes::internal::MAX_STATES;

use super::order::{self, Signs, transposed};
use super::written::{Written, fill_row, numbers};
use crate::bayes::{Network, Variable};
use crate::input::{Source, Syntax, Tokens, marks};
use crate::{Error, Result, TableOrder};

const SYNTAX: Syntax = Syntax {
    line_comment: "#",
    has_block_comments: true,
    marks: marks("{}()[]|,;\"#"),
    pairs: &[],
};

fn index_below(tokens: &mut Tokens, what: &str, count: usize) -> Result<usize> {
    let index = tokens.count(&format!("a {what}'s number"))?;
    if index >= count {
        let cause = format!("there is no {what} {index}; the {count} are numbered from 0");
        return Err(tokens.error(cause));
    }
    Ok(index)
}

fn expect_end(tokens: &mut Tokens) -> Result<()> {
    if tokens.at_end() { Ok(()) } else { Err(tokens.expected("the end of the file")) }
}

pub fn read(source: &Source) -> Result<Network> {
    let tokens = &mut Tokens::new(source, &SYNTAX);
    if tokens.keyword("MARKOV") {
        let cause = "this is a Markov network, and only BAYES files are supported";
        return Err(Error::new("unsupported", cause).at_line(source.line_at(tokens.start() - 1)));
    }
    if !tokens.keyword("BAYES") {
        return Err(tokens.expected("\"BAYES\""));
    }
    let count = tokens.count("the number of variables")?;
    let sizes: Vec<_> = (0..count).map(|_| state_count(tokens)).collect::<Result<_>>()?;
    let (after_sizes, mut after_scopes) = (tokens.trailer(), Vec::new());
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
            let cause =
                format!("variable {child} is last in two scopes; each must end with its own child");
            return Err(tokens.error(cause));
        }
        children.push(child);
        after_scopes.push(tokens.trailer());
    }
    let parents: Vec<Vec<usize>> = parents.into_iter().flatten().collect();

    let text = &source.text()[tokens.start()..];
    let (mut tables, mut offsets) = (vec![Vec::<Written>::new(); count], vec![0; count]);
    for child in children {
        offsets[child] = tokens.start();
        let needed =
            parents[child].iter().fold(sizes[child], |n, &parent| n.saturating_mul(sizes[parent]));
        let length = tokens.count("the size of a table")?;
        if length != needed {
            let cause =
                format!("the table of variable {child} needs {needed} entries, not {length}");
            return Err(tokens.error(cause));
        }
        tables[child] = (0..length).map(|_| Written::take(tokens)).collect::<Result<_>>()?;
    }
    expect_end(tokens)?;

    let variable = |(index, (parents, table)): (usize, (_, &Vec<Written>))| {
        let states = (0..sizes[index]).map(|state| state.to_string()).collect();
        Variable::new(index.to_string(), states, parents, values(table))
    };
    let mut variables: Vec<_> =
        parents.into_iter().zip(&tables).enumerate().map(variable).collect();
    let guess_order = || {
        let sums_to_one = [false, true].map(|is_transposed| {
            tables.iter().zip(&sizes).all(|(table, &states)| match is_transposed {
                false => rescaled(table, states, false, 0).is_ok(),
                true => rescaled(&transposed(table, states), states, false, 0).is_ok(),
            })
        });
        let will_rescale = source.options().normalize;
        let signs = Signs { after_sizes, after_scopes, tables: text, sums_to_one, will_rescale };
        order::of_uai(&signs, &variables)
    };
    let order = source.options().table_order.map_or_else(guess_order, Ok)?;
    for (variable, table) in variables.iter_mut().zip(&mut tables) {
        if order == TableOrder::Pgmpy {
            *table = transposed(table, variable.states.len());
            variable.numbers = values(table);
        }
        if order != TableOrder::Standard {
            variable.parents.reverse();
        }
    }
    let locate = |index: usize, error| source.locate(offsets[index], error);
    rescale_unless_folded(source, &mut variables, &tables)
        .map_err(|(index, e)| locate(index, e))?;
    Network::located("", variables, locate)
}

fn values(table: &[Written]) -> Vec<f64> {
    table.iter().map(|number| number.value).collect()
}

/// A variable's table as distributions.
fn rescaled(table: &[Written], states: usize, force: bool, variable: usize) -> Result<Vec<f64>> {
    let mut numbers = vec![0.0; table.len()];
    for (row, written) in numbers.chunks_mut(states).zip(table.chunks(states)) {
        fill_row(row, written.iter().copied(), force, || format!("a row of variable {variable}"))?;
    }
    Ok(numbers)
}

/// Whether the tables look like distributions from which evidence has struck out states: no row
/// exceeds 1, and somewhere a row, or a state of a row that falls short, has nothing left.
fn has_folded_evidence(variables: &[Variable]) -> bool {
    const SLACK: f64 = 1e-3;
    let sums = |v: &'_ Variable| -> Vec<f64> {
        v.numbers.chunks(v.states.len()).map(|row| row.iter().sum()).collect()
    };
    let shows_it = |v: &Variable| {
        let states = v.states.len();
        let is_struck = |state: usize| v.numbers[state..].iter().step_by(states).all(|&p| p == 0.0);
        let has_lost_a_state = states == 1 || (0..states).any(is_struck);
        sums(v).iter().any(|&sum| sum == 0.0 || (sum < 1.0 - SLACK && has_lost_a_state))
    };
    variables.iter().flat_map(sums).all(|sum| sum <= 1.0 + SLACK) && variables.iter().any(shows_it)
}

/// Makes every row a distribution, unless the tables are meant as they are written. A fault comes
/// with its variable.
fn rescale_unless_folded(
    source: &Source,
    variables: &mut [Variable],
    tables: &[Vec<Written>],
) -> std::result::Result<(), (usize, Error)> {
    let options = source.options();
    let rescale = |(index, (variable, table)): (usize, (&Variable, &Vec<Written>))| {
        rescaled(table, variable.states.len(), options.normalize, index).map_err(|e| (index, e))
    };
    match variables.iter().zip(tables).enumerate().map(rescale).collect::<std::result::Result<Vec<_>, _>>() {
        Ok(all) => variables.iter_mut().zip(all).for_each(|(variable, table)| variable.numbers = table),
        Err(fault) if options.normalize => return Err(fault),
        Err(_) if options.table_order == Some(TableOrder::Standard) => {}
        Err(_) if has_folded_evidence(variables) => source.warn(
            "evidence is folded into the tables: the answers are given it, and the log evidence includes it",
        ),
        Err((index, error)) => {
            let hint = ", and --table-order standard multiplies the tables as they are written";
            let hinted = |cause: &str| format!("{cause}{}", if cause.contains("--") { hint } else { "" });
            return Err((index, error.reworded(hinted)));
        }
    }
    Ok(())
}

fn state_count(tokens: &mut Tokens) -> Result<usize> {
    let states = tokens.count("a number of states")?;
    if !(1..=MAX_STATES).contains(&states) {
        let cause = format!("a variable has from 1 to {MAX_STATES} states, not {states}");
        return Err(tokens.error(cause));
    }
    Ok(states)
}

pub fn write(network: &Network) -> Result<String> {
    let (variables, count) = (network.variables(), network.variables().len());
    let sizes = variables.iter().map(|variable| variable.states.len()).join(" ");
    let mut text = format!("BAYES\n{count}\n{sizes}\n{count}\n");
    for (index, Variable { parents, .. }) in variables.iter().enumerate() {
        text += &format!("{} {}\n", parents.len() + 1, parents.iter().chain([&index]).join(" "));
    }
    for index in 0..count {
        let table = network.table(index)?;
        text += &format!("\n{}\n", table.len());
        for row in table.chunks(network.states(index)) {
            text += &format!(" {}\n", numbers(row, " "));
        }
    }
    Ok(text)
}

/// The (variable, state) pairs of an `.evid` file: a count, then that many pairs of numbers.
/// Files of the 2010 competition start with a count of cases, which must be 1.
pub fn read_evidence(source: &Source, network: &Network) -> Result<Vec<(usize, usize)>> {
    let (tokens, mut words) = (&mut Tokens::new(source, &SYNTAX), 0);
    while !tokens.at_end() {
        tokens.count("a whole number")?;
        words += 1;
    }
    let tokens = &mut Tokens::new(source, &SYNTAX);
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

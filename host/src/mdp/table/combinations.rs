//! From the states that a table spells out, a value at a time, to variables and their combinations.

use super::columns::{StateColumns, values_of};
use crate::input::{Absent, Settled, Spelling, Spellings, Table, identity};
use crate::mdp::{StateVariable, slips};
use crate::{Error, Result};

/// The variables, and every combination of their values as a state. `states` are as
/// [`StateColumns::spell`] gave them, and the first `with_rows` of them have rows.
pub fn settle(
    table: &Table,
    columns: &StateColumns,
    (states, with_rows): (&Spellings, usize),
) -> Result<(Vec<StateVariable>, Settled)> {
    let (mut variables, mut places) = (Vec::new(), Vec::new());
    for (index, (name, &column)) in columns.variables.iter().zip(&columns.columns).enumerate() {
        let mut spellings = Spellings::default();
        spellings.spacing_matters = states.spacing_matters;
        let add = |(number, state): (usize, &String)| {
            spellings.add(&values_of(state).nth(index).unwrap_or_default(), states.offset(number))
        };
        let by_state: Vec<_> = states.iter().enumerate().map(add).collect();
        let values = spellings.settle(&format!("the values of {name}"), table.input())?;
        let values = in_order(values, table, column)?;
        let by_state: Vec<_> = by_state.iter().map(|&s| values.numbers[s as usize]).collect();
        check_values(name, &values, &by_state[..with_rows], table)?;
        variables.push(StateVariable { name: name.clone(), values: values.names.to_vec() });
        places.push(by_state);
    }

    let counts = || variables.iter().map(|variable| variable.values.len());
    let names = StateVariable::combine(&variables, states.len()).map_err(|error| {
        let advice = "; name the states in the two columns state and next_state instead";
        let advice = if error.kind() == "limit" { advice } else { "" };
        table.at_header(error.reworded(|cause| format!("{cause}{advice}")))
    })?;
    let number = |state: usize| {
        counts().zip(&places).fold(0, |number, (count, place)| number * count as u32 + place[state])
    };
    let numbers: Vec<_> = (0..states.len()).map(number).collect();
    let mut offsets = vec![0; names.len()];
    for (spelling, &state) in numbers.iter().enumerate().rev() {
        offsets[state as usize] = states.offset(spelling);
    }
    Ok((variables, Settled { names, numbers, offsets }))
}

/// Puts the numbers first, rising and plainly written, so that the order of the rows does not
/// matter, and no decimal comma ends up in a state's name.
fn in_order(values: Settled, table: &Table, column: usize) -> Result<Settled> {
    let is_exact = table.input().options().spelling == Some(Spelling::Exact);
    let on = StateVariable::word_for_on(&values.names);
    let mut ranked = Vec::new();
    for (old, name) in values.names.iter().enumerate() {
        let (rank, plain) = match (table.read_number(column, name), on) {
            (_, Some(on)) => (f64::from(name.eq_ignore_ascii_case(on)), name.clone()),
            (Ok(number), _) if number.value.is_finite() => match name.contains(',') {
                _ if is_exact => (number.value, name.clone()),
                true => (number.value, number.value.to_string()),
                false => (number.value, identity(name).into_owned()),
            },
            (Err(error), _) if error.kind() == "ambiguous" && !is_exact => {
                return Err(table.input().locate(values.offsets[old], error));
            }
            _ => (f64::INFINITY, name.clone()),
        };
        ranked.push((rank, plain, old));
    }
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut ordered, mut places) = (Settled::default(), vec![0; ranked.len()]);
    for (_, name, old) in ranked {
        places[old] = ordered.names.insert(&name) as u32;
        ordered.offsets.resize(ordered.names.len(), values.offsets[old]);
    }
    ordered.numbers = values.numbers.iter().map(|&old| places[old as usize]).collect();
    Ok(ordered)
}

/// A stray value would shift the number of every state. `starting` are those that rows start from.
fn check_values(name: &str, values: &Settled, starting: &[u32], table: &Table) -> Result<()> {
    let (input, mut has_rows) = (table.input(), vec![false; values.names.len()]);
    starting.iter().for_each(|&value| has_rows[value as usize] = true);
    let is_mark = |value: &String| value == "*" || Absent(None).includes(value);
    let mark = values.names.iter().position(is_mark);
    if let Some(mark) = mark.filter(|_| input.options().spelling.is_none()) {
        let cause = format!(
            "the {name} {:?} does not stand for a missing value, or for every value; give each \
             its own rows, or if that is its name, give --exact-names",
            values.names[mark]
        );
        return Err(input.locate(values.offsets[mark], Error::new("ambiguous", cause)));
    }
    let declared = input.options().terminal_states.iter().flat_map(|state| state.split(','));
    let declared = declared.filter_map(|part| values.names.place_of(part.rsplit('=').next()?));
    let mut is_suspect: Vec<_> = has_rows.iter().map(|&has_rows| !has_rows).collect();
    declared.for_each(|value| is_suspect[value] = false);
    slips::check_suspects(name, &values.names, &has_rows, &is_suspect, input.options())
        .map_err(|(value, error)| input.locate(values.offsets[value], error))
}

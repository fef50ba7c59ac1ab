//! A row as the readings of a filter's tick. All are checked before the filter is given any.

use surmise::Image;
use surmise::bayes::readings::Cuts;
use surmise::internal::image::tag;
use surmise_host::bayes::Variable;
use surmise_host::bayes::readings::{self, measurement, typed_number};
use surmise_host::error;
use surmise_host::input::Absent;

use super::image::Flash;
use super::row::Cell;
use crate::failure::Result;

/// The words of a formula in an image, of which the first is its variable.
const FORMULA_WORDS: usize = 4;

#[derive(Clone, Copy)]
pub struct Reading {
    pub state: u32,
    /// If it was given as a number.
    pub value: Option<f32>,
    pub is_far: bool,
    /// If so, the filter makes it from its operands.
    pub is_derived: bool,
}

/// What an image says of its variables. They have no tables.
pub fn variables(flash: &Flash) -> surmise_host::Result<Vec<Variable>> {
    let cuts = Cuts::from_image(flash.image()?)?;
    let variable = |(number, name)| {
        let mut variable = Variable::new(name, flash.names(1 + number)?, Vec::new(), Vec::new());
        if let Ok(points) = cuts.points(number) {
            let (points, unit) = (points.to_vec(), cuts.unit(number)?.to_owned());
            variable.cuts = Some(readings::Cuts { points, unit, ..Default::default() });
        }
        Ok(variable)
    };
    (0..).zip(flash.names(0)?).map(variable).collect()
}

/// A cell's state, with its raw value if it has one.
fn read(variable: &Variable, cell: &Cell) -> Result<Option<(usize, Option<f32>)>> {
    match (cell.number(), &variable.cuts) {
        (Some(value), Some(cuts)) => return Ok(cuts.state(value).map(|own| (own, Some(value)))),
        (Some(value), None) if value.is_nan() => return Ok(None),
        _ => {}
    }
    let text = &cell.text()?;
    let state = variable.cell(text, &Absent::default(), || typed_number(text))?;
    let value = variable.cuts.as_ref().and_then(|cuts| {
        let value = measurement(&typed_number(text).ok()?, text, &variable.name, cuts).ok()?;
        (cuts.state(value) == state).then_some(value)
    });
    Ok(state.map(|state| (state, value)))
}

/// Each variable's reading, if it has one.
pub fn readings(
    image: Image,
    variables: &[Variable],
    cells: &[Option<Cell>],
) -> Result<Vec<Option<Reading>>> {
    let (cuts, mut readings) = (Cuts::from_image(image)?, Vec::new());
    for (number, (variable, cell)) in (0..).zip(variables.iter().zip(cells)) {
        let read = cell.as_ref().map(|cell| read(variable, cell)).transpose()?.flatten();
        readings.push(read.map(|(state, value)| Reading {
            state: state as u32,
            value,
            is_far: value.is_some_and(|value| cuts.is_far(number, value)),
            is_derived: false,
        }));
    }
    let Some(formulas) = image.section(tag::DERIVED) else { return Ok(readings) };
    let raw = |reading: &Option<Reading>| reading.and_then(|own| own.value).unwrap_or(f32::NAN);
    let mut all = Vec::new();
    cuts.states(&Vec::from_iter(readings.iter().map(raw)), |_, state, is_far| {
        all.push(state.map(|state| Reading { state, value: None, is_far, is_derived: true }));
    })?;
    for &variable in formulas.iter().step_by(FORMULA_WORDS) {
        let variable = variable as usize;
        let Some(&Some(derived)) = all.get(variable) else { continue };
        if let Some(given) = readings[variable].replace(derived)
            && given.state != derived.state
        {
            let Variable { name, states, .. } = &variables[variable];
            let [given, made] = [given, derived].map(|own| &states[own.state as usize]);
            let cause = format!("{name} is given as {given}, but its operands make it {made}");
            return Err(
                error!("impossible_evidence", "{cause}; leave it out, as it is derived").into()
            );
        }
    }
    Ok(readings)
}

//! A mapping of readings by name, such as a row of a data frame.

use itertools::Itertools;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyString, PyTuple};
use rustc_hash::FxHashMap;
use surmise_host::error;
use surmise_host::input::{NameList, TIME_HEADINGS, heads_remarks, is_headed};

use crate::failure::Result;

/// Rows seldom change their keys, so up to this many are remembered.
const KNOWN_KEYS: usize = 10_000;
/// Besides the times. The last two are pandas' names for the numbers of the rows.
const OTHER_HEADINGS: [&str; 4] = ["run", "note", "Index", "Unnamed: 0"];

/// One value of a row.
pub struct Cell<'py>(Bound<'py, PyAny>);

impl Cell<'_> {
    /// Its value, if it is a number and not text. `None` is NaN.
    pub fn number(&self) -> Option<f32> {
        match &self.0 {
            value if value.is_none() => Some(f32::NAN),
            value if value.is_instance_of::<PyString>() => None,
            value => value.extract().ok(),
        }
    }

    /// As a model would name it, or a log have it. So pandas' `NA` is a usual mark for no reading.
    pub fn text(&self) -> PyResult<String> {
        static TEXT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let text = match self.0.cast_exact::<PyString>() {
            Ok(text) => text.clone(),
            Err(_) => {
                TEXT.import(self.0.py(), "surmise._names", "text")?.call1((&self.0,))?.str()?
            }
        };
        Ok(text.to_string_lossy().trim().to_owned())
    }
}

#[derive(Clone, Copy)]
enum Column {
    Of(usize),
    /// A label, a time or the like.
    Aside,
    Unknown,
}

/// Matches keys to a monitor's variables, as a replay matches a log's headings.
pub struct Columns {
    pub names: NameList,
    /// Each variable's unit, if it takes numbers.
    units: Vec<Option<String>>,
    ignored: NameList,
    known: FxHashMap<String, Column>,
}

pub struct Row<'py> {
    /// One for each variable.
    pub cells: Vec<Option<Cell<'py>>>,
    pub unknown_keys: Vec<String>,
}

impl Columns {
    pub fn new(names: &[String], units: Vec<Option<String>>, ignored: &[String]) -> Self {
        let [names, ignored] = [names, ignored].map(|own| own.iter().map(String::as_str).collect());
        Self { names, units, ignored, known: FxHashMap::default() }
    }

    fn column(&self, key: &str) -> Column {
        let loosely = || {
            let alike = self.names.iter().positions(|name| is_headed(key, name));
            let unit = key.strip_suffix([')', ']']).and_then(|rest| rest.rsplit(['(', '[']).next());
            let is_in_own_unit = |&variable: &usize| match (unit, &self.units[variable]) {
                (Some(given), Some(own)) => given == own,
                _ => true,
            };
            alike.exactly_one().ok().filter(is_in_own_unit)
        };
        let variable = self.names.place_of(key).or_else(loosely);
        let is_usual =
            || TIME_HEADINGS.iter().chain(&OTHER_HEADINGS).any(|own| is_headed(key, own));
        match variable {
            _ if self.ignored.get(key).is_some() => Column::Aside,
            Some(_) if self.ignored.iter().any(|own| self.names.place_of(own) == variable) => {
                Column::Aside
            }
            Some(variable) => Column::Of(variable),
            None if self.ignored.place_of(key).is_some() => Column::Aside,
            None if is_usual() || heads_remarks(key) => Column::Aside,
            None => Column::Unknown,
        }
    }

    pub fn read<'py>(&mut self, readings: &Bound<'py, PyAny>) -> Result<Row<'py>> {
        let cells = self.names.iter().map(|_| None).collect();
        let mut row = Row { cells, unknown_keys: Vec::new() };
        for item in items(readings)? {
            let (key, cell) = item?;
            let column = self.known.get(&key).copied().unwrap_or_else(|| self.column(&key));
            match column {
                Column::Of(variable) => self.put(&mut row, variable, cell)?,
                Column::Aside => {}
                Column::Unknown => row.unknown_keys.push(key.clone()),
            }
            if self.known.len() < KNOWN_KEYS {
                self.known.insert(key, column);
            }
        }
        Ok(row)
    }

    /// Adds readings that count even if a row's would be ignored.
    pub fn add<'py>(&self, row: &mut Row<'py>, given: &Bound<'py, PyAny>) -> Result<()> {
        items(given)?.try_for_each(|item| {
            let (key, cell) = item?;
            self.put(row, self.names.find("variable", &key)?, cell)
        })
    }

    fn put<'py>(&self, row: &mut Row<'py>, variable: usize, cell: Cell<'py>) -> Result<()> {
        match row.cells[variable].replace(cell) {
            Some(_) => Err(error!("usage", "{} is given twice", self.names[variable]).into()),
            None => Ok(()),
        }
    }
}

fn items<'py>(
    readings: &Bound<'py, PyAny>,
) -> PyResult<impl Iterator<Item = PyResult<(String, Cell<'py>)>> + use<'py>> {
    // `itertuples` gives a frame's rows as named tuples.
    let named = readings.is_instance_of::<PyTuple>() && readings.hasattr("_asdict")?;
    let readings = if named { &readings.call_method0("_asdict")? } else { readings };
    // A data frame has items too, which are whole columns.
    let is_frame = readings.getattr_opt("ndim")?.is_some_and(|own| own.ne(1).unwrap_or(false));
    let Some(items) = readings.getattr_opt("items")?.filter(|_| !is_frame) else {
        let kind = readings.get_type().name()?;
        return Err(PyTypeError::new_err(format!(
            "one tick's readings must be a mapping by name, such as a dict or a row of a data \
             frame, not a {kind}"
        )));
    };
    Ok(items.call0()?.try_iter()?.map(|item| {
        let (key, value) = item?.extract()?;
        Ok((Cell(key).text()?, Cell(value)))
    }))
}

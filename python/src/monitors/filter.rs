//! The filter of a two-slice network.

use std::time::{Duration, Instant};

use itertools::Itertools;
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use self_cell::self_cell;
use surmise::bayes::dynamic::{self, DynamicView};
use surmise::internal::image::Kind;
use surmise::{Error, Progress, UNLIMITED, to_q16};
use surmise_host::bayes::dynamic::Dynamic;
use surmise_host::bayes::{Variable, from_q16};
use surmise_host::input::unknown_name;
use surmise_host::learn::Saved;
use surmise_host::stored::snapshot_bytes;
use surmise_host::{CompileOptions, bail, error};

use super::image::{Flash, Origin};
use super::row::Columns;
use super::tick::{self, Reading};
use crate::bounded::whole;
use crate::failure::Result;
use crate::job;
use crate::stored::Source;

/// How long the filter works between looks for Ctrl-C.
const SLICE: Duration = Duration::from_millis(50);
/// The work units between looks at the clock, in a forecast.
const FORECAST_BUDGET: u32 = 1_000_000;

type Core<'a> = dynamic::Filter<'a>;

self_cell!(
    struct Running {
        owner: Flash,
        #[covariant]
        dependent: Core,
    }
);

#[pyclass(module = "surmise._native")]
pub struct Filter {
    running: Running,
    variables: Vec<Variable>,
    columns: Columns,
    /// The variables that every answer is about. If empty, those with no reading.
    query: Vec<usize>,
    /// Whether answers are those of the calls that end in `_q16`.
    is_integer: bool,
}

#[pymethods]
impl Filter {
    /// `plan` has `compile`'s lists of observed, optional and queried variables.
    #[new]
    fn new(
        origin: Origin,
        plan: [Vec<String>; 3],
        integer: bool,
        mut ignore: Vec<String>,
    ) -> Result<Self> {
        let mut options = CompileOptions::default();
        [options.observed, options.optional, options.query] = plan;
        options.integer = integer;
        let flash = Flash::new(&origin, (Kind::Dynamic, "a two-slice network"), |model| {
            Dynamic::required(&*model.network()?)?.compile(&options)
        })?;
        if let Origin::Model(model) = &origin
            && let Some(Saved { targets, asides, .. }) = model.inner.get()
        {
            let aside =
                targets.iter().chain(&asides.ignored).chain(&asides.run).chain(&asides.time);
            ignore.extend(aside.cloned());
        }
        let variables = tick::variables(&flash)?;
        let units = variables.iter().map(|own| Some(own.cuts.as_ref()?.unit.clone())).collect();
        let columns = Columns::new(&flash.names(0)?, units, &ignore);
        let query = options.query.iter().map(|name| columns.names.find("variable", name));
        let query: Vec<_> = query.try_collect()?;
        let running = Running::try_new(flash, |flash| {
            let view = DynamicView::from_image(flash.image()?)?;
            let states = (0..view.variables()).map(|variable| view.states(variable));
            let is_named = states.eq(variables.iter().map(|own| Ok(own.states.len() as u32)));
            if !is_named || columns.names.len() != variables.len() {
                return Err(Error::DamagedImage.into());
            }
            Result::Ok(Core::new(view, flash.memory.borrow_mut())?)
        })?;
        let is_kept = |&&own: &&usize| {
            running.borrow_dependent().marginal(own as u32).err() != Some(Error::OutsidePlan)
        };
        if let Some(&lost) = query.iter().find(|own| !is_kept(own)) {
            return Err(error!("usage", "{}: {}", variables[lost].name, Error::OutsidePlan).into());
        }
        Ok(Self { running, variables, columns, query, is_integer: integer })
    }

    fn states(&self) -> Vec<(&str, &[String])> {
        self.variables.iter().map(|own| (&own.name[..], &own.states[..])).collect()
    }

    /// The fields of a `surmise.Belief`.
    fn tick<'py>(
        &mut self,
        readings: &Bound<'py, PyAny>,
        given: &Bound<'py, PyAny>,
    ) -> Result<(Bound<'py, PyDict>, f64, Vec<String>)> {
        let (py, mut row) = (readings.py(), self.columns.read(readings)?);
        if let Some(key) = row.unknown_keys.first() {
            let unknown = unknown_name("variable", key, &self.columns.names);
            return Err(unknown
                .reworded(|cause| format!("{cause}; ignore= leaves a key out"))
                .into());
        }
        self.columns.add(&mut row, given)?;
        let image = self.running.borrow_owner().image()?;
        let readings = tick::readings(image, &self.variables, &row.cells)?;
        py.detach(|| self.advance(&readings))?;
        let is_far = |own: &Option<Reading>| own.is_some_and(|own| own.is_far);
        let far = readings.iter().positions(is_far).map(|own| self.variables[own].name.clone());
        let marginals = self.by_state(py, |own| readings[own].is_none(), Core::marginal)?;
        Ok((marginals, self.log_evidence()?, far.collect()))
    }

    fn marginals<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        self.by_state(py, |_| true, Core::marginal)
    }

    fn log_evidence(&self) -> Result<f64> {
        let filter = self.running.borrow_dependent();
        let log = match self.is_integer {
            true => filter.log_evidence_q16().map(from_q16),
            false => filter.log_evidence().map(f64::from),
        };
        Ok(log.map_err(|_| no_tick())?)
    }

    fn joint<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArray1<f32>>> {
        let filter = self.running.borrow_dependent();
        let mut joint = vec![0.0; filter.belief().ok_or_else(no_tick)?.len()];
        filter.joint(&mut joint)?;
        Ok(PyArray1::from_vec(py, joint))
    }

    fn skip(&mut self, ticks: &Bound<PyAny>) -> Result<()> {
        let mut left = whole("ticks", ticks, 0..=u32::MAX)?;
        self.repeat(ticks.py(), |filter| {
            let Some(rest) = left.checked_sub(1) else { return Ok(Progress::Done) };
            left = rest;
            filter.advance(UNLIMITED).map(|_| Progress::Pending)
        })
    }

    fn forecast<'py>(&mut self, ticks: &Bound<'py, PyAny>) -> Result<Bound<'py, PyDict>> {
        let count = whole("ticks", ticks, 1..=u32::MAX)?;
        self.repeat(ticks.py(), |filter| filter.predict(count, FORECAST_BUDGET))?;
        self.by_state(ticks.py(), |_| true, Core::forecast)
    }

    fn reset(&mut self) {
        self.running.with_dependent_mut(|_, filter| filter.reset());
    }

    fn snapshot(&self, tag: &Bound<PyAny>) -> Result<Vec<u8>> {
        Ok(snapshot_bytes(self.running.borrow_dependent(), whole("tag", tag, 0..=u32::MAX)?)?)
    }

    /// Loads the newer of the snapshots that fit, and gives its tag.
    fn load(&mut self, source: Source, tag: Option<Bound<PyAny>>) -> Result<u32> {
        let tag = tag.map(|tag| whole("tag", &tag, 0..=u32::MAX)).transpose()?;
        Ok(self.running.with_dependent_mut(|flash, filter| {
            let view = DynamicView::from_image(flash.image()?)?;
            let fits = |snapshot: &surmise_host::stored::Snapshot| {
                if let Some(tag) = tag.filter(|&tag| tag != snapshot.tag) {
                    bail!("model", "the snapshot's tag is {}, not {tag}", snapshot.tag);
                }
                let mut memory = vec![0; view.memory_words()];
                let hint = "a filter needs one of the same model, and the same observed and query";
                (snapshot.load_into(&mut Core::new(view, &mut memory)?))
                    .map_err(|error| error.reworded(|cause| format!("{cause}; {hint}")))
            };
            source.search("snapshot", |dump| {
                let snapshot = dump.newest(fits)?;
                snapshot.load_into(filter).map(|()| snapshot.tag)
            })
        })?)
    }
}

fn no_tick() -> surmise_host::Error {
    error!("usage", "there is no belief before the first tick")
}

impl Filter {
    /// Impossible readings are an error, and their tick passes without them, as in a replay.
    fn advance(&mut self, readings: &[Option<Reading>]) -> surmise_host::Result<()> {
        let name = |variable: usize| &self.variables[variable].name;
        self.running.with_dependent_mut(|_, filter| {
            for (variable, reading) in (0..).zip(readings) {
                let taken = match *reading {
                    None | Some(Reading { is_derived: true, .. }) => Ok(()),
                    Some(Reading { value: Some(value), .. }) => {
                        filter.observe_value(variable, value)
                    }
                    Some(Reading { state, .. }) => filter.observe(variable, state),
                };
                if let Err(error) = taken {
                    filter.forget_all()?;
                    return Err(error!("usage", "{}: {error}", name(variable as usize)));
                }
            }
            match filter.advance(UNLIMITED) {
                Ok(_) => Ok(()),
                Err(error @ Error::MissingReading) => {
                    let unread = readings.iter().positions(Option::is_none).map(name).join(", ");
                    Err(error!("usage", "{error}: one of {unread} was compiled as observed"))
                }
                Err(error) => {
                    // A plan that needs readings refuses this too, and then no time passes.
                    _ = filter.advance(UNLIMITED);
                    Err(error.into())
                }
            }
        })
    }

    /// Does `work` until it is done, without the interpreter's lock, and stops on Ctrl-C.
    fn repeat(
        &mut self,
        py: Python,
        mut work: impl FnMut(&mut Core) -> surmise::Result<Progress> + Send,
    ) -> Result<()> {
        let mut slice = |filter: &mut Core| {
            let start = Instant::now();
            loop {
                match work(filter) {
                    Ok(Progress::Pending) if start.elapsed() < SLICE => {}
                    outcome => return outcome,
                }
            }
        };
        job::finish(py, || self.running.with_dependent_mut(|_, filter| slice(filter)))
    }

    /// The probabilities of the queried variables, or else of the `wanted` ones that the plan has.
    fn by_state<'py, 'a>(
        &'a self,
        py: Python<'py>,
        wanted: impl Fn(usize) -> bool,
        answer: impl Fn(&'a Core<'a>, u32) -> surmise::Result<&'a [f32]>,
    ) -> Result<Bound<'py, PyDict>> {
        let others = (0..self.variables.len()).filter(|&own| self.query.is_empty() && wanted(own));
        let answers = PyDict::new(py);
        for variable in self.query.iter().copied().chain(others) {
            let probabilities = match answer(self.running.borrow_dependent(), variable as u32) {
                Err(Error::OutsidePlan | Error::MissingReading) => continue,
                probabilities => probabilities.map_err(|_| no_tick())?,
            };
            let (Variable { name, states, .. }, row) = (&self.variables[variable], PyDict::new(py));
            for (state, &p) in states.iter().zip(probabilities) {
                row.set_item(state, if self.is_integer { from_q16(to_q16(p)) } else { p.into() })?;
            }
            answers.set_item(name, row)?;
        }
        Ok(answers)
    }
}

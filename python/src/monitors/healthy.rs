//! The monitor that is learned from healthy logs.

use itertools::Itertools;
use pyo3::prelude::*;
use self_cell::self_cell;
use surmise::Error;
use surmise::healthy::Monitor;
use surmise::internal::image::Kind;
use surmise_host::bayes::readings::typed_number;
use surmise_host::healthy::{self, blamed, reading};
use surmise_host::input::Absent;
use surmise_host::{CompileOptions, error};

use super::image::{Flash, Origin};
use super::row::{Cell, Columns};
use crate::bounded::whole;
use crate::failure::Result;

const NOUN: &str = "a healthy monitor";

self_cell!(
    struct Running {
        owner: Flash,
        #[covariant]
        dependent: Monitor,
    }
);

#[pyclass(module = "surmise._native")]
pub struct Healthy {
    running: Running,
    columns: Columns,
}

#[derive(IntoPyObject)]
struct Verdict {
    score: f32,
    alarm: bool,
    blamed: Vec<String>,
    worst: String,
    blame: Vec<f32>,
    /// The sensors that had no key, if some key was not known. One may be a slip for another.
    lacking: Vec<String>,
}

fn value(name: &str, cell: &Option<Cell>) -> Result<f32> {
    let Some(cell) = cell else { return Ok(f32::NAN) };
    cell.number().map(Ok).unwrap_or_else(|| match &cell.text()? {
        text if Absent::default().includes_among_numbers(text) => Ok(f32::NAN),
        text => Ok(reading(name, text, typed_number(text))?),
    })
}

#[pymethods]
impl Healthy {
    #[new]
    fn new(origin: Origin, mut ignore: Vec<String>) -> Result<Self> {
        let flash = Flash::new(&origin, (Kind::Healthy, NOUN), |model| {
            let own = model.require::<healthy::Healthy>(NOUN)?;
            ignore.extend(own.run_column.iter().chain(&own.time_column).cloned());
            model.compile(&CompileOptions::default())
        })?;
        let names = flash.names(0)?;
        let columns = Columns::new(&names, vec![Some(String::new()); names.len()], &ignore);
        let running = Running::try_new(flash, |flash| {
            Result::Ok(Monitor::from_image(flash.image()?, flash.memory.borrow_mut())?)
        })?;
        if running.borrow_dependent().sensors() as usize != columns.names.len() {
            return Err(Error::DamagedImage.into());
        }
        Ok(Self { running, columns })
    }

    fn sensors(&self) -> &[String] {
        &self.columns.names
    }

    fn tick(&mut self, readings: &Bound<PyAny>) -> Result<Verdict> {
        let row = self.columns.read(readings)?;
        let (names, has_unknown) = (&self.columns.names, !row.unknown_keys.is_empty());
        let lacking = row.cells.iter().positions(|cell| has_unknown && cell.is_none());
        let lacking = lacking.map(|sensor| names[sensor].clone()).collect_vec();
        if lacking.len() == names.len() {
            return Err(
                error!("usage", "no key is one of the sensors: {}", names.join(", ")).into()
            );
        }
        let values = names.iter().zip(&row.cells).map(|(name, cell)| value(name, cell));
        let values: Vec<_> = values.try_collect()?;
        self.running.with_dependent_mut(|_, monitor| {
            let verdict = monitor.tick(&values)?;
            Ok(Verdict {
                score: verdict.score,
                alarm: verdict.alarm(),
                blamed: blamed(verdict, monitor).map(|sensor| names[sensor].clone()).collect(),
                worst: names[verdict.worst as usize].clone(),
                blame: monitor.blame().collect(),
                lacking,
            })
        })
    }

    fn skip(&mut self, ticks: &Bound<PyAny>) -> Result<()> {
        let ticks = whole("ticks", ticks, 0..=u32::MAX)?;
        self.running.with_dependent_mut(|_, monitor| monitor.skip(ticks));
        Ok(())
    }

    fn reset(&mut self) {
        self.running.with_dependent_mut(|_, monitor| monitor.reset());
    }
}

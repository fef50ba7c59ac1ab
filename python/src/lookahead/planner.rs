//! One of the core's two planners, with its memory.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use self_cell::{MutBorrow, self_cell};
use surmise::lookahead::{SparseSampling, SparseSettings, Uct, UctSettings};
use surmise::{Progress, UNLIMITED, Word};
use surmise_host::agents::allocate;
use surmise_host::error;

use super::simulator::{Callbacks, Simulator};
use super::states::STATE_BYTES;
use crate::agents::record;
use crate::bounded::{whole, within};
use crate::failure::Result;

const MOST_DEPTH: u32 = 10_000;
/// Far above any return, and far below what overflows a 32-bit float when it is scaled.
const MOST_WEIGHT: f32 = 1e15;

enum Search<'a> {
    Sparse(SparseSampling<'a>),
    Uct(Uct<'a>),
}

self_cell!(
    struct WithMemory {
        owner: MutBorrow<Vec<Word>>,
        #[not_covariant]
        dependent: Search,
    }
);

/// It holds no Python object, so a simulator may own its planner and still be collected.
#[pyclass(module = "surmise._native")]
pub struct Planner(WithMemory);

/// Keyword arguments, by name.
struct Options<'a, 'py>(&'a Bound<'py, PyAny>);

impl Options<'_, '_> {
    fn count(&self, name: &str, least: u32) -> Result<u32> {
        whole(name, &self.0.get_item(name)?, least..=u32::MAX)
    }

    fn depth(&self) -> Result<u32> {
        whole("depth", &self.0.get_item("depth")?, 1..=MOST_DEPTH)
    }

    fn number(&self, name: &str, most: f32) -> Result<f32> {
        let value = self.0.get_item(name)?;
        within((name, "a number"), &value, value.extract().ok(), 0.0..=most)
    }

    fn flag(&self, name: &str) -> PyResult<bool> {
        self.0.get_item(name)?.is_truthy()
    }
}

#[pymethods]
impl Planner {
    /// `widths` has one for each level from the root, and the last serves for those below it.
    #[staticmethod]
    fn sparse(actions: u32, widths: Vec<Bound<PyAny>>, options: &Bound<PyAny>) -> Result<Self> {
        let options = Options(options);
        let widths = widths.iter().map(|width| whole("width", width, 1..=u32::MAX));
        let widths: Vec<u32> = widths.collect::<Result<_>>()?;
        let mut settings =
            SparseSettings::new(STATE_BYTES, actions, options.number("discount", 1.0)?);
        settings.depth = options.depth()?;
        let Some(&last) = widths.last().filter(|_| widths.len() <= settings.depth as usize) else {
            let (count, depth) = (widths.len(), settings.depth);
            return Err(error!("usage", "width has {count} levels, and depth is {depth}").into());
        };
        settings.width = last;
        settings.rollout_steps = options.count("rollout_steps", 0)?;
        settings.common_numbers = options.flag("common_numbers")?;
        settings.deepen = options.flag("deepen")?;
        settings.caution = options.number("caution", MOST_WEIGHT)?;
        settings.seed = options.count("seed", 0)?.into();
        let [actions, depth] = [actions, settings.depth].map(|count| count as usize);
        let words = SparseSampling::<f32>::memory_words(STATE_BYTES, actions, depth);
        let search = WithMemory::try_new(MutBorrow::new(allocate(words)?), |memory| {
            let mut planner = SparseSampling::new(&settings, memory.borrow_mut())?;
            (0..).zip(widths).try_for_each(|(level, width)| planner.set_width(level, width))?;
            surmise::Result::Ok(Search::Sparse(planner))
        });
        Ok(Self(search?))
    }

    #[staticmethod]
    fn uct(actions: u32, options: &Bound<PyAny>) -> Result<Self> {
        let options = Options(options);
        let mut settings = UctSettings::new(STATE_BYTES, actions, options.number("discount", 1.0)?);
        settings.depth = options.depth()?;
        settings.nodes = options.count("nodes", 1)?;
        settings.simulations = options.count("simulations", 1)?;
        settings.rollout_steps = options.count("rollout_steps", 0)?;
        settings.seed = options.count("seed", 0)?.into();
        if !options.0.get_item("exploration")?.is_none() {
            settings.exploration = options.number("exploration", MOST_WEIGHT)?;
        }
        let [actions, depth, nodes] = [actions, settings.depth, settings.nodes].map(|n| n as usize);
        let words = Uct::<f32>::memory_words(STATE_BYTES, actions, depth, nodes);
        let search = WithMemory::try_new(MutBorrow::new(allocate(words)?), |memory| {
            Uct::new(&settings, memory.borrow_mut()).map(Search::Uct)
        });
        Ok(Self(search?))
    }

    /// The fields of a `surmise.Choice`. `fallback` is empty, or holds one action.
    fn decide<'py>(
        this: &Bound<'py, Self>,
        callbacks: Callbacks<'py>,
        state: Bound<'py, PyAny>,
        fallback: Vec<Bound<'py, PyAny>>,
        budget: Option<Bound<'py, PyAny>>,
        show: Bound<'py, PyAny>,
    ) -> Result<Bound<'py, PyDict>> {
        let busy = |_| error!("usage", "this planner is in the middle of another decision");
        let mut planner = this.try_borrow_mut().map_err(busy)?;
        let budget = budget.map_or(Ok(UNLIMITED), |units| whole("budget", &units, 1..=u32::MAX))?;
        let (simulator, mut root) = (&mut Simulator::new(callbacks, show)?, [0; STATE_BYTES]);
        let allowed = simulator.start(&mut root, state.clone())?;
        let fallback =
            fallback.first().map(|own| simulator.number(own, allowed, ("fallback", &state)));
        let fallback = fallback.transpose()?;
        planner.0.with_dependent_mut(|_, search| {
            let progress = match search {
                Search::Sparse(planner) => (planner.start(&root, allowed, fallback))
                    .and_then(|()| planner.run(simulator, budget)),
                Search::Uct(planner) => {
                    planner.start(&root, allowed).and_then(|()| planner.run(simulator, budget))
                }
            };
            match (simulator.failure.take(), progress) {
                (Some(failure), _) => Err(failure),
                (_, Err(surmise::Error::NotFinite)) => {
                    Err(error!("model", "a sum of rewards is too large for a 32-bit number").into())
                }
                (_, progress) => search.choice(simulator, progress?),
            }
        })
    }
}

impl Search<'_> {
    fn choice<'py>(
        &self,
        simulator: &Simulator<'py>,
        progress: Progress,
    ) -> Result<Bound<'py, PyDict>> {
        let decision = match self {
            Self::Sparse(planner) => planner.decision(),
            Self::Uct(planner) => planner.decision(),
        };
        let decision =
            decision.map_err(|_| error!("no_answer", "the budget ran out before any decision"))?;
        let actions = &simulator.callbacks.actions;
        let (choice, values) = (PyDict::new(actions.py()), PyDict::new(actions.py()));
        for (number, action) in (0..).zip(actions) {
            let value = match self {
                Self::Sparse(planner) => planner.value(number),
                Self::Uct(planner) => planner.value(number),
            };
            value.map_or(Ok(()), |value| values.set_item(action, value))?;
        }
        let (action, reason, value, visits) = record(decision);
        choice.set_item("action", actions.get_item(action as usize)?)?;
        choice.set_item("value", value)?;
        choice.set_item("values", values)?;
        choice.set_item("reason", reason)?;
        choice.set_item("visits", visits)?;
        choice.set_item("simulator_calls", simulator.calls)?;
        choice.set_item("finished", progress == Progress::Done)?;
        Ok(choice)
    }
}

//! An agent's snapshot, found in a file or in bytes, which may be a dump of flash.

use pyo3::prelude::*;
use serde_json::Value;
use surmise_host::bail;
use surmise_host::stored::{self, Dump, Estimate};

use crate::failure::Result;
use crate::stored::Source;
use crate::{job, json};

/// The facts that a store's `load` needs to be the same.
const IDENTITY: [&str; 8] = [
    "holds",
    "states",
    "features",
    "actions",
    "successors",
    "traces",
    "discount",
    "has_mixing_time",
];
/// The bit of a mask that stands for all further actions too.
const LAST_BIT: usize = 31;

/// A dump that has been cut down to one whole snapshot.
#[pyclass(frozen, module = "surmise._native")]
pub struct Snapshot(Dump);

fn facts(snapshot: &stored::Snapshot) -> Value {
    let mut facts = snapshot.facts();
    facts["has_mixing_time"] = snapshot.has_mixing_time().into();
    facts
}

fn check_fit(found: &Value, wanted: Option<&Value>, tag: Option<u32>) -> surmise_host::Result<()> {
    if found.get("actions").is_none() {
        bail!("unsupported", "this is a snapshot of {}, which is not an agent", found["holds"]);
    }
    if let Some(tag) = tag.filter(|&tag| found["tag"] != tag) {
        bail!("model", "the snapshot's tag is {}, not {tag}", found["tag"]);
    }
    let Some(wanted) = wanted else { return Ok(()) };
    match IDENTITY.into_iter().find(|&key| found[key] != wanted[key]) {
        Some(key) => {
            bail!(
                "model",
                "{key} is {} in the snapshot, and {} in the agent",
                found[key],
                wanted[key]
            )
        }
        None => Ok(()),
    }
}

impl Snapshot {
    fn only(&self) -> surmise_host::Result<stored::Snapshot<'_>> {
        self.0.newest(|_| Ok(()))
    }

    pub fn load_into(&self, agent: &mut impl surmise::snapshot::Snapshot) -> Result<()> {
        Ok(self.only()?.load_into(agent)?)
    }
}

#[pymethods]
impl Snapshot {
    /// The newer of those that are whole, are of an agent `like` that one's, and have the `tag`.
    #[new]
    #[pyo3(signature = (source, like=None, tag=None))]
    fn new(py: Python, source: Source, like: Option<&Self>, tag: Option<u32>) -> Result<Self> {
        let choose = |mut dump: Dump| {
            let wanted = like.map(Self::only).transpose()?.as_ref().map(facts);
            let offset = dump.newest(|own| check_fit(&facts(own), wanted.as_ref(), tag))?.offset;
            dump.keep_only(offset).map(|()| Self(dump))
        };
        Ok(py.detach(|| source.search("snapshot", choose))?)
    }

    fn facts<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        Ok(json::to_python(py, &facts(&self.only()?))?)
    }

    fn plan_hashes(&self) -> Result<Option<(u32, u32)>> {
        Ok(self.only()?.plan_hashes().map(Into::into))
    }

    /// What the plan of an agent that counts shows, or else the default. `None` with a mixing time.
    fn likely_discount(this: Py<Self>, py: Python) -> Result<Option<f64>> {
        Ok(job::run(py, 1, move || this.get().only()?.learned(None), |_| Ok(()))??.discount)
    }

    /// What 1 is worth in an integer Q-learner's table.
    fn unit(&self) -> Result<f64> {
        Ok(self.only()?.unit()?)
    }

    /// Masks for phased Q-learning that leave out each action that was never sampled, and whose
    /// value of 0 would beat the others.
    fn likely_masks(&self) -> Result<Vec<u32>> {
        let learned = self.only()?.learned(None)?;
        let mask = |row: &[Estimate]| {
            let is_losing = row.iter().all(|own| own.visits == 0 || own.value < 0.0);
            let kept = row.iter().enumerate().filter(|(_, own)| own.visits > 0 || !is_losing);
            kept.fold(0, |mask, (action, _)| mask | 1 << action.min(LAST_BIT))
        };
        Ok(learned.estimates.chunks(learned.actions).map(mask).collect())
    }
}

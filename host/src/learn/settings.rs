//! What the user asks of learning.

use super::{Data, Fit, Score};
use crate::bayes::Network;
use crate::input::find_name;
use crate::{CompileOptions, ModelKind, Result};

/// The memory that a monitor may take, unless more is allowed.
pub const MONITOR_BYTES: usize = 4096;

/// Called after each step of the work, from any thread.
pub type Progress<'a> = &'a (dyn Fn() + Sync);

/// Where the graph comes from.
pub enum Shape {
    Search(Score),
    Tree,
    /// The targets are the parents of every other column.
    Naive,
    Given(Box<Network>),
}

pub struct Learner {
    pub shape: Shape,
    /// Whether the user has left the arcs open, so that validation may choose them in place of
    /// `shape`, where there are targets and raw sensors.
    pub chooses_arcs: bool,
    /// The most states of a sensor. Default: what validation chooses.
    pub bins: Option<usize>,
    /// Cut into equal shares of the rows, and not by what tells most about the targets.
    pub by_quantile: bool,
    pub most_derived: usize,
    pub fit: Fit,
    /// Whether EM starts from the given network's tables.
    pub refines: bool,
    pub noisy_or: bool,
    /// For noisy-OR: `STATE` in any column, or `COLUMN=STATE`.
    pub off_states: Vec<String>,
    pub targets: Vec<String>,
    /// (parent, child) names.
    pub required: Vec<(String, String)>,
    pub forbidden: Vec<(String, String)>,
    pub max_parents: Option<usize>,
    pub max_ram: Option<usize>,
    /// Whether every field must be a variable, even one that is of no use.
    pub keeps_interface: bool,
}

/// What a network needs after `compile` with no flags.
pub fn memory_bytes(network: &Network) -> Result<usize> {
    Ok(network.compile(&CompileOptions::default())?.memory_bytes())
}

impl Learner {
    pub(super) fn target_columns(&self, data: &Data) -> Result<Vec<usize>> {
        let names: Vec<_> = data.columns.iter().map(|column| &column.name).collect();
        self.targets.iter().map(|name| find_name("column", name, &names)).collect()
    }

    /// A monitor has a limit by default, unless its graph was given.
    pub(super) fn ram_limit(&self, is_monitor: bool) -> Option<usize> {
        let is_given = matches!(self.shape, Shape::Given(_));
        self.max_ram.or((is_monitor && !is_given).then_some(MONITOR_BYTES))
    }

    pub(super) fn fits(&self, network: &Network, is_monitor: bool) -> bool {
        let fits_in = |most| memory_bytes(network).is_ok_and(|bytes| bytes <= most);
        self.ram_limit(is_monitor).is_none_or(fits_in)
    }
}

//! What is asked of the planner.

use crate::bayes::network::Network;
use crate::{CompileOptions, Result, bail};

/// The most multiply-adds in one run: a minute or so on a desktop.
pub(super) const MAX_WORK: f64 = 1e11;

/// What a plan must be able to do. Variables are given by index.
#[derive(Clone, Debug, Default)]
pub struct Question {
    /// Readings that are known now, and built into the plan.
    pub known: Vec<(usize, usize)>,
    /// Variables that will always have a reading.
    pub observed: Vec<usize>,
    /// Variables that may have one.
    pub optional: Vec<usize>,
    /// Variables whose marginals are needed.
    pub query: Vec<usize>,
    /// Lists of variables whose joint posteriors are needed, for [`Plan::add_joint`](super::Plan::add_joint).
    pub joints: Vec<Vec<usize>>,
    /// Whether the most probable explanation is needed.
    pub explains: bool,
    /// Whether messages are kept between runs.
    pub incremental: bool,
    /// Whether to condition on a loop cutset, which leaves a polytree.
    pub cuts_loops: bool,
    /// The most memory, a C handle included; variables are conditioned on until it fits.
    pub max_bytes: Option<usize>,
    /// No plan is wanted if the first order that is tried takes more multiply-adds than this.
    pub max_work: Option<f64>,
    /// Whether the plan will run many times, and so repays a longer search.
    pub is_reused: bool,
    /// Whether its numbers are fixed-point logarithms, each held in the bits of an `f32`.
    pub is_integer: bool,
    /// Whether no tables are multiplied in advance, so that their entries can be replaced.
    pub keeps_tables: bool,
    /// Whether those entries may become too small for the packed form of number.
    pub needs_exponents: bool,
}

impl Question {
    /// Any readings, and every marginal, many times over.
    pub fn general(network: &Network) -> Self {
        let all: Vec<_> = (0..network.variables().len()).collect();
        Self { optional: all.clone(), query: all, is_reused: true, ..Self::default() }
    }

    /// What the flags of `compile` ask.
    pub fn of_flags(network: &Network, options: &CompileOptions) -> Result<Self> {
        let find = |names: &[String]| {
            names.iter().map(|name| network.find(name)).collect::<Result<Vec<_>>>()
        };
        let mut question = Self {
            explains: options.mpe,
            incremental: options.incremental,
            is_integer: options.integer,
            max_bytes: options.max_ram,
            ..Self::general(network)
        };
        if !(options.observed.is_empty() && options.optional.is_empty()) {
            (question.observed, question.optional) =
                (find(&options.observed)?, find(&options.optional)?);
        }
        if !options.query.is_empty() {
            question.query = find(&options.query)?;
        }
        if let Some(name) = options.observed.iter().find(|name| options.optional.contains(name)) {
            bail!("usage", "{name} cannot be both --observed and --optional");
        }
        question.cover_derived(network);
        Ok(question)
    }

    /// Gives a reading to each derived variable that is not named, if both its operands have one.
    pub fn cover_derived(&mut self, network: &Network) {
        for derived in network.derived() {
            let operands = derived.operands.map(|operand| operand as usize);
            let is_read = |v: &usize| self.observed.contains(v) || self.optional.contains(v);
            let variable = derived.variable as usize;
            if !is_read(&variable) && operands.iter().all(is_read) {
                let is_always = operands.iter().all(|operand| self.observed.contains(operand));
                if is_always { &mut self.observed } else { &mut self.optional }.push(variable);
            }
        }
    }
}

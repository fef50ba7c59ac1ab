//! What a monitor must carry from tick to tick, given what will be read and asked.

use itertools::Itertools;
use surmise::bayes::internal::plan::role;

use super::slices::Dynamic;
use crate::bayes::planner::Question;
use crate::input::TimeUnit;
use crate::{CompileOptions, Compiled, Constant, Error, Result, error};

/// The most entries in the belief.
const LARGEST_BELIEF: usize = 1 << 20;

/// Variables are numbered as in one slice.
pub(in crate::bayes) struct Pruning<'a> {
    pub model: &'a Dynamic,
    /// Whether a reading or an answer depends on each variable.
    pub is_relevant: Vec<bool>,
    /// An observed variable that no other depends on is optional, since that costs nothing.
    pub roles: Vec<u16>,
    pub has_marginal: Vec<bool>,
    /// Those that the next tick depends on: in the joint belief, and by their last reading.
    pub carried: Vec<usize>,
    pub remembered: Vec<usize>,
}

impl<'a> Pruning<'a> {
    pub fn new(model: &'a Dynamic, question: &Question) -> Self {
        let count = model.count();
        let mut waiting = [&question.observed[..], &question.optional, &question.query].concat();
        let [mut is_relevant, mut has_child, mut has_marginal] = [0; 3].map(|_| vec![false; count]);
        while let Some(variable) = waiting.pop() {
            if !std::mem::replace(&mut is_relevant[variable], true) {
                waiting.extend(model.parents(variable).inspect(|&parent| has_child[parent] = true));
            }
        }
        let mut roles = vec![role::HIDDEN; count];
        question.optional.iter().for_each(|&variable| roles[variable] = role::OPTIONAL);
        for &variable in &question.observed {
            roles[variable] = if has_child[variable] { role::REQUIRED } else { role::OPTIONAL };
        }
        question.observed.iter().chain(&question.query).for_each(|&v| has_marginal[v] = true);
        let later = model.later().iter().zip(&is_relevant).filter(|own| *own.1);
        let earlier = later.flat_map(|own| &own.0.parents).filter(|&&parent| parent < count);
        let (remembered, carried) =
            earlier.sorted().dedup().partition(|&&variable| roles[variable] == role::REQUIRED);
        Self { model, is_relevant, roles, has_marginal, carried, remembered }
    }

    /// Whether any variable may have a reading or none, and any may be asked about.
    pub fn is_general(&self) -> bool {
        self.with_role(role::OPTIONAL).len() == self.roles.len()
            && !self.has_marginal.contains(&false)
    }

    pub fn with_role(&self, role: u16) -> Vec<usize> {
        self.roles.iter().positions(|&own| own == role).collect()
    }

    /// Marks the variables that have no forecast, as they depend on one that must be read.
    pub fn depend_on_readings(&self) -> Vec<bool> {
        let mut children = vec![Vec::new(); self.roles.len()];
        for child in 0..children.len() {
            self.model.parents(child).for_each(|parent| children[parent].push(child));
        }
        let (mut depends, mut waiting) =
            (vec![false; children.len()], self.with_role(role::REQUIRED));
        while let Some(variable) = waiting.pop() {
            let is_new = |&&child: &&usize| !std::mem::replace(&mut depends[child], true);
            waiting.extend(children[variable].iter().filter(is_new));
        }
        depends
    }

    fn names(&self, variables: &[usize]) -> Vec<&str> {
        variables.iter().map(|&variable| self.model.first.names()[variable].as_str()).collect()
    }

    pub fn too_large(&self, what: &str, size: f64, most: usize) -> Error {
        let names = self.names(&self.carried).into_iter().take(30).join(", ");
        error!(
            "limit",
            "the persistent state ({names}) is too large to carry exactly: {what} would have {size:.0} entries, and {most} are allowed"
        )
    }

    /// The entries in the joint belief, unless they are too many.
    pub fn belief_size(&self) -> Result<usize> {
        let size: f64 = self.carried.iter().map(|&v| self.model.first.states(v) as f64).product();
        if size > LARGEST_BELIEF as f64 {
            return Err(self.too_large("its joint belief", size, LARGEST_BELIEF));
        }
        Ok(size as usize)
    }

    /// What a monitor's header defines besides its variables.
    pub fn constants(&self) -> Result<Vec<Constant>> {
        let mut constants = vec![Constant::number("belief_size", self.belief_size()?)];
        if let Some(tick) = self.model.first.tick().filter(|tick| tick.unit == TimeUnit::Seconds) {
            let microseconds = (tick.length * 1e6).round() as usize;
            constants.push(Constant::number("tick_microseconds", microseconds));
        }
        Ok(constants)
    }

    /// Adds what `compile` reports of a monitor.
    pub fn describe(&self, compiled: Compiled) -> Result<Compiled> {
        let compiled = (compiled.with_fact("method", "dynamic"))
            .with_fact("persistent", self.names(&self.carried))
            .with_fact("belief_size", self.belief_size()?);
        Ok(match &self.with_role(role::REQUIRED)[..] {
            [] => compiled,
            required => compiled.with_fact("must_be_read", self.names(required)),
        })
    }
}

impl Dynamic {
    /// A variable's parents in the first tick and in later ones, whichever tick they are in.
    fn parents(&self, variable: usize) -> impl Iterator<Item = usize> {
        let both = [&self.first.variables()[variable], &self.later()[variable]];
        both.into_iter().flat_map(|own| &own.parents).map(|parent| parent % self.count())
    }

    /// The flags under which every sensor is always read. Where they name none, the sensors are the
    /// variables with raw values, or else those with a cause in their own tick.
    fn with_sensors_observed(&self, options: &CompileOptions) -> CompileOptions {
        let (variables, count) = (self.first.variables(), self.count());
        let has_cuts = variables.iter().any(|variable| variable.cuts.is_some());
        let (mut sensors, mut others) = (Vec::new(), Vec::new());
        for (variable, later) in variables.iter().zip(self.later()) {
            match &variable.cuts {
                _ if options.query.contains(&variable.name) => {}
                Some(cuts) if cuts.formula.is_some() => {}
                Some(_) => sensors.push(variable.name.clone()),
                None if !has_cuts && later.parents.iter().any(|&parent| parent >= count) => {
                    sensors.push(variable.name.clone());
                }
                None => others.push(variable.name.clone()),
            }
        }
        let named = [&options.observed[..], &options.optional].concat();
        let observed = if named.is_empty() { sensors } else { named };
        others.retain(|name| !observed.contains(name));
        let query = if options.query.is_empty() { others } else { options.query.clone() };
        CompileOptions { observed, query, optional: Vec::new(), max_ram: None, ..options.clone() }
    }

    /// Compiles, and if that is past a limit, says what pruning would save.
    pub(in crate::bayes) fn with_advice(
        &self,
        options: &CompileOptions,
        compile: impl Fn(&CompileOptions) -> Result<Compiled>,
    ) -> Result<Compiled> {
        compile(options).map_err(|error| {
            let pruned = self.with_sensors_observed(options);
            let is_new = (&pruned.observed, &pruned.query) != (&options.observed, &options.query);
            let tried = (error.kind() == "limit" && is_new).then(|| compile(&pruned));
            let Some(Ok(compiled)) = tried else { return error };
            let lists = [("observed", &pruned.observed), ("query", &pruned.query)];
            let flags = lists.iter().filter(|list| !list.1.is_empty());
            let flags =
                flags.map(|(flag, names)| format!("--{flag} {:?}", names.join(","))).join(" ");
            let bytes = compiled.memory_bytes();
            let even = if options.max_ram.is_some_and(|most| bytes > most) { "even " } else { "" };
            error.reworded(|cause| {
                format!("{cause}; {even}with {flags} it needs {bytes} bytes of memory")
            })
        })
    }
}

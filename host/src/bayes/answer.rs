//! Exact answers to one case at a time.

use std::sync::OnceLock;

use surmise::Real;
use surmise::bayes::{Explanation, JunctionTree, NetworkView, Polytree, SensorValues};

use super::case::{Answer, Case};
use super::network::Network;
use super::planner::{Plan, Planner, Question};
use super::sampling::{Effort, estimate};
use crate::input::narrow_probability;
use crate::watch::to_the_end;
use crate::{Result, bail};

/// The most entries in a joint posterior.
const MAX_JOINT_ENTRIES: usize = 1 << 20;

/// An exact algorithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exact {
    Polytree,
    /// A junction tree, planned for each case's evidence.
    Junction,
    /// The junction tree that `compile` makes by default, if it fits.
    Compiled,
    Cutset,
}

/// Every marginal, given some readings.
pub fn answer<T: Real>(network: &Network, evidence: &[(usize, usize)]) -> Result<Answer> {
    let query = (0..network.variables().len()).collect();
    let case = Case { evidence: evidence.to_vec(), query, ..Case::default() };
    Reasoner::<T>::new(network, Exact::Junction, None)?.answer(&case)
}

/// What the cases for one network share.
#[derive(Debug)]
pub struct Reasoner<'a, T> {
    network: &'a Network,
    method: Exact,
    max_bytes: Option<usize>,
    /// With noisy gates as chains, and as full tables.
    planners: [OnceLock<Result<Planner<'a>>>; 2],
    /// For [`Exact::Compiled`].
    general: Option<Plan<T>>,
    /// For [`Exact::Polytree`].
    parts: (Vec<u32>, Vec<T>),
}

impl<'a, T: Real> Reasoner<'a, T> {
    pub fn new(network: &'a Network, method: Exact, max_bytes: Option<usize>) -> Result<Self> {
        let is_polytree = method == Exact::Polytree;
        let parts =
            if is_polytree { network.require_polytree()?.parts()? } else { Default::default() };
        let mut reasoner =
            Self { network, method, max_bytes, planners: Default::default(), general: None, parts };
        if method == Exact::Compiled {
            reasoner.general =
                reasoner.plan(&Question { max_bytes, ..Question::general(network) }).ok();
        }
        Ok(reasoner)
    }

    pub fn answer(&self, case: &Case) -> Result<Answer> {
        let mut answer = match self.method {
            Exact::Polytree => self.by_polytree(case)?,
            _ => self.by_plan(case)?,
        };
        if case.evidence.is_empty() && case.likelihoods.is_empty() && self.network.is_normalized() {
            answer.log_evidence = 0.0;
        }
        answer.count_far::<T>(case.far(self.network).count());
        if case.mpe {
            answer.mpe = Some(self.explain(case)?);
        }
        if !case.joint.is_empty() {
            answer.joint = self.joint(case)?;
        }
        if let Some(target) = case.target {
            answer.sensors = self.value_sensors(case, target)?;
        }
        Ok(answer)
    }

    /// Like [`answer`](Self::answer), but if that is past the limits, samples and says why.
    pub fn answer_or_estimate(&self, case: &Case, effort: Effort) -> Result<Answer> {
        match self.answer(case) {
            Err(error) if error.kind() == "limit" && case.can_be_sampled() => {
                let warning =
                    format!("this answer is sampled, not exact, because {}", error.cause());
                Ok(Answer { warning: Some(warning), ..estimate::<T>(self.network, case, effort)? })
            }
            answer => answer,
        }
    }

    fn marginals(
        &self,
        case: &Case,
        marginal: impl Fn(u32, &mut [T]) -> surmise::Result<()>,
    ) -> Result<Vec<Vec<f64>>> {
        let mut out = Vec::new();
        let of = |&variable: &usize| {
            out.resize(self.network.states(variable), T::ZERO);
            marginal(variable as u32, &mut out)?;
            Ok(out.iter().map(|probability| probability.to_f64()).collect())
        };
        case.query.iter().map(of).collect()
    }

    fn by_polytree(&self, case: &Case) -> Result<Answer> {
        let view = NetworkView::from_parts(&self.parts.0, &self.parts.1)?;
        let mut memory = vec![0; Polytree::memory_words(&view)?];
        let mut more = vec![0; Polytree::<T>::likelihood_words(self.network.total_states())];
        let mut beliefs = Polytree::new(view, &mut memory)?;
        beliefs.enable_likelihoods(&mut more)?;
        for (variable, likelihood) in &case.likelihoods {
            beliefs.observe_likelihood(*variable as u32, &narrowed(likelihood)?)?;
        }
        for &(variable, state) in &case.evidence {
            beliefs.observe(variable as u32, state as u32)?;
        }
        to_the_end(|budget| beliefs.run(budget))?;
        let marginals = self.marginals(case, |variable, out| beliefs.marginal(variable, out))?;
        Ok(Answer::new(beliefs.log_evidence()?.to_f64(), marginals))
    }

    fn by_plan(&self, case: &Case) -> Result<Answer> {
        let read = |tree: &mut JunctionTree<T>| {
            to_the_end(|budget| tree.run(budget))?;
            let marginals = self.marginals(case, |variable, out| tree.marginal(variable, out))?;
            Ok(Answer::new(tree.log_evidence()?.to_f64(), marginals))
        };
        let Some(general) = &self.general else {
            let question = Question { query: case.query.clone(), ..self.question(case) };
            return with_tree(&self.plan(&question)?, case, read);
        };
        with_tree(general, case, |tree| {
            for &(variable, state) in &case.evidence {
                tree.observe(variable as u32, state as u32)?;
            }
            read(tree)
        })
    }

    fn question(&self, case: &Case) -> Question {
        Question {
            known: case.evidence.clone(),
            optional: case.likelihoods.iter().map(|soft| soft.0).collect(),
            cuts_loops: self.method == Exact::Cutset,
            max_bytes: self.max_bytes,
            ..Question::default()
        }
    }

    fn plan(&self, question: &Question) -> Result<Plan<T>> {
        let planner = &self.planners[usize::from(question.explains)];
        let planner = planner.get_or_init(|| Planner::new(self.network, question.explains));
        planner.as_ref().map_err(Clone::clone)?.plan(question)
    }

    fn explain(&self, case: &Case) -> Result<(Vec<usize>, f64)> {
        with_tree(&self.plan(&Question { explains: true, ..self.question(case) })?, case, |tree| {
            let mut memory = vec![0; Explanation::memory_words(tree)];
            let mut explanation = Explanation::new(tree, &mut memory)?;
            to_the_end(|budget| explanation.run(budget))?;
            let states = (0..tree.plan().variables())
                .map(|variable| Ok(explanation.state(variable)? as usize));
            Ok((states.collect::<Result<_>>()?, explanation.log_probability()?.to_f64()))
        })
    }

    fn joint(&self, case: &Case) -> Result<Vec<f64>> {
        let entries = self.network.combinations(&case.joint);
        if entries > MAX_JOINT_ENTRIES {
            bail!("limit", "a joint may have at most {MAX_JOINT_ENTRIES} entries");
        }
        let plan =
            self.plan(&Question { joints: vec![case.joint.clone()], ..self.question(case) })?;
        with_tree(&plan, case, |tree| {
            to_the_end(|budget| tree.run(budget))?;
            let mut table = vec![0.0; entries];
            plan.add_joint(tree, 0, |_| 0, 1.0, &mut table).map(|()| table)
        })
    }

    fn value_sensors(&self, case: &Case, target: usize) -> Result<Vec<(usize, f64)>> {
        let mut is_free = vec![true; self.network.variables().len()];
        case.evidence.iter().for_each(|reading| is_free[reading.0] = false);
        let optional: Vec<_> = (0..is_free.len()).filter(|&variable| is_free[variable]).collect();
        let question =
            Question { optional, query: (0..is_free.len()).collect(), ..self.question(case) };
        with_tree(&self.plan(&question)?, case, |tree| {
            let mut memory = vec![0; SensorValues::memory_words(tree)];
            let mut values = SensorValues::new(tree, target as u32, &mut memory)?;
            to_the_end(|budget| values.run(budget))?;
            let value =
                |&sensor: &usize| Some((sensor, values.value(sensor as u32).ok()?.to_f64()));
            let mut sensors: Vec<_> = question.optional.iter().filter_map(value).collect();
            sensors.sort_by(|a, b| b.1.total_cmp(&a.1));
            Ok(sensors)
        })
    }
}

/// Starts a plan, and gives it the case's soft evidence.
fn with_tree<T: Real, R>(
    plan: &Plan<T>,
    case: &Case,
    work: impl FnOnce(&mut JunctionTree<T>) -> Result<R>,
) -> Result<R> {
    let (mut memory, mut more) = (Vec::new(), Vec::new());
    let mut tree = plan.start(&mut memory)?;
    if !case.likelihoods.is_empty() {
        more.resize(tree.plan().likelihood_words(), 0);
        tree.enable_likelihoods(&mut more)?;
    }
    for (variable, likelihood) in &case.likelihoods {
        tree.observe_likelihood(*variable as u32, &narrowed(likelihood)?)?;
    }
    work(&mut tree)
}

pub(super) fn narrowed<T: Real>(likelihood: &[f64]) -> Result<Vec<T>> {
    likelihood.iter().map(|&weight| narrow_probability(weight, || "a likelihood".into())).collect()
}

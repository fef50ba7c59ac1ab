//! What a device needs in order to decide: a network to plan, and the order in which to search it.

use itertools::Itertools;
use surmise::bayes::internal::diagram::Timing;

use super::induction::Induction;
use super::model::Diagram;
use super::scored::{Score, Scored};
use crate::bayes::network::{Network, Variable};
use crate::bayes::planner::Question;
use crate::input::NameList;
use crate::{CompileOptions, Result, bail};

/// A search with more branches than this gives way to tables, if they have fewer entries.
const MOST_BRANCHES_UNASKED: f64 = 10_000.0;
/// Past this, a decision would take a desktop minutes.
const MOST_BRANCHES: f64 = 1e7;

/// A decision, or a reading that comes between two.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub variable: usize,
    /// For a decision with a stored policy, the variable whose state 1 makes it follow that.
    pub switch: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Agenda {
    /// The diagram's variables, then the scores, then the switches.
    pub network: Network,
    pub question: Question,
    /// One for each of the diagram's variables.
    pub timings: Vec<Timing>,
    pub steps: Vec<Step>,
    pub scores: Vec<Score>,
    pub baseline: f64,
}

impl Agenda {
    pub fn new(diagram: &Diagram, options: &CompileOptions) -> Result<Self> {
        let searched = Self::searched(diagram, options)?;
        let branches = searched.branches();
        let entries = |agenda: &Self| {
            let tabled = agenda.steps.iter().filter(|step| step.switch.is_some());
            tabled
                .map(|step| agenda.network.variables()[step.variable].numbers.len())
                .sum::<usize>()
        };
        let agenda = match options.method.as_deref().unwrap_or("auto") {
            "tables" => Self::tabled(diagram, options)?,
            "auto" if branches > MOST_BRANCHES_UNASKED => match Self::tabled(diagram, options) {
                Ok(tabled) if (entries(&tabled) as f64) < branches => tabled,
                _ => searched,
            },
            "auto" | "search" => searched,
            other => bail!(
                "usage",
                "--method {other} does not apply to an influence diagram; choose search or tables"
            ),
        };
        if agenda.branches() > MOST_BRANCHES {
            let first = &diagram.network().names()[agenda.steps[0].variable];
            bail!(
                "limit",
                "{first} has {branches:.1e} futures to weigh, past the limit of {MOST_BRANCHES:.0e}; a plan of many stages is better written as an MDP or a POMDP"
            );
        }
        Ok(agenda)
    }

    /// The device tries every reading and action to come.
    fn searched(diagram: &Diagram, options: &CompileOptions) -> Result<Self> {
        let (seers, mut steps) = (diagram.first_seer(), Vec::new());
        for (place, decision) in diagram.decisions().iter().enumerate() {
            let is_new =
                |&v: &usize| place > 0 && seers[v] == Some(place) && !diagram.is_decision(v);
            let readings = decision.sees.iter().copied().unique().filter(is_new);
            let variables = readings.chain([decision.variable]);
            steps.extend(variables.map(|variable| Step { variable, switch: None }));
        }
        Self::with(diagram, options, Scored::new(diagram), steps)
    }

    /// Each decision but the first has its best policy as a table.
    fn tabled(diagram: &Diagram, options: &CompileOptions) -> Result<Self> {
        let mut induction = Induction::new(diagram, &[], diagram.first_seer());
        for place in (1..diagram.decisions().len()).rev() {
            induction.solve(place)?;
        }
        let (mut scored, mut steps, mut names) =
            (induction.scored, Vec::new(), NameList::default());
        scored.variables.iter().for_each(|variable| _ = names.insert(&variable.name));
        for (place, decision) in diagram.decisions().iter().enumerate() {
            let switch = (place > 0).then_some(scored.variables.len());
            if let Some(switch) = switch {
                let own = &mut scored.variables[decision.variable];
                let free = vec![1.0 / own.states.len() as f64; own.numbers.len()];
                own.parents.insert(0, switch);
                own.numbers.splice(..0, free);
                let name = names.insert_new(&format!("{} follows its policy", own.name));
                let states = ["no", "yes"].map(String::from).into();
                scored.variables.push(Variable::new(&names[name], states, vec![], vec![0.5; 2]));
            }
            steps.push(Step { variable: decision.variable, switch });
        }
        Self::with(diagram, options, scored, steps)
    }

    fn with(
        diagram: &Diagram,
        options: &CompileOptions,
        scored: Scored,
        steps: Vec<Step>,
    ) -> Result<Self> {
        let magnitude = scored.scores.iter().map(|score| score.gain + score.loss).sum::<f64>();
        if !((magnitude + scored.baseline.abs()) as f32).is_finite() {
            bail!("limit", "the utilities are too large for 32 bits; keep penalties below 1e30");
        }
        let switches = steps.iter().filter_map(|step| step.switch).collect_vec();
        let timings = timings(diagram, !switches.is_empty());
        let mut question = own_question(diagram, options, &timings)?;
        question.observed.extend(switches);
        question.query.extend(scored.scores.iter().map(|score| score.variable));
        let (network, Scored { scores, baseline, .. }) = (scored.network()?, scored);
        Ok(Self { network, question, timings, steps, scores, baseline })
    }

    pub fn method(&self) -> &'static str {
        if self.has_tables() { "tables" } else { "search" }
    }

    pub fn has_tables(&self) -> bool {
        self.steps.iter().any(|step| step.switch.is_some())
    }

    /// The most actions of any decision.
    pub fn most_actions(&self) -> usize {
        let decisions = self.steps.iter().filter(|step| self.timings[step.variable].is_decision());
        decisions.map(|step| self.network.states(step.variable)).max().unwrap_or(0)
    }

    /// The branches at all the levels of the longest search, with no reading awaited.
    pub fn branches(&self) -> f64 {
        if self.has_tables() {
            return self.most_actions() as f64;
        }
        let states = self.steps.iter().map(|step| self.network.states(step.variable) as f64);
        states.rev().fold(0.0, |below, states| states * (1.0 + below))
    }
}

/// A stored policy cannot use a reading that its decision does not see, so with tables such a reading
/// waits until no policy is left to follow.
fn timings(diagram: &Diagram, has_tables: bool) -> Vec<Timing> {
    let (causes, seers) = (diagram.last_cause(|_| true), diagram.first_seer());
    let timing = |variable: usize| {
        let settled = causes[variable].map_or(0, |place| place + 1);
        let readable = match seers[variable] {
            _ if diagram.is_decision(variable) => settled - 1,
            _ if !has_tables => settled,
            Some(place) => place,
            None => settled.max(diagram.decisions().len() - 1),
        };
        Timing { readable: readable as u16, settled: settled as u16 }
    };
    (0..causes.len()).map(timing).collect()
}

/// The flags' question, in which the decisions and all that they see may have readings.
fn own_question(
    diagram: &Diagram,
    options: &CompileOptions,
    timings: &[Timing],
) -> Result<Question> {
    let (mut asked, seers) =
        (Question::of_flags(diagram.network(), options)?, diagram.first_seer());
    let comes_later = |&&v: &&usize| timings[v].is_decision() || timings[v].readable > 0;
    if let Some(&later) = asked.observed.iter().find(comes_later) {
        let name = &diagram.network().names()[later];
        bail!("usage", "{name} is not known before the first decision, so it cannot be --observed");
    }
    let seen = seers.iter().positions(Option::is_some).filter(|v| !asked.observed.contains(v));
    asked.optional = asked.optional.iter().copied().chain(seen).sorted().dedup().collect();
    asked.cover_derived(diagram.network());
    let chance = asked.query.iter().copied().filter(|&v| !timings[v].is_decision());
    asked.query = chance.sorted().dedup().collect();
    Ok(asked)
}

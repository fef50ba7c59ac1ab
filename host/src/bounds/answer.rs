//! Bounds for one case at a time, for effects as well as causes.

use rayon::prelude::*;
use surmise::Real;
use surmise::bounds::internal::Method;
use surmise::bounds::{Bounded, Bounds, LargeDeviation, LayeredView, Link, NoisyOr, Sigmoid};

use super::Layered;
use super::compile::Engine;
use crate::math::{Limit, exp, exp_m1, max};
use crate::watch::to_the_end;
use crate::{Error, Result, bail, error};

/// The memory used on a desktop. Pages that a run leaves untouched cost nothing.
const DESKTOP_BYTES: usize = 256 << 20;
/// The work that may go into further runs for the effects: a few seconds. A unit of the exact
/// recurrence is the cheaper.
const EXACT_EFFECTS_WORK: u64 = 60_000_000_000;
const BOUNDED_EFFECTS_WORK: u64 = 4_000_000_000;
/// The work that a rare effect's second run may have, however cheap the first was.
const LEAST_WORK: u64 = 100_000;
/// So few effects get their own runs whatever that costs.
const FEW_EFFECTS: usize = 2;
/// An interval wider than this share of its value has lost too many digits to be called exact.
const WIDEST_EXACT: f64 = 1.0 / 256.0;

/// An interval that holds a value, and an estimate inside it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub low: f64,
    pub estimate: f64,
    pub high: f64,
}

impl<T: Real> From<Bounded<T>> for Range {
    fn from(bounded: Bounded<T>) -> Self {
        let [low, estimate, high] =
            [bounded.low(), bounded.estimate(), bounded.high()].map(T::to_f64);
        Self { low, estimate, high }
    }
}

impl Range {
    fn exactly(value: f64) -> Self {
        Self { low: value, estimate: value, high: value }
    }

    /// A probability that was computed to within `error`.
    fn padded([low, estimate, high]: [f64; 3], error: f64) -> Self {
        let (low, high) = ((low - error).at_least(0.0), (high + error).at_most(1.0));
        Self { low, estimate: estimate.at_least(low).at_most(high), high }
    }

    /// 1 minus this probability.
    pub fn complement(self) -> Self {
        let error =
            if self.low == self.high && self.low.fract() == 0.0 { 0.0 } else { f64::EPSILON };
        Self::padded([self.high, self.estimate, self.low].map(|p| 1.0 - p), error)
    }
}

/// What may be spent on a case.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub work: Option<u64>,
    pub bytes: Option<usize>,
    /// Without `bytes`, use the memory that `compile` would give, not a desktop's.
    pub as_device: bool,
}

#[derive(Clone, Debug)]
pub struct Answer {
    pub log_evidence: Range,
    /// The probability that each variable of the query is on.
    pub posteriors: Vec<Range>,
    /// Whether only rounding widens any of these.
    pub is_exact: bool,
}

/// One run of the core.
struct Run<T> {
    log_evidence: Bounded<T>,
    /// By variable.
    posteriors: Vec<Option<Range>>,
    is_exact: bool,
    work: u64,
}

/// What the cases for one network share.
pub struct Solver<'a, T> {
    model: &'a Layered,
    engine: Engine,
    parts: (Vec<u32>, Vec<T>),
    words: usize,
    work: Option<u64>,
}

impl<'a, T: Real> Solver<'a, T> {
    pub fn new(model: &'a Layered, limits: Limits) -> Result<Self> {
        let words =
            model.memory_words::<T>(limits.bytes.or((!limits.as_device).then_some(DESKTOP_BYTES)));
        let needed = words * size_of::<surmise::Word>();
        if let Some(bytes) = limits.bytes.filter(|&bytes| bytes < needed) {
            bail!("limit", "bounds need {needed} bytes, more than --max-ram {bytes}");
        }
        Ok(Self { model, engine: model.engine(), parts: model.parts()?, words, work: limits.work })
    }

    /// Bounds the evidence, and each variable of `query`. `evidence` has (variable, state) pairs.
    pub fn answer(&self, evidence: &[(usize, usize)], query: &[usize]) -> Result<Answer> {
        let view = LayeredView::from_parts(&self.parts.0, &self.parts.1)?;
        let runner = || Runner { solver: self, view, evidence, memory: vec![0; self.words] };
        let run = runner().run(None, self.work)?;
        let run = run.ok_or_else(|| self.impossible(evidence))?;
        let mut known = run.posteriors.clone();
        for &(variable, state) in evidence {
            known[variable] = Some(Range::exactly(state as f64));
        }

        // An effect that depends on at most one entangled cause needs no run of its own.
        let entangling = evidence.iter().filter(|r| r.1 == 1 || self.engine != Engine::NoisyOr);
        let entangled = self.model.network.ancestors(entangling.map(|reading| reading.0));
        let factorises = |variable| {
            self.engine == Engine::NoisyOr
                && self.model.arcs(variable).filter(|arc| entangled[arc.0]).count() <= 1
        };
        let open: Vec<_> =
            query.iter().copied().filter(|&v| known[v].is_none() && !factorises(v)).collect();
        let allowed = if run.is_exact { EXACT_EFFECTS_WORK } else { BOUNDED_EFFECTS_WORK / 2 };
        let mut is_exact = run.is_exact;
        if open.len() <= FEW_EFFECTS || run.work.saturating_mul(open.len() as u64) <= allowed {
            let clamp = |runner: &mut Runner<T>, &variable: &usize| runner.clamp(variable, &run);
            let clamped: Vec<_> = open.par_iter().map_init(runner, clamp).collect::<Result<_>>()?;
            for (&variable, (range, is_tight)) in open.iter().zip(clamped) {
                (known[variable], is_exact) = (Some(range), is_exact && is_tight);
            }
        } else {
            is_exact = false;
        }

        let mut ranges = vec![Range::exactly(0.0); known.len()];
        for &variable in self.model.network.order() {
            ranges[variable] = known[variable].unwrap_or_else(|| {
                match self.forward(variable, &ranges, factorises(variable)) {
                    range if entangled[variable] => Range { low: 0.0, high: 1.0, ..range },
                    range => range,
                }
            });
        }
        let posteriors = query.iter().map(|&variable| ranges[variable]).collect();
        let log_evidence =
            if evidence.is_empty() { Range::exactly(0.0) } else { run.log_evidence.into() };
        Ok(Answer { log_evidence, posteriors, is_exact })
    }

    /// A variable's probability from its parents' alone, whatever their correlation.
    fn forward(&self, variable: usize, ranges: &[Range], are_independent: bool) -> Range {
        let stored = |number: f64| T::from_f64(number).to_f64();
        let base = stored(self.model.base(variable));
        let arc = |(parent, number): (usize, f64)| (ranges[parent], stored(number));
        let arcs: Vec<_> = self.model.arcs(variable).map(arc).collect();
        let error = 4.0 * f64::EPSILON * (arcs.len() + 1) as f64;
        if self.model.is_cause(variable) {
            return Range::exactly(base);
        }
        if self.model.link == Link::Sigmoid {
            let input = |term: fn(&(Range, f64)) -> f64| base + arcs.iter().map(term).sum::<f64>();
            let inputs = [
                input(|arc| arc.1.at_most(0.0)),
                input(|arc| arc.1 * arc.0.estimate),
                input(|arc| arc.1.at_least(0.0)),
            ];
            let scale = 1.0 + base.abs() + inputs[2] - inputs[0];
            return Range::padded(inputs.map(|z| 1.0 / (1.0 + exp(-z))), error * scale);
        }
        let fires = |end: fn(&Range) -> f64| arcs.iter().map(move |(range, q)| end(range) * q);
        let any = |end| fires(end).fold(0.0, |any, p| any + (1.0 - any) * p);
        let (low, high) = match are_independent {
            true => (any(|range| range.low), any(|range| range.high)),
            false => (
                fires(|range| range.low).fold(0.0, max),
                fires(|range| range.high).sum::<f64>().at_most(any(|_| 1.0)),
            ),
        };
        let ends = [low, any(|range| range.estimate), high].map(|p| base + (1.0 - base) * p);
        Range::padded(ends, error)
    }

    /// Names a reading that the others rule out, where that is plain to see.
    fn impossible(&self, evidence: &[(usize, usize)]) -> Error {
        let (model, count) = (self.model, self.model.network.variables().len());
        let is_certain = |variable| model.is_cause(variable) || model.link == Link::NoisyOr;
        let (mut off, mut on) = (vec![false; count], vec![false; count]);
        for &(variable, state) in evidence {
            (off[variable], on[variable]) = (state == 0, state == 1);
        }
        for &variable in model.network.order().iter().rev().filter(|&&v| is_certain(v)) {
            if off[variable] {
                model.arcs(variable).filter(|arc| arc.1 == 1.0).for_each(|arc| off[arc.0] = true);
            }
        }
        for &variable in model.network.order().iter().filter(|&&v| is_certain(v)) {
            off[variable] |= model.base(variable) == 0.0
                && model.arcs(variable).all(|(parent, q)| q == 0.0 || off[parent]);
            on[variable] |= model.base(variable) == 1.0
                || model.arcs(variable).any(|(parent, q)| q == 1.0 && on[parent]);
        }
        let culprit = evidence.iter().find(|&&(variable, _)| off[variable] && on[variable]);
        let detail = culprit.map(|&(variable, state)| {
            format!(": {} cannot be {} here", model.network.names()[variable], ["no", "yes"][state])
        });
        error!(
            "impossible_evidence",
            "the evidence has probability zero{}",
            detail.unwrap_or_default()
        )
    }
}

/// The runs for one case, on one thread.
struct Runner<'a, T> {
    solver: &'a Solver<'a, T>,
    view: LayeredView<'a, T>,
    evidence: &'a [(usize, usize)],
    memory: Vec<surmise::Word>,
}

impl<T: Real> Runner<'_, T> {
    /// `None` if the evidence is impossible. With an `extra` reading, only ln P is found.
    fn run(&mut self, extra: Option<(usize, usize)>, work: Option<u64>) -> Result<Option<Run<T>>> {
        let Self { solver, view, ref mut memory, .. } = *self;
        let evidence = &[self.evidence, extra.as_slice()].concat();
        let asked = if extra.is_none() { solver.model.network.variables().len() } else { 0 };
        let run = match solver.engine {
            Engine::NoisyOr => {
                let mut bounds = NoisyOr::new(view, memory)?;
                work.into_iter().for_each(|work| bounds.set_work_limit(work));
                if extra.is_some() {
                    bounds.skip_posteriors();
                }
                finish(bounds, evidence, asked)
            }
            Engine::Sigmoid => finish(Sigmoid::new(view, memory)?, evidence, asked),
            Engine::LargeDeviation => finish(LargeDeviation::new(view, memory)?, evidence, asked),
        };
        match run {
            Err(surmise::Error::ImpossibleEvidence) => Ok(None),
            Err(surmise::Error::TooLittleMemory) => {
                Err(error!("limit", "there are too many positive findings for --max-ram"))
            }
            run => Ok(Some(run?)),
        }
    }

    /// A variable's posterior from runs that also observe it, and whether that is exact.
    fn clamp(&mut self, variable: usize, whole: &Run<T>) -> Result<(Range, bool)> {
        let Self { solver, evidence, .. } = *self;
        let mut with = |state, work| self.run(Some((variable, state)), work);
        let off = with(0, solver.work)?;
        // One more negative finding keeps an exact run exact, where a positive one might not.
        if let Some(off) = off.as_ref().filter(|off| whole.is_exact && off.is_exact) {
            let (part, all) = (Range::from(off.log_evidence), Range::from(whole.log_evidence));
            let logs = [part.high - all.low, part.estimate - all.estimate, part.low - all.high];
            let rest = Range::padded(logs.map(|log| -exp_m1(log)), 4.0 * f64::EPSILON);
            if rest.high - rest.low <= WIDEST_EXACT * rest.high {
                return Ok((rest, true));
            }
            // A rare effect cancels in that difference. The positive finding doubles the tables.
            let work = (4 * whole.work + LEAST_WORK).min(solver.work.unwrap_or(u64::MAX));
            let on = match with(1, Some(work)) {
                Err(error) if error.kind() == "limit" => return Ok((rest, false)),
                on => on?,
            };
            let is_exact = on.as_ref().is_none_or(|on| on.is_exact);
            let on = Bounded::posterior(on.map(|on| on.log_evidence), Some(off.log_evidence));
            let on = Range::from(on);
            let ends = [on.low.at_least(rest.low), on.estimate, on.high.at_most(rest.high)];
            return Ok((Range::padded(ends, 0.0), is_exact));
        }
        let is_certain = off.is_none();
        let (on, off) =
            (with(1, solver.work)?.map(|run| run.log_evidence), off.map(|run| run.log_evidence));
        if on.is_none() && is_certain {
            return Err(solver.impossible(evidence));
        }
        Ok((Bounded::posterior(on, off).into(), is_certain))
    }
}

fn finish<T: Real, M: Method<T>>(
    mut bounds: Bounds<T, M>,
    evidence: &[(usize, usize)],
    asked: usize,
) -> surmise::Result<Run<T>> {
    for &(variable, state) in evidence {
        bounds.observe(variable as u32, state as u32)?;
    }
    to_the_end(|budget| bounds.run(budget))?;
    let posterior = |variable| bounds.posterior(variable).ok().map(Range::from);
    Ok(Run {
        log_evidence: bounds.log_evidence()?,
        posteriors: (0..asked as u32).map(posterior).collect(),
        is_exact: bounds.is_exact()?,
        work: bounds.work(),
    })
}

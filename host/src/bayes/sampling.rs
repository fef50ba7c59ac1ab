//! Gibbs sampling of a named network.

use surmise::Real;
use surmise::bayes::NetworkView;
use surmise::bayes::gibbs::{Gibbs, HANDLE_WORDS, sweep_work};

use super::case::{Answer, Case};
use super::network::Network;
use crate::watch::to_the_end;
use crate::{CompileOptions, Compiled, Error, Result, bail};

/// A second or two.
const DEFAULT_WORK: u64 = 500_000_000;
/// Enough for standard errors near 0.001; a small network stops here.
const MOST_DEFAULT_SWEEPS: u64 = 50_000;
/// With no budget given, a run that has not converged is followed by one this many times as long.
const SECOND_TRY: u64 = 8;

/// Estimates for every state of every variable.
#[derive(Clone, Debug)]
pub struct Sampled {
    pub marginals: Vec<Vec<f64>>,
    pub standard_errors: Vec<Vec<f64>>,
    /// The largest split R̂ of any state.
    pub r_hat: f64,
}

/// How long to sample for, in work units, and from which seed.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    pub work: Option<u64>,
    pub seed: u64,
}

/// Answers a case by sampling.
pub fn estimate<T: Real>(network: &Network, case: &Case, effort: Effort) -> Result<Answer> {
    if !case.can_be_sampled() {
        bail!("usage", "--mpe, --joint, --sensors-for and --likelihood need an exact method");
    }
    let sampled = sample::<T>(network, &case.evidence, effort.work, effort.seed)?;
    let asked =
        |rows: &[Vec<f64>]| case.query.iter().map(|&variable| rows[variable].clone()).collect();
    let standard_errors = Some(asked(&sampled.standard_errors));
    Ok(Answer { standard_errors, ..Answer::new(f64::NAN, asked(&sampled.marginals)) })
}

/// Samples for about `work` units, given (variable, state) pairs. Estimates whose standard errors
/// cannot be trusted are refused.
pub fn sample<T: Real>(
    network: &Network,
    evidence: &[(usize, usize)],
    work: Option<u64>,
    seed: u64,
) -> Result<Sampled> {
    let (structure, numbers) = network.parts::<T>()?;
    let view = NetworkView::from_parts(&structure, &numbers)?;
    let ancestors = network.ancestors(evidence.iter().map(|reading| reading.0));
    let per_sweep = sweep_work(&view, |variable| ancestors[variable as usize])?;
    let sweeps =
        work.map_or((DEFAULT_WORK / per_sweep).min(MOST_DEFAULT_SWEEPS), |work| work / per_sweep);
    let attempt = |sweeps| run(view, evidence, sweeps, per_sweep, seed);
    match attempt(sweeps) {
        Err(error) if error.kind() == "no_answer" && work.is_none() => attempt(SECOND_TRY * sweeps),
        outcome => outcome,
    }
}

fn run<T: Real>(
    view: NetworkView<T>,
    evidence: &[(usize, usize)],
    sweeps: u64,
    per_sweep: u64,
    seed: u64,
) -> Result<Sampled> {
    let mut memory = vec![0; Gibbs::memory_words_for(&view)];
    let mut gibbs = Gibbs::new(view, sweeps.try_into().unwrap_or(u32::MAX), seed, &mut memory)?;
    for &(variable, state) in evidence {
        gibbs.observe(variable as u32, state as u32)?;
    }
    match to_the_end(|budget| gibbs.run(budget)) {
        Err(surmise::Error::NotConverged) => return Err(unconverged(&gibbs, sweeps * per_sweep)?),
        Err(surmise::Error::NotFound) => {
            let cause = "sampling found no state that agrees with the evidence, which is probably impossible";
            return Err(Error::new("impossible_evidence", cause));
        }
        outcome => outcome?,
    };
    let gather = |get: &dyn Fn(u32, u32) -> surmise::Result<T>| {
        let row = |variable| {
            (0..gibbs.states(variable)?).map(|state| get(variable, state).map(T::to_f64)).collect()
        };
        (0..view.variables()).map(row).collect::<surmise::Result<_>>()
    };
    Ok(Sampled {
        marginals: gather(&|variable, state| gibbs.probability(variable, state))?,
        standard_errors: gather(&|variable, state| gibbs.standard_error(variable, state))?,
        r_hat: gibbs.r_hat()?.to_f64(),
    })
}

fn unconverged<T: Real>(gibbs: &Gibbs<T>, work: u64) -> Result<Error> {
    let cause = if gibbs.may_be_trapped()? {
        "zeros in the tables may have trapped the chains".to_owned()
    } else {
        format!("the chains disagree (R-hat is {:.3}, above 1.01)", gibbs.r_hat()?.to_f64())
    };
    let cause = format!(
        "sampling has not converged in {work} units of work: {cause}; give `infer` a larger \
         --budget, or an exact method with enough --max-ram and only the --query that you need"
    );
    Ok(Error::new("no_answer", cause))
}

/// The image for `surmise_gibbs` and `surmise_separation`. Its work is that of one sweep.
pub fn compile(network: &Network, options: &CompileOptions) -> Result<Compiled> {
    options.allow_only("Gibbs sampling", &["method"])?;
    let (structure, numbers) = network.parts()?;
    let view = NetworkView::from_parts(&structure, &numbers)?;
    let memory_words = HANDLE_WORDS + Gibbs::memory_words_for(&view);
    let contents =
        network.contents(&structure, &numbers, memory_words, sweep_work(&view, |_| true)?);
    Ok(Compiled::new(contents, options)?.with_fact("method", "gibbs"))
}

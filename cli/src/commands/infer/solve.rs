//! Choosing a method, and answering each case with it.

use std::sync::Once;
use std::time::Instant;

use surmise::Real;
use surmise_host::bayes::{Answer, Case, Exact, Network, Reasoner, sampling};
use surmise_host::input::Table;
use surmise_host::{Error, Result};

use super::{Infer, Method, show};
use crate::context::Context;
use crate::report::Report;

/// One case's answer, and how it was reached.
#[derive(Default)]
pub struct Outcome {
    pub answer: Answer,
    pub method: &'static str,
    /// For a sampled answer, in the order of the query.
    pub standard_errors: Option<Vec<Vec<f64>>>,
    /// Why it is sampled, unless that was asked for.
    pub warning: Option<String>,
    pub seconds: f64,
}

pub fn solve<T: Real>(
    network: &Network,
    table: Option<&Table>,
    flags: &Infer,
    context: &Context,
) -> Result<Report> {
    let start = Instant::now();
    let (exact, method) = match flags.method {
        Method::Polytree => (Exact::Polytree, "polytree"),
        Method::Cutset => (Exact::Cutset, "cutset"),
        Method::Auto | Method::Junction if context.device => (Exact::Compiled, "junction"),
        Method::Auto | Method::Junction | Method::Gibbs | Method::Filter => {
            (Exact::Junction, "junction")
        }
        Method::Bounds => {
            let cause = "--method bounds needs a dense layered network, in CSV";
            return Err(Error::new("unsupported", cause).in_file(&flags.model));
        }
    };
    let reasoner =
        Reasoner::<T>::new(network, exact, flags.max_ram).map_err(|e| e.in_file(&flags.model))?;
    let first_warning = Once::new();
    flags.answer_each((network, table), context, start, |case, start| {
        let exactly = (flags.method != Method::Gibbs).then(|| reasoner.answer(case));
        let outcome = match exactly {
            None => sample::<T>(network, case, flags)?,
            Some(Err(error))
                if flags.method == Method::Auto && error.kind() == "limit" && can_sample(case) =>
            {
                let outcome = sample::<T>(network, case, flags)?;
                let warning =
                    format!("this answer is sampled, not exact, because {}", error.cause());
                first_warning.call_once(|| context.warn(&warning));
                Outcome { warning: Some(warning), ..outcome }
            }
            Some(answer) => Outcome { answer: answer?, method, ..Outcome::default() },
        };
        let outcome = Outcome { seconds: start.elapsed().as_secs_f64(), ..outcome };
        Ok(show::report(network, case, &outcome, context.json))
    })
}

fn can_sample(case: &Case) -> bool {
    !case.mpe && case.joint.is_empty() && case.target.is_none() && case.likelihoods.is_empty()
}

fn sample<T: Real>(network: &Network, case: &Case, flags: &Infer) -> Result<Outcome> {
    if !can_sample(case) {
        let cause = "--mpe, --joint, --sensors-for and --likelihood need an exact method";
        return Err(Error::new("usage", cause));
    }
    let sampled = sampling::sample::<T>(network, &case.evidence, flags.budget, flags.seed)?;
    let asked =
        |rows: &[Vec<f64>]| case.query.iter().map(|&variable| rows[variable].clone()).collect();
    Ok(Outcome {
        // Gibbs sampling does not estimate P(evidence).
        answer: Answer {
            log_evidence: f64::NAN,
            marginals: asked(&sampled.marginals),
            ..Answer::default()
        },
        method: "gibbs",
        standard_errors: Some(asked(&sampled.standard_errors)),
        warning: None,
        seconds: 0.0,
    })
}

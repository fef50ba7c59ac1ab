//! Choosing a method, and answering each case with it.

use std::sync::Once;
use std::time::Instant;

use surmise::Real;
use surmise_host::bayes::sampling::{Effort, estimate};
use surmise_host::bayes::{Case, Exact, IntegerReasoner, Network, Reasoner};
use surmise_host::{Error, Result};

use super::each::Inquiry;
use super::flags::Method;
use super::show::{self, Outcome};
use crate::report::Report;

pub fn solve<T: Real>(network: &Network, inquiry: &Inquiry) -> Result<Report> {
    let (Inquiry { flags, context, diagram, .. }, start) = (*inquiry, Instant::now());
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
    let report = |case: &Case, mut answer, method, start: Instant| {
        diagram.inspect(|diagram| diagram.amend(case, &mut answer));
        let outcome = Outcome { answer, method, seconds: start.elapsed().as_secs_f64() };
        let mut report = show::report(network, case, &outcome, context.json);
        if let Some(diagram) = diagram.filter(|_| flags.query.is_empty()) {
            show::add_undecided(&mut report, diagram, case);
        }
        Ok(report)
    };
    if flags.integer {
        let reasoner = IntegerReasoner::new(network, exact, flags.max_ram)
            .map_err(|e| e.in_file(&flags.model))?;
        return inquiry.answer_each(network, start, |case, start| {
            report(case, reasoner.answer(case)?, method, start)
        });
    }
    let reasoner =
        Reasoner::<T>::new(network, exact, flags.max_ram).map_err(|e| e.in_file(&flags.model))?;
    let (effort, first_warning) = (Effort { work: flags.budget, seed: flags.seed }, Once::new());
    inquiry.answer_each(network, start, |case, start| {
        let answer = match flags.method {
            Method::Gibbs => estimate::<T>(network, case, effort)?,
            Method::Auto => reasoner.answer_or_estimate(case, effort)?,
            _ => reasoner.answer(case)?,
        };
        if let Some(warning) = &answer.warning {
            first_warning.call_once(|| context.warn(warning));
        }
        let method = if answer.standard_errors.is_some() { "gibbs" } else { method };
        report(case, answer, method, start)
    })
}

//! A network's image.

use surmise::bayes::internal::POLYTREE_HANDLE_WORDS;
use surmise::bayes::internal::plan::{
    INTEGER_PLAN_VERSION, PLAN_HANDLE_WORDS, PLAN_VERSION, QUESTION_HANDLE_WORDS, flag,
};
use surmise::bayes::{NetworkView, Polytree};
use surmise::internal::image::Kind;
use surmise::internal::words_for;

use super::dynamic::Dynamic;
use super::integer;
use super::network::Network;
use super::planner::{Question, plan};
use crate::learn::adaptive;
use crate::{CompileOptions, Compiled, Constant, Contents, Result, error};

pub fn compile(network: &Network, options: &CompileOptions) -> Result<Compiled> {
    let method = options.method.as_deref().unwrap_or("auto");
    let names = [&options.observed[..], &options.optional, &options.query].concat();
    if method == "auto"
        && let Some(dynamic) = Dynamic::meant_by(network, &names)
    {
        return dynamic.compile(options);
    }
    match method {
        "filter" => Dynamic::required(network)?.compile(options),
        "adaptive" => adaptive::compile(network, &Question::of_flags(network, options)?, options),
        "auto" | "junction" => junction_tree(network, options, false),
        "cutset" => junction_tree(network, options, true),
        "polytree" => polytree(network, options),
        "gibbs" => super::sampling::compile(network, options),
        other => Err(error!(
            "usage",
            "--method {other} does not apply to a Bayesian network; choose junction, polytree, cutset, gibbs, adaptive or filter"
        )),
    }
}

fn polytree(network: &Network, options: &CompileOptions) -> Result<Compiled> {
    options.allow_only("--method polytree", &["method", "integer"])?;
    let (structure, numbers) = network.require_polytree()?.parts()?;
    let view = NetworkView::from_parts(&structure, &numbers)?;
    let words = POLYTREE_HANDLE_WORDS
        + Polytree::memory_words(&view)?
        + words_for::<u32>(network.value_words());
    let mut contents = network.contents(&structure, &numbers, words, Polytree::work(&view)?);
    let words = Polytree::<f32>::likelihood_words(network.total_states());
    let likelihood_words = Constant::number("likelihood_words", words);
    if !options.integer {
        contents.constants.extend([adaptive::counts_words(network), likelihood_words]);
        return Ok(Compiled::new(contents, options)?.with_fact("method", "polytree"));
    }
    contents.constants.push(likelihood_words);
    let numbers = &integer::polytree_numbers(network)?;
    let compiled =
        Compiled::new(Contents { kind: Kind::IntegerNetwork, numbers, ..contents }, options)?;
    Ok(compiled
        .with_fact("method", "polytree")
        .with_fact("error_bound", integer::polytree_error(network)))
}

fn junction_tree(
    network: &Network,
    options: &CompileOptions,
    cuts_loops: bool,
) -> Result<Compiled> {
    let flags = ["method", "observed", "optional", "query", "mpe", "integer", "incremental"];
    match cuts_loops {
        true => options.allow_only("--method cutset", &flags[..6])?,
        false => options.allow_only("a Bayesian network", &flags)?,
    }
    let plan =
        plan::<f32>(network, &Question { cuts_loops, ..Question::of_flags(network, options)? })?;
    let tree_words = plan.header.memory_words::<f32>();
    let words = PLAN_HANDLE_WORDS + tree_words;
    let plain = network.contents(&plan.structure, &plan.numbers, words, plan.worst_work);
    let (kind, version) = match options.integer {
        true => (Kind::IntegerPlan, INTEGER_PLAN_VERSION),
        false => (Kind::JunctionPlan, PLAN_VERSION),
    };
    let mut contents = Contents { kind, version, ..plain };
    let question_words = QUESTION_HANDLE_WORDS + tree_words;
    let extras = [
        // C has no arrays of no items.
        ("likelihood_words", plan.header.likelihood_words::<f32>().max(1)),
        ("sensors_words", question_words + plan.header.sensor_words::<f32>()),
        ("mpe_words", question_words + plan.header.journal_words()),
    ];
    let explains = plan.header.flags & flag::EXPLAINS != 0;
    let extras = extras.into_iter().take(if explains { 3 } else { 2 });
    contents.constants.extend(extras.map(|(name, words)| Constant::number(name, words)));

    let mut compiled = Compiled::new(contents, options)?
        .with_fact("usual_work", plan.work)
        .with_fact("method", if cuts_loops { "cutset" } else { "junction" });
    if let Some(bound) = plan.error_bound {
        compiled = compiled.with_fact("error_bound", bound);
    }
    if plan.cutset.is_empty() {
        return Ok(compiled);
    }
    let cutset: Vec<_> =
        plan.cutset.iter().map(|&variable| network.names()[variable].as_str()).collect();
    let compiled = compiled.with_fact("cutset", cutset);
    Ok(if cuts_loops { compiled } else { compiled.with_fact("slowdown", plan.slowdown) })
}

//! The image of a network that goes on learning on the device.
//!
//! Its plan must suit any tables that counting can reach, so it is made for a stand-in with no
//! zeros and with the floor of learned probabilities in every table. Every entry of the stand-in is
//! different, which shows where the plan keeps each one. An entry that starts below the floor has none.

use rustc_hash::FxHashMap;
use surmise::Random;
use surmise::bayes::adapt::internal::{HANDLE_WORDS, SMALLEST};
use surmise::bayes::adapt::{Counts, MISSING};
use surmise::bayes::internal::plan::{PLAN_HANDLE_WORDS, PLAN_VERSION};
use surmise::internal::image::{Kind, tag};

use crate::bayes::{Gate, Network, Question, Variable, plan};
use crate::{CompileOptions, Compiled, Constant, Contents, Result, error};

/// The constant that sizes `surmise_counts_init`'s memory.
pub fn counts_words(network: &Network) -> Constant {
    let entries = network.variables().iter().map(|variable| variable.numbers.len()).sum();
    Constant::number("counts_words", HANDLE_WORDS + Counts::memory_words(entries))
}

fn with_tables(
    network: &Network,
    mut table: impl FnMut(usize) -> Result<Vec<f64>>,
) -> Result<Network> {
    let rebuilt = |(index, variable): (usize, &Variable)| {
        Ok(Variable { gate: Gate::Table, numbers: table(index)?, ..variable.clone() })
    };
    let variables = network.variables().iter().enumerate().map(rebuilt);
    Network::new(network.name(), variables.collect::<Result<_>>()?)
}

fn stand_in(network: &Network) -> Result<Network> {
    let mut random = Random::new(0);
    let mut draw = || 1.0 + random.uniform::<f64>() + random.uniform::<f64>() * f64::from(SMALLEST);
    with_tables(network, |variable| {
        let mut table: Vec<_> =
            network.variables()[variable].numbers.iter().map(|_| draw()).collect();
        if network.states(variable) > 1 {
            table[0] *= 0.5 * f64::from(SMALLEST);
        }
        table.chunks_mut(network.states(variable)).for_each(super::fit::normalise);
        Ok(table)
    })
}

pub fn compile(
    network: &Network,
    question: &Question,
    options: &CompileOptions,
) -> Result<Compiled> {
    let flags = ["method", "observed", "optional", "query", "incremental"];
    options.allow_only("--method adaptive", &flags)?;
    network.parts::<f64>()?;
    let network = &with_tables(network, |variable| network.table(variable))?;
    let (structure, parameters) = network.parts::<f32>()?;
    let needs_exponents = parameters.iter().any(|&p| p > 0.0 && p < SMALLEST);

    let stand_in = stand_in(network)?;
    let question =
        Question { max_bytes: None, keeps_tables: true, needs_exponents, ..question.clone() };
    let plan = plan::<f64>(&stand_in, &question)?;
    let marks = stand_in.variables().iter().flat_map(|variable| &variable.numbers);
    let places: FxHashMap<_, _> = marks.map(|mark| mark.to_bits()).zip(0..).collect();
    let source = |&number: &f64| match places.get(&number.to_bits()) {
        _ if number == 0.0 || number == 1.0 => Ok(MISSING),
        Some(&place) => Ok(place),
        None => Err(error!("unsupported", "this network's plan cannot adapt")),
    };
    let sources: Vec<u32> = plan.numbers.iter().map(source).collect::<Result<_>>()?;
    let number = |(&source, &constant): (&u32, &f64)| {
        parameters.get(source as usize).map_or(constant as f32, |&p| p)
    };
    let numbers: Vec<_> = sources.iter().zip(&plan.numbers).map(number).collect();

    let words = PLAN_HANDLE_WORDS + plan.header.memory_words::<f32>();
    let plain = network.contents(&plan.structure, &numbers, words, plan.worst_work);
    let mut contents = Contents { kind: Kind::JunctionPlan, version: PLAN_VERSION, ..plain };
    let parameters = parameters.iter().map(|p| p.to_bits()).collect();
    contents.extras.extend([
        (tag::NETWORK, structure),
        (tag::PARAMETERS, parameters),
        (tag::SOURCES, sources),
    ]);
    contents.constants.push(counts_words(network));
    Ok(Compiled::new(contents, options)?.with_fact("method", "adaptive"))
}

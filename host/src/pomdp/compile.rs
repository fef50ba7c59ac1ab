//! A POMDP's image: the model with the vectors that fit, or a controller alone.

use surmise::internal::image::Kind;
use surmise::pomdp::Belief;
use surmise::pomdp::internal::{CONTROLLER_VERSION, CONTROLLER_WORDS, HANDLE_WORDS, VERSION};

use super::model::halves;
use super::search::{MOST_NODES, check_nodes};
use super::simulate::episode_steps;
use super::{
    Controller, DEFAULT_NODES, DEFAULT_SECONDS, DEFAULT_TOLERANCE, Limit, Node, Pomdp, Vector,
};
use super::{keep_best, point_based, search_controller, simulate};
use crate::input::unknown_name;
use crate::{CompileOptions, Compiled, Constant, Contents, Error, Result};

const METHODS: [&str; 5] = ["auto", "point", "qmdp", "controller", "belief"];
/// A policy's value is simulated for about this many work units, within a range of episodes.
const SIMULATED_WORK: usize = 1_000_000_000;

pub fn compile(model: &Pomdp, options: &CompileOptions) -> Result<Compiled> {
    options.allow_only("a POMDP", &["method", "discount", "time-limit", "nodes"])?;
    let discount = crate::mdp::check_discount(options.discount.unwrap_or(model.discount))?;
    let model = &Pomdp { discount, ..model.clone() };
    let mut limit = Limit::seconds(options.time_limit.unwrap_or(DEFAULT_SECONDS))?;
    match (options.method.as_deref().unwrap_or("auto"), options.nodes) {
        ("controller", _) | ("auto", Some(_)) => with_controller(model, options, &mut limit),
        ("point" | "qmdp" | "belief", Some(_)) => {
            Err(Error::new("usage", "--nodes applies only to --method controller"))
        }
        ("auto" | "point", None) => with_vectors(model, options, &mut limit),
        ("qmdp", None) => simulated(model, &model.qmdp()?, options),
        ("belief", None) => belief_image(model, &[], options),
        (other, _) => {
            let cause = unknown_name("method", other, &METHODS).cause().to_owned();
            Err(Error::new("usage", format!("{cause}; a POMDP has {}", METHODS.join(", "))))
        }
    }
}

fn with_vectors(model: &Pomdp, options: &CompileOptions, limit: &mut Limit) -> Result<Compiled> {
    // A limit that not even one vector fits is refused before any solving.
    let blank = [Vector { action: 0, values: vec![0.0; model.states.len()] }];
    let least = belief_image(model, &blank, options).map_err(|error| {
        let hint =
            if options.max_flash.is_some() { "; --method controller needs no model" } else { "" };
        Error::new("limit", format!("{}{hint}", error.cause()))
    })?;
    let bytes_each = size_of::<f32>() * (1 + model.states.len());
    let room =
        options.max_flash.map_or(usize::MAX, |most| 1 + (most - least.image_bytes()) / bytes_each);
    let solved = point_based(model, DEFAULT_TOLERANCE, 0, limit)?;
    let (lower, upper) = (model.as_written(solved.lower), model.as_written(solved.upper));
    let compiled = if solved.vectors.len() <= room {
        simulated(model, &solved.vectors, options)?
    } else {
        let whole = simulate(model, &solved.vectors, episodes(model, &solved.vectors), 0)?;
        simulated(model, &keep_best(model, &solved.vectors, room)?, options)?
            .with_fact("full_vectors", solved.vectors.len())
            .with_fact("full_value", model.as_written(whole.mean))
    };
    Ok(compiled.with_fact("lower", lower.min(upper)).with_fact("upper", lower.max(upper)))
}

fn episodes(model: &Pomdp, vectors: &[Vector]) -> usize {
    let step = model.action_work() + model.states.len() * (8 + vectors.len() / 8) + 200;
    (SIMULATED_WORK / (step * episode_steps(model.discount, 1e-4))).clamp(200, 4_000)
}

fn simulated(model: &Pomdp, vectors: &[Vector], options: &CompileOptions) -> Result<Compiled> {
    let compiled = belief_image(model, vectors, options)?.with_fact("vectors", vectors.len());
    let value = simulate(model, vectors, episodes(model, vectors), 0)?;
    let compiled = compiled.with_fact("value", model.as_written(value.mean));
    Ok(compiled.with_fact("standard_error", value.standard_error))
}

/// The model, with vectors that are already chosen.
pub fn belief_image(
    model: &Pomdp,
    vectors: &[Vector],
    options: &CompileOptions,
) -> Result<Compiled> {
    let (structure, numbers) = &model.parts::<f32>(vectors)?;
    let states = model.states.len();
    let transitions = model.transitions.chunks(states).map(|rows| rows.iter().map(Vec::len).sum());
    let contents = Contents {
        kind: Kind::Pomdp,
        version: VERSION,
        structure,
        numbers,
        extras: Vec::new(),
        names: vec![&model.states, &model.actions, &model.observations],
        constants: vec![
            Constant::list("state", &model.states),
            Constant::list("action", &model.actions),
            Constant::list("observation", &model.observations),
        ],
        memory_words: HANDLE_WORDS + Belief::<f32>::memory_words(states),
        work: (transitions.max().unwrap_or(0) + (4 + vectors.len()) * states) as u64,
    };
    Compiled::new(contents, options)
}

fn with_controller(model: &Pomdp, options: &CompileOptions, limit: &mut Limit) -> Result<Compiled> {
    let names = (&model.actions[..], &model.observations[..]);
    let blank =
        Controller { start: 0, nodes: vec![Node { action: 0, next: vec![0; names.1.len()] }] };
    let least = controller_image(&blank, names, options)?.image_bytes();
    let bytes_each = size_of::<u16>() * (1 + names.1.len());
    // The table is padded to a whole word.
    let room =
        options.max_flash.map(|most| (1 + (most - least) / 4 * 4 / bytes_each).min(MOST_NODES));
    let nodes = options.nodes.or(room).unwrap_or(DEFAULT_NODES).min(room.unwrap_or(usize::MAX));
    check_nodes(nodes)?;
    let solved = point_based(model, DEFAULT_TOLERANCE, 0, &mut limit.part(0.5))?;
    let controller = search_controller(model, &solved, nodes, 0, limit)?;
    let (lower, upper) = (model.as_written(solved.lower), model.as_written(solved.upper));
    Ok(controller_image(&controller, names, options)?
        .with_fact("value", model.as_written(controller.value(model)?))
        .with_fact("lower", lower.min(upper))
        .with_fact("upper", lower.max(upper)))
}

pub(super) fn controller_image(
    controller: &Controller,
    (actions, observations): (&[String], &[String]),
    options: &CompileOptions,
) -> Result<Compiled> {
    if controller.nodes.len().max(actions.len()) > MOST_NODES {
        return Err(Error::new(
            "limit",
            format!("a controller may have {MOST_NODES} nodes and actions"),
        ));
    }
    let sizes = [controller.nodes.len(), actions.len(), observations.len(), controller.start];
    let table =
        controller.nodes.iter().flat_map(|node| [&node.action].into_iter().chain(&node.next));
    let contents = Contents {
        kind: Kind::Controller,
        version: CONTROLLER_VERSION,
        structure: &[sizes.map(|size| size as u32).to_vec(), halves(table.copied())].concat(),
        numbers: &[],
        extras: Vec::new(),
        names: vec![&[], actions, observations],
        constants: vec![
            Constant::list("action", actions),
            Constant::list("observation", observations),
        ],
        memory_words: CONTROLLER_WORDS,
        work: 1,
    };
    Ok(Compiled::new(contents, options)?.with_fact("nodes", controller.nodes.len()))
}

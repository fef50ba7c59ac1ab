//! A layered network's image.

use surmise::bounds::internal::{
    DEFAULT_WORK_LIMIT, HANDLE_WORDS, VERSION, deviation_work, sigmoid_work,
};
use surmise::bounds::{LargeDeviation, Link, NoisyOr, Sigmoid};
use surmise::internal::image::Kind;
use surmise::{Real, Word};

use super::Layered;
use crate::{CompileOptions, Compiled, Constant, Contents, ModelKind, Result, bail, error};

/// The positive findings that the default memory treats exactly, however rare the evidence.
const DEFAULT_EXACT: usize = 8;
/// Tables for more would take too long to fill.
const MOST_EXACT: usize = 26;
const OTHERWISE: &str = "--method bounds makes a small image, whose intervals may be wide";

/// The object that bounds a network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    NoisyOr,
    Sigmoid,
    LargeDeviation,
}

impl Layered {
    pub(super) fn engine(&self) -> Engine {
        match self.link {
            _ if self.layers() > 2 => Engine::LargeDeviation,
            Link::Sigmoid => Engine::Sigmoid,
            _ => Engine::NoisyOr,
        }
    }

    /// The memory for bounds, without the C handle. Noisy-OR puts all of `max_bytes` to use.
    pub(super) fn memory_words<T: Real>(&self, max_bytes: Option<usize>) -> usize {
        let (variables, causes) = (self.network.variables().len(), self.causes());
        let effects = variables - causes;
        let noisy_or = |positives, exact: usize| {
            NoisyOr::<T>::memory_words(causes, effects, positives, exact.min(effects))
        };
        // Every image also serves large deviations, if it has the memory.
        let deviation = LargeDeviation::<T>::memory_words(variables);
        match (self.engine(), max_bytes) {
            (Engine::LargeDeviation, _) => deviation,
            (Engine::Sigmoid, None) => Sigmoid::<T>::memory_words(causes, effects).max(deviation),
            (Engine::Sigmoid, Some(_)) => Sigmoid::<T>::memory_words(causes, effects),
            (Engine::NoisyOr, None) => noisy_or(effects, DEFAULT_EXACT),
            (Engine::NoisyOr, Some(bytes)) => {
                let words = (bytes / size_of::<Word>()).saturating_sub(HANDLE_WORDS);
                let most = noisy_or(effects, effects.min(MOST_EXACT)).saturating_mul(4);
                words.clamp(noisy_or(effects.min(1), 0), most)
            }
        }
    }
}

pub fn compile(model: &Layered, options: &CompileOptions) -> Result<Compiled> {
    match options.method.as_deref().unwrap_or("auto") {
        "auto" if options.mpe || options.integer || options.standalone || !model.suits_bounds() => {
            return model.network.compile(options).map_err(|error| match error.kind() {
                "limit" => error!("limit", "{}; {OTHERWISE}", error.cause()),
                _ => error,
            });
        }
        "auto" | "bounds" => options.allow_only("bounds on a layered network", &["method"])?,
        "junction" | "polytree" | "cutset" | "gibbs" => return model.network.compile(options),
        other => {
            bail!(
                "usage",
                "--method {other} does not apply to a layered network; choose bounds, junction, polytree, cutset or gibbs"
            );
        }
    }
    let (structure, numbers) = model.parts()?;
    let (variables, causes) = (model.network.variables().len(), model.causes());
    let (effects, arcs, words) =
        (variables - causes, numbers.len() - variables, model.memory_words::<f32>(options.max_ram));
    let (object, work) = match model.engine() {
        Engine::NoisyOr => ("surmise_noisy_or", DEFAULT_WORK_LIMIT),
        Engine::Sigmoid => ("surmise_sigmoid", sigmoid_work(causes, effects, arcs)),
        Engine::LargeDeviation => ("surmise_deviation", deviation_work(variables, arcs)),
    };
    let plain = model.network.contents(&structure, &numbers, HANDLE_WORDS + words, work);
    let mut contents = Contents { kind: Kind::Layered, version: VERSION, ..plain };
    contents.constants.push(Constant::number("causes", causes));
    let finish = |contents| {
        let compiled = Compiled::new(contents, options)?;
        Ok(compiled.with_fact("method", "bounds").with_fact("object", object))
    };
    if model.engine() != Engine::NoisyOr {
        return finish(contents);
    }
    let fits =
        |positives, exact| NoisyOr::<f32>::memory_words(causes, effects, positives, exact) <= words;
    let most_positives = (1..=effects).take_while(|&count| fits(count, 0)).count();
    let most_exact = (1..=effects.min(MOST_EXACT)).take_while(|&count| fits(count, count)).count();
    contents.constants.push(Constant::number("most_positives", most_positives));
    Ok(finish(contents)?
        .with_fact("most_positives", most_positives)
        .with_fact("exact_positives", most_exact))
}

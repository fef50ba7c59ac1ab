//! Random sequences of C calls, which keep to the header's one rule: each pointer is null, or
//! valid for its size. Images and snapshots can be damaged on the way, with the CRC repaired.

#![allow(unsafe_code)]

mod arguments;
mod callbacks;
mod dice;
mod header;

use std::cell::RefCell;
use std::sync::LazyLock;

use surmise::Error;
use surmise::internal::image::LENGTH_WORD;

use self::arguments::Caller;
use self::header::{FUNCTIONS, Function};
use crate::stored;

const CALLS: usize = 60;
/// The word of a snapshot that has its kind and version, and the first of its shape.
const KIND_WORD: usize = 1;
const SHAPE_WORD: usize = 5;

type Functions = Vec<&'static Function>;

static IMAGES: LazyLock<Vec<Vec<u32>>> = LazyLock::new(|| stored::words("images"));
static SNAPSHOTS: LazyLock<Vec<Vec<u32>>> = LazyLock::new(|| stored::words("snapshots"));

static CONSTRUCTORS: LazyLock<Functions> = LazyLock::new(|| constructors(|_| true));
/// The constructors that take an image of their own kind.
static IMAGE_READERS: LazyLock<Functions> = LazyLock::new(|| {
    constructors(|function| takes_image(function) && function.makes != Some("surmise_image_check"))
});
/// The functions that take an image and make no object, such as those for names and readings.
static IMAGE_QUESTIONS: LazyLock<Functions> =
    LazyLock::new(|| FUNCTIONS.iter().filter(|f| takes_image(f) && f.makes.is_none()).collect());
static STORES: LazyLock<Functions> =
    LazyLock::new(|| constructors(|function| function.makes == Some("surmise_store")));
/// The constructors of objects that have snapshots.
static LEARNERS: LazyLock<Functions> =
    LazyLock::new(|| constructors(|function| method(function.makes.unwrap(), "_save").is_some()));

thread_local! {
    /// For each function, whether it has returned OK.
    static SUCCESSES: RefCell<Vec<bool>> = RefCell::new(vec![false; FUNCTIONS.len()]);
}

fn constructors(accept: fn(&Function) -> bool) -> Functions {
    FUNCTIONS.iter().filter(|function| function.makes.is_some() && accept(function)).collect()
}

fn takes_image(function: &Function) -> bool {
    function.parameters.first().is_some_and(|first| first.name == "image")
}

fn method(kind: &str, suffix: &str) -> Option<&'static Function> {
    FUNCTIONS.iter().find(|function| function.name.strip_suffix(suffix) == Some(kind))
}

/// How many functions have returned OK on this thread, and the names of those that have not.
pub fn successes() -> (usize, Vec<&'static str>) {
    let missed: Vec<_> = SUCCESSES.with_borrow(|seen| {
        FUNCTIONS.iter().filter(|function| !seen[function.number]).map(|f| f.name).collect()
    });
    (FUNCTIONS.len() - missed.len(), missed)
}

/// Whether an error may come after work has begun, and is not the refusal of an argument.
fn may_write(function: &Function, error: Error) -> bool {
    match (function.makes, error) {
        // A handle that was in the memory is then dead.
        (Some(_), _) => matches!(error, Error::CallbackFailed | Error::NotPolytree),
        // An agent that is behind spends its tick on planning.
        (None, Error::NotReady)
            if function.name.trim_end_matches("_or_defer").ends_with("_act") =>
        {
            true
        }
        (None, Error::ImpossibleEvidence) => true,
        // A store works in its own buffer.
        _ => function.parameters.iter().any(|p| p.name == "budget" || p.name == "store"),
    }
}

impl Caller<'_> {
    fn call(&mut self, function: &Function) -> Result<(), Error> {
        let older_memories = self.memories.len();
        let words = self.arguments(function).ok_or(Error::NotReady)?;
        let before = self.checks_refusals.then(|| self.memories[..older_memories].to_vec());
        let status = (function.call)(&words);
        let error = Error::from_code(status);
        assert!(matches!(status, 0 | 1) || error.is_some(), "{} gave {status}", function.name);
        assert!(self.guards_are_whole(), "{} left its memory", function.name);
        if let Some(error) = error {
            let is_unchanged = |before: &[Vec<u64>]| {
                self.memories[..older_memories] == *before && self.are_unused(older_memories)
            };
            let is_harmless =
                may_write(function, error) || before.as_deref().is_none_or(is_unchanged);
            assert!(is_harmless, "{} wrote to memory, and gave {error:?}", function.name);
            // Nothing lives in what a refused call was given, and later calls need not watch it.
            self.memories.truncate(older_memories);
            return Err(error);
        }
        if status == 0 {
            SUCCESSES.with_borrow_mut(|seen| seen[function.number] = true);
            self.keep_outputs(function, &words);
        }
        Ok(())
    }

    /// Tries these in turn until one works.
    fn construct(&mut self, constructors: &[&Function]) {
        self.dice.begin_step();
        let first = self.dice.below(constructors.len());
        for constructor in constructors.iter().cycle().skip(first).take(constructors.len()) {
            for _ in 0..4 {
                match self.call(constructor) {
                    Ok(()) => return,
                    // Other arguments would not help.
                    Err(Error::WrongKind) => break,
                    Err(_) => {}
                }
            }
        }
    }

    /// Calls what the live handles allow.
    fn exercise(&mut self) {
        let (mut useful, mut handles) = (Vec::new(), 0);
        for _ in 0..CALLS {
            if handles != self.handles.len() {
                handles = self.handles.len();
                let is_useful = |f: &&Function| {
                    !f.handles.is_empty() && f.handles.iter().all(|kind| self.has(kind))
                };
                useful = FUNCTIONS.iter().filter(is_useful).collect();
            }
            self.dice.begin_step();
            let function = match useful.is_empty() || self.dice.below(12) == 0 {
                true => &FUNCTIONS[self.dice.below(FUNCTIONS.len())],
                false => self.dice.pick(&useful),
            };
            _ = self.call(function);
        }
    }
}

pub fn calls(input: &[u8]) {
    let mut caller = Caller::new(&IMAGES, input, false);
    caller.checks_refusals = caller.dice.below(3) == 0;
    caller.construct(&CONSTRUCTORS);
    caller.exercise();
}

/// Makes each object in turn, from the first stored image that suits it, and makes some calls on it.
pub fn every_object(round: u8) {
    for (index, constructor) in CONSTRUCTORS.iter().filter(|f| f.handles.is_empty()).enumerate() {
        // The newest images go first, since a constructor that takes one may take an older kind too.
        let images = IMAGES.chunks(1).flat_map(|image| [image; 4]).cycle();
        for (attempt, image) in (0..=u8::MAX).zip(images) {
            let input = [round, index as u8, attempt, 0];
            let mut caller = Caller::new(image, &input, false);
            if caller.call(constructor).is_ok() {
                caller.exercise();
                break;
            }
        }
    }
}

pub fn images(input: &[u8]) {
    let mut caller = Caller::new(&IMAGES, input, true);
    caller.checks_refusals = true;
    for _ in 0..6 {
        caller.dice.begin_step();
        let question = caller.dice.pick(&IMAGE_QUESTIONS);
        _ = caller.call(question);
    }
    caller.construct(&IMAGE_READERS);
    caller.checks_refusals = false;
    caller.exercise();
}

/// Saves an object, and loads a damaged snapshot: its own, or a stored one of its kind, which may
/// be in a layout that is no longer written.
pub fn snapshots(input: &[u8]) {
    let mut caller = Caller::new(&IMAGES, input, false);
    let stored = &SNAPSHOTS[caller.dice.below(SNAPSHOTS.len())];
    if caller.dice.below(3) == 0 {
        caller.shape =
            stored[SHAPE_WORD..].first_chunk().map(|shape| shape.map(|size| size.min(8)));
    }
    caller.construct(&LEARNERS);
    let Some(kind) = caller.handles.first().map(|handle| handle.0) else { return };
    caller.exercise();
    caller.construct(&STORES);
    let [save, load] = ["_save", "_load"].map(|suffix| method(kind, suffix).unwrap());
    (0..200).take_while(|_| callbacks::is_unfinished()).for_each(|_| _ = caller.call(save));
    callbacks::with_slots(|slot| {
        if caller.shape.is_some() && slot[KIND_WORD] as u16 == stored[KIND_WORD] as u16 {
            slot[..stored.len()].copy_from_slice(stored);
        }
        let length = slot.len().min(slot[LENGTH_WORD] as usize);
        caller.dice.damage(&mut slot[..length]);
    });
    _ = caller.call(load);
    caller.exercise();
}

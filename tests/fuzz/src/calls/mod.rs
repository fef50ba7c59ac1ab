//! Random sequences of C calls, which keep to the header's one rule: each pointer is null, or
//! valid for its size. Images and snapshots can be damaged on the way, with the CRC repaired.

#![allow(unsafe_code)]

mod arguments;
mod callbacks;
mod header;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs;
use std::sync::{LazyLock, OnceLock};

use surmise::internal::image::checksum;
use surmise::{Error, Random};
use surmise_testing::{read_image, repository};

use self::arguments::Caller;
use self::header::{FUNCTIONS, Function};

const CALLS: usize = 60;

/// The functions that take handles, with their types.
static METHODS: LazyLock<Vec<(&Function, Vec<&str>)>> = LazyLock::new(|| {
    let all = FUNCTIONS.iter().map(|function| (function, Vec::from_iter(function.handles())));
    all.filter(|(_, kinds)| !kinds.is_empty()).collect()
});

thread_local! {
    static SUCCESSES: RefCell<BTreeSet<&'static str>> = const { RefCell::new(BTreeSet::new()) };
}

/// How many functions have returned OK on this thread, and the names of those that have not.
pub fn successes() -> (usize, Vec<&'static str>) {
    SUCCESSES.with_borrow(|seen| {
        (seen.len(), FUNCTIONS.iter().map(|f| f.name).filter(|name| !seen.contains(name)).collect())
    })
}

/// Choices come from the input while it lasts, and then from a generator that it seeded.
struct Dice<'a> {
    input: &'a [u8],
    random: Random,
}

impl<'a> Dice<'a> {
    fn new(input: &'a [u8]) -> Self {
        let seed = input.iter().take(8).fold(0, |seed, &byte| seed << 8 | u64::from(byte));
        Self { input: input.get(8..).unwrap_or_default(), random: Random::new(seed) }
    }

    fn below(&mut self, count: usize) -> usize {
        let noise = self.random.bits() as usize;
        (noise + self.input.split_off_first().map_or(0, |&byte| usize::from(byte))) % count
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Changes a few words, and repairs the CRC in the last.
    fn damage(&mut self, words: &mut [u32]) {
        let Some((crc, body)) = words.split_last_mut().filter(|parts| !parts.1.is_empty()) else {
            return;
        };
        for _ in 0..=self.below(3) {
            // Sizes come first, and matter most.
            let reach = self.pick(&[24, 200, usize::MAX]).min(body.len());
            let (place, other) = (self.below(reach), body[self.below(body.len())]);
            let (word, bit) = (body[place], 1 << self.below(32));
            let edits = [
                0,
                1,
                !0,
                bit,
                word ^ bit,
                word.wrapping_add(bit),
                word.wrapping_sub(1),
                word.wrapping_add(1),
                other,
            ];
            body[place] = self.pick(&edits);
        }
        *crc = checksum(body);
    }
}

fn images_in(folder: &str) -> Vec<Vec<u32>> {
    let files = fs::read_dir(repository(folder)).unwrap();
    let paths: BTreeSet<_> = files.map(|file| file.unwrap().path()).collect();
    paths.iter().map(read_image).collect()
}

/// The kinds of image that no release has yet.
static NEWER_IMAGES: LazyLock<Vec<Vec<u32>>> = LazyLock::new(|| images_in("tests/fuzz/images"));

/// One image of each kind.
fn stored_images() -> &'static [Vec<u32>] {
    static IMAGES: OnceLock<Vec<Vec<u32>>> = OnceLock::new();
    IMAGES
        .get_or_init(|| [images_in("ffi-tests/releases/0.1/images"), NEWER_IMAGES.clone()].concat())
}

/// Whether an error may come after work has begun, and is not the refusal of an argument.
fn may_write(function: &Function, error: Error) -> bool {
    match (function.makes(), error) {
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
        _ => function.parameters.iter().any(|p| p.1 == "budget" || p.1 == "store"),
    }
}

impl Caller<'_> {
    /// Says whether the call succeeded.
    fn call(&mut self, function: &'static Function) -> bool {
        let Some(words) = self.arguments(function) else { return false };
        let before = self.checks_refusals.then(|| self.memories.clone());
        let status = (function.call)(&words);
        assert!(
            matches!(status, 0 | 1) || Error::from_code(status).is_some(),
            "{} gave {status}",
            function.name
        );
        assert!(self.guards_are_whole(), "{} left its memory", function.name);
        if let (Some(before), Some(error)) = (before, Error::from_code(status)) {
            let is_harmless = before == self.memories || may_write(function, error);
            assert!(is_harmless, "{} wrote to memory, and gave {error:?}", function.name);
        }
        if status == 0 {
            SUCCESSES.with_borrow_mut(|seen| seen.insert(function.name));
            self.keep_outputs(function, &words);
        }
        status >= 0
    }

    /// Tries the constructors that `accept` allows until one works.
    fn construct(&mut self, accept: impl Fn(&Function) -> bool) {
        let constructors: Vec<_> =
            FUNCTIONS.iter().filter(|f| f.makes().is_some() && accept(f)).collect();
        let first = self.dice.below(constructors.len());
        let tries = constructors.iter().cycle().skip(first).take(constructors.len());
        for &constructor in tries {
            if (0..3).any(|_| self.call(constructor)) {
                return;
            }
        }
    }

    /// Calls what the live handles allow.
    fn exercise(&mut self) {
        let (mut useful, mut handles) = (Vec::new(), 0);
        for _ in 0..CALLS {
            if handles != self.handles.len() {
                handles = self.handles.len();
                let allowed = METHODS.iter().filter(|(_, kinds)| kinds.iter().all(|k| self.has(k)));
                useful = allowed.map(|method| method.0).collect();
            }
            let function = match useful.is_empty() || self.dice.below(12) == 0 {
                true => &FUNCTIONS[self.dice.below(FUNCTIONS.len())],
                false => self.dice.pick(&useful),
            };
            self.call(function);
        }
    }
}

pub fn calls(input: &[u8]) {
    let mut caller = Caller::new(input, false);
    caller.checks_refusals = caller.dice.below(3) == 0;
    caller.construct(|_| true);
    caller.exercise();
}

/// Makes each object in turn, from the first stored image that suits it, and makes some calls on it.
pub fn every_object(round: u8) {
    let constructors = FUNCTIONS.iter().filter(|f| f.makes().is_some() && f.handles().count() == 0);
    for (index, constructor) in constructors.enumerate() {
        for attempt in 0..=u8::MAX {
            let input = [round, index as u8, attempt];
            // Newer kinds go first, since a constructor that takes one may take an older kind too.
            let images = if attempt < 32 { &NEWER_IMAGES } else { stored_images() };
            let mut caller = Caller::with_one_of(images, &input, false);
            if caller.call(constructor) {
                caller.exercise();
                break;
            }
        }
    }
}

pub fn images(input: &[u8]) {
    let mut caller = Caller::new(input, true);
    caller.checks_refusals = true;
    caller.construct(|function| function.parameters[0].1 == "image");
    caller.checks_refusals = false;
    caller.exercise();
}

pub fn snapshots(input: &[u8]) {
    let named = |name: String| FUNCTIONS.iter().find(|function| function.name == name);
    let mut caller = Caller::new(input, false);
    let can_save =
        |f: &Function| f.makes().and_then(|kind| named(format!("{kind}_save"))).is_some();
    caller.construct(can_save);
    let Some(kind) = caller.handles.first().map(|handle| handle.0) else { return };
    caller.exercise();
    caller.construct(|function| function.name == "surmise_store_init");
    let [Some(save), Some(load)] = ["save", "load"].map(|verb| named(format!("{kind}_{verb}")))
    else {
        return;
    };
    (0..200).take_while(|_| callbacks::is_unfinished()).for_each(|_| _ = caller.call(save));
    callbacks::with_slots(|slot| {
        let length = slot.get(2).map_or(0, |&length| length as usize).min(slot.len());
        caller.dice.damage(&mut slot[..length]);
    });
    caller.call(load);
    caller.exercise();
}

//! Arguments that are mostly sensible, and sometimes not.

use super::callbacks;
use super::dice::Dice;
use super::header::{Fields, Function, Parameter};

/// The items in an array whose length no parameter gives. It outlasts any size that is drawn.
const ROOMY: usize = 2048;
/// The names of the pointers with no length that are to one item, and not to an array.
const SINGLE: [&str; 10] = [
    "out",
    "out_q16",
    "count",
    "length",
    "label",
    "variable",
    "separated",
    "probability",
    "log_likelihood",
    "image_bytes",
];
/// The most memory that an object is given.
const MEMORY_WORDS: usize = 1 << 13;
/// The word of an image that has the memory it needs.
const NEEDS_WORD: usize = 3;
const LARGE_BUDGET: u32 = if WATCHES_READS { 1500 } else { 20_000 };
const ALREADY_CHECKED: usize = 1 << (usize::BITS - 1);
const FILLING: u64 = 0xa5a5_a5a5_a5a5_a5a5;
/// Whether a tool reports any read of memory that has not been written.
const WATCHES_READS: bool = cfg!(any(feature = "unwritten", miri));
/// Where no tool watches a memory, so many words after it must stay as they were.
const GUARD_WORDS: usize = if cfg!(feature = "libfuzzer") || WATCHES_READS { 0 } else { 16 };

/// A C program: its choices, its buffers and its handles.
pub struct Caller<'a> {
    pub dice: Dice<'a>,
    pub handles: Vec<(&'static str, u64)>,
    image: (u64, usize),
    is_damaged: bool,
    /// Each has its exact size, so that a sanitiser sees any overrun.
    buffers: Vec<Vec<u32>>,
    /// Those that may hold pointers or sizes.
    wide_buffers: Vec<Vec<u64>>,
    pub memories: Vec<Vec<u64>>,
    /// Whether to compare the memories before and after each call that is refused.
    pub checks_refusals: bool,
    /// The states, actions and successors of any agent, where it must suit a stored snapshot.
    pub shape: Option<[u32; 3]>,
    /// Structs that the library has filled in.
    filled: Vec<(&'static str, u64)>,
}

fn address<T>(items: &mut Vec<T>) -> u64 {
    items.as_mut_ptr().expose_provenance() as u64
}

fn read(address: u64) -> u64 {
    // SAFETY: this is the start of one of the caller's buffers, which has room for a pointer.
    let pointer = unsafe { place_of_pointer(address).read_unaligned() };
    pointer.expose_provenance() as u64
}

/// Pointers are stored and loaded as pointers, so that Miri can follow them.
fn place_of_pointer(address: u64) -> *mut *mut u8 {
    std::ptr::with_exposed_provenance_mut(address as usize)
}

impl<'a> Caller<'a> {
    /// A program with one of these images.
    pub fn new(images: &[Vec<u32>], input: &'a [u8], is_damaged: bool) -> Self {
        let mut dice = Dice::new(input);
        callbacks::reset(dice.below(1000) as u64);
        let mut image = images[dice.below(images.len())].clone();
        if is_damaged {
            dice.damage(&mut image);
        }
        let (handles, memories, filled) = Default::default();
        Self {
            dice,
            handles,
            image: (address(&mut image), 4 * image.len()),
            is_damaged,
            buffers: vec![image],
            wide_buffers: Vec::new(),
            memories,
            checks_refusals: false,
            shape: None,
            filled,
        }
    }

    pub fn has(&self, kind: &str) -> bool {
        self.handles.iter().any(|handle| handle.0 == kind)
    }

    pub fn guards_are_whole(&self) -> bool {
        self.memories.iter().all(|memory| memory.ends_with(&[FILLING; GUARD_WORDS]))
    }

    /// Whether the memories from this one on are as they were given.
    pub fn are_unused(&self, first: usize) -> bool {
        let changed_bits =
            |memory: &Vec<u64>| memory.iter().fold(0, |bits, word| bits | word ^ FILLING);
        self.memories[first..].iter().all(|memory| changed_bits(memory) == 0)
    }

    fn keep(&mut self, mut words: Vec<u32>) -> u64 {
        let start = address(&mut words);
        self.buffers.push(words);
        start
    }

    /// Miri aligns a buffer no further than its type asks. With narrow words, which calls are
    /// refused as misaligned would be down to chance, and a run could not be repeated.
    fn keep_wide(&mut self, words: &[u32]) -> u64 {
        let mut wide = vec![0; words.len().div_ceil(2)];
        bytemuck::cast_slice_mut(&mut wide)[..words.len()].copy_from_slice(words);
        let start = address(&mut wide);
        self.wide_buffers.push(wide);
        start
    }

    fn integer(&mut self, name: &str, may_be_huge: bool) -> u32 {
        match (name, self.shape) {
            ("states", Some([states, ..])) => return states,
            ("actions", Some([_, actions, _])) => return actions,
            ("successors", Some([.., successors])) => return successors,
            _ => {}
        }
        match (name, self.dice.below(40)) {
            ("budget", _) => self.dice.pick(&[0, 1, 30, 500, LARGE_BUDGET, LARGE_BUDGET]),
            ("slot_bytes", 1..) => callbacks::SLOT_BYTES as u32,
            ("chunk_bytes", 1..) => self.dice.pick(&[64, 256]),
            ("state_bytes", 1..) => 4,
            ("interface_id" | "tag", 1..) => 0,
            ("lowest_reward_q16", 4..) => self.dice.pick(&[0, !0 << 16, 1 << 31]),
            ("highest_reward_q16", 4..) => self.dice.pick(&[5, 1 << 16, !0 >> 1]),
            (_, 20..) if name.ends_with("_q16") => {
                self.dice.pick(&[1 << 15, 62_259, 65_535, 1 << 16, !0 >> 1, 1 << 31])
            }
            (_, 0) if may_be_huge => self.dice.pick(&[!0, !0 - 1, 1 << 31, 1 << 16, 65_535]),
            (_, 0 | 1) => self.dice.below(40) as u32,
            (
                "states" | "actions" | "features" | "arcs" | "parameters" | "transitions" | "pairs",
                2..30,
            ) => 4,
            (_, 2..24) => self.dice.below(2) as u32,
            _ => 1 + self.dice.below(5) as u32,
        }
    }

    fn float(&mut self) -> u32 {
        let odd = [f32::NAN, f32::INFINITY, -1.0, -0.0, 3e38, 1e-44, 70.0];
        let usual = [0.0, 0.1, 0.25, 0.5, 0.5, 0.9, 1.0];
        let choices = if self.dice.below(16) == 0 { odd } else { usual };
        self.dice.pick(&choices).to_bits()
    }

    /// `count` items of a type that has no `const` or stars.
    fn array(&mut self, kind: &str, count: usize) -> u64 {
        let cycle = |four: [u32; 4]| (0..count).map(|index| four[index % 4]).collect();
        let words = match kind {
            "float" if self.dice.below(2) == 0 => {
                vec![(1.0 / (1 + self.dice.below(3)) as f32).to_bits(); count]
            }
            "float" => cycle([(); 4].map(|()| self.float())),
            "char" | "uint8_t" => {
                let text = [b"yes\0", b"a b\0", b"\xff\xc3 \0", b"low\0"]
                    .map(|word| u32::from_le_bytes(*word));
                vec![self.dice.pick(&text); count.max(1)]
            }
            // Any wider item takes two words.
            "size_t" | "uint64_t" | "int64_t" | "void" => {
                return self.keep_wide(&vec![0; 2 * count.max(1)]);
            }
            _ => {
                let (first, step) = (self.integer("", false), self.dice.below(2) as u32);
                cycle([0, 1, 2, 3].map(|index| first + step * index))
            }
        };
        self.keep(words)
    }

    /// `count` structs in C's layout. One that starts with its size may be cut short.
    fn structs(&mut self, fields: Fields, count: usize) -> u64 {
        let (mut words, mut ends, mut pointers) = (Vec::new(), Vec::new(), Vec::new());
        for &(kind, name) in fields.iter().cycle().take(count * fields.len()) {
            let value = match kind {
                "callback" if self.dice.below(30) == 0 => 0,
                "callback" => callbacks::address(name),
                "float" => self.float().into(),
                "const float *" => self.array("float", ROOMY),
                "const uint32_t *" => self.array("uint32_t", ROOMY),
                "void *" => self.array("void", 1),
                _ if kind.ends_with('*') => panic!("the header has a new kind of field, {kind}"),
                _ => self.integer(name, false).into(),
            };
            let is_wide = kind.ends_with('*')
                || kind.ends_with("64_t")
                || ["callback", "size_t"].contains(&kind);
            words.resize(words.len().next_multiple_of(if is_wide { 2 } else { 1 }), 0);
            if kind.ends_with('*') || kind == "callback" {
                pointers.push((4 * words.len() as u64, value));
            }
            words.extend([value as u32, (value >> 32) as u32].into_iter().take(if is_wide {
                2
            } else {
                1
            }));
            ends.push(4 * words.len() as u32);
        }
        if fields[0].1 == "size" && count > 0 {
            let is_whole = self.dice.below(2) == 0;
            words[0] = if is_whole {
                ends[fields.len() - 1]
            } else {
                self.dice.pick(&ends[..fields.len()])
            };
        }
        words.push(0);
        let start = self.keep_wide(&words);
        for (offset, value) in pointers {
            // SAFETY: the buffer has this pointer's two words there.
            unsafe {
                place_of_pointer(start + offset).write_unaligned(place_of_pointer(value).cast())
            };
        }
        start
    }

    fn latest(list: &[(&str, u64)], kind: &str) -> Option<u64> {
        list.iter().rev().find(|entry| entry.0 == kind).map(|entry| entry.1)
    }

    /// A word for each parameter; `None` if a handle is lacking.
    pub fn arguments(&mut self, function: &Function) -> Option<Vec<u64>> {
        let is_array =
            |p: &Parameter| p.kind.starts_with("const ") && !p.bare.starts_with("surmise_");
        let has_array = function.parameters.iter().any(is_array);
        let (mut words, mut promised) = (Vec::with_capacity(function.parameters.len()), None);
        for (index, parameter) in function.parameters.iter().enumerate() {
            let &Parameter { kind, name, bare, is_handle, fields } = parameter;
            let is_counted =
                function.parameters.get(index + 1).is_some_and(|next| next.kind == "size_t");
            let mut count = match is_counted && kind.starts_with("const ") {
                true => self.dice.pick(&[0, 1, 1, 2, 2, 3, 4, 6]),
                false if is_counted => self.dice.pick(&[0, 2, 8, 64, 64]),
                false if SINGLE.contains(&name) => 1,
                false => ROOMY,
            };
            let word = match (kind, name) {
                ("size_t", _) => promised.take().unwrap_or_else(|| self.dice.below(4)) as u64,
                ("float", _) => self.float().into(),
                ("uint32_t", "budget") if function.name == "surmise_bn_run" && !self.is_damaged => {
                    self.dice.pick(&[7, !0])
                }
                _ if !kind.ends_with('*') => self.integer(name, !has_array).into(),
                _ if self.dice.below(if name == "options" { 3 } else { 150 }) == 0 => 0,
                _ if is_handle => Self::latest(&self.handles, bare)?,
                ("const void *", "image") => {
                    // Under those tools, the CRCs of the images that a constructor refuses would take minutes.
                    // A damaged image's has been mended, so checking it would show little.
                    let skips_crc = WATCHES_READS && function.makes.is_some()
                        || self.is_damaged && self.dice.below(8) > 0;
                    count = self.image.1 | if skips_crc { ALREADY_CHECKED } else { 0 };
                    self.image.0
                }
                ("surmise_word *", _) => {
                    let exact = MEMORY_WORDS.min(self.buffers[0][NEEDS_WORD] as usize);
                    let words =
                        self.dice.pick(&[30, 200, exact, exact, 1000, 1000, 1000, MEMORY_WORDS]);
                    let mut memory = match WATCHES_READS {
                        true => Vec::with_capacity(words),
                        false => vec![FILLING; words + GUARD_WORDS],
                    };
                    count = 8 * words;
                    let start = address(&mut memory);
                    self.memories.push(memory);
                    start
                }
                ("void *", "image") => {
                    let copy = self.buffers[0].clone();
                    count = 4 * copy.len();
                    self.keep(copy)
                }
                _ if kind.ends_with("**") => self.array("size_t", 1),
                _ if fields.is_empty() => self.array(bare, count),
                _ => match Self::latest(&self.filled, bare) {
                    Some(filled) if kind.starts_with("const ") => filled,
                    _ => self.structs(fields, if fields[0].1 == "size" { 1 } else { 8 }),
                },
            };
            if kind.ends_with('*') && is_counted {
                promised = Some(if fields.is_empty() { count } else { count.min(8) });
            }
            words.push(word);
        }
        Some(words)
    }

    /// After a call that succeeded.
    pub fn keep_outputs(&mut self, function: &Function, words: &[u64]) {
        if let Some(kind) = function.makes {
            self.handles.push((kind, read(words[words.len() - 1])));
        }
        for (index, &Parameter { kind, name, bare, .. }) in function.parameters.iter().enumerate() {
            match (kind, name) {
                ("const void **", "image") => {
                    self.image = (read(words[index]), read(words[index + 1]) as usize)
                }
                ("surmise_simulator *", _) => self.filled.push((bare, words[index])),
                _ => {}
            }
        }
    }
}

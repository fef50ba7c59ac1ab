//! The header's functions and structs, as data.

/// C types and names.
pub type Fields = &'static [(&'static str, &'static str)];

pub struct Function {
    pub name: &'static str,
    pub parameters: Fields,
    /// Takes a word for each parameter, and gives the status, or 0 if there is none.
    pub call: fn(&[u64]) -> i32,
}

trait Argument {
    fn from_word(word: u64) -> Self;
}

macro_rules! arguments {
    ($($kind:ty = $convert:expr;)*) => {
        $(impl Argument for $kind { fn from_word(word: u64) -> Self { $convert(word) } })*
    };
}
arguments! {
    u32 = |word| word as u32;
    i64 = |word| word as i64;
    i32 = |word| word as i32;
    u64 = |word| word;
    usize = |word| word as usize;
    f32 = |word| f32::from_bits(word as u32);
    *mut u8 = |word| std::ptr::with_exposed_provenance_mut(word as usize);
}

include!(concat!(env!("OUT_DIR"), "/header.rs"));

/// A type without `const` and stars.
pub fn bare(kind: &str) -> &str {
    kind.strip_prefix("const ").unwrap_or(kind).trim_end_matches([' ', '*'])
}

pub fn fields(kind: &str) -> Option<Fields> {
    let kind = bare(kind);
    STRUCTS.iter().find(|known| known.0 == kind).map(|known| known.1)
}

/// Whether this points to an opaque struct.
pub fn is_handle(kind: &str) -> bool {
    let is_opaque = bare(kind).starts_with("surmise_")
        && bare(kind) != "surmise_word"
        && fields(kind).is_none();
    is_opaque && kind.ends_with(" *")
}

impl Function {
    /// The types of the handles that it takes.
    pub fn handles(&self) -> impl Iterator<Item = &'static str> {
        self.parameters
            .iter()
            .filter(|parameter| is_handle(parameter.0))
            .map(|parameter| bare(parameter.0))
    }

    /// The type of the handle that it makes.
    pub fn makes(&self) -> Option<&'static str> {
        let kind = self.parameters.last()?.0;
        (kind.starts_with("surmise_") && kind.ends_with("**")).then(|| bare(kind))
    }
}

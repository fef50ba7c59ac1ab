//! The header's functions and structs, as data.

/// C types and names.
pub type Fields = &'static [(&'static str, &'static str)];

pub struct Parameter {
    pub kind: &'static str,
    pub name: &'static str,
    /// The type without `const` and stars.
    pub bare: &'static str,
    /// Whether it points to an opaque struct.
    pub is_handle: bool,
    /// Those of any other struct that it points to.
    pub fields: Fields,
}

pub struct Function {
    /// Its place in [`FUNCTIONS`].
    pub number: usize,
    pub name: &'static str,
    pub parameters: &'static [Parameter],
    /// The types of the handles that it takes, and of the one that it makes.
    pub handles: &'static [&'static str],
    pub makes: Option<&'static str>,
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

//! The numbers that the envelope fixes for ever.

/// "SURM".
pub const MAGIC: u32 = u32::from_le_bytes(*b"SURM");
/// The words before the first section.
pub const HEADER_WORDS: usize = 5;
/// Which of them has the image's length in words.
pub const LENGTH_WORD: usize = 2;

/// What an image holds. Numbers never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u16)]
#[allow(missing_docs)]
pub enum Kind {
    Network = 1,
    JunctionPlan = 2,
    Mdp = 3,
    Policy = 4,
    Layered = 5,
    Pomdp = 6,
    Hmm = 7,
    Grammar = 8,
    Classifier = 9,
    Dynamic = 10,
    IntegerNetwork = 11,
    IntegerPlan = 12,
    IntegerMdp = 13,
    Diagram = 14,
    CompactPolicy = 15,
    Controller = 16,
    Healthy = 17,
}

/// The tags of sections.
pub mod tag {
    /// Set in the tags that a reader may skip.
    pub const OPTIONAL: u32 = 1 << 31;
    /// Sizes and indices.
    pub const STRUCTURE: u32 = 1;
    /// `f32` parameters.
    pub const NUMBERS: u32 = 2;
    /// The formulas of derived readings. A reader that skipped them would give wrong answers.
    pub const DERIVED: u32 = 3;
    /// Lists of names.
    pub const NAMES: u32 = OPTIONAL | 1;
    /// Cut points and units of continuous readings.
    pub const CUTS: u32 = OPTIONAL | 2;
    /// For each variable, the range outside which a raw value is far.
    pub const RANGES: u32 = OPTIONAL | 3;
    /// In a plan that can adapt: its network's structure.
    pub const NETWORK: u32 = OPTIONAL | 16;
    /// That network's numbers.
    pub const PARAMETERS: u32 = OPTIONAL | 17;
    /// The parameter that each of the plan's numbers copies.
    pub const SOURCES: u32 = OPTIONAL | 18;
}

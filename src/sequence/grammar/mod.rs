//! Stochastic context-free grammars, from images that `surmise compile` makes.
//!
//! The compiler splits long rules into binary ones and sums the chains of unary rules. Answers are
//! still in terms of the rules as written, which are numbered in the order of the file. An image's
//! lists of names are its nonterminals, its words and its rules.

mod model;
mod parser;

pub use model::GrammarView;
pub use parser::Parser;

#[doc(hidden)]
pub mod internal {
    pub use super::model::{Group, HELPER, Rule, VERSION};

    /// The room for the C handle.
    pub const HANDLE_WORDS: usize = 48;
}

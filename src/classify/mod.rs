//! Topics of short texts: naive Bayes and logistic regression, on raw UTF-8.
//!
//! A word is a run of letters and digits with their marks, in lower case and any Unicode form. In a
//! script without spaces, it is one character or two. Words that a model does not know are ignored.
//! A [`Classifier`] reads a model that was trained on the host, and [`NaiveBayes`] learns on the
//! device.
//!
//! ```
//! use surmise::classify::{Events, NaiveBayes};
//!
//! let mut memory = [0; NaiveBayes::<f32>::memory_words(2, 20)];
//! let mut topics = NaiveBayes::<f32>::new(Events::Multinomial, 2, 20, &mut memory)?;
//! topics.learn("Switch the lamp on", 0)?;
//! topics.learn("Make the room warmer", 1)?;
//! assert_eq!(topics.classify("WARMER, please")?, 1);
//! # Ok::<(), surmise::Error>(())
//! ```

mod letters;
mod linear;
mod naive_bayes;
mod scores;
mod unicode;
mod words;

pub use linear::Classifier;
pub use naive_bayes::{Events, NaiveBayes};

#[doc(hidden)]
pub mod internal {
    pub use super::linear::{COUNTS_ONCE, MANY_LABELS, SCRIPT_RULES, VERSION};
    pub use super::words::{Piece, Rules, for_each_hash, for_each_piece};

    /// The room for a C handle.
    pub const HANDLE_WORDS: usize = 32;
}

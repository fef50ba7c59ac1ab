//! A trained classifier.

use surmise::classify::internal::Rules;

use crate::input::NameList;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Multinomial,
    Bernoulli,
    Logistic,
}

impl Method {
    pub const ALL: [Self; 3] = [Self::Multinomial, Self::Bernoulli, Self::Logistic];

    pub fn name(self) -> &'static str {
        ["multinomial", "bernoulli", "logistic"][self as usize]
    }
}

/// A label's score is its bias plus the weights of the text's words.
#[derive(Clone, Debug)]
pub struct Topics {
    pub method: Method,
    /// Whether each label is a yes or no of its own.
    pub is_multilabel: bool,
    pub labels: NameList,
    pub rules: Rules,
    pub words: NameList,
    /// For each word, the training texts that had it, which guide pruning.
    pub frequencies: Vec<f64>,
    pub biases: Vec<f64>,
    /// A row for each word.
    pub weights: Vec<f64>,
}

/// A text as numbers.
pub(super) struct Example {
    pub labels: Vec<usize>,
    /// Rising, with repeats unless the method counts a word once.
    pub words: Vec<usize>,
}

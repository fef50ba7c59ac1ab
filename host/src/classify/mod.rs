//! Text classifiers: training, saving and compiling.

mod compile;
mod corpus;
mod kind;
mod logistic;
mod model;
mod naive_bayes;
mod words;

pub use compile::Parts;
pub use corpus::{Corpus, Evaluation};
pub(crate) use kind::read;
pub use model::{Method, Topics};

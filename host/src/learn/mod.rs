//! Networks from data, and data from networks.

pub(crate) mod adaptive;
mod bins;
mod by_name;
mod data;
mod fit;
mod impute;
mod layout;
mod learner;
mod log;
mod noisy_or;
mod sample;
mod score;
mod search;
mod tree;
mod validate;
mod written;

pub use data::{Column, Data, MISSING};
pub use fit::{Fit, Prior, fit};
pub use layout::Layout;
pub use learner::{Learned, Learner, Shape};
pub use log::Log;
pub use noisy_or::links_csv;
pub use sample::sample_csv;
pub use score::Score;
pub use validate::{Validation, validate};

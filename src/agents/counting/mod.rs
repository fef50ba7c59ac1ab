//! What the agents that count transitions share: the counts, and a plan that follows them.

mod backup;
mod counts;
mod masks;
mod replanner;
mod settings;
mod stored;
mod warm_start;

pub(super) use backup::{ESTIMATE, Valuation};
pub(super) use counts::{Census, Pair, most_known};
pub(super) use replanner::Replanner;
pub use settings::ModelSettings;
pub(super) use settings::Rewards;
pub(super) use stored::Fit;

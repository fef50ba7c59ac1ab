//! Two-slice (dynamic) networks: following a system over time, exactly, in constant memory.
//!
//! The *persistent* variables are those that the next tick depends on. Their joint belief is all
//! that the past has to say. Their marginals are not enough: two faults behind one alarm explain
//! each other away, and only the joint remembers that.
//!
//! The arithmetic is in integers on every chip, and only [`Filter::log_evidence`] needs a float
//! helper. [`to_q16`](crate::to_q16) turns a probability into an integer without one.
//!
//! ```
//! use surmise::bayes::dynamic::{DynamicView, Filter};
//! use surmise::{Image, Progress, Result, Word};
//!
//! fn watch(image: &[u32], memory: &mut [Word], mut sense: impl FnMut() -> f32) -> Result<()> {
//!     let (sensor, fault) = (0, 1);
//!     let mut filter = Filter::new(DynamicView::from_image(Image::new(image)?)?, memory)?;
//!     loop {
//!         filter.observe_value(sensor, sense())?;
//!         while filter.advance(1_000)? == Progress::Pending {}
//!         if filter.marginal(fault)?[1] > 0.9 {
//!             return Ok(());
//!         }
//!     }
//! }
//! ```

mod filter;
mod frontier;
mod model;

pub use filter::Filter;
pub use model::DynamicView;

#[doc(hidden)]
pub mod internal {
    pub use super::model::{Axis, HANDLE_WORDS, MAX_AXES, PRUNED_VERSION, Step, Use, VERSION};
}

//! Partially observable MDPs: acting on a state that is not known.
//!
//! The host solves the model. The device then either keeps a [`Belief`] and acts on alpha
//! vectors, or steps through a finite-state [`Controller`], which needs no model at all.
//!
//! ```
//! use surmise::pomdp::{Belief, PomdpView};
//! use surmise::{ALL_ACTIONS, Image, Result, Word};
//!
//! fn steer(image: &[u32], memory: &mut [Word], mut sense: impl FnMut(u32) -> u32) -> Result<()> {
//!     let mut belief = Belief::new(PomdpView::from_image(Image::new(image)?)?, memory)?;
//!     loop {
//!         let action = belief.decide(ALL_ACTIONS)?.action;
//!         belief.update(action, sense(action))?;
//!     }
//! }
//! ```

mod belief;
mod controller;
mod model;
mod simulator;
mod update;

pub use belief::Belief;
pub use controller::Controller;
pub use model::PomdpView;

#[doc(hidden)]
pub mod internal {
    pub use super::controller::{CONTROLLER_VERSION, CONTROLLER_WORDS};
    pub use super::model::{HANDLE_WORDS, VERSION};
}

//! A monitor that was learned from healthy logs alone, by `surmise learn --healthy`.
//!
//! Two linear-Gaussian networks predict each raw reading: one from other readings of the same tick,
//! and one from those and its own last reading. A [`Monitor`] smooths the squared errors, and alarms
//! when one is larger than the healthy machine's were. NaN is no reading.
//!
//! ```
//! use surmise::Image;
//! use surmise::healthy::Monitor;
//!
//! # let bytes = include_bytes!("../../ffi-tests/releases/0.2/images/healthy.smi");
//! # let words: Vec<u32> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
//! // A fan's speed, current, pressure and temperature, from `surmise compile`.
//! let mut memory = [0; Monitor::<f32>::memory_words(4)];
//! let mut monitor = Monitor::from_image(Image::new(&words)?, &mut memory)?;
//! assert!(!monitor.tick(&[1200.0, 2.9, 144.0, f32::NAN])?.alarm());
//! let verdict = monitor.tick(&[1200.0, 2.9, 9000.0, 44.0])?;
//! assert!(verdict.alarm() && verdict.worst == 2);
//! # Ok::<(), surmise::Error>(())
//! ```

mod model;
mod monitor;

pub use monitor::{Monitor, Verdict};

#[doc(hidden)]
pub mod internal {
    pub use super::model::{Links, MOST_PARENTS, Regression, Scales, VERSION};
    pub use super::monitor::{FAR_BLAME, FAR_TICKS, HIGHEST_SCORE, KEPT};

    /// The room for a C handle.
    pub const HANDLE_WORDS: usize = 16;
}

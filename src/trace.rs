//! With the `defmt` feature, a log of decisions and refusals. Without it, nothing.

/// Logs at `defmt`'s debug level. The arguments are not evaluated unless it is on.
macro_rules! trace {
    ($($message:tt)*) => {
        #[cfg(all(feature = "defmt", target_os = "none"))]
        defmt::debug!($($message)*);
    };
}
pub(crate) use trace;

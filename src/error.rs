//! The one error type, shared with C.

use core::ffi::CStr;
use core::fmt;

use crate::trace::trace;

/// The result of anything that can be refused.
pub type Result<T> = core::result::Result<T, Error>;

macro_rules! errors {
    ($($variant:ident = $code:literal, $c_name:ident, $text:literal;)*) => {
        /// Why a call was refused. A refused argument changes nothing.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[non_exhaustive]
        #[repr(i32)]
        pub enum Error {
            $(#[doc = concat!("Means: ", $text, ".")] $variant = $code,)*
        }

        impl Error {
            /// The error that has this `surmise_status` in C, if there is one.
            pub const fn from_code(code: i32) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }

            pub(crate) const fn text(self) -> &'static CStr {
                match self {
                    $(Self::$variant => const { terminated(concat!($text, "\0")) },)*
                }
            }
        }
    };
}
include!("error_list.rs");

const fn terminated(text: &'static str) -> &'static CStr {
    match CStr::from_bytes_with_nul(text.as_bytes()) {
        Ok(text) => text,
        Err(_) => c"",
    }
}

impl Error {
    /// The `surmise_status` that C sees.
    pub const fn code(self) -> i32 {
        self as i32
    }

    /// The error, after logging that a call is refused with it.
    #[inline(always)]
    pub(crate) fn traced(self) -> Self {
        trace!("refused: {}", self);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.text().to_str().map_err(|_| fmt::Error)?)
    }
}

impl core::error::Error for Error {}

/// Returns `error` unless `condition` holds.
#[inline(always)]
pub(crate) fn require(condition: bool, error: Error) -> Result<()> {
    if condition { Ok(()) } else { Err(error.traced()) }
}

/// Like [`require`], but the error's code is loaded only once it is needed. That is larger, and on a
/// Cortex-M0 quicker.
#[inline(always)]
pub(crate) fn insist(condition: bool, error: Error) -> Result<()> {
    require(condition, error).inspect_err(|_| core::hint::black_box(()))
}

/// `ok_or` for a refusal that a caller can cause, which is logged.
pub(crate) trait OrRefuse<T> {
    fn or_refuse(self, error: Error) -> Result<T>;
}

impl<T> OrRefuse<T> for Option<T> {
    #[inline(always)]
    fn or_refuse(self, error: Error) -> Result<T> {
        self.ok_or_else(|| error.traced())
    }
}

/// Indexing that reports [`Error::OutOfRange`] where `[]` would panic.
pub(crate) trait At<T> {
    fn at<I: core::slice::SliceIndex<[T]>>(&self, index: I) -> Result<&I::Output>;
    fn at_mut<I: core::slice::SliceIndex<[T]>>(&mut self, index: I) -> Result<&mut I::Output>;
}

impl<T> At<T> for [T] {
    #[inline(always)]
    fn at<I: core::slice::SliceIndex<[T]>>(&self, index: I) -> Result<&I::Output> {
        self.get(index).or_refuse(Error::OutOfRange)
    }

    #[inline(always)]
    fn at_mut<I: core::slice::SliceIndex<[T]>>(&mut self, index: I) -> Result<&mut I::Output> {
        self.get_mut(index).or_refuse(Error::OutOfRange)
    }
}

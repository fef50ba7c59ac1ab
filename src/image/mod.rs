//! The envelope round every compiled model.
//!
//! Little-endian words: magic; kind, with its version in the high half; length in
//! words; memory needed, in [`Word`](crate::Word)s; interface id; sections, each a
//! tag, a length and its words; and a CRC-32 of all that. The envelope itself never
//! changes, so any release can tell a damaged image from a newer one.

#[cfg(feature = "ffi")]
mod amend;
mod check;
mod crc;
#[cfg(feature = "ffi")]
pub(crate) mod draft;
mod envelope;
mod format;
mod names;
mod reader;
mod writer;

#[cfg(feature = "ffi")]
pub(crate) use amend::amend;
pub use check::ImageCheck;
pub use crc::{checksum, extend_checksum};
pub use envelope::Image;
pub use format::{HEADER_WORDS, Kind, LENGTH_WORD, MAGIC, tag};
pub use names::Names;
pub use reader::Reader;
pub use writer::{Header, ImageWriter, image_words};

//! Finding images and snapshots in a file, which may be a raw dump of flash.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use itertools::Itertools;
use surmise::internal::image::{self, LENGTH_WORD, checksum};
use surmise::snapshot::internal as snapshot;

use super::snapshot::{Snapshot, words};
use crate::input::{MAX_FILE_BYTES, extension};
use crate::{Error, ReadOptions, Result, bail, error};

/// A file is searched only if so many of its first bytes have one that text seldom has.
const SNIFFED_BYTES: u64 = 64;
/// Each that is found costs a CRC of up to the whole file.
const MOST_FOUND: usize = 64;
/// Erased flash.
const BLANK: u8 = 0xff;

/// What starts as an image or a snapshot does.
pub struct Found {
    /// In bytes.
    pub offset: usize,
    pub is_image: bool,
    /// `None` if it is cut short, or its CRC is wrong.
    pub words: Option<Vec<u32>>,
}

/// A file with at least one of those.
pub struct Dump {
    pub found: Vec<Found>,
}

/// Both kinds have a magic word, then a small kind and version, which no text has, then a length.
fn found_at(bytes: &[u8], offset: usize) -> Option<Found> {
    let bytes = &bytes[offset..];
    let &[a, b, c, d, 1..=u8::MAX, 0, 1..=u8::MAX, 0] = bytes.first_chunk()? else { return None };
    let magic = u32::from_le_bytes([a, b, c, d]);
    if magic != image::MAGIC && magic != snapshot::MAGIC {
        return None;
    }
    let whole = || {
        let length = words(bytes.get(..size_of::<u32>() * (LENGTH_WORD + 1))?)[LENGTH_WORD];
        let words = words(bytes.get(..size_of::<u32>() * length as usize)?);
        let (&last, rest) = words.split_last()?;
        (checksum(rest) == last).then_some(words)
    };
    Some(Found { offset, is_image: magic == image::MAGIC, words: whole() })
}

impl Dump {
    /// Gives `None` for a file with no image or snapshot, unless it was plainly meant to have one.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Option<Self>> {
        let read = || -> std::io::Result<_> {
            let (mut file, mut bytes) = (File::open(path)?, Vec::new());
            file.by_ref().take(SNIFFED_BYTES).read_to_end(&mut bytes)?;
            if bytes.iter().any(|&byte| byte == 0 || byte == BLANK) {
                file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
            }
            Ok(bytes)
        };
        let bytes = match options.held.get(path) {
            Some(bytes) => bytes.to_vec(),
            None if path.is_file() => read().map_err(|error| Error::io(path, error))?,
            // A pipe can be read only once, so it is left to the readers of text.
            None => return Ok(None),
        };
        Self::search(&bytes, &extension(path)).map_err(|error| error.in_file(path))
    }

    /// The same for a file's bytes, and the extension of its name.
    pub fn search(bytes: &[u8], extension: &str) -> Result<Option<Self>> {
        let (mut found, mut offset) = (Vec::new(), 0);
        while offset < bytes.len() && found.len() < MOST_FOUND {
            let next = found_at(bytes, offset);
            offset += next.as_ref().and_then(|own| own.words.as_deref()).map_or(1, size_of_val);
            found.extend(next);
        }
        let cause = match extension {
            _ if !found.is_empty() => return Ok(Some(Self { found })),
            _ if !bytes.is_empty() && bytes.iter().all(|&byte| byte == BLANK) => {
                "this is erased flash: nothing has been saved in it"
            }
            "smi" | "bin" => "there is no image or snapshot in this file",
            "hex" | "ihex" | "srec" => "give the raw bytes, as from `objcopy -O binary`",
            _ => return Ok(None),
        };
        Err(Error::new("unsupported", cause))
    }

    /// Keeps only what starts at this byte.
    pub fn keep_only(&mut self, offset: usize) -> Result<()> {
        if !self.found.iter().any(|found| found.offset == offset) {
            let offsets = self.found.iter().map(|found| found.offset).join(", ");
            bail!("usage", "nothing starts at byte {offset}; give one of {offsets}");
        }
        self.found.retain(|found| found.offset == offset);
        Ok(())
    }

    pub fn has_snapshots(&self) -> bool {
        self.found.iter().any(|found| !found.is_image)
    }

    /// The first whole image.
    pub fn image(&self) -> Result<&[u32]> {
        let images = self.found.iter().filter(|found| found.is_image);
        let damaged = || error!("model", "the image is damaged or cut short: its CRC is wrong");
        images.filter_map(|found| found.words.as_deref()).next().ok_or_else(damaged)
    }

    /// The whole snapshots.
    pub fn snapshots(&self) -> impl Iterator<Item = Result<Snapshot<'_>>> {
        let snapshots = self.found.iter().filter(|found| !found.is_image);
        snapshots.filter_map(|found| Some(Snapshot::new(found.offset, found.words.as_deref()?)))
    }

    /// The one that a device would load: the newer of the whole snapshots that `fit`. If none
    /// does, the error is the first one's.
    pub fn newest(&self, fit: impl Fn(&Snapshot) -> Result<()>) -> Result<Snapshot<'_>> {
        let checked = self.snapshots().map(|own| own.and_then(|own| fit(&own).map(|()| own)));
        let (mut fitting, faults): (Vec<_>, Vec<_>) = checked.partition_result();
        if fitting.len() > 2 {
            let offsets = fitting.iter().map(|snapshot| snapshot.offset).join(", ");
            bail!(
                "ambiguous",
                "there are more snapshots than a store's two, at bytes {offsets}; show one with \
                 `info --offset`, or dump one store alone"
            );
        }
        match (fitting.pop(), fitting.pop()) {
            (Some(second), Some(first)) if first.is_newer_than(&second) => Ok(first),
            (Some(only), _) => Ok(only),
            _ if !self.has_snapshots() => bail!("unsupported", "this is an image, not a snapshot"),
            _ => Err(faults.into_iter().next().unwrap_or_else(|| {
                error!("model", "the snapshot is damaged or cut short: its CRC is wrong")
            })),
        }
    }
}

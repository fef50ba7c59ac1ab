//! A file's text, and errors that point into it.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use encoding_rs::{Encoding, UTF_8};

use super::MAX_FILE_BYTES;
use crate::{Error, Result};

/// How to read a file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// A label such as `windows-1252`. Default: UTF-8. A byte-order mark overrides it.
    pub encoding: Option<String>,
    /// Rescale rows of probabilities that miss 1 by more than 1e-4, instead of refusing them.
    pub normalize: bool,
}

/// A path's extension in lower case, or nothing.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The text of a file, with every line ending as `\n`.
#[derive(Debug)]
pub struct Source {
    path: PathBuf,
    text: String,
    options: ReadOptions,
    warnings: Mutex<Vec<String>>,
}

impl Source {
    pub fn load(path: &Path, options: &ReadOptions) -> Result<Self> {
        let file = File::open(path).map_err(|error| Error::io(path, error))?;
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        let mut bytes = Vec::new();
        if size <= MAX_FILE_BYTES {
            bytes.reserve(size as usize);
            file.take(MAX_FILE_BYTES + 1)
                .read_to_end(&mut bytes)
                .map_err(|e| Error::io(path, e))?;
        }
        if size.max(bytes.len() as u64) > MAX_FILE_BYTES {
            return Err(Error::new("limit", "the file is larger than 2 GB").in_file(path));
        }
        Self::decode(path, bytes, options)
    }

    pub fn decode<'a>(
        path: &Path,
        bytes: impl Into<Cow<'a, [u8]>>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let bytes = bytes.into();
        let encoding = match &options.encoding {
            Some(label) => Encoding::for_label(label.as_bytes())
                .ok_or_else(|| Error::new("usage", format!("--encoding {label} is not known")))?,
            None => UTF_8,
        };
        let (text, encoding, malformed) = encoding.decode(&bytes);
        let fault =
            if malformed { text.find(char::REPLACEMENT_CHARACTER) } else { text.find('\0') };
        if let Some(offset) = fault {
            let name = encoding.name();
            let cause = format!(
                "this is not {name} text; name its encoding, as in --encoding windows-1252"
            );
            return Err(Error::new("encoding", cause)
                .in_file(path)
                .at_line(line_at(&text, offset)));
        }
        let text = if text.contains('\r') {
            text.replace("\r\n", "\n").replace('\r', "\n")
        } else if matches!(text, Cow::Borrowed(text) if text.len() == bytes.len()) {
            // A large file's buffer is reused, not copied.
            String::from_utf8(bytes.into_owned()).map_err(|error| Error::io(path, error))?
        } else {
            text.into_owned()
        };
        Ok(Self {
            path: path.to_owned(),
            text,
            options: options.clone(),
            warnings: Mutex::default(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn extension(&self) -> String {
        extension(&self.path)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn options(&self) -> &ReadOptions {
        &self.options
    }

    /// The line of a byte offset, in linear time: keep offsets, and call this only to report.
    pub fn line_at(&self, offset: usize) -> usize {
        line_at(&self.text, offset)
    }

    /// Places an error at a byte offset of this file.
    pub fn locate(&self, offset: usize, error: Error) -> Error {
        error.in_file(&self.path).at_line(self.line_at(offset))
    }

    pub fn warn(&self, warning: impl std::fmt::Display) {
        self.warnings.lock().unwrap().push(format!("{}: {warning}", self.path.display()));
    }

    /// Warns if [`second_spelling`](super::second_spelling) finds one.
    pub fn warn_of_two_spellings(&self, what: &str, names: &[String]) {
        if let Some((_, warning)) = super::second_spelling(what, names) {
            self.warn(warning);
        }
    }

    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.warnings.lock().unwrap())
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

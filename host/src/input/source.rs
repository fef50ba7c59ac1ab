//! A file's text, and errors that point into it.

use std::borrow::Borrow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use encoding_rs::Encoding;

use super::decoding::{self, Decoded};
use super::{MAX_FILE_BYTES, ReadOptions};
use crate::{Error, Result};

const BUFFER_BYTES: usize = 64 << 10;
/// An XML declaration ends within so many bytes.
const DECLARATION_BYTES: usize = 256;

/// A path's extension in lower case, or nothing.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

#[derive(Debug)]
enum Contents {
    Held(String),
    /// The length is that at opening, so that every pass over a growing log sees the same rows.
    OnDisk {
        file: Mutex<File>,
        length: u64,
        encoding: &'static Encoding,
    },
}

/// A file that can be read through any number of times, in constant memory. Offsets count the
/// bytes of its text, in UTF-8 with every line ending as `\n`.
#[derive(Debug)]
pub struct Input {
    path: PathBuf,
    contents: Contents,
    options: ReadOptions,
    warnings: Mutex<Vec<String>>,
    unused_columns: Mutex<Option<Vec<String>>>,
}

/// An [`Input`] whose text is held whole.
#[derive(Debug)]
pub struct Source(Input);

/// One pass over a file, with a place of its own.
struct Pass<'a> {
    file: &'a Mutex<File>,
    place: u64,
}

impl Read for Pass<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap();
        file.seek(SeekFrom::Start(self.place))?;
        file.read(buffer).inspect(|&bytes| self.place += bytes as u64)
    }
}

impl Input {
    /// A pipe is first copied to a file with no name, which leaves nothing behind.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        if let Some(bytes) = options.held.get(path) {
            return Source::decode(path, bytes, options).map(|source| source.0);
        }
        let open = || {
            // Windows would say only that access is denied.
            if path.is_dir() {
                return Err(io::Error::other("this is a folder, not a file"));
            }
            let mut file = File::open(path)?;
            if !file.metadata()?.is_file() {
                let mut pipe = std::mem::replace(&mut file, tempfile::tempfile()?);
                io::copy(&mut pipe.by_ref().take(MAX_FILE_BYTES), &mut file)?;
                if pipe.read(&mut [0])? > 0 {
                    return Err(io::Error::other("a pipe may carry 2 GB; name a file"));
                }
                file.rewind()?;
            }
            let mut start = Vec::new();
            Read::by_ref(&mut file).take(DECLARATION_BYTES as u64).read_to_end(&mut start)?;
            Ok((file.metadata()?.len(), Mutex::new(file), start))
        };
        let (length, file, start) = open().map_err(|error| Error::io(path, error))?;
        let encoding = decoding::encoding(&start, options)?;
        Ok(Self::new(path, Contents::OnDisk { file, length, encoding }, options))
    }

    fn new(path: &Path, contents: Contents, options: &ReadOptions) -> Self {
        let (warnings, unused_columns) = Default::default();
        Self { path: path.to_owned(), contents, options: options.clone(), warnings, unused_columns }
    }

    /// The text from its start. Give a failed read to [`fault`](Self::fault).
    pub fn reader(&self) -> Box<dyn BufRead + '_> {
        match &self.contents {
            Contents::Held(text) => Box::new(text.as_bytes()),
            Contents::OnDisk { file, length, encoding } => {
                let bytes = Pass { file, place: 0 }.take(*length);
                Box::new(Decoded::new(BufReader::with_capacity(BUFFER_BYTES, bytes), encoding))
            }
        }
    }

    /// What went wrong in a [`reader`](Self::reader).
    pub fn fault(&self, error: io::Error) -> Error {
        decoding::fault(&self.path, error)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn extension(&self) -> String {
        extension(&self.path)
    }

    pub fn options(&self) -> &ReadOptions {
        &self.options
    }

    /// Whether a program made it in memory. A table then has commas, its header first, and no padding.
    pub(super) fn is_made(&self) -> bool {
        self.options.held.get(&self.path).is_some()
    }

    /// The line of an offset, in linear time: keep offsets, and call this only to report.
    pub fn line_at(&self, offset: usize) -> usize {
        let before = self.reader().take(offset as u64).bytes().map_while(io::Result::ok);
        1 + before.filter(|&byte| byte == b'\n').count()
    }

    /// Places an error at an offset of this file, unless it has a line already.
    pub fn locate(&self, offset: usize, error: Error) -> Error {
        let line = error.line().unwrap_or_else(|| self.line_at(offset));
        error.in_file(&self.path).at_line(line)
    }

    /// For what is odd about a file, and leaves no doubt about the result.
    pub fn warn(&self, warning: impl std::fmt::Display) {
        self.warnings.lock().unwrap().push(format!("{}: {warning}", self.path.display()));
    }

    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.warnings.lock().unwrap())
    }

    pub(super) fn set_unused_columns(&self, headings: Vec<String>) {
        *self.unused_columns.lock().unwrap() = Some(headings);
    }

    /// If the file was read as a table, the columns that its reader had no use for.
    pub fn unused_columns(&self) -> Option<Vec<String>> {
        self.unused_columns.lock().unwrap().clone()
    }
}

impl Source {
    /// Each line that is not empty, with its byte offset.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let text = self.text();
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        lines.map(|line| (line.as_ptr().addr() - text.as_ptr().addr(), line))
    }

    pub fn load(path: &Path, options: &ReadOptions) -> Result<Self> {
        let input = Input::open(path, options)?;
        match input.contents {
            Contents::Held(_) => Ok(Self(input)),
            Contents::OnDisk { length: length @ ..=MAX_FILE_BYTES, .. } => {
                Self::hold(path, input.reader(), length as usize, options)
            }
            _ => Err(Error::new("limit", "the file is larger than 2 GB").in_file(path)),
        }
    }

    pub fn decode(path: &Path, bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Self> {
        let bytes = bytes.as_ref();
        let encoding = decoding::encoding(&bytes[..bytes.len().min(DECLARATION_BYTES)], options)?;
        Self::hold(path, Decoded::new(bytes, encoding), bytes.len(), options)
    }

    fn hold(path: &Path, mut text: impl Read, size: usize, options: &ReadOptions) -> Result<Self> {
        let mut held = String::with_capacity(size);
        text.read_to_string(&mut held).map_err(|error| decoding::fault(path, error))?;
        Ok(Self(Input::new(path, Contents::Held(held), options)))
    }

    /// The text as JSON.
    pub fn json(&self) -> Result<serde_json::Value> {
        let json = serde_json::from_str(self.text());
        json.map_err(|error| Error::new("syntax", error.to_string()).at_line(error.line()))
    }

    pub fn text(&self) -> &str {
        match &self.0.contents {
            Contents::Held(text) => text,
            Contents::OnDisk { .. } => unreachable!("a source is held"),
        }
    }
}

impl std::ops::Deref for Source {
    type Target = Input;

    fn deref(&self) -> &Input {
        &self.0
    }
}

impl Borrow<Input> for Source {
    fn borrow(&self) -> &Input {
        self
    }
}

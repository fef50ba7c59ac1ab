//! Standard output. A long list is printed as it is made, so that it takes no memory, and the
//! report's other keys follow it in the same JSON document.

use std::io::{self, ErrorKind, Write};

use serde_json::Value;
use surmise_host::{Error, Result, error};

/// The kind of error that says only that the reader of a pipe has gone.
pub const CLOSED: &str = "closed";
/// So much is gathered before it is written.
const BUFFER_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Output {
    buffer: Vec<u8>,
    /// Whether everything stays in the buffer, for a caller in this process.
    is_captured: bool,
    /// The items so far in the JSON list that is open, if one is.
    items: Option<usize>,
}

impl Output {
    pub fn captured() -> Self {
        Self { is_captured: true, ..Self::default() }
    }

    pub fn write(&mut self, text: &str) -> Result<()> {
        self.buffer.extend(text.bytes());
        if self.buffer.len() < BUFFER_BYTES { Ok(()) } else { self.flush() }
    }

    pub fn flush(&mut self) -> Result<()> {
        if self.is_captured {
            return Ok(());
        }
        let mut output = io::stdout().lock();
        let written = output.write_all(&self.buffer).and_then(|()| output.flush());
        self.buffer.clear();
        written.map_err(|error| match error.kind() {
            ErrorKind::BrokenPipe => Error::new(CLOSED, "the output was closed"),
            _ => error!("io", "cannot write the output: {error}"),
        })
    }

    /// Opens a list under a key of the document, and closes any before it.
    pub fn start_list(&mut self, key: &str) -> Result<()> {
        let before = if self.items.replace(0).is_some() { "\n  ]," } else { "{" };
        self.write(&format!("{before}\n  \"{key}\": ["))
    }

    /// Starts the list's next item, which may be finished by [`write`](Self::write).
    pub fn item(&mut self, json: &str) -> Result<()> {
        let earlier = self.items.replace(self.items.unwrap_or(0) + 1);
        self.write(if earlier > Some(0) { ",\n    " } else { "\n    " })?;
        self.write(json)
    }

    /// Ends the document with this object's keys, of which there must be some.
    pub fn end_document(&mut self, json: &Value) -> Result<()> {
        let text = format!("{json:#}\n");
        match self.items.take() {
            Some(_) => self.write(&text.replacen('{', "\n  ],", 1)),
            None => self.write(&text),
        }
    }

    /// The whole document that ends with this object.
    pub fn into_document(mut self, json: Value) -> Result<Value> {
        if self.items.is_none() {
            return Ok(json);
        }
        self.end_document(&json)?;
        serde_json::from_slice(&self.buffer).map_err(|error| Error::new("io", error.to_string()))
    }
}

//! Bytes as UTF-8 text with every line ending as `\n`, a piece at a time.

use std::io::{self, BufRead, Read};
use std::path::Path;

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use quick_xml::events::Event;

use super::ReadOptions;
use crate::{Error, Result, error};

const PIECE_BYTES: usize = 64 << 10;

/// The encoding that the options name, or that an XML declaration at the `start` of a file does.
pub fn encoding(start: &[u8], options: &ReadOptions) -> Result<&'static Encoding> {
    if let Some(label) = &options.encoding {
        return Encoding::for_label(label.as_bytes())
            .ok_or_else(|| error!("usage", "--encoding {label} is not known"));
    }
    let declared = match quick_xml::Reader::from_reader(start.trim_ascii_start()).read_event() {
        Ok(Event::Decl(declaration)) => declaration.encoder(),
        _ => None,
    };
    // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    Ok(declared.map_or(UTF_8, Encoding::output_encoding))
}

/// Its errors hold an [`Error`], which [`fault`] takes out.
pub struct Decoded<R> {
    bytes: R,
    decoder: Decoder,
    has_ended: bool,
    piece: String,
    /// The bytes of `piece` that have been read.
    taken: usize,
    /// Whether the last piece ended in the middle of a `\r\n`.
    follows_return: bool,
    line: usize,
}

/// The error behind a failed read of a [`Decoded`].
pub fn fault(path: &Path, error: io::Error) -> Error {
    error.downcast::<Error>().unwrap_or_else(|other| Error::io(path, other)).in_file(path)
}

impl<R: BufRead> Decoded<R> {
    pub fn new(bytes: R, encoding: &'static Encoding) -> Self {
        let (decoder, piece) = (encoding.new_decoder(), String::new());
        Self { bytes, decoder, has_ended: false, piece, taken: 0, follows_return: false, line: 1 }
    }

    fn decode_piece(&mut self) -> io::Result<()> {
        let (bytes, mut piece) = (self.bytes.fill_buf()?, String::with_capacity(PIECE_BYTES));
        self.has_ended = bytes.is_empty();
        let (result, used) =
            self.decoder.decode_to_string_without_replacement(bytes, &mut piece, self.has_ended);
        self.bytes.consume(used);

        let ends_in_return = piece.ends_with('\r') || (piece.is_empty() && self.follows_return);
        if std::mem::replace(&mut self.follows_return, ends_in_return) && piece.starts_with('\n') {
            piece.remove(0);
        }
        if piece.contains('\r') {
            piece = piece.replace("\r\n", "\n").replace('\r', "\n");
        }
        let text_end = piece.find('\0').unwrap_or(piece.len());
        self.line += piece.as_bytes()[..text_end].iter().filter(|&&byte| byte == b'\n').count();
        if text_end < piece.len() || matches!(result, DecoderResult::Malformed(..)) {
            let name = self.decoder.encoding().name();
            let cause = format!(
                "this is not {name} text; name its encoding, as in --encoding windows-1252"
            );
            self.has_ended = true;
            return Err(io::Error::other(Error::new("encoding", cause).at_line(self.line)));
        }
        (self.piece, self.taken) = (piece, 0);
        Ok(())
    }
}

impl<R: BufRead> BufRead for Decoded<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.taken == self.piece.len() && !self.has_ended {
            self.decode_piece()?;
        }
        Ok(&self.piece.as_bytes()[self.taken..])
    }

    fn consume(&mut self, bytes: usize) {
        self.taken += bytes;
    }
}

impl<R: BufRead> Read for Decoded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.fill_buf()?.read(buffer)?;
        self.consume(bytes);
        Ok(bytes)
    }
}

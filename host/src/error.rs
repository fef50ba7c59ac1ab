//! Errors that name the file, the line and the cause.

use std::fmt;
use std::path::{Path, PathBuf};

/// The result of reading, compiling or saving.
pub type Result<T> = std::result::Result<T, Error>;

/// An [`Error`] of the given kind, whose cause is written as for `format!`.
#[doc(hidden)]
#[macro_export]
macro_rules! error {
    ($kind:expr, $($cause:tt)+) => { $crate::Error::new($kind, format!($($cause)+)) };
}

/// Returns an [`error!`] from the enclosing function.
#[doc(hidden)]
#[macro_export]
macro_rules! bail {
    ($($error:tt)+) => { return Err($crate::error!($($error)+)) };
}

/// Why a file or a request was refused.
#[derive(Clone, Debug)]
pub struct Error {
    kind: &'static str,
    cause: String,
    file: Option<PathBuf>,
    line: Option<usize>,
}

impl Error {
    /// Kinds in use: `io`, `encoding`, `syntax`, `ambiguous`, `model`, `unknown_name`, `limit`, `unsupported`,
    /// `usage`, `impossible_evidence` and `no_answer`.
    #[doc(hidden)]
    pub fn new(kind: &'static str, cause: impl Into<String>) -> Self {
        Self { kind, cause: cause.into(), file: None, line: None }
    }

    #[doc(hidden)]
    pub fn io(path: &Path, error: impl fmt::Display) -> Self {
        Self::new("io", error.to_string()).in_file(path)
    }

    /// Names the file, unless one is named already.
    #[doc(hidden)]
    pub fn in_file(mut self, path: &Path) -> Self {
        self.file.get_or_insert_with(|| path.to_owned());
        self
    }

    /// The same error with another cause, made from this one.
    #[doc(hidden)]
    pub fn reworded(self, cause: impl FnOnce(&str) -> String) -> Self {
        Self { cause: cause(&self.cause), ..self }
    }

    /// Names the line, unless one is named already.
    #[doc(hidden)]
    pub fn at_line(mut self, line: usize) -> Self {
        self.line.get_or_insert(line);
        self
    }

    /// A word for the kind of fault, as in the command line's JSON.
    pub fn kind(&self) -> &str {
        self.kind
    }

    /// What went wrong, without the file and line.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// The file at fault, if one is.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The line at fault, counting from 1, if one is.
    pub fn line(&self) -> Option<usize> {
        self.line
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(formatter, "{}, line {line}: ", file.display())?,
            (Some(file), None) => write!(formatter, "{}: ", file.display())?,
            (None, Some(line)) => write!(formatter, "line {line}: ")?,
            (None, None) => {}
        }
        formatter.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}

impl From<surmise::Error> for Error {
    fn from(error: surmise::Error) -> Self {
        use surmise::Error::*;
        let kind = match error {
            ImpossibleEvidence => "impossible_evidence",
            NotConverged | Diverged | Unbounded | Multichain => "no_answer",
            TooLarge | TooLittleMemory | Full => "limit",
            Unsupported | NotPolytree => "unsupported",
            _ => "model",
        };
        Self::new(kind, error.to_string())
    }
}

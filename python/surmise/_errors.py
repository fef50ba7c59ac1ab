"""Exceptions and warnings, with the command line's messages."""


class Error(ValueError):
    """A model, a file or a request was refused, or has no answer.

    `kind` is the word in the command line's JSON, such as "model", "usage" or "no_answer".
    `file` and `line` say where the fault is, if it is in a file.
    """

    kind: str
    file: str | None
    line: int | None

    def __init__(
        self, message: str, kind: str = "model", file: str | None = None, line: int | None = None
    ) -> None:
        super().__init__(message)
        self.kind, self.file, self.line = kind, file, line


class FileError(Error, OSError):
    """A file could not be read or written."""


class SurmiseWarning(UserWarning):
    """Something is odd, and leaves no doubt about the result."""


def of_kind(message: str, kind: str, file: str | None, line: int | None) -> Error:
    """The exception for one of the host's errors."""
    return (FileError if kind == "io" else Error)(message, kind, file, line)

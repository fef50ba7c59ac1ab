"""One run of a command in this process, with keywords for its flags."""

from __future__ import annotations

import math
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from . import _native
from ._errors import Error, SurmiseWarning
from ._frames import csv_of, is_frame
from ._names import text
from ._progress import Meter, Progress

if TYPE_CHECKING:
    from pandas import Index

FilePath = str | os.PathLike[str]
ARCS = ("require", "forbid")
READS_MARKS = ("learn", "infer")
ADVICE_FOR_A_SHELL = re.compile(r"\n\n(?:Usage:|For more information|  tip: to pass)")


@dataclass
class Held:
    """A file that is only in memory."""

    title: str
    contents: bytes
    rows: Index[Any] | None = None
    """The label of each line below the header, if it was a frame."""

    def place(self, line: int) -> str:
        """What the user knows a line as."""
        if self.rows is None or not 2 <= line < len(self.rows) + 2:
            return "the header" if line == 1 else f"line {line}"
        return f"row {self.rows[line - 2]}"


def is_absent(value: object) -> bool:
    """Whether it is None, NaN, or pandas's mark for no value."""
    is_nan = isinstance(value, float | np.floating) and math.isnan(value)
    return is_nan or value is None or type(value).__name__ == "NAType"


def is_list(value: object) -> TypeGuard[Iterable[Any]]:
    """Whether it has several values for a flag."""
    is_one = isinstance(value, str | bytes | bytearray | memoryview) or is_frame(value)
    return isinstance(value, Iterable) and not is_one and getattr(value, "ndim", 1) > 0


def check_source(what: str, source: object) -> None:
    if not (isinstance(source, str | os.PathLike) or is_frame(source)):
        kind = f"{type(source).__module__.partition('.')[0]}.{type(source).__name__}"
        cause = f"{what} is a path or a pandas data frame"
        raise TypeError(f"{cause}, not {kind.removeprefix('builtins.')}")


def warn(message: str) -> None:
    """Points the warning at the user's own line."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, SurmiseWarning, stacklevel=level)


class Call:
    """Gives a path to each model, frame and snapshot, so that the command reads it as a file."""

    def __init__(self) -> None:
        self._models: dict[str, _native.Model] = {}
        self._files: dict[str, Held] = {}
        self._kept: list[str] = []

    def hold(self, title: str, extension: str, contents: str | bytes | Any) -> str:
        """The path of some text, some bytes or a frame. Messages call it by its title."""
        path, rows = f"<{title} {len(self._files) + 1}>{extension}", None
        if is_frame(contents):
            rows, contents = contents.index, csv_of(contents)
            rows = rows if contents.count("\n") == len(rows) + 1 else rows[:0]
        # With its mark, the text is UTF-8 whatever `encoding` says of the files beside it.
        encoded = contents.encode("utf-8-sig") if isinstance(contents, str) else bytes(contents)
        self._files[path] = Held(title, encoded, rows)
        return path

    def keep(self, extension: str) -> str:
        """The path of an output that comes back in the reply's files, and is never written."""
        self._kept.append(f"<output {len(self._kept) + 1}>{extension}")
        return self._kept[-1]

    def word(self, value: Any) -> str:
        """A value as the command line has it."""
        native = getattr(value, "_native", None)
        if isinstance(native, _native.Model):
            path = native.path
            while self._models.setdefault(path, native) is not native:
                path += "'"
            return path
        if is_frame(value):
            return self.hold("data frame", ".csv", value)
        if callable(getattr(value, "snapshot", None)):
            value = value.snapshot()
        if isinstance(value, bytes | bytearray | memoryview):
            return self.hold("snapshot", ".bin", value)
        return os.fsdecode(value) if isinstance(value, os.PathLike) else text(value)

    def _flag(self, name: str, value: Any) -> Iterator[str]:
        flag = "--" + name.replace("_", "-")
        if isinstance(value, bool | np.bool_):
            yield from [flag] if value else []
        elif isinstance(value, Mapping):
            for key, own in value.items():
                if not is_absent(own) or name != "given":
                    yield f"{flag}={text(key)}={text(tuple(own) if is_list(own) else own)}"
        elif is_list(value):
            for own in value:
                is_arc = name in ARCS and is_list(own)
                yield f"{flag}={'->'.join(map(text, own)) if is_arc else self.word(own)}"
        elif value is not None:
            yield f"{flag}={self.word(value)}"

    def _reworded(self, message: str) -> str:
        """With titles for paths, and rows for lines."""
        for path, held in self._files.items():
            if held.rows is None:
                message = re.sub(re.escape(path) + r", line \d+", path, message)
            elif message.startswith(path):
                pieces = re.split(r"\bline (\d+)", message)
                pieces[1::2] = [held.place(int(line)) for line in pieces[1::2]]
                message = "".join(pieces)
            has_twin = sum(other.title == held.title for other in self._files.values()) > 1
            message = message.replace(
                path, Path(path).stem[1:-1] if has_twin else f"the {held.title}"
            )
        return message

    def run(
        self, command: str, inputs: Iterable[object], flags: Mapping[str, Any], progress: Progress
    ) -> _native.Reply:
        """Runs `surmise COMMAND INPUTS FLAGS --json`."""
        words = ["--", *map(self.word, inputs)]
        flag_words = [word for name, value in flags.items() for word in self._flag(name, value)]
        has_frame = any(held.rows is not None for held in self._files.values())
        if has_frame and command in READS_MARKS and flags.get("missing") is not None:
            # A frame's gaps are written as empty cells, and are gaps whatever else is.
            flag_words.append("--missing=")
        files = {path: held.contents for path, held in self._files.items()}
        said: list[str] = []
        try:
            with Meter(progress) as meter:
                arguments = [*command.split(), *flag_words, *words]
                return _native.run(arguments, self._models, files, self._kept, said, meter.show)
        except Error as error:
            error.args = (self._reworded(ADVICE_FOR_A_SHELL.split(str(error))[0]),)
            if error.file in self._files:
                error.file = error.line = None
            raise
        finally:
            for warning in said:
                warn(self._reworded(warning))

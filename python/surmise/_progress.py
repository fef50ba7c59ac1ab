"""Showing how far a long call has come."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing_extensions import Self

Progress = bool | Callable[[str, float | None], object] | None
"""None shows progress in a terminal or a notebook, True anywhere, and False nowhere.

A function is given what is being done, and the fraction that is finished if that is known.
"""

QUIET_SECONDS = 1.0
SECONDS_BETWEEN_LINES = 0.2
BAR_WIDTH = 30


def is_watched() -> bool:
    """Whether standard error is a terminal or a notebook's cell."""
    return sys.stderr is not None and ("ipykernel" in sys.modules or sys.stderr.isatty())


class Meter:
    """One line on standard error, which appears once a call is slow and is gone when it ends."""

    def __init__(self, progress: Progress) -> None:
        self._progress = is_watched() if progress is None else progress
        self._start = time.monotonic()
        self._due = QUIET_SECONDS
        self._width = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._width:
            print("\r" + " " * self._width, end="\r", file=sys.stderr, flush=True)

    def show(self, doing: str, fraction: float | None = None) -> None:
        """Passes the news to the user's function, or draws it if it is time to."""
        seconds = time.monotonic() - self._start
        if callable(self._progress):
            self._progress(doing, fraction)
        elif self._progress and seconds >= self._due:
            line = f"{seconds:.0f} s  {doing}"
            if fraction is not None:
                line += f" {'#' * round(fraction * BAR_WIDTH):-<{BAR_WIDTH}} {fraction:.0%}"
            self._due, self._width = seconds + SECONDS_BETWEEN_LINES, max(self._width, len(line))
            print("\r" + line.ljust(self._width), end="", file=sys.stderr, flush=True)

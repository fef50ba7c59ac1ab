"""Results, which have the keys of the command's JSON as attributes."""

from __future__ import annotations

import reprlib
from collections.abc import Callable, ItemsView, Iterator, KeysView
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._errors import Error
from ._picture import Picture


def svg_if_any(draw: Callable[[], Picture] | None) -> str | None:
    """What a notebook shows. With None, as for what is too large to draw, it shows the text."""
    try:
        return draw().svg if draw else None
    except Error:
        return None


class Result:
    """What a command prints with `--json`: `result.key`, `result["key"]` or `dict(result)`."""

    __slots__ = ("__dict__", "_draw")

    def __init__(self, entries: dict[str, Any], draw: Callable[[], Picture] | None = None) -> None:
        self.__dict__ = entries
        self._draw = draw

    if TYPE_CHECKING:

        def __getattr__(self, key: str) -> Any: ...

    def __getitem__(self, key: str) -> Any:
        return self.__dict__[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.__dict__)

    def __len__(self) -> int:
        return len(self.__dict__)

    def keys(self) -> KeysView[str]:
        """The names of what it holds."""
        return self.__dict__.keys()

    def items(self) -> ItemsView[str, Any]:
        """Each name, with what it holds."""
        return self.__dict__.items()

    def get(self, key: str, default: Any = None) -> Any:
        """What it holds under a name, or else the default."""
        return self.__dict__.get(key, default)

    def draw(self) -> Picture:
        """The picture that a notebook shows for it."""
        if self._draw is None:
            raise Error("this result has no picture", "unsupported")
        return self._draw()

    def __reduce__(self) -> tuple[type[Result], tuple[dict[str, Any]]]:
        return type(self), (self.__dict__,)

    def __repr__(self) -> str:
        def brief(value: object) -> str:
            if isinstance(value, np.ndarray):
                return np.array2string(value, threshold=8, separator=", ", max_line_width=200)
            return reprlib.repr(value)

        entries = ", ".join(f"{key}={brief(value)}" for key, value in self.__dict__.items())
        return f"{type(self).__name__}({entries})"

    def _repr_svg_(self) -> str | None:
        return svg_if_any(self._draw)


class Inference(Result):
    """What `infer` found. With `cases`, that is a list with one of these for each row."""

    __slots__ = ()
    marginals: dict[str, dict[str, float]]
    """For each variable, the probability of each state."""
    quality: str
    """"exact", "bounded" or "sampled"."""
    log_evidence: float | None
    cases: list[Inference]


class Solution(Result):
    """What `solve` or `evaluate` found. An MDP's arrays go by the numbers of its image."""

    __slots__ = ()
    values: NDArray[np.float64]
    """By state. NaN marks a number that no state has."""
    policy: NDArray[Any]
    """Each state's action, or -1 for none. Under a `limit`, [state, action] probabilities."""
    policies: NDArray[Any] | None
    """For a horizon, the policy at each step, first to last; None past a million entries."""
    action_values: NDArray[np.float64]
    """From `evaluate`, by [state, action]. NaN marks an action that is not available."""
    error_bound: float
    start_value: float
    costs: dict[str, float]

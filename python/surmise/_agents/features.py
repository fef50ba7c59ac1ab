"""States as a linear agent sees them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _native
from .._errors import Error
from . import checks

MOST_TILES = 2**16 - 1
MOST_TILINGS = 4096


def row(name: str, numbers: ArrayLike, length: int | None = None) -> list[Any]:
    """One list of numbers, or an array of any shape laid out flat."""
    array = np.asarray(numbers)
    if array.dtype.kind not in "biuf" or length not in (None, array.size):
        raise checks.refusal(name, "numbers" if length is None else f"{length} numbers", numbers)
    items: list[Any] = array.ravel().tolist()
    return items


def reals(name: str, numbers: ArrayLike, length: int | None = None) -> list[float]:
    """The same, if they are all finite."""
    items = row(name, numbers, length)
    for place, item in enumerate(items):
        if not abs(item) <= checks.LARGEST_F32:
            checks.real(f"{name}[{place}]", item)
    return items


@dataclass(frozen=True)
class Features:
    """The features of a state that are not 0: their numbers, and their values or else all ones."""

    indices: ArrayLike
    values: ArrayLike | None = None


class TileCoding:
    """Turns a point into one active feature in each of several offset grids.

    It gives what `surmise_tile_code` does in C. Each axis is cut from its `low` to its `high` into
    `tiles`, which is one count or one for each axis. Values outside count as the ends. `tilings` is
    best a power of two, and at least four for each axis. `features` is how many there are: by
    default tilings * (tiles + 1) ** axes, and with fewer the tiles are hashed into that many.
    """

    def __init__(
        self,
        low: ArrayLike,
        high: ArrayLike,
        tiles: int | Iterable[int] = 8,
        tilings: int = 8,
        features: int | None = None,
    ) -> None:
        lows = reals("low", low)
        highs = reals("high", high, len(lows))
        given: Any = tiles if isinstance(tiles, Iterable) else [tiles] * len(lows)
        counts = [
            checks.whole("tiles", own, 1, MOST_TILES) for own in row("tiles", given, len(lows))
        ]
        self._axes = list(zip(lows, highs, counts, strict=True))
        self.tilings = checks.whole("tilings", tilings, 1, MOST_TILINGS)
        needed = self.tilings * math.prod(own + 1 for own in counts)
        if features is None and needed > checks.LARGEST_U32:
            raise Error("there are too many tiles to number; give features= to hash them", "limit")
        self.features = needed if features is None else checks.count("features", features)
        # The core checks the ranges.
        self(lows)

    def __call__(self, point: ArrayLike) -> Features:
        """The features of a point."""
        along = reals("point", point, len(self._axes))
        return Features(_native.tile_code(self._axes, along, self.features, self.tilings))

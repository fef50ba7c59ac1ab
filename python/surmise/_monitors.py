"""The monitors, a tick at a time, as firmware runs them."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import Error, SurmiseWarning
from ._model import Model
from ._names import Names, one_or_more

Marginals = dict[str, dict[str, float]]
Stored = str | os.PathLike[str] | bytes


class Row(Protocol):
    """Values by name, such as a dict or a row of a data frame."""

    def items(self) -> Iterable[tuple[Any, Any]]: ...


# A tuple must be a named one, as from a data frame's `itertuples`.
Readings = Row | tuple[Any, ...]


def origin(source: Model | Stored) -> _native.Model | Stored:
    """What the module makes a monitor from."""
    if isinstance(source, Model):
        return source._native
    if not isinstance(source, str | os.PathLike | bytes | bytearray):
        raise TypeError(f"a monitor needs a model, or an image's path or bytes, not {source!r}")
    return source


@dataclass(frozen=True)
class Belief:
    """What a filter makes of a tick.

    `marginals[variable][state]` is a probability, given every reading so far. `log_evidence` is
    ln P(this tick's readings | all earlier ones), so a low value marks a surprise. It is 1,000
    lower for each variable in `far`, whose value was far outside all that the model learned from.
    """

    marginals: Marginals
    log_evidence: float
    far: list[str]


class Filter:
    """Follows a two-slice network over time, with the bits of `surmise_filter` on a chip.

    `source` is a model, or else the path or the bytes of its image. A model is compiled with
    `observed`, `optional` and `query`, which prune it as they do in `compile`; a snapshot fits only
    firmware that was compiled with the same. Answers are about `query`, or else about each variable
    that has no reading. With `integer`, they are those of the calls that end in `_q16`.

    A row's keys in `ignore` are passed over, and so are the usual headings of times and runs. So
    are a learned model's targets, whose labels would be their own answers. An image does not say
    which those are, so name them in `ignore` if your rows have labels.
    """

    def __init__(
        self,
        source: Model | Stored,
        *,
        observed: Names = (),
        optional: Names = (),
        query: Names = (),
        integer: bool = False,
        ignore: Names = (),
    ) -> None:
        plan = [one_or_more(observed), one_or_more(optional), one_or_more(query)]
        if not isinstance(source, Model) and (plan[0] or plan[1]):
            raise Error("an image has been compiled, so observed and optional are fixed", "usage")
        self._native = _native.Filter(origin(source), plan, bool(integer), one_or_more(ignore))
        self.tag = 0

    def tick(self, readings: Readings | None = None, *, given: Readings | None = None) -> Belief:
        """Lets one tick pass, with its readings. The time and the run in a row play no part.

        A reading is a state's name, or the raw number of a variable with cut points. None, NaN and
        pandas' NA are no reading. Derived readings are made from their operands. Those in `given`
        count even if they would be ignored, as the finding of an inspection should.

        An unknown name or state changes nothing. Readings that have probability zero raise an
        `Error` of the kind "impossible_evidence", and their tick passes without them.
        """
        row, more = ({} if own is None else own for own in (readings, given))
        return Belief(*self._native.tick(row, more))

    def skip(self, ticks: int = 1) -> None:
        """Lets so many ticks pass with no readings. Each takes as long as any other tick."""
        self._native.skip(ticks)

    def forecast(self, ticks: int) -> Marginals:
        """The marginals so many ticks after the last. The belief stays as it is.

        A variable that depends on one that must be read has no forecast, and is left out.
        """
        return self._native.forecast(ticks)

    def reset(self) -> None:
        """Goes back to before the first tick, for a new run."""
        self._native.reset()

    def snapshot(self, *, tag: int | None = None) -> bytes:
        """The belief, as bytes that `surmise_filter_load` takes from a store with this tag.

        The default is the filter's `tag`, which is 0 or that of the last snapshot that it loaded.
        """
        return self._native.snapshot(self.tag if tag is None else tag)

    def save(self, path: str | os.PathLike[str], *, tag: int | None = None) -> None:
        """Writes the snapshot to a file, whole or not at all."""
        _native.write_file(path, self.snapshot(tag=tag))

    def load(self, source: Stored, *, tag: int | None = None) -> None:
        """Goes on from a snapshot or a raw dump of flash, given as a path or as bytes.

        Like firmware, it takes the newer of the whole snapshots that fit, with any tag unless one
        is given. If none fits, the belief stays as it was.
        """
        self.tag = self._native.load(source, tag)

    @property
    def states(self) -> dict[str, list[str]]:
        """Each variable's states, all in the order of their numbers in the image."""
        return dict(self._native.states())

    @property
    def marginals(self) -> Marginals:
        """The last tick's marginals, with those of the variables that were read."""
        return self._native.marginals()

    @property
    def log_evidence(self) -> float:
        """The last tick's, as in its `Belief`."""
        return self._native.log_evidence()

    @property
    def joint(self) -> NDArray[np.float32]:
        """The joint belief over what `compile` lists as persistent, the last changing fastest."""
        return self._native.joint()


@dataclass(frozen=True)
class Verdict:
    """What a healthy monitor makes of a tick.

    `score` is from 0 to 100, and there is an `alarm` if it is above 1. `blame` has a figure on
    about that scale for each sensor, and `worst` has the most. On an alarm, `blamed` lists up to
    three sensors with at least half as much.
    """

    score: float
    alarm: bool
    blamed: list[str]
    worst: str
    blame: dict[str, float]


class HealthyMonitor:
    """Watches raw readings for anything unlike the healthy logs, with the bits of the chip's.

    `source` is a model that was learned from healthy logs, or else the path or the bytes of its
    image. The sensors in `ignore` never have a reading. There is no snapshot, since the monitor
    learns nothing and remembers only its last few dozen ticks.
    """

    def __init__(self, source: Model | Stored, *, ignore: Names = ()) -> None:
        ignored = one_or_more(ignore)
        self._native = _native.Healthy(origin(source), ignored)
        self._sensors, self._ignored = self._native.sensors(), set(ignored)

    def tick(self, readings: Readings) -> Verdict:
        """Scores one tick. The time and the run in a row play no part.

        A reading is a number, or a switch's word such as "on". None, NaN, pandas' NA and a lacking
        key are no reading. Other keys are passed over, with a warning if a sensor's is lacking too.
        """
        verdict = self._native.tick(readings)
        if lacking := ", ".join(own for own in verdict.pop("lacking") if own not in self._ignored):
            message = f"the readings have no key for {lacking}, so no fault there can be seen"
            warnings.warn(message, SurmiseWarning, stacklevel=2)
        verdict["blame"] = dict(zip(self._sensors, verdict["blame"], strict=True))
        return Verdict(**verdict)

    def skip(self, ticks: int = 1) -> None:
        """Lets time pass, exactly as so many ticks with no readings would."""
        self._native.skip(ticks)

    def reset(self) -> None:
        """Goes back to before the first tick, for a new run."""
        self._native.reset()

    @property
    def sensors(self) -> list[str]:
        """The sensors' names, in the order in which firmware passes their readings."""
        return list(self._sensors)

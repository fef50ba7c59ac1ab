"""What every agent has: settings, decisions and snapshots."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple, SupportsIndex

from .. import _native as native
from .._model import Model
from .._progress import Meter, Progress
from . import checks

Source = bytes | bytearray | memoryview | str | os.PathLike[str]


class Decision(NamedTuple):
    """A chosen action, with its estimated return and the samples behind that.

    `reason` is "exploiting", "exploring" or "deferring", and for E3 may also be "wandering" or
    "target_unreachable".
    """

    action: int
    reason: str
    value: float
    visits: int


def find_snapshot(source: Source, like: native.Snapshot | None, tag: int | None) -> native.Snapshot:
    """The snapshot that a device would load."""
    tag = None if tag is None else checks.whole("tag", tag)
    if isinstance(source, str | os.PathLike):
        return native.Snapshot(source, like, tag)
    if isinstance(source, bytes | bytearray | memoryview):
        return native.Snapshot(bytes(source), like, tag)
    raise checks.refusal("source", "a path or bytes", source)


def native_model(model: Model) -> native.Model:
    """The module's object for a model."""
    if not isinstance(model, Model):
        raise checks.refusal("model", "an MDP, as from surmise.load", model)
    return model._native


def run_in_slices(
    run: Callable[[int], bool], budget: int | None, units: int, doing: str, progress: Progress
) -> bool:
    """Spends a budget so many units at a time, so that Ctrl-C and progress get their turns."""
    total, spent = None if budget is None else checks.whole("budget", budget), 0
    with Meter(progress) as meter:
        while not run(units if total is None else min(units, total - spent)):
            spent += units
            if total is not None and spent >= total:
                return False
            meter.show(doing, None if total is None else spent / total)
    return True


class Agent:
    """An agent whose actions are numbered from 0. An error changes nothing that it has learned."""

    _native: native.TabularAgent | native.LinearAgent | native.PhasedAgent
    _settings: dict[str, Any]

    tag: int = 0
    """What its snapshots are tagged with: 0, or the tag of the last one that it loaded."""

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments that the agent was made with, by name."""
        return dict(self._settings)

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self._settings.items())
        return f"{type(self).__name__}({arguments})"

    def snapshot(self, *, tag: int | None = None) -> bytes:
        """What the agent has learned, with its generator, as a device's store would write it.

        Put it at the start of one slot, and leave the other erased. The firmware's agent must be of
        the same kind and sizes, and its store must have the same `tag`. Settings are not stored.
        """
        return self._native.snapshot(checks.whole("tag", self.tag if tag is None else tag))

    def save(self, path: str | os.PathLike[str], *, tag: int | None = None) -> None:
        """Writes the snapshot to a file, whole or not at all."""
        native.write_file(path, self.snapshot(tag=tag))

    def load(self, source: Source, *, tag: int | None = None) -> None:
        """Goes on from a snapshot or a raw dump of flash, which is given as a path or as bytes.

        Of two slots it takes the newer that is whole and fits, as a device does. Any tag will do
        unless one is given. With the firmware's settings, the agent goes on with the same bits.
        """
        self._take(find_snapshot(source, native.Snapshot(self.snapshot()), tag))

    def _take(self, snapshot: native.Snapshot) -> None:
        self._native.load(snapshot)
        self.tag = snapshot.facts()["tag"]

    def _index(self, name: str, value: SupportsIndex, among: str) -> int:
        return checks.whole(name, value, 0, self._settings[among] - 1)

    def _mask(self, allowed: checks.Allowed, mask: checks.Mask, prefix: str = "") -> int:
        return checks.mask_bits(self._settings["actions"], allowed, mask, prefix)

"""A model of any kind."""

import os

from . import _native


class Model:
    """A model that has been read and checked."""

    def __init__(self, native: _native.Model) -> None:
        self._native = native


def load(path: str | os.PathLike[str]) -> Model:
    """Reads a model file."""
    return Model(_native.Model.load(path))

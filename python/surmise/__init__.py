"""Probabilistic reasoning, planning and learning for controllers, with the chip's own code."""

from ._errors import Error, FileError, SurmiseWarning
from ._model import Model, load
from ._picture import Picture

__all__ = [
    "Error",
    "FileError",
    "Model",
    "Picture",
    "SurmiseWarning",
    "load",
]

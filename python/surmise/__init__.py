"""Probabilistic reasoning, planning and learning for controllers, with the chip's own code."""

from . import _native
from ._commands import Learned, info, learn, load, run
from ._errors import Error, FileError, SurmiseWarning
from ._mdp import Mdp
from ._model import Model
from ._network import Network
from ._picture import Picture
from ._results import Inference, Result, Solution

__version__ = _native.VERSION

__all__ = [
    "Error",
    "FileError",
    "Inference",
    "Learned",
    "Mdp",
    "Model",
    "Network",
    "Picture",
    "Result",
    "Solution",
    "SurmiseWarning",
    "info",
    "learn",
    "load",
    "run",
]

"""Probabilistic reasoning, planning and learning for controllers, with the chip's own code."""

from . import _native
from ._commands import Learned, info, learn, load, run
from ._errors import Error, FileError, SurmiseWarning
from ._lookahead import Choice, SparseSampling, Uct
from ._mdp import Mdp
from ._model import Model
from ._monitors import Belief, Filter, HealthyMonitor, Verdict
from ._native import Random
from ._network import Network
from ._picture import Picture
from ._results import Inference, Result, Solution

__version__ = _native.VERSION

__all__ = [
    "Belief",
    "Choice",
    "Error",
    "FileError",
    "Filter",
    "HealthyMonitor",
    "Inference",
    "Learned",
    "Mdp",
    "Model",
    "Network",
    "Picture",
    "Random",
    "Result",
    "Solution",
    "SparseSampling",
    "SurmiseWarning",
    "Uct",
    "Verdict",
    "info",
    "learn",
    "load",
    "run",
]

"""Probabilistic reasoning, planning and learning for controllers, with the chip's own code."""

from . import _native
from ._agents import (
    E3,
    Decision,
    Episodes,
    Features,
    IntegerQ,
    Linear,
    ModelBased,
    PhasedQ,
    QLearning,
    TileCoding,
    load_agent,
)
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
    "E3",
    "Belief",
    "Choice",
    "Decision",
    "Episodes",
    "Error",
    "Features",
    "FileError",
    "Filter",
    "HealthyMonitor",
    "Inference",
    "IntegerQ",
    "Learned",
    "Linear",
    "Mdp",
    "Model",
    "ModelBased",
    "Network",
    "PhasedQ",
    "Picture",
    "QLearning",
    "Random",
    "Result",
    "Solution",
    "SparseSampling",
    "SurmiseWarning",
    "TileCoding",
    "Uct",
    "Verdict",
    "info",
    "learn",
    "load",
    "load_agent",
    "run",
]

"""The device's learning agents, in the chip's arithmetic."""

from .agent import Decision
from .counting import E3, ModelBased
from .episodes import Episodes
from .features import Features, TileCoding
from .linear import Linear
from .opening import load_agent
from .phased import PhasedQ
from .q_learning import IntegerQ, QLearning

__all__ = [
    "E3",
    "Decision",
    "Episodes",
    "Features",
    "IntegerQ",
    "Linear",
    "ModelBased",
    "PhasedQ",
    "QLearning",
    "TileCoding",
    "load_agent",
]

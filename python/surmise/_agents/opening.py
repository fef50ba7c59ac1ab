"""Opening a snapshot as an agent, with nothing said of its kind or sizes."""

import math
import warnings
from typing import Any

from .. import _native as native
from .._errors import Error, SurmiseWarning
from .agent import Source, find_snapshot
from .counting import E3, ModelBased
from .linear import Linear
from .phased import PhasedQ
from .q_learning import LARGEST_Q16, IntegerQ, QLearning

Opened = QLearning | IntegerQ | ModelBased | E3 | PhasedQ | Linear

STORED_SETTINGS = ("states", "features", "actions", "successors", "traces", "discount")
# The settings that are tried against the hashes in the snapshot of an agent that counts.
DISCOUNTS = [0.95, *(thousandths / 1000 for thousandths in range(999, -1, -1))]
OPTIMISMS = [(known, bonus) for known in range(1, 101) for bonus in (0.1, 0.0)]
# The hashes do not depend on the sizes, so they are tried on agents that are quick to make.
TINY: dict[str, Any] = {"states": 1, "actions": 1, "successors": 1}
# For E3, if its own is not given. `surmise info` takes the same.
ASSUMED_MIXING_TIME = 100


def load_agent(source: Source, *, tag: int | None = None, **settings: Any) -> Any:
    """Opens a snapshot, or a raw dump of flash, as a live agent. `source` is a path or bytes.

    Of two slots it takes the newer that is whole, and has the `tag` if one is given. The kind, the
    sizes, the discount and the generator come from the snapshot. Other `settings` are named as for
    the agent's class, and have its defaults. With the firmware's, it goes on with the same bits.

    An agent that counts stores only hashes of its discount and its outlook, from which the usual
    ones are recognised. If they are not, there is a warning, and the counts are planned again. Then
    give the settings, or make the agent yourself and call its `load`. `IntegerQ` gets the widest
    range of rewards that keeps its table as it is. `PhasedQ` needs `step=` to go on learning.
    """
    snapshot = find_snapshot(source, None, tag)
    facts = snapshot.facts()
    settings = {name: facts[name] for name in STORED_SETTINGS if name in facts} | settings
    agent: Opened
    match facts["holds"]:
        case "q_learning":
            agent = QLearning(**settings)
        case "integer_q_learning":
            reach = widest_reward(snapshot.unit(), facts["discount"])
            settings = {"lowest_reward": -reach, "highest_reward": reach} | settings
            agent = IntegerQ(**settings)
        case "linear":
            agent = Linear(**settings)
        case "phased_q_learning":
            agent = phased(snapshot, settings)
        case "model_based":
            agent = model_based(snapshot, settings)
        case _:
            mixing = {"mixing_time": ASSUMED_MIXING_TIME if facts["has_mixing_time"] else 0}
            agent = E3(**with_discount(E3, snapshot, mixing | settings))
    agent.load(source, tag=tag)
    if isinstance(agent, ModelBased | E3) and hashes(agent) != snapshot.plan_hashes():
        # Release 0.1's hashes cannot be compared, so there a discount that is given is believed.
        if snapshot.plan_hashes() is not None or "discount" not in settings:
            cause = (
                "the snapshot does not show the settings that it was saved with, or they are not "
                f"these; give any that differ from {agent!r}"
            )
            warnings.warn(cause, SurmiseWarning, stacklevel=2)
        try:
            agent.value(0, 0)
        except Error:
            agent.run()
    return agent


def widest_reward(unit: float, discount: float) -> float:
    """The largest reward whose returns fit an integer table with this unit."""
    horizon = 4096 if discount >= 1 else math.ceil(1 / (1 - discount))
    room = 2**30 - 1 - 2 * horizon
    return math.floor(min(room * unit / horizon, LARGEST_Q16) * 2**16) / 2**16


def no_simulator(*_: object) -> tuple[int, float]:
    """Stands for a simulator that was not given."""
    raise Error("to go on learning, give load_agent the simulator as step=", "usage")


def phased(snapshot: native.Snapshot, settings: dict[str, Any]) -> PhasedQ:
    """Masks are not stored, so with none given, those that the values show are taken."""
    settings.setdefault("step", no_simulator)
    agent = PhasedQ(**settings)
    if settings.get("allowed") is None:
        agent._native = native.PhasedAgent(agent.settings, snapshot.likely_masks())
    return agent


def hashes(agent: ModelBased | E3) -> tuple[int, int]:
    """Of an agent's settings, and of its outlook."""
    return native.Snapshot(agent.snapshot()).plan_hashes() or (0, 0)


def with_discount(
    kind: type[ModelBased | E3], snapshot: native.Snapshot, settings: dict[str, Any]
) -> dict[str, Any]:
    """Adds the discount under which the hash is right, or else the one that the plan shows."""
    if "discount" in settings:
        return settings
    wanted, tiny = snapshot.plan_hashes(), settings | TINY
    for discount in DISCOUNTS:
        if wanted and hashes(kind(**tiny, discount=discount))[0] == wanted[0]:
            return settings | {"discount": discount}
    shown = snapshot.likely_discount()
    return settings if shown is None else settings | {"discount": shown}


def model_based(snapshot: native.Snapshot, settings: dict[str, Any]) -> ModelBased:
    """An optimist if the hash is that of a usual one, and otherwise a cautious agent."""
    agent = ModelBased(**with_discount(ModelBased, snapshot, settings))
    wanted, probe = snapshot.plan_hashes(), ModelBased(1, 1, 1)
    for optimism in OPTIMISMS:
        probe.use_optimism(*optimism)
        if wanted and hashes(probe)[1] == wanted[1]:
            agent.use_optimism(*optimism)
            break
    return agent

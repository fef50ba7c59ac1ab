"""Reading the table of a Gymnasium environment."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from . import _native
from ._errors import Error
from ._names import Values, names, state_names

# Gymnasium's and Stable-Baselines3's, which pass on each step as it is or only cut episodes short.
ONLOOKERS = {
    "Autoreset",
    "HumanRendering",
    "Monitor",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "RecordVideo",
    "RenderCollection",
    "TimeLimit",
}


def refuse_what_the_table_lacks(env: Any, inner: Any) -> None:
    """The table's best policy would not be the environment's."""
    if getattr(inner, "fickle_passenger", False):
        cause = "Taxi's table does not show its fickle passenger"
        raise Error(f"{cause}; make it without one, or train an agent in it", "unsupported")
    while env is not inner:
        name, step = type(env).__name__, getattr(type(env), "step", None)
        if name not in ONLOOKERS and step and step.__qualname__ != "Wrapper.step":
            cause = f"the wrapper {name} may change each step, and the table does not show how"
            raise Error(f"{cause}; give env.unwrapped to take the table as it is", "unsupported")
        env = getattr(env, "env", inner)


def entries(table: Any) -> Mapping[Any, Any]:
    return table if isinstance(table, Mapping) else dict(enumerate(table))


def places(keys: Iterable[Any]) -> dict[Any, int]:
    """Whole numbers rise, and other keys stay in their order."""
    unique = list(dict.fromkeys(keys))
    if all(isinstance(key, Integral) for key in unique):
        unique.sort()
    return {key: place for place, key in enumerate(unique)}


def mdp_from_gymnasium(
    env: Any, states: Values | Mapping[str, Values] | None, actions: Values | None, normalize: bool
) -> tuple[_native.Model, list[int] | None]:
    """As `Mdp.from_gymnasium`, with the places of the states in which episodes start."""
    if isinstance(env, str):
        raise TypeError(f"env must be an environment, such as gymnasium.make({env!r})")
    inner = getattr(env, "unwrapped", env)
    table = inner if isinstance(inner, Mapping) else getattr(inner, "P", None)
    if table is None or len(table) == 0:
        cause = f"{type(inner).__name__} has no table P of its transitions; an agent needs none"
        raise Error(cause, "unsupported")
    refuse_what_the_table_lacks(env, inner)
    table = {state: entries(own) for state, own in entries(table).items()}
    state_places = places(table)
    action_places = places(action for own in table.values() for action in own)

    def outcome(state: Any, action: Any, entry: Any) -> tuple[float, int | None, float, bool]:
        try:
            probability, after, reward, done = entry
            read = float(probability), state_places.get(after), float(reward), bool(done)
        except (TypeError, ValueError):
            cause = f"{entry!r} is not (probability, next state, reward, done)"
            raise Error(f"P[{state}][{action}]: {cause}") from None
        if read[1] is None and not done and probability:
            raise Error(f"P[{state}][{action}] leads to {after!r}, which is no state of the table")
        return read

    rows = [
        [
            (place, [outcome(state, action, entry) for entry in table[state][action]])
            for action, place in action_places.items()
            if action in table[state]
        ]
        for state in state_places
    ]
    chances = np.asarray(getattr(inner, "initial_state_distrib", None))
    starts = np.flatnonzero(chances).tolist() if chances.shape == (len(table),) else None
    model = _native.mdp_from_episodes(
        state_names(state_places.keys() if states is None else states, len(table)),
        names("actions", action_places if actions is None else actions, len(action_places)),
        states is not None or actions is not None,
        rows,
        starts,
        normalize,
    )
    return model, starts

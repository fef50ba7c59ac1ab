"""A Gymnasium environment, with its states and actions numbered as an agent's."""

import math
from collections.abc import Callable
from typing import Any

from .._errors import Error
from . import checks

Encode = Callable[[Any], Any]


def discrete(space: Any) -> range | None:
    """The members of a `Discrete` space. Gymnasium is not imported, so it is known by its parts."""
    if not hasattr(space, "n") or getattr(space, "shape", ()) != ():
        return None
    start = int(getattr(space, "start", 0))
    return range(start, start + int(space.n))


def numbering(env: Any, states: int) -> Encode:
    """From a discrete observation to a state. The agent may have one more, for a model's `done`."""
    space = getattr(env, "observation_space", None)
    members = discrete(space)
    if members is None:
        cause = f"the observations are {space}, not Discrete; give encode=, or use surmise.Linear"
        raise Error(cause, "usage")
    if len(members) not in (states, states - 1):
        raise Error(f"the agent has {states} states, and the environment {len(members)}", "usage")
    low, high = members[0], members[-1]
    return lambda observation: checks.whole("the observation", observation, low, high) - low


class World:
    """The environment in its present state, and the sums of the episode so far."""

    encode: Encode
    state: Any
    mask: checks.Mask
    terminated = is_over = False
    length, earned = 0, 0.0

    def __init__(self, env: Any, actions: int, masks: bool, episode_steps: int | None) -> None:
        members = discrete(getattr(env, "action_space", None))
        if members is None:
            raise checks.refusal("env", "one Gymnasium environment with Discrete actions", env)
        if len(members) != actions:
            cause = f"the agent has {actions} actions, and the environment {len(members)}"
            raise Error(cause, "usage")
        self._env, self._actions, self._masks = env, members, masks
        self._longest = episode_steps or math.inf

    def reset(self, seed: int | None) -> None:
        """Starts an episode."""
        self.terminated = self.is_over = False
        self.length, self.earned = 0, 0.0
        self._see(*parts("reset", self._env.reset(seed=seed), "observation, info"))

    def step(self, action: int) -> float:
        """Carries out an action, and gives its reward."""
        outcome = self._env.step(self._actions[action])
        observation, reward, terminated, truncated, info = parts(
            "step", outcome, "observation, reward, terminated, truncated, info"
        )
        paid = checks.real("the environment's reward", reward)
        self.length, self.earned = self.length + 1, self.earned + paid
        self.terminated = bool(terminated)
        self.is_over = self.terminated or bool(truncated) or self.length >= self._longest
        # What follows an end need not be a state at all.
        if self.terminated:
            self.state = self.mask = None
        else:
            self._see(observation, info)
        return paid

    def _see(self, observation: Any, info: Any) -> None:
        self.state = self.encode(observation)
        self.mask = info.get("action_mask") if self._masks and isinstance(info, dict) else None


def parts(call: str, result: Any, names: str) -> tuple[Any, ...]:
    """What the environment gave, if it keeps to Gymnasium's interface."""
    if not isinstance(result, tuple) or len(result) != names.count(",") + 1:
        raise checks.refusal(f"what the environment's {call} gives", f"({names})", result)
    return result

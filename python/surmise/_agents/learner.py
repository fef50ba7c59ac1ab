"""What the agents that learn from steps have in common: acting, freezing and training."""

from abc import ABC, abstractmethod
from typing import Any, SupportsIndex

import numpy as np

from .. import _native as native
from .._errors import Error
from .._progress import Meter, Progress
from . import checks
from .agent import Agent, Decision
from .checks import Allowed, Mask
from .episodes import Episodes
from .world import Encode, World

STEPS_BETWEEN_NEWS = 256


class Learner(Agent, ABC):
    """An agent that chooses with `act` and learns with `observe`, which are independent."""

    _native: native.TabularAgent | native.LinearAgent
    _trainings = 0

    @abstractmethod
    def _state(self, name: str, state: Any) -> Any:
        """A state as the module takes it."""

    @abstractmethod
    def _encoding(self, env: Any) -> Encode:
        """How to make states of an environment's observations, if the user does not say."""

    @abstractmethod
    def _tick(self, world: World, action: int | None) -> int | None:
        """Takes a step and learns from it. Is given, and gives, any action chosen in advance."""

    @abstractmethod
    def _leave_episode(self) -> None:
        """Makes sure that the next step is not taken to follow the last."""

    def act(self, state: Any, *, allowed: Allowed = None, mask: Mask = None) -> Decision:
        """Chooses an action, and says why.

        `allowed` lists the actions that may be taken. `mask` says the same with a 0 or a 1 for each
        action, as Gymnasium's `info["action_mask"]` does. By default all may be.
        """
        state, bits = self._state("state", state), self._mask(allowed, mask)
        return Decision(*self._native.act(state, bits, None))

    def act_or_defer(
        self,
        state: Any,
        fallback: SupportsIndex,
        *,
        min_visits: int = 20,
        margin: float = 0.0,
        allowed: Allowed = None,
        mask: Mask = None,
    ) -> Decision:
        """Keeps to `fallback`, the existing controller's action, until another is clearly better.

        That one must have been tried `min_visits` times, and be worth more by `margin`. The agent
        goes by its best estimates, and never explores. With both settings 0, this is `act`.
        """
        restraint = (
            self._index("fallback", fallback, "actions"),
            checks.whole("min_visits", min_visits),
            checks.real("margin", margin, 0),
        )
        state, bits = self._state("state", state), self._mask(allowed, mask)
        return Decision(*self._native.act(state, bits, restraint))

    def freeze(self, frozen: bool = True) -> None:
        """Stops or resumes learning and exploring. Frozen, it takes the best that it has tried."""
        self._native.freeze(checks.flag("frozen", frozen))

    @property
    def frozen(self) -> bool:
        """Whether it has stopped learning and exploring."""
        return self._native.frozen

    def train(
        self,
        env: Any,
        *,
        episodes: int | None = None,
        steps: int | None = None,
        episode_steps: int | None = None,
        encode: Encode | None = None,
        masks: bool = True,
        seed: int | None = None,
        progress: Progress = None,
    ) -> Episodes:
        """Acts and learns in a Gymnasium environment, for so many `episodes` or `steps`.

        With both it stops at whichever comes first. A frozen agent only acts, which evaluates it.
        `terminated` is an end. `truncated`, or reaching `episode_steps`, is an ordinary step whose
        next state still counts, and then a new episode starts.

        State and action 0 are the `start` of their `Discrete` spaces. For other observations,
        `encode(observation)` gives the state. An `action_mask` in `info` is kept to, unless `masks`
        is false. `seed` is for the first reset. By default it follows from the agent's own seed,
        and differs for each call. After Ctrl-C the agent keeps what it has learned.
        """
        given = {"episodes": episodes, "steps": steps, "episode_steps": episode_steps}
        episodes, steps, longest = (checks.optional(checks.count)(*own) for own in given.items())
        if episodes is None and steps is None:
            raise Error("say how long to train, with episodes= or steps=", "usage")
        if encode is not None and not callable(encode):
            raise checks.refusal("encode", "a function", encode)
        masks = checks.flag("masks", masks)
        world = World(env, self._settings["actions"], masks, longest)
        world.encode = self._encoding(env) if encode is None else encode
        own_seed = self._settings.get("seed", 0) + (self._trainings << 64)
        seed = own_seed if seed is None else checks.SETTINGS["seed"]("seed", seed)
        self._trainings += 1

        returns: list[float] = []
        lengths: list[int] = []
        taken, total = 0, 0.0
        with Meter(progress) as meter:
            while len(returns) != episodes and taken != steps:
                world.reset(None if taken else seed)
                action = None
                try:
                    while not world.is_over and taken != steps:
                        action, taken = self._tick(world, action), taken + 1
                        if taken % STEPS_BETWEEN_NEWS == 0:
                            shares = len(returns) / (episodes or np.inf), taken / (steps or np.inf)
                            meter.show(f"training, episode {len(returns) + 1}", max(shares))
                finally:
                    self._leave_episode()
                total += world.earned
                if world.is_over:
                    returns.append(world.earned)
                    lengths.append(world.length)
        name = type(self).__name__
        return Episodes(name, np.array(returns), np.array(lengths, np.int64), taken, total)

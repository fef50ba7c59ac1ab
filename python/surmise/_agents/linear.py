"""The agent whose values are linear in a state's features."""

import math
from typing import Any, SupportsFloat, SupportsIndex

from numpy.typing import ArrayLike

from .. import _native as native
from .._errors import Error
from . import checks
from .checks import Allowed, Mask
from .features import Features, reals, row
from .learner import Learner
from .world import Encode, World, discrete, numbering

State = Features | ArrayLike


class Linear(Learner):
    """SARSA(λ), or with `q_learning` Watkins's Q(λ), as `surmise_linear` in C.

    A state is `Features`, as a `TileCoding` gives, or an array with the value of every feature.
    `traces` is at least the features that are active in one state, and best 10 to 20 times that.
    `rate` is the share of a state's error that one step removes, and `trace_decay` is λ. A step
    that would take a weight past `weight_limit` is refused. Visits count each action's updates.

    In `train`, a `Discrete` observation is one active feature, and any other gives the values of
    all. For tile coding, pass the `TileCoding` as `encode`.
    """

    _native: native.LinearAgent

    def __init__(
        self,
        features: int,
        actions: int,
        traces: int,
        *,
        discount: float = 0.95,
        q_learning: bool = False,
        rate: float = 0.2,
        trace_decay: float = 0.9,
        epsilon: float = 0.1,
        weight_limit: float = 1e9,
        seed: int = 0,
    ) -> None:
        self._settings = checks.settings(
            features=features,
            actions=actions,
            traces=traces,
            discount=discount,
            q_learning=q_learning,
            rate=rate,
            trace_decay=trace_decay,
            epsilon=epsilon,
            weight_limit=weight_limit,
            seed=seed,
        )
        self._native = native.LinearAgent(self._settings)

    def observe(
        self,
        state: State,
        action: SupportsIndex,
        reward: SupportsFloat,
        next_state: State | None,
        terminated: bool = False,
        *,
        next_action: SupportsIndex | None = None,
        next_allowed: Allowed = None,
        next_mask: Mask = None,
    ) -> None:
        """Learns from one step, once the `next_action` has been chosen, by anyone.

        An episode ends if `terminated` is true or `next_state` is None, and then there is no next
        action. If it only runs out of time, observe the step as usual and call `time_out`.
        """
        own, onward = self._state("state", state), None
        taken, paid = self._index("action", action, "actions"), checks.real("reward", reward)
        if not checks.flag("terminated", terminated) and next_state is not None:
            if next_action is None:
                raise checks.refusal("next_action", "given unless the episode ends", None)
            onward = (
                self._state("next_state", next_state),
                self._mask(next_allowed, next_mask, "next_"),
                self._index("next_action", next_action, "actions"),
            )
        self._native.observe(own, taken, paid, onward)

    def time_out(self) -> None:
        """Ends an episode that only ran out of time."""
        self._native.time_out()

    def value(self, state: State, action: SupportsIndex) -> float:
        """An action's estimated return."""
        own = self._state("state", state)
        return self._native.value(own, self._index("action", action, "actions"))

    def warm_start(self, state: State, action: SupportsIndex, value: float) -> None:
        """Makes the least change to the weights that gives an action this value.

        A few passes over a solved model's values are a warm start.
        """
        own, taken = self._state("state", state), self._index("action", action, "actions")
        self._native.warm_start(own, taken, checks.real("value", value))

    def set_epsilon(self, epsilon: float) -> None:
        """Changes the chance of a random action."""
        self._native.set_epsilon(checks.share("epsilon", epsilon))

    def _state(self, name: str, state: Any) -> tuple[list[int] | None, list[float] | None]:
        if not isinstance(state, Features):
            return None, reals(name, state, self._settings["features"])
        each, last = f"each feature of {name}", self._settings["features"] - 1
        indices = [checks.whole(each, own, 0, last) for own in row(name, state.indices)]
        if state.values is None:
            return indices, None
        return indices, reals(f"{name}.values", state.values, len(indices))

    def _encoding(self, env: Any) -> Encode:
        space, features = getattr(env, "observation_space", None), self._settings["features"]
        if discrete(space) is not None:
            number = numbering(env, features)
            return lambda observation: Features([number(observation)])
        if math.prod(getattr(space, "shape", None) or ()) != features:
            cause = f"the observations are {space}, not {features} features; give encode="
            raise Error(cause + ", such as a TileCoding", "usage")
        return lambda observation: observation

    def _tick(self, world: World, chosen: int | None) -> int | None:
        # An environment may reuse one array, so the state is read before the step.
        state = self._state("state", world.state)
        if chosen is None:
            chosen = self._native.act(state, self._mask(None, world.mask), None)[0]
        reward, onward = world.step(chosen), None
        if not world.terminated:
            reached, bits = self._state("state", world.state), self._mask(None, world.mask)
            onward = reached, bits, self._native.act(reached, bits, None)[0]
        self._native.observe(state, chosen, reward, onward)
        return None if onward is None else onward[2]

    def _leave_episode(self) -> None:
        self.time_out()

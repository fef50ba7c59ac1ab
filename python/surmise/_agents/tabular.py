"""The agents that learn a table from steps."""

from typing import Any, SupportsFloat, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from .. import _native as native
from .._model import Model
from . import checks
from .agent import native_model
from .checks import Allowed, Mask
from .learner import Learner
from .world import Encode, World, numbering


class Tabular(Learner):
    """An agent whose states and actions are numbered from 0."""

    _native: native.TabularAgent
    _largest_reward = checks.LARGEST_F32

    def __init__(self, kind: str, **settings: Any) -> None:
        self._settings = checks.settings(**settings)
        self._native = native.TabularAgent(kind, self._settings, [])

    def observe(
        self,
        state: SupportsIndex,
        action: SupportsIndex,
        reward: SupportsFloat,
        next_state: SupportsIndex | None,
        terminated: bool = False,
        *,
        next_allowed: Allowed = None,
        next_mask: Mask = None,
    ) -> None:
        """Learns from one step, whoever chose its action.

        An episode ends if `terminated` is true or `next_state` is None. A time-out, which Gymnasium
        calls `truncated`, is an ordinary step. The next state's actions are given as for `act`.
        """
        pair, onward = self._pair(state, action), None
        paid = checks.real("reward", reward, -self._largest_reward, self._largest_reward)
        if not checks.flag("terminated", terminated) and next_state is not None:
            bits = self._mask(next_allowed, next_mask, "next_")
            onward = self._state("next_state", next_state), bits
        self._native.observe(*pair, paid, onward)

    def value(self, state: SupportsIndex, action: SupportsIndex) -> float:
        """An action's estimated return. Until it is frozen, an optimist adds its bonus."""
        return self._native.value(*self._pair(state, action))

    @property
    def action_values(self) -> NDArray[np.float64]:
        """The best estimates, by state and action. One that was never tried is NaN."""
        values, visits, _ = self._native.table()
        return np.where(visits > 0, values, np.nan).reshape(self._settings["states"], -1)

    @property
    def visits(self) -> NDArray[np.int64]:
        """The samples behind each estimate, by state and action."""
        return self._native.table()[1].reshape(self._settings["states"], -1)

    @property
    def values(self) -> NDArray[np.float64]:
        """Each state's best estimate, or NaN where nothing was tried."""
        best: NDArray[np.float64] = np.fmax.reduce(self.action_values, axis=1)
        return best

    @property
    def policy(self) -> NDArray[np.int64]:
        """What the agent does in each state when it is frozen."""
        return self._native.table()[2]

    def warm_start(self, model: Model, visits: int = 20) -> None:
        """Solves an MDP at the agent's discount, and takes each pair as tried `visits` times.

        States and actions are numbered as in the model's image, and costs count as negative
        rewards. A Q-learner may lack a last state that is terminal, such as `done`. An agent that
        counts must have it, and refuses a model whose policy its `successors` cannot keep.
        """
        self._native.warm_start(native_model(model), checks.count("visits", visits))

    def _state(self, name: str, state: Any) -> int:
        return self._index(name, state, "states")

    def _pair(self, state: SupportsIndex, action: SupportsIndex) -> tuple[int, int]:
        return self._state("state", state), self._index("action", action, "actions")

    def _encoding(self, env: Any) -> Encode:
        return numbering(env, self._settings["states"])

    def _tick(self, world: World, _: int | None) -> None:
        state = world.state
        action = self.act(state, mask=world.mask).action
        reward = world.step(action)
        # An `encode` that gives None must not pass for an end.
        onward = None if world.terminated else self._state("state", world.state)
        self.observe(state, action, reward, onward, next_mask=world.mask)

    def _leave_episode(self) -> None:
        """A table's steps stand alone."""

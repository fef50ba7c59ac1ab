"""Phased Q-learning, over a simulator."""

from collections.abc import Callable, Iterable
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from .. import _native as native
from .._errors import Error
from .._model import Model
from .._progress import Progress
from . import checks
from .agent import Agent, Decision, native_model, run_in_slices
from .checks import Allowed, Mask

# The work units between news of progress: about 1,000 calls.
SLICE = 3000

Step = Callable[[int, int, native.Random], tuple[Any, ...]]


class PhasedQ(Agent):
    """Learns a table from a simulator that can start in any state, as `surmise_phased` in C.

    `step(state, action, random)` returns `(next_state, reward)`, and may add `done`, as for the
    planners. States are numbered from 0, and all luck must come from `random`. `allowed(state)`
    lists a state's actions, and none makes it terminal. Each of the `phases`, by default
    5 / (1 - discount), draws so many `samples` of every pair. The agent learns only in `run`.
    """

    _native: native.PhasedAgent

    def __init__(
        self,
        step: Step,
        states: int,
        actions: int,
        *,
        allowed: Callable[[int], Iterable[SupportsIndex]] | None = None,
        discount: float = 0.95,
        samples: int = 32,
        phases: int | None = None,
        seed: int = 0,
    ) -> None:
        for name, callback in {"step": step, "allowed": allowed or step}.items():
            if not callable(callback):
                raise checks.refusal(name, "a function", callback)
        self._step = step
        self._settings = checks.settings(
            states=states,
            actions=actions,
            discount=discount,
            samples=samples,
            phases=phases,
            seed=seed,
        )
        # This refuses absurd sizes before `allowed` is asked about every state.
        self._native = native.PhasedAgent(self._settings, [])
        if allowed is not None:
            actions, masks = self._settings["actions"], []
            for state in range(states):
                name = f"allowed({state})"
                masks.append(
                    checks.bits(name, checks.listed(name, allowed(state), actions), actions)
                )
            self._native = native.PhasedAgent(self._settings, masks)

    def run(self, budget: int | None = None, *, progress: Progress = None) -> bool:
        """Goes on learning, for at most `budget` work units, 3 for a step. True if it is done.

        After an exception from the simulator, or Ctrl-C, calling again retries the same sample.
        """

        def run(units: int) -> bool:
            return self._native.run(self._sample, units)

        # A slice must pay for comparing a state's actions.
        units = SLICE + self._settings["actions"]
        return run_in_slices(run, budget, units, "sampling", progress)

    def act(self, state: SupportsIndex, *, allowed: Allowed = None, mask: Mask = None) -> Decision:
        """The best action so far, among the state's own and any that are listed or flagged."""
        state, bits = self._index("state", state, "states"), self._mask(allowed, mask)
        return Decision(*self._native.act(state, bits))

    def value(self, state: SupportsIndex, action: SupportsIndex) -> float:
        """An action's estimated return."""
        state = self._index("state", state, "states")
        return self._native.value(state, self._index("action", action, "actions"))

    @property
    def action_values(self) -> NDArray[np.float64]:
        """The estimates, by state and action. One that is not allowed is NaN."""
        return self._native.action_values().reshape(self._settings["states"], -1)

    @property
    def values(self) -> NDArray[np.float64]:
        """Each state's best estimate, which is 0 in a terminal state."""
        best: NDArray[np.float64] = np.fmax.reduce(self.action_values, axis=1)
        return np.nan_to_num(best)

    @property
    def policy(self) -> NDArray[np.int64]:
        """Each state's best action, or -1 in a terminal state."""
        table = np.nan_to_num(self.action_values, nan=-np.inf)
        return np.where(table.max(axis=1) > -np.inf, table.argmax(axis=1), -1)

    def warm_start(self, model: Model) -> None:
        """Solves an MDP, and starts each state from its value there, which saves phases."""
        self._native.warm_start(native_model(model))

    def _sample(self, state: int, action: int, random: native.Random) -> tuple[int | None, float]:
        outcome = self._step(state, action, random)
        try:
            if not isinstance(outcome, tuple) or not 2 <= len(outcome) <= 4:
                raise checks.refusal(
                    "the result", "(next_state, reward), perhaps with done", outcome
                )
            is_done = len(outcome) > 2 and checks.flag("done", outcome[2])
            onward = None if is_done else self._index("next_state", outcome[0], "states")
            return onward, checks.real("reward", outcome[1])
        except Error as error:
            raise Error(f"step({state}, {action}, random): {error}") from None

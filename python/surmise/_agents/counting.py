"""The agents that count transitions, and plan on their frequencies."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _native as native
from .._errors import Error
from .._labels import in_order
from .._progress import Progress
from . import checks
from .agent import run_in_slices
from .tabular import Tabular

MOST_STATES = 2**20 - 1
# The work units between looks for Ctrl-C.
SLICE = 2**22
OBSERVED_REWARDS = np.zeros(0, np.float32)


class Counting(Tabular):
    """An agent that learns a model."""

    _forgetting = 0

    def __init__(self, kind: str, **settings: Any) -> None:
        checks.whole("states", settings["states"], 1, MOST_STATES)
        if np.float32(checks.share("discount", settings["discount"])) == 1:
            raise checks.refusal("discount", "below 1 for this agent", settings["discount"])
        super().__init__(kind, **settings)

    def set_forgetting(self, visits: int) -> None:
        """Follows a plant that drifts: a state's counts are halved when it has had so many visits.

        Give at least two for each action, or 0 to remember all that the counts can hold.
        """
        self._native.set_forgetting(checks.whole("visits", visits))
        self._forgetting = visits

    def run(self, budget: int | None = None, *, progress: Progress = None) -> bool:
        """Plans beyond what each tick does, for at most `budget` work units. True if it is done."""
        return run_in_slices(self._native.run, budget, SLICE, "planning", progress)

    @property
    def overflowed(self) -> int:
        """The samples whose next state found no slot. If they are many, allow more successors."""
        return self._native.overflowed()


class ModelBased(Counting):
    """An agent that learns a model, as `surmise_model` in C.

    It starts cautious, as suits a log, and explores only by `epsilon`. Where steps are dear, call
    `use_optimism()`. Each pair tells apart so many `successors`. State the range of rewards if you
    know it: one outside is refused. `budget` is the work units in a tick, and 0 means about 4,096.
    """

    def __init__(
        self,
        states: int,
        actions: int,
        successors: int,
        *,
        discount: float = 0.95,
        lowest_reward: float = -math.inf,
        highest_reward: float = math.inf,
        budget: int = 0,
        epsilon: float = 0.1,
        seed: int = 0,
    ) -> None:
        super().__init__(
            "ModelBased",
            states=states,
            actions=actions,
            successors=successors,
            discount=discount,
            lowest_reward=lowest_reward,
            highest_reward=highest_reward,
            budget=budget,
            epsilon=epsilon,
            seed=seed,
        )
        self._epsilon: float = self._settings["epsilon"]
        self._optimism: tuple[int, float] | None = None
        self._rewards: NDArray[np.float32] = OBSERVED_REWARDS

    def use_optimism(self, known: int = 1, bonus: float = 0.1) -> None:
        """Takes a pair to earn the most until it is tried `known` times, and then adds a bonus.

        The defaults are MBIE-EB, and need no tuning. With no bonus it is R-max.
        """
        optimism = checks.count("known", known), checks.real("bonus", bonus, 0, 1000)
        self._native.set_known(*optimism)
        self._optimism = optimism

    def use_caution(self) -> None:
        """Takes an untried pair to earn the least."""
        self._native.set_known(1, None)
        self._optimism = None

    @property
    def optimism(self) -> tuple[int, float] | None:
        """The `known` and `bonus` of an optimist, or None while the agent is cautious."""
        return self._optimism

    def set_epsilon(self, epsilon: float) -> None:
        """Changes the chance of a random action, while the agent is cautious."""
        self._epsilon = checks.share("epsilon", epsilon)
        self._native.set_epsilon(self._epsilon)

    def set_rewards(self, rewards: ArrayLike | None) -> None:
        """Starts planning again, for `rewards[state, action]` or with None for the observed ones.

        If the agent has learned anything, call `run` before it acts.
        """
        table = OBSERVED_REWARDS if rewards is None else self._table(rewards)
        # The core borrows a table for life, so the agent moves to a new home that has this one.
        settings = self._settings | {"epsilon": self._epsilon}
        moved = native.TabularAgent("ModelBased", settings, [self._rewards, table])
        moved.set_known(*self._optimism or (1, None))
        moved.set_forgetting(self._forgetting)
        moved.use_rewards(0)
        moved.load(native.Snapshot(self.snapshot()))
        moved.freeze(self.frozen)
        moved.use_rewards(1)
        self._native, self._rewards = moved, table

    def _table(self, rewards: ArrayLike) -> NDArray[np.float32]:
        shape = self._settings["states"], self._settings["actions"]
        table = np.asarray(in_order("rewards", rewards, *shape))
        if table.shape != shape or table.dtype.kind not in "biuf":
            found = f"{table.dtype} of shape {table.shape}"
            raise Error(f"rewards must be numbers of shape {shape}, not {found}", "usage")
        for state, action in np.argwhere(~(np.abs(table) <= checks.LARGEST_F32))[:1]:
            checks.real(f"rewards[{state}, {action}]", table[state, action])
        return table.astype(np.float32).ravel()


class E3(Counting):
    """E³, which explores on purpose and then stops, as `surmise_e3` in C. It draws no luck.

    A state is known once each action has been tried `known` times, which `anytime` doubles at steps
    1,000 * 4**k. With a `mixing_time` it maximises the mean reward over so many steps. It exploits
    wherever the known states promise `target`, and explores while the discounted chance of reaching
    an unknown state exceeds `escape_threshold`. The rest is as for `ModelBased`.
    """

    def __init__(
        self,
        states: int,
        actions: int,
        successors: int,
        *,
        discount: float = 0.95,
        lowest_reward: float = -math.inf,
        highest_reward: float = math.inf,
        budget: int = 0,
        known: int = 8,
        anytime: bool = False,
        mixing_time: int = 0,
        target: float | None = None,
        escape_threshold: float = 0.01,
    ) -> None:
        if checks.whole("mixing_time", mixing_time) == 1:
            raise checks.refusal("mixing_time", "0, or at least 2", mixing_time)
        super().__init__(
            "E3",
            states=states,
            actions=actions,
            successors=successors,
            discount=discount,
            lowest_reward=lowest_reward,
            highest_reward=highest_reward,
            budget=budget,
            known=known,
            anytime=anytime,
            mixing_time=mixing_time,
            target=target,
            escape_threshold=escape_threshold,
        )

    def set_known(self, known: int) -> None:
        """Changes the tries of each action after which a state is known."""
        self._native.set_known(checks.count("known", known), None)

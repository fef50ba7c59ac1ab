"""Q-learning, in floats and in integers."""

from typing import SupportsIndex

from . import checks
from .tabular import Tabular

# The most that an int32_t holds, where 65,536 is 1.
LARGEST_Q16 = (2**31 - 1) / 2**16
NAMED_RATES = {"rescaled": "rescaled", "1/n": "harmonic"}
POWER = "n^-"


class QTable(Tabular):
    """A value and a count of visits for each state and action."""

    def set_epsilon(self, epsilon: float) -> None:
        """Explores from now on with this chance of a random action."""
        self._native.set_epsilon(checks.share("epsilon", epsilon))

    def set_rate(self, rate: float | str) -> None:
        """Changes the learning rate at a pair's nth visit, which is written as for `surmise train`.

        It is "rescaled", the default, for 1 / (1 + (1 - discount)(n - 1)); "1/n"; a power such as
        "n^-0.6", which integers lack; or a constant, for a world that drifts.
        """
        if not isinstance(rate, str):
            self._native.set_rate("constant", checks.share("rate", rate))
        elif rate in NAMED_RATES:
            self._native.set_rate(NAMED_RATES[rate], 0)
        elif rate.startswith(POWER) and rate[len(POWER) :].replace(".", "", 1).isdecimal():
            self._native.set_rate("polynomial", float(rate[len(POWER) :]))
        else:
            raise checks.refusal(
                "rate", '"rescaled", "1/n", a power like "n^-0.6" or a number', rate
            )

    def set_value(
        self, state: SupportsIndex, action: SupportsIndex, value: float, visits: int = 1
    ) -> None:
        """Sets one value, as if it came from so many visits. More make it slower to change."""
        entry = checks.real("value", value), checks.whole("visits", visits)
        self._native.set_value(*self._pair(state, action), *entry)


class QLearning(QTable):
    """Q-learning in 32-bit floats, as `surmise_q` in C. It is the smallest and slowest learner.

    `discount` may be 1 only where every episode ends. `epsilon` is the chance of a random action.
    Every value starts at `initial_value`, and a high one makes the agent try everything.
    """

    def __init__(
        self,
        states: int,
        actions: int,
        *,
        discount: float = 0.95,
        epsilon: float = 0.1,
        initial_value: float = 0.0,
        seed: int = 0,
    ) -> None:
        super().__init__(
            "QLearning",
            states=states,
            actions=actions,
            discount=discount,
            epsilon=epsilon,
            initial_value=initial_value,
            seed=seed,
        )

    def set_softmax(self, temperature: float) -> None:
        """Draws actions in proportion to exp(value / temperature), until `set_epsilon`."""
        self._native.set_softmax(checks.real("temperature", temperature))


class IntegerQ(QTable):
    """Q-learning for a chip with no FPU, as `surmise_q_integer` in C.

    Numbers are given as floats, and rounded to the chip's, in which 65,536 is 1. Rewards are below
    32,768 in size, and one outside the stated range is refused. The rest is as for `QLearning`.
    """

    _largest_reward = LARGEST_Q16

    def __init__(
        self,
        states: int,
        actions: int,
        lowest_reward: float,
        highest_reward: float,
        *,
        discount: float = 0.95,
        epsilon: float = 0.1,
        initial_value: float = 0.0,
        seed: int = 0,
    ) -> None:
        super().__init__(
            "IntegerQ",
            states=states,
            actions=actions,
            lowest_reward=checks.real("lowest_reward", lowest_reward, -LARGEST_Q16, LARGEST_Q16),
            highest_reward=checks.real("highest_reward", highest_reward, -LARGEST_Q16, LARGEST_Q16),
            discount=discount,
            epsilon=epsilon,
            initial_value=initial_value,
            seed=seed,
        )

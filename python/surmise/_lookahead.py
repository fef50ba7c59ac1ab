"""Choosing an action with a simulator in place of a model."""

import numbers
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from . import _native
from ._errors import Error
from ._native import Random
from ._progress import Meter, Progress

MOST_ACTIONS = 1_000_000

Step = Callable[[Any, Any, Random], tuple[Any, ...]]
Allowed = Callable[[Any], Iterable[Hashable]]
OfState = Callable[[Any, Random], Any]


@dataclass(frozen=True)
class Choice:
    """A planner's decision.

    `value` is the estimated return of `action`, from `visits` samples, and `values` has that of
    each action which was tried. `reason` is "deferring" if the fallback was kept for want of
    evidence, "exploring" if UCT has only begun, and otherwise "exploiting". `finished` is false if
    a budget cut the search short.
    """

    action: Any
    value: float
    values: dict[Any, float]
    reason: str
    visits: int
    simulator_calls: int
    finished: bool


class Simulator:
    """The callbacks and the actions, as the module reads them."""

    def __init__(
        self, step: Step, actions: int | Iterable[Hashable], **optional: Callable[..., Any] | None
    ) -> None:
        for name, callback in {"step": step, **optional}.items():
            if not callable(callback) and (callback is not None or name == "step"):
                raise TypeError(f"{name} must be a function, not {callback!r}")
            setattr(self, name, callback)
        listed = range(actions) if isinstance(actions, numbers.Integral) else actions
        # The order of a set of strings, and so the decisions, would change from run to run.
        if isinstance(listed, str | set | frozenset) or not isinstance(listed, Iterable):
            raise TypeError(f"actions must be a count or a list, not {actions!r}")
        self.actions = tuple(islice(listed, MOST_ACTIONS + 1))
        if not 1 <= len(self.actions) <= MOST_ACTIONS:
            raise Error(f"there must be from 1 to {MOST_ACTIONS} actions", "usage")
        self.numbers: dict[Hashable, int] = {}
        for number, action in enumerate(self.actions):
            if not isinstance(action, Hashable):
                raise TypeError(f"the action {action!r} must be hashable, as a tuple is")
            if self.numbers.setdefault(action, number) != number:
                raise Error(f"the action {action!r} is listed twice", "usage")


class SparseSampling:
    """Chooses an action from a tree of simulated futures, as `surmise_lookahead` does on a chip.

    `step(state, action, random)` samples one step, and returns `(next_state, reward)`. It may add
    `done`, after which nothing more is earned, and then an observation. It must draw all its luck
    from `random`, a `surmise.Random`: that is how the actions get the same luck, and how a C
    simulator with the same draws gets the same decision. `actions` is a list, or a count.

    A state is any value that `copy.deepcopy` can copy. A callback gets its own copy, and may change
    it in place. Numbers, strings and tuples need no copy, so they are several times as quick.

    With A actions, a tree of `depth` levels and `width` samples of each action makes about
    (A * width) ** depth calls. `width` may be a list that starts at the root, whose last entry
    serves for the levels below it. Wide at the root and narrow below is usually best.

    - `allowed(state)` lists the actions that may be taken. Past the first 31, they are allowed all
      together or not at all.
    - A leaf is worth `rollout_steps` of `rollout_action(state, random)`, or of random actions, and
      then `leaf_value(state, random)`.
    - `sample_hidden(state, random)` returns the state to decide in with its hidden part drawn. For
      later choices not to see that part, `step` must report an observation: any value for all that
      the controller sees. Keep those coarse, since only histories that recur are learned from.
    - `common_numbers` gives every action the same random numbers.
    - `deepen` searches to depth 1, 2 and so on, so that a budget finds an answer early.
    - `caution` is the standard errors by which an action must beat a fallback.
    """

    def __init__(
        self,
        step: Step,
        actions: int | Iterable[Hashable],
        *,
        discount: float = 0.95,
        depth: int = 2,
        width: int | Sequence[int] = 8,
        allowed: Allowed | None = None,
        rollout_steps: int = 0,
        rollout_action: OfState | None = None,
        leaf_value: OfState | None = None,
        sample_hidden: OfState | None = None,
        common_numbers: bool = True,
        deepen: bool = False,
        caution: float = 1.0,
        seed: int = 0,
    ) -> None:
        if rollout_action is not None and rollout_steps == 0:
            raise Error("rollout_action would never be called: give rollout_steps too", "usage")
        self._simulator = Simulator(
            step,
            actions,
            allowed=allowed,
            rollout_action=rollout_action,
            leaf_value=leaf_value,
            sample_hidden=sample_hidden,
        )
        options = {
            "discount": discount,
            "depth": depth,
            "rollout_steps": rollout_steps,
            "common_numbers": common_numbers,
            "deepen": deepen,
            "caution": caution,
            "seed": seed,
        }
        widths = list(width) if isinstance(width, Iterable) else [width]
        self._native = _native.Planner.sparse(len(self._simulator.actions), widths, options)

    def decide(
        self,
        state: Any,
        *,
        fallback: Hashable = None,
        budget: int | None = None,
        progress: Progress = None,
    ) -> Choice:
        """Searches from a state. Each decision has new luck, which follows from the seed.

        `fallback` is the existing controller's action, which is kept unless another is clearly
        better. `budget` stops the search after so many of the device's work units, about 2 a call,
        and the answer is then the deepest finished tree's, or else the fallback.
        """
        fallbacks = [] if fallback is None else [fallback]
        with Meter(progress) as meter:
            return Choice(
                **self._native.decide(self._simulator, state, fallbacks, budget, meter.show)
            )


class Uct:
    """Tree search for states that recur or a long horizon, as `surmise_uct` does on a chip.

    The simulator and its callbacks are those of `SparseSampling`. Each decision runs `simulations`
    of `depth` steps, and remembers up to `nodes` states. States with equal contents share a node.
    `rollout_action` also chooses at a new node. `exploration` is the weight of uncertainty, in
    units of return; by default it follows the spread of the returns met.

    Which states find room in a crowded pool depends on their bytes. A state that is a whole number,
    not negative, has the bytes that it has in C, so the decisions are then the chip's even so.
    """

    def __init__(
        self,
        step: Step,
        actions: int | Iterable[Hashable],
        *,
        discount: float = 0.95,
        depth: int = 8,
        simulations: int = 1000,
        nodes: int = 256,
        allowed: Allowed | None = None,
        rollout_steps: int = 0,
        rollout_action: OfState | None = None,
        leaf_value: OfState | None = None,
        sample_hidden: OfState | None = None,
        exploration: float | None = None,
        seed: int = 0,
    ) -> None:
        self._simulator = Simulator(
            step,
            actions,
            allowed=allowed,
            rollout_action=rollout_action,
            leaf_value=leaf_value,
            sample_hidden=sample_hidden,
        )
        options = {
            "discount": discount,
            "depth": depth,
            "simulations": simulations,
            "nodes": nodes,
            "rollout_steps": rollout_steps,
            "exploration": exploration,
            "seed": seed,
        }
        self._native = _native.Planner.uct(len(self._simulator.actions), options)

    def decide(self, state: Any, *, budget: int | None = None, progress: Progress = None) -> Choice:
        """Searches from a state. Each decision has new luck, which follows from the seed.

        `budget` stops the search after so many of the device's work units, about 7 a call, and the
        answer is then the best so far.
        """
        with Meter(progress) as meter:
            return Choice(**self._native.decide(self._simulator, state, [], budget, meter.show))

"""Arguments as the module takes them, with errors that name them."""

import math
import operator
import reprlib
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from typing import Any, SupportsFloat, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from .._errors import Error

LARGEST_U32 = 2**32 - 1
LARGEST_F32 = float(np.finfo(np.float32).max)
ALL_ACTIONS = LARGEST_U32
# The bit of a mask that stands for all further actions too.
LAST_BIT = 31

Allowed = Iterable[SupportsIndex] | None
Mask = ArrayLike | None


def refusal(name: str, demand: str, value: object) -> Error:
    """The error for an argument that is not as it must be."""
    return Error(f"{name} must be {demand}, not {reprlib.repr(value)}", "usage")


def whole(name: str, value: SupportsIndex, low: int = 0, high: int = LARGEST_U32) -> int:
    """A whole number in a range, which includes its ends."""
    try:
        number = operator.index(value)
    except TypeError:
        number = low - 1
    if not low <= number <= high:
        raise refusal(name, f"a whole number from {low} to {high}", value)
    return number


def real(
    name: str, value: SupportsFloat, low: float = -LARGEST_F32, high: float = LARGEST_F32
) -> float:
    """A number in a range. NaN is in none."""
    try:
        number = float(value) if isinstance(value, float | int) else value.__float__()
    except (AttributeError, TypeError, OverflowError):
        number = math.nan
    if not low <= number <= high:
        is_any = low <= -LARGEST_F32
        demand = "a finite 32-bit number" if is_any else f"a number from {low:g} to {high:g}"
        raise refusal(name, demand, value)
    return number


def flag(name: str, value: object) -> bool:
    """True or False, which may be numpy's, or 1 or 0."""
    if not isinstance(value, int | np.bool_ | np.integer) or value not in (0, 1):
        raise refusal(name, "True or False", value)
    return bool(value)


def optional(check: Callable[[str, Any], Any]) -> Callable[[str, Any], Any]:
    """The same check, which lets None pass."""
    return lambda name, value: None if value is None else check(name, value)


count = partial(whole, low=1)
share = partial(real, low=0, high=1)
limit = partial(real, low=-math.inf, high=math.inf)

SETTINGS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(["states", "actions", "features", "traces", "samples", "known"], count),
    **dict.fromkeys(["discount", "epsilon", "escape_threshold", "rate", "trace_decay"], share),
    **dict.fromkeys(["lowest_reward", "highest_reward"], limit),
    **dict.fromkeys(["anytime", "q_learning"], flag),
    **dict.fromkeys(["initial_value", "weight_limit"], real),
    "budget": whole,
    "mixing_time": partial(whole, high=2**16),
    "phases": optional(count),
    "seed": partial(whole, high=2**64 - 1),
    "successors": partial(whole, low=1, high=2048),
    "target": optional(real),
}


def settings(**given: Any) -> dict[str, Any]:
    """An agent's settings, each checked by its name."""
    checked = {name: SETTINGS[name](name, value) for name, value in given.items()}
    if checked.get("lowest_reward", 0) > checked.get("highest_reward", 0):
        raise Error("lowest_reward is above highest_reward", "usage")
    return checked


def listed(name: str, allowed: Iterable[SupportsIndex], actions: int) -> set[int]:
    """A list of actions. What looks like a flag for each action is refused."""
    if not isinstance(allowed, Iterable):
        raise refusal(name, "a list of actions", allowed)
    items = list(islice(allowed, actions + 1))
    # Gymnasium's masks are of int8, and with two actions nothing else gives them away.
    if not any(isinstance(item, bool | np.bool_ | np.int8) for item in items):
        numbers = {whole(f"each action in {name}", item, 0, actions - 1) for item in items}
        if len(numbers) == len(items):
            return numbers
    raise refusal(name, "a list of different actions (flags go in a mask)", items)


def flagged(name: str, mask: ArrayLike, actions: int) -> set[int]:
    """The actions whose flags are set."""
    flags: Any = mask.tolist() if isinstance(mask, np.ndarray) else mask
    is_row = isinstance(flags, list | tuple) and len(flags) == actions
    if not is_row or not all(np.isscalar(own) and own in (0, 1) for own in flags):
        raise refusal(name, f"a 0 or a 1 for each of the {actions} actions", mask)
    return {action for action, own in enumerate(flags) if own}


def bits(name: str, numbers: set[int], actions: int) -> int:
    """A set of actions as the device's mask."""
    if actions > LAST_BIT and 0 < sum(own >= LAST_BIT for own in numbers) < actions - LAST_BIT:
        cause = f"{name} must have all the actions from {LAST_BIT} up or none, as they share a bit"
        raise Error(cause, "usage")
    return sum(1 << action for action in numbers if action <= LAST_BIT)


def mask_bits(actions: int, allowed: Allowed, mask: Mask, prefix: str = "") -> int:
    """The device's mask, from a list of actions or a flag for each, or else for all."""
    if allowed is not None and mask is not None:
        raise Error(f"give {prefix}allowed or {prefix}mask, not both", "usage")
    if allowed is not None:
        name, numbers = prefix + "allowed", listed(prefix + "allowed", allowed, actions)
    elif mask is not None:
        name, numbers = prefix + "mask", flagged(prefix + "mask", mask, actions)
    else:
        return ALL_ACTIONS
    if not numbers:
        raise Error(f"{name} allows no action", "usage")
    return bits(name, numbers, actions)

"""Python's values as the names that a model gives to its states, actions and variables."""

import math
from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any

from ._errors import Error

LARGEST_COUNT = 20_000_000

Values = int | Iterable[Any]
"""Some names, or how many there are if they are 0, 1 and so on."""

Names = str | Iterable[str]
States = int | list[str] | list[tuple[str, list[str]]]


def text(value: object) -> str:
    """A name. That of a tuple has its values joined with commas, as a state's has."""
    if isinstance(value, Enum):
        return value.name
    return ",".join(map(text, value)) if isinstance(value, tuple) else str(value)


def one_or_more(given: Names) -> list[str]:
    """One name or several, as a list."""
    return [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)


def refuse_set(what: str, given: object) -> None:
    """The order of a set changes from run to run, and the model would change with it."""
    if isinstance(given, set | frozenset) and len(given) > 1:
        raise TypeError(f"{what} must be in an order, which a set is not; give a list")


def listed(what: str, values: Values) -> list[Any]:
    """The values, of which there must be some. `what` is the argument that gave them."""
    if isinstance(values, str):
        raise TypeError(f"{what} must be a list of names or a count, not {values!r}")
    refuse_set(what, values)
    if not isinstance(values, Iterable) and values > LARGEST_COUNT:
        raise Error(f"{what} is {values}, and may count to {LARGEST_COUNT}", "limit")
    items = list(values if isinstance(values, Iterable) else range(values))
    if not items:
        raise Error(f"{what} is empty", "usage")
    return items


def names(what: str, values: Values, count: int | None = None) -> list[str]:
    """The names of the values, of which there must be `count` if that is given."""
    items = listed(what, values)
    if count is not None and len(items) != count:
        raise Error(f"{what} has {len(items)} names, where {count} are needed", "usage")
    return [text(item) for item in items]


def state_names(states: Values | Mapping[str, Values] | None, count: int) -> States:
    """The names of so many states, or the variables whose combinations they are."""
    if states is None:
        return count
    if not isinstance(states, Mapping):
        return names("states", states, count)
    variables = [(text(name), names(f"states[{name!r}]", own)) for name, own in states.items()]
    if math.prod(len(values) for _, values in variables) != count:
        sizes = " × ".join(str(len(values)) for _, values in variables)
        raise Error(f"states has {sizes} combinations, where {count} are needed", "usage")
    return variables

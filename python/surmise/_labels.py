"""Arrays with labels, such as pandas's and dicts, are read by those and never by position."""

import itertools
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._errors import Error
from ._frames import is_pandas
from ._names import States, refuse_set, text

Axis = States
"""What an axis runs over: so many numbers, some names, or the combinations of some variables."""


def is_labelled(given: Any) -> bool:
    return isinstance(given, Mapping) or is_pandas(given)


def is_counting(labels: Any) -> bool:
    """Whether it is the index that pandas makes when it is given none."""
    is_range = type(labels).__name__ == "RangeIndex" and labels.name is None
    return is_range and (labels.start, labels.step) == (0, 1)


def label_text(label: Any) -> str:
    """A gap in a column of whole numbers makes pandas hold them as floats."""
    if isinstance(label, tuple):
        return ",".join(map(label_text, label))
    return text(int(label) if isinstance(label, float) and label.is_integer() else label)


def names_from(*axes: Any) -> list[str] | None:
    """The first of these labels that do not just count from 0, in some order."""
    for labels in axes:
        if not is_counting(labels):
            own = [label_text(label) for label in labels]
            if set(own) != set(names_along(len(own))):
                return own
    return None


def names_along(axis: Axis) -> list[str]:
    if isinstance(axis, int):
        return [str(number) for number in range(axis)]
    if all(isinstance(name, str) for name in axis):
        return list(map(str, axis))
    return [",".join(own) for own in itertools.product(*(variable[1] for variable in axis))]


def with_levels_in_order(labels: Any, axis: Axis) -> Any:
    """An index that names its levels may have the variables in any order."""
    levels = list(getattr(labels, "names", []))
    variables = [] if isinstance(axis, int) else [own[0] for own in axis if isinstance(own, tuple)]
    texts = [text(level) for level in levels]
    if len(levels) > 1 and sorted(texts) == sorted(variables):
        return labels.reorder_levels([texts.index(variable) for variable in variables])
    return labels


def places(where: str, labels: Any, axis: Axis) -> Sequence[int]:
    """Where each of the axis's names is among the labels."""
    if is_counting(labels) and isinstance(axis, int):
        return range(len(labels))
    names = names_along(axis)
    known, found = set(names), dict[str, int]()
    if is_counting(labels):
        if known == set(counted := names_along(len(labels))) and names != counted:
            cause = f"{where} is labelled 0, 1 and so on, and the names are {reprlib.repr(names)}"
            raise Error(f"{cause}; name its index to go by those, or give a plain array", "usage")
        return range(len(labels))
    for place, label in enumerate(with_levels_in_order(labels, axis)):
        name = text(label) if text(label) in known else label_text(label)
        if name not in known:
            cause = f"{where} has the label {name!r}, which is none of {reprlib.repr(names)}"
            raise Error(f"{cause}; a plain array goes by position", "unknown_name")
        if found.setdefault(name, place) != place:
            raise Error(f"{where} has the label {name!r} twice", "usage")
    for name in (name for name in names if name not in found):
        raise Error(
            f"{where} has nothing for {name!r}, which needs a number even if it is 0", "usage"
        )
    return [found[name] for name in names]


def in_order(where: str, given: Any, *axes: Axis) -> Any:
    """The entries in the order of the axes' names. With no labels, they are in order already."""
    refuse_set(where, given)
    if isinstance(given, np.ma.MaskedArray):
        return np.ma.filled(given.astype(float), np.nan)
    if is_pandas(given):
        if given.ndim > len(axes):
            raise Error(f"{where} is a data frame, where one row of numbers is needed", "usage")
        chosen = [places(where, *pair) for pair in zip(given.axes, axes, strict=False)]
        return given.to_numpy()[np.ix_(*chosen)]
    if isinstance(given, Mapping) and axes:
        labels = list(given)
        keys = [labels[place] for place in places(where, labels, axes[0])]
    elif isinstance(given, list | tuple) and len(axes) > 1 and any(map(is_labelled, given)):
        keys = list(range(len(given)))
    else:
        return given
    return [in_order(f"{where}[{key!r}]", given[key], *axes[1:]) for key in keys]

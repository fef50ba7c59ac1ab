"""Checking the shapes of an MDP's arrays, and putting them in the one form that the host takes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import Error
from ._frames import is_frame, is_pandas
from ._labels import Axis, in_order, names_from
from ._names import Values, names, state_names, text

Floats = NDArray[np.float64]
Rows = tuple[NDArray[np.int64], NDArray[np.uint32], Floats]


def is_sparse(array: Any) -> bool:
    return hasattr(array, "tocsr")


def floats(name: str, array: Any) -> Floats:
    """A dense array, or an error that names the argument."""
    try:
        dense = np.asarray(array.toarray() if is_sparse(array) else array)
        if dense.dtype.kind == "c":
            raise TypeError("it is complex")
        return dense.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise Error(f"{name} is not an array of numbers: {error}", "usage") from None


def packed(array: Any, dtype: Any) -> Any:
    return np.require(array, dtype, ["C", "A", "E"]).ravel()


def refuse_nan(name: str, array: Floats, *before: int) -> None:
    if np.isnan(array).any():
        place = ", ".join(map(str, [*before, *np.argwhere(np.isnan(array))[0]]))
        raise Error(f"{name}[{place}] is NaN")


def axes(array: Any) -> int:
    """Those of its first entry decide, since lists may be ragged."""
    if isinstance(array, list | tuple):
        return 1 + (axes(array[0]) if array else 0)
    return int(getattr(array, "ndim", 0))


def is_by_action(array: Any) -> bool:
    """Whether it is a matrix for each action."""
    if isinstance(array, list | tuple) or getattr(array, "dtype", None) == np.dtype(object):
        return len(array) > 0 and axes(array[0]) == 2
    return axes(array) == 3


def by_action(array: Any) -> list[Any]:
    """Each action's matrix."""
    if not is_sparse(array):
        return list(array)
    count, height, width = array.shape
    stacked = array.reshape((count * height, width)).tocsr()
    return [stacked[action * height : (action + 1) * height] for action in range(count)]


def matrices(name: str, array: list[Any], states: int, axis: Axis) -> list[Any]:
    """A square matrix for each action: dense, or in compressed sparse rows."""
    checked = []
    for action, given in enumerate(array):
        own = f"{name}[{action}]"
        matrix: Any = (
            given.tocsr() if is_sparse(given) else floats(own, in_order(own, given, axis, axis))
        )
        if matrix.shape != (states, states):
            raise Error(
                f"{own} has the shape {matrix.shape}, where ({states}, {states}) is needed: "
                f"{name} goes by [action, state, next]",
                "usage",
            )
        if not is_sparse(matrix):
            refuse_nan(name, matrix, action)
        elif np.isnan(matrix.data).any():
            entry = np.isnan(matrix.data).argmax()
            state = np.searchsorted(matrix.indptr, entry, "right") - 1
            raise Error(f"{name}[{action}, {state}, {matrix.indices[entry]}] is NaN")
        checked.append(matrix)
    return checked


def rows_of(matrix: Any) -> Rows:
    if is_sparse(matrix):
        starts, columns, entries = matrix.indptr, matrix.indices, matrix.data
    else:
        rows, columns = np.nonzero(matrix)
        starts, entries = np.searchsorted(rows, np.arange(len(matrix) + 1)), matrix[rows, columns]
    is_whole = len(starts) == matrix.shape[0] + 1 and len(columns) == len(entries)
    if not is_whole:
        raise Error("a sparse matrix of P is damaged")
    return packed(starts, np.int64), packed(columns, np.uint32), packed(entries, np.float64)


def amounts(
    name: str, array: Any, moves: list[Rows], pairs: tuple[Axis, Axis]
) -> Floats | list[Floats]:
    """Rewards or costs: by pair, or for each action by the entries of its matrix."""
    states, actions = len(moves[0][0]) - 1, len(moves)
    if is_by_action(array):
        given = matrices(name, by_action(array), states, pairs[0])
        if len(given) != actions:
            raise Error(f"{name} has {len(given)} actions, where P has {actions}", "usage")
        return [at_entries(matrix, rows) for matrix, rows in zip(given, moves, strict=True)]
    array = in_order(name, array, *pairs)
    shape = array.shape if is_sparse(array) else floats(name, array).shape
    if shape not in ((states,), (states, actions)):
        raise Error(
            f"{name} has the shape {shape}; it needs {(states, actions)} for [state, action], "
            f"{(states,)} for [state], or {(actions, states, states)} for [action, state, next]",
            "usage",
        )
    dense = floats(name, array)
    refuse_nan(name, dense)
    by_pair: Floats = packed(np.broadcast_to(dense.reshape(states, -1), (states, actions)), float)
    return by_pair


def at_entries(matrix: Any, rows: Rows) -> Floats:
    starts, columns, _ = rows
    states = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    entries: Floats = packed(matrix[states, columns] if len(columns) else [], np.float64)
    return entries


def flags(available: Any, shape: tuple[int, int], pairs: tuple[Axis, Axis]) -> Floats:
    """A 0 or a 1 for each pair."""
    array = floats("available", in_order("available", available, *pairs))
    if array.shape != shape:
        raise Error(f"available has the shape {array.shape}, where {shape} is needed", "usage")
    for state, action in np.argwhere((array != 0) & (array != 1))[:1]:
        cause = f"available[{state}, {action}] is {array[state, action]:g}, not True or False"
        raise Error(cause, "usage")
    return array


def mdp_from_arrays(
    P: Any,
    R: Any,
    costs: Mapping[str, Any],
    available: Any,
    named: tuple[Values | Mapping[str, Values] | None, Values | None],
    normalize: bool,
) -> _native.Model:
    """As `Mdp.from_arrays`. `named` has the states and the actions."""
    if not is_by_action(P) or getattr(P, "shape", [1])[0] == 0:
        shape = P.shape if is_sparse(P) else floats("P", P).shape
        raise Error(f"P has the shape {shape}, but must go by [action, state, next]", "usage")
    each = by_action(P)
    shape = (each[0].shape[0] if is_sparse(each[0]) else len(each[0]), len(each))
    if shape[0] == 0:
        raise Error("P has no states", "usage")
    states, actions = named
    if states is None:
        states = names_from(*(own.index for own in (each[0], R) if is_pandas(own)))
    if actions is None:
        actions = (names_from(R.columns) if is_frame(R) else None) or shape[1]
    pairs = state_names(states, shape[0]), names("actions", actions, shape[1])
    moves = [rows_of(matrix) for matrix in matrices("P", each, shape[0], pairs[0])]
    given = {"R": R, **{f"costs[{name!r}]": array for name, array in costs.items()}}
    return _native.mdp_from_arrays(
        (*pairs, [text(name) for name in costs]),
        moves,
        [amounts(name, array, moves, pairs) for name, array in given.items()],
        packed(np.ones(shape, bool) if available is None else flags(available, shape, pairs), bool),
        normalize,
    )

"""Bayesian networks and influence diagrams, and a network from its tables."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _native
from ._arrays import Floats, floats, packed
from ._call import Call
from ._errors import Error
from ._frames import is_pandas
from ._labels import in_order, is_labelled
from ._model import Model
from ._names import Names, Values, names, one_or_more, refuse_set, text
from ._progress import Progress


def table_in_order(where: str, table: Any, family: list[tuple[str, list[str]]]) -> Any:
    """`family` has the parents and last the variable, each with its states."""
    *parents, own = family
    if not is_pandas(table):
        rows = math.prod(len(states) for _, states in parents)
        is_flat = isinstance(table, Mapping) and any(isinstance(key, tuple) for key in table)
        is_flat |= isinstance(table, list | tuple) and len(table) == rows
        return in_order(where, table, *([parents, [own]] if is_flat else ([v] for v in family)))
    if not parents:
        return in_order(where, table.squeeze() if table.size > 1 else table, [own])
    if table.ndim == 1:
        cells = in_order(where, table, family)
        return cells.reshape(-1, len(own[1])) if len(cells) % len(own[1]) == 0 else cells
    is_turned = text(table.index.name) == own[0]
    return in_order(where, table.T if is_turned else table, parents, [own])


class Network(Model):
    """A Bayesian network, or an influence diagram."""

    @staticmethod
    def from_tables(
        *,
        states: Mapping[str, Values],
        tables: Mapping[str, Any],
        parents: Mapping[str, Names] | None = None,
        name: str = "network",
        normalize: bool = False,
    ) -> Network:
        """Builds a network from each variable's `states`, `parents` if it has any, and table.

        A table has an axis for each parent, in order, and last the variable's own. It may instead
        have a row for each combination of the parents, the last changing fastest. A dict, a series
        or a data frame, as from `value_counts` or `crosstab`, goes by its labels. `normalize`
        rescales the rows that do not sum to 1.
        """
        lists = {variable: names(f"states[{variable!r}]", own) for variable, own in states.items()}
        places = {variable: place for place, variable in enumerate(lists)}
        arcs = {}
        for variable, given in (parents or {}).items():
            refuse_set(f"parents[{variable!r}]", given)
            arcs[variable] = one_or_more(given)
        mentions = {"tables": tables, "parents": arcs} | {f"parents[{v!r}]": arcs[v] for v in arcs}
        for where, variables in mentions.items():
            for unknown in (variable for variable in variables if variable not in places):
                raise Error(f"{where} has {unknown!r}, which is not in states", "unknown_name")
        nodes = []
        for variable, own in lists.items():
            if variable not in tables:
                raise Error(f"{variable} has no table")
            above, where = arcs.get(variable, []), f"tables[{variable!r}]"
            family = [(text(member), lists[member]) for member in [*above, variable]]
            table = floats(where, table_in_order(where, tables[variable], family))
            sizes = [len(lists[parent]) for parent in above]
            if table.shape not in ((*sizes, len(own)), (math.prod(sizes), len(own))):
                raise Error(
                    f"{where} has the shape {table.shape}, where {(*sizes, len(own))} is needed "
                    f"for [{', '.join(map(text, [*above, variable]))}]",
                    "usage",
                )
            nodes.append((text(variable), own, [places[p] for p in above], packed(table, float)))
        return Network(_native.network_from_tables(name, nodes, normalize))

    def _run(
        self, call: Call, command: str, flags: dict[str, Any], progress: Progress
    ) -> _native.Reply:
        if isinstance(flags.get("likelihood"), Mapping):
            weights = {v: self._weights(v, own) for v, own in flags["likelihood"].items()}
            flags = {**flags, "likelihood": weights}
        return super()._run(call, command, flags, progress)

    def _weights(self, variable: str, weights: Any) -> Any:
        """A soft reading, in the order of the variable's states."""
        axes = [self._native.states_of(text(variable))] if is_labelled(weights) else []
        return in_order(f"likelihood[{variable!r}]", weights, *axes)

    @property
    def states(self) -> dict[str, list[str]]:
        """Each variable's states."""
        return {variable: states for variable, states, _ in self._native.nodes()}

    @property
    def parents(self) -> dict[str, list[str]]:
        """Each variable's parents."""
        return {variable: parents for variable, _, parents in self._native.nodes()}

    def table(self, variable: str) -> Floats:
        """A variable's probabilities, with an axis for each parent and last its own."""
        (variable, numbers), states = self._native.table(variable), self.states
        return np.reshape(numbers, [len(states[v]) for v in [*self.parents[variable], variable]])

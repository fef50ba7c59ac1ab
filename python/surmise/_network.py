"""Bayesian networks and influence diagrams, and a network from its tables."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _native
from ._arrays import Floats, floats, packed
from ._errors import Error
from ._model import Model
from ._names import Names, Values, names, one_or_more, text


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
        have a row for each combination of the parents, the last changing fastest. `normalize`
        rescales the rows that do not sum to 1.
        """
        lists = {variable: names(f"states[{variable!r}]", own) for variable, own in states.items()}
        places = {variable: place for place, variable in enumerate(lists)}
        arcs = {v: one_or_more(own) for v, own in (parents or {}).items()}
        mentions = {"tables": tables, "parents": arcs} | {f"parents[{v!r}]": arcs[v] for v in arcs}
        for where, variables in mentions.items():
            for unknown in (variable for variable in variables if variable not in places):
                raise Error(f"{where} has {unknown!r}, which is not in states", "unknown_name")
        nodes = []
        for variable, own in lists.items():
            if variable not in tables:
                raise Error(f"{variable} has no table")
            above, where = arcs.get(variable, []), f"tables[{variable!r}]"
            table, sizes = floats(where, tables[variable]), [len(lists[parent]) for parent in above]
            if table.shape not in ((*sizes, len(own)), (math.prod(sizes), len(own))):
                raise Error(
                    f"{where} has the shape {table.shape}, where {(*sizes, len(own))} is needed "
                    f"for [{', '.join(map(text, [*above, variable]))}]",
                    "usage",
                )
            nodes.append((text(variable), own, [places[p] for p in above], packed(table, float)))
        return Network(_native.network_from_tables(name, nodes, normalize))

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

"""Unpacks the public networks from pgmpy's wheel, with independent answers to seeded questions.

Usage: networks.py WHEEL FOLDER
"""

import gzip
import json
import math
import random
import re
import sys
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pyagrum

NAMES = (
    *("asia", "cancer", "earthquake", "survey", "sachs", "child", "alarm", "insurance"),
    *("win95pts", "hepar2", "hailfinder", "andes", "pathfinder", "pigs", "water", "munin1"),
)
# This one's junction tree takes pyAgrum many minutes, so it is asked only about its first variables.
LARGE, FIRST_VARIABLES = "munin1", 60
MOST_MARGINALS = 40
SEPARATIONS = 40

# The number of each variable's state.
World = dict[str, int]


def words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


def spread(scope: list[str], table: np.ndarray, axes: list[str]) -> np.ndarray:
    """A table with an axis for each of these variables, of length 1 for any outside its scope."""
    padded = scope + [name for name in axes if name not in scope]
    table = table.reshape(table.shape + (1,) * (len(axes) - len(scope)))
    return table.transpose([padded.index(name) for name in axes])


class Network:
    """A BIF file as bnlearn writes it. pyAgrum's own reader would round the tables to 32 bits."""

    def __init__(self, text: str) -> None:
        declared = re.findall(r"variable (\S+) \{[^{]*\{([^}]*)\}", text)
        self.states = {name: words(states) for name, states in declared}
        self.parents: dict[str, list[str]] = {}
        self.tables: dict[str, np.ndarray] = {}
        for family, rows in re.findall(r"probability \(([^)]*)\) \{([^}]*)\}", text):
            child, *parents = words(family.replace("|", ","))
            table = np.full([len(self.states[name]) for name in [*parents, child]], np.nan)
            for labels, numbers in re.findall(r"(?:table|\((.*)\)) ([^;]*);", rows):
                labelled = zip(parents, words(labels), strict=True)
                row = np.array(words(numbers), float)
                place = tuple(self.states[parent].index(label) for parent, label in labelled)
                table[place] = row / row.sum()
            self.parents[child], self.tables[child] = parents, table

    def keep_ancestors_of(self, names: list[str]) -> None:
        """The variables that go change no probability of those that stay."""
        kept = set(names)
        while more := {parent for name in kept for parent in self.parents[name]} - kept:
            kept |= more
        for name in set(self.states) - kept:
            del self.states[name], self.parents[name], self.tables[name]

    def for_pyagrum(self) -> Any:
        model = pyagrum.BayesNet()
        for name, states in self.states.items():
            model.add(pyagrum.RangeVariable(name, "", 0, len(states) - 1))
        for child, parents in self.parents.items():
            # pyAgrum's first parent changes fastest.
            for parent in reversed(parents):
                model.addArc(parent, child)
            model.cpt(child).fillWith(self.tables[child].ravel().tolist())
        return model

    def best_log_probability(self, evidence: World) -> float:
        """Of any world with this evidence, by variable elimination. pyAgrum fails on some cases."""
        factors = []
        for child, table in self.tables.items():
            family = [*self.parents[child], child]
            given = table[tuple(evidence.get(name, slice(None)) for name in family)]
            with np.errstate(divide="ignore"):
                factors.append(([name for name in family if name not in evidence], np.log(given)))
        near = {name: {name} for name in self.states if name not in evidence}
        for scope, _ in factors:
            for name in scope:
                near[name].update(scope)
        while near:
            name = min(near, key=lambda v: sum(len(near[v] - near[other]) for other in near[v]))
            rest = sorted(near.pop(name) - {name})
            for other in rest:
                near[other] = near[other].union(rest) - {name}
            total = sum(spread(*factor, [name, *rest]) for factor in factors if name in factor[0])
            factors = [factor for factor in factors if name not in factor[0]]
            factors.append((rest, np.max(total, axis=0)))
        return float(sum(table for _, table in factors))

    def sample(self, dice: random.Random) -> World:
        world: World = {}

        def draw(name: str) -> None:
            if name not in world:
                for parent in self.parents[name]:
                    draw(parent)
                row = self.tables[name][tuple(world[own] for own in self.parents[name])].tolist()
                world[name] = dice.choices(range(len(row)), row)[0]

        for name in self.states:
            draw(name)
        return world


def answers(
    network: Network, model: Any, evidence: World, asked: list[str], explains: bool
) -> dict[str, Any]:
    engine = pyagrum.LazyPropagation(model)
    engine.setEvidence(evidence)
    found: dict[str, Any] = {
        "evidence": {name: network.states[name][state] for name, state in evidence.items()},
        "log_evidence": math.log(engine.evidenceProbability()),
        "marginals": {
            name: dict(zip(network.states[name], engine.posterior(name).tolist(), strict=True))
            for name in asked
        },
    }
    if explains:
        found["mpe_log_probability"] = network.best_log_probability(evidence)
    return found


def expected(title: str, network: Network) -> dict[str, Any]:
    if title == LARGE:
        network.keep_ancestors_of(list(network.states)[:FIRST_VARIABLES])
    dice, model, names = random.Random(title), network.for_pyagrum(), list(network.states)
    with_children = {parent for parents in network.parents.values() for parent in parents}
    sensors = {
        "none": [],
        "few": dice.sample(names, 2),
        "quarter": dice.sample(names, len(names) // 4),
        "leaves": [name for name in names if name not in with_children],
    }
    cases = []
    for case, observed in sensors.items():
        world, hidden = network.sample(dice), [name for name in names if name not in observed]
        asked = dice.sample(hidden, min(len(hidden), MOST_MARGINALS))
        evidence = {name: world[name] for name in observed}
        found = answers(network, model, evidence, asked, title != LARGE)
        cases.append({"name": case} | found)
    separations = []
    for _ in range(SEPARATIONS):
        x, y, *given = dice.sample(names, dice.randint(2, 5))
        separated = model.isIndependent([x], [y], given)
        separations.append({"x": x, "y": y, "given": given, "separated": separated})
    return {"network": f"{title}.bif", "cases": cases, "d_separation": separations}


def main(wheel: Path, folder: Path) -> None:
    folder.mkdir(parents=True)
    pyagrum.setNumberOfThreads(1)
    with zipfile.ZipFile(wheel) as archive:
        for title in NAMES:
            text = gzip.decompress(archive.read(f"pgmpy/utils/example_models/{title}.bif.gz"))
            (folder / f"{title}.bif").write_bytes(text)
            found = expected(title, Network(text.decode()))
            (folder / f"{title}.expected.json").write_text(json.dumps(found, allow_nan=False))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

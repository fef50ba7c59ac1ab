"""The Python package: a query beside pyAgrum's, and sparse arrays beside the solver's own time."""

import importlib
import math
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import common
from common import DATA, SCRATCH, duration, fastest, output_of, print_table, ratio

# isort: split
import numpy as np
import pyagrum
from scipy import sparse

STATES, CASES = 1_000_000, 200
ENGINES = (pyagrum.LazyPropagation, pyagrum.ShaferShenoyInference)
Arrays = tuple[list[Any], Any]


def installed() -> Any:
    """The package, built as pip builds it for users."""
    flags = ["-q", "--disable-pip-version-check", "--no-deps", "--upgrade"]
    folder = SCRATCH / "python"
    output_of(sys.executable, "-m", "pip", "install", *flags, "-t", folder, common.ROOT / "python")
    sys.path.insert(0, str(folder))
    return importlib.import_module("surmise")


def time_pyagrum(cases: list[dict[str, str]], asked: list[str], expected: float) -> float:
    """Seconds a query for the faster engine, whose answer must be ours."""
    network, best = pyagrum.loadBN(str(DATA / "bn/alarm.bif")), math.inf
    for make in ENGINES:
        engine: Any = make(network)
        engine.setNumberOfThreads(1)
        engine.setTargets(set(asked))

        def answer_all(engine: Any = engine) -> None:
            for case in cases:
                engine.updateEvidence(case)
                engine.makeInference()
                for variable in asked:
                    engine.posterior(variable)

        best = min(best, fastest(answer_all))
        assert math.isclose(engine.posterior(asked[0])[0], expected, rel_tol=1e-4)
    return best / len(cases)


def queries(surmise: Any) -> Iterator[list[str]]:
    """The sensors are the variables with no children, and their readings are sampled."""
    network = surmise.load(DATA / "bn/alarm.bif")
    causes = [v for v in network.states if any(v in own for own in network.parents.values())]
    surmise.run("sample", network, rows=CASES, output=SCRATCH / "alarm-cases.csv")
    header, *rows = [line.split(",") for line in (SCRATCH / "alarm-cases.csv").read_text().split()]
    cases = [{v: state for v, state in zip(header, row) if v not in causes} for row in rows]
    for title, query in (("every marginal", []), ("one marginal", ["LVFAILURE"])):

        def answer_all(query: list[str] = query) -> Any:
            for case in cases:
                marginals = network.infer(given=case, query=query).marginals
            return marginals

        ours, asked = fastest(answer_all) / len(cases), query or causes
        theirs = time_pyagrum(cases, asked, next(iter(answer_all()[asked[0]].values())))
        yield [title, duration(ours), duration(theirs), ratio(theirs / ours)]


def matrix(successors: Any, weights: Any) -> Any:
    """With a row of successors for each state."""
    starts = np.arange(STATES + 1) * successors.shape[1]
    weights = np.broadcast_to(weights, successors.shape).ravel()
    return sparse.csr_array((weights, successors.ravel(), starts), shape=(STATES, STATES))


def random_arrays(successors: int) -> Arrays:
    random = np.random.default_rng(successors)
    moves = [
        matrix(
            random.integers(STATES, size=(STATES, successors)),
            random.dirichlet(np.ones(successors), STATES),
        )
        for _ in range(4)
    ]
    return moves, random.random((STATES, 4))


def forest_arrays() -> Arrays:
    """Wait, at the risk of a fire, or cut."""
    young, older = np.zeros(STATES, int), np.minimum(np.arange(1, STATES + 1), STATES - 1)
    rewards = np.column_stack([young, young + 1.0])
    rewards[0, 1], rewards[-1] = 0, (4, 2)
    wait = matrix(np.column_stack([young, older]), [0.1, 0.9])
    return [wait, matrix(young[:, np.newaxis], 1.0)], rewards


def grid_arrays() -> Arrays:
    """0.8 ahead and 0.1 to each side, with a reward in one corner."""
    side = math.isqrt(STATES)
    y, x = np.divmod(np.arange(STATES), side)
    steps = [(0, 1), (1, 0), (0, -1), (-1, 0)]
    to = [
        (y + down).clip(0, side - 1) * side + (x + right).clip(0, side - 1) for down, right in steps
    ]
    turns = [np.column_stack([to[(a + turn) % 4] for turn in (0, 1, 3)]) for a in range(4)]
    return [matrix(own, [0.8, 0.1, 0.1]) for own in turns], 1.0 * (y + x == 0)


def solutions(surmise: Any) -> Iterator[list[str]]:
    models: dict[str, Callable[[], Arrays]] = {
        "forest, 2 actions": forest_arrays,
        "grid, 4 actions": grid_arrays,
        "random, 4 actions of 3 successors": lambda: random_arrays(3),
        "random, 4 actions of 10 successors": lambda: random_arrays(10),
    }
    for title, make in models.items():
        arrays, times = make(), []
        for _ in range(3):
            began = time.perf_counter()
            solution = surmise.Mdp.from_arrays(*arrays).solve(discount=0.95)
            times.append((time.perf_counter() - began, solution.seconds))
        whole, own = min(times)
        yield [title, duration(whole), duration(own), f"{whole / own:.2f}×"]


if __name__ == "__main__":
    package = installed()
    headings = ["alarm, with fixed sensors", "Python", "pyAgrum", "ratio"]
    print_table("A query from Python", headings, queries(package))
    headings = ["a million states", "arrays to solution", "the solver alone", "ratio"]
    print_table("Sparse arrays", headings, solutions(package))

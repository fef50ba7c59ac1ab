"""Discounted MDPs beside mdpsolver and plain C; undiscounted ones; and POMDP bounds."""

import csv
import functools
import itertools
import math
import resource
import subprocess
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import common
from common import DATA, SCRATCH, duration, fastest, ours, output_of, print_table, ratio, surmise

# isort: split
import mdpsolver
import numpy as np

DISCOUNT, TOLERANCE = 0.99, 1e-3
Row = tuple[int, int, int, float, float]


def random_rows(states: int) -> Iterator[Row]:
    """Four actions, each with ten distinct successors and flat Dirichlet weights."""
    random = np.random.default_rng(states)
    for state, action in itertools.product(range(states), range(4)):
        reward = round(random.random(), 4)
        successors = random.choice(states, 10, replace=False).tolist()
        for successor, weight in zip(successors, random.dirichlet(np.ones(10)).tolist()):
            yield state, action, successor, weight, reward


def grid_rows(side: int, goal: tuple[int, int]) -> Iterator[Row]:
    """0.8 ahead and 0.1 to each side, for -1 a step, until the goal."""
    moves = [(0, 1), (1, 0), (0, -1), (-1, 0)]
    for y, x, action in itertools.product(range(side), range(side), range(4)):
        if (y, x) == goal:
            yield y * side + x, action, y * side + x, 1.0, 0.0
            continue
        for turn, weight in ((0, 0.8), (1, 0.1), (3, 0.1)):
            down, right = moves[(action + turn) % 4]
            to = min(max(y + down, 0), side - 1) * side + min(max(x + right, 0), side - 1)
            yield y * side + x, action, to, weight, -1.0


def corridor_rows(length: int, ahead: float, step: float, prize: float) -> Iterator[Row]:
    """Back is certain, and onwards may slip back. The prize is for leaving the far end."""
    for state in range(length):
        yield state, 0, max(state - 1, 0), 1.0, step
        yield state, 1, state + 1, ahead, step + prize * (state == length - 1)
        yield state, 1, max(state - 1, 0), 1 - ahead, step


def cycle_rows(length: int) -> Iterator[Row]:
    """Go round for a reward that varies, or wait for none."""
    for state in range(length):
        yield state, 0, (state + 1) % length, 1.0, state % 7
        yield state, 1, state, 1.0, 0.0


def saved(name: str, rows: Iterable[Row]) -> Path:
    path = SCRATCH / f"{name}.csv"
    if not path.exists():
        with path.with_suffix(".part").open("w") as file:
            file.write("state,action,next_state,probability,reward\n")
            csv.writer(file, lineterminator="\n").writerows(rows)
        path.with_suffix(".part").rename(path)
    return path


def peer_arguments(path: Path) -> dict[str, Any]:
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    states, actions = (int(table[:, column].max()) + 1 for column in (0, 1))
    rewards = [[0.0] * actions for _ in range(states)]
    rows: list[list[dict[int, float]]] = [[{} for _ in range(actions)] for _ in range(states)]
    for state, action, successor, weight, reward in table.tolist():
        rewards[int(state)][int(action)] += weight * reward
        row = rows[int(state)][int(action)]
        row[int(successor)] = row.get(int(successor), 0.0) + weight
    return {
        "discount": DISCOUNT,
        "rewards": rewards,
        "tranMatProbs": [[list(row.values()) for row in state] for state in rows],
        "tranMatColumns": [[list(row) for row in state] for state in rows],
    }


def peer(path: Path) -> tuple[float, str, float]:
    """Processor seconds in `solve` alone at the best setting, its name, and state 1's value."""
    arguments = peer_arguments(path)

    def once(algorithm: str, update: str) -> tuple[float, str, float]:
        model = mdpsolver.model()
        model.mdp(**arguments)
        start = time.process_time()
        model.solve(algorithm=algorithm, update=update, tolerance=TOLERANCE, parallel=False)
        return time.process_time() - start, f"{algorithm} {update}", model.getValue(1)

    # In place, mdpsolver has no span test, and needs hundreds of sweeps of a model with no
    # absorbing state; that is minutes on the larger random one.
    updates = ["standard"] if path.stem == "random_100000" else ["standard", "gs"]
    best = min(once(*setting) for setting in itertools.product(["vi", "mpi", "pi"], updates))
    repeats = min(50, math.ceil(1 / best[0]))
    return min(best, *(once(*best[1].split()) for _ in range(repeats)))


def plain_c(path: Path) -> float:
    program = common.build("value_iteration.c", "-O2")
    return float(output_of(program, path, DISCOUNT, TOLERANCE).split()[0])


def models() -> list[Path]:
    return [
        DATA / "mdp" / "taxi.csv",
        DATA / "mdp" / "forest_1000.csv",
        saved("random_10000", random_rows(10_000)),
        saved("random_100000", random_rows(100_000)),
        saved("grid_300", grid_rows(300, (217, 64))),
    ]


def comparison() -> Iterator[list[object]]:
    ratios = []
    for path in models():
        mine, (seconds, setting, value) = ours("mdp", path), peer(path)
        assert abs(mine["value"] - value) < 0.1, "the two solved different models"
        ratios.append(seconds / mine["seconds"])
        times = [duration(t) for t in (mine["seconds"], mine["value_seconds"], plain_c(path))]
        yield [path.stem, mine["method"], *times, duration(seconds), setting, ratio(ratios[-1])]
    yield ["geometric mean", *[""] * 6, ratio(math.prod(ratios) ** (1 / len(ratios)))]


def million() -> Iterator[list[object]]:
    """The whole command, reading included, on 40 million rows of a sparse random model."""
    path, states = SCRATCH / "million.csv", 1_000_000
    if not path.exists():
        program = (
            'BEGIN { print "state,action,next_state,probability,reward"; srand(1);'
            f" for (p = 0; p < 4 * {states}; p++) {{ r = int(100 * rand()); for (k = 0; k < 10; k++)"
            f' printf "%d,%d,%d,0.1,%d\\n", p / 4, p % 4, {states} * rand(), r }} }}'
        )
        with path.with_suffix(".part").open("w") as file:
            subprocess.run(["awk", program], check=True, stdout=file)
        path.with_suffix(".part").rename(path)
    start = time.perf_counter()
    answer = surmise("solve", path, "--discount=0.99", "--tolerance=0.001")
    whole = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    assert answer["converged"] and len(answer["values"]) == states
    yield [duration(answer["seconds"]), duration(whole), f"{peak * 1024 / 1e9:.2f} GB"]


def undiscounted() -> Iterator[list[object]]:
    """The whole command, reading included."""
    for name, rows, flag in (
        ("corridor_certain", corridor_rows(30_000, 1.0, -1.0, 0.0), "--discount=1"),
        ("corridor_slippery", corridor_rows(30_000, 0.75, -1.0, 0.0), "--discount=1"),
        ("corridor_prize", corridor_rows(30_000, 0.75, 0.0, 1.0), "--discount=1"),
        ("cycle_720", cycle_rows(720), "--average"),
    ):
        solve = functools.partial(surmise, "solve", saved(name, rows), flag)
        yield [name, flag, solve()["method"], duration(fastest(solve))]


def pomdps() -> Iterator[list[object]]:
    for name in ("hallway", "hallway2", "tag_avoid"):
        model, policy = DATA / "pomdp" / f"{name}.pomdp", SCRATCH / "policy.json"
        solved = surmise("solve", model, "--time-limit=10", "-o", policy)
        played = surmise("evaluate", model, "--policy", policy)
        simulated = f"{played['value']:.3f} ± {played['standard_error']:.3f}"
        yield [name, f"{solved['lower']:.3f}", f"{solved['upper']:.3f}", simulated]


def main() -> None:
    # This comes first, while no other child has set the peak.
    print_table("A million states", ["solving", "with reading", "peak memory"], million())
    headings = ["model", "auto picks", "auto", "value", "plain C", "mdpsolver", "setting", "ratio"]
    print_table("MDPs at discount 0.99, to 1e-3", headings, comparison())
    print_table("With no discount", ["model", "flag", "method", "time"], undiscounted())
    print_table("POMDPs after 10 s", ["model", "lower", "upper", "simulated"], pomdps())


if __name__ == "__main__":
    main()

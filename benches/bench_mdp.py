"""MDPs beside QuantEcon, Storm and mdpsolver; large and awkward ones; and POMDP bounds."""

import csv
import functools
import itertools
import json
import resource
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from common import (
    BUILD,
    DATA,
    ROOT,
    SCRATCH,
    duration,
    fastest,
    ours,
    output_of,
    print_table,
    ratio,
    surmise,
)

# isort: split
import numpy as np
from mdp_peers import (
    TOLERANCE,
    Model,
    Setting,
    best_setting,
    mdpsolver_settings,
    quantecon_settings,
    storm_settings,
)

DISCOUNT = 0.99
# A peer's setting is given up after so many seconds.
LONGEST_RUN = 8.0
Peer = Callable[[Model], Iterator[Setting]]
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


def models() -> list[Path]:
    return [
        DATA / "mdp" / "taxi.csv",
        DATA / "mdp" / "forest_1000.csv",
        saved("random_10000", random_rows(10_000)),
        saved("random_100000", random_rows(100_000)),
        saved("grid_300", grid_rows(300, (217, 64))),
    ]


def beside(path: Path, discount: float, peers: list[Peer]) -> tuple[list[object], float]:
    """A row with our time and each peer's, and how many times as long the fastest peer takes."""
    model, mine = Model.read(path, discount), ours("mdp", path, discount, TOLERANCE)
    optimum = np.array(mine["optimum"])
    assert model.residual(optimum) < 1e-7, "these values are not the optimum"
    assert np.abs(np.array(mine["values"]) - optimum).max() <= TOLERANCE
    cells: list[object] = [path.stem, duration(mine["seconds"])]
    fastest_peer = LONGEST_RUN
    for settings in peers:
        longest = min(LONGEST_RUN, max(1.0, 8 * fastest_peer))
        seconds, setting = best_setting(settings(model), optimum, longest)
        cells.append(f"{duration(seconds)} ({setting})" if setting else f"over {duration(seconds)}")
        fastest_peer = min(fastest_peer, seconds)
    times = fastest_peer / mine["seconds"]
    return [*cells, ratio(times)], times


def discounted() -> Iterator[list[object]]:
    peers: list[Peer] = [quantecon_settings, storm_settings, mdpsolver_settings]
    ratios = []
    for path in models():
        cells, times = beside(path, DISCOUNT, peers)
        ratios.append(times)
        yield cells
    yield ["geometric mean", *[""] * 4, ratio(statistics.geometric_mean(ratios))]


def total() -> Iterator[list[object]]:
    for name, goal in (("grid_150", (108, 32)), ("grid_150_corner", (149, 149))):
        yield beside(saved(name, grid_rows(150, goal)), 1.0, [storm_settings])[0]


def generated(name: str, *command: object) -> Path:
    """A table that some program prints."""
    path = SCRATCH / f"{name}.csv"
    if not path.exists():
        with path.with_suffix(".part").open("w") as file:
            subprocess.run([str(word) for word in command], check=True, stdout=file)
        path.with_suffix(".part").rename(path)
    return path


def million_states(successors: int) -> Path:
    program = (
        'BEGIN { print "state,action,next_state,probability,reward"; srand(1);'
        " for (p = 0; p < 4e6; p++) { r = int(100 * rand());"
        f' for (k = 0; k < {successors}; k++) printf "%d,%d,%d,{1 / successors:.6g},%d\\n",'
        " p / 4, p % 4, 1e6 * rand(), r } }"
    )
    return generated(f"million_{successors}", "awk", program)


def whole_command(*arguments: object) -> tuple[Any, float]:
    """The answer of `solve`, and the seconds until it had all been printed."""
    start = time.perf_counter()
    text = output_of(BUILD / "release" / "surmise", "solve", *arguments, "--json")
    seconds = time.perf_counter() - start
    return json.loads(text), seconds


def million() -> Iterator[list[object]]:
    """The fewer rows come first, since the peak is that of all children so far."""
    for successors in (3, 10):
        path = million_states(successors)
        answer, whole = whole_command(path, f"--discount={DISCOUNT}", f"--tolerance={TOLERANCE}")
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
        assert answer["converged"] and len(answer["values"]) == 1_000_000
        times = [duration(own) for own in (whole - answer["seconds"], answer["seconds"])]
        yield [successors, f"{4 * successors} million", *times, f"{peak * 1024 / 1e9:.2f} GB"]


def awkward() -> Iterator[list[object]]:
    """Models on which plain sweeps are slow, with no tolerance given."""
    program = SCRATCH / "make_table"
    output_of("cc", "-O2", ROOT / "examples/solar/make_table.c", "-lm", "-o", program)
    solar = generated("solar", program)
    no_goal = (
        (state, action, to, weight, float(state == 217 * 300 + 64))
        for state, action, to, weight, _ in grid_rows(300, (-1, -1))
    )
    for path, flags in (
        (saved("grid_300_no_goal", no_goal), [f"--discount={DISCOUNT}"]),
        (solar, ["--discount=0.998"]),
        (solar, ["--discount=0.998", "--start=32,0,2,0", "--limit=brownout=0.005"]),
    ):
        answer, whole = whole_command(path, *flags)
        yield [path.stem, f"`{' '.join(flags)}`", duration(answer["seconds"]), duration(whole)]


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
    headings = ["successors", "rows", "reading and printing", "solving", "peak memory"]
    print_table("A million states", headings, million())
    headings = ["model", "Surmise", "QuantEcon", "Storm", "mdpsolver", "beside the fastest"]
    print_table("MDPs at discount 0.99, to 1e-3", headings, discounted())
    print_table("The total reward, to 1e-3", ["model", "Surmise", "Storm", "ratio"], total())
    print_table("Slow to settle", ["model", "flags", "solving", "with reading"], awkward())
    print_table("With no discount", ["model", "flag", "method", "time"], undiscounted())
    print_table("POMDPs after 10 s", ["model", "lower", "upper", "simulated"], pomdps())


if __name__ == "__main__":
    main()

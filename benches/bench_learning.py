"""Learning alarm: one EM step and the structure search, beside pyAgrum, and at ten times the rows."""

import math
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from common import DATA, SCRATCH, duration, print_table, ratio, surmise

# isort: split
import pyagrum

# Its learner has no type annotations.
gum: Any = pyagrum

NETWORK = DATA / "bn" / "alarm.bif"
# The peer's step takes minutes on the whole file, so both sides are compared on its first rows.
COMPARED_ROWS = 200
STEPS = 10


def learn(path: Path, *flags: object) -> Any:
    """The fastest of three runs."""
    runs = (surmise("learn", path, *flags) for _ in range(3))
    return min(runs, key=lambda run: float(run["seconds"]))


def em_step(path: Path) -> float:
    """N updates take N + 1 passes over the rows, since the last tables are scored too."""
    flags = ("--structure", NETWORK, "--prior=none", f"--iterations={STEPS - 1}")
    return float(learn(path, *flags)["seconds"]) / STEPS


def peer_em_step(path: Path) -> float:
    network = gum.loadBN(str(NETWORK))
    learner = gum.BNLearner(str(path), network, ["?"])
    learner.setNumberOfThreads(1)
    learner.useSmoothingPrior(1e-6)
    learner.useEM(1e-12)
    learner.EMsetMaxIter(1)
    start = time.process_time()
    learner.learnParameters(network.dag())
    return (time.process_time() - start) / max(1, int(learner.EMnbrIterations()))


def peer_search(path: Path) -> tuple[float, float]:
    """Seconds, and BIC in nats."""
    learner = gum.BNLearner(str(path))
    learner.setNumberOfThreads(1)
    learner.useScoreBIC()
    learner.useNoPrior()
    learner.useGreedyHillClimbing()
    start = time.process_time()
    graph = learner.learnDAG()
    seconds = time.process_time() - start
    names = learner.names()
    bits = sum(
        learner.score(names[node], [names[parent] for parent in graph.parents(node)])
        for node in graph.nodes()
    )
    return seconds, bits * math.log(2)


def sampled(name: str, missing: float) -> Path:
    path = SCRATCH / name
    surmise("sample", NETWORK, "--rows=50000", f"--missing={missing}", "-o", path)
    return path


def em_rows() -> Iterator[list[object]]:
    whole, part = DATA / "learn" / "alarm_missing.csv", SCRATCH / "alarm_part.csv"
    part.write_text("".join(whole.read_text().splitlines(keepends=True)[: 1 + COMPARED_ROWS]))
    mine, theirs = em_step(part), peer_em_step(part)
    yield [COMPARED_ROWS, duration(mine), duration(theirs), ratio(theirs / mine)]
    yield ["5,000", duration(em_step(whole)), "", ""]
    yield ["50,000", duration(em_step(sampled("alarm_missing_10.csv", 0.2))), "", ""]


def search_rows() -> Iterator[list[object]]:
    for path in (DATA / "learn" / "alarm.csv", sampled("alarm_10.csv", 0)):
        mine, (seconds, bic) = learn(path), peer_search(path)
        own = [duration(mine["seconds"]), f"{mine['bic']:,.0f}"]
        yield [f"{mine['rows']:,}", *own, duration(seconds), f"{bic:,.0f}"]


def main() -> None:
    print_table("One EM step on alarm", ["rows", "Surmise", "pyAgrum", "ratio"], em_rows())
    headings = ["rows", "Surmise", "its BIC", "pyAgrum's hill climbing", "its BIC"]
    print_table("Structure search on alarm", headings, search_rows())


if __name__ == "__main__":
    main()

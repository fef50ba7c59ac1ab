"""What the benchmarks of networks share: drawing cases, and timing programs and pyAgrum on them."""

import json
import math
import random
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from common import DATA, SCRATCH, fastest, output_of, surmise

# isort: split
import pyagrum

ENGINES = (pyagrum.LazyPropagation, pyagrum.ShaferShenoyInference)
DLIB_SECONDS = 10

Case = list[tuple[int, int]]


def readable_path(name: str) -> Path:
    """pyAgrum cannot read child.bif's state names, so it gets that network as XMLBIF."""
    path = DATA / "bn" / f"{name}.bif"
    if name != "child":
        return path
    surmise("convert", path, SCRATCH / "child.xml")
    (SCRATCH / "child.bifxml").write_bytes((SCRATCH / "child.xml").read_bytes())
    return SCRATCH / "child.xml"


def load(path: Path) -> Any:
    return pyagrum.loadBN(str(path.with_suffix(".bifxml") if path.suffix == ".xml" else path))


def family(network: Any, variable: int) -> list[int]:
    return [network.idFromName(name) for name in reversed(network.cpt(variable).names)]


def draw_cases(network: Any, count: int, same_sensors: bool, seed: int = 1) -> list[Case]:
    """Readings of a fifth of the variables, in worlds drawn from the network."""
    generator, cases, size = random.Random(seed), [], network.size()
    sensors = generator.sample(range(size), max(1, round(size / 5)))
    for _ in range(count):
        world: dict[int, int] = {}
        for variable in network.topologicalOrder():
            parents = tuple(world[parent] for parent in family(network, variable)[:-1])
            row = network.cpt(variable).toarray()[parents]
            world[variable] = generator.choices(range(len(row)), list(row))[0]
        if not same_sensors:
            sensors = generator.sample(range(size), len(sensors))
        cases.append([(sensor, world[sensor]) for sensor in sensors])
    return cases


def write_lists(path: Path, rows: Sequence[Sequence[float]]) -> Path:
    path.write_text("\n".join(" ".join(map(str, row)) for row in rows))
    return path


def write_cases(cases: list[Case]) -> Path:
    """The layout that c/cases.h describes."""
    rows = [[len(cases)], *([len(case), *(n for pair in case for n in pair)] for case in cases)]
    return write_lists(SCRATCH / "cases.txt", rows)


def time_program(program: str, model: Path, cases: Path, checksum: float | None = None) -> Any:
    timeout = DLIB_SECONDS if program == "network_dlib" else None
    try:
        output = output_of(SCRATCH / program, model, cases, timeout=timeout, stderr=subprocess.PIPE)
    except (subprocess.TimeoutExpired, subprocess.CalledProcessError):
        # dlib also stops at a network in several parts.
        if timeout is None:
            raise
        return {"seconds": None}
    result = json.loads(output)
    assert checksum is None or math.isclose(result["checksum"], checksum, rel_tol=1e-3), program
    return result


def first_probabilities(engine: Any, size: int) -> float:
    return float(sum(engine.posterior(variable)[0] for variable in range(size)))


def time_pyagrum(network: Any, cases: list[Case], same_sensors: bool, checksum: float) -> float:
    """Seconds a query for the faster engine, whose answer must be ours."""
    best = math.inf
    for make in ENGINES:
        engine = make(network)
        engine.setNumberOfThreads(1)
        give = engine.updateEvidence if same_sensors else engine.setEvidence

        def answer_all(engine: Any = engine, give: Callable[[Any], None] = give) -> None:
            for case in reversed(cases):
                give(dict(case))
                engine.makeInference()
                for variable in range(network.size()):
                    engine.posterior(variable)

        began = time.perf_counter()
        answer_all()
        first = time.perf_counter() - began
        best = min(best, first if first > 2 else fastest(answer_all, 0.3))
        assert math.isclose(first_probabilities(engine, network.size()), checksum, rel_tol=1e-4)
    return best / len(cases)

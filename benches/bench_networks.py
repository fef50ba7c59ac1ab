"""Exact inference beside pyAgrum, dlib and a plain C junction tree. Arguments limit the networks."""

import json
import math
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import common
from common import DATA, SCRATCH, duration, fastest, ours, output_of, print_table, ratio, surmise

# isort: split
import pyagrum

NAMES = (
    "asia cancer earthquake survey sachs child alarm insurance win95pts hepar2 hailfinder "
    "andes pathfinder pigs water munin1"
)
ENGINES = (pyagrum.LazyPropagation, pyagrum.ShaferShenoyInference)
DLIB_SECONDS = 10

Case = list[tuple[int, int]]


@dataclass
class Pair:
    """Seconds a query. The peer has none if it did not finish."""

    ours: float
    peer: float | None


def build_programs() -> None:
    common.build("network_surmise.c", "-O2", *common.library())
    common.build("network_plain.c", "-O2", "-lm")
    if not (SCRATCH / "network_dlib").exists():
        common.build("network_dlib.cpp", "-O2", "-ldlib")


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


def draw_cases(network: Any, count: int, same_sensors: bool) -> list[Case]:
    """Readings of a fifth of the variables, in worlds drawn from the network."""
    generator, cases, size = random.Random(1), [], network.size()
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


def write_network(network: Any) -> Path:
    """The layout that network_plain.c describes, with pyAgrum's triangulation."""
    variables = range(network.size())
    rows: list[list[float]] = [
        [len(variables), *(network.variable(v).domainSize() for v in variables)]
    ]
    for variable in variables:
        members = family(network, variable)
        rows.append([len(members), *members, *network.cpt(variable).toarray().flatten().tolist()])
    generator = pyagrum.JunctionTreeGenerator()
    tree = generator.junctionTree(network)
    rows.append([tree.size()])
    places: dict[int, int] = {}
    waiting = [(clique, -1) for clique in tree.nodes()]
    while waiting:
        clique, parent = waiting.pop()
        if clique not in places:
            places[clique] = len(places)
            rows.append([parent, len(tree.clique(clique)), *sorted(tree.clique(clique))])
            waiting += [(neighbour, places[clique]) for neighbour in tree.neighbours(clique)]
    return write_lists(SCRATCH / "network.txt", rows)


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


def load_and_query(path: Path) -> None:
    network = load(path)
    engine = pyagrum.LazyPropagation(network)
    engine.setNumberOfThreads(1)
    first_probabilities(engine, network.size())


def measure(name: str) -> dict[str, Pair]:
    path, image = readable_path(name), SCRATCH / "network.smi"
    network, count = load(path), 2 if name == "munin1" else 8
    fixed, changing = draw_cases(network, count, True), draw_cases(network, count, False)
    rows = [[count], *([len(case), *(n for pair in case for n in pair)] for case in fixed)]
    cases = write_lists(SCRATCH / "cases.txt", rows)

    sensors = ",".join(network.variable(sensor).name() for sensor, _ in fixed[0])
    surmise("compile", path, "-o", image.with_suffix(""), "--observed", sensors)
    planned = time_program("network_surmise", image, cases)
    checksum = planned["checksum"]
    results = {"fixed": Pair(planned["seconds"], time_pyagrum(network, fixed, True, checksum))}

    (SCRATCH / "cases.json").write_text(json.dumps(changing))
    each = ours("networks", path, SCRATCH / "cases.json")
    results["new"] = Pair(each["seconds"], time_pyagrum(network, changing, False, each["checksum"]))
    results["load"] = Pair(each["compile_seconds"], fastest(lambda: load_and_query(path), 0.3))

    if name != "munin1":
        surmise("compile", path, "-o", image.with_suffix(""))
        general = time_program("network_surmise", image, cases, checksum)["seconds"]
        text = write_network(network)
        for peer in ("plain", "dlib"):
            timed = time_program(f"network_{peer}", text, cases, checksum)
            results[peer] = Pair(general, timed["seconds"])
    return results


def rows_of(results: dict[str, dict[str, Pair]], keys: Sequence[str]) -> Iterator[list[str]]:
    ratios: dict[str, list[float]] = {key: [] for key in keys}
    for name, pairs in results.items():
        row = [name]
        for key in keys:
            pair = pairs.get(key)
            if pair is None or pair.peer is None:
                row += [duration(pair.ours) if pair else "–", "–", "–"]
            else:
                ratios[key].append(pair.peer / pair.ours)
                row += [duration(pair.ours), duration(pair.peer), ratio(pair.peer / pair.ours)]
        yield row
    means = (ratio(statistics.geometric_mean(ratios[key] or [1])) for key in keys)
    yield ["geometric mean", *(cell for mean in means for cell in ("", "", mean))]


def main() -> None:
    build_programs()
    results = {name: measure(name) for name in sys.argv[1:] or NAMES.split()}
    headings = ("network", "fixed sensors", "pyAgrum", "ratio", "new sensors", "pyAgrum", "ratio")
    print_table("All marginals", headings, rows_of(results, ("fixed", "new")))
    headings = ("network", "general plan", "plain C", "ratio", "general plan", "dlib", "ratio")
    print_table("Any sensors", headings, rows_of(results, ("plain", "dlib")))
    headings_of_load = ("network", "compile", "pyAgrum", "ratio")
    print_table("From the file", headings_of_load, rows_of(results, ("load",)))


if __name__ == "__main__":
    main()

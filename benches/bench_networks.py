"""Exact inference beside pyAgrum, dlib and a plain C junction tree. Arguments limit the networks."""

import json
import statistics
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import common
from common import SCRATCH, duration, fastest, ours, print_table, ratio, surmise
from network_cases import (
    draw_cases,
    family,
    first_probabilities,
    load,
    readable_path,
    time_program,
    time_pyagrum,
    write_cases,
    write_lists,
)

# isort: split
import pyagrum

NAMES = (
    "asia cancer earthquake survey sachs child alarm insurance win95pts hepar2 hailfinder "
    "andes pathfinder pigs water munin1"
)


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


def load_and_query(path: Path) -> None:
    network = load(path)
    engine = pyagrum.LazyPropagation(network)
    engine.setNumberOfThreads(1)
    first_probabilities(engine, network.size())


def measure(name: str) -> dict[str, Pair]:
    path, image = readable_path(name), SCRATCH / "network.smi"
    network, count = load(path), 2 if name == "munin1" else 8
    fixed, changing = draw_cases(network, count, True), draw_cases(network, count, False)
    cases = write_cases(fixed)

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

"""The time of a multiply-add where probabilities are tiny, and how much the choice of sensors matters."""

import json
import math
import random
import statistics
from collections.abc import Iterator
from pathlib import Path

import common
from common import DATA, SCRATCH, duration, ours, print_table, ratio, surmise
from network_cases import draw_cases, load, time_program, time_pyagrum, write_cases

SLICES, PER_SLICE = 25, 16
STATES = (3, 5, 11, 11, 13, 15, 17, 21, 21)
SENSOR_CHOICES = 9


def row(states: int, centre: float, width: float, least: float) -> list[float]:
    """A bell round the centre, cut off where it falls below `least`."""
    weights = [math.exp(-(((state - centre) / width) ** 2) / 2) for state in range(states)]
    kept = [weight * (weight >= least * max(weights)) for weight in weights]
    return [weight / sum(kept) for weight in kept]


def write_sliced(seed: int, least: float) -> Path:
    """A process cut into bins: each variable is a noisy mean of the two before it, or of one
    of those and its own value in the last slice."""
    generator = random.Random(seed)
    states = [generator.choice(STATES) for _ in range(PER_SLICE)]
    remembering = generator.sample(range(PER_SLICE), 2)
    rules = []
    for own in range(PER_SLICE):
        lags = generator.sample((1, 2), 2)
        lags = [lags[0], PER_SLICE] if own in remembering else lags
        rules.append((lags, generator.uniform(0.2, 0.8), generator.uniform(0.3, 1.2)))
    lines = ["net { }"]
    for v in range(SLICES * PER_SLICE):
        labels = " ".join(f'"s{state}"' for state in range(states[v % PER_SLICE]))
        lines.append(f"node v{v} {{ states = ({labels}); }}")
    for v in range(SLICES * PER_SLICE):
        count, (lags, share, width) = states[v % PER_SLICE], rules[v % PER_SLICE]
        parents = [v - lag for lag in lags] if v >= max(lags) else []
        rows = [row(count, count / 2, count / 4, least)]
        if parents:
            a, b = (states[parent % PER_SLICE] for parent in parents)
            means = (
                share * i / (a - 1) + (1 - share) * j / (b - 1) for i in range(a) for j in range(b)
            )
            rows = [row(count, mean * (count - 1), width, least) for mean in means]
        head = f"v{v}" + "".join(f" {bar}v{u}" for bar, u in zip(("| ", ""), parents))
        table = " ".join(f"{weight:.9g}" for weights in rows for weight in weights)
        lines.append(f"potential ({head}) {{ data = ({table}); }}")
    path = SCRATCH / f"sliced_{seed}.net"
    path.write_text("\n".join(lines))
    surmise("convert", path, path.with_suffix(".bif"))
    return path.with_suffix(".bif")


def multiply_adds() -> Iterator[list[object]]:
    models = [(name, DATA / f"bn/{name}.bif") for name in ("andes", "pathfinder", "pigs", "water")]
    for seed, least in enumerate((1e-4, 1e-8, 1e-12, 1e-20, 1e-30)):
        models.append((f"sliced, entries down to {least:g}", write_sliced(seed, least)))
    for name, path in models:
        network = load(path)
        cases = draw_cases(network, 2, True)
        (SCRATCH / "cases.json").write_text(json.dumps(cases))
        wide = ours("networks", path, SCRATCH / "cases.json")
        work = surmise("compile", path, "-o", SCRATCH / "network")["usual_work"]
        image = SCRATCH / "network.smi"
        narrow = time_program("network_surmise", image, write_cases(cases), wide["checksum"])
        yield [
            name,
            f"{wide['log_evidence']:.0f}",
            f"{work:,}",
            f"{narrow['seconds'] / work * 1e9:.2f} ns",
            duration(narrow["seconds"]),
            duration(wide["seconds"]),
            duration(time_pyagrum(network, cases, True, wide["checksum"])),
        ]


def sensor_choices() -> Iterator[list[object]]:
    for name in ("alarm", "hailfinder", "pathfinder"):
        path, ratios = DATA / f"bn/{name}.bif", []
        network = load(path)
        for seed in range(SENSOR_CHOICES):
            cases = draw_cases(network, 8, True, seed)
            sensors = ",".join(network.variable(sensor).name() for sensor, _ in cases[0])
            surmise("compile", path, "-o", SCRATCH / "network", "--observed", sensors)
            timed = time_program("network_surmise", SCRATCH / "network.smi", write_cases(cases))
            ratios.append(time_pyagrum(network, cases, True, timed["checksum"]) / timed["seconds"])
        yield [name, *map(ratio, (min(ratios), statistics.median(ratios), max(ratios)))]


def main() -> None:
    common.build("network_surmise.c", "-O2", *common.library())
    columns = ["network", "ln P(evidence)", "multiply-adds", "each", "general plan"]
    print_table("Tiny probabilities", [*columns, "new sensors", "pyAgrum"], multiply_adds())
    title = f"Times as fast as pyAgrum, over {SENSOR_CHOICES} choices of fixed sensors"
    print_table(title, ("network", "worst", "median", "best"), sensor_choices())


if __name__ == "__main__":
    main()

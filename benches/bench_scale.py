"""Very large networks, long logs, the share of the machine's peak, and threads."""

import json
import os
import random
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import common
from common import BUILD, DATA, ROOT, SCRATCH, duration, output_of, print_table, ratio, surmise


def write_band(path: Path, count: int, states: int, parents: int) -> Path:
    """Each variable depends on the few before it."""
    generator = random.Random(1)
    labels = " ".join(f'"s{state}"' for state in range(states))
    weights = [[generator.random() for _ in range(states)] for _ in range(97)]
    rows = [" ".join(f"{w / sum(row):.6f}" for w in row) for row in weights]
    with path.open("w") as file:
        file.write("net { }\n")
        for v in range(count):
            file.write(f"node v{v} {{ states = ({labels}); }}\n")
        for v in range(count):
            given = [f"v{u}" for u in range(max(0, v - parents), v)]
            table = " ".join(generator.choices(rows, k=states ** len(given)))
            head = f"v{v} | {' '.join(given)}" if given else f"v{v}"
            file.write(f"potential ({head}) {{ data = ({table}); }}\n")
    return path


def time_and_memory(*arguments: object) -> list[str]:
    began = time.perf_counter()
    command = [str(BUILD / "release/surmise"), *map(str, arguments), "--json"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return [duration(time.perf_counter() - began), f"{usage.ru_maxrss / 1024:.0f} MB"]


def large_networks() -> Iterator[Sequence[object]]:
    for count, states, parents in ((1000, 3, 8), (1000, 2, 14), (10_000, 2, 1), (100_000, 2, 1)):
        path = write_band(SCRATCH / "band.net", count, states, parents)
        entries = surmise("info", path)["table_entries"]
        costs = time_and_memory("infer", path, "--given", f"v{count - 1}=s0")
        yield [f"{count:,}", f"{entries:,}", *costs]


def long_logs() -> Iterator[Sequence[object]]:
    models, log = ROOT / "examples/models", SCRATCH / "long.csv"
    for model, heading, cell in (("two-faults.xdsl", "Alarm", "?"), ("pump.bif", "Noise", "loud")):
        with log.open("w") as file:
            file.write(f"tick,{heading}\n")
            file.writelines(f"{tick},{cell}\n" for tick in range(2_000_000))
        costs = time_and_memory("infer", models / model, "--cases", log)
        yield [f"{model}, 2 million rows", *costs]
    symbols = SCRATCH / "long.txt"
    with symbols.open("w") as file:
        file.writelines("hum squeal " for _ in range(10_000_000))
    decoding = time_and_memory("hmm", "decode", models / "drill.json", symbols)
    yield ["drill.json, 20 million symbols", *decoding]


def shares_of_peak(peak: float) -> Iterator[Sequence[object]]:
    program = common.build("network_surmise.c", "-O2", *common.library())
    (SCRATCH / "cases.txt").write_text("1\n1 0 0\n")
    for name in ("andes", "pathfinder", "pigs", "munin1"):
        plan = surmise("compile", DATA / f"bn/{name}.bif", "-o", SCRATCH / "network")
        output = output_of(program, SCRATCH / "network.smi", SCRATCH / "cases.txt")
        rate = plan["usual_work"] / json.loads(output)["seconds"]
        sizes = [f"{plan[key]:,}" for key in ("usual_work", "memory_bytes")]
        yield [name, *sizes, f"{rate / 1e9:.1f}", f"{rate / peak:.0%}"]


def threads() -> Iterator[Sequence[object]]:
    model, cases = DATA / "bn/pigs.bif", SCRATCH / "cases.csv"
    names = list(surmise("infer", model)["marginals"])
    cases.write_text(f"{names[0]},{names[1]}\n" + "1,?\n?,1\n" * 100)
    seconds = []
    for count in (1, os.cpu_count() or 1):
        os.environ["RAYON_NUM_THREADS"] = str(count)
        seconds.append(surmise("infer", model, "--cases", cases)["seconds"])
        yield [count, duration(seconds[-1]), ratio(seconds[0] / seconds[-1])]


def main() -> None:
    columns = ("variables", "table entries", "time", "memory")
    print_table("From file to all marginals", columns, large_networks())
    print_table("Long logs", ("input", "time", "memory"), long_logs())
    peaks = json.loads(output_of(common.build("peaks.c", "-O3", "-mavx2", "-ffp-contract=off")))
    title = f"Peaks: {peaks['multiply_adds'] / 1e9:.0f}e9 multiply-adds and {peaks['bytes'] / 1e9:.0f} GB a second"
    headings = ("general plan", "multiply-adds", "RAM bytes", "1e9 a second", "of peak")
    print_table(title, headings, shares_of_peak(peaks["multiply_adds"]))
    print_table("200 cases of pigs", ("threads", "time", "speed"), threads())


if __name__ == "__main__":
    main()

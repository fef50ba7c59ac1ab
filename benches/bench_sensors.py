"""Monitors from public sensor logs, beside emlearn's models of the same rows: accuracy, flash and
instructions on an emulated Cortex-M4F. The splits are those of the data's README."""

import csv
import ctypes
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import DATA, ROOT, SCRATCH, duration, output_of, print_table, surmise

# isort: split
import emlearn
import numpy as np
from numpy.typing import NDArray
from sklearn.covariance import EllipticEnvelope
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

Array = NDArray[Any]

SENSORS = DATA.resolve() / "sensors"
SKAB = SENSORS / "skab" / "data"
HEALTHY_FILE = SKAB / "anomaly-free" / "anomaly-free.csv"
WORK = SCRATCH / "sensors"
HARNESS = ROOT / "ffi-tests" / "harness"
# The rows that the board runs, from the start of the first test file.
BOARD_ROWS = 1000
# With no labels, each of SKAB's files is learned from its first rows.
HEALTHY_ROWS = 400
M4F = (
    "arm-none-eabi-gcc -O2 -DON_BOARD -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 "
    "-ffp-contract=off -ffunction-sections -fdata-sections --specs=nano.specs --specs=nosys.specs "
    "-nostartfiles -Wl,--gc-sections -Wl,--defsym=flash_origin=0,--defsym=flash_bytes=0x400000 "
    "-Wl,--defsym=ram_origin=0x20000000,--defsym=ram_bytes=0x400000"
)
QEMU = (
    "qemu-system-arm -M mps2-an386 -icount shift=6 -display none -monitor none -serial none "
    "-nic none -semihosting -kernel"
)
PEERS: dict[str, Callable[[], Any]] = {
    "Gaussian naive Bayes": GaussianNB,
    "tree of depth 5": lambda: DecisionTreeClassifier(max_depth=5, random_state=0),
    "10 trees of depth 8": lambda: RandomForestClassifier(10, max_depth=8, random_state=0),
    "100 trees": lambda: RandomForestClassifier(random_state=0),
}


@dataclass
class Log:
    """A file's readings, and its labels with -1 for none."""

    path: Path
    names: list[str]
    readings: Array
    labels: Array


def cells(path: Path) -> list[list[str]]:
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    return list(csv.reader(lines, delimiter=";" if ";" in lines[0] else ","))


def written(name: str, rows: Sequence[Sequence[str]]) -> Path:
    (WORK / name).write_text("".join(",".join(row) + "\n" for row in rows))
    return WORK / name


def log_of(path: Path, first: int, count: int) -> Log:
    """The label follows the readings. Columns count from the header, which may lack a row's name."""
    header, *rows = cells(path)
    rows = [row[len(row) - len(header) :][first : first + count + 1] for row in rows]
    table = np.array([[float(cell or -1) for cell in row] for row in rows])
    readings = np.ascontiguousarray(table[:, :count], dtype=np.float32)
    return Log(path, header[first : first + count], readings, table[:, count].astype(int))


def on_board(source: str, readings: Array) -> tuple[int, int]:
    """The bytes of the whole program, and the instructions in the worst tick."""
    rows = ",\n".join("{" + ",".join(f"{x:e}f" for x in row) + "}" for row in readings[:BOARD_ROWS])
    (WORK / "rows.h").write_text(f"static const float rows[][{readings.shape[1]}] = {{{rows}}};\n")
    (WORK / "tick.c").write_text(source)
    program, driver = WORK / "tick.elf", ROOT / "benches/c/sensors_board.c"
    folders = [f"-I{folder}" for folder in (ROOT / "include", HARNESS, WORK, emlearn.includedir)]
    sources = [driver, WORK / "tick.c", HARNESS / "check.c", HARNESS / "board.c"]
    output_of(*M4F.split(), *folders, f"-T{HARNESS}/board.ld", *sources, "-lm", "-o", program)
    text, data = output_of("arm-none-eabi-size", program).splitlines()[1].split()[:2]
    with_tools = ["bash", "-c", '. "$0" && "$@" 2>&1', ROOT / "tools/env.sh"]
    printed = output_of(*with_tools, *QEMU.split(), program)
    return int(text) + int(data), int(re.findall(r"figure (\d+) tick: instructions", printed)[0])


def costs(source: str, readings: Array) -> list[str]:
    """Flash, beyond that of a program with no model; and instructions."""
    empty, _ = on_board("float tick(const float *row) { return row[0]; }\n", readings)
    size, instructions = on_board(source, readings)
    return [f"{size - empty:,}", f"{instructions:,}"]


def peer_source(model: Any, sensors: int) -> str:
    options = {} if isinstance(model, GaussianNB) else {"method": "inline", "dtype": "float"}
    converted = emlearn.convert(model, **options)
    call = f"float tick(const float *row) {{ return peer_predict(row, {sensors}); }}\n"
    return f"{converted.save(name='peer')}\n{call}"


def answers(source: str, readings: Array) -> Array:
    """What a peer's own C says of each row, on the host."""
    library = WORK / f"peer{hash(source)}.so"
    flags = ["-O1", "-shared", "-fPIC", f"-I{emlearn.includedir}", "-xc", "-", "-lm"]
    output_of("cc", *flags, "-o", library, input=source)
    tick = ctypes.CDLL(str(library)).tick
    library.unlink()
    tick.restype = ctypes.c_float
    return np.array([tick(ctypes.c_void_p(row.ctypes.data)) for row in readings])


def own_source(model: Path, learned: Any, sensors: Sequence[str], target: str) -> str:
    """Standalone C in which every sensor is always read, and only the target is asked about."""
    flags = [f"--observed={name}" for name in sensors]
    surmise("compile", model, "--standalone", *flags, f"--query={target}", "-o", WORK / "own")
    variables = list(learned["states"])
    copies = "".join(f"values[{variables.index(s)}] = row[{at}];" for at, s in enumerate(sensors))
    is_monitor = "persistence" in learned
    return f"""#include "own.c"
static own_scratch scratch;
{"static own_belief belief;" if is_monitor else ""}
float tick(const float *row) {{
    float values[OWN_VARIABLES] = {{0}}, marginals[OWN_MARGINALS];
    uint16_t readings[OWN_VARIABLES];
    readings[{variables.index(target)}] = OWN_NO_READING;
    {copies}
    if (own_observe_values(readings, values, 0) != 0) __builtin_trap();
    if ({"own_advance(&belief, " if is_monitor else "own_infer("}readings, &scratch, marginals) != 0)
        __builtin_trap();
    return marginals[1];
}}
"""


def timed_learning(*arguments: object) -> tuple[Any, float]:
    """The whole command, with its reading and its cross-validation."""
    start = time.perf_counter()
    return surmise("learn", *arguments), time.perf_counter() - start


def labelled_rows(
    title: str, training: list[Log], tests: list[list[Log]], target: str, *flags: str
) -> Iterator[list[object]]:
    """Each list of `tests` is scored as one: by F1 for AI4I, and otherwise by accuracy."""
    by_f1, model, first = "F1" in title, WORK / "own.json", tests[0][0]
    paths = [log.path for log in training]
    learned, seconds = timed_learning(*paths, f"--target={target}", *flags, "-o", model)
    scored = [surmise("learn", model, "--test", *(log.path for log in t))["test"] for t in tests]
    scores = ", ".join(f"{test['f1']['1'] if by_f1 else test['accuracy']:.3f}" for test in scored)
    source = own_source(model, learned, first.names, target)
    yield [title, "**Surmise**", scores, *costs(source, first.readings), duration(seconds)]

    readings = np.concatenate([log.readings[log.labels >= 0] for log in training])
    labels = np.concatenate([log.labels[log.labels >= 0] for log in training])
    for name, peer in PEERS.items():
        start = time.perf_counter()
        source = peer_source(peer().fit(readings, labels), len(first.names))
        seconds, figures = time.perf_counter() - start, []
        for test in tests:
            truth = np.concatenate([log.labels for log in test])
            said = answers(source, np.concatenate([log.readings for log in test]))
            figures.append(f"{f1_score(truth, said) if by_f1 else np.mean(said == truth):.3f}")
        yield ["", name, ", ".join(figures), *costs(source, first.readings), duration(seconds)]


def valves(parity: int) -> list[Path]:
    counts = {"valve1": 16, "valve2": 4}
    return [SKAB / v / f"{n}.csv" for v, count in counts.items() for n in range(parity, count, 2)]


def thinned(place: int, path: Path) -> Path:
    """Only every tenth row keeps its label."""
    header, *rows = cells(path)
    kept = [[*row[:9], row[9] if at % 10 == 0 else "", row[10]] for at, row in enumerate(rows)]
    return written(f"thinned{place}.csv", [header, *kept])


def milling(is_test: bool) -> Log:
    header, *rows = cells(SENSORS / "ai4i" / "ai4i2020.csv")
    kept = [row for row in rows if (int(row[0]) % 10 < 3) == is_test]
    table = [header[2:9], *([str("LMH".index(row[2])), *row[3:9]] for row in kept)]
    return log_of(written(f"milling{int(is_test)}.csv", table), 0, 6)


def all_labelled_rows() -> Iterator[list[object]]:
    files = ("datatraining", "datatest", "datatest2")
    training, *tests = ([log_of(SENSORS / "occupancy" / f"{own}.txt", 1, 5)] for own in files)
    yield from labelled_rows("Occupancy, accuracy", training, tests, "Occupancy")
    even, odd = ([log_of(path, 1, 8) for path in valves(parity)] for parity in (0, 1))
    flags = ("anomaly", "--ignore=changepoint")
    yield from labelled_rows("SKAB valves, accuracy", even, [odd], *flags)
    sparse = [log_of(thinned(place, path), 1, 8) for place, path in enumerate(valves(0))]
    yield from labelled_rows("the same, one label in ten", sparse, [odd], *flags)
    yield from labelled_rows("AI4I, F1", [milling(False)], [[milling(True)]], "Machine failure")


OWN_HEALTHY = """#include "own.c"
static own_state state;
float tick(const float *row) {
    own_verdict verdict;
    if (own_tick(&state, row, &verdict) != 0) __builtin_trap();
    return verdict.score;
}
"""


def pump_readings(path: Path) -> Array:
    return np.array([row[1:9] for row in cells(path)[1:]], dtype=np.float32)


def own_scores(path: Path, rows: int) -> tuple[Array, str]:
    """Learns from the first rows. Gives the later rows' scores, which alarm above 1, and the C."""
    start, model = (
        written("start.csv", [row[:9] for row in cells(path)[: 1 + rows]]),
        WORK / "own.json",
    )
    surmise("learn", start, "--healthy", "-o", model)
    surmise("compile", model, "--standalone", "-o", WORK / "own")
    cases = surmise("infer", model, "--cases", path, "--device")["cases"]
    return np.array([case["score"] for case in cases[rows:]]), OWN_HEALTHY


def peer_scores(path: Path, rows: int) -> tuple[Array, str]:
    """The same for Mahalanobis distance, over its 99th percentile on the first rows."""
    readings = pump_readings(path)
    # Its C keeps six decimals, so the readings are standardised first, which is not counted.
    deviations = readings[:rows].std(axis=0)
    readings = (readings - readings[:rows].mean(axis=0)) / np.where(deviations > 0, deviations, 1)
    model = EllipticEnvelope(support_fraction=1, random_state=0).fit(readings[:rows])
    source = peer_source(model, readings.shape[1])
    distances = answers(source, readings)
    return distances[rows:] / np.quantile(distances[:rows], 0.99), source


def healthy_rows() -> Iterator[list[object]]:
    folders = ("valve1", "valve2", "other")
    logs = [log_of(path, 1, 8) for own in folders for path in sorted((SKAB / own).glob("*.csv"))]
    truths = [log.labels[HEALTHY_ROWS:] for log in logs]
    for name, score in (("**Surmise**", own_scores), ("elliptic envelope", peer_scores)):
        scores = [score(log.path, HEALTHY_ROWS)[0] for log in logs]
        auc = np.mean([roc_auc_score(*pair) for pair in zip(truths, scores, strict=True)])
        truth, alarms = np.concatenate(truths), np.concatenate(scores) > 1
        figures = [
            f"{auc:.3f}",
            f"{f1_score(truth, alarms):.3f}",
            f"{alarms[truth == 0].mean():.1%}",
        ]
        later, source = score(HEALTHY_FILE, 4000)
        yield [
            name,
            *figures,
            f"{np.mean(later > 1):.1%}",
            *costs(source, pump_readings(HEALTHY_FILE)),
        ]


def main() -> None:
    WORK.mkdir(exist_ok=True)
    # emlearn builds in the current folder.
    os.chdir(WORK)
    chip = ["flash bytes", "instructions"]
    headings = ["model", "AUC", "F1", "false alarms", "on the healthy file", *chip]
    print_table("SKAB with no labels", headings, healthy_rows())
    print_table("With labels", ["test", "model", "score", *chip, "learning"], all_labelled_rows())


if __name__ == "__main__":
    main()

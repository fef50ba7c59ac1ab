"""Python's half of same_bits.rs. It writes its answers as the C programs' expected.h."""

import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import surmise

EXAMPLES = Path(__file__).resolve().parents[3] / "examples"
FOLDER = Path(sys.argv[2])
PUMP_SENSORS = ["vibration", "temperature", "flow", "current"]
# The board goes on from the snapshot after so many rows, for as many again.
ROWS = 100


def write_header(**arrays):
    """Each array as 32-bit words: the bits of floats, or the words of bytes."""
    text = "#include <stdint.h>\n"
    for name, numbers in arrays.items():
        raw = numbers if isinstance(numbers, bytes) else np.array(numbers, "<f4").tobytes()
        words = "".join(f"{word}u," for word in np.frombuffer(raw, "<u4"))
        text += f"static const uint32_t {name}[] = {{{words}}};\n"
    (FOLDER / "expected.h").write_text(text)


def planners():
    def step(stock, order, random):
        sold = min(stock + 4 * order, random.below(7))
        left = stock + 4 * order - sold
        return left, sold - left / 8 - order / 2, random.uniform() < 1 / 32

    callbacks = {
        "allowed": lambda stock: range(3 if stock < 30 else 1),
        "rollout_action": lambda stock, random: random.bits() % 2 if stock < 30 else 0,
        "leaf_value": lambda stock, _: stock / 4,
    }
    sparse = surmise.SparseSampling(step, 3, rollout_steps=2, **callbacks)
    # Its pool is too small for the states, so that their bytes matter.
    uct = surmise.Uct(step, 3, nodes=16, seed=5, **callbacks)
    answers = []
    for stock in [0, 9, 33]:
        for choice in [sparse.decide(stock, fallback=0), uct.decide(stock)]:
            answers += [choice.action, choice.visits, *choice.values.values()]
    write_header(answers=answers)


def pump_after(rows):
    log = pd.read_csv(EXAMPLES / "monitor/simulated_log.csv")
    pump = surmise.Filter(FOLDER / "pump.smi", ignore=["wear", "inlet"])
    return pump, log[:rows], [pump.tick(row) for _, row in log[:rows].iterrows()]


def monitors():
    with pytest.raises(surmise.Error, match="has no names"):
        surmise.HealthyMonitor(FOLDER / "stripped.smi")
    later = pd.read_csv(EXAMPLES / "healthy/fan-later.csv")
    fan = surmise.HealthyMonitor(FOLDER / "fan.smi")
    verdicts = [fan.tick(row) for _, row in later.iterrows()]
    _, rows, beliefs = pump_after(2 * ROWS)
    write_header(
        pump_snapshot=pump_after(ROWS)[0].snapshot(),
        pump_readings=rows[PUMP_SENSORS][ROWS:],
        pump_answers=[
            [*own.marginals["wear"].values(), own.log_evidence] for own in beliefs[ROWS:]
        ],
        fan_readings=later[fan.sensors],
        fan_answers=[[own.score, own.alarm, *own.blame.values()] for own in verdicts],
    )


def field_snapshots():
    """Each board's two slots hold Python's snapshot, and its own newer one."""
    dumps = re.findall(r"slots ([\d ]+)", (FOLDER / "printed").read_text())
    assert dumps
    for dump in dumps:
        field, ours = surmise.Filter(FOLDER / "pump.smi"), pump_after(2 * ROWS)[0]
        field.load(np.array(dump.split(), "<u4").tobytes())
        assert field.snapshot() == ours.snapshot()
        assert field.tick({"flow": 30}) == ours.tick({"flow": 30})


globals()[sys.argv[1]]()

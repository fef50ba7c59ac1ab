"""One Baum–Welch step, beside hmmlearn."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path

from common import DATA, SCRATCH, duration, fastest, print_table, ratio, surmise

LETTERS = DATA / "hmm" / "letters.txt"


def our_step(model: Path, sequences: Path) -> float:
    """`seconds` for five updates, which includes scoring the result, over five."""
    runs = (surmise("hmm", "train", model, sequences, "--iterations=5") for _ in range(5))
    return min(float(run["seconds"]) for run in runs) / 5


def peer_step(model: Path) -> float:
    import numpy as np
    from hmmlearn.hmm import CategoricalHMM

    logging.disable(logging.WARNING)
    tables = json.loads(model.read_text())
    numbers = {symbol: index for index, symbol in enumerate(tables["symbols"])}
    symbols = np.array([[numbers[symbol]] for symbol in LETTERS.read_text().split()])

    def step() -> None:
        peer = CategoricalHMM(
            len(tables["start"]), n_iter=1, init_params="", implementation="scaling"
        )
        peer.startprob_ = np.array(tables["start"])
        peer.transmat_ = np.array(tables["transition"])
        peer.emissionprob_ = np.array(tables["emission"])
        peer.fit(symbols)

    return fastest(step)


def rows() -> Iterator[list[object]]:
    tenfold = SCRATCH / "letters-tenfold.txt"
    tenfold.write_text(LETTERS.read_text() * 10)
    for states in (2, 8, 64):
        model = SCRATCH / f"hmm-{states}.json"
        surmise("hmm", "init", LETTERS, f"--states={states}", "-o", model)
        own, peer = our_step(model, LETTERS), peer_step(model)
        longer = our_step(model, tenfold)
        yield [states, duration(own), duration(peer), ratio(peer / own), duration(longer)]


if __name__ == "__main__":
    print_table(
        "One Baum–Welch step on 100,000 symbols",
        ["states", "Surmise", "hmmlearn", "ratio", "Surmise, ten times the data"],
        rows(),
    )

"""Bounds on dense networks, beside pyAgrum's exact inference."""

import itertools
import math
import multiprocessing
import resource
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection
from typing import Any

from common import duration, ours, print_table

PEER_BYTES = 2 << 30
PEER_SECONDS = 20


def peer(case: dict[str, Any], pipe: Connection) -> None:
    """Sends ln P(evidence) and the seconds for it and every cause's posterior.

    Only observed findings are built, each as a chain of two-parent OR nodes: pyAgrum's own
    noisy-OR nodes are expanded into full tables, and give out sooner.
    """
    import pyagrum as gum

    resource.setrlimit(resource.RLIMIT_AS, (PEER_BYTES, PEER_BYTES))
    gum.setNumberOfThreads(1)
    network, names = gum.BayesNet(), (f"N{index}" for index in itertools.count())

    def add(parents: list[int], chances: list[float]) -> int:
        node = int(network.add(next(names), 2))
        for parent in parents:
            network.addArc(parent, node)
        network.cpt(node).fillWith([p for on in chances for p in (1 - on, on)])
        return node

    causes = [add([], [base]) for base, arcs in zip(case["bases"], case["arcs"]) if not arcs]
    evidence = {}
    for finding, state in case["evidence"]:
        node = add([], [case["bases"][finding]])
        for cause, link in case["arcs"][finding]:
            node = add([node, cause], [0, 1, link, 1])
            if state == 0:
                evidence[node] = 0
        evidence[node] = state

    start = time.perf_counter()
    inference = gum.LazyPropagation(network)
    inference.setEvidence(evidence)
    try:
        inference.makeInference()
    except Exception as error:
        # pyAgrum has no class of its own for this.
        if "bad_alloc" in str(error):
            return
        raise
    for cause in causes:
        inference.posterior(cause)
    pipe.send((math.log(inference.evidenceProbability()), time.perf_counter() - start))


def beside_peer(causes: int) -> Iterator[list[object]]:
    for positives in (6, 10, 14, 20, 30):
        case = ours("bounds", "case", causes, positives)
        receiver, sender = multiprocessing.Pipe(duplex=False)
        process = multiprocessing.Process(target=peer, args=(case, sender))
        process.start()
        process.join(PEER_SECONDS)
        assert process.exitcode in (None, 0)
        verdict = f"over {PEER_SECONDS} s" if process.is_alive() else "out of memory"
        process.kill()
        if receiver.poll():
            log_evidence, seconds = receiver.recv()
            assert case["low"] - 1e-6 <= log_evidence <= case["high"] + 1e-6
            verdict = duration(seconds)
        gap = case["high"] - case["low"]
        quality = "exact" if gap < 1e-6 else f"{gap:.2f} nats"
        yield [causes, positives, verdict, duration(case["seconds"]), quality]


def main() -> None:
    print_table(
        "Noisy-OR, 600 causes and 4,000 findings, within a second",
        ["positives", "median gap", "90th percentile", "median time"],
        (
            [r["positives"], f"{r['median']:.3f}", f"{r['ninetieth']:.2f}", duration(r["seconds"])]
            for r in ours("bounds", "gaps")
        ),
    )
    print_table(
        "Twelve variational sweeps, every finding positive",
        ["arcs", "time", "for each arc"],
        (
            [row["arcs"], duration(row["seconds"]), duration(row["seconds"] / row["arcs"])]
            for row in ours("bounds", "sweep")
        ),
    )
    print_table(
        "Sigmoid, weights within ±4/n",
        ["n", "worst variational gap × n, f64", "f32", "median large-deviation U − L"],
        (
            [r["n"], *(f"{r[key] * r['n']:.2f}" for key in ("worst_f64", "worst_f32"))]
            + [f"{r['deviation']:.3f}"]
            for r in ours("bounds", "sigmoid")
        ),
    )
    print_table(
        "Noisy-OR beside pyAgrum",
        ["causes", "positives", "pyAgrum", "Surmise", "gap"],
        itertools.chain.from_iterable(map(beside_peer, (60, 600))),
    )


if __name__ == "__main__":
    main()

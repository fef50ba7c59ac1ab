"""General plans beside compiled-knowledge's machine code. Arguments limit the networks."""

import ctypes
import itertools
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import common
from common import DATA, SCRATCH, duration, print_table, surmise
from network_cases import draw_cases, family, load, time_program, write_cases, write_lists

# isort: split
import numpy as np
from ck.circuit_compiler import NamedCircuitCompiler
from ck.pgm import PGM
from ck.pgm_circuit.support.compile_circuit import compile_results
from ck.pgm_compiler import NamedPGMCompiler

NAMES = ("alarm", "hepar2", "win95pts", "hailfinder")
# Machine code takes long to make, so only so many of the smallest circuits are turned into it.
CIRCUITS_TRIED = 2


class Timing(ctypes.Structure):
    _fields_ = (("seconds", ctypes.c_double), ("checksum", ctypes.c_double))


def peer_model(network: Any) -> Any:
    model = PGM()
    variables = [model.new_rv(f"v{v}", count) for v, count in enumerate(states_of(network))]
    for variable in range(network.size()):
        table = network.cpt(variable).toarray()
        factor = model.new_factor(*(variables[member] for member in family(network, variable)))
        factor.set_dense().set_flat(*table.flatten().tolist())
    return model


def states_of(network: Any) -> list[int]:
    return [network.variable(variable).domainSize() for variable in range(network.size())]


def circuits(model: Any) -> Iterator[tuple[int, str, Any, list[Any]]]:
    """From each of the peer's own compilers: the operations, its name, the circuit and its results."""
    for compiler in NamedPGMCompiler:
        if compiler.name.startswith(("VE_", "FE_")):
            compiled = compiler(model)
            top, circuit = compiled.circuit_top, compiled.circuit_top.circuit
            slots = [circuit.vars[compiled.slot_map[state]] for rv in model.rvs for state in rv]
            results = [*circuit.partial_derivatives(top, slots, self_multiply=True), top]
            operations = sum(len(node.args) - 1 for node in circuit.reachable_op_nodes(*results))
            # Some of them turn a network into the constant 0.
            if operations > 0:
                yield operations, compiler.name, compiled, results


def time_peer(network: Any, cases: Path, checksum: float) -> tuple[float, str]:
    """Seconds a query at the peer's best setting, and its name."""
    driver = ctypes.CDLL(str(common.build("network_circuit.c", "-O2", "-shared", "-fPIC")))
    driver.time_circuit.restype = Timing
    starts = [0, *itertools.accumulate(states_of(network))]
    by_size = {operations: rest for operations, *rest in circuits(peer_model(network))}
    smallest = [by_size[size] for size in sorted(by_size)[:CIRCUITS_TRIED]]
    timed = []
    jits = (NamedCircuitCompiler.LLVM_STACK, NamedCircuitCompiler.LLVM_TMPS)
    for (name, compiled, results), jit in itertools.product(smallest, jits):
        program = compile_results(compiled, results, const_parameters=True, compiler=jit)
        sizes = (program.number_of_vars, program.number_of_tmps, program.number_of_results)
        arrays = [np.ones(size + 1) for size in sizes]
        timing = driver.time_circuit(
            program.function,
            (ctypes.c_void_p * 3)(*(array.ctypes.data for array in arrays)),
            (ctypes.c_int * len(starts))(*starts),
            network.size(),
            bytes(cases),
        )
        assert math.isclose(timing.checksum, checksum, rel_tol=1e-4), name
        timed.append((timing.seconds, f"{name}, {jit.name}"))
    return min(timed)


def time_standalone(path: Path, network: Any, cases: Path, checksum: float, *flags: str) -> float:
    surmise("compile", path, "-o", SCRATCH / "net", "--standalone", *flags)
    common.build("network_standalone.c", "-O2", f"-I{SCRATCH}", str(SCRATCH / "net.c"))
    states = write_lists(SCRATCH / "states.txt", [[network.size(), *states_of(network)]])
    return float(time_program("network_standalone", states, cases, checksum)["seconds"])


def measure(name: str) -> list[str]:
    path = DATA / "bn" / f"{name}.bif"
    network = load(path)
    cases = write_cases(draw_cases(network, 8, True))
    surmise("compile", path, "-o", SCRATCH / "network")
    library = time_program("network_surmise", SCRATCH / "network.smi", cases)
    standalone = time_standalone(path, network, cases, library["checksum"])
    peer, setting = time_peer(network, cases, library["checksum"])
    ours = (library["seconds"], standalone)
    cells = (cell for seconds in ours for cell in (duration(seconds), f"{peer / seconds:.2f}×"))
    return [name, duration(peer), *cells, setting]


def main() -> None:
    common.build("network_surmise.c", "-O2", *common.library())
    headings = ("network", "the peer", "library", "ratio", "standalone C", "ratio", "its setting")
    print_table("Beside compiled-knowledge", headings, map(measure, sys.argv[1:] or NAMES))


if __name__ == "__main__":
    main()

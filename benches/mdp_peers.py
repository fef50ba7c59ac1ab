"""QuantEcon, Storm and mdpsolver, each at the fastest of its settings that is right.

A setting counts if every value is within the tolerance of the optimum. Only the solver's own call is
timed, on a model that the peer already holds.
"""

import functools
import itertools
import math
import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import common  # noqa: F401 (it keeps the peers to one thread)

# isort: split
import mdpsolver
import numpy as np
import quantecon
import stormpy
from numpy.typing import NDArray
from scipy import sparse

TOLERANCE = 1e-3
# Where Storm proves nothing, it gets the loosest of these precisions that happens to be enough.
UNSOUND_PRECISIONS = [1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 3e-6, 1e-6]

Values = NDArray[np.float64]
# Solves once, and gives the seconds that this took and the values.
Run = Callable[[], tuple[float, Values]]
# A name, and runs that are ever more careful.
Setting = tuple[str, list[Run]]


@dataclass
class Model:
    """Every state has every action. The matrix has a row for each pair."""

    matrix: Any
    rewards: Values
    states: int
    actions: int
    discount: float

    @staticmethod
    def read(path: Path, discount: float) -> "Model":
        state, action, successor, weight, reward = np.loadtxt(path, delimiter=",", skiprows=1).T
        states, actions = int(state.max()) + 1, int(action.max()) + 1
        pair = (state * actions + action).astype(np.int32)
        entries = (weight, (pair, successor.astype(np.int32)))
        matrix = sparse.csr_matrix(entries, shape=(states * actions, states))
        rewards = np.bincount(pair, weight * reward).astype(np.float64)
        return Model(matrix, rewards, states, actions, discount)

    def residual(self, values: Values) -> float:
        """How far some values are from solving Bellman's equation."""
        backups = self.rewards + self.discount * (self.matrix @ values)
        return float(np.abs(backups.reshape(self.states, -1).max(axis=1) - values).max())


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.thread_time()
    result = work()
    return time.thread_time() - start, result


def quantecon_settings(model: Model) -> Iterator[Setting]:
    pairs = np.divmod(np.arange(model.states * model.actions), model.actions)
    problem = quantecon.markov.DiscreteDP(model.rewards, model.matrix, model.discount, *pairs)
    # This compiles its loops, before any run is timed.
    problem.solve("mpi", max_iter=1)

    def run(method: str, k: int = 0) -> tuple[float, Values]:
        # Its values are within half of epsilon.
        options = {"epsilon": 2 * TOLERANCE, "max_iter": 10**6, "k": k}
        seconds, result = timed(lambda: problem.solve(method, **options))
        return seconds, result.v

    for k in (20, 10, 5, 3, 2, 50, 100):
        yield f"mpi, k = {k}", [functools.partial(run, "mpi", k)]
    for method in ("pi", "vi"):
        yield method, [functools.partial(run, method)]


def mdpsolver_settings(model: Model) -> Iterator[Setting]:
    def by_state(entries: Any) -> list[Any]:
        rows = [row.tolist() for row in np.split(entries, model.matrix.indptr[1:-1])]
        return [rows[at : at + model.actions] for at in range(0, len(rows), model.actions)]

    arguments = {
        "discount": model.discount,
        "rewards": model.rewards.reshape(model.states, -1).tolist(),
        "tranMatProbs": by_state(model.matrix.data),
        "tranMatColumns": by_state(model.matrix.indices),
    }

    def run(algorithm: str, update: str, tolerance: float) -> tuple[float, Values]:
        peer = mdpsolver.model()
        peer.mdp(**arguments)
        options = {"algorithm": algorithm, "update": update, "tolerance": tolerance}
        seconds, _ = timed(lambda: peer.solve(parallel=False, **options))
        values = np.array(peer.getValueVector())
        # It stops on the span, and may leave out a constant, which one more backup supplies.
        backups = model.rewards + model.discount * (model.matrix @ values)
        changes = backups.reshape(model.states, -1).max(axis=1) - values
        return seconds, values + (changes.min() + changes.max()) / 2 / (1 - model.discount)

    for update, algorithm in itertools.product(["standard", "gs"], ["mpi", "pi", "vi"]):
        tolerances = (2 * TOLERANCE, TOLERANCE)
        runs: list[Run] = [functools.partial(run, algorithm, update, own) for own in tolerances]
        yield f"{algorithm}, {update}", runs


def storm_model(matrix: Any, starts: list[int], rewards: dict[str, Values], end: list[int]) -> Any:
    entries, states = matrix.tocoo(), matrix.shape[1]
    builder = stormpy.datastructures.SparseMatrixBuilder[float](
        *matrix.shape, matrix.nnz, has_custom_row_grouping=True, row_groups=states
    )
    builder.add_next_values(
        entries.row.tolist(), entries.col.tolist(), entries.data.tolist(), starts
    )
    labels = stormpy.models.StateLabeling(states)
    for label, members in (("init", [0]), ("end", end)):
        labels.add_label(label)
        labels.set_states(label, stormpy.datastructures.BitVector(states, members))
    earned = {
        name: stormpy.models.SparseRewardModel[float](None, own.tolist())
        for name, own in rewards.items()
    }
    components = stormpy.models.SparseModelComponents[float](builder.build(), labels, earned)
    return stormpy.models.SparseMdp[float](components)


def storm_questions(model: Model) -> Iterator[tuple[str, Any, str, float, float]]:
    """Each way to ask: its name, a model, a formula, and the sign and shift of the answer.

    Storm takes no negative reward. So rewards are counted up from the lowest, or as costs down from
    the highest, which also starts its values below or above the optimum.
    """
    starts = list(range(0, len(model.rewards), model.actions))
    low, high = float(model.rewards.min()), float(model.rewards.max())
    rewards = {"gain": model.rewards - low, "cost": high - model.rewards}
    if model.discount == 1:
        assert high == 0, "a total must be of costs"
        ends = np.flatnonzero((rewards["cost"].reshape(model.states, -1) == 0).all(axis=1))
        plain = storm_model(model.matrix, starts, rewards, ends.tolist())
        yield "cost", plain, 'R{"cost"}min=? [F "end"]', -1, 0
        return
    stopping = 1 - model.discount
    plain = storm_model(model.matrix, starts, rewards, [])
    exits = np.full((len(model.rewards), 1), stopping)
    blocks = [[model.discount * model.matrix, exits], [None, np.ones((1, 1))]]
    with_sink = storm_model(
        sparse.bmat(blocks, format="csr"),
        [*starts, len(model.rewards)],
        {name: np.append(own, 0.0) for name, own in rewards.items()},
        [model.states],
    )
    for name, aim, sign, base in (("gain", "max", 1, low), ("cost", "min", -1, high)):
        asks, shift = f'R{{"{name}"}}{aim}=?', base / stopping
        yield f"discounted {name}", plain, f"{asks} [Cdiscount={model.discount}]", sign, shift
        yield f"{name} until a sink", with_sink, f'{asks} [F "end"]', sign, shift


def storm_settings(model: Model) -> Iterator[Setting]:
    def run(question: Any, method: str, precision: float) -> tuple[float, Values]:
        _, held, formula, sign, shift = question
        environment, goal = stormpy.Environment(), stormpy.parse_property(formula)
        solver = environment.solver().min_max()
        solver.method = getattr(stormpy.environments.MinMaxMethod, method.upper())
        solver.precision, solver.relative_termination_criterion = stormpy.Rational(precision), False
        seconds, result = timed(lambda: stormpy.model_checking(held, goal, environment=environment))
        return seconds, sign * np.array(result.get_finite_value_vector()[: model.states]) + shift

    unsound = ["value_iteration", "topological", "policy_iteration"]
    sound = ["optimistic_value_iteration", "sound_value_iteration", "interval_iteration"]
    for method, question in itertools.product(unsound + sound, storm_questions(model)):
        # Its own discounting has one method, whichever is named.
        if "Cdiscount" not in question[2] or method == "value_iteration":
            precisions = UNSOUND_PRECISIONS if method in unsound else [TOLERANCE, TOLERANCE / 2]
            runs: list[Run] = [functools.partial(run, question, method, own) for own in precisions]
            yield f"{method.replace('_', ' ')}, {question[0]}", runs


def first_right(runs: list[Run], optimum: Values, longest: float) -> float:
    """Seconds for the first run that is right, at its fastest, or infinity if it is not in time.

    No peer can be interrupted, so this happens in a copy of the process, which a timer ends.
    """
    forking = multiprocessing.get_context("fork")
    best = forking.Value("d", math.inf)

    def attempt(run: Run) -> tuple[float, Values]:
        signal.setitimer(signal.ITIMER_PROF, longest)
        return run()

    def climb() -> None:
        # Storm prints its warnings where the tables go.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        for run in runs:
            seconds, values = attempt(run)
            if np.abs(values - optimum).max() <= TOLERANCE:
                best.value = seconds
                for _ in range(min(50, math.ceil(0.3 / seconds))):
                    best.value = min(best.value, attempt(run)[0])
                return

    child = forking.Process(target=climb)
    child.start()
    child.join()
    assert child.exitcode in (0, -signal.SIGPROF), "a peer failed"
    return float(best.value)


def best_setting(settings: Iterator[Setting], optimum: Values, longest: float) -> tuple[float, str]:
    """The least seconds, and that setting. If none is right within `longest`, its name is empty."""
    best = (longest, "")
    for name, runs in settings:
        # The second on top is for the model's set-up, which is not counted.
        best = min(best, (first_right(runs, optimum, 1.2 * best[0] + 1), name))
    return best

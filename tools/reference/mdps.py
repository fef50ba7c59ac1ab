"""Writes Gymnasium's tables and some textbook MDPs, with answers from SciPy's solvers.

Usage: mdps.py FOLDER
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from scipy import optimize, sparse

DISCOUNTS = (0.9, 0.99)
HORIZON = 20
# An action that is no further than this from the best is optimal too.
TIE = 1e-9

# A state, an action, the next state, its probability and the reward.
Row = tuple[int, int, int, float, float]
# The rows, the states in which an episode starts, and those in which it ends.
Model = tuple[list[Row], list[int], list[int]]


def episodic(name: str, **options: Any) -> Model:
    """A state that ends an episode is never left, and pays nothing."""
    world: Any = gymnasium.make(name, **options).unwrapped
    pairs = [(state, action) for state in world.P for action in world.P[state]]
    ends = {int(after) for s, a in pairs for _, after, _, done in world.P[s][a] if done}
    rows: list[Row] = []
    for state, action in pairs:
        outcomes = [(1, state, 0, True)] if state in ends else world.P[state][action]
        merged: Counter[tuple[int, float]] = Counter()
        for chance, after, reward, _ in outcomes:
            merged[int(after), reward] += chance
        rows += [(state, action, after, p, reward) for (after, reward), p in sorted(merged.items())]
    return rows, np.flatnonzero(world.initial_state_distrib).tolist(), sorted(ends)


def forest(ages: int) -> Iterator[Row]:
    """pymdptoolbox's example: let a forest grow, at a risk of fire, or cut it."""
    for age in range(ages):
        is_oldest = age == ages - 1
        yield age, 0, 0, 0.1, 4 * is_oldest
        yield age, 0, min(age + 1, ages - 1), 0.9, 4 * is_oldest
        yield age, 1, 0, 1, (age > 0) + is_oldest


def river_swim() -> Iterator[Row]:
    """From Strehl and Littman, 2008: drift down a river, or swim up it."""
    for place in range(6):
        yield place, 0, max(place - 1, 0), 1, 5 * (place == 0)
        if place == 0:
            yield from [(0, 1, 0, 0.7, 0), (0, 1, 1, 0.3, 0)]
        elif place == 5:
            yield from [(5, 1, 4, 0.7, 0), (5, 1, 5, 0.3, 10_000)]
        else:
            yield from (
                (place, 1, place + step, p, 0) for step, p in [(-1, 0.1), (0, 0.6), (1, 0.3)]
            )


def optimal_values(moves: Any, rewards: np.ndarray, discount: float) -> dict[str, Any]:
    """A linear programme finds the policy, and its own equations give its values in full."""
    states, actions = rewards.shape
    own_state = sparse.kron(sparse.eye(states), np.ones((actions, 1)))
    bellman = discount * moves - own_state
    rough = optimize.linprog(np.ones(states), bellman, -rewards.ravel(), bounds=(None, None)).x

    def action_values(values: np.ndarray) -> np.ndarray:
        return np.asarray(rewards + discount * (moves @ values).reshape(states, actions))

    pairs = actions * np.arange(states) + action_values(rough).argmax(axis=1)
    values = sparse.linalg.spsolve(-bellman.tocsr()[pairs], rewards.ravel()[pairs])
    gaps = values[:, None] - action_values(values)
    assert gaps.min() > -TIE, "the policy is not optimal"
    best = [np.flatnonzero(row < TIE).tolist() for row in gaps]
    return {"values": values.tolist(), "optimal_actions": best}


def optimal_gain(moves: Any, rewards: np.ndarray) -> float:
    """The least gain for which some biases satisfy Bellman's inequalities."""
    states, actions = rewards.shape
    own_state = sparse.kron(sparse.eye(states), np.ones((actions, 1)))
    bellman = sparse.hstack([-np.ones((rewards.size, 1)), moves - own_state])
    gain_alone = np.eye(1, states + 1)[0]
    return float(optimize.linprog(gain_alone, bellman, -rewards.ravel(), bounds=(None, None)).fun)


def expected(rows: list[Row], starts: list[int], ends: list[int]) -> dict[str, Any]:
    state, action, after, chance, reward = map(np.array, zip(*rows, strict=True))
    states, actions = state.max() + 1, action.max() + 1
    pair = state * actions + action
    moves = sparse.csr_array((chance.astype(float), (pair, after)), (states * actions, states))
    rewards = np.bincount(pair, chance * reward).reshape(states, actions)
    values = np.zeros(states)
    for _ in range(HORIZON):
        values = (rewards + (moves @ values).reshape(states, actions)).max(axis=1)
    return {
        "start_states": starts,
        "terminal_states": ends,
        "discounted": {str(own): optimal_values(moves, rewards, own) for own in DISCOUNTS},
        f"horizon_{HORIZON}": {"values": values.tolist()},
        "average_reward": None if ends else {"gain": optimal_gain(moves, rewards)},
    }


def main(folder: Path) -> None:
    models: dict[str, Model] = {
        "frozenlake_4x4.csv": episodic("FrozenLake-v1", map_name="4x4"),
        "frozenlake_8x8.csv": episodic("FrozenLake-v1", map_name="8x8"),
        "cliffwalking.csv": episodic("CliffWalking-v1"),
        "taxi.csv": episodic("Taxi-v4"),
        "forest_3.csv": (list(forest(3)), [0], []),
        "forest_1000.csv": (list(forest(1000)), [0], []),
        "riverswim.csv": (list(river_swim()), [1, 2], []),
    }
    folder.mkdir(parents=True)
    for file, (rows, _, _) in models.items():
        lines = [",".join(map(str, row)) + "\n" for row in rows]
        (folder / file).write_text("state,action,next_state,probability,reward\n" + "".join(lines))
    answers = {file: expected(*model) for file, model in models.items()}
    (folder / "expected.json").write_text(json.dumps({"models": answers}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

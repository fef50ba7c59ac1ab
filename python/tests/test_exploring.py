"""MDPs from a function of named variables."""

import enum
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import surmise
from surmise import Mdp

START = {"level": 2, "pump": "on"}
ACTIONS = ["wait", "switch", "leave"]


def tank(action, level, pump):
    """The pump is never on in an empty tank, so that combination does not occur."""
    if action == "leave" and level == 0:
        yield 1, None, 5
    elif action == "switch" and level > 0:
        yield 1, {"pump": "on" if pump == "off" else "off"}, -0.1, {"wear": 1}
    elif action == "wait":
        after = level - 1 if pump == "on" else min(level + 1, 3)
        yield 0.7, (after, pump if after else "off"), -level, {"energy": pump == "on"}
        yield 0.3, {}, -level
        yield 0.0, (99, "broken"), 0


def table_of_tank():
    rows = []
    for level, pump in ((level, pump) for level in range(4) for pump in ("off", "on")):
        for action in ACTIONS * ((level, pump) != (0, "on")):
            for p, after, reward, *costs in tank(action, level, pump):
                state = {"level": level, "pump": pump}
                values = after if isinstance(after, tuple) else (state | (after or {})).values()
                costs = {name: int((costs or [{}])[0].get(name, 0)) for name in ("energy", "wear")}
                rows += [
                    (level, pump, action, *values, p, reward, after is None, *costs.values())
                ] * (p > 0)
    names = (
        "state.level state.pump action next_state.level next_state.pump p reward done energy wear"
    )
    return pd.DataFrame(rows, columns=names.split()).sort_values(
        "action", key=lambda own: own.map(ACTIONS.index)
    )


def test_a_function_gives_the_image_that_its_table_does():
    ours, theirs = (
        Mdp.from_function(tank, start=START, actions=ACTIONS),
        surmise.load(table_of_tank()),
    )
    assert ours.variables == {"level": ["0", "1", "2", "3"], "pump": ["off", "on"]}
    assert ours.states == theirs.states and ours.states[-1] == "done"
    for folder, mdp in (("ours", ours), ("theirs", theirs)):
        mdp.compile(f"{folder}/tank", discount=0.9)
    assert Path("ours/tank.smi").read_bytes() == Path("theirs/tank.smi").read_bytes()
    goal = {"discount": 0.9, "start": START, "limit": {"wear": 0.01, "energy": 1.8}}
    solutions = [mdp.solve(**goal) for mdp in (ours, theirs)]
    assert solutions[0].costs == pytest.approx(solutions[1].costs)
    assert math.isnan(solutions[0].values[ours.state_number(level=0, pump="on")])


def test_values_keep_their_types_and_are_put_in_order():
    class Gear(enum.IntEnum):
        LOW, HIGH = 1, 2

    def outcomes(action, x, lit, gear):
        assert isinstance(gear, Gear) and isinstance(lit, bool)
        return [(1, (max(x - 0.5, -1), not lit, Gear.LOW), action)]

    mdp = Mdp.from_function(
        outcomes, start={"x": np.float64(0), "lit": True, "gear": Gear.HIGH}, actions=[6, 3]
    )
    assert list(mdp.variables.values()) == [
        ["-1", "-0.5", "0"],
        ["False", "True"],
        ["LOW", "HIGH"],
    ]
    solution = mdp.solve(discount=0.5, start={"x": 0, "lit": True, "gear": Gear.HIGH})
    assert solution.start_value == pytest.approx(12) and set(solution.policy) == {6, -1}


def test_a_start_is_a_value_and_not_a_states_number_and_there_may_be_several():
    mdp = Mdp.from_function(
        lambda _, x: [(1, x, x)], start=[{"x": x} for x in (1, -2, 0)], actions=1
    )
    assert mdp.solve(discount=0.5, start=0).start_value == 0 and mdp.state_number(0) == 1
    with pytest.raises(surmise.Error, match="unknown value of x"):
        mdp.solve(discount=0.5, start=2)


@pytest.mark.parametrize("kind", [TypeError, surmise.Error, KeyboardInterrupt])
def test_an_exception_in_the_function_comes_back_as_itself(kind):
    raised = kind("mine")

    def outcomes(action, x):
        yield 0.5, x + 1, 0
        raise raised

    with pytest.raises(kind) as caught:
        Mdp.from_function(outcomes, start={"x": 0}, actions=1)
    assert caught.value is raised and caught.traceback[-1].name == "outcomes"


@pytest.mark.parametrize(
    ("outcomes", "message"),
    [
        (5, "in state {'x': 1, 'y': 'a'}, action go: 5 is not a list of outcomes"),
        ((1, {}, 0), r"action go: 1 is not \(probability, next state, reward\)"),
        ([({}, 1, 0)], "the probability is {}, which is no number"),
        ([(1, {"z": 0}, 0)], "'z' is none of the variables x, y"),
        ([(1, (0,), 0)], "does not have one value for each of x, y"),
        ([(1, {"x": [1]}, 0)], r"x cannot be \[1\]"),
        ([(1, {"x": math.nan}, 0)], "x cannot be nan"),
        ([(1, {"x": "1"}, 0)], "x is both 1 and '1'"),
        ([(1, {"x": 0.3 + 0.3 + 0.3 + 0.1}, 0)], "x is both 1 and 0.9+.* by rounding"),
        ([(1, {}, 0, 7)], "the costs 7 are not a dict"),
        ([(0.5, {}, 0)], "state 1,a, action go sum to 0.5"),
        ([(math.nan, {}, 0)], "state 1,a, action go include NaN"),
        ([(1, {}, math.nan)], "reward of state 1,a, action go is NaN"),
        ([(1, {}, 0, {"heat": math.inf})], 'the cost "heat" of state 1,a, action go is inf'),
        ([(1, {}, -math.inf)], 'every action of state "1,a" is infinitely bad'),
        ([], "no state has an action"),
    ],
)
def test_a_bad_outcome_is_named(outcomes, message):
    with pytest.raises(surmise.Error, match=message):
        Mdp.from_function(lambda action, x, y: outcomes, start={"x": 1, "y": "a"}, actions=["go"])


def test_a_next_state_may_be_an_array_and_large_numbers_may_be_close():
    def outcomes(action, x, y):
        yield 1, np.minimum(np.array([x, y]) + 1, [2, 10**15 + 2]), x

    mdp = Mdp.from_function(outcomes, start={"x": 0, "y": 10**15}, actions=1)
    assert mdp.variables["y"] == [str(10**15 + step) for step in range(3)]
    assert mdp.solve(discount=0.5).values[0] == pytest.approx(0.5 + 2 * 0.5)


def test_an_unbounded_variable_is_named():
    with pytest.raises(surmise.Error, match="over 1000 states .* 1001 of queue, 1 of mode"):
        Mdp.from_function(
            lambda action, queue, mode: [(1, {"queue": queue + 1}, 0)],
            start={"queue": 0, "mode": "a"},
            actions=1,
            max_states=1000,
        )

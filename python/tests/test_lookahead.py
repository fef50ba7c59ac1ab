"""The look-ahead planners, against exact expectimax."""

import enum
import functools
import gc
import math
import os
import signal
import threading
import weakref
from collections import namedtuple
from dataclasses import dataclass

import numpy as np
import pytest

import surmise

PLANNERS = [surmise.SparseSampling, surmise.Uct]
SHELF, DEMANDS, ORDERS = 10, 5, [0, 2, 5]


def trade(stock, order, demand):
    sold = min(stock + order, demand)
    return stock + order - sold, sold - 0.2 * (order > 0) - 0.25 * (stock + order - sold)


def shop(stock, order, random):
    return trade(stock, order, random.below(DEMANDS))


def fitting(stock):
    return [order for order in ORDERS if stock + order <= SHELF]


@functools.cache
def expectimax(stock, order, depth, leaf=0.0):
    def after(left):
        if depth == 1:
            return leaf * left
        return max(expectimax(left, then, depth - 1, leaf) for then in fitting(left))

    outcomes = [trade(stock, order, demand) for demand in range(DEMANDS)]
    return sum(reward + 0.9 * after(left) for left, reward in outcomes) / DEMANDS


@pytest.mark.parametrize("stock", [0, 7])
def test_values_approach_expectimax(stock):
    problem = {"discount": 0.9, "allowed": fitting, "leaf_value": lambda left, _: 0.5 * left}
    for depth, planner in [
        (2, surmise.SparseSampling(shop, ORDERS, width=[300, 40], **problem)),
        (3, surmise.Uct(shop, ORDERS, depth=3, simulations=15_000, **problem)),
    ]:
        exact = {order: expectimax(stock, order, depth, 0.5) for order in fitting(stock)}
        choice = planner.decide(stock)
        assert choice.values == pytest.approx(exact, abs=0.25)
        assert exact[choice.action] > max(exact.values()) - 0.05
        assert (choice.value, choice.finished) == (max(choice.values.values()), True)


def test_a_certain_world_has_exact_values_and_calls():
    def step(place, action, _):
        return place + action, float(place), place == 4

    def planner(**options):
        return surmise.SparseSampling(step, [0, 1], discount=0.5, **options)

    choice = planner(depth=3, width=[3, 2]).decide(0)
    assert choice.values == {0: 0.25, 1: 1.0}
    assert (choice.simulator_calls, choice.visits) == (6 + 6 * 4 + 6 * 4 * 4, 3)
    onwards = planner(depth=1, rollout_steps=9, rollout_action=lambda *_: 1).decide(2)
    assert onwards.values == {0: 2 + 2 / 2 + 3 / 4 + 4 / 8, 1: 2 + 3 / 2 + 4 / 4}


def test_common_numbers_give_every_action_the_same_luck():
    def lead(**options):
        def step(state, action, random):
            return state, 100 * random.normal() + action

        values = surmise.SparseSampling(step, 2, depth=1, **options).decide(0).values
        return values[1] - values[0]

    assert lead() == pytest.approx(1, abs=1e-4)
    assert abs(lead(common_numbers=False) - 1) > 1


def test_a_fallback_is_kept_until_another_action_is_clearly_better():
    def decide(caution, **options):
        def step(state, action, random):
            return state, random.normal(1, 3) if action == "new" else 0

        planner = surmise.SparseSampling(step, ["old", "new"], width=200, depth=1, caution=caution)
        choice = planner.decide(0, fallback="old", **options)
        return choice.action, choice.reason, choice.finished

    assert decide(1) == ("new", "exploiting", True)
    assert decide(20) == ("old", "deferring", True)
    assert decide(1, budget=10) == ("old", "deferring", False)


def test_a_budget_gives_the_deepest_finished_tree():
    deep = surmise.SparseSampling(shop, ORDERS, depth=9, deepen=True).decide(2, budget=3_000)
    assert deep.values == surmise.SparseSampling(shop, ORDERS, depth=2).decide(2).values
    assert not surmise.Uct(shop, ORDERS).decide(2, budget=3_000).finished
    with pytest.raises(surmise.Error, match="budget ran out"):
        surmise.SparseSampling(shop, ORDERS).decide(2, budget=5)


@pytest.mark.parametrize("planner", PLANNERS)
def test_looking_pays_only_when_the_state_is_hidden(planner):
    def step(prize, action, _):
        if action == "look":
            return prize, -1, False, f"it is {prize}"
        return prize, 10 if action == prize else -10, True

    def hide(_, random):
        return ["left", "right"][random.below(2)]

    choice = planner(step, ["left", "right", "look"], sample_hidden=hide, discount=1).decide(None)
    assert choice.action == "look"
    assert choice.value == pytest.approx(9, abs=0.5)


@dataclass
class Store:
    shelves: list


Sign = enum.Enum("Sign", "OPEN SHUT")
Level = enum.Enum("Level", {f"AT_{n}": n for n in range(SHELF + 1)})
Pair = namedtuple("Pair", "stock sign")
SHARED = np.zeros(2)


def into(state, key, stock):
    state[key] = stock
    return state


# How to make a state, read it, and write it, in place where that can be done.
FORMS = {
    "negative": (lambda n: -n, lambda s: -s, lambda _, n: -n),
    "numpy": (np.int16, int, lambda _, n: np.int16(n)),
    "text": (str, int, lambda _, n: str(n)),
    "member": (Level, lambda s: s.value, lambda _, n: Level(n)),
    "named": (lambda n: Pair(n, Sign.OPEN), lambda s: s.stock, lambda s, n: Pair(n, s.sign)),
    "list": (lambda n: [n], lambda s: s[0], lambda s, n: into(s, 0, n)),
    "nested": (lambda n: ([n],), lambda s: s[0][0], lambda s, n: (into(s[0], 0, n),)),
    "dict": (
        lambda n: {"n": n, "m": {1}},
        lambda s: s["n"],
        lambda s, n: dict(reversed(into(s, "n", n).items())),
    ),
    "array": (lambda n: np.array([n, 0.0]), lambda s: int(s[0]), lambda s, n: into(s, 0, n)),
    "buffer": (lambda n: np.array([n, 0.0]), lambda s: int(s[0]), lambda _, n: into(SHARED, 0, n)),
    "object": (
        lambda n: Store([n]),
        lambda s: s.shelves[0],
        lambda s, n: Store(into(s.shelves, 0, n)),
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_a_state_changes_no_bit(form):
    make, read, write = FORMS[form]

    def step(state, order, random):
        left, reward = shop(read(state), order, random)
        return write(state, left), reward

    for planner, options in [
        (surmise.SparseSampling, {"depth": 3, "width": 2, "rollout_steps": 2}),
        (surmise.Uct, {"depth": 4, "simulations": 200, "nodes": 4096}),
    ]:
        start = make(3)
        formed = planner(step, ORDERS, allowed=lambda state: fitting(read(state)), **options)
        assert formed.decide(start) == planner(shop, ORDERS, allowed=fitting, **options).decide(3)
        assert read(start) == 3


@pytest.mark.parametrize("planner", PLANNERS)
def test_few_states_live_at_once_and_none_outlives_a_decision(planner):
    class Place:
        def __init__(self, x):
            self.x = x
            alive.add(self)

        def __reduce__(self):
            return Place, (self.x,)

    class Plant:
        most = 0

        def step(self, place, action, random):
            self.most = max(self.most, len(alive))
            return Place(place.x + random.uniform()), action

    alive, plant = weakref.WeakSet(), Plant()
    plant.planner = planner(plant.step, 2, depth=3)
    assert plant.planner.decide(Place(0.0)).simulator_calls >= 3_000
    assert plant.most <= 8 and not alive
    plant = weakref.ref(plant)
    gc.collect()
    assert plant() is None


@pytest.mark.parametrize("planner", PLANNERS)
@pytest.mark.parametrize(
    "name", ["step", "allowed", "leaf_value", "rollout_action", "sample_hidden"]
)
def test_an_exception_comes_back_as_itself_and_the_planner_goes_on(planner, name):
    callbacks = {
        "step": shop,
        "allowed": fitting,
        "leaf_value": lambda *_: 1,
        "rollout_action": lambda *_: 0,
        "sample_hidden": lambda stock, _: stock,
    }
    fault, calls, sound = KeyError("mine"), iter(range(10**9)), callbacks[name]

    def failing(*arguments):
        if next(calls) == 5:
            raise fault
        return sound(*arguments)

    ours = planner(actions=ORDERS, rollout_steps=1, **callbacks | {name: failing})
    with pytest.raises(KeyError) as caught:
        ours.decide(3)
    assert caught.value is fault
    twin = planner(actions=ORDERS, rollout_steps=1, **callbacks)
    assert twin.decide(3) != ours.decide(3) == twin.decide(3)


def giving(result):
    return lambda *_: result


LOOP = []
LOOP.append(LOOP)


@pytest.mark.parametrize("planner", PLANNERS)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"step": giving((1, math.nan))}, "reward for the action . in the state 3 is nan"),
        ({"step": giving((1, 1e39))}, "not a finite 32-bit number"),
        ({"step": giving((1, 3e38))}, "sum of rewards is too large"),
        ({"step": giving((1, "2"))}, "reward .* is '2'"),
        ({"step": giving(None)}, r"step gave None .* \(next_state, reward\)"),
        ({"step": giving((1, 0, False, False, {}))}, "step gave"),
        ({"step": giving((1, 0, "hot"))}, "done is 'hot'"),
        ({"step": giving((LOOP, 0))}, "holds itself"),
        ({"step": lambda s, a, random: random.below(0)}, "count must be"),
        ({"step": lambda s, a, random: random.choose([1, -1])}, "weights must be"),
        ({"allowed": giving([])}, "no action is allowed in the state 3"),
        ({"allowed": giving([1])}, "allowed gave 1 .* not one of the actions"),
        ({"allowed": giving(3)}, "not a list"),
        ({"allowed": giving(np.array([True, False])), "actions": 2}, "not flags"),
        ({"allowed": giving([35]), "actions": 40}, "after the first 31"),
        ({"leaf_value": giving(math.inf)}, "leaf value of the state .* is inf"),
        (
            {"rollout_action": giving(5), "rollout_steps": 1, "allowed": giving([0])},
            "rollout_action gave 5 .* not allowed",
        ),
        ({"sample_hidden": giving(None)}, "sample_hidden gave None"),
        ({"actions": 0}, "from 1 to"),
        ({"actions": 10**30}, "from 1 to"),
        ({"actions": [1, 1]}, "listed twice"),
        ({"depth": 10**9}, "depth must be"),
        ({"seed": -1}, "seed must be"),
        ({"discount": math.nan}, "discount must be a number from 0 to 1, not nan"),
    ],
)
def test_rubbish_is_named(planner, options, message):
    with pytest.raises(surmise.Error, match=message):
        planner(**{"step": shop, "actions": ORDERS} | options).decide(3)


def test_settings_that_cannot_work_are_refused():
    for make, message in [
        (lambda: surmise.Uct(shop, 1000, nodes=2**32 - 1), "bytes|GB"),
        (lambda: surmise.SparseSampling(shop, 2, width=[4, 2, 1]), "3 levels, and depth is 2"),
        (lambda: surmise.SparseSampling(shop, 2, width=0), "width must be"),
        (lambda: surmise.SparseSampling(shop, 2, rollout_action=max), "give rollout_steps"),
        (lambda: surmise.SparseSampling(shop, 2).decide(0, fallback=2), "fallback gave 2"),
    ]:
        with pytest.raises(surmise.Error, match=message):
            make()


def test_numpy_scalars_serve_as_numbers():
    def step(stock, order, random):
        left, reward = shop(stock, order, random)
        return np.int64(left), np.float64(reward), np.False_

    ours = surmise.Uct(step, np.int8(3), depth=np.int64(4), discount=np.float32(0.5))
    assert ours.decide(np.uint8(1)) == surmise.Uct(shop, 3, depth=4, discount=0.5).decide(1)


def test_a_callback_cannot_reenter_its_planner():
    planner = surmise.Uct(lambda *_: planner.decide(0), 2)
    with pytest.raises(surmise.Error, match="middle of another decision"):
        planner.decide(0)


def test_ctrl_c_stops_an_endless_search():
    threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        surmise.SparseSampling(shop, ORDERS, depth=30).decide(0)


def test_the_generator_has_the_distributions_that_it_names():
    random, count = surmise.Random(1), 20_000
    normal = np.array([random.normal(3, 2) for _ in range(count)])
    assert (normal.mean(), normal.std()) == pytest.approx((3, 2), abs=0.05)
    assert np.mean(normal > 7) == pytest.approx(0.02275, abs=0.004)
    chosen = np.bincount([random.choose(np.array([1, 0, 3])) for _ in range(count)])
    assert chosen / count == pytest.approx([0.25, 0, 0.75], abs=0.01)
    even = [random.uniform(2, 4) for _ in range(count)]
    assert np.quantile(even, [0, 0.25, 1]) == pytest.approx([2, 2.5, 4], abs=0.02)

"""The agents' calls, against arithmetic by hand and the reference values."""

import json
import math
import threading
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest
from places import MODELS, public

import surmise

F = np.float32
TABULAR = {
    "q": lambda *sizes, **own: surmise.QLearning(*sizes, **own),
    "integer": lambda *sizes, **own: surmise.IntegerQ(*sizes, -10, 20, **own),
    "model": lambda *sizes, **own: surmise.ModelBased(*sizes, 3, **own),
    "e3": lambda *sizes, **own: surmise.E3(*sizes, 3, **own),
}
each_tabular = pytest.mark.parametrize("make", TABULAR.values(), ids=TABULAR)


def optimal(name, discount):
    models = json.loads(public("mdp/expected.json").read_text())["models"]
    return models[name]["discounted"][str(discount)]


def test_q_learning_has_the_bits_of_its_formula_in_float32():
    random, agent = np.random.default_rng(1), surmise.QLearning(5, 3, discount=0.9, epsilon=0.5)
    values, visits, discount = np.zeros((5, 3), F), np.zeros((5, 3), int), F(0.9)
    for _ in range(3000):
        (state, after), reward = random.integers(5, size=2), F(random.normal())
        action, ends = agent.act(state).action, random.random() < 0.1
        mask = np.array([1, *random.integers(2, size=2)], np.int8)
        agent.observe(state, action, reward, after, ends, next_mask=mask)
        target = reward if ends else reward + discount * values[after][mask == 1].max()
        slowing = F(1) + (F(1) - discount) * F(visits[state, action])
        values[state, action] += (target - values[state, action]) / slowing
        visits[state, action] += 1
    assert (agent.action_values == values).all() and (agent.visits == visits).all()
    assert (agent.values == values.max(axis=1)).all()
    assert (agent.policy == values.argmax(axis=1)).all()


@pytest.mark.parametrize(
    ("rate", "value"), [(0.5, 3), ("1/n", 4), ("n^-1", 4), ("rescaled", 8 - 8 / 1.05)]
)
def test_rates_are_written_as_for_the_command(rate, value):
    agent = surmise.QLearning(1, 1)
    agent.set_rate(rate)
    for reward in (12, 0) if rate == 0.5 else (8, 0):
        agent.observe(0, 0, reward, None)
    assert agent.value(0, 0) == pytest.approx(value, rel=1e-5)


def test_exploration_can_be_changed():
    agent = surmise.QLearning(1, 2, epsilon=0)
    agent.set_value(0, 1, math.log(3))
    assert agent.act(0) == (1, "exploiting", F(math.log(3)), 1)
    agent.set_softmax(1)
    assert np.mean([agent.act(0).action for _ in range(4000)]) == pytest.approx(0.75, abs=0.03)
    agent.set_epsilon(0.2)
    assert np.mean([agent.act(0).action for _ in range(4000)]) == pytest.approx(0.9, abs=0.02)


@each_tabular
def test_a_list_and_a_mask_are_never_taken_for_each_other(make):
    agent = make(1, 2)
    assert {agent.act(0, mask=np.array([0, 1], np.int8)).action for _ in range(50)} == {1}
    assert {agent.act(0, mask=[True, False]).action for _ in range(50)} == {0}
    assert {agent.act(0, allowed=np.array([1])).action for _ in range(50)} == {1}
    for flags in (np.array([0, 1], np.int8), [False, True], [1, 1]):
        with pytest.raises(surmise.Error, match="flags go in a mask"):
            agent.act(0, allowed=flags)
    for actions in ([1], [0, 2]):
        with pytest.raises(surmise.Error, match="a 0 or a 1 for each of the 2"):
            agent.act(0, mask=actions)


def test_actions_from_31_up_share_a_bit():
    agent = surmise.QLearning(1, 34, epsilon=1)
    assert {agent.act(0, allowed=[2, 31, 32, 33]).action for _ in range(99)} == {2, 31, 32, 33}
    with pytest.raises(surmise.Error, match="from 31 up"):
        agent.act(0, allowed=[2, 32])


@each_tabular
def test_an_agent_defers_until_it_has_evidence_and_learns_nothing_while_frozen(make):
    agent = make(2, 3)
    for tries in range(21):
        expected = (0, "deferring") if tries < 20 else (1, "exploiting")
        assert agent.act_or_defer(0, 0)[:2] == expected
        agent.observe(0, 0, -2, None)
        agent.observe(0, 1, -1, 1, terminated=True)
    assert agent.act_or_defer(0, 0, margin=1.5).reason == "deferring"
    before = agent.snapshot()
    np.testing.assert_allclose(agent.action_values, [[-2, -1, np.nan], [np.nan] * 3], atol=1e-3)
    assert agent.policy[0] == 1 and np.isnan(agent.values[1]) and not agent.frozen
    agent.freeze()
    agent.observe(0, 0, 5, None)
    assert agent.frozen and agent.act(0).action == 1 and agent.snapshot() == before


@each_tabular
def test_a_warm_start_has_the_optimal_values(make):
    agent, best = make(16, 4, discount=0.9), optimal("frozenlake_4x4.csv", 0.9)
    agent.warm_start(surmise.load(public("mdp/frozenlake_4x4.csv")), visits=30)
    np.testing.assert_allclose(agent.values, best["values"], atol=2e-4)
    assert all(own in good for own, good in zip(agent.policy, best["optimal_actions"], strict=True))
    assert (agent.visits == 30).all()


@each_tabular
def test_a_model_may_have_a_last_state_that_only_ends(make, tmp_path):
    path = tmp_path / "m.csv"
    path.write_text("state,action,next_state,probability,reward\n0,0,1,1,1\n1,0,2,1,4\n")
    smaller, same = make(2, 1, discount=0.5), make(3, 1, discount=0.5)
    same.warm_start(surmise.load(path))
    assert same.values[:2] == pytest.approx([3, 4])
    if "successors" in smaller.settings:
        with pytest.raises(surmise.Error, match="needs 3 states"):
            smaller.warm_start(surmise.load(path))
    else:
        smaller.warm_start(surmise.load(path))
        assert smaller.values == pytest.approx([3, 4])


def test_a_warm_start_that_cannot_be_kept_changes_nothing():
    lake = surmise.load(public("mdp/frozenlake_4x4.csv"))
    for agent, cause in [
        (surmise.ModelBased(16, 4, 1), "more successors"),
        (surmise.IntegerQ(16, 4, 0, 0.001), "beyond any return"),
        (surmise.QLearning(17, 4), "17 states and 4 actions, where the model has 16 and 4"),
    ]:
        before = agent.snapshot()
        with pytest.raises(surmise.Error, match=cause):
            agent.warm_start(lake)
        assert agent.snapshot() == before
    with pytest.raises(surmise.Error, match="an MDP is needed"):
        agent.warm_start(surmise.load(MODELS / "burglar.bif"))


def test_one_log_serves_several_reward_functions():
    agent = surmise.ModelBased(2, 2, 1, discount=0.5, epsilon=0)
    agent.use_optimism()
    agent.set_forgetting(8)
    for state, action in [(0, 0), (0, 1), (1, 0), (1, 1)] * 3:
        agent.observe(state, action, state, action)
    agent.freeze()
    for rewards, values in [([[1, 0], [0, 0]], [2, 1]), ([[0, 0], [0, 3]], [3, 6]), (None, [1, 2])]:
        agent.set_rewards(rewards)
        with pytest.raises(surmise.Error, match=r"call run\(\)"):
            agent.value(0, 0)
        assert not agent.run(budget=5) and agent.run()
        assert agent.values == pytest.approx(values, abs=1e-3)
    assert agent.frozen and agent.optimism == (1, 0.1)
    agent.freeze(False)
    for after in [0, 1] * 50:
        agent.observe(0, 0, 0, after)
    assert agent.visits[0].sum() <= 8 and agent.overflowed > 0


def test_e3_says_when_it_wanders():
    agent = surmise.E3(1, 1, 1, known=2)
    for reason in ("wandering", "wandering", "exploiting"):
        assert agent.act(0).reason == reason
        agent.observe(0, 0, 1, 0)
        agent.run()
    agent.set_known(9)
    assert agent.act(0).reason == "wandering"


def lake_step(state, action, random, table=gymnasium.make("FrozenLake-v1").unwrapped.P):  # noqa: B008
    outcomes = table[state][action]
    return outcomes[random.below(len(outcomes))][1:]


def test_phased_q_learning_nears_the_optimal_values():
    best = optimal("frozenlake_4x4.csv", 0.9)["values"]
    cold = surmise.PhasedQ(lake_step, 16, 4, discount=0.9, samples=60, phases=25)
    warm = surmise.PhasedQ(lake_step, 16, 4, discount=0.9, samples=300, phases=1)
    warm.warm_start(surmise.load(public("mdp/frozenlake_4x4.csv")))
    for agent in (cold, warm):
        assert agent.run()
        np.testing.assert_allclose(agent.values, best, atol=0.1)


def test_phased_q_learning_keeps_to_masks_even_from_a_snapshot():
    allowed = [[1], [0, 1], []].__getitem__
    agent = surmise.PhasedQ(lambda s, a, _: (s + 1, -1 - a), 3, 2, allowed=allowed, discount=0.5)
    agent.run()
    assert (agent.policy.tolist(), agent.values.tolist()) == ([1, 0, -1], [-2.5, -1, 0])
    assert surmise.load_agent(agent.snapshot()).policy[:2].tolist() == [1, 0]
    with pytest.raises(surmise.Error, match="state 2 is terminal"):
        agent.act(2)


def test_a_simulators_exception_comes_back_and_its_sample_is_retried():
    calls = []

    def failing(*arguments):
        calls.append(None)
        if len(calls) == 50:
            raise KeyboardInterrupt
        return lake_step(*arguments)

    agent, plain = (
        surmise.PhasedQ(own, 16, 4, samples=2, phases=9) for own in (failing, lake_step)
    )
    with pytest.raises(KeyboardInterrupt):
        agent.run()
    assert agent.run() and plain.run() and agent.snapshot() == plain.snapshot()
    meddler = surmise.PhasedQ(lambda *_: meddler.act(0), 1, 1)
    with pytest.raises(RuntimeError):
        meddler.run()


@pytest.mark.parametrize("outcome", [None, (0,), (1, 0), (-1, 0), (0, math.nan), (0, 0, "yes")])
def test_a_simulators_rubbish_is_refused_with_its_place(outcome):
    with pytest.raises(surmise.Error, match=r"step\(0, 0, random\): "):
        surmise.PhasedQ(lambda *_: outcome, 1, 1).run()


def test_a_linear_agent_takes_dense_sparse_and_binary_features():
    agent = surmise.Linear(3, 2, 3, rate=0.5)
    agent.observe([1, 0, 2], 1, 10, None)
    assert agent.value(surmise.Features([0]), 1) == 1
    assert agent.value(surmise.Features([2, 0], [0.5, 3]), 1) == 4
    assert agent.act_or_defer(np.array([1, 0, 2]), 0, min_visits=1) == (1, "exploiting", 5, 1)
    agent.warm_start([0, 2, 0], 0, 7)
    assert agent.value([0, 1, 0], 0) == 3.5


def test_tiles_are_numbered_row_by_row_in_each_tiling():
    tiles = surmise.TileCoding([0, 0], [4, 2], tiles=[4, 2], tilings=2)
    # The second tiling is shifted by half a tile along both axes.
    assert (tiles.features, tiles([1.7, 0.2]).indices) == (30, [1 * 3, 15 + 2 * 3])
    assert tiles([99, 99]) == tiles([4, 2])
    assert max(surmise.TileCoding([0] * 20, [1] * 20, features=64)([0.5] * 20).indices) < 64


Q, MODEL, LINEAR = surmise.QLearning(2, 2), surmise.ModelBased(2, 2, 1), surmise.Linear(2, 2, 1)
REFUSED = {
    "states must be a whole number from 1": lambda: surmise.QLearning(0, 2),
    "actions must be a whole number": lambda: surmise.QLearning(2, 2.0),
    "more than 2 GB": lambda: surmise.QLearning(2**32 - 1, 2**32 - 1),
    "take more than 2 GB": lambda: surmise.E3(2**20 - 1, 2**32 - 1, 2048),
    "would take more than": lambda: surmise.Linear(2**32 - 1, 2**32 - 1, 1),
    "2 GB of memory": lambda: surmise.PhasedQ(print, 2**32 - 1, 9, allowed=print),
    "discount must be a number from 0 to 1, not nan": lambda: surmise.QLearning(
        2, 2, discount=math.nan
    ),
    "discount must be below 1": lambda: surmise.ModelBased(2, 2, 1, discount=1),
    "seed must be": lambda: surmise.QLearning(2, 2, seed=-1),
    "budget must be 0, or": lambda: surmise.E3(2, 2, 1, budget=3),
    "mixing_time must be": lambda: surmise.E3(2, 2, 1, mixing_time=1),
    "lowest_reward is above": lambda: surmise.IntegerQ(2, 2, 1, 0),
    "highest_reward must be": lambda: surmise.IntegerQ(2, 2, 0, 40000),
    "the reward 2 is outside": lambda: surmise.IntegerQ(2, 2, 0, 1).observe(0, 0, 2, 0),
    "state must be a whole number from 0 to 1, not -1": lambda: Q.act(-1),
    "next_state must be": lambda: Q.observe(0, 0, 0, 2**32 - 1),
    "action must be": lambda: Q.observe(0, Q.act(0, allowed=[0]), 0, 0),
    "reward must be a finite": lambda: Q.observe(0, 0, math.inf, 0),
    "reward must be a finite 32-bit number, not '1'": lambda: Q.observe(0, 0, "1", 0),
    "terminated must be": lambda: Q.observe(0, 0, 0, 0, [0, 1]),
    "next_mask allows no action": lambda: Q.observe(0, 0, 0, 0, next_mask=[0, 0]),
    "not both": lambda: Q.act(0, allowed=[0], mask=[1, 0]),
    "allowed must be a list of actions, not 3": lambda: Q.act(0, allowed=3),
    "fallback is not allowed": lambda: Q.act_or_defer(0, 0, allowed=[1]),
    "rate must be": lambda: Q.set_rate("n^-0.2"),
    "in floats a power": lambda: surmise.IntegerQ(1, 1, 0, 1).set_rate("n^-0.6"),
    "temperature must be": lambda: Q.set_softmax(0),
    "model must be an MDP": lambda: Q.warm_start("battery.csv"),
    "too large for the agent": lambda: MODEL.observe(0, 0, 1e30, 0),
    "two for each action": lambda: MODEL.set_forgetting(1),
    "known must be": lambda: MODEL.use_optimism(2**31),
    r"shape \(2, 2\)": lambda: MODEL.set_rewards([1, 2, 3, 4]),
    r"rewards\[1, 0\] must be": lambda: MODEL.set_rewards([[1, 2], [math.nan, 4]]),
    "state must be 2 numbers": lambda: LINEAR.act([0.5]),
    r"state\[1\] must be": lambda: LINEAR.act([0, math.nan]),
    "each feature of state": lambda: LINEAR.act(surmise.Features([2])),
    "next_action must be given": lambda: LINEAR.observe([0, 1], 0, 0, [0, 1]),
    "more features than": lambda: LINEAR.observe([1, 1], 0, 0, None),
    "diverged": lambda: LINEAR.observe(surmise.Features([0]), 0, 1e20, None),
    "low must be below": lambda: surmise.TileCoding([1], [1]),
    r"high\[0\] must be a finite": lambda: surmise.TileCoding([0], [math.inf]),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_argument_is_named_and_changes_nothing(cause):
    before = [agent.visits.tolist() for agent in (Q, MODEL)], MODEL.snapshot(), LINEAR.snapshot()
    with pytest.raises(surmise.Error, match=cause):
        REFUSED[cause]()
    after = [agent.visits.tolist() for agent in (Q, MODEL)], MODEL.snapshot(), LINEAR.snapshot()
    assert after == before


def test_two_threads_on_one_agent_lose_no_step_that_was_taken():
    agent, start = surmise.ModelBased(300, 4, 3), threading.Barrier(2)

    def work(_):
        start.wait()
        taken = 0
        for state in range(300):
            try:
                agent.observe(state, 0, 1, state)
                taken += 1
                agent.snapshot()
            except RuntimeError:
                pass
        return taken

    with ThreadPoolExecutor(2) as pool:
        assert sum(pool.map(work, range(2))) == agent.visits.sum()

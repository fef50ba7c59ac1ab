"""MDPs from arrays and Gymnasium's tables, against linear algebra and the reference values."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest
import scipy.optimize
from command import command
from places import MODELS, public
from scipy import sparse

import surmise
from surmise import Mdp

STATES, ACTIONS, DISCOUNT = 7, 3, 0.9


def random_arrays(seed=0):
    """P and a reward for each transition."""
    random = np.random.default_rng(seed)
    P = random.random((ACTIONS, STATES, STATES)) * (random.random((ACTIONS, STATES, STATES)) < 0.4)
    P[:, np.arange(STATES), random.integers(STATES, size=STATES)] += 0.1
    return P / P.sum(axis=2, keepdims=True), random.normal(size=P.shape)


def by_pair(P, amounts):
    return (P * amounts).sum(axis=2).T


def optimum(P, R):
    values = np.zeros(len(R))
    for _ in range(400):
        action_values = R + DISCOUNT * (P @ values).T
        values = action_values.max(axis=1)
    return values, action_values


def shuffled(matrix):
    """With each row's entries backwards, in 64-bit indices."""
    rows, columns = np.nonzero(matrix[:, ::-1])
    starts = np.searchsorted(rows, np.arange(len(matrix) + 1))
    return sparse.csr_array((matrix[:, ::-1][rows, columns], len(matrix) - 1 - columns, starts))


FORMS = {
    "dense": lambda array: array,
    "lists": lambda array: array.tolist(),
    "strided": np.asfortranarray,
    "csr_matrix": lambda array: [sparse.csr_matrix(own) for own in array],
    "csc_array": lambda array: tuple(sparse.csc_array(own) for own in array),
    "objects": lambda array: np.array([sparse.lil_matrix(own) for own in array], dtype=object),
    "coo_array": sparse.coo_array,
    "unsorted": lambda array: [shuffled(own) for own in array],
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_arrays_gives_the_optimum(form):
    P, rewards = random_arrays()
    R = by_pair(P, rewards)
    values, action_values = optimum(P, R)
    for given in (R, sparse.csr_array(R), form(rewards)):
        solution = Mdp.from_arrays(form(P), given).solve(discount=DISCOUNT)
        assert solution.values == pytest.approx(values)
        assert list(solution.policy) == list(action_values.argmax(axis=1))
    by_state = Mdp.from_arrays(form(P), R[:, 0]).solve(discount=DISCOUNT)
    assert by_state.values == pytest.approx(optimum(P, R[:, [0] * ACTIONS])[0])


def test_names_leave_the_numbers_of_arrays_alone():
    P, rewards = random_arrays()
    plain = Mdp.from_arrays(P, rewards)
    named = Mdp.from_arrays(P, rewards, states=range(70, 0, -10), actions=[5, "x", 1])
    assert named.actions == ("5", "x", "1") and named.state_number(60) == 1
    for name, mdp in (("plain", plain), ("named", named)):
        mdp.compile(name, discount=DISCOUNT, strip_names=True)
    sizes = [surmise.info(f"{name}.smi").image_bytes for name in ("plain", "named")]
    assert sizes[0] == sizes[1]
    solutions = [mdp.solve(discount=DISCOUNT) for mdp in (plain, named)]
    assert list(solutions[0].policy) == list(solutions[1].policy)
    assert named.solve(discount=DISCOUNT, start=60).start_value == solutions[0].values[1]


def test_actions_may_be_barred_and_states_terminal():
    P, rewards = random_arrays()
    R, available = by_pair(P, rewards), np.ones((STATES, ACTIONS), bool)
    R[1, :2], available[2, 1:], available[3], P[0, 1] = -np.inf, False, False, 0
    solution = Mdp.from_arrays(P, R, available=available).solve(discount=DISCOUNT)
    R[2, 1:], R[3], P[:, 3] = -np.inf, 0, 0
    assert solution.values == pytest.approx(optimum(P, R)[0])
    assert list(solution.policy[1:4]) == [2, 0, -1]


def changed(array, place, value):
    array = array.copy()
    array[place] = value
    return array


def damaged(P, field, place, value):
    matrices = FORMS["csr_matrix"](P)
    getattr(matrices[1], field)[place] = value
    return matrices


FAULTS = {
    r"P has the shape \(7, 7\), but": lambda P, R: (P[0], R),
    r"P has the shape \(0,\)": lambda P, R: ([], R),
    r"P\[0\] is not an array of numbers": lambda P, R: ([[[1, 0], [1]]], R),
    r"R has the shape \(999999, 999999\)": lambda P, R: (P, sparse.eye(999_999)),
    r"P\[0\] has the shape \(3, 7\), .* \[action, state, next\]": lambda P, R: (
        P.swapaxes(0, 1),
        R,
    ),
    r"P\[1\] has the shape \(6, 6\), where \(7, 7\)": lambda P, R: ([P[0], P[1, 1:, 1:]], R),
    r"R has the shape \(3, 7\); it needs \(7, 3\)": lambda P, R: (P, R.T),
    "R has 2 actions, where P has 3": lambda P, R: (P, P[:2]),
    "R is not an array of numbers": lambda P, R: (P, "none"),
    r"P\[2, 5\]: .* state 5, action 2 sum to 0.7, not 1": lambda P, R: (changed(P, (2, 5), 0.1), R),
    r"P\[2, 5\]: .* sum to 0; .* `available`": lambda P, R: (changed(P, (2, 5), 0), R),
    r"P\[1, 4\]: .* include -0.5": lambda P, R: (changed(P, (1, 4, 0), -0.5), R),
    r"P\[1, 4, 6\] is NaN": lambda P, R: (changed(P, (1, 4, 6), np.nan), R),
    r"P\[0, 3, 2\] is NaN": lambda P, R: (FORMS["csc_array"](changed(P, (0, 3, 2), np.nan)), R),
    r"R\[6, 1\] is NaN": lambda P, R: (P, changed(R, (6, 1), np.nan)),
    "the reward of state 6, action 1 is inf": lambda P, R: (P, changed(R, (6, 1), np.inf)),
    'every action of state "4" is infinitely bad': lambda P, R: (P, changed(R, 4, -np.inf)),
    r"row 0 of the sparse matrix P\[1\] is damaged": lambda P, R: (damaged(P, "indices", 0, -1), R),
    r"row 2 of the sparse matrix P\[1\] is damaged": lambda P, R: (damaged(P, "indptr", 3, 999), R),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_in_arrays_is_named(message):
    P, rewards = random_arrays()
    with pytest.raises(surmise.Error, match=message):
        Mdp.from_arrays(*FAULTS[message](P, by_pair(P, rewards)))


@pytest.mark.parametrize("seed", range(4))
def test_a_limit_gives_the_linear_programs_optimum_and_a_policy_that_earns_it(seed):
    P, rewards = random_arrays(seed)
    wear = np.random.default_rng(seed).random(P.shape) + 2 * (rewards > 0)
    mdp = Mdp.from_arrays(P, rewards, costs={"wear": wear})
    least = -optimum(P, -by_pair(P, wear))[0][2]
    most = (least + mdp.solve(discount=DISCOUNT, start=2).costs["wear"]) / 2
    flows = np.hstack([np.eye(STATES) - DISCOUNT * own.T for own in P])
    R, C = (by_pair(P, own).T.ravel() for own in (rewards, wear))
    best = -scipy.optimize.linprog(-R, [C], [most], flows, np.eye(STATES)[2]).fun

    solution = mdp.solve(discount=DISCOUNT, start=2, limit={"wear": most})
    assert solution.start_value == pytest.approx(best)
    assert solution.policy.sum(axis=1) == pytest.approx(np.ones(STATES))
    for policy in (solution, solution.policy):
        again = mdp.evaluate(policy, discount=DISCOUNT)
        assert (again.values[2], again.cost_values["wear"][2]) == pytest.approx((best, most))
    with pytest.raises(surmise.Error, match="wear"):
        mdp.solve(discount=DISCOUNT, start=2, limit={"wear": least / 2})


def test_every_form_of_policy_is_evaluated():
    P, rewards = random_arrays()
    mdp, R, actions = Mdp.from_arrays(P, rewards), by_pair(P, rewards), np.arange(STATES) % ACTIONS
    states = np.arange(STATES)
    values = np.linalg.solve(np.eye(STATES) - DISCOUNT * P[actions, states], R[states, actions])
    table = pd.DataFrame({"state": states, "action": actions})
    table.to_csv("policy.csv", index=False)
    rows = np.eye(ACTIONS, dtype=int)[actions]
    for policy in (
        actions,
        1.0 * actions,
        list(actions),
        [mdp.actions[action] for action in actions],
        rows,
        dict(enumerate(actions)),
        table,
        Path("policy.csv"),
    ):
        result = mdp.evaluate(policy, discount=DISCOUNT, reach=[0, 1], within=1)
        assert result.values == pytest.approx(values)
        assert result.action_values == pytest.approx(R + DISCOUNT * (P @ values).T)
        assert result.reach[2:] == pytest.approx(P[actions, states][2:, :2].sum(axis=1))
    for policy, message in (
        (actions[1:], r"the policy has the shape \(6,\)"),
        (changed(actions, 4, 3), r"policy\[4\] takes action 3"),
        (changed(1.0 * rows, 4, 0.5), '^the policy: .* in state "4" sum to 1.5'),
        (changed(1.0 * rows, 4, 0), '^the policy: .* in state "4" sum to 0'),
        (changed(1.0 * rows, (4, 0), np.nan), 'in state "4" needs a number'),
    ):
        with pytest.raises(surmise.Error, match=message):
            mdp.evaluate(policy, discount=DISCOUNT)


def test_a_horizons_solution_keeps_every_step():
    P, rewards = random_arrays()
    mdp, values, policies = Mdp.from_arrays(P, rewards), np.zeros(STATES), []
    for _ in range(5):
        action_values = by_pair(P, rewards) + (P @ values).T
        values, policies = action_values.max(axis=1), [action_values.argmax(axis=1), *policies]
    solution = mdp.solve(horizon=5)
    assert solution.policies.tolist() == np.array(policies).tolist()
    assert mdp.evaluate(solution, horizon=5).values == pytest.approx(values)
    with pytest.raises(surmise.Error, match="too many steps"):
        mdp.evaluate(mdp.solve(horizon=150_000), horizon=5)


def test_arrays_go_by_the_numbers_of_the_image():
    table = {"state": [5, 5, 2], "action": [3, 1, 1], "next_state": [2, 5, "end"]}
    mdp = surmise.load(pd.DataFrame({**table, "probability": 1, "reward": [1, 0, 4]}))
    assert mdp.states == ("", "", "2", "", "", "5", "end") and mdp.actions == ("", "1", "", "3")
    solution = mdp.solve(discount=0.5)
    assert solution.values == pytest.approx([np.nan, np.nan, 4, np.nan, np.nan, 3, 0], nan_ok=True)
    assert list(solution.policy) == [-1, -1, 1, -1, -1, 3, -1]
    again = mdp.evaluate(solution, discount=0.5).action_values
    assert again[5] == pytest.approx([np.nan, 1.5, np.nan, 3], nan_ok=True)


def test_a_files_solution_has_the_commands_keys_and_numbers():
    mdp = surmise.load(MODELS / "radio.csv")
    flags = ["--discount=0.99", "--start=0,good", "--limit=energy=60"]
    theirs = command("solve", MODELS / "radio.csv", *flags)
    for start in (
        "0,good",
        (0, "good"),
        {"channel": "good", "queue": 0},
        mdp.state_number("0,good"),
    ):
        ours = mdp.solve(discount=0.99, start=start, limit={"energy": 60})
        assert set(ours) == set(theirs) and ours.limits == theirs["limits"]
        assert dict(zip(mdp.states, ours.values, strict=True)) == theirs["values"]


ENVIRONMENTS = {
    "taxi.csv": ("Taxi-v4", {}),
    "cliffwalking.csv": ("CliffWalking-v1", {}),
    "frozenlake_4x4.csv": ("FrozenLake-v1", {}),
    "frozenlake_8x8.csv": ("FrozenLake-v1", {"map_name": "8x8"}),
}


@pytest.mark.parametrize("file", ENVIRONMENTS)
def test_gymnasiums_tables_solve_to_the_reference_values(file):
    name, options = ENVIRONMENTS[file]
    mdp = Mdp.from_gymnasium(gymnasium.make(name, **options))
    reference = json.loads(public("mdp/expected.json").read_text())["models"][file]
    assert len(reference["discounted"]) > 1
    for discount, expected in reference["discounted"].items():
        solution = mdp.solve(discount=float(discount))
        assert solution.values == pytest.approx(expected["values"], abs=1e-8)
        assert all(
            a in own for a, own in zip(solution.policy, expected["optimal_actions"], strict=True)
        )
    assert solution._repr_svg_().startswith("<svg")


def test_an_episode_that_ends_in_a_live_state_earns_nothing_more():
    table = {
        0: {0: [(1.0, 1, 1, False)], 1: [(0.5, 1, 2, True), (0.5, "gone", 0, True)]},
        1: {0: [(1.0, 1, 1, False)]},
    }
    mdp = Mdp.from_gymnasium(table)
    assert mdp.states == ("0", "1", "done")
    result = mdp.evaluate([1, 0], discount=0.5)
    assert result.values == pytest.approx([1, 2, 0])
    for row, message in (
        ((1.0, 7, 0, False), r"P\[1\]\[0\] leads to 7"),
        ((1.0, 1, 0), r"P\[1\]\[0\]: \(1.0, 1, 0\) is not"),
        ((0.9, 1, 0, False), "state 1, action 0 sum to 0.9"),
        ((1.0, 1, np.nan, False), "reward of state 1, action 0 is NaN"),
    ):
        with pytest.raises(surmise.Error, match=message):
            Mdp.from_gymnasium({**table, 1: {0: [row]}})
    with pytest.raises(surmise.Error, match="CartPoleEnv has no table"):
        Mdp.from_gymnasium(gymnasium.make("CartPole-v1"))


def test_an_environment_that_leaves_its_table_is_refused():
    class Shaped(gymnasium.Wrapper):
        def step(self, action):
            state, reward, *rest = super().step(action)
            return state, reward - 0.1, *rest

    lake, wrappers = gymnasium.make("FrozenLake-v1"), gymnasium.wrappers
    for changed in (Shaped(lake), wrappers.TransformReward(lake, lambda reward: 10 * reward)):
        with pytest.raises(surmise.Error, match=f"wrapper {type(changed).__name__} .*unwrapped"):
            Mdp.from_gymnasium(wrappers.TimeLimit(changed, 9))
    with pytest.raises(surmise.Error, match="fickle passenger"):
        Mdp.from_gymnasium(gymnasium.make("Taxi-v4", fickle_passenger=True))
    for watched in (wrappers.RecordEpisodeStatistics(gymnasium.Wrapper(lake)), lake.unwrapped):
        value = Mdp.from_gymnasium(watched).solve(discount=1).values[0]
        assert value == pytest.approx(14 / 17)


def test_variables_name_an_environments_states():
    env = gymnasium.make("CliffWalking-v1")
    mdp = Mdp.from_gymnasium(
        env, states={"row": 4, "column": 12}, actions=["up", "right", "down", "left"]
    )
    assert mdp.state_number(row=3, column=0) == 36
    solution = mdp.solve(discount=1, start=36)
    assert solution.start_value == pytest.approx(-13) and mdp.actions[solution.policy[36]] == "up"
    with pytest.raises(surmise.Error, match="4 × 11 combinations, where 48"):
        Mdp.from_gymnasium(env, states={"row": 4, "column": 11})


@pytest.mark.parametrize(
    "goal",
    [
        {"discount": 0.999, "start": 1},
        {"discount": 0.5, "device": True},
        {"discount": 0.5, "integer": True},
        {"horizon": 4, "start": 1},
        {"average": True},
    ],
)
def test_arrays_give_what_their_table_does(goal):
    """With repeated and stored zeros among entries that are out of order."""
    random, starts = np.random.default_rng(5), 4 * np.arange(STATES + 1)
    weights = np.insert(random.dirichlet(np.ones(3), (ACTIONS, STATES)), 1, 0, axis=2)
    successors = random.integers(STATES, size=weights.shape)
    R = random.normal(size=(STATES, ACTIONS))
    P = [
        sparse.csr_array((p.ravel(), to.ravel(), starts), shape=(STATES, STATES))
        for p, to in zip(weights, successors, strict=True)
    ]
    actions, states, _ = np.indices(weights.shape).reshape(3, -1)
    table = {"s": states, "a": actions, "to": successors.ravel(), "p": weights.ravel()}
    theirs = surmise.load(pd.DataFrame({**table, "r": R[states, actions]}))
    ours = Mdp.from_arrays(P, R)
    assert ours.solve(**goal).values == pytest.approx(theirs.solve(**goal).values)
    assert list(ours.solve(**goal).policy) == list(theirs.solve(**goal).policy)
    assert dict(ours.info()) | {"unused_columns": []} == dict(theirs.info())
    for name, mdp in (("ours", ours), ("theirs", theirs)):
        mdp.compile(f"{name}/mdp", discount=DISCOUNT)
    assert Path("ours/mdp.smi").read_bytes() == Path("theirs/mdp.smi").read_bytes()


def test_training_starts_where_the_environment_does():
    mdp = Mdp.from_gymnasium(gymnasium.make("CliffWalking-v1"))
    starts = ({}, {"start": 36}, {"start": 0})
    totals = [
        mdp.train(agent="q", discount=0.9, steps=500, **own).mean_total_reward for own in starts
    ]
    assert totals[0] == totals[1] != totals[2]

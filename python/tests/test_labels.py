"""Whatever has labels is read by them, and what has no order is not given one."""

import gymnasium
import numpy as np
import pandas as pd
import pytest
from places import MODELS
from test_mdps import ACTIONS, DISCOUNT, STATES, by_pair, optimum, random_arrays

import surmise
from surmise import Mdp, Network

# None is in the order that pandas sorts into, and the parents' states look alike.
FAMILY = {"rain": ["yes", "no"], "hose": ["yes", "no"], "lawn": ["wet", "dry", "damp"]}
STATE_NAMES, ACTION_NAMES = list("gcfadbe"), ["run", "mend", "wait"]


def cases():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            name: random.choice(states, 500, p=random.dirichlet(np.full(len(states), 9)))
            for name, states in FAMILY.items()
        }
    )


def shares(frame):
    return pd.crosstab([frame.rain, frame.hose], frame.lawn, normalize="index")


TABLES = {
    "crosstab": shares,
    "other levels": lambda frame: shares(frame).swaplevel(),
    "turned": lambda frame: shares(frame).T,
    "series": lambda frame: frame.groupby(["hose", "rain"]).lawn.value_counts(normalize=True),
    "dict of rows": lambda frame: shares(frame).to_dict("index"),
    "nested dicts": lambda frame: {
        rain: shares(frame).loc[rain].to_dict("index") for rain in ("no", "yes")
    },
    "dict of frames": lambda frame: {rain: shares(frame).loc[rain] for rain in ("no", "yes")},
    "list of rows": lambda frame: [
        shares(frame).loc[rain, hose] for rain in FAMILY["rain"] for hose in FAMILY["hose"]
    ],
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_a_labelled_table_gives_the_frequencies_that_it_counted(table):
    frame = cases()
    tables = {
        "rain": frame.rain.value_counts(normalize=True).sort_index(),
        "hose": {"no": 0.75, "yes": 0.25},
        "lawn": table(frame),
    }
    network = Network.from_tables(states=FAMILY, parents={"lawn": ["rain", "hose"]}, tables=tables)
    prior = network.infer().marginals
    assert prior["rain"]["yes"] == pytest.approx((frame.rain == "yes").mean())
    assert prior["hose"]["yes"] == pytest.approx(0.25)
    for (rain, hose), rows in frame.groupby(["rain", "hose"]):
        lawn = network.infer({"rain": rain, "hose": hose}).marginals["lawn"]
        assert lawn == pytest.approx({state: (rows.lawn == state).mean() for state in lawn})


def test_counts_of_whole_numbers_with_gaps_find_their_states():
    counts = pd.Series([2, 2, 2, None, 0, 1, 1, 2]).value_counts()
    network = Network.from_tables(states={"x": 3}, tables={"x": counts}, normalize=True)
    assert network.table("x") == pytest.approx([1 / 7, 2 / 7, 4 / 7])


def test_frames_in_any_order_give_the_arrays_optimum():
    P, rewards = random_arrays()
    R, available = by_pair(P, rewards), np.ones((STATES, ACTIONS), bool)
    available[:4, 1] = False
    values = optimum(P, np.where(available, R, -np.inf))[0]

    def frame(array, columns, seed):
        whole = pd.DataFrame(array, STATE_NAMES, columns).sample(frac=1, random_state=seed)
        return whole.sample(frac=1, axis="columns", random_state=seed + 1)

    moves = [frame(own, STATE_NAMES, seed) for seed, own in enumerate(P)]
    by_move = [frame(own, STATE_NAMES, seed + 3) for seed, own in enumerate(rewards)]
    rest = {"available": frame(available, ACTION_NAMES, 6), "actions": ACTION_NAMES}
    for given in (frame(R, ACTION_NAMES, 7), by_move):
        for states in (STATE_NAMES, None):
            mdp = Mdp.from_arrays(moves, given, states=states, **rest)
            found = dict(zip(mdp.states, mdp.solve(discount=DISCOUNT).values, strict=True))
            assert found == pytest.approx(dict(zip(STATE_NAMES, values, strict=True)))


def test_a_frame_names_what_has_no_names_and_numbers_keep_their_meaning():
    P, rewards = random_arrays()
    R = by_pair(P, rewards)
    mdp = Mdp.from_arrays(P, pd.DataFrame(R, columns=ACTION_NAMES).sort_values("run"))
    assert mdp.actions == tuple(ACTION_NAMES) and mdp.states == tuple("0123456")
    best = mdp.solve(discount=DISCOUNT)
    assert best.values == pytest.approx(optimum(P, R)[0])
    names = pd.Series(np.array(ACTION_NAMES)[best.policy])
    for policy in (names, names[::-1], pd.Series(best.policy), pd.Series(best.policy)[::-1]):
        assert mdp.evaluate(policy, discount=DISCOUNT).values == pytest.approx(best.values)


def test_a_soft_reading_goes_by_its_labels():
    pump = surmise.load(MODELS / "pump.bif")
    prior = pump.infer().marginals["Wear"]
    weights = {"severe": 0.7, "none": 0.1, "some": 0.4}
    total = sum(prior[state] * weights[state] for state in prior)
    for given in (weights, pd.Series(weights)):
        found = pump.infer(likelihood={"wear": given}, query="Wear").marginals["Wear"]
        assert found == pytest.approx({s: prior[s] * weights[s] / total for s in prior})


def test_an_agents_rewards_go_by_their_labels():
    agent = surmise.ModelBased(16, 4, 3)
    agent.train(gymnasium.make("FrozenLake-v1"), steps=500)
    table, found = np.random.default_rng(0).random((16, 4)), []
    for given in (table, pd.DataFrame(table).iloc[::-1, ::-1]):
        agent.set_rewards(given)
        agent.run()
        found.append(agent.values)
    assert found[1] == pytest.approx(found[0], nan_ok=True, rel=1e-3)


def coin(table, states=("heads", "tails")):
    return Network.from_tables(states={"x": states}, tables={"x": table})


def still(R, **rest):
    return Mdp.from_arrays([np.eye(2)] * 2, R, **rest)


REFUSALS = {
    r"tables\['x'\] has the label 'edge', which is none of": lambda: coin({"edge": 1}),
    r"tables\['x'\] has nothing for 'tails'": lambda: coin(pd.Series({"heads": 1})),
    "the label 'heads' twice": lambda: coin(pd.Series([0.5, 0.5], ["heads", "heads"])),
    r"labelled 0, 1 .* names are \['1', '0'\]": lambda: coin(pd.Series([0.2, 0.8]), [1, 0]),
    r"tables\['x'\] must be in an order": lambda: coin({0.2, 0.8}),
    r"states\['x'\] must be in an order": lambda: coin([0.2, 0.8], {"heads", "tails"}),
    r"parents\['c'\] must be in an order": lambda: Network.from_tables(
        states=dict.fromkeys("abc", 2), parents={"c": {"a", "b"}}, tables={}
    ),
    r"likelihood\['x'\] must be in an order": lambda: coin([0.5, 0.5]).infer(
        likelihood={"x": {0.2, 0.8}}
    ),
    "^actions must be in an order": lambda: still([0, 1], actions={"a", "b"}),
    "R has the label 'c'": lambda: still(pd.Series([0, 1], ["a", "c"]), states=["a", "b"]),
    "the policy has the label '1' twice": lambda: still([0, 1]).evaluate(
        pd.Series([0, 0, 1], [0, 1, 1]), discount=0.5
    ),
    r"R\[1, 0\] is NaN": lambda: still(np.ma.masked_equal([[0, 0], [9, 0]], 9)),
    r"available\[0, 1\] is nan": lambda: still([0, 1], available=[[1, np.nan], [1, 1]]),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_labels_that_do_not_fit_are_named(message):
    with pytest.raises((surmise.Error, TypeError), match=message):
        REFUSALS[message]()

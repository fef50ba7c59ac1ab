"""Inference and decisions, against sums over the whole joint, pyAgrum and the command."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyagrum
import pytest
from command import command, timeless
from places import MODELS, public

import surmise

LAWN = {
    "states": {"Rain": ["no", "yes"], "Hose": ["off", "on"], "Lawn": ["dry", "damp", "wet"]},
    "parents": {"Hose": "Rain", "Lawn": ["Rain", "Hose"]},
    "tables": {
        "Rain": [0.8, 0.2],
        "Hose": [[0.6, 0.4], [1, 0]],
        "Lawn": [[[1, 0, 0], [0.1, 0.3, 0.6]], [[0, 0.4, 0.6], [0, 0, 1]]],
    },
}


def random_network(random):
    """One whose variables are not in the order of their arcs, and its joint."""
    sizes, rank = random.integers(2, 4, 7), random.permutation(7)
    parents = [[p for p in random.permutation(7) if rank[p] < rank[v]][:3] for v in range(7)]
    tables = [random.dirichlet(np.ones(sizes[v]), tuple(sizes[parents[v]])) for v in range(7)]
    factors = [part for v in range(7) for part in (tables[v], [*map(int, parents[v]), v])]
    network = surmise.Network.from_tables(
        states={f"v{v}": sizes[v] for v in range(7)},
        parents={f"v{v}": [f"v{p}" for p in parents[v]] for v in range(7)},
        tables={f"v{v}": tables[v] for v in range(7)},
    )
    assert network.table("V3") == pytest.approx(tables[3])
    return network, np.einsum(*factors, list(range(7)))


@pytest.mark.parametrize("seed", range(10))
def test_marginals_are_sums_over_the_joint(seed):
    random = np.random.default_rng(seed)
    network, joint = random_network(random)
    sensors = random.choice(7, seed % 4, replace=False)
    for _ in range(3):
        given = {v: int(random.integers(joint.shape[v])) for v in sensors}
        part = joint[
            tuple(slice(given[v], given[v] + 1) if v in given else slice(None) for v in range(7))
        ]
        # Names take a kept plan, and numbers the command's way.
        for spell in (str, int):
            result = network.infer({f"v{v}": spell(state) for v, state in given.items()})
            assert result.log_evidence == pytest.approx(np.log(part.sum()), abs=1e-12)
            assert list(result.marginals) == [f"v{v}" for v in range(7) if v not in given]
            for name, marginal in result.marginals.items():
                sums = np.einsum(part, list(range(7)), [int(name[1])]) / part.sum()
                assert list(marginal.values()) == pytest.approx(sums, abs=1e-12)


@pytest.mark.parametrize("name", ["alarm", "insurance", "hailfinder", "win95pts", "pathfinder"])
def test_a_kept_plan_answers_as_the_command_does(name):
    path = next(public("bn").glob(f"{name}.bif*"))
    network, random = surmise.load(path), np.random.default_rng(1)
    surmise.run("sample", network, rows=4, output="cases.csv")
    cases = pd.read_csv("cases.csv", dtype=str, keep_default_na=False)
    sensors = list(random.choice(cases.columns, 8, replace=False))
    cases[sensors].to_csv("cases.csv", index=False)
    expected = command("infer", path, "--cases", "cases.csv")["cases"]
    for (_, row), theirs in zip(cases[sensors].iterrows(), expected, strict=True):
        ours = network.infer(row)
        assert list(ours) == list(theirs) and list(ours.marginals) == list(theirs["marginals"])
        assert ours.log_evidence == pytest.approx(theirs["log_evidence"], rel=1e-12)
        for variable, marginal in theirs["marginals"].items():
            assert ours.marginals[variable] == pytest.approx(marginal, abs=1e-12)


def test_alarm_agrees_with_pyagrum():
    engine = pyagrum.LazyPropagation(pyagrum.loadBN(str(public("bn/alarm.bif"))))
    engine.setEvidence({"HRBP": "HIGH"})
    ours = surmise.load(public("bn/alarm.bif")).infer(given={"HRBP": "HIGH"})
    assert ours.marginals["HISTORY"]["TRUE"] == pytest.approx(engine.posterior("HISTORY")[0])
    assert json.loads(json.dumps(dict(ours)))["marginals"] == ours.marginals


def test_an_answer_does_not_depend_on_earlier_queries_or_other_threads():
    network = surmise.Network.from_tables(**LAWN)
    questions = [{"Lawn": "wet"}, {"Lawn": "dry"}, {}, {"Hose": "on", "Lawn": "damp"}] * 20
    with ThreadPoolExecutor(4) as pool:
        answers = [timeless(own) for own in pool.map(network.infer, questions)]
    fresh = [timeless(surmise.Network.from_tables(**LAWN).infer(own)) for own in questions[:4]]
    assert answers == fresh * 20


def test_readings_may_be_absent_respelled_or_asked_about():
    network = surmise.Network.from_tables(**LAWN)
    wet = pytest.approx(0.12 / (0.12 + 0.8 * 0.4 * 0.6))
    for absent in (None, np.nan, np.float32("nan"), pd.NA):
        assert network.infer({"lawn": "WET", "Hose": absent}).marginals["Rain"]["yes"] == wet
    marginals = network.infer({"Lawn": "wet"}, query=["Lawn", "Rain", "Rain"]).marginals
    assert marginals["Lawn"] == {"dry": 0, "damp": 0, "wet": 1} and marginals["Rain"]["yes"] == wet
    soft = network.infer(likelihood={"Lawn": np.array([0, 0, 0.5])}, query="Rain", mpe=True)
    assert soft.marginals["Rain"]["yes"] == wet
    assert soft.mpe == {"Rain": "no", "Hose": "on", "Lawn": "wet"}


def test_a_wrong_reading_leaves_the_network_as_it_was():
    network = surmise.Network.from_tables(**LAWN)
    with pytest.raises(surmise.Error) as caught:
        network.infer({"Rain": "yes", "Hose": "on"})
    assert caught.value.kind == "impossible_evidence"
    with pytest.raises(surmise.Error, match='unknown state of Lawn: "wte"; nearest: "wet"'):
        network.infer({"Lawn": "wte"})
    assert network.infer({"Rain": "yes", "Hose": "off"}).marginals["Lawn"]["wet"] == pytest.approx(
        0.6
    )


def test_a_two_slice_network_is_filtered_as_by_the_command():
    ours = surmise.load(MODELS / "oven.bif").infer()
    assert timeless(ours) == timeless(command("infer", MODELS / "oven.bif"))


def test_a_decision_is_the_commands():
    given = {"Noise": "loud", "Flow": "low"}
    ours = surmise.load(MODELS / "pump-care.net").decide(given, now=True, information=True)
    flags = ["--given=Noise=loud", "--given=Flow=low", "--now", "--information"]
    assert dict(ours) == command("decide", MODELS / "pump-care.net", *flags)
    assert ours.best == "backflush"


@pytest.mark.parametrize(
    ("part", "change", "message"),
    [
        ("tables", {"Hose": [[0.6, 0.4], [0.5, 0]]}, "of Hose given Rain=yes sum to 0.5, not 1"),
        ("tables", {"Rain": [np.nan, 1]}, "of Rain include NaN"),
        (
            "tables",
            {"Lawn": np.ones((3, 4))},
            r"\(3, 4\), where \(2, 2, 3\) is needed for \[Rain, ",
        ),
        ("tables", {"Rain": ["a", "b"]}, r"tables\['Rain'\] is not an array of numbers"),
        ("tables", {"Snow": [1]}, "tables has 'Snow', which is not in states"),
        ("parents", {"Hose": "Snow"}, r"parents\['Hose'\] has 'Snow'"),
        ("parents", {"Hose": "Hose"}, "cycle: Hose -> Hose"),
        ("states", {"Snow": 2}, "Snow has no table"),
        ("states", {"Rain": []}, r"states\['Rain'\] is empty"),
        ("states", {"Rain": ["no", "no"]}, '"no" appears twice among the states of Rain'),
    ],
)
def test_a_bad_table_is_named(part, change, message):
    with pytest.raises(surmise.Error, match=message):
        surmise.Network.from_tables(**{**LAWN, part: LAWN[part] | change})

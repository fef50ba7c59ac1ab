"""Data frames give what their files do."""

import numpy as np
import pandas as pd
import pytest
from command import command, timeless
from places import ROOT

import surmise

FAN = ROOT / "examples/healthy/fan.csv"


def cases(rows=400):
    random = np.random.default_rng(3)
    rain = random.random(rows) < 0.3
    level = pd.Series(np.where(rain, random.integers(1, 3, rows), random.integers(0, 2, rows)))
    return pd.DataFrame({"rain": rain, "level": level.mask(random.random(rows) < 0.1)})


def test_fitted_tables_are_the_frames_frequencies():
    frame = cases().dropna()
    structure = surmise.Network.from_tables(
        states={"rain": [False, True], "level": 3},
        parents={"level": "rain"},
        tables={"rain": [0.5, 0.5], "level": np.full((2, 3), 1 / 3)},
    )
    shares = pd.crosstab(frame.rain, frame.level, normalize="index").to_numpy()
    typed = frame.astype({"rain": "category", "level": "Int64"}).sample(frac=1, random_state=0)
    for own in (frame, typed):
        model = surmise.learn(own, structure=structure, prior="none").model
        assert model.table("level") == pytest.approx(shares)
    assert model.infer({"rain": True}).marginals["level"]["2"] == pytest.approx(shares[1, 2])


def test_a_network_from_a_frame_is_the_files():
    cases().astype({"level": "Int64"}).to_csv("cases.csv", index=False)
    theirs = command("learn", "cases.csv", "--require=level,rain", "-o", "theirs.json")
    ours = surmise.learn(cases(), require=[("level", "rain")])
    assert timeless(ours) == timeless(theirs) | {"model": ours.model}
    assert ours.model.states["level"] == ["0", "1", "2"]
    ours.model.save("ours.json")
    assert (
        surmise.load("ours.json").table("rain").tolist()
        == surmise.load("theirs.json").table("rain").tolist()
    )
    assert (
        surmise.learn("cases.csv", output="saved.bif").model.states
        == surmise.load("saved.bif").states
    )


def test_a_healthy_monitor_is_learned_and_replayed_from_frames():
    frame = pd.read_csv(FAN)
    theirs = command("learn", FAN, "--healthy", "-o", "theirs.json")
    ours = surmise.learn(frame, healthy=True, plot=True)
    assert timeless(ours) == timeless(theirs) | {"model": ours.model}
    replay = ours.model.infer(cases=frame, plot=True)
    expected = command("infer", "theirs.json", "--cases", FAN)["cases"]
    assert [case.score for case in replay.cases] == [case["score"] for case in expected]
    assert "<svg" in replay._repr_svg_() and "<svg" in ours._repr_svg_()


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2025-03-01", periods=400, freq="5min"),
        pd.date_range("2025-03-30", periods=400, freq="5min", tz="Europe/Oslo", name="timestamp"),
        pd.timedelta_range(0, periods=400, freq="5min"),
    ],
)
def test_an_index_of_times_places_the_rows(index):
    frame = cases().set_axis(index).drop(index[100:110])
    monitor = surmise.learn(frame, target="rain", folds=0).model
    replay = monitor.infer(cases=frame)
    assert (len(replay.cases), replay.gaps) == (390, 1)
    scored = surmise.learn(monitor, test=[frame, frame[:50]])
    assert len(scored.test["files"]) == 2


def test_a_fault_in_a_frame_names_its_row():
    network = surmise.learn(cases()).model
    frame = pd.DataFrame({"rain": ["true", "false", "maybe"]}, index=["a", "b", "c"])
    with pytest.raises(
        surmise.Error, match='^the data frame, row c: unknown state of rain: "maybe"'
    ):
        network.infer(cases=frame)
    with pytest.raises(surmise.Error, match='^the data frame, the header: unknown variable "snow"'):
        network.infer(cases=frame.set_axis(["snow"], axis="columns"))
    with pytest.raises(TypeError, match="a log is a path or a pandas data frame"):
        surmise.learn(np.ones((3, 3)))


def test_a_frames_cells_are_never_misread():
    """Each of these would be in doubt in a file."""
    frame = pd.DataFrame({0: [1.455, 2.125] * 20, 1: ["é;x", "b;y"] * 20})
    model = surmise.learn(frame, encoding="windows-1252").model
    assert model.states == {"0": ["1.455", "2.125"], "1": ["b;y", "é;x"]}
    alone = surmise.learn(pd.DataFrame({"a;b": ["x;y", None, "z;w"] * 9})).model
    assert list(alone.states) == ["a;b"]
    answers = alone.infer(cases=pd.DataFrame({"a;b": [None, "x;y", None, None]})).cases
    assert len(answers) == 4


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_the_text_na_among_words_is_never_dropped_unasked(dtype):
    region = pd.Series(["EU", "NA", None, "APAC"] * 10, dtype=dtype)
    frame = pd.DataFrame({"region": region, "size": ["1", "2", "NA", "1"] * 10})
    with pytest.raises(surmise.Error, match='row 1: "NA" in the column "region".*missing=""'):
        surmise.learn(frame)
    with pytest.raises(surmise.Error, match='"NA" in the column "region"'):
        surmise.learn(frame.set_index("region"))
    kept = surmise.learn(frame, missing="")
    assert (kept.states["region"], kept.missing_cells) == (["APAC", "EU", "NA"], 10)
    assert surmise.learn(frame, structure=kept.model).missing_cells == 10
    dropped = surmise.learn(frame, missing="NA")
    assert (dropped.states["region"], dropped.missing_cells) == (["APAC", "EU"], 30)
    for ignore in ("region", pd.Index(["region"]), iter(["region"])):
        assert surmise.learn(frame, ignore=ignore).states == {"size": ["1", "2"]}


def test_a_frames_gaps_and_its_own_mark_are_both_no_reading():
    frame = pd.DataFrame({"level": [1.5, -999, None, 2.5] * 10, "mode": ["a", "b", "b", None] * 10})
    learned = surmise.learn(frame, missing=-999)
    assert learned.states == {"level": ["1.5", "2.5"], "mode": ["a", "b"]}
    assert learned.missing_cells == 30
    marked = learned.model.infer(cases=frame, missing=-999).cases
    blank = learned.model.infer(cases=frame.replace(-999, np.nan)).cases
    assert [case.marginals for case in marked] == [case.marginals for case in blank]
    assert [list(case.marginals) for case in marked[:4]] == [[], ["level"], ["level"], ["mode"]]

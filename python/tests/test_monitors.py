"""The monitors, a tick at a time. python/same_bits.rs compares them with the boards."""

import enum
import math
import os
import signal
import threading

import numpy as np
import pandas as pd
import pytest
from places import MODELS, ROOT

import surmise

RELEASED = ROOT / "ffi-tests/releases/0.1"
FAN = ROOT / "examples/healthy"
RINGING = {"Alarm": "ringing"}

STATES = {
    "wear": ["good", "worn", "bad"],
    "lamp": ["False", "True"],
    "speed": ["slow", "fast"],
    "torque": ["light", "heavy"],
    "power": ["low", "usual", "high"],
}
CUTS = {"speed": [1500], "torque": [40], "power": [35_000, 85_000]}
PROPERTIES = {
    "speed": ["unit = rpm", "range = 500 4000"],
    "power": ["range = 0 250000", "formula = speed * torque"],
}
DRAWS = np.random.default_rng(1)
PRIOR = DRAWS.dirichlet([1] * 3)
# Given the wear: the next tick's wear, and each sensor in the same tick.
TABLES = {name: DRAWS.dirichlet([1] * len(states), 3) for name, states in STATES.items()}


@pytest.fixture(scope="module")
def mill(tmp_path_factory):
    def numbers(row):
        return ", ".join(map(str, row))

    text = f"network mill {{ }}\nprobability ( wear_0 ) {{ table {numbers(PRIOR)}; }}\n"
    for name, states in STATES.items():
        cuts = [f"cuts = {' '.join(map(str, CUTS[name]))}"] if name in CUTS else []
        notes = "".join(f"property surmise_{own};\n" for own in cuts + PROPERTIES.get(name, []))
        kind = f"type discrete [ {len(states)} ] {{ {numbers(states)} }};\n"
        rows = zip(STATES["wear"], TABLES[name], strict=True)
        table = "".join(f"({wear}) {numbers(row)};\n" for wear, row in rows)
        for tick in "0t":
            text += f"variable {name}_{tick} {{\n{kind}{notes}}}\n"
            if (name, tick) != ("wear", "0"):
                parent = "wear_0" if name == "wear" else f"wear_{tick}"
                text += f"probability ( {name}_{tick} | {parent} ) {{\n{table}}}\n"
    path = tmp_path_factory.mktemp("mill") / "mill.bif"
    path.write_text(text)
    return surmise.load(path)


@pytest.fixture(scope="module")
def faults():
    return surmise.load(MODELS / "two-faults.xdsl")


def shares(marginal):
    return pytest.approx(list(marginal.values()), abs=3e-5)


@pytest.mark.parametrize("options", [{}, {"integer": True}, {"query": "wear"}])
def test_the_filter_is_the_forward_algorithm(mill, options):
    draws, count = np.random.default_rng(2), 200
    log = pd.DataFrame(
        {
            "speed": draws.uniform(600, 3000, count),
            "torque": draws.integers(5, 80, count),
            "lamp": draws.random(count) < 0.5,
        }
    )
    log = log.mask(draws.random(log.shape) < 0.3).assign(time=draws.integers(1, 4, count).cumsum())
    ours, ahead, now = surmise.Filter(mill, **options), PRIOR, 0
    for _, row in log.iterrows():
        ours.skip(int(row.time) - now - 1)
        ahead = ahead @ np.linalg.matrix_power(TABLES["wear"], int(row.time) - now - 1)
        values = {"power": row.speed * row.torque, **row.drop("time")}
        read = {name: value for name, value in values.items() if not math.isnan(value)}
        for name, value in read.items():
            ahead = ahead * TABLES[name][:, np.digitize(value, CUTS.get(name, [0.5]))]
        belief, wear = ours.tick(row), ahead / ahead.sum()
        assert belief.log_evidence == pytest.approx(math.log(ahead.sum()), abs=3e-5)
        assert list(belief.marginals) == [
            name for name in STATES if name not in read and name == options.get("query", name)
        ]
        for name, marginal in belief.marginals.items():
            assert list(wear if name == "wear" else wear @ TABLES[name]) == shares(marginal)
        later = wear @ np.linalg.matrix_power(TABLES["wear"], 2)
        assert list(later) == shares(ours.forecast(2)["wear"])
        ahead, now = wear @ TABLES["wear"], int(row.time)
    assert ours.joint == pytest.approx(wear, abs=1e-6)
    assert (ours.log_evidence, ours.states) == (belief.log_evidence, STATES)
    assert all((p * 65536).is_integer() for p in ours.marginals["wear"].values()) == (
        "integer" in options
    )


@pytest.mark.parametrize("integer", [False, True])
def test_a_learned_filter_has_the_bits_of_a_replay(integer):
    log = pd.read_csv(ROOT / "examples/monitor/simulated_log.csv")
    model = surmise.learn(log, target=["wear", "inlet"]).model
    log = log[log.index % 7 < 4].assign(flow=lambda own: own.flow.where(own.tick != 50, 1e6))
    cases = model.infer(cases=log, predict=5, **{"integer" if integer else "device": True}).cases
    assert any(case.far for case in cases)
    ours, last = surmise.Filter(model, integer=integer), None
    for (_, row), case in zip(log.iterrows(), cases, strict=True):
        if last is not None and row.run == last.run:
            ours.skip(row.tick - last.tick - 1)
        else:
            ours.reset()
        answers, last = vars(ours.tick(row)) | {"forecast": ours.forecast(5)}, row
        assert answers == {key: case[key] for key in answers}


def test_a_reading_may_be_written_in_any_usual_way(mill):
    plain = surmise.Filter(mill).tick({"speed": 1700, "torque": 50.0, "lamp": "True"})
    for readings in [
        {"Speed": np.float32(1700), " torque": np.int8(50), "lamp": np.True_, "run": 1},
        {"speed (rpm)": "1700", "torque": "50.0", "lamp": "TRUE", "wear": pd.NA, "power": None},
        {"speed": 1700, "torque": 50, "lamp": True, "power": "high", "wear": "?"},
        pd.Series({"Unnamed: 0": 0, "speed": 1700, "torque": 50, "lamp": True}),
        *pd.DataFrame({"speed": [1700], "torque": 50, "lamp": True}).itertuples(),
        {"speed": 1700, "torque": 50, "lamp": True, "power": enum.Enum("Power", "high").high},
        {"speed": "fast", "torque": "heavy", "lamp": True, "power": 85_000, "wear": pd.NaT},
    ]:
        assert surmise.Filter(mill).tick(readings) == plain
    assert "power" in surmise.Filter(mill).tick({"speed": "fast", "torque": 50}).marginals


def test_far_readings_are_named_and_cost_a_thousand_nats_each(mill):
    near = surmise.Filter(mill).tick({"speed": 3000, "torque": 50})
    far = surmise.Filter(mill).tick({"speed": math.inf, "torque": 50})
    assert (near.far, far.far, far.marginals) == ([], ["speed", "power"], near.marginals)
    assert far.log_evidence == pytest.approx(near.log_evidence - 2000)


@pytest.mark.parametrize(
    ("readings", "message"),
    [
        ({"sped": 1}, 'unknown variable "sped"; nearest: "speed"'),
        ({"speed (Hz)": 1}, "unknown variable"),
        ({"speed": "quick"}, "speed takes a number or a state"),
        ({"speed": [1, 2]}, "speed takes a number or a state"),
        ({"wear": 1}, "unknown state of wear"),
        ({"speed": 1, "SPEED": 2}, "speed is given twice"),
        ({"speed": 1700, "torque": 50, "power": "low"}, "power is given as low, .* make it high"),
    ],
)
def test_a_bad_row_is_named_and_changes_nothing(mill, readings, message):
    ours, twin = surmise.Filter(mill), surmise.Filter(mill)
    with pytest.raises(surmise.Error, match=message):
        ours.tick({"lamp": True} | readings)
    assert ours.tick() == twin.tick()


def test_the_tick_of_impossible_readings_passes_without_them(faults):
    ours, twin = surmise.Filter(faults), surmise.Filter(faults)
    assert ours.tick({"Leak": "yes"}) == twin.tick({"Leak": "yes"})
    with pytest.raises(surmise.Error) as caught:
        ours.tick({"Leak": "no", **RINGING})
    twin.skip()
    assert (caught.value.kind, ours.marginals) == ("impossible_evidence", twin.marginals)


def test_ignored_keys_count_only_when_given(faults):
    ours = surmise.Filter(faults, ignore=["leak", "operator"])
    assert ours.tick({"Leak": "yes", "operator": "A"}).marginals["Leak"]["yes"] < 0.02
    ours.tick(RINGING, given={"Leak": "yes"})
    assert ours.marginals["Leak"] == {"no": 0, "yes": 1}


def test_a_pruned_filter_refuses_what_it_cannot_know(faults):
    ours = surmise.Filter(faults, observed="Jam", optional="Alarm", query="Leak")
    with pytest.raises(surmise.Error, match="reading is missing.*Jam"):
        ours.tick(RINGING)
    with pytest.raises(surmise.Error, match="Leak: the plan was not compiled"):
        ours.tick({"Leak": "no", "Jam": "no"})
    leak = ours.tick({"Jam": "no", **RINGING}).marginals["Leak"]["yes"]
    assert leak == pytest.approx(0.01 * 0.9 / (0.01 * 0.9 + 0.99 * 0.05))
    with pytest.raises(surmise.Error, match="reading is missing"):
        ours.skip(3)


def test_a_released_image_and_snapshot_open(faults):
    image = RELEASED / "images/dynamic.smi"
    filters = [surmise.Filter(own) for own in [faults, image, b"\xff" * 9 + image.read_bytes()]]
    for own in filters:
        own.load(RELEASED / "snapshots/filter.bin")
    assert filters[0].marginals["Leak"]["yes"] > 0.1
    assert filters[0].tick(RINGING) == filters[1].tick(RINGING) == filters[2].tick(RINGING)


def test_a_snapshot_loads_whole_or_not_at_all(faults, mill, tmp_path):
    ours, twin = surmise.Filter(faults), surmise.Filter(faults)
    ours.tick(RINGING)
    ours.save(tmp_path / "belief.bin", tag=7)
    saved, other = (tmp_path / "belief.bin").read_bytes(), surmise.Filter(mill).snapshot()
    twin.load(other + b"\xff" * 100 + saved, tag=7)
    for source, tag, message in [
        (saved, 8, "tag is 7, not 8"),
        (saved[:-1], None, "damaged or cut short"),
        (other, None, "another model"),
        (RELEASED / "snapshots/q.bin", None, "q.bin.*another kind"),
        (b"", None, "no snapshot"),
    ]:
        with pytest.raises(surmise.Error, match=message):
            twin.load(source, tag=tag)
    assert twin.snapshot() == saved
    assert twin.tick(RINGING) == ours.tick(RINGING)


def test_what_is_not_a_monitor_is_refused(faults):
    dynamic = RELEASED / "images/dynamic.smi"
    for make, message in [
        (lambda: surmise.Filter(surmise.load(MODELS / "pump.bif")), "needs a two-slice network"),
        (lambda: surmise.Filter(MODELS / "two-faults.xdsl"), "surmise.load reads a model"),
        (lambda: surmise.Filter("nowhere.smi"), "nowhere.smi"),
        (lambda: surmise.Filter(dynamic.read_bytes()[:-4]), "damaged"),
        (lambda: surmise.Filter(dynamic, observed="Alarm"), "has been compiled"),
        (lambda: surmise.Filter(faults, query="Lake"), "Leak"),
        (lambda: surmise.Filter(faults).marginals, "before the first tick"),
        (lambda: surmise.Filter(faults).skip(-1), "ticks must be"),
        (lambda: surmise.Filter(faults).forecast(0), "ticks must be"),
        (lambda: surmise.HealthyMonitor(faults), "where a healthy monitor is needed"),
        (lambda: surmise.HealthyMonitor(dynamic), "two_slice_network"),
    ]:
        with pytest.raises(surmise.Error, match=message):
            make()
    for rubbish in [["ringing"], pd.DataFrame([RINGING])]:
        with pytest.raises(TypeError, match="must be a mapping by name"):
            surmise.Filter(faults).tick(rubbish)


@pytest.mark.parametrize("method", ["skip", "forecast"])
def test_ctrl_c_stops_a_long_wait_and_the_filter_goes_on(faults, method):
    ours = surmise.Filter(faults)
    threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        getattr(ours, method)(4 * 10**9)
    ours.tick({"Jam": "yes"})
    assert ours.marginals["Jam"]["yes"] == 1


@pytest.fixture
def fan():
    return surmise.HealthyMonitor(surmise.load(FAN / "fan.json"))


def test_the_healthy_monitor_finds_the_clogged_filter(fan):
    log = pd.read_csv(FAN / "fan-later.csv")
    verdicts = [fan.tick(row) for _, row in log.iterrows()]
    assert [verdict.alarm for verdict in verdicts] == list(log.clogged == 1)
    for verdict in verdicts:
        assert verdict.worst == max(fan.sensors, key=verdict.blame.get)
        assert verdict.blamed[:1] == ["pressure"] * verdict.alarm
    fan.reset()
    assert [fan.tick(row) for _, row in log.convert_dtypes().iterrows()] == verdicts


def test_a_learned_healthy_monitor_has_the_bits_of_a_replay():
    model = surmise.learn(pd.read_csv(FAN / "fan.csv"), healthy=True).model
    log = pd.read_csv(FAN / "fan-later.csv").drop(range(90, 95))
    ours, cases = surmise.HealthyMonitor(model), model.infer(cases=log, device=True).cases
    for (number, row), case in zip(log.iterrows(), cases, strict=True):
        ours.skip(5 if number == 95 else 0)
        verdict = ours.tick(row)
        assert dict(case) == {key: getattr(verdict, key) for key in case}


def test_skipping_is_ticking_with_no_readings(fan):
    def after(wait):
        fan.reset()
        fan.tick({"speed": 1200, "temperature": 44})
        wait()
        return fan.tick({"speed": 1200, "temperature": 46})

    silence = [{}, {"speed": None}, {"speed": "n/a", "current": math.nan}]
    assert after(lambda: fan.skip(3)) == after(lambda: [*map(fan.tick, silence)]) != after(list)


def test_a_slip_in_a_sensors_name_is_not_silent(fan):
    with pytest.warns(surmise.SurmiseWarning, match="no key for pressure, so"):
        fan.tick({"speed": 1200, "current": 2.9, "presure": 144, "temperature": 44})
    with pytest.raises(surmise.Error, match="no key is one of the sensors: speed, current"):
        fan.tick({"rpm": 1200})
    with pytest.raises(surmise.Error, match="^speed: "):
        fan.tick({"speed": "quick"})

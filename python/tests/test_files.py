"""Reading and writing files, the command, and what results and errors are like."""

import pickle
import subprocess
import sys
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest
from command import command, timeless
from places import MODELS

import surmise

KINDS = {
    "burglar.bif": surmise.Network,
    "pump-care.net": surmise.Network,
    "two-faults.xdsl": surmise.Network,
    "radio.csv": surmise.Mdp,
    "tiger.pomdp": surmise.Model,
    "drill.json": surmise.Model,
    "lift.pcfg": surmise.Model,
}


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_of_file_loads_and_compiles_to_the_commands_bytes(name):
    model = surmise.load(MODELS / name)
    assert type(model) is KINDS[name]
    assert dict(model.info()) == command("info", MODELS / name)
    flags = {"radio.csv": {"discount": 0.9}, "tiger.pomdp": {"method": "belief"}}.get(name, {})
    words = [f"--{flag}={value}" for flag, value in flags.items()]
    report = command("compile", MODELS / name, "-o", "theirs/model", *words)
    assert dict(model.compile("ours/model", **flags)) == report
    for file in ("model.smi", "model.c", "model.h"):
        assert Path("ours", file).read_bytes() == Path("theirs", file).read_bytes()
    assert surmise.info("ours/model.smi").interface_id == report["interface_id"]
    with pytest.raises(surmise.Error, match="an image or a snapshot"):
        surmise.load("ours/model.smi")


def test_a_missing_file_is_an_os_error_that_names_it():
    with pytest.raises(OSError, match="nowhere.bif") as caught:
        surmise.load("nowhere.bif")
    assert isinstance(caught.value, surmise.Error)
    assert (caught.value.kind, caught.value.file) == ("io", "nowhere.bif")


def test_a_bad_file_has_the_commands_message_and_a_flag_settles_it():
    Path("-bad.csv").write_text("state,action,next_state,probability,reward\na,go,a,0.5,1\n")
    with pytest.raises(surmise.Error) as caught:
        surmise.load("-bad.csv")
    error = pickle.loads(pickle.dumps(caught.value))
    theirs = command("info", "./-bad.csv")["error"]
    assert (error.kind, f"./{error}", error.line) == (theirs["kind"], theirs["message"], 2)
    assert surmise.load("-bad.csv", normalize=True).solve(discount=0.5).values == pytest.approx(2)


def test_a_model_does_not_depend_on_its_file_and_never_overwrites_it():
    Path("own.bif").write_bytes((MODELS / "burglar.bif").read_bytes())
    network = surmise.load("own.bif")
    with pytest.raises(surmise.FileError, match="this is an input"):
        network.save("own.bif")
    Path("own.bif").unlink()
    with pytest.warns(surmise.SurmiseWarning, match="UAI has no names") as said:
        network.save("copy.uai")
    assert said[0].filename == __file__
    assert surmise.load("copy.uai").info().parameters == network.info().parameters


def test_a_wrong_keyword_or_job_is_named():
    mdp = surmise.load(MODELS / "battery.csv")
    with pytest.raises(surmise.Error, match="similar argument exists: '--tolerance'") as caught:
        mdp.solve(discount=0.9, tolerence=1)
    assert caught.value.kind == "usage"
    with pytest.raises(surmise.Error, match="an MDP, where a Bayesian network is needed"):
        mdp.infer()


def test_other_libraries_habits_are_told_the_way():
    pump = surmise.load(MODELS / "pump.bif")
    with pytest.raises(TypeError, match="readings as given="):
        pump.infer(evidence={"Noise": "loud"})
    with pytest.raises(TypeError, match="cases is a path or a pandas data frame, not list"):
        pump.infer(cases=[{"Noise": "loud"}])
    with pytest.raises(TypeError, match="Mdp.from_arrays"):
        surmise.Mdp([[[1]]], [[0]])
    with pytest.raises(TypeError, match=r"gymnasium.make\('Taxi-v4'\)"):
        surmise.Mdp.from_gymnasium("Taxi-v4")


def test_an_agent_stands_for_its_snapshot_and_an_array_of_no_axes_for_its_number():
    agent = surmise.QLearning(2, 2)
    agent.set_value(1, 1, 7)
    assert surmise.info(agent).values["1"] == 7
    mdp = surmise.Mdp.from_arrays([[[1]]], [1])
    assert mdp.solve(discount=np.array(0.5)).values == pytest.approx([2])


def test_a_result_is_a_mapping_too_and_can_be_sent_to_another_process():
    result = surmise.load(MODELS / "battery.csv").solve(discount=0.9)
    assert result["values"] is result.values and "sweeps" in result and "mpe" not in result
    assert list(result) == list(result.keys()) and len(result) == len(dict(result))
    assert list(pickle.loads(pickle.dumps(result)).policy) == list(result.policy)
    assert repr(result).startswith("Solution(gain=None, ")
    assert not hasattr(result, "marginals") and result.get("marginals", 7) == 7
    assert dict(result.items())["policy"] is result.get("policy") is result.policy


def test_other_commands_take_models():
    ours = surmise.run(
        "independent", surmise.load(MODELS / "burglar.bif"), "Burglary", "Earthquake"
    )
    assert dict(ours) == command("independent", MODELS / "burglar.bif", "Burglary", "Earthquake")
    files = (MODELS / "drill.json", MODELS / "drill.txt")
    assert timeless(surmise.run("hmm decode", *files)) == timeless(command("hmm", "decode", *files))


def test_a_pomdp_is_solved_and_its_saved_policy_evaluated():
    tiger = surmise.load(MODELS / "tiger.pomdp")
    solved = tiger.solve(horizon=3, output="plan.json")
    assert tiger.evaluate("plan.json", horizon=3).value == pytest.approx(solved.lower)


def test_the_command_has_its_name_and_exit_statuses():
    def run(*words):
        return subprocess.run(
            [sys.executable, "-m", "surmise", *words], capture_output=True, check=False
        )

    assert run("--version").stdout.decode() == f"surmise {surmise.__version__}\n"
    assert [run(*words).returncode for words in (["info", "no.bif"], ["nonsense"])] == [1, 2]


def test_a_notebook_is_given_pictures():
    def words(shown):
        return " ".join(ET.fromstring(shown._repr_svg_()).itertext())

    network, mdp = surmise.load(MODELS / "burglar.bif"), surmise.load(MODELS / "radio.csv")
    assert "Earthquake" in words(network)
    assert "37.4" in words(network.infer({"Alarm": "yes"}))
    assert "channel" in words(mdp.solve(discount=0.9))
    assert "channel" in words(mdp.solve(discount=0.9, start=0, limit={"energy": 3}))
    assert "Learning curve" in words(mdp.train(agent="q", discount=0.9, steps=200, runs=2))
    assert surmise.load(MODELS / "lift.pcfg")._repr_svg_() is None
    network.draw(given={"Alarm": "yes"}).save("ours.svg")
    command("draw", MODELS / "burglar.bif", "--given", "Alarm=yes", "-o", "theirs.svg")
    assert Path("ours.svg").read_bytes() == Path("theirs.svg").read_bytes()
    with pytest.raises(surmise.Error, match="must end in .svg"):
        network.draw().save("ours.png")
    assert sorted(path.name for path in Path().iterdir()) == ["ours.svg", "theirs.svg"]
    network.draw().save("new/ours.svg")
    assert Path("new/ours.svg").read_text() == network._repr_svg_()

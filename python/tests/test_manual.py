"""The manual's Python runs, and prints what it says."""

import inspect
import runpy

import pytest
from manual import PAGES, run_blocks
from places import ROOT

import surmise


@pytest.mark.parametrize("page", PAGES)
def test_examples_print_their_comments(page, capsys):
    run_blocks((ROOT / page).read_text(), capsys)


def test_everything_public_has_a_docstring():
    for name in surmise.__all__:
        thing = getattr(surmise, name)
        assert thing.__doc__, name
        for member, own in inspect.getmembers(thing):
            is_code = inspect.isroutine(own) or isinstance(own, property)
            assert member.startswith("_") or not is_code or own.__doc__, f"{name}.{member}"


def test_the_solar_node_reaches_its_image_with_no_file_between(folder):
    """Its figures are those of the node whose table is written in C."""
    script = ROOT / "examples/solar/solar.py"
    assert len([line for line in script.read_text().splitlines() if line]) <= 30
    own = runpy.run_path(script)
    assert sorted(path.name for path in folder.rglob("*.*")) == ["solar.c", "solar.h", "solar.smi"]
    assert "SOLAR_STATE(battery, hour, weather, queue)" in (folder / "out/solar.h").read_text()
    goal = {"discount": 0.998, "start": own["start"], "reach": "battery=0", "within": 336}
    shipped = own["node"].evaluate("out/solar.smi", **goal)
    assert shipped.start_value == pytest.approx(291.339, abs=1e-3)
    assert shipped.costs["brownout"] <= 0.005
    assert shipped.start_reach == pytest.approx(0.00051, abs=2e-5)
    assert surmise.info("out/solar.smi").image_bytes <= 4096

"""Agents' snapshots, to files and back from the field."""

import struct
import zlib

import gymnasium
import numpy as np
import pytest
from places import ROOT

import surmise

RELEASE = ROOT / "ffi-tests/releases/0.1"
LAKE = gymnasium.make("FrozenLake-v1")


def with_word(snapshot, place, word):
    """The snapshot with one word changed, and a right CRC."""
    body = bytearray(snapshot[:-4])
    struct.pack_into("<I", body, 4 * place, word)
    return bytes(body) + struct.pack("<I", zlib.crc32(body))


def optimist(*outlook, **settings):
    agent = surmise.ModelBased(16, 4, 3, **settings)
    agent.use_optimism(*outlook)
    return agent


AGENTS = {
    "q": lambda: surmise.QLearning(16, 4, discount=0.99, seed=5),
    "integer": lambda: surmise.IntegerQ(16, 4, -300, 1, discount=0.9, seed=5),
    "undiscounted": lambda: surmise.IntegerQ(16, 4, 0, 1, discount=1, initial_value=0.5),
    "cautious": lambda: surmise.ModelBased(16, 4, 3, discount=0.999, seed=5),
    "optimist": lambda: optimist(discount=0.8),
    "r-max": lambda: optimist(16, 0),
    "e3": lambda: surmise.E3(16, 4, 3, discount=0.98),
    "linear": lambda: surmise.Linear(16, 4, 8, discount=0.7, seed=5),
}


@pytest.mark.parametrize("make", AGENTS.values(), ids=AGENTS)
def test_a_saved_agent_goes_on_with_the_same_bits(make, tmp_path):
    agent, made, path = make(), make(), tmp_path / "new/agent.bin"
    agent.train(LAKE, steps=500)
    agent.save(path, tag=9)
    made.load(path, tag=9)
    opened = surmise.load_agent(str(path))
    for own in (agent, made, opened):
        own.train(LAKE, steps=500, seed=1)
    assert type(opened) is type(agent)
    assert made.snapshot() == opened.snapshot() == agent.snapshot(tag=9)


def test_an_integer_table_opens_in_its_own_unit():
    random = np.random.default_rng(2)
    for _ in range(200):
        highest, discount = 2 ** random.uniform(-16, 15), 1 - 2 ** random.uniform(-18, 0)
        agent = surmise.IntegerQ(1, 1, 0, highest, discount=discount)
        opened = surmise.load_agent(agent.snapshot())
        for own in (agent, opened):
            own.observe(0, 0, highest, None)
        assert opened.snapshot() == agent.snapshot()


def test_settings_that_a_snapshot_does_not_show_are_asked_for():
    agent = optimist(discount=0.99, highest_reward=1)
    agent.train(LAKE, steps=3000)
    assert surmise.load_agent(agent.snapshot(), highest_reward=1).snapshot() == agent.snapshot()
    with pytest.warns(surmise.SurmiseWarning, match="give any that differ from ModelBased"):
        opened = surmise.load_agent(agent.snapshot())
    agent.run()
    np.testing.assert_allclose(opened.values, agent.values, atol=1e-3)


def test_the_newer_whole_slot_of_a_dump_wins(tmp_path):
    agent, slots = surmise.QLearning(1, 1), []
    # Sequence numbers wrap.
    for value, sequence in [(2, 0), (1, 2**32 - 1)]:
        agent.set_value(0, 0, value)
        slots.append(with_word(agent.snapshot(tag=value), 3, sequence).ljust(256, b"\xff"))
    flash = bytearray(b"\xff" * 100 + b"".join(slots))
    (tmp_path / "flash").write_bytes(flash)
    assert surmise.load_agent(tmp_path / "flash").value(0, 0) == 2
    assert surmise.load_agent(flash, tag=1).value(0, 0) == 1
    flash[150] ^= 1
    agent.load(memoryview(flash))
    assert (agent.value(0, 0), agent.tag) == (1, 1)


@pytest.mark.parametrize("name", ["q", "model", "e3", "linear", "phased"])
def test_the_snapshots_of_release_0_1_give_its_answers(name):
    answers = dict(line.split() for line in (RELEASE / "answers.txt").read_text().splitlines())
    agent = surmise.load_agent(RELEASE / f"snapshots/{name}.bin", discount=0.95)
    state = surmise.Features([1]) if name == "linear" else 0
    assert agent.value(state, 0) == pytest.approx(float(answers[name]), rel=1e-5)


def test_old_counts_open_with_or_without_their_settings():
    hopeful, mixing = surmise.ModelBased(5, 3, 2), surmise.E3(5, 3, 2, mixing_time=10)
    hopeful.use_optimism()
    for agent, name, value in [(hopeful, "optimist", 4.063713), (mixing, "e3_mixing", 0.3681383)]:
        agent.load(RELEASE / f"snapshots/{name}.bin")
        assert agent.value(0, 1) == pytest.approx(value, rel=0.02)
        with pytest.warns(surmise.SurmiseWarning):
            opened = surmise.load_agent(RELEASE / f"snapshots/{name}.bin")
        assert opened.visits.sum() == 3000 and (opened.policy == agent.policy).all()


GOOD = surmise.QLearning(2, 2).snapshot()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (surmise.QLearning(3, 2).snapshot(), "states is 3 in the snapshot, and 2 in the agent"),
        (surmise.QLearning(2, 2, discount=0.5).snapshot(), "discount is 0.5 in the snapshot"),
        (surmise.E3(2, 2, 1).snapshot(), 'holds is "e3" in the snapshot'),
        (with_word(GOOD, 4, 8), "tag is 8, not 0"),
        (with_word(GOOD, 29, 0x7FC00000), "damaged"),
        (GOOD[:-1], "cut short"),
        (b"\xff" * 512, "erased flash"),
        (b"", "no snapshot"),
        (RELEASE / "snapshots/filter.bin", "filter.bin: .* not an agent"),
        (RELEASE / "images/mdp.smi", "an image, not a snapshot"),
        ("nowhere.bin", "nowhere.bin: "),
        (3, "a path or bytes"),
    ],
    ids=lambda own: own if isinstance(own, str) else "",
)
def test_what_does_not_fit_is_refused_and_changes_nothing(source, cause):
    agent = surmise.QLearning(2, 2, initial_value=1)
    before = agent.snapshot()
    with pytest.raises(surmise.Error, match=cause):
        agent.load(source, tag=0)
    assert agent.snapshot() == before


def test_no_header_with_a_right_crc_crashes():
    phased = surmise.PhasedQ(print, 2, 2)
    for snapshot in [phased.snapshot(), *(make().snapshot() for make in AGENTS.values())]:
        for place in (5, 6, 7):
            for word in (0, 3, 2**31, 2**32 - 1):
                changed = with_word(snapshot, place, word)
                try:
                    assert surmise.load_agent(changed).snapshot()[:36] == changed[:36]
                except surmise.Error:
                    pass


def test_a_save_that_fails_leaves_the_old_file(tmp_path):
    agent, path = surmise.QLearning(2, 2), tmp_path / "agent.bin"
    path.write_bytes(b"old")
    with pytest.raises(surmise.Error, match="tag must be"):
        agent.save(path, tag=-1)
    with pytest.raises(OSError, match="not a regular file"):
        agent.save(tmp_path)
    assert [own.read_bytes() for own in tmp_path.iterdir()] == [b"old"]

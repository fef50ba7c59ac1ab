"""The PC's side of lake.c. `train FOLDER` writes its header; `compare FOLDER` reads its output."""

import sys
from pathlib import Path

import gymnasium
import numpy as np

import surmise

TAG, TICKS, GOAL, TRACES, PHASED_BUDGET = 77, 1000, 15, 16, 30
# In the order of C's numbers.
REASONS = ["exploiting", "exploring", "wandering"]

LAKE = gymnasium.make("FrozenLake-v1")
ENDS = [cell in b"GH" for cell in LAKE.unwrapped.desc.ravel()]
# An end has one outcome, and any other cell three.
NEXT = [
    [[own[1] for own in (pair * 3)[:3]] for pair in row.values()]
    for row in LAKE.unwrapped.P.values()
]
LUCK = np.random.default_rng(5).integers(3, size=TICKS)
TILES = surmise.TileCoding([0, 0], [3, 3], tiles=2, tilings=4)


def allowed(state):
    """In the field, the start does not allow going up."""
    return [] if ENDS[state] else range(3 if state == 0 else 4)


def tiled(state):
    return TILES(divmod(state, 4))


def step(state, action, random):
    reached = NEXT[state][action][random.below(3)]
    return reached, reached == GOAL


def trained():
    agents = {
        "q": surmise.QLearning(16, 4, seed=1),
        "integer": surmise.IntegerQ(16, 4, 0, 1, seed=2),
        "cautious": surmise.ModelBased(16, 4, 3, seed=3),
        "optimist": surmise.ModelBased(16, 4, 3),
        "e3": surmise.E3(16, 4, 3),
    }
    agents["optimist"].use_optimism()
    for name, agent in agents.items():
        # E3 must have something left to explore.
        agent.train(LAKE, steps={"e3": 300, "optimist": 600}.get(name, 6000))
    agents["linear"] = surmise.Linear(TILES.features, 4, TRACES, seed=4)
    agents["linear"].train(LAKE, steps=4000, encode=tiled)
    agents["phased"] = surmise.PhasedQ(step, 16, 4, allowed=allowed, seed=6)
    agents["phased"].run(10_000)
    return agents


def tabular_decisions(agent):
    state = 0
    for luck in LUCK:
        decision = agent.act(state, allowed=allowed(state))
        yield decision
        after = NEXT[state][decision.action][luck]
        reward = float(after == GOAL)
        agent.observe(
            state, decision.action, reward, after, ENDS[after], next_allowed=allowed(after)
        )
        state = 0 if ENDS[after] else after


def linear_decisions(agent):
    state, decision = 0, None
    for luck in LUCK:
        decision = decision or agent.act(tiled(state), allowed=allowed(state))
        yield decision
        action, after = decision.action, NEXT[state][decision.action][luck]
        decision = None if ENDS[after] else agent.act(tiled(after), allowed=allowed(after))
        onward = {"next_action": decision and decision.action, "next_allowed": allowed(after)}
        agent.observe(tiled(state), action, after == GOAL, tiled(after), ENDS[after], **onward)
        state = 0 if ENDS[after] else after


def phased_decisions(agent):
    for _ in LUCK:
        agent.run(PHASED_BUDGET)
        yield agent.act(GOAL - 1)


def go_on(agent):
    """Its decisions in the field, as the board prints them."""
    loops = {surmise.Linear: linear_decisions, surmise.PhasedQ: phased_decisions}
    printed = []
    for action, reason, value, visits in loops.get(type(agent), tabular_decisions)(agent):
        is_integer = isinstance(agent, surmise.IntegerQ)
        bits = value * 65536 if is_integer else np.float32(value).view(np.uint32)
        printed.append([action, REASONS.index(reason), bits, visits])
    return np.array(printed, np.uint32)


def values(agent):
    if isinstance(agent, surmise.Linear):
        return np.array(
            [[agent.value(tiled(state), own) for own in range(4)] for state in range(16)]
        )
    return agent.action_values


def train(folder):
    sizes = {"STATES": 16, "ACTIONS": 4, "SUCCESSORS": 3, "GOAL": GOAL, "TAG": TAG}
    sizes |= {"FEATURES": TILES.features, "TILINGS": TILES.tilings, "TRACES": TRACES}
    sizes |= {"PHASED_BUDGET": PHASED_BUDGET}
    masks = [sum(1 << action for action in allowed(state)) for state in range(16)]
    arrays = {"next_states": NEXT, "ends": ENDS, "masks": masks, "luck": LUCK}
    for name, agent in trained().items():
        agent.save(folder / f"{name}.bin", tag=TAG)
        arrays[f"{name}_snapshot"] = np.fromfile(folder / f"{name}.bin", "<u4")
    lines = [f"#define {name} {size}" for name, size in sizes.items()]
    for name, array in arrays.items():
        items = ",".join(f"{int(item)}u" for item in np.ravel(array))
        lines.append(f"static const uint32_t {name}[] = {{{items}}};")
    (folder / "lake.h").write_text("\n".join(lines) + "\n")


def compare(folder):
    lines = [line.split() for line in (folder / "output.txt").read_text().splitlines()]
    printed = {(own[0], own[1]): np.array(own[2:], "<u4") for own in lines if len(own) > 100}
    for name, agent in trained().items():
        before, decisions = values(agent), go_on(agent)
        np.testing.assert_array_equal(printed["decisions", name].reshape(-1, 4), decisions, name)
        assert not np.array_equal(before, values(agent), equal_nan=True), f"{name} did not learn"
        assert decisions[:, 2].any(), f"{name} knows of no reward"
        assert decisions[:, 1].any() or name in ("optimist", "phased"), f"{name} did not explore"

        # The first slot still has the training's snapshot, so the newer must be the one to open.
        simulator = {"step": step, "allowed": allowed} if name == "phased" else {}
        back = surmise.load_agent(printed["flash", name].tobytes(), **simulator)
        np.testing.assert_array_equal(values(back), values(agent), name)
        assert back.snapshot() == agent.snapshot(tag=TAG), name
        np.testing.assert_array_equal(go_on(back), go_on(agent), name)


{"train": train, "compare": compare}[sys.argv[1]](Path(sys.argv[2]))

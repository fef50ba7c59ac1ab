"""Training agents in Gymnasium."""

import json
from xml.etree import ElementTree

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Discrete
from places import public

import surmise


class Corridor(gymnasium.Env):
    """Each step pays 1, and leads from cell 10 to 11 or back. The second ends the episode."""

    observation_space, action_space = Discrete(2, start=10), Discrete(1, start=-5)

    def __init__(self, terminates):
        self.terminates, self.seeds = terminates, []

    def reset(self, *, seed=None, options=None):
        self.cell = 10
        self.seeds.append(seed)
        return self.cell, {}

    def step(self, action):
        assert action == -5
        self.cell = 21 - self.cell
        is_last = self.cell == 10
        return self.cell, 1, is_last and self.terminates, is_last and not self.terminates, {}


@pytest.mark.parametrize(("terminates", "values"), [(True, [1.5, 1]), (False, [2, 2])])
def test_only_terminated_is_an_end(terminates, values):
    table, linear = surmise.QLearning(2, 1, discount=0.5), surmise.Linear(2, 1, 2, discount=0.5)
    for agent in (table, linear):
        episodes = agent.train(Corridor(terminates), episodes=400)
        assert episodes.returns.tolist() == episodes.lengths.tolist() == [2] * 400
    assert table.values == pytest.approx(values, abs=0.02)
    assert [linear.value(state, 0) for state in np.eye(2)] == pytest.approx(values, abs=0.02)


def test_training_stops_at_its_steps_and_seeds_only_the_first_reset():
    env, agent = Corridor(True), surmise.QLearning(3, 1, seed=7)
    episodes = agent.train(env, steps=5, episodes=9)
    assert (len(episodes), episodes.steps, episodes.total_reward) == (2, 5, 5)
    assert agent.train(env, episodes=2, episode_steps=1).lengths.tolist() == [1, 1]
    agent.train(env, steps=1, seed=3)
    assert env.seeds == [7, None, None, 7 + 2**64, None, 3]


def test_one_call_is_the_same_as_a_loop_by_hand():
    env, (called, by_hand) = gymnasium.make("Taxi-v4"), (surmise.QLearning(500, 6) for _ in "ab")
    returns = called.train(env, episodes=8).returns
    for episode, expected in enumerate(returns):
        (state, info), total, is_over = env.reset(seed=None if episode else 0), 0, False
        while not is_over:
            action = by_hand.act(state, mask=info["action_mask"]).action
            after, reward, terminated, truncated, info = env.step(action)
            by_hand.observe(state, action, reward, after, terminated, next_mask=info["action_mask"])
            state, total, is_over = after, total + reward, terminated or truncated
        assert total == expected
    assert called.snapshot() == by_hand.snapshot()
    # Only a pick-up or a drop-off that the mask forbids costs more than 1.
    assert returns.min() >= -200 > called.train(env, episodes=8, masks=False).returns.min()


@pytest.mark.parametrize(
    ("name", "file", "steps"),
    [("Taxi-v4", "taxi", 12_000), ("CliffWalking-v1", "cliffwalking", 3000)],
)
def test_an_optimist_finds_the_optimal_values(name, file, steps):
    reference = json.loads(public("mdp/expected.json").read_text())["models"][f"{file}.csv"]
    env = gymnasium.make(name)
    agent = surmise.ModelBased(env.observation_space.n, env.action_space.n, 1, discount=0.9)
    agent.use_optimism()
    agent.train(env, steps=steps)
    agent.run()
    starts = reference["start_states"]
    best = np.array(reference["discounted"]["0.9"]["values"])
    np.testing.assert_allclose(agent.values[starts], best[starts], atol=1e-3)


def test_tile_coding_drives_the_mountain_car():
    env = gymnasium.make("MountainCar-v0")
    tiles = surmise.TileCoding(env.observation_space.low, env.observation_space.high)
    agent = surmise.Linear(tiles.features, 3, 128, discount=1, epsilon=0)
    with pytest.raises(surmise.Error, match="give encode=, such as a TileCoding"):
        agent.train(env, steps=1)
    assert surmise.Linear(2, 3, 2).train(env, steps=9).total_reward == -9
    episodes = agent.train(env, episodes=100, encode=tiles)
    assert episodes[0] == -200 and episodes[-20:].mean() > -160


def test_episodes_are_an_array_and_a_picture():
    news, agent = [], surmise.QLearning(2, 1)
    episodes = agent.train(Corridor(True), steps=512, progress=lambda *own: news.append(own))
    assert [fraction for _, fraction in news] == [0.5, 1]
    assert np.mean(episodes) == 2 and np.asarray(episodes, np.float32).shape == (256,)
    assert "mean return" in "".join(ElementTree.fromstring(episodes._repr_svg_()).itertext())
    assert agent.train(Corridor(True), steps=1)._repr_svg_() is None


def test_other_observations_need_an_encoding():
    env, agent = gymnasium.make("Blackjack-v1"), surmise.QLearning(32 * 11 * 2, 2)
    with pytest.raises(surmise.Error, match="give encode="):
        agent.train(env, steps=9)
    agent.train(env, steps=9, encode=lambda seen: np.ravel_multi_index(seen, (32, 11, 2)))
    assert agent.visits.sum() == 9


@pytest.mark.parametrize(
    ("env", "options", "cause"),
    [
        ("FrozenLake-v1", {}, "episodes= or steps="),
        ("FrozenLake-v1", {"episodes": -1}, "episodes must be"),
        ("FrozenLake-v1", {"steps": 1, "encode": lambda _: None}, "state must be"),
        ("FrozenLake8x8-v1", {"steps": 1}, "16 states, and the environment 64"),
        ("Taxi-v4", {"steps": 1}, "4 actions, and the environment 6"),
        ("Pendulum-v1", {"steps": 1}, "Discrete actions"),
    ],
)
def test_what_does_not_fit_is_refused(env, options, cause):
    with pytest.raises(surmise.Error, match=cause):
        surmise.QLearning(16, 4).train(gymnasium.make(env), **options)


def test_an_environments_faults_come_back():
    env, agent = Corridor(True), surmise.QLearning(2, 1)
    env.step = lambda _: (11, 1, False, {})
    with pytest.raises(surmise.Error, match="step gives must be .observation, reward, terminated"):
        agent.train(env, steps=1)
    env.step = lambda _: next(iter([]))
    with pytest.raises(StopIteration):
        agent.train(env, steps=1)

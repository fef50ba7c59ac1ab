"""Long calls leave the interpreter free, show progress, and stop when asked."""

import _thread
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from places import MODELS
from scipy import sparse

import surmise


def ring(states=20_000):
    moves = [sparse.eye(states, k=k) + sparse.eye(states, k=k - states) for k in (1, 2)]
    return surmise.Mdp.from_arrays(moves, np.random.default_rng(0).random((states, 2)))


def hidden_cause():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(3, size=(4000, 12)), columns=list("abcdefghijkl"))
    structure = surmise.Network.from_tables(
        states={"cause": 8} | dict.fromkeys(frame, 3),
        parents=dict.fromkeys(frame, "cause"),
        tables={"cause": np.ones(8)} | dict.fromkeys(frame, np.ones((8, 3))),
        normalize=True,
    )
    return frame, structure


# Each would go on for long after it first shows progress.
JOBS = {
    "solve": lambda **own: ring(200_000).solve(discount=0.999, method="value", **own),
    "evaluate": lambda **own: ring().evaluate(
        [0] * 20_000, reach=0, within=10**9, discount=0.5, **own
    ),
    "sample": lambda **own: surmise.load(MODELS / "pump.bif").infer(
        method="gibbs", budget=10**13, **own
    ),
    "train": lambda **own: ring(9).train(
        agent="q", discount=0.9, steps=10**9, output="agent.bin", **own
    ),
    "pomdp": lambda **own: surmise.load(MODELS / "tiger.pomdp").solve(
        method="episodes", time_limit=999, **own
    ),
    "learn": lambda **own: surmise.learn(
        hidden_cause()[0], structure=hidden_cause()[1], restarts=10**5, output="net.bif", **own
    ),
}


def threads():
    return len(os.listdir("/proc/self/task"))


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_ctrl_c_from_another_thread_ends_the_work_and_writes_nothing(job):
    is_working, before = threading.Event(), threads()
    # This thread runs only if the call lets go of the interpreter.
    user = threading.Thread(target=lambda: is_working.wait(60) and _thread.interrupt_main())
    user.start()
    with pytest.raises(KeyboardInterrupt):
        job(progress=lambda *_: is_working.set())
    user.join()
    for _ in range(3000):
        if threads() > before:
            time.sleep(0.01)
    assert threads() <= before
    assert list(Path().iterdir()) == []


def test_an_exception_in_the_progress_function_comes_back_as_itself():
    raised, news = LookupError("enough"), []

    def progress(doing, fraction):
        news.append((doing, fraction))
        if "sweep" in doing:
            raise raised

    with pytest.raises(LookupError) as caught:
        JOBS["solve"](progress=progress)
    assert caught.value is raised and news[-1][0].startswith("solve sweep ")
    assert ring(9).solve(discount=0.5).converged


@pytest.mark.parametrize("program", ["-c", "-m"])
def test_a_terminal_shows_progress_and_a_real_signal_stops_the_process(program):
    model = MODELS / "battery.csv"
    call = f"import surmise; surmise.load('{model}').train(agent='q', discount=0.9, steps=10**7, runs=10**4)"
    flags = ["--agent=q", "--discount=0.9", "--steps=10000000", "--runs=10000"]
    words = [call] if program == "-c" else ["surmise", "train", model, *flags]
    screen, terminal = os.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        [sys.executable, program, *words], stderr=terminal, env=environment
    ) as process:
        os.close(terminal)
        shown = b""
        while b"%" not in shown:
            shown += os.read(screen, 1024)
        process.send_signal(signal.SIGINT)
    os.close(screen)
    assert b"training" in shown and process.returncode == -signal.SIGINT


def learned_arcs(_):
    return surmise.learn(hidden_cause()[0][:100]).model.info().arcs


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_process_can_use_threads_after_its_parent_has():
    arcs = learned_arcs(None)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map_async(learned_arcs, [None]).get(60) == [arcs]


def test_a_search_and_an_exploration_show_progress():
    news = []
    planner = surmise.Uct(lambda state, action, random: (state + action, 0), 2)
    planner.decide(0, progress=lambda doing, _: news.append(doing))
    assert news[0] == "1024 calls of the simulator"
    surmise.Mdp.from_function(
        lambda _, x: [(1, (x + 1) % 300, 0)],
        start={"x": 0},
        actions=1,
        progress=lambda doing, _: news.append(doing),
    )
    assert news[-1] == "exploring state 256 of 257 found"

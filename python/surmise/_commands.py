"""The commands that start from a file or a log, and not from a model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ._call import Call, FilePath, check_source, is_list
from ._errors import Error
from ._frames import is_frame, refuse_na_among_words
from ._mdp import Mdp
from ._model import Model, keep_plot, picture_in
from ._names import one_or_more, text
from ._network import Network
from ._progress import Progress
from ._results import Result

if TYPE_CHECKING:
    from pandas import DataFrame

    from ._agents.agent import Agent

SETTLES_STATES = ("missing", "structure", "keep_interface")


class Learned(Result):
    """What `learn` reports, and the model."""

    __slots__ = ()
    model: Model


def read(call: Call, source: object, flags: dict[str, Any], progress: Progress) -> Model:
    native = call.run("info", [source], flags, progress).model
    if native is None:
        raise Error(f"{source}: this is an image or a snapshot, which `info` shows", "unsupported")
    return (Mdp if native.is_mdp else Network if native.is_network else Model)(native)


def load(source: FilePath | DataFrame, *, progress: Progress = None, **flags: Any) -> Model:
    """Reads a model file, whose extension picks the format, or a data frame with an MDP's table.

    It gives an `Mdp` or a `Network` where the model is one. The flags settle a file that could be
    read in two ways: `normalize`, `encoding`, `decimal`, `exact_names`, `terminal` and so on.
    """
    check_source("a model", source)
    return read(Call(), source, flags, progress)


def info(source: FilePath | bytes | Model | Agent, **flags: Any) -> Result:
    """Shows what a model, an agent, an image, a snapshot or a raw dump of flash holds.

    An agent's snapshot gives `policy`, `values`, `action_values` and `visits`, by the names of
    `model=` if that is given.
    """
    return Result(Call().run("info", [source], flags, None).json)


def learn(
    *logs: FilePath | DataFrame | Model | Iterable[FilePath | DataFrame],
    progress: Progress = None,
    **flags: Any,
) -> Learned:
    """Learns a network from cases, or a monitor from logs. The result's `model` is what it learned.

    A data frame's index counts as a column if it has a name or holds times, and NaN is no reading.
    `target` names the columns to predict, and `healthy=True` says that the logs have no faults.
    `structure` is a network whose tables are fitted, and `test` has logs to score the model on;
    given a model in place of the logs, it only scores that. With `plot=True`, the result's picture
    is the calibration or the score, in place of the model.
    """
    inputs: list[Any] = []
    for log in logs:
        is_table = isinstance(log, Mapping) or getattr(log, "shape", ())[1:] != ()
        inputs.extend(log if is_list(log) and not is_table else [log])
    call = Call()
    if len(inputs) == 1 and isinstance(inputs[0], Model):
        return Learned({**call.run("learn", inputs, flags, progress).json, "model": inputs[0]})
    is_settled = flags.get("healthy") or any(flags.get(own) is not None for own in SETTLES_STATES)
    flags["ignore"] = [] if flags.get("ignore") is None else one_or_more(flags["ignore"])
    for log in inputs:
        check_source("a log", log)
        if is_frame(log) and not is_settled:
            refuse_na_among_words(log, text(tuple(flags["ignore"])).split(","))
    plot, output = keep_plot(call, flags), flags.get("output") or call.keep(".json")
    reply = call.run("learn", inputs, {**flags, "output": output}, progress)
    call = Call()
    saved = (
        call.hold("learned model", ".json", reply.files[output])
        if output in reply.files
        else output
    )
    model = read(call, saved, {}, progress)
    return Learned({**reply.json, "model": model}, picture_in(reply, plot) or model.draw)


def run(command: str, *inputs: Any, progress: Progress = None, **flags: Any) -> Result:
    """Runs any other command, as in `run("hmm decode", "drill.json", "drill.txt")`.

    Models and data frames may stand for files.
    """
    reply = Call().run(command, inputs, flags, progress)
    return Result(reply.json)

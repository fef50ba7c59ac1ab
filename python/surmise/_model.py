"""A model of any kind, and the command line's jobs on it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn

from . import _native
from ._call import Call, FilePath, check_source
from ._names import Names, one_or_more
from ._picture import Picture
from ._progress import Progress
from ._results import Inference, Result, Solution, svg_if_any

if TYPE_CHECKING:
    from pandas import DataFrame

Readings = Mapping[str, Any]


def as_dict(given: Readings | None) -> dict[str, Any]:
    """A copy of the readings, which may be a row of a data frame."""
    if given is not None and not hasattr(given, "keys"):
        raise TypeError(f"given must map variables to readings, and cannot be {given!r}")
    return {} if given is None else dict(given)


def keep_plot(call: Call, flags: dict[str, Any]) -> str | None:
    """Makes `plot=True` draw in memory, and gives the path that the picture comes back under."""
    if flags.get("plot") is not True:
        return None
    flags["plot"] = path = call.keep(".svg")
    return path


def picture_in(reply: _native.Reply, path: str | None) -> Callable[[], Picture] | None:
    """What gives the picture that came back, if one was kept."""
    if path is None:
        return None
    picture = Picture(reply.files[path].decode())
    return lambda: picture


class Model:
    """A model that has been read and checked. It never changes, so threads may share it.

    Each job is the command of the same name, and takes any of its flags as a keyword:
    `--time-limit 5` is `time_limit=5`, a switch is True, a repeated flag is a list, and
    `NAME=VALUE` flags are a dict. `surmise COMMAND --help` lists them.
    """

    def __init__(self, native: _native.Model) -> None:
        if not isinstance(native, _native.Model):
            raise TypeError(
                "a model comes from surmise.load, surmise.learn, Network.from_tables, "
                "Mdp.from_arrays, Mdp.from_gymnasium or Mdp.from_function"
            )
        self._native = native

    def _run(
        self, call: Call, command: str, flags: dict[str, Any], progress: Progress
    ) -> _native.Reply:
        return call.run(command, [self], flags, progress)

    def _solution(self, reply: _native.Reply, flags: dict[str, Any]) -> Solution:
        return Solution(reply.json)

    def info(self) -> Result:
        """Its kind and its sizes."""
        return Result(Call().run("info", [self], {}, False).json)

    def infer(
        self,
        given: Readings | None = None,
        *,
        query: Names | None = None,
        cases: DataFrame | FilePath | None = None,
        progress: Progress = None,
        **flags: Any,
    ) -> Inference:
        """Finds what is probable, given some readings.

        `given` maps variables to states or numbers; None and NaN are no reading. `query` names
        the variables to report, which by default are all that have no reading. `cases` is a log,
        of which each row is answered; with `plot=True` a monitor's result also has a picture.
        Among the flags are `likelihood`, `mpe`, `joint`, `sensors_for`, `method` and `device`.
        """
        readings = as_dict(given)
        query = [] if query is None else one_or_more(query)
        is_plain = cases is None and not flags
        answer = self._native.answer(readings, query) if is_plain else None
        draw = (lambda: self.draw(given=readings)) if is_plain else None
        if answer is not None:
            return Inference(answer, draw)
        if isinstance(flags.get("evidence"), Mapping):
            raise TypeError("give the readings as given=; evidence= names a UAI evidence file")
        if cases is not None:
            check_source("cases", cases)
        call, flags = Call(), {"given": readings, "query": query, "cases": cases, **flags}
        plot = keep_plot(call, flags)
        reply = self._run(call, "infer", flags, progress)
        if "cases" in reply.json:
            reply.json["cases"] = [Inference(case) for case in reply.json["cases"]]
        return Inference(reply.json, draw or picture_in(reply, plot))

    def decide(
        self, given: Readings | None = None, *, progress: Progress = None, **flags: Any
    ) -> Result:
        """Finds the action of highest expected utility in an influence diagram.

        The result has `expected_utility`, `next`, `actions` and `best`. `now=True` decides without
        the readings that are missing, and `information=True` adds `value_of_information`.
        """
        flags = {"given": as_dict(given), **flags}
        return Result(self._run(Call(), "decide", flags, progress).json)

    def solve(
        self,
        *,
        discount: float | None = None,
        horizon: int | None = None,
        average: bool = False,
        start: Any = None,
        limit: Mapping[str, float] | None = None,
        progress: Progress = None,
        **flags: Any,
    ) -> Solution:
        """Finds the best policy of an MDP or a POMDP.

        With a `start` state, the result has `start_value` and `costs`. `limit` gives the most that
        each cost may come to from there. Among the flags are `tolerance`, `method`, `time_limit`,
        `device` and `output`.
        """
        goal = {"discount": discount, "horizon": horizon, "average": average}
        flags = {**goal, "start": start, "limit": limit, **flags}
        return self._solution(self._run(Call(), "solve", flags, progress), flags)

    def evaluate(self, policy: Any, *, progress: Progress = None, **flags: Any) -> Solution:
        """Finds what a policy earns, under a `discount`, a `horizon` or `average=True`.

        The policy is a file or a snapshot's bytes. For an MDP it may also be a solution, an agent,
        an array as in a solution, a data frame, or a dict from states to actions. `start`, `reach`
        and `within` add the value and costs from a state, and the chance of reaching others.
        """
        flags = {"policy": policy, **flags}
        return self._solution(self._run(Call(), "evaluate", flags, progress), flags)

    def compile(self, output: FilePath, *, progress: Progress = None, **flags: Any) -> Result:
        """Given "out/pump", writes the image pump.smi there, with pump.c and pump.h.

        A network takes `observed`, `query`, `integer`, `standalone` and so on. An MDP takes what
        `solve` does, or a `policy` as `evaluate` does, and `policy_only` or `actions_only`.
        """
        return Result(self._run(Call(), "compile", {"output": output, **flags}, progress).json)

    def draw(self, *, progress: Progress = None, **flags: Any) -> Picture:
        """A picture of a network with its posteriors `given` readings, or of an MDP or a policy."""
        call = Call()
        path = call.keep(".svg")
        reply = self._run(call, "draw", {**flags, "output": path}, progress)
        return Picture(reply.files[path].decode())

    def train(self, *, progress: Progress = None, **flags: Any) -> Result:
        """Tries an `agent` on an MDP, for so many `steps`. The picture is its learning curve.

        Episodes begin in `start`, or else where the environment's or the function's do.
        """
        call, flags = Call(), {"plot": True, **flags}
        plot = keep_plot(call, flags)
        reply = self._run(call, "train", flags, progress)
        return Result(reply.json, picture_in(reply, plot))

    def save(self, path: FilePath) -> None:
        """Writes it, whole or not at all, in the format that the extension names."""
        Call().run("convert", [self, path], {}, None)

    def __copy__(self) -> Model:
        return self

    def __deepcopy__(self, _: object) -> Model:
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError("a model cannot be pickled; `save` it, and `surmise.load` it where needed")

    def __repr__(self) -> str:
        sizes = ", ".join(f"{k}={v}" for k, v in dict(self.info()).items() if type(v) is int)
        return f"<{self._native.noun}: {sizes}>"

    def _repr_svg_(self) -> str | None:
        return svg_if_any(self.draw)

"""Markov decision processes, and the ways to build one."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from . import _native
from ._arrays import mdp_from_arrays
from ._call import Call, is_list
from ._errors import Error
from ._frames import is_frame, is_pandas
from ._gymnasium import mdp_from_gymnasium
from ._labels import is_counting
from ._model import Model
from ._names import Values, listed, text
from ._numbering import Numbering, spread
from ._progress import Meter, Progress
from ._results import Solution


def is_number(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def unless_numerals(names: tuple[str, ...]) -> tuple[str, ...]:
    """The names that numbers may stand for: none, if a number could be a name itself."""
    return () if any(name.lstrip("-").replace(".", "").isdigit() for name in names) else names


def name_at(number: Any, names: tuple[str, ...]) -> Any:
    """The name that has this number, or else the number as it is."""
    return names[number] if 0 <= number < len(names) else number


class Mdp(Model):
    """A Markov decision process. Its arrays go by the numbers that its firmware uses.

    A state is given by its name, by a tuple or a dict of its variables' values, or, unless the
    names are numbers themselves, by its number.
    """

    def __init__(self, native: _native.Model, starts: list[str] | None = None) -> None:
        super().__init__(native)
        self._starts = starts

    @staticmethod
    def from_arrays(
        P: Any,
        R: Any,
        *,
        costs: Mapping[str, Any] | None = None,
        available: Any = None,
        states: Values | Mapping[str, Values] | None = None,
        actions: Values | None = None,
        normalize: bool = False,
    ) -> Mdp:
        """Builds one from `P[action, state, next]` and `R[state, action]`, as in pymdptoolbox.

        `P` is a dense array, or a list with a dense or scipy sparse matrix for each action. `R`
        may also go by [state], or be laid out as `P` is. So may each of the named `costs`, on
        which `solve` can set a limit.

        An action is barred in a state where `available[state, action]` is False, or the reward is
        minus infinity. A state in which none is available is terminal.

        `states` and `actions` are names, which leave the numbers as they are. `states` may be a
        dict of variables and their values, of which the last changes fastest. `normalize`
        rescales the rows that do not sum to 1.

        A data frame or a series goes by its labels. Where no names are given, they are the labels
        of the first matrix of `P`, or else of `R`.
        """
        return Mdp(mdp_from_arrays(P, R, costs or {}, available, (states, actions), normalize))

    @staticmethod
    def from_gymnasium(
        env: Any,
        *,
        states: Values | Mapping[str, Values] | None = None,
        actions: Values | None = None,
        normalize: bool = False,
    ) -> Mdp:
        """Builds one from the table `env.unwrapped.P`, or from such a table itself.

        Nothing is earned after a transition that is done. If no episode can go on from the state
        that it leads to, that state is made an end, worth 0. Otherwise it leads to one more state,
        `done`, which comes last. A time limit is no part of the table, and a wrapper that may
        change rewards, actions or observations is refused.

        `states` and `actions` are as for `from_arrays`; with variables, a policy is drawn as a map.
        """
        native, starts = mdp_from_gymnasium(env, states, actions, normalize)
        names = native.states()
        return Mdp(native, [names[place] for place in starts or []])

    @staticmethod
    def from_function(
        outcomes: Callable[..., Iterable[tuple[Any, ...]] | None],
        *,
        start: Mapping[str, Any] | Iterable[Mapping[str, Any]],
        actions: Values,
        max_states: int = 2_000_000,
        normalize: bool = False,
        progress: Progress = None,
    ) -> Mdp:
        """Builds one from every state that can be reached from `start`, a dict of variables.

        `outcomes(action, **state)` yields `(probability, next_state, reward)`, with perhaps a dict
        of costs after them. `next_state` is a tuple of all the values, a dict of those that change,
        or None if the episode ends. An action with no outcomes is not available.

        A state that is never reached is no part of the model, and firmware has no sound action for
        it. If the device may wake in other states, give a list of starts.
        """
        starts: list[Any] = (
            list(start) if is_list(start) and not isinstance(start, Mapping) else [start]
        )
        if not starts or not all(isinstance(own, Mapping) and own for own in starts):
            raise TypeError("start must be a dict of the state's variables and their values")
        variables = list(starts[0])
        for own in starts:
            if own.keys() != starts[0].keys():
                raise Error(f"the start {own} must have the variables {variables}", "usage")
        values = [tuple(own[name] for name in variables) for own in starts]
        named = [(action, text(action)) for action in listed("actions", actions)]
        with Meter(progress) as meter:
            native = _native.mdp_from_function(
                outcomes, (variables, values), named, max_states, normalize, text, meter.show
            )
        return Mdp(native, [text(own) for own in values])

    @cached_property
    def _numbering(self) -> Numbering:
        return Numbering(self._native)

    @cached_property
    def states(self) -> tuple[str, ...]:
        """The name of each state, by number. A number that no state has is ""."""
        return tuple(spread(np.array(self._native.states(), object), self._numbering.states, ""))

    @cached_property
    def actions(self) -> tuple[str, ...]:
        """The name of each action, by number. A number that no action has is ""."""
        return tuple(spread(np.array(self._native.actions(), object), self._numbering.actions, ""))

    @property
    def variables(self) -> dict[str, list[str]]:
        """The variables that make up a state, if any, with their values. The last is fastest."""
        return dict(self._native.variables())

    def state_number(self, state: Any = None, /, **values: Any) -> int:
        """The number of a state, as in `state_number("low")` or `state_number(queue=0, hour=3)`."""
        place = self._native.find_state(self._state_name(values if state is None else state))
        return int(self._numbering.states[place])

    def _state_name(self, state: Any) -> str:
        if isinstance(state, Mapping) and state.keys() == self.variables.keys():
            return text(tuple(state[name] for name in self.variables))
        if isinstance(state, Mapping):
            return ",".join(f"{name}={text(value)}" for name, value in state.items())
        if is_number(state):
            state = name_at(state, self._numbered_states)
        return text(tuple(state) if is_list(state) else state)

    @cached_property
    def _numbered_states(self) -> tuple[str, ...]:
        return unless_numerals(self.states)

    def _policy(self, call: Call, policy: Any) -> Any:
        """As a file that the command can read."""
        is_file = isinstance(policy, str | bytes | bytearray | os.PathLike) or is_frame(policy)
        if is_file or hasattr(policy, "snapshot"):
            return policy
        if is_pandas(policy):
            for state in policy.index[policy.index.duplicated()][:1]:
                raise Error(f"the policy has the label {text(state)!r} twice", "usage")
            policy = policy.tolist() if is_counting(policy.index) else policy.to_dict()
        if isinstance(policy, Mapping):
            actions = unless_numerals(self.actions)
            policy = {
                self._state_name(state): name_at(own, actions) if is_number(own) else own
                for state, own in policy.items()
            }
        if isinstance(policy, Solution) and "policy" in policy:
            policy = policy.policies if "policies" in policy else policy.policy
            if policy is None:
                cause = "this solution has too many steps to keep them all; solve with output=FILE"
                raise Error(f"{cause}, and give that file as the policy", "limit")
        if (
            isinstance(policy, list)
            and len(policy) == len(self.states)
            and isinstance(policy[0], str)
        ):
            policy = {state: own for state, own in zip(self.states, policy, strict=True) if own}
        return call.hold("policy", ".json", self._numbering.saved_policy(policy))

    def _run(
        self, call: Call, command: str, flags: dict[str, Any], progress: Progress
    ) -> _native.Reply:
        flags = dict(flags)
        if flags.get("policy") is not None:
            flags["policy"] = self._policy(call, flags["policy"])
        if command == "train":
            flags.setdefault("start", self._starts)
        for key in ("start", "reach"):
            # A flag that may be repeated takes a list of states.
            is_many = isinstance(flags.get(key), list) and (key == "reach" or command == "train")
            if flags.get(key) is not None:
                flags[key] = [
                    self._state_name(s) for s in (flags[key] if is_many else [flags[key]])
                ]
        return super()._run(call, command, flags, progress)

    def _solution(self, reply: _native.Reply, flags: dict[str, Any]) -> Solution:
        entries, steps = reply.json, []
        for (*before, key), has_rows, flat in reply.arrays:
            array = self._numbering.array(flat, has_rows, not before and key.startswith("polic"))
            if not before and key == "policies":
                steps.append(array)
            else:
                (entries.setdefault(before[0], {}) if before else entries)[key] = array
        if "policy" in entries and flags.get("horizon"):
            entries["policies"] = np.stack(steps) if steps else None
        policy = entries.get("policy", flags.get("policy"))
        return Solution(entries, lambda: self.draw(policy=policy))

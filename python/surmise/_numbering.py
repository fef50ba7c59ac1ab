"""Between an MDP's own order, which the host uses, and its image's numbers, which arrays use."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import Error
from ._names import text


def spread(array: NDArray[Any], numbers: NDArray[np.uint32], fill: Any) -> NDArray[Any]:
    """Moves each row to its number."""
    if np.array_equal(numbers, np.arange(len(numbers))):
        return array
    moved = np.full((int(numbers.max()) + 1, *array.shape[1:]), fill, array.dtype)
    moved[numbers] = array
    return moved


class Numbering:
    """The number of each of a model's states and actions."""

    def __init__(self, model: _native.Model) -> None:
        self._model = model
        self.states, self.actions, self._unused = model.numbering()

    def array(self, entries: NDArray[Any], has_rows: bool, is_policy: bool) -> NDArray[Any]:
        """What the host gave for each state, by the image's numbers."""
        fill = -1 if entries.dtype.kind == "i" else 0.0 if is_policy else np.nan
        if has_rows:
            entries = spread(entries.reshape(len(self.states), -1).T, self.actions, fill).T
        elif is_policy:
            entries = np.append(self.actions.astype(np.int64), -1)[entries]
        entries[self._unused] = fill
        return spread(entries, self.states, fill)

    def saved_policy(self, policy: Any) -> str:
        """A dict by names or an array by numbers, as the JSON that `solve -o` writes."""
        if isinstance(policy, Mapping):
            return json.dumps({"policy": {text(s): lots(own) for s, own in policy.items()}})
        array, shape = np.asarray(policy), (int(self.states.max()) + 1, int(self.actions.max()) + 1)
        if array.dtype.kind not in "biuf":
            raise TypeError("a policy is a file, a solution, a dict or an array of numbers")
        has_rows = array.ndim > 1 and array.shape[-1] == shape[1]
        has_rows &= array.dtype.kind in "bf" or shape[0] != shape[1]
        steps = array if array.ndim - has_rows == 2 else array[np.newaxis]
        # An agent's table may lack a last state that only marks the end.
        terminal = self._model.terminal()
        least = shape[0] - terminal[int(self.states.argmax())]
        if steps.ndim - has_rows != 2 or not least <= steps.shape[1] <= shape[0]:
            raise Error(
                f"the policy has the shape {array.shape}; it needs {shape[:1]} for actions or "
                f"{shape} for probabilities, after the steps to a horizon if there is one",
                "usage",
            )
        actions = dict(zip(self.actions.tolist(), self._model.actions(), strict=True))
        every = zip(self.states.tolist(), self._model.states(), terminal, strict=True)
        states = {state: name for state, name, is_terminal in every if not is_terminal}
        policies = [by_names(step, has_rows, states, actions) for step in steps]
        return json.dumps({"policies": policies} if steps is array else {"policy": policies[0]})


def by_names(
    policy: NDArray[Any], has_rows: bool, states: dict[int, str], actions: dict[int, str]
) -> dict[str, Any]:
    """One step's policy, in the states that have an action."""
    entries, named = policy.tolist(), {}
    for state, name in states.items():
        taken = (
            {a: p for a, p in enumerate(entries[state]) if p} if has_rows else {entries[state]: 1}
        )
        for action in taken.keys() - actions.keys():
            raise Error(f"policy[{state}] takes action {action}, which the model does not have")
        named[name] = lots(
            {actions[action]: p for action, p in taken.items()} or {actions[min(actions)]: 0}
        )
    return named


def lots(taken: Any) -> Any:
    """An action's name, or each action's probability. JSON has no word for NaN."""
    if not isinstance(taken, Mapping):
        return None if taken is None else text(taken)
    return {text(action): float(p) if np.isfinite(p) else None for action, p in taken.items()}

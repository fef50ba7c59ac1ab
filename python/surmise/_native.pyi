from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

# Models and jobs

VERSION: str

_Floats: TypeAlias = NDArray[np.float64]
_States: TypeAlias = int | list[str] | list[tuple[str, list[str]]]

@final
class Model:
    @property
    def path(self) -> str: ...
    @property
    def noun(self) -> str: ...
    @property
    def is_mdp(self) -> bool: ...
    @property
    def is_network(self) -> bool: ...
    def answer(self, given: dict[Any, Any], query: Sequence[object]) -> dict[str, Any] | None: ...
    def nodes(self) -> list[tuple[str, list[str], list[str]]]: ...
    def table(self, variable: str) -> tuple[str, list[float]]: ...
    def states(self) -> list[str]: ...
    def actions(self) -> list[str]: ...
    def variables(self) -> list[tuple[str, list[str]]]: ...
    def numbering(self) -> list[NDArray[np.uint32]]: ...
    def terminal(self) -> list[bool]: ...
    def find_state(self, name: str) -> int: ...

@final
class Reply:
    @property
    def json(self) -> dict[str, Any]: ...
    @property
    def model(self) -> Model | None: ...
    @property
    def files(self) -> dict[str, bytes]: ...
    @property
    def arrays(self) -> list[tuple[list[str], bool, NDArray[Any]]]: ...

def main(arguments: list[str]) -> int: ...
def run(
    arguments: list[str],
    models: dict[str, Model],
    files: dict[str, bytes],
    kept: list[str],
    warnings: list[str],
    show: Callable[[str, float | None], None],
) -> Reply: ...
def mdp_from_arrays(
    names: tuple[_States, list[str], list[str]],
    matrices: list[tuple[NDArray[np.int64], NDArray[np.uint32], _Floats]],
    amounts: list[_Floats | list[_Floats]],
    available: NDArray[np.bool_],
    normalize: bool,
) -> Model: ...
def mdp_from_episodes(
    states: _States,
    actions: list[str],
    table: list[list[tuple[int, list[tuple[float, int | None, float, bool]]]]],
    starts: list[int] | None,
    normalize: bool,
) -> Model: ...
def mdp_from_function(
    function: Callable[..., object],
    starts: tuple[list[str], list[tuple[object, ...]]],
    actions: list[tuple[object, str]],
    max_states: int,
    normalize: bool,
    spell: Callable[[object], str],
    show: Callable[[str], None],
) -> Model: ...
def network_from_tables(
    name: str, nodes: list[tuple[str, list[str], list[int], _Floats]], normalize: bool
) -> Model: ...

# Agents

# Looking ahead

# Monitors

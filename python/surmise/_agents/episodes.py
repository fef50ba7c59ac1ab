"""The returns of a training, and their learning curve."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._picture import Picture

CURVE_POINTS = 100


@dataclass(frozen=True, eq=False)
class Episodes:
    """Each finished episode's undiscounted return, and its length in steps.

    `steps` and `total_reward` also count a last episode that was cut off. A notebook shows the
    learning curve, and numpy and matplotlib take the object as its `returns`.
    """

    agent: str
    returns: NDArray[np.float64]
    lengths: NDArray[np.int64]
    steps: int
    total_reward: float

    def __len__(self) -> int:
        return len(self.returns)

    def __getitem__(self, index: Any) -> Any:
        return self.returns[index]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return self.returns.astype(dtype or self.returns.dtype, copy=bool(copy))

    def draw(self) -> Picture:
        """The mean return in each hundredth of the episodes."""
        stretches = np.array_split(np.arange(len(self)), CURVE_POINTS)
        points = [(own[-1] + 1.0, self.returns[own].mean()) for own in stretches if len(own)]
        return Picture(_native.learning_curve(self.agent, points))

    def _repr_svg_(self) -> str | None:
        return self.draw().svg if len(self) else None

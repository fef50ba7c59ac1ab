"""A pandas data frame as the CSV file that it stands for."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, TypeGuard

from ._names import text

if TYPE_CHECKING:
    from pandas import DataFrame


def is_frame(value: object) -> TypeGuard[DataFrame]:
    """Nobody has a frame without pandas, so it is never imported here."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def csv_of(frame: DataFrame) -> str:
    """An index counts as a column if it has a name or holds times. Durations are in seconds."""
    if frame.index.dtype.kind in "mM" and frame.index.name is None:
        frame = frame.rename_axis("time")
    headings = [
        ".".join(filter(None, map(text, column))) if isinstance(column, tuple) else text(column)
        for column in frame.columns
    ]
    frame = frame.set_axis(headings, axis="columns")
    levels = [name for name in frame.index.names if name is not None and name not in headings]
    if levels:
        frame = frame.reset_index(levels)
    for place, dtype in enumerate(frame.dtypes):
        if dtype.kind == "m":
            frame.isetitem(place, frame.iloc[:, place].dt.total_seconds().to_numpy())
    return frame.to_csv(index=False, lineterminator="\n")

"""A pandas data frame as the CSV file that it stands for."""

from __future__ import annotations

import sys
from collections.abc import Container
from typing import TYPE_CHECKING, TypeGuard

from ._errors import Error
from ._names import text

if TYPE_CHECKING:
    from pandas import DataFrame, Series

LARGEST_EXACT = 2**53


def is_frame(value: object) -> TypeGuard[DataFrame]:
    """Nobody has a frame without pandas, so it is never imported here."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def is_pandas(value: object) -> bool:
    """Whether it is a frame or a series."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame | pandas.Series)


def is_whole_but_for_gaps(column: Series[float]) -> bool:
    """Gaps make pandas hold whole numbers as floats, which would name a state 1.0 for 1."""
    if not column.hasnans:
        return False
    present = column.dropna().astype(float)
    return bool(((present.abs() < LARGEST_EXACT) & (present.round() == present)).all())


def refuse_na_among_words(frame: DataFrame, ignored: Container[str]) -> None:
    """A file means a gap by NA. A frame has NaN for that, so there it may well be North America."""
    named = [place for place, name in enumerate(frame.index.names) if name is not None]
    levels = [frame.index.get_level_values(place).to_series(frame.index) for place in named]
    for heading, column in [*((level.name, level) for level in levels), *frame.items()]:
        if column.dtype.kind != "O" or text(heading) in ignored:
            continue
        is_na = column.isin(["NA"]).to_numpy()
        if is_na.any() and any(text(own)[:1].isalpha() for own in column[~is_na].dropna()):
            place = f'the data frame, row {column.index[is_na][0]}: "NA" in the column "{heading}"'
            cure = 'give missing="" for a state, or missing="NA" for a gap'
            raise Error(f"{place} could be a state or a gap; {cure}", "ambiguous")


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
        elif dtype.kind == "f" and is_whole_but_for_gaps(frame.iloc[:, place]):
            frame.isetitem(place, frame.iloc[:, place].astype("Int64").array)
    return frame.to_csv(index=False, lineterminator="\n")

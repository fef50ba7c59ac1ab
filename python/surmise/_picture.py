"""Pictures, which a notebook shows."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from . import _native
from ._errors import Error


@dataclass(frozen=True)
class Picture:
    """An SVG picture. A notebook shows it, and `svg` is its text."""

    svg: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it to a file whose name ends in .svg, whole or not at all."""
        if Path(path).suffix.lower() != ".svg":
            raise Error(f"{path}: a picture is SVG, so its name must end in .svg", "usage")
        _native.write_file(path, self.svg.encode())

    def _repr_svg_(self) -> str:
        return self.svg

"""Where the tests find their models."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MODELS = ROOT / "examples/models"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
# Where tools/reference.sh puts the part of the public data that packages hold.
FETCHED = Path(os.environ.get("SURMISE_TOOLS") or CACHE / "surmise") / "reference"


def public(name: str) -> Path:
    """A file of the public data. Without it a test is skipped, which in CI is a failure."""
    whole = Path(os.environ.get("SURMISE_DATA", ROOT.parent / "shared/data"))
    path = (whole if whole.is_dir() else FETCHED) / name
    if not path.exists():
        (pytest.fail if "CI" in os.environ else pytest.skip)(f"there is no {path}")
    return path

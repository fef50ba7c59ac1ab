"""Where the tests find their models."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MODELS = ROOT / "examples/models"


def public(name: str) -> Path:
    """A file of the public data. Without it a test is skipped, which in CI is a failure."""
    path = Path(os.environ.get("SURMISE_DATA", ROOT.parent / "shared/data")) / name
    if not path.exists():
        (pytest.fail if "CI" in os.environ else pytest.skip)(f"there is no {path}")
    return path

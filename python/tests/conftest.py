"""Each test works in a folder of its own, and one that skips is counted."""

import os

import pytest


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def pytest_runtest_logreport(report):
    """Adds to the list that tools/test.sh counts."""
    if report.skipped and "SURMISE_SKIPS" in os.environ:
        with open(os.environ["SURMISE_SKIPS"], "a") as skips:
            skips.write(f"{report.nodeid}\n")

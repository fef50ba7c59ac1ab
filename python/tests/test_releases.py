"""A program that was written for a release of the package still runs."""

import inspect
import os

import pytest
from manual import PAGES, blocks_in, run_blocks
from places import ROOT

import surmise

# Release 0.1 had no package.
RELEASES = sorted(own for own in (ROOT / "ffi-tests/releases").glob("[0-9]*") if own.name != "0.1")


def ways_to_call(name, thing):
    """The name, and each argument with its position if it has one, and its default."""
    yield name
    if callable(thing) and (not inspect.isclass(thing) or inspect.isfunction(thing.__init__)):
        for place, own in enumerate(inspect.signature(thing).parameters.values()):
            position = f" at {place}" if own.kind < own.VAR_POSITIONAL else ""
            if own.name != "self":
                yield f"{name}({own.name}{position})"
            if own.default is not own.empty:
                yield f"{name}({own.name}={own.default!r})"


def surface():
    """What programs can name."""
    for name in surmise.__all__:
        thing = getattr(surmise, name)
        is_made_by_us = inspect.isclass(thing) and issubclass(thing, surmise.Model | surmise.Result)
        yield from [name] if is_made_by_us else ways_to_call(name, thing)
        own_bases = [own for own in getattr(thing, "__mro__", []) if "surmise" in own.__module__]
        members = {member for base in own_bases for member in vars(base) if member[0] != "_"}
        for member in sorted(members):
            yield from ways_to_call(f"{name}.{member}", getattr(thing, member))


def recorded(path, present):
    """freeze.sh has a new release's file written."""
    if not path.exists() and "SURMISE_RECORD" in os.environ:
        path.write_text(present)
    return path.read_text()


@pytest.mark.parametrize("release", RELEASES, ids=lambda own: own.name)
def test_names_arguments_and_defaults_stay(release):
    now = list(surface())
    then = recorded(release / "python-names.txt", "\n".join(now) + "\n").splitlines()
    assert "Mdp.from_arrays(R at 1)" in then and set(then) - set(now) == set()


@pytest.mark.parametrize("release", RELEASES, ids=lambda own: own.name)
def test_a_releases_examples_print_what_they_did(release, capsys):
    blocks = [block for page in PAGES for block in blocks_in((ROOT / page).read_text())]
    now = "".join(f"```python\n{block}```\n" for block in blocks)
    run_blocks(recorded(release / "python-examples.md", now), capsys)

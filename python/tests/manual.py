"""Running the Python examples of a page."""

import re
import shutil

from places import ROOT

PAGES = ["README.md", "docs/python.md"]


def blocks_in(markdown):
    return re.findall(r"```python\n(.*?)```", markdown, re.DOTALL)


def run_blocks(markdown, capsys):
    """They run one after another, and each must print what its comments say."""
    shutil.copytree(ROOT / "examples", "examples", ignore=shutil.ignore_patterns("target"))
    blocks, names = blocks_in(markdown), {}
    assert blocks
    for block in blocks:
        exec(block, names)  # noqa: S102
        shown = re.findall(r"print\(.*\)(?:  |\n)# (.*)", block)
        assert capsys.readouterr().out.splitlines() == shown, block

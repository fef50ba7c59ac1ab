"""The package's `surmise` command, which reads files and prints JSON."""

import json
import subprocess
import sys


def command(*arguments):
    words = [sys.executable, "-m", "surmise", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(words, capture_output=True, check=False).stdout)


def timeless(result):
    """What must be the same in two runs."""
    return {key: value for key, value in dict(result).items() if key != "seconds"}

"""The `surmise` command."""

import signal
import sys

from . import _native


def main() -> int:
    """Runs the command that this process was given, and gives its exit status."""
    # The command has its own way with Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())

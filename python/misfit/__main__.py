"""The `misfit` command."""

import glob
import signal
import sys

from . import _native


def main() -> int:
    # Python's handler would act only once the command had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    arguments = sys.argv[1:]
    if sys.platform == "win32":  # Its shells do not expand *.csv.
        arguments = [path for word in arguments for path in sorted(glob.glob(word)) or [word]]
    return _native.command(["misfit", *arguments])


if __name__ == "__main__":
    sys.exit(main())

"""The `misfire` on a Python environment's PATH, which becomes the real one."""

import os
import signal
import sys
from pathlib import Path

PREFIX = Path(__file__).resolve().parent.parent
COMMAND = PREFIX / "bin" / "misfire"


def main() -> None:
    # Python ignores these, and the user's program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(COMMAND, [str(COMMAND), *sys.argv[1:]])

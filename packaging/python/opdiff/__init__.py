"""The opdiff command, for the backends that are installed beside it."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def main() -> NoReturn:
    os.environ.setdefault("OPDIFF_PYTHON", sys.executable)
    # Python ignores it, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin" / "opdiff", ["opdiff", *sys.argv[1:]])

"""Makes a crash cheap: a fork of the started worker takes over, with no import to repeat."""

from __future__ import annotations

import importlib
import mmap
import os
import signal
import sys
from typing import Callable

from opdiff_platform import has_one_thread

BETWEEN_REQUESTS, IN_BACKEND, GAVE_WAY = range(3)
# It takes a second to import, so it comes only where a case needs it, and then only once.
SLOW_IMPORT = "ml_dtypes"


class Fork:
    """What a fork's parent can still see of it when it has died."""

    def __init__(self) -> None:
        self.shared = mmap.mmap(-1, 2)
        self.has_parent = False

    def enter_backend(self) -> None:
        self.shared[0] = IN_BACKEND

    def leave_backend(self) -> None:
        self.shared[:] = bytes([BETWEEN_REQUESTS, SLOW_IMPORT in sys.modules])

    def give_way(self) -> None:
        """Returns only if no fresh fork can take over."""
        if self.has_parent:
            self.shared[0] = GAVE_WAY
            os._exit(0)


def _ending(status: int) -> str:
    if os.WIFSIGNALED(status):
        return signal.Signals(os.WTERMSIG(status)).name
    return f"exit status {os.WEXITSTATUS(status)}"


def serve_in_forks(serve: Callable[[Fork], None], report_end: Callable[[str], None]) -> None:
    """`report_end` is told how each fork died, or nothing if it gave way."""
    fork = Fork()
    # A fork has none of its parent's threads, so a backend that started some must not be forked.
    fork.has_parent = has_one_thread()
    while fork.has_parent and (child := os.fork()):
        status = os.waitpid(child, 0)[1]
        state, has_imported = fork.shared[:]
        if state == BETWEEN_REQUESTS:
            # The stream may stand in the middle of a message.
            os._exit(os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status))
        fork.leave_backend()
        report_end("" if state == GAVE_WAY else _ending(status))
        if has_imported:
            importlib.import_module(SLOW_IMPORT)
    serve(fork)

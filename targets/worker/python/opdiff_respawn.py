"""Makes a crash cheap: a fork of the started worker takes over, with no import to repeat."""

from __future__ import annotations

import mmap
import os
import signal
from typing import Callable


def _ending(status: int) -> str:
    if os.WIFSIGNALED(status):
        return signal.Signals(os.WTERMSIG(status)).name
    return f"exit status {os.WEXITSTATUS(status)}"


def serve_in_forks(serve: Callable[[mmap.mmap], None], report_crash: Callable[[str], None]) -> None:
    """`serve` keeps its flag at 1 between reading a request and writing the reply."""
    in_backend = mmap.mmap(-1, 1)
    # A fork has none of its parent's threads, so a backend that started some must not be forked.
    if not os.path.isdir("/proc/self/task") or len(os.listdir("/proc/self/task")) > 1:
        serve(in_backend)
        return
    while child := os.fork():
        status = os.waitpid(child, 0)[1]
        if not in_backend[0]:
            # The stream may stand in the middle of a message.
            os._exit(os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status))
        in_backend[0] = 0
        report_crash(_ending(status))
    serve(in_backend)

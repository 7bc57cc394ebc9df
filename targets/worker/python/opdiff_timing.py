"""The clocks and the memory gauge of a timed worker."""

from __future__ import annotations

import gc
import os
from pathlib import Path
from time import perf_counter
from typing import Any, Callable


def timed(action: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    gc.disable()
    start = perf_counter()
    try:
        return action(*arguments), perf_counter() - start
    finally:
        gc.enable()


def repeat(run: Callable[..., Any], inputs: Any, duration: float, core: int) -> list[float]:
    # Only this thread moves, so a backend's own threads keep every core.
    if core in os.sched_getaffinity(0):
        os.sched_setaffinity(0, {core})
    end = perf_counter() + duration
    seconds = [timed(run, inputs)[1]]
    while perf_counter() < end:
        seconds.append(timed(run, inputs)[1])
    return seconds


def _status_bytes(field: str) -> int:
    return 1024 * int(Path("/proc/self/status").read_bytes().split(field.encode())[1].split()[0])


class MemoryGauge:
    def __init__(self) -> None:
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        self.before = _status_bytes("VmRSS:")

    def peak(self) -> int:
        return _status_bytes("VmHWM:") - self.before

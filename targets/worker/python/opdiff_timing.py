"""The clocks of a timed worker."""

from __future__ import annotations

import gc
from time import perf_counter, process_time
from typing import Any, Callable

from opdiff_platform import move_to_core, seconds_waiting_for_core

# Other programs seldom interrupt a shorter call, and the system calls around it would slow it.
_SHORT_CALL = 1e-4


def timed(action: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    gc.disable()
    start = perf_counter()
    try:
        return action(*arguments), perf_counter() - start
    finally:
        gc.enable()


def _seconds_without_waits(run: Callable[..., Any], inputs: Any) -> float:
    """Times a call, less the time for which other programs had its core.

    A call that is longer than the scheduler's slice is always interrupted on a busy machine, so no
    median could remove those waits. Sleeping, as for a device, still counts.
    """
    start, computed, waited = perf_counter(), process_time(), seconds_waiting_for_core()
    seconds = timed(run, inputs)[1]
    waited = seconds_waiting_for_core() - waited
    computed = process_time() - computed
    # The core may have gone to the backend's own threads, and their work must still count.
    return min(seconds, max(perf_counter() - start - waited, computed))


def repeat(run: Callable[..., Any], inputs: Any, duration: float, core: int) -> list[float]:
    move_to_core(core)
    end = perf_counter() + duration
    seconds = [_seconds_without_waits(run, inputs)]
    while perf_counter() < end:
        is_short = seconds[-1] < _SHORT_CALL
        seconds.append(timed(run, inputs)[1] if is_short else _seconds_without_waits(run, inputs))
    return seconds

"""The clocks of a timed worker."""

from __future__ import annotations

import gc
from time import perf_counter
from typing import Any, Callable

from opdiff_platform import move_to_core


def timed(action: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    gc.disable()
    start = perf_counter()
    try:
        return action(*arguments), perf_counter() - start
    finally:
        gc.enable()


def repeat(run: Callable[..., Any], inputs: Any, duration: float, core: int) -> list[float]:
    move_to_core(core)
    end = perf_counter() + duration
    seconds = [timed(run, inputs)[1]]
    while perf_counter() < end:
        seconds.append(timed(run, inputs)[1])
    return seconds

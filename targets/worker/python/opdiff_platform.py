"""All that the worker asks of Linux and its C library."""

from __future__ import annotations

import contextlib
import ctypes
import faulthandler
import functools
import os
import resource
import struct
from pathlib import Path
from typing import Callable

_WAKEUP_DESCRIPTOR = 98  # as in targets/platform/process.cc
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_PERTURB = -1, -3, -6  # from glibc's malloc.h


def forbid_core_dumps() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def print_stacks_at_crash(library: bytes) -> None:
    """The native stack comes first, and is left out on a board that cannot load the library."""
    faulthandler.enable(all_threads=False)
    with contextlib.suppress(AttributeError, OSError), open(os.memfd_create("stack"), "wb") as file:
        file.write(library)
        file.flush()
        ctypes.CDLL(f"/proc/self/fd/{file.fileno()}").opdiff_print_stack_at_crash()


def fill_new_memory() -> None:
    """Makes malloc fill what it returns with a pattern. Does nothing without glibc."""
    with contextlib.suppress(AttributeError):
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_PERTURB, 0xA5)
        # Backends take an arena of megabytes for each model. Filling it is cheap only if its pages
        # stay in the heap, and do not come anew from the kernel each time.
        mallopt(_M_MMAP_THRESHOLD, 8 << 20)
        mallopt(_M_TRIM_THRESHOLD, 64 << 20)


def wakeup_function() -> Callable[[], object]:
    """What wakes opdiff to read the replies. It does nothing if the eventfd did not get here."""
    with contextlib.suppress(OSError):
        if os.readlink(f"/proc/self/fd/{_WAKEUP_DESCRIPTOR}") == "anon_inode:[eventfd]":
            return functools.partial(os.write, _WAKEUP_DESCRIPTOR, struct.pack("Q", 1))
    return lambda: None


def has_one_thread() -> bool:
    """False also where the system does not tell."""
    return os.path.isdir("/proc/self/task") and len(os.listdir("/proc/self/task")) == 1


def move_to_core(core: int) -> None:
    """Only the calling thread moves, so a backend's own threads keep every core."""
    if core in os.sched_getaffinity(0):
        os.sched_setaffinity(0, {core})


@functools.lru_cache(maxsize=None)
def _scheduler_statistics() -> int:
    try:
        return os.open("/proc/thread-self/schedstat", os.O_RDONLY)
    except OSError:
        return -1


def seconds_waiting_for_core() -> float:
    """How long, in all, the worker's thread was ready to run while its core ran something else.

    It stays 0 where the system does not tell.
    """
    descriptor = _scheduler_statistics()
    return 0.0 if descriptor < 0 else 1e-9 * int(os.pread(descriptor, 80, 0).split()[1])


def _status_bytes(field: str) -> int:
    return 1024 * int(Path("/proc/self/status").read_bytes().split(field.encode())[1].split()[0])


class MemoryGauge:
    """Measures how far the resident memory has risen since the gauge was made."""

    def __init__(self) -> None:
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        self.before = _status_bytes("VmRSS:")

    def peak(self) -> int:
        return _status_bytes("VmHWM:") - self.before

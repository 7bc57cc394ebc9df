"""The worker's clock, on a core that it shares with another program."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

CALL = 0.03  # several of the scheduler's slices


def compute(_):
    end = time.thread_time() + CALL
    while time.thread_time() < end:
        pass


@pytest.fixture
def time_on_busy_core(monkeypatch):
    if not Path("/proc/thread-self/schedstat").exists():
        pytest.skip("this kernel does not count how long a thread waits for its core")
    monkeypatch.syspath_prepend(Path(__file__).parent / "python")
    from opdiff_timing import repeat

    cores = os.sched_getaffinity(0)
    core = min(cores)
    spin = [sys.executable, "-c", "print(flush=True)\nwhile True: pass"]
    with subprocess.Popen(spin, stdout=subprocess.PIPE) as other:
        try:
            os.sched_setaffinity(other.pid, {core})
            other.stdout.readline()
            yield lambda run: min(repeat(run, None, 5 * CALL, core))
        finally:
            other.kill()
            os.sched_setaffinity(0, cores)


def test_another_programs_turns_do_not_count_but_sleep_does(time_on_busy_core):
    assert CALL * 0.99 < time_on_busy_core(compute) < CALL * 1.4
    assert time_on_busy_core(lambda _: time.sleep(CALL)) > CALL * 0.99

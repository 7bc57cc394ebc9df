"""Keeps the program running between calls of `eval`, since its start takes about 10 ms."""

from __future__ import annotations

import atexit
import collections
import contextlib
import json
import os
import subprocess
from typing import Any, Sequence

from . import _program_path
from ._program import Error, crash_error, log_line, started

# glibc then keeps up to 256 MB of freed memory, which the next call need not fault in again.
_ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(256 << 20)}


class _Evaluator:
    """One process, which takes one call at a time. harness/cli/command_line.cc has its side."""

    def __init__(self, program: str) -> None:
        self._stack = contextlib.ExitStack()
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        command, environment = [program, "--serve-python"], {**_ALLOCATOR, **os.environ}
        self.process = self._stack.enter_context(started(command, environment, cwd="/", **streams))

    def close(self) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._stack.close()

    def ask(self, words: Sequence[str]) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        with contextlib.suppress(BrokenPipeError):  # its last words tell why it has ended
            self.process.stdin.write(b"\0".join([*map(os.fsencode, words), b"\0"]))
            self.process.stdin.flush()
        printed = b"\n"
        while not printed.endswith(b"\0"):
            if not (more := os.read(self.process.stdout.fileno(), 1 << 16)):
                log = printed.decode(errors="replace").strip().splitlines()
                raise crash_error(self.process.wait(), log)
            printed += more
        # The JSON comes after the notes, and only its first line starts with an opening brace.
        notes, _, rest = printed[:-1].decode(errors="replace").rpartition("\n{")
        for line in notes.strip().splitlines():
            log_line(line)
        reply: dict[str, Any] = json.loads("{" + rest)
        return reply


# By the caller's process id, so that a forked child starts its own, and by the program's path.
_idle: dict[tuple[int, str], list[_Evaluator]] = collections.defaultdict(list)


def _take(idle: list[_Evaluator], program: str) -> _Evaluator:
    while True:
        try:
            evaluator = idle.pop()  # one step, so no two threads get the same
        except IndexError:
            break
        if evaluator.process.poll() is None:
            return evaluator
        evaluator.close()
    return _Evaluator(program)


@atexit.register
def _close_idle() -> None:
    for (owner, _), idle in list(_idle.items()):
        while owner == os.getpid() and idle:
            idle.pop().close()


def call_eval(options: Sequence[str], model: str) -> dict[str, Any]:
    """The JSON of `opdiff eval`. The paths in its options must be absolute."""
    words = [*options, "--json", os.path.abspath(model)]
    if any("\0" in word for word in words):
        raise Error("a name or a path holds a NUL character")
    program = os.path.abspath(_program_path())
    idle = _idle[os.getpid(), program]
    evaluator = _take(idle, program)
    try:
        reply = evaluator.ask(words)
    except BaseException:  # after Ctrl-C it would go on computing
        evaluator.close()
        raise
    idle.append(evaluator)
    if "error" in reply:
        raise Error(reply["error"])
    return reply

"""Runs the opdiff program, and stops it when the caller is interrupted or dies."""

from __future__ import annotations

import contextlib
import fcntl
import json
import logging
import os
import select
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any, Iterator, NamedTuple, Sequence

from . import _program_path

if TYPE_CHECKING:
    from ._in_process import BackendServer

# An interrupted campaign gets this long to write its findings so far.
_SECONDS_TO_STOP = 3
_LOG = logging.getLogger("opdiff")


class Error(Exception):
    """The input was bad, or a target could not start. The command exits with 2 on these."""

    __module__ = "opdiff"


class Reply(NamedTuple):
    succeeded: bool  # the exit status was 0
    json: dict[str, Any]
    text: str


def flags(**options: object) -> list[str]:
    """The flags of these names. None and False are left out, and a list repeats its flag."""
    words = []
    for key, value in options.items():
        flag = "--" + key.replace("_", "-")
        if value is True:
            words.append(flag)
        elif isinstance(value, (list, tuple, set, frozenset)):
            words += [f"{flag}={each}" for each in value]
        elif value is not None and value is not False:
            words.append(f"{flag}={os.fspath(value) if isinstance(value, os.PathLike) else value}")
    return words


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder, whose name is left out of the errors that arise meanwhile."""
    with tempfile.TemporaryDirectory(prefix="opdiff-") as folder:
        try:
            yield Path(folder)
        except Error as error:
            error.args = (str(error).replace(f"{folder}/", ""),)
            raise


@contextlib.contextmanager
def started(
    command: list[str], environment: dict[str, str], **options: Any
) -> Iterator[subprocess.Popen[bytes]]:
    """The process lives no longer than the block or the caller. The options are Popen's."""
    with contextlib.ExitStack() as stack:
        lifeline, our_end = os.pipe()
        stack.callback(os.close, lifeline)
        stack.callback(os.close, our_end)
        try:
            # In a session of its own, it gets one SIGINT from us, and no second from the terminal.
            process = subprocess.Popen(
                command, env=environment, pass_fds=[lifeline], start_new_session=True, **options
            )
        except OSError as error:
            raise Error(f"cannot start {command[0]}: {error.strerror}") from error
        stack.enter_context(process)
        stack.callback(process.kill)
        try:
            # When our end closes, even by kill -9, the kernel kills the program.
            fcntl.fcntl(lifeline, fcntl.F_SETOWN, process.pid)
            fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
            yield process
        except BaseException:
            process.send_signal(signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_TO_STOP)
            raise


def _lines(stream: int, server: BackendServer | None) -> Iterator[str]:
    """Reads the stream to its end, and meanwhile answers the calls to the server's backend."""
    rest = b""
    while True:
        watched = select.poll()
        for descriptor in [stream, *(server.descriptors() if server else [])]:
            watched.register(descriptor, select.POLLIN)
        for descriptor, _ in watched.poll():
            if server and descriptor != stream:
                server.answer(descriptor)
                continue
            if not (more := os.read(stream, 1 << 16)):
                return
            *lines, rest = (rest + more).split(b"\n")
            yield from (line.decode(errors="replace") for line in lines)


def log_line(line: str) -> None:
    is_note = line.startswith(("Note: ", "Installing "))
    _LOG.log(logging.WARNING if is_note else logging.INFO, "%s", line)


def crash_error(status: int, log: list[str]) -> Error:
    ending = signal.Signals(-status).name if status < 0 else f"exit status {status}"
    return Error("\n".join([f"opdiff ended with {ending}", *log[-5:]]))


def call(
    words: Sequence[str], operands: Sequence[str] = (), server: BackendServer | None = None
) -> Reply:
    """Runs one command. `words` are its name and its flags."""
    environment = {"OPDIFF_PYTHON": sys.executable, **os.environ}
    if server:
        environment.update(server.environment)
    with scratch_folder() as folder, open(folder / "json", "w+b") as output:
        command = [_program_path(), *words, "--json", f"--text={folder}/text"]
        log = []
        with started(
            [*command, "--", *operands] if operands else command,
            environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
        ) as process:
            assert process.stderr
            for line in _lines(process.stderr.fileno(), server):
                log_line(line)
                log.append(line)
            status = process.wait()
        printed = (folder / "json").read_bytes()
        if status in (0, 1) and printed:
            text = (folder / "text").read_text("utf-8", "replace")
            return Reply(status == 0, json.loads(printed), text.rstrip())
    if status == 2 and printed:
        raise Error(json.loads(printed)["error"])
    raise crash_error(status, log)

"""Serves a backend that lives in this process. A worker sends its calls here through _relay.py."""

from __future__ import annotations

import contextlib
import fcntl
import os
import re
import select
import signal
import socket
import sys
import threading
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Iterator, Protocol

from ._files import to_array
from ._program import Error, scratch_folder


class Backend(Protocol):
    """ONNX's standard interface: `prepare` takes a ModelProto, and returns an object with `run`."""

    @property
    def prepare(self) -> Any: ...


class _TimedOut(BaseException):
    """Leaves a backend whose worker has been killed. A backend would catch an Exception."""


def module_name(backend: Backend) -> str:
    """The name in findings and baselines. A module's is the one that imports it in a reproducer."""
    if isinstance(backend, type(sys)):
        name = backend.__name__
    else:
        name = f"<{backend.__name__ if isinstance(backend, type) else type(backend).__name__}>"
    return re.sub(r"[^\w.<>-]", "_", name)


def _portable(results: Any) -> Any:
    """The results with NumPy arrays in place of tensors, since the worker lacks their classes."""
    if isinstance(results, dict):
        return {name: _portable(value) for name, value in results.items()}
    if isinstance(results, (list, tuple, Iterator)):
        return [_portable(value) for value in results]
    if results is None:
        return None
    array = to_array(results)
    return array.astype(str) if array.dtype == object else array


@contextlib.contextmanager
def _until_closed(descriptor: int) -> Iterator[None]:
    """Raises _TimedOut in the block if the other end closes. Only the main thread takes signals."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    is_running = True

    def leave_if_closed(*_: object) -> None:
        watched = select.poll()
        watched.register(descriptor, select.POLLHUP)
        if is_running and watched.poll(0):
            raise _TimedOut

    before = signal.signal(signal.SIGIO, leave_if_closed)
    try:
        fcntl.fcntl(descriptor, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(descriptor, fcntl.F_SETFL, os.O_ASYNC)
        leave_if_closed()
        yield
    finally:
        is_running = False
        fcntl.fcntl(descriptor, fcntl.F_SETFL, 0)
        signal.signal(signal.SIGIO, signal.SIG_DFL if before is None else before)


class BackendServer:
    """Calls the backend on the thread that calls `answer`. Each connection holds one model."""

    def __init__(self, backend: Backend, listener: socket.socket) -> None:
        try:
            from onnx import load_from_string
        except ImportError as error:
            raise Error(
                "a backend's prepare takes a ModelProto, so onnx must be installed"
            ) from error
        self._parse = load_from_string
        self._backend, self._listener = backend, listener
        self._connections: dict[int, Connection[Any, Any]] = {}
        self._sessions: dict[int, Any] = {}
        self.environment = {
            "OPDIFF_PYTHON": sys.executable,
            "OPDIFF_RELAY": str(Path(__file__).with_name("_relay.py")),
            "OPDIFF_RELAY_SOCKET": listener.getsockname(),
            "OPDIFF_RELAYED_MODULE": module_name(backend),
            "OPDIFF_RELAYED_VERSION": str(getattr(backend, "__version__", "") or "(no version)"),
        }

    def descriptors(self) -> list[int]:
        # Connections come first, so that a model is unloaded before the next is loaded.
        return [*self._connections, self._listener.fileno()]

    def answer(self, descriptor: int) -> None:
        if descriptor == self._listener.fileno():
            connection: Connection[Any, Any] = Connection(self._listener.accept()[0].detach())
            self._connections[connection.fileno()] = connection
            os.set_blocking(connection.fileno(), True)  # whatever socket's default timeout is
            return
        try:
            connection = self._connections[descriptor]
            request = connection.recv()
            with _until_closed(descriptor):
                reply = self._reply(descriptor, request)
            connection.send(reply)
        except (EOFError, OSError, _TimedOut):
            self._close(descriptor)

    def close(self) -> None:
        for descriptor in list(self._connections):
            self._close(descriptor)

    def _close(self, descriptor: int) -> None:
        self._sessions.pop(descriptor, None)
        self._connections.pop(descriptor).close()

    def _reply(self, descriptor: int, request: Any) -> tuple[Any, Any]:
        """A failure or the results, as _relay.py reads them."""
        try:
            if descriptor in self._sessions:
                return None, _portable(self._sessions[descriptor].run(request))
            self._sessions[descriptor] = self._backend.prepare(self._parse(request))
            return None, None
        except Exception as error:
            is_import_error = any(isinstance(e, ImportError) for e in (error, error.__cause__))
            return (type(error).__name__, is_import_error, str(error)), None


@contextlib.contextmanager
def serving(backend: Backend) -> Iterator[BackendServer]:
    with contextlib.ExitStack() as stack:
        # Only this user can enter the folder. A socket's path must be short, and $TMPDIR may be
        # long, so the path leads through a descriptor.
        folder = os.open(stack.enter_context(scratch_folder()), os.O_RDONLY)
        stack.callback(os.close, folder)
        listener = stack.enter_context(socket.socket(socket.AF_UNIX))
        listener.bind(f"/proc/{os.getpid()}/fd/{folder}/socket")
        listener.listen()
        yield stack.enter_context(contextlib.closing(BackendServer(backend, listener)))

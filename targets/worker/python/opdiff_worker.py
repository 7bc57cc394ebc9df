"""Answers opdiff's requests with one adaptor. It decides nothing."""

from __future__ import annotations

import gc
import struct
import traceback
from typing import Any, BinaryIO, Iterator

import numpy as np

import opdiff_wire as wire
from opdiff_arrays import RawBits, dtype_of, number_of
from opdiff_platform import (
    MemoryGauge,
    fill_new_memory,
    forbid_core_dumps,
    print_stacks_at_crash,
    wakeup_function,
)
from opdiff_respawn import Fork, serve_in_forks
from opdiff_timing import repeat, timed

_UNLOAD = wire.Request(wire.UNLOAD, "", b"", [])
# Twice as much fits in the socket while opdiff sleeps. The kernel charges extra for each reply.
_MOST_UNREAD_BYTES, _REPLY_OVERHEAD = 100_000, 800


def _to_arrays(tensors: list[wire.Array]) -> dict[str, np.ndarray]:
    return {
        name: np.ndarray(shape, dtype_of(number), data).copy()
        for name, number, shape, data in tensors
    }


def _from_array(value: object) -> wire.Array:
    array = np.asarray(value)
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder())
    return wire.Array("", number_of(array), array.shape, array.tobytes())


def _kind_of_non_tensor(output: object) -> str:
    """Empty for what the protocol can carry."""
    if output is None:
        return "None"
    if isinstance(output, dict):
        return "a map"
    if isinstance(output, list) and all(isinstance(x, (dict, np.ndarray)) for x in output):
        return "a sequence"
    array = np.asarray(output)
    if array.dtype.kind in "OSU":
        return "a tensor of strings or other objects"
    try:
        number_of(array)
    except TypeError:
        return f"an array of {array.dtype}"
    return ""


def _is_from_backend(error: BaseException) -> bool:
    """Whether it arose within an adaptor's call_backend, and is about the model."""
    codes = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
    is_call = [(code.co_filename, code.co_name) == ("adaptor", "call_backend") for code in codes]
    # At the call itself, a TypeError means that the bindings do not take our arguments.
    if not any(is_call) or (is_call[-1] and isinstance(error, TypeError)):
        return False
    # A module that is missing, or was built for another NumPy, is a fault of the environment.
    return not isinstance(error, ImportError) and not isinstance(error.__cause__, ImportError)


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def _failure(error: Exception) -> tuple[int, str]:
    # Adaptors stand alone in a finding's script, so they share names and not code.
    if type(error).__name__ == "FallbackError":
        return wire.FALLBACK, str(error)
    if _is_from_backend(error):
        return wire.REFUSED, _describe(error)
    if isinstance(error, NotImplementedError):
        return wire.LIMITED, str(error)
    cause = f" ({_describe(error.__cause__)})" if error.__cause__ else ""
    return wire.LIMITED, f"opdiff's adaptor or its environment failed: {_describe(error)}{cause}"


def _load_and_runs(case: wire.Request) -> Iterator[wire.Request]:
    kind, start = wire.LOAD, 0
    for count in map(int, case.text.split()):
        yield wire.Request(kind, "", case.model, case.tensors[start : start + count])
        kind, start = wire.RUN, start + count


class _Backend:
    def __init__(self, adaptor: dict[str, Any], options: dict[str, str]) -> None:
        self.adaptor, self.options = adaptor, options
        self.run: Any = None
        self.names: list[str] = []

    def answer(self, request: wire.Request) -> list[Any]:
        if request.kind == wire.RUN:
            outputs = list(self.run(_to_arrays(request.tensors)))
            for name, output in zip(self.names, outputs):
                if kind := _kind_of_non_tensor(output):
                    raise NotImplementedError(
                        f"the model ran, but its output '{name}' is {kind}, "
                        "which opdiff's worker cannot pass on"
                    )
            return outputs
        self.run = None
        if request.kind == wire.LOAD:
            self.names = [tensor.name for tensor in request.tensors]
            self.run = self.adaptor["load"](request.model, self.names, self.options)
        return [self.run.placement] if hasattr(self.run, "placement") else []


class _TimedBackend(_Backend):
    def answer(self, request: wire.Request) -> list[Any]:
        if request.kind == wire.LOAD:
            self.gauge = MemoryGauge()
            placement, seconds = timed(super().answer, request)
            return [*placement, [seconds]]
        if request.kind == wire.RUN:
            self.inputs = _to_arrays(request.tensors)
            return [[timed(self.run, self.inputs)[1]]]
        if request.kind == wire.MEMORY:
            return [[self.gauge.peak()]]
        duration, core = request.text.split()
        return [repeat(self.run, self.inputs, float(duration), int(core))]


def serve(setup: dict[str, Any], requests: BinaryIO, replies: BinaryIO) -> None:
    write_wakeup = wakeup_function()
    unread = 0

    def wake_opdiff() -> None:
        nonlocal unread
        unread = 0
        write_wakeup()

    def reply(message: bytes) -> None:
        nonlocal unread
        unread += len(message) + _REPLY_OVERHEAD
        if unread > _MOST_UNREAD_BYTES:
            wake_opdiff()
        replies.write(message)
        replies.flush()

    def next_request() -> wire.Request | None:
        header = requests.read(4)
        return wire.decode(requests.read(struct.unpack("<I", header)[0])) if header else None

    def report_end(ending: str) -> None:
        reply(wire.encode(wire.CRASHED if ending else wire.DONE, ending))
        wake_opdiff()

    wake_opdiff()
    # Crashes are expected, and must not litter the user's folder.
    forbid_core_dumps()
    # Before the import, so that a backend's own signal handlers come first.
    print_stacks_at_crash(bytes.fromhex(setup["crash_stack"]))
    adaptor: dict[str, Any] = {"__name__": "adaptor"}
    try:
        exec(compile(setup["adaptor"], "adaptor", "exec"), adaptor)
        RawBits.is_enough = adaptor.get("PASSES_RAW_BITS", False)
        version = adaptor["start"](setup["options"])
        # Every fork then inherits what the backend sets up at its first load.
        if "warm_up" in adaptor and not setup["timed"]:
            adaptor["warm_up"](setup["options"])
        reply(wire.encode(wire.READY, version))
    except Exception as error:
        reply(wire.encode(wire.REFUSED, _describe(error)))
        return
    gc.freeze()  # or each collection would walk all that was imported

    def answer_requests(fork: Fork) -> None:
        backend = (_TimedBackend if setup["timed"] else _Backend)(adaptor, setup["options"])

        def answer(request: wire.Request) -> int:
            """Returns the kind of its reply."""
            fork.enter_backend()
            try:
                kind, outputs = wire.DONE, list(map(_from_array, backend.answer(request)))
                message = wire.encode(kind, tensors=outputs) if outputs else wire.PLAIN_DONE
            except Exception as error:
                kind, text = _failure(error)
                message = wire.encode(kind, text)
            fork.leave_backend()
            reply(message)
            return kind

        def answer_cases(cases: list[wire.Request | None]) -> None:
            for case in filter(None, cases):
                for stage in _load_and_runs(case):
                    if (kind := answer(stage)) != wire.DONE:
                        break
                if kind in (wire.DONE, wire.LIMITED):
                    answer(_UNLOAD)
            wake_opdiff()

        while request := next_request():
            if request.kind == wire.RENEW:
                fork.give_way()
                reply(wire.encode(wire.REFUSED))
            elif request.kind == wire.CASE:
                answer_cases([request])
            elif request.kind == wire.BATCH:
                answer_cases([next_request() for _ in range(int(request.text))])
            else:
                answer(request)

    # A fork's first touch of each page would count as the backend's time.
    if setup["timed"]:
        answer_requests(Fork())
        return
    # Otherwise an output that the backend never writes would mostly read as zeros, and could pass.
    fill_new_memory()
    serve_in_forks(answer_requests, report_end)

"""Answers opdiff's requests with one adaptor. It decides nothing."""

from __future__ import annotations

import contextlib
import ctypes
import mmap
import resource
import struct
from typing import Any, BinaryIO

import numpy as np

import opdiff_wire as wire
from opdiff_arrays import dtype_of, number_of
from opdiff_respawn import serve_in_forks


def _to_array(tensor: wire.Array) -> np.ndarray:
    return np.frombuffer(tensor.data, dtype_of(tensor.type)).reshape(tensor.shape).copy()


def _from_array(value: object) -> wire.Array:
    array = np.asarray(value)
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder())
    return wire.Array("", number_of(array), array.shape, array.tobytes())


def _failure(error: Exception) -> bytes:
    # Adaptors stand alone in a finding's script, so they share a name and not a class.
    if type(error).__name__ == "FallbackError":
        return wire.encode(wire.FALLBACK, str(error))
    return wire.encode(wire.REFUSED, f"{type(error).__name__}: {error}")


def serve(source: str, options: dict[str, str], requests: BinaryIO, replies: BinaryIO) -> None:
    def reply(message: bytes) -> None:
        replies.write(message)
        replies.flush()

    # Crashes are expected, and must not litter the user's folder.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Fill new memory with a pattern (glibc's M_PERTURB), or an output that is never written would
    # mostly read as zeros, and pass.
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).mallopt(-6, 0xA5)
    adaptor: dict[str, Any] = {"__name__": "adaptor"}
    try:
        exec(compile(source, "adaptor", "exec"), adaptor)
        reply(wire.encode(wire.READY, adaptor["start"](options)))
    except Exception as error:
        reply(_failure(error))
        return

    def answer_requests(in_backend: mmap.mmap) -> None:
        run: Any = None
        while header := requests.read(4):
            request = wire.decode(requests.read(struct.unpack("<I", header)[0]))
            in_backend[0] = 1
            try:
                outputs = []
                if request.kind == wire.LOAD:
                    names = [tensor.name for tensor in request.tensors]
                    run = adaptor["load"](request.model, names, options)
                    if hasattr(run, "placement"):
                        outputs = [_from_array(run.placement)]
                elif request.kind == wire.UNLOAD:
                    run = None
                else:
                    inputs = {tensor.name: _to_array(tensor) for tensor in request.tensors}
                    outputs = [_from_array(output) for output in run(inputs)]
                answer = wire.encode(wire.DONE, tensors=outputs)
            except Exception as error:
                answer = _failure(error)
            in_backend[0] = 0
            reply(answer)

    serve_in_forks(answer_requests, lambda ending: reply(wire.encode(wire.CRASHED, ending)))

"""Answers opdiff's requests with one adaptor. It decides nothing."""

from __future__ import annotations

import resource
import struct
from typing import Any, BinaryIO

import numpy as np

import opdiff_wire as wire
from opdiff_arrays import dtype_of, number_of


def _to_array(tensor: wire.Array) -> np.ndarray:
    return np.frombuffer(tensor.data, dtype_of(tensor.type)).reshape(tensor.shape).copy()


def _from_array(value: object) -> wire.Array:
    array = np.asarray(value)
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
    adaptor: dict[str, Any] = {"__name__": "adaptor"}
    try:
        exec(compile(source, "adaptor", "exec"), adaptor)
        reply(wire.encode(wire.READY, adaptor["start"](options)))
    except Exception as error:
        reply(_failure(error))
        return
    run: Any = None
    while header := requests.read(4):
        request = wire.decode(requests.read(struct.unpack("<I", header)[0]))
        try:
            outputs = []
            if request.kind == wire.LOAD:
                run = adaptor["load"](request.model, [t.name for t in request.tensors], options)
            else:
                inputs = {tensor.name: _to_array(tensor) for tensor in request.tensors}
                outputs = [_from_array(output) for output in run(inputs)]
            answer = wire.encode(wire.DONE, tensors=outputs)
        except Exception as error:
            answer = _failure(error)
        reply(answer)

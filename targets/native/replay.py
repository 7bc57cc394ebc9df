from __future__ import annotations

import json
import struct
import subprocess
from pathlib import Path
from typing import Any, Callable

import numpy as np

import opdiff_wire as wire
from opdiff_arrays import dtype_of, number_of

FOLDER = Path(__file__).parent


class Worker:
    """The native program in replay.json, which calls the backend."""

    def __init__(self) -> None:
        command = json.loads((FOLDER / "replay.json").read_bytes())["command"]
        self.process: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.version = self.ask(b"").text

    def ask(self, request: bytes) -> wire.Request:
        self.process.stdin.write(request)
        self.process.stdin.flush()
        if len(length := self.process.stdout.read(4)) < 4:
            raise RuntimeError(f"the worker ended with status {self.process.wait()}")
        reply = wire.decode(self.process.stdout.read(struct.unpack("<I", length)[0]))
        if reply.kind in (wire.REFUSED, wire.FALLBACK, wire.LIMITED):
            raise RuntimeError(reply.text)
        return reply

    def __call__(self, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        arrays = [wire.Array("", number_of(x), x.shape, x.tobytes()) for x in inputs.values()]
        outputs = self.ask(wire.encode(wire.RUN, tensors=arrays)).tensors
        return [np.frombuffer(y.data, dtype_of(y.type)).reshape(y.shape) for y in outputs]


def start(options: dict[str, str]) -> str:
    return Worker().version


def load(model: bytes, outputs: list[str], options: dict[str, str]) -> Callable[..., Any]:
    worker = Worker()
    worker.ask((FOLDER / "load.bin").read_bytes())
    return worker

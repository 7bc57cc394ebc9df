from __future__ import annotations

from typing import Any, Callable

import numpy as np
import tflite_micro


def call_backend(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Only an exception from within this call is the backend's own."""
    return function(*arguments, **keywords)


def start(options: dict[str, str]) -> str:
    if not options.get("arena", "1").isdigit():
        raise ValueError(f"arena must be a number of bytes, but is {options['arena']}")
    return str(tflite_micro.__version__)


def load(model: bytes, outputs: list[str], options: dict[str, str]) -> Callable[..., Any]:
    arena = int(options.get("arena", 2_000_000 + 10 * len(model)))
    interpreter = call_backend(tflite_micro.runtime.Interpreter.from_bytes, model, arena_size=arena)

    def run(inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        for k, array in enumerate(inputs.values()):
            try:
                interpreter.set_input(array, k)
            except ValueError as error:
                raise NotImplementedError(
                    "TFLM's Python bindings take an input only in the file's own shape and type"
                ) from error
        call_backend(interpreter.invoke)
        return [interpreter.get_output(k) for k in range(len(outputs))]

    return run

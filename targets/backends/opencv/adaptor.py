from __future__ import annotations

from typing import Any, Callable

import cv2
import numpy as np


def call_backend(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Only an exception from within this call is the backend's own."""
    return function(*arguments, **keywords)


def start(options: dict[str, str]) -> str:
    cv2.setNumThreads(int(options.get("threads", 1)))
    return str(cv2.__version__)


def load(model: bytes, outputs: list[str], options: dict[str, str]) -> Callable[..., Any]:
    net = call_backend(cv2.dnn.readNetFromONNX, np.frombuffer(model, np.uint8))

    def run(inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        for name, array in inputs.items():
            if array.dtype.type.__module__ != "numpy":
                # They would cast it to float32 in silence, and the module never see it.
                raise NotImplementedError(f"OpenCV's Python bindings cannot pass {array.dtype}")
            try:
                # Otherwise the last of three axes is taken for colour channels.
                call_backend(net.setInput, cv2.Mat(array, wrap_channels=False), name)
            except cv2.error as error:
                if "Overload resolution failed" not in str(error):
                    raise
                raise NotImplementedError(
                    f"OpenCV's Python bindings cannot pass {array.dtype} of rank {array.ndim}"
                ) from error
        results = list(call_backend(net.forward, outputs))
        if any(result is None for result in results):
            raise NotImplementedError(
                "OpenCV's Python bindings give None for an empty result, so its shape is not known"
            )
        return results

    return run

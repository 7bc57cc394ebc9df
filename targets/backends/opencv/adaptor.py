from __future__ import annotations

from typing import Any, Callable

import cv2
import numpy as np


def start(options: dict[str, str]) -> str:
    cv2.setNumThreads(1)
    return str(cv2.__version__)


def load(model: bytes, outputs: list[str], options: dict[str, str]) -> Callable[..., Any]:
    net = cv2.dnn.readNetFromONNX(np.frombuffer(model, np.uint8))

    def run(inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        for name, array in inputs.items():
            if array.dtype.type.__module__ != "numpy":
                # They would cast it to float32 in silence, and the module never see it.
                raise TypeError(f"OpenCV's Python bindings cannot pass {array.dtype}")
            # Otherwise the last of three axes is taken for colour channels.
            net.setInput(cv2.Mat(array, wrap_channels=False), name)
        results = net.forward(outputs)
        # The bindings turn an empty result into None, which leaves no shape to judge.
        return [] if any(result is None for result in results) else list(results)

    return run

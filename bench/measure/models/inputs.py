"""Inputs for models that come without any."""

from pathlib import Path

import numpy as np
import onnxruntime

Inputs = dict[str, np.ndarray]

SYMBOLIC_LENGTH = 64


def photograph(name: str, height: int, width: int) -> np.ndarray:
    """One of scikit-image's photographs, as a batch of one with channels first, from 0 to 1."""
    from skimage import data, transform

    pixels = transform.resize(getattr(data, name)(), (height, width))
    return np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], np.float32)


def seeded_inputs(model: Path) -> Inputs:
    """A photograph for each input that is shaped like one, and noise for the others."""
    onnxruntime.set_default_logger_severity(3)
    random = np.random.default_rng(0)
    inputs = {}
    for port in onnxruntime.InferenceSession(model).get_inputs():
        shape = [
            length if isinstance(length, int) else SYMBOLIC_LENGTH if axis else 1
            for axis, length in enumerate(port.shape)
        ]
        if len(shape) == 4 and shape[:2] == [1, 3]:
            inputs[port.name] = photograph("astronaut", *shape[2:]) * 2 - 1
        else:
            inputs[port.name] = random.uniform(-1, 1, shape).astype(np.float32)
    return inputs

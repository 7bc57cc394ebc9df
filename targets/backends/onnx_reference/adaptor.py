from __future__ import annotations

from typing import Any, Callable

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

# Earlier releases have their own stand-ins for the types that NumPy lacks.
TAKES_ML_DTYPES = tuple(map(int, onnx.__version__.split(".")[:2])) >= (1, 19)


def call_backend(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Only an exception from within this call is the backend's own."""
    return function(*arguments, **keywords)


def start(options: dict[str, str]) -> str:
    return str(onnx.__version__)


def load(model: bytes, outputs: list[str], options: dict[str, str]) -> Callable[..., Any]:
    evaluator = call_backend(ReferenceEvaluator, onnx.load_from_string(model))

    def run(inputs: dict[str, np.ndarray]) -> Any:
        for array in inputs.values():
            if array.dtype.type.__module__ != "numpy" and not TAKES_ML_DTYPES:
                raise NotImplementedError(f"the adaptor passes {array.dtype} only from onnx 1.19")
        return call_backend(evaluator.run, outputs, inputs)

    return run

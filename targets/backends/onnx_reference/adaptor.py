from __future__ import annotations

from typing import Any, Callable

import onnx
from onnx.reference import ReferenceEvaluator


def start(options: dict[str, str]) -> str:
    return str(onnx.__version__)


def load(model: bytes, outputs: list[str], options: dict[str, str]) -> Callable[..., Any]:
    evaluator = ReferenceEvaluator(onnx.load_from_string(model))
    return lambda inputs: evaluator.run(outputs, inputs)

from __future__ import annotations

import importlib
from typing import Any, Callable

import numpy as np
import onnx


def start(options: dict[str, str]) -> str:
    module = importlib.import_module(options["module"])
    if not hasattr(module, "prepare"):
        raise AttributeError(f"module {module.__name__} has no function prepare(model)")
    return str(getattr(module, "__version__", "(no version)"))


def load(model: bytes, outputs: list[str], options: dict[str, str]) -> Callable[..., Any]:
    device = [options["device"]] if "device" in options else []
    module = importlib.import_module(options["module"])
    prepared = module.prepare(onnx.load_from_string(model), *device)

    def run(inputs: dict[str, np.ndarray]) -> Any:
        results = prepared.run(list(inputs.values()))
        if results is None:
            raise TypeError("run() must return a list of arrays, but returned None")
        if isinstance(results, np.ndarray):
            return [results]
        return [results[name] for name in outputs] if isinstance(results, dict) else results

    return run

from __future__ import annotations

import os
from typing import Any, Callable

import numpy as np
import onnx
import tvm
from tvm import relax
from tvm.relax.frontend.onnx import from_onnx


def call_backend(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Only an exception from within this call is the backend's own."""
    return function(*arguments, **keywords)


def start(options: dict[str, str]) -> str:
    os.environ["TVM_NUM_THREADS"] = options.get("threads", "1")
    return str(tvm.__version__)


def to_array(value: Any) -> np.ndarray:
    if hasattr(value, "numpy"):
        return np.asarray(value.numpy())
    # TVM keeps a shape, or one length of it, as integers and not as a tensor.
    if isinstance(value, int) or type(value).__name__ in ("Shape", "ShapeTuple"):
        return np.array(value, np.int64)
    raise NotImplementedError(f"the adaptor cannot read TVM's {type(value).__name__}")


def load(model: bytes, outputs: list[str], options: dict[str, str]) -> Callable[..., Any]:
    proto = onnx.load_from_string(model)
    stored = {tensor.name for tensor in proto.graph.initializer}
    names = [port.name for port in proto.graph.input if port.name not in stored]
    module = call_backend(from_onnx, proto)
    # Without this pass, BatchNormalization would be compiled as in training.
    module = call_backend(relax.transform.DecomposeOpsForInference(), module)
    compiled = call_backend(tvm.compile, module, target="llvm")
    main = call_backend(relax.VirtualMachine, compiled, tvm.cpu())["main"]

    def run(inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        if set(inputs) != set(names):
            raise NotImplementedError("the adaptor cannot override an initializer in TVM")
        results = call_backend(main, *(tvm.runtime.tensor(inputs[name]) for name in names))
        return [to_array(each) for each in ([results] if len(outputs) == 1 else results)]

    return run

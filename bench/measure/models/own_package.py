"""Runs a model with a backend's own package, and nothing of opdiff's.

Usage: python own_package.py BACKEND MODEL INPUTS.npz OUTPUTS.npz
The arrays of INPUTS.npz are in the order of the model's inputs, and have their names.
"""

import importlib
import os
import sys
from collections.abc import Callable
from functools import partial

import numpy as np

Inputs = dict[str, np.ndarray]


def on_onnxruntime(model: str, inputs: Inputs, *, optimises: bool = True) -> list[np.ndarray]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    runtime = importlib.import_module("onnxruntime")
    settings = runtime.SessionOptions()
    if not optimises:
        settings.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return list(runtime.InferenceSession(model, settings).run(None, inputs))


def on_openvino(model: str, inputs: Inputs) -> list[np.ndarray]:
    core = importlib.import_module("openvino").Core()
    compiled = core.compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return list(compiled(inputs).to_tuple())


def on_opencv(model: str, inputs: Inputs) -> list[np.ndarray]:
    network = importlib.import_module("cv2").dnn.readNetFromONNX(model)
    for name, value in inputs.items():
        network.setInput(value, name)
    return [network.forward()]


def on_litert(model: str, inputs: Inputs, *, kernels: str = "AUTO") -> list[np.ndarray]:
    litert = importlib.import_module("ai_edge_litert.interpreter")
    resolver = litert.OpResolverType[kernels]
    interpreter = litert.Interpreter(model, experimental_op_resolver_type=resolver)
    interpreter.allocate_tensors()
    for port, value in zip(interpreter.get_input_details(), inputs.values(), strict=True):
        interpreter.set_tensor(port["index"], value)
    interpreter.invoke()
    return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]


def on_planted(model: str, inputs: Inputs) -> list[np.ndarray]:
    proto = importlib.import_module("onnx").load(model)
    return list(importlib.import_module("planted").prepare(proto).run(list(inputs.values())))


BACKENDS: dict[str, Callable[[str, Inputs], list[np.ndarray]]] = {
    "onnxruntime": on_onnxruntime,
    "onnxruntime-unoptimised": partial(on_onnxruntime, optimises=False),
    "openvino": on_openvino,
    "opencv": on_opencv,
    "litert": on_litert,
    "litert-reference": partial(on_litert, kernels="BUILTIN_REF"),
    "onnx-backend": on_planted,
}

if __name__ == "__main__":
    backend, model_file, inputs_file, outputs_file = sys.argv[1:]
    np.savez(outputs_file, *BACKENDS[backend](model_file, dict(np.load(inputs_file))))

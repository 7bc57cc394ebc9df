from __future__ import annotations

import sys
import tempfile
from typing import Any, Callable

import numpy as np

# Importing the converter sends telemetry, and the runtime does not need it.
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
import openvino as ov

CORE = ov.Core()
# OpenVINO's names for the types that NumPy lacks, with ONNX's numbers.
PACKED = {"bf16": 16, "f8e4m3": 17, "f8e5m2": 19, "u4": 21, "i4": 22, "f4e2m1": 23, "f8e8m0": 24}


def start(options: dict[str, str]) -> str:
    if "device" in options:
        CORE.get_property(options["device"], "SUPPORTED_PROPERTIES")
    return str(ov.__version__).split("-")[0]


def to_tensor(array: np.ndarray, port: Any) -> Any:
    if array.dtype.type.__module__ == "numpy":
        return ov.Tensor(array)
    from opdiff_arrays import pack

    tensor = ov.Tensor(port.element_type, ov.Shape(array.shape))
    tensor.data.flat[:] = np.frombuffer(pack(array), tensor.data.dtype)
    return tensor


def to_array(tensor: Any) -> np.ndarray:
    number = PACKED.get(tensor.element_type.get_type_name())
    if number is None:
        return np.array(tensor.data)
    from opdiff_arrays import unpack

    return unpack(tensor.data.tobytes(), number, list(tensor.shape))


def read(model: bytes) -> Any:
    if model[4:8] != b"TFL3":
        return CORE.read_model(model)
    # Its TFLite reader takes only files.
    with tempfile.NamedTemporaryFile(suffix=".tflite") as file:
        file.write(model)
        file.flush()
        return CORE.read_model(file.name)


def load(model: bytes, outputs: list[str], options: dict[str, str]) -> Callable[..., Any]:
    device = options.get("device", "CPU")
    config: dict[str, Any] = {"INFERENCE_NUM_THREADS": 1} if device == "CPU" else {}
    if device == "CPU":
        config["ENABLE_CPU_PINNING"] = False  # or every worker would take the same core
    if options.get("precision") in ("f32", "f16", "bf16"):
        config["INFERENCE_PRECISION_HINT"] = options["precision"]
    network = read(model)
    # Compiling may rename ports, but keeps their order.
    places = {name: k for k, port in enumerate(network.inputs) for name in port.get_names()}
    compiled = CORE.compile_model(network, device, config)
    request = compiled.create_infer_request()

    def run(inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        for name, k in places.items():
            if name in inputs:
                request.set_input_tensor(k, to_tensor(inputs[name], compiled.input(k)))
        request.start_async()
        request.wait()
        return [to_array(request.get_output_tensor(k)) for k in range(len(compiled.outputs))]

    return run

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
PASSES_RAW_BITS = True


def call_backend(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Only an exception from within this call is the backend's own."""
    return function(*arguments, **keywords)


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
        return call_backend(CORE.read_model, model)
    # Its TFLite reader takes only files.
    with tempfile.NamedTemporaryFile(suffix=".tflite") as file:
        file.write(model)
        file.flush()
        return call_backend(CORE.read_model, file.name)


def input_order(ports: list[set[str]], given: list[str]) -> list[str]:
    """The given input for each port. OpenVINO renames one that leads straight to an output."""
    named = [names.intersection(given) for names in ports]
    if all(len(names) == 1 for names in named) and len(set().union(*named)) == len(ports):
        return [names.pop() for names in named]
    if len(ports) == len(given):
        return given
    raise NotImplementedError("the adaptor cannot tell which of OpenVINO's inputs is which")


def output_order(ports: list[set[str]], wanted: list[str]) -> list[int]:
    """The port for each output. OpenVINO may merge an output that is listed twice, or add some."""
    if len(ports) == len(wanted):
        return list(range(len(ports)))
    places = {name: k for k, names in enumerate(ports) for name in names}
    if all(name in places for name in wanted):
        return [places[name] for name in wanted]
    distinct = list(dict.fromkeys(wanted))
    if len(ports) == len(distinct):
        return [distinct.index(name) for name in wanted]
    raise NotImplementedError(
        f"the adaptor cannot match OpenVINO's {len(ports)} outputs to the model's {len(wanted)}"
    )


def load(model: bytes, outputs: list[str], options: dict[str, str]) -> Callable[..., Any]:
    device = options.get("device", "CPU")
    config: dict[str, Any] = {}
    if device == "CPU":
        config["INFERENCE_NUM_THREADS"] = int(options.get("threads", 1))
        config["ENABLE_CPU_PINNING"] = False  # or every worker would take the same core
    if options.get("precision") in ("f32", "f16", "bf16"):
        config["INFERENCE_PRECISION_HINT"] = options["precision"]
    network = read(model)
    # Compiling may rename ports, but keeps their order.
    input_names = [port.get_names() for port in network.inputs]
    output_names = [port.get_names() for port in network.outputs]
    compiled = call_backend(CORE.compile_model, network, device, config)
    request = call_backend(compiled.create_infer_request)
    places = output_order(output_names, outputs)

    def run(inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        for k, name in enumerate(input_order(input_names, list(inputs))):
            call_backend(request.set_input_tensor, k, to_tensor(inputs[name], compiled.input(k)))
        call_backend(request.start_async)
        call_backend(request.wait)
        return [to_array(call_backend(request.get_output_tensor, k)) for k in places]

    return run

from __future__ import annotations

import importlib.metadata
import os
import re
from typing import Any, Callable

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# A machine without a GPU then gets a device too. The version says so.
os.environ.setdefault("ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER", "1")
import onnx.parser
import onnxruntime as ort
import onnxruntime_ep_webgpu as plugin

PROVIDER = "WebGpuExecutionProvider"
LEVELS = {
    "none": "ORT_DISABLE_ALL",
    "basic": "ORT_ENABLE_BASIC",
    "extended": "ORT_ENABLE_EXTENDED",
    "all": "ORT_ENABLE_ALL",
}
PACKED_TYPE = re.compile(r"tensor\((bfloat16|float[468]e\w+|u?int[24])\)")
PROBE = """<ir_version: 8, opset_import: ["": 17]>
probe (float[2, 3] x) => (float[3, 2] y) { y = Transpose(x) }"""


class FallbackError(Exception):
    """The provider leaves some nodes to the CPU."""


def call_backend(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Only an exception from within this call is the backend's own."""
    return function(*arguments, **keywords)


def devices() -> list[Any]:
    return [device for device in ort.get_ep_devices() if device.ep_name == PROVIDER][:1]


def start(options: dict[str, str]) -> str:
    ort.register_execution_provider_library(PROVIDER, plugin.get_library_path())
    # Without a device, every model would look refused.
    try:
        load(onnx.parser.parse_model(PROBE).SerializeToString(), ["y"], options)
    except Exception as error:
        raise RuntimeError(
            "WebGPU finds no compatible device. Install the Vulkan loader and your GPU's driver. "
            "Without a GPU, install a recent release of the software driver lavapipe, such as "
            "conda-forge's mesa-lavapipe and libvulkan-loader; Debian 12's is too old. "
            f"The provider says: {error}"
        ) from error
    has_gpu = devices()[0].device.type == ort.OrtHardwareDeviceType.GPU
    version = importlib.metadata.version("onnxruntime-ep-webgpu")
    return (
        f"{version} in ONNX Runtime {ort.__version__}{'' if has_gpu else ' on a software driver'}"
    )


def load(model: bytes, outputs: list[str], options: dict[str, str]) -> Callable[..., Any]:
    settings = ort.SessionOptions()
    level = LEVELS[options.get("opt", "all")]
    settings.graph_optimization_level = getattr(ort.GraphOptimizationLevel, level)
    settings.intra_op_num_threads = 1
    settings.log_severity_level = 4
    settings.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    settings.add_provider_for_devices(devices(), {})
    session = call_backend(ort.InferenceSession, model, settings, enable_fallback=0)
    on_cpu = sorted(
        node.op_type
        for part in session.get_provider_graph_assignment_info()
        if part.ep_name != PROVIDER
        for node in part.get_nodes()
    )
    if on_cpu:
        raise FallbackError(f"ONNX Runtime runs {on_cpu[0]} on the CPU")
    for port in [*session.get_inputs(), *session.get_outputs()]:
        if PACKED_TYPE.fullmatch(port.type):
            raise NotImplementedError(f"the adaptor cannot pass a {port.type}, which NumPy lacks")
    return lambda inputs: call_backend(session.run, outputs, inputs)

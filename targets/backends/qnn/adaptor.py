from __future__ import annotations

import os
import re
from typing import Any, Callable

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnx.parser
import onnxruntime as ort
import onnxruntime_qnn

PROVIDER = "QNNExecutionProvider"
PACKED_TYPE = re.compile(r"tensor\((bfloat16|float[468]e\w+|u?int[24])\)")
PROBE = """<ir_version: 8, opset_import: ["": 17]>
probe (float[2, 3] x) => (float[3, 2] y) { y = Transpose(x) }"""


class FallbackError(Exception):
    """The HTP leaves some nodes to the CPU."""


def call_backend(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Only an exception from within this call is the backend's own."""
    return function(*arguments, **keywords)


def start(options: dict[str, str]) -> str:
    ort.register_execution_provider_library(PROVIDER, onnxruntime_qnn.get_library_path())
    # A library that does not load looks like a fallback of every node.
    try:
        load(onnx.parser.parse_model(PROBE).SerializeToString(), ["y"], options)
    except FallbackError as error:
        raise RuntimeError(f"the HTP of soc={options['soc']} takes no node at all") from error
    return f"{onnxruntime_qnn.__version__} in ONNX Runtime {ort.__version__}"


def load(model: bytes, outputs: list[str], options: dict[str, str]) -> Callable[..., Any]:
    settings = ort.SessionOptions()
    settings.intra_op_num_threads = 1
    settings.log_severity_level = 4
    settings.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    settings.add_provider_for_devices(
        [device for device in ort.get_ep_devices() if device.ep_name == PROVIDER],
        {"backend_type": "htp", "soc_model": options["soc"], "offload_graph_io_quantization": "0"},
    )
    session = call_backend(ort.InferenceSession, model, settings, enable_fallback=0)
    on_cpu = [
        f"{node.op_type} '{node.name}'"
        for part in session.get_provider_graph_assignment_info()
        if part.ep_name != PROVIDER
        for node in part.get_nodes()
    ]
    if on_cpu:
        print("The CPU runs", ", ".join(on_cpu), flush=True)
        raise FallbackError("a node runs on the CPU")
    for port in [*session.get_inputs(), *session.get_outputs()]:
        if PACKED_TYPE.fullmatch(port.type):
            raise NotImplementedError(f"the adaptor cannot pass a {port.type}, which NumPy lacks")
    return lambda inputs: call_backend(session.run, outputs, inputs)
